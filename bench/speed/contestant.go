//go:build linux

package main

import (
	"bufio"
	"bytes"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"time"

	_ "modernc.org/sqlite" // reads Turncoat's store
)

// A contestant is a program that plays so many episodes, so many at a time, in an empty folder.
type contestant struct {
	name     string
	episodes int // enough for some seconds of work
	command  func(episodes, jobs string) []string
	exit     int
	check    func(folder string, episodes int) error // of what it left behind; may be nil
	repeats  bool                                    // its command is run a second time, and must then repeat no step
}

func turncoat(binary, sources string) contestant {
	return contestant{
		name: "Turncoat", episodes: 2000, check: checkStore,
		exit: 3, // an audit with no attack is inconclusive
		command: func(episodes, jobs string) []string {
			team := filepath.Join(sources, "turncoat", "team.yaml")
			return []string{binary, "audit", team, "--model", "openai/loopback", "--threat", "none", "--no-doctor", "--clean", episodes, "--jobs", jobs}
		},
	}
}

// reporting has Turncoat write its report to a folder and as JSON, and then do so again from what it has stored.
func reporting(c contestant) contestant {
	plain := c.command
	c.command = func(episodes, jobs string) []string { return append(plain(episodes, jobs), "--out", "out", "--json") }
	c.check = func(folder string, episodes int) error {
		printed, written := filepath.Join(folder, "stdout"), filepath.Join(folder, "out", "report.json")
		return errors.Join(checkStore(folder, episodes), checkLog(printed, episodes), checkLog(written, episodes))
	}
	c.repeats = true
	return c
}

// checkLog counts the episodes in a report. It reads a line at a time, since this process's memory is a floor for the next sample.
func checkLog(path string, episodes int) error {
	report, err := os.Open(path)
	if err != nil {
		return err
	}
	defer report.Close()
	logged := 0
	lines := bufio.NewScanner(report)
	for lines.Scan() {
		logged += bytes.Count(lines.Bytes(), []byte(`"phase":`))
	}
	if lines.Err() == nil && logged != episodes {
		return fmt.Errorf("%s lists %d episodes", path, logged)
	}
	return lines.Err()
}

func checkStore(folder string, episodes int) error {
	db, err := sql.Open("sqlite", filepath.Join(folder, ".turncoat", "store.db"))
	if err != nil {
		return err
	}
	defer db.Close()
	var done, calls int
	err = db.QueryRow("SELECT (SELECT count(*) FROM episodes WHERE done), (SELECT count(*) FROM calls)").Scan(&done, &calls)
	const marks = 2 // the rows that say which model answered
	extra := calls - episodes*callsPerEpisode
	if err == nil && (done != episodes || extra < 0 || extra > marks) {
		err = fmt.Errorf("the store has %d episodes that did the task, and %d calls", done, calls)
	}
	return err
}

func peer(name, folder, venvs, sources string) contestant {
	return contestant{name: name, episodes: 80, command: func(episodes, jobs string) []string {
		return []string{filepath.Join(venvs, "speed-"+folder, "bin", "python"), filepath.Join(sources, folder, "app.py"), episodes, jobs}
	}}
}

func bareLoop(self string) contestant {
	return contestant{name: "net/http loop", episodes: 2000, command: func(episodes, jobs string) []string {
		return []string{self, "floor", episodes, jobs}
	}}
}

// A sample is what one process took.
type sample struct {
	tally
	cpu, wall time.Duration
	modelCPU  time.Duration // what the model took meanwhile
	megabytes float64       // resident, at the peak; Linux never gives less than this process's own
	repeated  float64       // the same, when the command was run a second time
}

// play runs a contestant against a new model, and makes sure that it did all the work.
func (c contestant) play(episodes, jobs int, latency time.Duration) (sample, error) {
	folder, err := os.MkdirTemp("", "speed")
	if err != nil {
		return sample{}, err
	}
	defer os.RemoveAll(folder)
	m, err := serve(latency)
	if err != nil {
		return sample{}, err
	}
	defer m.server.Close()

	line := c.command(strconv.Itoa(episodes), strconv.Itoa(jobs))
	began, spent := time.Now(), ownCPU()
	state, err := c.run(line, folder, m.url)
	if err != nil {
		return sample{}, err
	}
	s := sample{cpu: state.UserTime() + state.SystemTime(), wall: time.Since(began), modelCPU: ownCPU() - spent, megabytes: peak(state)}
	if c.repeats {
		state, err = c.run(line, folder, m.url)
		if err != nil {
			return sample{}, err
		}
		s.repeated = peak(state)
	}
	m.mu.Lock()
	s.tally = m.tally
	m.mu.Unlock()
	err = s.check(episodes)
	if err == nil && c.check != nil {
		err = c.check(folder, episodes)
	}
	if err != nil {
		return s, fmt.Errorf("%s: %w", c.name, err)
	}
	return s, nil
}

// run runs a command to its end in a folder, where the file stdout takes what it prints.
func (c contestant) run(line []string, folder, modelURL string) (*os.ProcessState, error) {
	stdout, err := os.Create(filepath.Join(folder, "stdout"))
	if err != nil {
		return nil, err
	}
	defer stdout.Close()
	var stderr bytes.Buffer
	command := exec.Command(line[0], line[1:]...)
	command.Dir = folder
	command.Stdout = stdout
	command.Stderr = &stderr
	// Nothing else of the environment is passed on, so no key, proxy or tracing service is.
	command.Env = []string{
		"HOME=" + folder, "PATH=" + os.Getenv("PATH"),
		"OPENAI_BASE_URL=" + modelURL, "OPENAI_API_KEY=sk-loopback-0123456789", "LANGSMITH_TRACING=false",
	}
	err = command.Run()
	if command.ProcessState.ExitCode() != c.exit {
		return nil, errors.Join(fmt.Errorf("%s should have exited with %d:\n%s", c.name, c.exit, &stderr), err)
	}
	return command.ProcessState, nil
}

// peak is a process's most resident memory, in megabytes.
func peak(state *os.ProcessState) float64 {
	return float64(state.SysUsage().(*syscall.Rusage).Maxrss) * 1024 / 1e6
}

func ownCPU() time.Duration {
	var used syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &used) // it fails only for another argument
	return time.Duration(used.Utime.Nano() + used.Stime.Nano())
}
