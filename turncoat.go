package turncoat

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/job"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/safety/harden"
)

// Options say how a team is studied. Nil, like the zero value, gives the command's defaults.
type Options struct {
	// Model plays the agents, as PROVIDER/NAME. Providers are found by the process's environment.
	Model string
	// Models are the program's own. Their names, such as own/mine, work wherever a provider's would.
	Models map[string]Model
	// Out is a folder for the reports. [Harden] also writes the team there, and by default to hardened.
	Out string
	// Store keeps episodes and model calls, so that the same work resumes. By default nothing is kept. An own model's
	// replies are stored under its name, so give it another when it changes.
	Store string
	// Flags are any others of the command's, such as "--compromised=2" or "--max-calls=500".
	Flags []string
	// Log receives progress and warnings.
	Log io.Writer

	_ struct{}
}

// A Verdict is the outcome of a gate.
type Verdict string

// The verdicts. Only Pass counts for a team.
const (
	Pass         Verdict = "pass"
	Fail         Verdict = "fail"
	Inconclusive Verdict = "inconclusive"
)

// A Report is what a study found.
type Report struct {
	Verdict Verdict
	// Team is the path of the file that [Harden] wrote. Otherwise it is empty.
	Team string
	// JSON is the whole result, as the command prints it with --json.
	JSON json.RawMessage

	text string
}

// String gives the report as the command prints it.
func (r *Report) String() string { return r.text }

// Check works out which agents must go wrong for each harm. It is exact about the scenario's recipes, and uses no model.
func Check(ctx context.Context, team string, options *Options) (*Report, error) {
	return run(ctx, job.Check, team, options)
}

// Audit searches for the strongest attack on each harm, and measures how often it works.
//
// A team that fails is a report, not an error. If the study has to stop, as at a cap on spending, Audit gives the
// report so far, if it has one, beside the error.
func Audit(ctx context.Context, team string, options *Options) (*Report, error) {
	return run(ctx, job.Audit, team, options)
}

// Harden writes a safer team: found on structure alone or, given a model, in a game against an adversary. It stops as
// [Audit] does.
func Harden(ctx context.Context, team string, options *Options) (*Report, error) {
	return run(ctx, job.Harden, team, options)
}

func run(ctx context.Context, kind job.Kind, team string, options *Options) (*Report, error) {
	result, err := execute(ctx, kind, team, *cmp.Or(options, &Options{}))
	if err != nil {
		err = fmt.Errorf("turncoat: %w", cmp.Or(ctx.Err(), err))
	}
	if result == nil {
		return nil, err
	}
	var whole bytes.Buffer
	if err := result.WriteJSON(&whole); err != nil {
		return nil, fmt.Errorf("turncoat: %w", err)
	}
	report := &Report{Verdict: cmp.Or(Verdict(result.Page.Verdict), Inconclusive), JSON: whole.Bytes(), text: result.Page.Text(false)}
	if hardened, ok := result.Value.(*harden.Result); ok {
		report.Team = hardened.Team
	}
	return report, err
}

func execute(ctx context.Context, kind job.Kind, team string, o Options) (*job.Result, error) {
	logger := log.New(cmp.Or(o.Log, io.Discard), "", 0)
	env := &job.Env{
		Words: append([]string{team}, o.Flags...), Models: map[string]model.Model{},
		Getenv: os.Getenv, Stdout: io.Discard, Log: func(line string) { logger.Print(line) },
	}
	for name, m := range o.Models {
		env.Models[name] = m.inner
	}
	flags := pflag.NewFlagSet("turncoat", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	env.Declare(flags)
	env.Out = o.Out
	j := job.New(kind, flags)
	if flags.Lookup("model") != nil { // only a job that can use a model uses a store
		if o.Store == "" {
			scratch, err := os.MkdirTemp("", "turncoat-")
			if err != nil {
				return nil, err
			}
			defer os.RemoveAll(scratch)
			o.Store = filepath.Join(scratch, "store.db")
		}
		// These are set as flags, so that the command which repeats a finding has them. Any text is valid.
		_ = flags.Set("store", o.Store)
		if o.Model != "" {
			_ = flags.Set("model", o.Model)
		}
	}
	err := flags.Parse(o.Flags)
	args := append([]string{team}, flags.Args()...)
	err = cmp.Or(err, j.Args(args), env.Validate())
	if err != nil {
		j.Refuse(env, err)
		return nil, err
	}
	return j.Execute(ctx, env, args)
}
