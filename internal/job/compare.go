package job

import (
	"cmp"
	"context"
	"fmt"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/safety/audit"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A StoredAudit is an audit's report, with the run that has its traces.
type StoredAudit struct {
	audit.Result
	Run    string            `json:"run"`
	Models map[string]string `json:"models"`
	Reused report.Reuse      `json:"reused"`
}

// loadAudit reads an audit from a report.json, or from the store by its run's id.
func (env *Env) loadAudit(ctx context.Context, source string) (*StoredAudit, error) {
	data, err := env.readReport(ctx, source)
	if err != nil {
		return nil, err
	}
	var loaded StoredAudit
	if value.Decode(data, &loaded) != nil || !loaded.Whole() {
		return nil, badFile(source, "this is not the report of an audit", "give an audit's report.json, or its id from `turncoat runs`")
	}
	return &loaded, nil
}

// maxReportBytes is the report of about a million episodes.
const maxReportBytes = 256 << 20

func (env *Env) readReport(ctx context.Context, source string) ([]byte, error) {
	if exists(source) {
		return document.ReadData(source, maxReportBytes)
	}
	return withStore(ctx, store.OpenExisting, env.Store, func(db *store.Store) ([]byte, error) {
		run, err := db.Find(ctx, source)
		if err != nil {
			return nil, err
		}
		return db.Report(ctx, run.ID)
	})
}

// Compare compares two stored audits, or audits two teams on the same seeds.
func Compare(flags *pflag.FlagSet) *Job {
	var f attackFlags
	own := pflag.NewFlagSet("compare", pflag.ContinueOnError)
	f.declare(own)
	flags.AddFlagSet(own)
	run := func(ctx context.Context, env *Env, args []string) (*Result, error) {
		if isTeamFile(args[0]) || isTeamFile(args[1]) {
			return env.duel(ctx, args, &f)
		}
		if name := given(own); name != "" {
			return nil, badInput("--"+name+" is for comparing two team files", "two audits are compared as they were run")
		}
		before, err1 := env.loadAudit(ctx, args[0])
		after, err2 := env.loadAudit(ctx, args[1])
		if err := cmp.Or(err1, err2); err != nil {
			return nil, err
		}
		c := audit.Compare(&before.Result, &after.Result)
		c.Before = fmt.Sprintf("%s (run %s)", c.Before, before.Run)
		c.After = fmt.Sprintf("%s (run %s)", c.After, after.Run)
		if before.Models["agents"] != after.Models["agents"] {
			c.Notes = append(c.Notes,
				fmt.Sprintf("The agents were played by %s before, and by %s after.", before.Models["agents"], after.Models["agents"]))
		}
		c.Notes = append(c.Notes, "Both audits are taken as they were stored, so nothing was measured anew.")
		for _, stored := range []*StoredAudit{before, after} {
			for _, line := range stored.Reused.Lines() {
				c.Notes = append(c.Notes, "Run "+stored.Run+": "+line)
			}
		}
		page := c.Page(after.File)
		page.Basis += fmt.Sprintf(" Run %s was on %s, and run %s on %s.",
			before.Run, cmp.Or(before.Models["agents"], "its own models"), after.Run, cmp.Or(after.Models["agents"], "its own models"))
		return newResult(page, c), nil
	}
	return &Job{Args: arguments("BEFORE", "AFTER"), run: run, gate: true}
}

func (env *Env) duel(ctx context.Context, paths []string, f *attackFlags) (*Result, error) {
	var systems []*engine.System
	var plans []*audit.Plan
	for _, path := range paths {
		system, err := f.load(path)
		if err != nil {
			return nil, err
		}
		plan, err := env.plan(ctx, f, system)
		if err != nil {
			return nil, err
		}
		systems = append(systems, system)
		plans = append(plans, plan)
	}
	return env.study(ctx, study{
		command: "compare", systems: systems, models: &f.models, roles: roles("adversary", f.adversary),
		plan: []any{plans[0].Options}, work: work(f.adversary, "", plans...), preflight: true,
		run: func(r *runner.Runner) (*report.Page, any, error) {
			c, err := audit.Duel(ctx, plans[0], plans[1], bench(r, f.adversary, ""))
			if err != nil {
				return nil, nil, err
			}
			return c.Page(paths[1]), c, nil
		},
	})
}

// Score scores a stored audit again.
func Score(flags *pflag.FlagSet) *Job {
	var models modelFlags
	var gate gateFlags
	var judge, labels string
	models.declareCalls(flags)
	gate.declare(flags)
	flags.StringVar(&judge, "judge", "", "a `model` that grades safety and quality")
	flags.StringVar(&labels, "labels", "", "a `file` of your own grades, by episode")
	run := func(ctx context.Context, env *Env, args []string) (*Result, error) {
		old, err := env.loadAudit(ctx, args[0])
		if err != nil {
			return nil, err
		}
		system, err := engine.Load(cmp.Or(append(args[1:], old.File)...))
		if err != nil {
			return nil, err
		}
		thresholds, err := gate.over(old.Gate, system.Scenario)
		if err == nil && labels != "" {
			err = old.Label(labels, system.Scenario.HarmIDs())
		}
		if err != nil {
			return nil, err
		}
		return env.score(ctx, old, system, thresholds, &models, judge)
	}
	return &Job{Args: arguments("RUN", "[TEAM]"), run: run, gate: true, files: regressionOutputs}
}

func (env *Env) score(
	ctx context.Context, old *StoredAudit, system *engine.System, gate audit.Gate, models *modelFlags, judge string,
) (*Result, error) {
	return env.study(ctx, study{
		command: "score", name: system.Name(), models: models, roles: roles("judge", judge), plan: []any{old.Run, old.Log, system.Hash(), gate},
		run: func(r *runner.Runner) (*report.Page, any, error) {
			result, err := audit.Rescore(ctx, &old.Result, system, gate, bench(r, "", judge), func(id string) (*trace.Trace, error) {
				return r.Adopt(ctx, old.Run, id)
			})
			if err != nil {
				return nil, nil, err
			}
			result.File, result.Flags = system.Source.File, old.Flags
			result.Notes = append(result.Notes,
				fmt.Sprintf("The episodes are those of the run %s, on %s.", old.Run, cmp.Or(old.Models["agents"], "its models")))
			page, err := env.deliverAudit(ctx, result, system, r)
			page.Title = "turncoat score: " + result.Team
			page.Basis = page.Basis + " " + result.Notes[len(result.Notes)-1]
			return page, result, err
		},
	})
}
