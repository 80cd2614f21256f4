// Package sandbox runs code that a model wrote: with no network, a read-only system, and limits on all that it can use.
package sandbox

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"time"
)

// The limits of one job. docs/reference/scenarios.md#the-sandbox lists them.
const (
	defaultTimeout = 10 * time.Second
	maxMemory      = 1 << 30 // each process's address space, and what all of them hold together
	maxProcesses   = 32
	maxOpenFiles   = 128
	maxFolder      = 32 << 20 // each folder that can be written to
	maxFile        = 8 << 20
	maxOutput      = 1 << 20 // each of stdout and stderr
	maxFiles       = 1000    // given or collected
	maxText        = 4 << 20 // given or collected, in all files together
)

// The machine's sandbox and its cores are the whole process's, so these two are as well.
var (
	found = sync.OnceValues(find)
	// A job waits for a core before its clock starts, so that other jobs do not use up its time.
	cores = make(chan struct{}, runtime.GOMAXPROCS(0))
)

// Check says how to get a sandbox, if this machine has none that works with Python in it. It is cheap after the first call.
func Check(ctx context.Context) error {
	_, err := found()
	return cmp.Or(ctx.Err(), err)
}

// A Job is a command to run in a folder of its own.
type Job struct {
	Command []string          // such as python3 main.py
	Files   map[string]string // by relative path
	Stdin   string
	Timeout time.Duration // 0 is ten seconds
	Collect bool          // give back the folder's text files
}

// A Result is how a job ended.
type Result struct {
	Exit           int
	Stdout, Stderr string
	Limit          string            // time, memory, output or files, if that is known to have ended it; Exit is then not 0
	Files          map[string]string // nil if the job was stopped, or left more than can be collected
}

// ErrJob marks a job that no sandbox would start, such as one with a file outside its folder.
var ErrJob = errors.New("the job cannot be run")

// Run runs a job. An error means that the sandbox is missing or broke, or is ErrJob; never that the job failed.
func Run(ctx context.Context, job Job) (Result, error) {
	if err := job.validate(); err != nil {
		return Result{}, err
	}
	box, err := found()
	if err != nil {
		return Result{}, err
	}
	select {
	case cores <- struct{}{}:
		defer func() { <-cores }()
	case <-ctx.Done():
		return Result{}, ctx.Err()
	}
	return box.run(ctx, job)
}
