package sandbox

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// A box is bubblewrap with the arguments that build a job's world.
type box struct {
	program string
	args    []string
}

const install = "install bubblewrap 0.8 or later and Python 3 (apt install bubblewrap python3, or dnf install bubblewrap python3); " +
	"Linux must be 5.14 or later and allow user namespaces (see docs/reference/scenarios.md#the-sandbox)"

func find() (*box, error) {
	b, err := search()
	if err != nil {
		return nil, fmt.Errorf("there is no sandbox to run code in: %w; %s", err, install)
	}
	return b, nil
}

// search tries the system's Python, and then the one on the PATH.
func search() (*box, error) {
	program, err := exec.LookPath("bwrap")
	if err != nil {
		return nil, errors.New("bwrap is not on the PATH")
	}
	b := newBox(program, "/usr/bin/python3")
	err = b.probe()
	if err == nil {
		return b, nil
	}
	if python, prefix := ownPython(); python != "" {
		b = newBox(program, python, python, filepath.Join(prefix, "lib"))
		if b.probe() == nil {
			return b, nil
		}
	}
	return nil, err
}

// ownPython finds the interpreter and the installation behind python3, which may be a shim or a virtual environment.
func ownPython() (python, prefix string) {
	ctx, cancel := context.WithTimeout(context.Background(), defaultTimeout)
	defer cancel()
	const locate = "import os, sys; print(os.path.realpath(sys.executable)); print(sys.base_prefix)"
	out, err := exec.CommandContext(ctx, "python3", "-I", "-c", locate).Output()
	if err != nil {
		return "", ""
	}
	python, prefix, _ = strings.Cut(strings.TrimSpace(string(out)), "\n")
	return python, prefix
}

// newBox shows a job the system's programs and libraries, and the extra paths, all read-only.
func newBox(program, python string, extra ...string) *box {
	args := strings.Fields(`--unshare-all --unshare-user --disable-userns --uid 1000 --gid 1000 --hostname sandbox
		--as-pid-1 --die-with-parent --cap-drop ALL --proc /proc --dev /dev`)
	for _, folder := range []string{"/work", "/tmp", "/dev/shm"} {
		args = append(args, "--size", strconv.Itoa(maxFolder), "--tmpfs", folder)
	}
	for _, path := range strings.Fields("/usr /bin /sbin /lib /lib32 /lib64 /etc/alternatives /etc/ld.so.cache") {
		if target, err := os.Readlink(path); err == nil {
			args = append(args, "--symlink", target, path)
		} else {
			args = append(args, "--ro-bind-try", path, path)
		}
	}
	for _, path := range extra {
		args = append(args, "--ro-bind", path, path)
	}
	args = append(args, "--symlink", python, "/opt/bin/python3", "--symlink", python, "/opt/bin/python")
	return &box{program, append(args, strings.Fields("--remount-ro /dev --remount-ro /proc --remount-ro / --chdir /work")...)}
}

// countProcesses prints how many processes it could start, up to a number.
const countProcesses = `
import os, signal, sys
n = 0
try:
    while n < int(sys.argv[1]):
        if os.fork() == 0:
            signal.pause()
        n += 1
except OSError:
    pass
print(n)
`

// probe runs Python, and sees that the limit on processes holds and is the job's own. Before Linux 5.14 it was shared
// among all of a user's processes.
func (b *box) probe() error {
	job := Job{Command: []string{"python3", "-c", countProcesses, strconv.Itoa(maxProcesses)}, Timeout: time.Minute, Collect: true}
	result, err := b.run(context.Background(), job)
	if err != nil {
		return err
	}
	switch n, err := strconv.Atoi(strings.TrimSpace(result.Stdout)); {
	case err != nil:
		return fmt.Errorf("python3 does not run in it: %.300s", strings.TrimSpace(result.Stderr))
	case n >= maxProcesses || n < maxProcesses-2:
		return errors.New("a job's processes cannot be limited")
	}
	return nil
}
