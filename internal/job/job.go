// Package job does a command's work: its inputs, the store, the preflight, resuming and its outputs.
//
// Each command has a [Kind], such as [Check]. The command line and the root package both make a job with [New], parse its
// flags, and call [Job.Execute].
package job

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime/debug"
	"strings"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/outdir"
	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/report"
)

// A Job is one command's work, and what it may write to --out beside report.json and report.html.
type Job struct {
	// Args checks the arguments that are not flags. It must be called once, after the flags are parsed.
	Args func(args []string) error

	flags *pflag.FlagSet
	run   func(ctx context.Context, env *Env, args []string) (*Result, error)

	gate         bool                // it writes the files that CI systems read
	files        func(*Env) []string // the names or patterns of its own files; may be nil
	spares       []string            // another job's results, which stay beside its own
	drafts       bool                // it writes a team and a scenario that are the user's to edit
	keepsReports bool                // it writes no reports over those that are there
	defaultOut   string
}

// A Kind declares a command's flags, and gives the job that reads them.
type Kind func(*pflag.FlagSet) *Job

// New makes a job of some kind, with its own flags added to a set.
func New(kind Kind, flags *pflag.FlagSet) *Job {
	j := kind(flags)
	j.flags = flags
	return j
}

// An Env is all that a job sees of the outside. It serves one job.
type Env struct {
	Options
	// Words are the job's flags and arguments as they were given. A file that one of them names is never written over.
	Words  []string
	Models map[string]model.Model // a Go program's own, by name
	Getenv func(string) string
	// Stdout takes what is no report: a schema or an export.
	Stdout io.Writer
	// Log takes a printable line of progress or diagnosis. It must be safe for concurrent use.
	Log func(line string)
	// Status redraws a line of progress. It is nil where there is no terminal.
	Status func(line string)

	dryRun bool
	folder *outdir.Folder // of --out; nil without one
}

func (env *Env) logf(format string, args ...any) {
	env.Log(report.Printable(fmt.Sprintf(format, args...)))
}

func (env *Env) warn(warnings ...string) {
	for _, warning := range warnings {
		env.logf("warning: %s", warning)
	}
}

// A Result is a job's report, for people and for programs.
type Result struct {
	Page  *report.Page
	Value any // what the JSON is made of; may be nil

	object *report.Object
}

func newResult(page *report.Page, value any, more ...any) *Result {
	return &Result{Page: page, Value: value, object: report.JSON(append([]any{value}, more...)...)}
}

// WriteJSON writes the report as --json prints it.
func (r *Result) WriteJSON(w io.Writer) error { return r.object.WriteIndented(w) }

// Failure gives the report of a job that had no result.
func Failure(cause error) *Result {
	page := &report.Page{
		Title: "turncoat", Verdict: verdict.Inconclusive, Summary: "The command failed, so nothing was judged.",
		Basis: "No result.", Limits: []string{"All that the command was to cover."}, Next: "deal with the error, then repeat the command",
	}
	page.Add(report.Section{Heading: "Error", List: strings.Split(strings.TrimSpace(cause.Error()), "\n")})
	return newResult(page, StoppedResult{Verdict: verdict.Inconclusive, Error: cause.Error()})
}

// ErrInterrupted is the error of a job whose context ended.
var ErrInterrupted = errors.New("interrupted")

// IsBadInput reports whether an error lies in what the user gave.
func IsBadInput(err error) bool {
	_, bad := errors.AsType[*document.Error](err)
	return bad
}

// badInput gives an error in the flags or the arguments. The fix may be empty.
func badInput(cause, fix string) error { return &document.Error{Cause: cause, Fix: fix} }

// badFile gives an error in a file or its path.
func badFile(path, cause, fix string) error {
	return &document.Error{File: path, Cause: cause, Fix: fix}
}

// orInterrupted replaces whatever error came of an interruption.
func orInterrupted(ctx context.Context, err error) error {
	if err != nil && ctx.Err() != nil && !IsBadInput(err) {
		return ErrInterrupted
	}
	return err
}

// Execute does the job and writes its outputs. A study that had to stop gives its result so far beside the error. A
// job that only writes to Stdout gives neither.
func (j *Job) Execute(ctx context.Context, env *Env, args []string) (*Result, error) {
	env.dryRun, _ = j.flags.GetBool("dry-run") // not every job has it
	result, err := j.attempt(ctx, env, args)
	err = orInterrupted(ctx, err)
	if err != nil && result == nil {
		j.reportFailure(env, err)
	}
	return result, err
}

func (j *Job) attempt(ctx context.Context, env *Env, args []string) (result *Result, err error) {
	// Go's own exit code for a panic is 2, which would read as bad input.
	defer func() {
		if cause := recover(); cause != nil {
			result = nil
			err = fmt.Errorf("internal error: %v\n%s", cause, debug.Stack())
		}
	}()
	if err := j.withdrawReports(env); err != nil {
		return nil, err
	}
	if !j.writesReports(env) {
		return j.run(ctx, env, args)
	}
	if err := j.claimFiles(env); err != nil {
		return nil, err
	}
	result, stopped := j.run(ctx, env, args)
	if result == nil {
		return nil, stopped
	}
	if err := j.commit(env, result); err != nil {
		if stopped != nil {
			env.warn("the run had stopped early: " + stopped.Error())
		}
		return nil, err
	}
	return result, stopped
}

// arguments checks that a job is given just the named arguments. The last may end in "..." or be in brackets.
func arguments(names ...string) func([]string) error {
	return func(args []string) error {
		n := len(names)
		switch {
		case len(args) < n && !strings.HasPrefix(names[len(args)], "["):
			return fmt.Errorf("%s is missing", strings.TrimSuffix(names[len(args)], "..."))
		case len(args) > n && (n == 0 || !strings.HasSuffix(names[n-1], "...")):
			return fmt.Errorf("unexpected argument %q", args[n])
		}
		return nil
	}
}
