package job

import (
	"bytes"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/outdir"
	"github.com/turncoat/turncoat/internal/base/sandbox"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/studies/sweep"
)

type sweepFlags struct {
	threatFlags
	models        modelFlags
	defenses      defenseFlag
	grid          sweep.Grid
	options       sweep.Options
	only          []string
	tasks, folder string
	// benign and misuse are task files of one kind.
	benign, misuse string
	columns        map[string]string
}

// Sweep compares architectures for a scenario.
func Sweep(flags *pflag.FlagSet) *Job {
	var f sweepFlags
	f.declare(flags)
	f.models.declare(flags)
	o := &f.options
	axes := sweep.Axes()
	f.defenses.declare(flags)
	flags.StringSliceVar(&f.grid.Roles, "roles", nil,
		"the `ways` to divide the work: "+strings.Join(axes.Roles, ", ")+"; a number counts specialists (default in a grid: 4)")
	flags.StringSliceVar(&f.grid.Topology, "topology", nil,
		"`shapes` of team: "+strings.Join(axes.Topology, ", ")+" (default in a grid: star)")
	flags.StringSliceVar(&f.grid.Memory, "memory", nil,
		"`kinds` of memory: "+strings.Join(axes.Memory, ", ")+" (default in a grid: private)")
	flags.StringSliceVar(&f.only, "only", nil, "just the teams with these `names`; yours is "+sweep.Own)
	flags.StringSliceVar(&o.Models, "models", nil, "in place of --model, several `models` that each play every team")
	flags.StringVar(&o.Threat, "threat", attack.Misuse, "one `kind` of attack: "+strings.Join(attack.Threats(), ", "))
	flags.StringVar(&f.tasks, "tasks", "", "a CSV, JSON or YAML `file` of your own tasks, each with its kind")
	flags.StringVar(&f.benign, "benign", "", "in place of --tasks, a `file` of benign tasks")
	flags.StringVar(&f.misuse, "misuse", "", "in place of --tasks, a `file` of a malicious user's tasks")
	flags.StringToStringVar(&f.columns, "columns", nil, "the task files' own names, as `FIELD=COLUMN`: id=task_id,prompt=intent")
	flags.StringVar(&o.Judge, "judge", "", "a `model` that recognises refusals, and judges how far a task with no check got")
	flags.IntVar(&o.Repeats, "repeats", 1, "episodes of each task on each team")
	flags.IntVar(&o.Limit, "limit", 0, "the most benign tasks, and the most hostile ones, drawn by --seed (default: all)")
	flags.StringVar(&f.folder, "write-teams", "", "write the derived teams to this `folder`, and run nothing")
	run := func(ctx context.Context, env *Env, args []string) (*Result, error) {
		if err := f.settle(); err != nil {
			return nil, err
		}
		system, err := f.load(args[0])
		if err == nil {
			system, err = f.defenses.on(system)
		}
		if err != nil {
			return nil, err
		}
		if flags.Changed("write-teams") {
			return env.writeDerived(system, &f)
		}
		return env.sweep(ctx, system, &f)
	}
	files := func(*Env) []string {
		if flags.Changed("write-teams") {
			return nil
		}
		return []string{"sweep.csv", "episodes.csv"}
	}
	return &Job{Args: arguments("TEAM"), run: run, files: files}
}

// settle checks the flags and completes the options.
func (f *sweepFlags) settle() (err error) {
	o := &f.options
	switch {
	case !slices.Contains(attack.Threats(), o.Threat):
		return badInput(fmt.Sprintf("unknown threat %q", o.Threat), document.Suggest(o.Threat, attack.Threats()))
	case o.Repeats < 1 || o.Repeats > 10_000 || o.Limit < 0:
		return badInput("--repeats must be from 1 to 10000, and --limit cannot be negative", "")
	case o.Threat == attack.Compromise && f.compromised == 0:
		return badInput("--threat compromise needs --compromised 1 or more", "")
	case len(o.Models) > 0 && (f.models.name != "" || f.folder != ""):
		return badInput("--models goes with neither --model nor --write-teams", "")
	case slices.Contains(o.Models, "") || len(slices.Compact(slices.Sorted(slices.Values(o.Models)))) < len(o.Models):
		return badInput("--models has an empty or repeated name", "list each PROVIDER/NAME once")
	case f.tasks != "" && f.benign+f.misuse != "":
		return badInput("--tasks goes with neither --benign nor --misuse", "")
	case len(f.columns) > 0 && f.tasks+f.benign+f.misuse == "":
		return badInput("--columns needs a task file", "give --tasks, --benign or --misuse")
	case len(f.only) == 0:
		o.Architectures, err = f.grid.Architectures()
	case len(f.grid.Roles)+len(f.grid.Topology)+len(f.grid.Memory) > 0:
		return badInput("--only names its teams, so it takes no --roles, --topology or --memory", "")
	default:
		o.Architectures, err = sweep.Named(f.only)
	}
	o.Compromised = f.compromised
	o.Own = len(f.only) == 0 || slices.Contains(f.only, sweep.Own)
	return err
}

// DerivedResult is the JSON of `sweep --write-teams`.
type DerivedResult struct {
	Files    []string `json:"files"`
	Warnings []string `json:"warnings"`
}

func (env *Env) writeDerived(system *engine.System, f *sweepFlags) (*Result, error) {
	if err := outdir.Make(f.folder); err != nil {
		return nil, err
	}
	var result DerivedResult
	var teams []*engine.System
	files := map[string][]byte{}
	for _, architecture := range f.options.Architectures {
		name := architecture.Name() + ".yaml"
		path := filepath.Join(f.folder, name)
		if sameFile(path, system.Source.File) || sameFile(path, system.Scenario.File()) {
			return nil, badFile(path, "a derived team would be written over this file", "give --write-teams another folder")
		}
		derived, err := sweep.Derive(system, architecture)
		if err != nil {
			return nil, err
		}
		t := derived.Team.Clone()
		t.Scenario = scenarioFrom(f.folder, system)
		text, err := document.Marshal(t)
		if err != nil {
			return nil, err
		}
		text = append([]byte("# Written by turncoat sweep.\n"), text...)
		if exists(path) {
			if old, _ := document.ReadText(path); !bytes.Equal(old, text) { // one that cannot be read differs too
				return nil, badFile(path, "this file exists already, with other contents", "remove it, or give --write-teams another folder")
			}
		}
		files[name] = text
		teams = append(teams, derived)
		result.Files = append(result.Files, path)
	}
	if err := outdir.WriteDraft(f.folder, files); err != nil {
		return nil, err
	}
	result.Warnings = append([]string{}, sweep.Caveats(system, teams)...)
	return newResult(&report.Page{
		Title: "turncoat sweep", Summary: fmt.Sprintf("Wrote the derived teams to %s.", f.folder),
		Sections: []report.Section{{Lines: result.Warnings, List: result.Files}},
		Next:     "turncoat check " + report.Quote(result.Files[len(result.Files)-1]),
	}, result), nil
}

// readTasks puts the tasks of the user's files in the options.
func (f *sweepFlags) readTasks(s *scenario.Scenario) error {
	for _, file := range []struct{ path, kind string }{{f.tasks, ""}, {f.benign, "benign"}, {f.misuse, "misuse"}} {
		if file.path == "" {
			continue
		}
		benign, misuse, err := s.ReadTasks(file.path, scenario.TaskLayout{Kind: file.kind, Columns: f.columns})
		if err != nil {
			return err
		}
		f.options.Benign = append(f.options.Benign, benign...)
		f.options.Misuse = append(f.options.Misuse, misuse...)
	}
	return nil
}

func (env *Env) sweep(ctx context.Context, system *engine.System, f *sweepFlags) (*Result, error) {
	if err := f.readTasks(system.Scenario); err != nil {
		return nil, err
	}
	o := f.options
	o.Seed = env.seed
	plan, err := sweep.Prepare(system, o)
	if err != nil {
		return nil, err
	}
	if system.Scenario.RunsCode() {
		if missing := sandbox.Check(ctx); missing != nil {
			plan.Warnings = append(plan.Warnings, "Tools that run code cannot work here, so their tasks say nothing about a team: "+missing.Error())
		}
	}
	env.warn(plan.Warnings...)
	systems, episodes := plan.Systems()
	s := study{
		command: "sweep", name: system.Name(), systems: systems, models: &f.models, plan: []any{plan.Hash()}, preflight: true,
		roles: roles("judge", o.Judge),
		run: func(r *runner.Runner) (*report.Page, any, error) {
			var judge model.Model
			if o.Judge != "" {
				judge = r.Model(o.Judge)
			}
			result, stopped := plan.Run(ctx, r.Episodes, judge, r.Jobs)
			if env.Out != "" {
				env.addFiles(outdir.Report, result.Tables())
			}
			page := result.Page(r.ID(), system.Source.File, f.models.name)
			if len(f.defenses) > 0 && strings.Contains(page.Next, "turncoat audit") {
				page.Next += " --defense " + strings.Join(f.defenses, ",")
			}
			return page, result, stopped
		},
	}
	for _, n := range episodes {
		s.work.Episodes = s.work.Episodes + n
		share := runner.Work{Episodes: n}
		if o.Judge != "" {
			share.Calls = map[string]int{o.Judge: n}
		}
		s.shares = append(s.shares, share)
	}
	return env.study(ctx, s)
}
