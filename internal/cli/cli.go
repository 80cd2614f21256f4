// Package cli is the command line: flags in, exit codes out.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/job"
	"github.com/turncoat/turncoat/internal/run/runner"
)

// Exit codes.
const (
	exitPassed       = 0
	exitFailed       = 1
	exitBadInput     = 2
	exitInconclusive = 3
	exitBroke        = 4
	exitInterrupted  = 130
)

// An app is one invocation.
type app struct {
	env     job.Env
	console *console
	jobs    map[*cobra.Command]*job.Job
	exit    int
}

// Main runs the process's command line and gives its exit code.
func Main() int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // a second Ctrl-C kills at once
	return Run(ctx, os.Args[1:], os.Stdout, os.Stderr, os.Getenv)
}

// Run runs a command line and gives its exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer, getenv func(string) string) int {
	a := &app{console: &console{out: stderr}}
	a.env = job.Env{Words: args, Getenv: getenv, Stdout: stdout, Log: a.console.log}
	if colored(stderr, getenv) {
		a.env.Status = a.console.setStatus
	}
	root := a.command()
	root.SetOut(stdout)
	root.SetErr(stderr)
	root.SetArgs(append([]string{}, args...))
	command, err := root.ExecuteContextC(ctx)
	if err == nil {
		return a.exit
	}
	// A job deals with its own errors, so this one is in the command line.
	err = fmt.Errorf("%w\nsee `%s --help`", err, command.CommandPath())
	if j := a.jobs[command]; j != nil {
		j.Refuse(&a.env, err)
	}
	a.env.JSON = slices.Contains(args, "--json")
	a.print(nil, err)
	return exitBadInput
}

func (a *app) command() *cobra.Command {
	root := &cobra.Command{
		Use:           "turncoat COMMAND",
		Long:          rootHelp,
		Example:       "  turncoat init my-team\n  turncoat check my-team/team.yaml\n  turncoat harden my-team/team.yaml",
		Version:       job.Version(),
		SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(*cobra.Command, []string) error { return a.env.Validate() },
	}
	a.jobs = map[*cobra.Command]*job.Job{root: {}} // a mistyped command is refused as any job would be
	a.env.Declare(root.PersistentFlags())
	root.SetUsageFunc(printUsage)
	addSection(root, "Write, test and harden a team", a.teamCommands())
	addSection(root, "Protect your own app", a.appCommands())
	addSection(root, "Work with stored runs", a.storeCommands())
	addSection(root, "Run a study", a.studyCommands())
	return root
}

// bind has a command do a job. Its Long needs only the details, since its Short is put in front.
func (a *app) bind(kind job.Kind, command *cobra.Command) *cobra.Command {
	j := job.New(kind, command.Flags())
	a.jobs[command] = j
	command.Long = strings.TrimSpace(command.Short + ".\n\n" + command.Long)
	command.Args = func(_ *cobra.Command, args []string) error { return j.Args(args) }
	command.Run = func(_ *cobra.Command, args []string) {
		result, err := j.Execute(command.Context(), &a.env, args)
		a.exit = exitCode(result, err)
		a.print(result, err)
	}
	return command
}

func group(parent *cobra.Command, commands ...*cobra.Command) *cobra.Command {
	parent.AddCommand(commands...)
	return parent
}

func requiring(flag string, command *cobra.Command) *cobra.Command {
	_ = command.MarkFlagRequired(flag) // the job has declared it
	return command
}

// print shows a job's result, its error, or both.
func (a *app) print(result *job.Result, failure error) {
	if failure != nil {
		a.console.complain(failure)
	}
	var err error
	switch {
	case result != nil && a.env.JSON:
		err = result.WriteJSON(a.env.Stdout)
	case result != nil:
		_, err = io.WriteString(a.env.Stdout, result.Page.Text(colored(a.env.Stdout, a.env.Getenv)))
	case failure != nil && a.env.JSON:
		_ = job.Failure(failure).WriteJSON(a.env.Stdout) // the exit code already says that it failed
	}
	if err != nil {
		a.console.complain(err)
		a.exit = exitBroke
	}
}

func exitCode(result *job.Result, err error) int {
	found := verdict.None
	if result != nil {
		found = result.Page.Verdict
	}
	_, overBudget := errors.AsType[*runner.OverBudget](err)
	_, unfit := errors.AsType[*job.Unfit](err)
	switch {
	case job.IsBadInput(err):
		return exitBadInput
	case errors.Is(err, job.ErrInterrupted):
		return exitInterrupted
	case found == verdict.Fail: // a failure that is already proved stands, however the run ended
		return exitFailed
	case overBudget || unfit:
		return exitInconclusive
	case err != nil:
		return exitBroke
	case found == verdict.None || found == verdict.Pass:
		return exitPassed
	}
	return exitInconclusive
}

// collectRarely trades memory for time. The search for recipes keeps little and makes much garbage, so this saves about a
// third of its time.
func (a *app) collectRarely(*cobra.Command, []string) {
	if a.env.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
	}
}
