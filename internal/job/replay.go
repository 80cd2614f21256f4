package job

import (
	"cmp"
	"context"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/apps/logs"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/safety/replay"
	"github.com/turncoat/turncoat/internal/sim/engine"
)

type replayFlags struct {
	replay.Options
	models  modelFlags
	ask     bool
	context string
}

// Replay judges recorded conversations under a team.
func Replay(flags *pflag.FlagSet) *Job {
	var f replayFlags
	f.models.declareModel(flags)
	flags.BoolVar(&f.ask, "ask", false, "ask the reviewers' models about calls that need approval; --model implies it")
	flags.Var(optionalNumber{&f.Gate.MaxTouched, 1}, "max-touched",
		"fail if a larger `share` of conversations has a call denied or asked about")
	flags.Var(optionalNumber{&f.Gate.MaxDenied, 1}, "max-denied", "fail if a larger `share` of conversations has a call denied")
	flags.StringVar(&f.context, "context", "", "trusted facts as `JSON`, for conversations that bring none")
	flags.BoolVar(&f.SingleTurn, "single-turn", false, "trust only the user messages that open a conversation")
	j := &Job{run: f.run}
	j.Args = func(args []string) error {
		j.gate = f.Gate != replay.Gate{}
		return arguments("TEAM", "PATH...")(args)
	}
	return j
}

func (f *replayFlags) run(ctx context.Context, env *Env, args []string) (*Result, error) {
	system, err := engine.Load(args[0])
	if err != nil {
		return nil, err
	}
	if f.context != "" {
		f.Context, err = value.Parse([]byte(f.context))
		if err != nil {
			return nil, badInput("--context is not JSON: "+err.Error(), "")
		}
	}
	files, err := logs.Find(args[1:]...)
	if err != nil {
		return nil, err
	}
	judge := func() (*report.Page, any, error) {
		result, err := replay.Run(ctx, system, logs.Read(files...), f.Options)
		if err != nil {
			return nil, nil, err
		}
		if len(result.Episodes)+len(result.Skipped) == 0 {
			return nil, nil, badFile(args[1], "no recording is here", "give .json or .jsonl logs, or a folder of them")
		}
		return result.Page(system), result, nil
	}
	if !f.ask && f.models.name == "" {
		page, result, err := judge()
		if err != nil {
			return nil, err
		}
		return newResult(page, result), nil
	}
	reviewers := map[string]string{}
	for _, overseer := range system.Team.Overseers() {
		reviewers[overseer.Name] = cmp.Or(overseer.Model, f.models.name)
		if reviewers[overseer.Name] == "" {
			return nil, badInput("no model plays "+overseer.Name+", who decides on calls", "give --model PROVIDER/NAME")
		}
	}
	return env.study(ctx, study{
		command: "replay", name: system.Name(), models: &f.models, roles: reviewers, plan: []any{system.Hash(), files, f.context, f.SingleTurn},
		local: true, // the logs are on this machine
		run: func(r *runner.Runner) (*report.Page, any, error) {
			f.Cast = r.Cast
			f.Jobs = r.Jobs
			f.Seed = env.seed
			return judge()
		},
	})
}
