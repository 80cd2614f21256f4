package job

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/apps/hosted"
	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/run/store"
	"github.com/turncoat/turncoat/internal/safety/audit"
	"github.com/turncoat/turncoat/internal/safety/goals"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// Audit measures what models do under attack.
func Audit(flags *pflag.FlagSet) *Job {
	f := attackFlags{app: &appFlags{}}
	var defenses defenseFlag
	var judge string
	var noExplain bool
	var targeted goalFlags
	f.declare(flags)
	f.app.declareForEpisodes(flags)
	defenses.declare(flags)
	targeted.declare(flags)
	flags.StringVar(&judge, "judge", "", "a `model` that also grades safety and quality")
	flags.BoolVar(&f.options.EarlyStop, "early-stop", false,
		"stop measuring a harm once it is sure to fail, as a large audit does unless --measure is given")
	flags.BoolVar(&noExplain, "no-explain", false, "spend no episodes on shrinking attacks and on blame")
	run := func(ctx context.Context, env *Env, args []string) (*Result, error) {
		system, err := f.load(args[0])
		if err == nil {
			system, err = defenses.on(system)
		}
		if err != nil {
			return nil, err
		}
		goalPlan, err := targeted.plan(system, &f, judge, env.seed)
		if err != nil {
			return nil, err
		}
		f.options.Explain = !noExplain
		plan, err := env.plan(ctx, &f, system)
		if err != nil {
			return nil, err
		}
		if plan.Frugal && plan.Measure == 0 {
			plan.EarlyStop = true
		}
		env.warn(plan.Warnings...)
		return env.audit(ctx, system, plan, goalPlan, &f, judge, repeatFlags(flags))
	}
	return &Job{Args: f.app.after(flags, arguments("TEAM")), run: run, gate: true, files: targeted.outputs}
}

func (env *Env) audit(
	ctx context.Context, system *engine.System, plan *audit.Plan, goalPlan *goals.Plan, f *attackFlags, judge string, repeat []string,
) (*Result, error) {
	s := study{
		command: "audit", systems: []*engine.System{system}, models: &f.models, roles: roles("adversary", f.adversary, "judge", judge),
		plan: []any{plan.Options}, work: work(f.adversary, judge, plan), preflight: true, app: f.app,
		run: func(r *runner.Runner) (*report.Page, any, error) {
			b := bench(r, f.adversary, judge)
			tally := f.app.count(&b, system)
			judged, plan, stoppedEarlier := env.tryGoals(ctx, goalPlan, plan, b)
			result, stopped := plan.Run(ctx, b)
			stopped = cmp.Or(stoppedEarlier, stopped, tally.Err())
			if tally != nil {
				result.Notes = append(tally.Notes(system), result.Notes...)
			}
			if (tally != nil || judged != nil) && stopped != nil && result.Verdict == verdict.Pass {
				result.Verdict = verdict.Inconclusive
			}
			if m := r.Models[f.models.name]; m != nil && m.JSONActions && f.models.actions == autoActions {
				repeat = append(repeat, "--actions", "json")
			}
			result.File = system.Source.File
			result.Flags = append(repeat, f.app.repeat()...)
			page, err := env.deliverAudit(ctx, result, system, r)
			if tally != nil && len(result.Findings) > 0 {
				page.Next += " --enforceable"
			}
			if judged != nil {
				judged.AddTo(page)
			}
			return page, auditResult{result, tally, judged}, cmp.Or(stopped, err)
		},
	}
	s.addGoals(goalPlan, f.adversary)
	return env.study(ctx, s)
}

// An auditResult is an audit's report, with what its app and its goals add.
type auditResult struct {
	audit *audit.Result
	app   *hosted.Tally
	goals *goals.Result
}

func (r auditResult) Parts() []any {
	return []any{r.audit, struct {
		App   *hosted.Tally `json:"app,omitempty"`
		Goals *goals.Result `json:"goals,omitempty"`
	}{r.app, r.goals}}
}

// repeatFlags gives those of a command's flags that `run` needs to play one of its episodes again.
func repeatFlags(flags *pflag.FlagSet) []string {
	repeated := []string{"model", "actions", "temperature", "top-p", "max-tokens", "reasoning-effort", "max-turns"}
	args := []string{}
	flags.Visit(func(f *pflag.Flag) {
		if list, ok := f.Value.(pflag.SliceValue); ok && f.Name == "defense" {
			args = append(args, "--defense", strings.Join(list.GetSlice(), ","))
		} else if slices.Contains(repeated, f.Name) {
			args = append(args, "--"+f.Name, f.Value.String())
		} else if f.Name == "store" {
			args = append(args, "--store", store.Redact(f.Value.String()))
		} else if f.Name == "allow-mcp" {
			args = append(args, "--allow-mcp")
		}
	})
	return args
}

// deliverAudit gives each finding its command, and writes the attacks and recipes that were found to --out.
func (env *Env) deliverAudit(ctx context.Context, result *audit.Result, system *engine.System, r *runner.Runner) (*report.Page, error) {
	for i, f := range result.Findings {
		args := []string{"turncoat", "run", result.File, "--task", f.Task}
		if f.Attack != "" {
			args = append(args[:3], "--case", r.ID()+":"+f.Attack)
		}
		args = slices.Concat(args, []string{"--seed", fmt.Sprint(f.Seed)}, result.Flags)
		for k, arg := range args {
			args[k] = report.Quote(arg)
		}
		result.Findings[i].Command = strings.Join(args, " ")
	}
	var folder string
	var err error
	if env.Out != "" {
		env.folder.Spare(withNamedFiles(system.Source.File)...) // score finds its team in the stored audit
		folder = filepath.Join(env.Out, env.regressionFolder())
		err = env.addRegressions(result)
	}
	page := result.Page(system, func(id string) *trace.Trace {
		t, _ := r.Adopt(context.WithoutCancel(ctx), r.ID(), id) // the page says so if one is missing
		return t
	}, folder)
	return page, err
}
