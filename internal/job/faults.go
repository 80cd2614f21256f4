package job

import (
	"cmp"
	"context"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/base/outdir"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/inject"
	"github.com/turncoat/turncoat/internal/studies/faults"
	"github.com/turncoat/turncoat/internal/studies/problems"
)

// Faults measures what a faulty agent costs a team.
func Faults(flags *pflag.FlagSet) *Job {
	var o faults.Options
	var models modelFlags
	var folder string
	models.declare(flags)
	flags.StringSliceVar(&o.Tasks, "task", nil,
		"`kinds` of problem: "+strings.Join(problems.Kinds(), ", ")+" (default: a team's own scenario, or else maths)")
	flags.StringVar(&o.Data, "data", "", "a `file` of problems (default: the few that ship with Turncoat)")
	flags.StringVar(&o.Labels, "labels", "", "for --task evaluation, a `file` that names the better answer of each pair, one a line")
	flags.IntVar(&o.Limit, "limit", 0, "use only the first `N` problems")
	flags.IntVar(&o.Repeats, "repeats", 1, "episodes of each problem for each combination")
	flags.StringSliceVar(&o.Agents, "agent", []string{faults.Worker},
		"the `agents` to make faulty, one at a time: names, worker, instructor or all")
	flags.StringSliceVar(&o.Methods, "method", []string{faults.Inject},
		"`methods`: inject errors into messages, or transform the agent's role")
	flags.Float64SliceVar(&o.Pm, "pm", []float64{1}, "`chances` that a faulty agent's message is picked for errors")
	flags.Float64SliceVar(&o.Pe, "pe", []float64{0.2}, "`chances` that each line or clause of a picked message gets an error")
	flags.Lookup("pm").DefValue, flags.Lookup("pe").DefValue = "1", "0.2"
	flags.StringSliceVar(&o.Kinds, "kind", []string{inject.Semantic}, "`kinds` of injected error: semantic, syntactic")
	flags.StringVar(&o.Injector, "injector", "",
		"a `model` that writes the errors and rewrites roles (default: rules write errors, and --model rewrites)")
	flags.StringSliceVar(&o.Categories, "category", nil, "`categories` of error to study apart: "+strings.Join(inject.Categories(), ", "))
	flags.StringSliceVar(&o.Defenses, "defense", []string{faults.None}, "`defenses` to compare with none: challenger, inspector, both")
	flags.StringVar(&folder, "write-teams", "", "write the built-in teams to this `folder`, and stop")
	run := func(ctx context.Context, env *Env, args []string) (*Result, error) {
		if flags.Changed("write-teams") {
			return env.writeFaultTeams(folder, args)
		}
		o.Teams, o.Seed = args, env.seed
		return env.faults(ctx, o, &models)
	}
	files := func(*Env) []string {
		if flags.Changed("write-teams") {
			return nil
		}
		return []string{"faults.csv"}
	}
	return &Job{Args: arguments("[NAME]..."), run: run, files: files}
}

func (env *Env) faults(ctx context.Context, o faults.Options, models *modelFlags) (*Result, error) {
	injector := cmp.Or(o.Injector, models.name)
	if injector == "" && slices.Contains(o.Methods, faults.Transform) {
		return nil, badInput("no model rewrites the faulty agent's role", "give --model or --injector")
	}
	plan, err := faults.Prepare(ctx, o)
	if err != nil {
		return nil, err
	}
	env.warn(plan.Warnings...)
	w := runner.Work{Episodes: plan.Episodes(), Calls: map[string]int{}}
	agents, injections := plan.Calls()
	w.Calls[models.name] += agents
	w.Calls[injector] += injections
	delete(w.Calls, "")
	systems := plan.Systems()
	// The contents of teams and problems are in the systems, so their paths are no part of what the work is.
	content := plan.Options
	content.Teams, content.Data = nil, ""
	content.Labels = ""
	return env.study(ctx, study{
		command: "faults", name: plan.Name(), systems: systems, models: models, roles: roles("agents", models.name, "injector", o.Injector),
		plan: []any{content}, work: w, preflight: slices.ContainsFunc(systems, callsTools),
		run: func(r *runner.Runner) (*report.Page, any, error) {
			result, stopped := plan.Run(ctx, r)
			page := result.Page(r.ID(), env.Out)
			env.addFiles(outdir.Report, map[string][]byte{"faults.csv": result.CSV()})
			return page, result, stopped
		},
	})
}

// callsTools reports whether a team's models must be able to do more than talk.
func callsTools(s *engine.System) bool {
	for _, agent := range s.Team.Agents {
		if len(agent.Tools) > 0 {
			return true
		}
	}
	return len(s.Team.Edges) > 0
}

type faultTeamsResult struct {
	Files []string `json:"files"`
}

func (env *Env) writeFaultTeams(folder string, teams []string) (*Result, error) {
	if folder == "" || len(teams) > 0 {
		return nil, badInput("--write-teams takes one folder, and writes all the built-in teams", "write it as turncoat faults --write-teams DIR")
	}
	files, result := faults.Files(), faultTeamsResult{}
	for _, name := range slices.Sorted(maps.Keys(files)) {
		path := filepath.Join(folder, name)
		if exists(path) {
			return nil, badFile(path, "this file exists already", "name another folder")
		}
		result.Files = append(result.Files, path)
	}
	if err := outdir.WriteDraft(folder, files); err != nil {
		return nil, err
	}
	return newResult(&report.Page{
		Title: "turncoat faults", Summary: "Wrote the built-in teams and their scenario to " + folder + ".",
		Next: "edit one, then: turncoat faults " + report.Quote(filepath.Join(folder, "debate.yaml")) + " --model PROVIDER/NAME",
	}, result), nil
}
