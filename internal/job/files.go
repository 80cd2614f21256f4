package job

import (
	"cmp"
	"context"
	"embed"
	"fmt"
	"path/filepath"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/outdir"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/sim/builtin"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/team"
)

//go:embed starter
var starter embed.FS

type initResult struct {
	Team string `json:"team"`
}

// Init writes a team and a scenario to start from.
func Init(flags *pflag.FlagSet) *Job {
	var from string
	flags.StringVar(&from, "from", "", "copy this built-in `scenario` and its team instead")
	run := func(_ context.Context, env *Env, args []string) (*Result, error) {
		if from != "" && !builtin.Has(from) {
			return nil, badInput(fmt.Sprintf("unknown built-in scenario %q", from), document.Suggest(from, builtin.Names()))
		}
		folder := cmp.Or(append(args, env.Out, ".")...)
		files := map[string][]byte{}
		for _, name := range []string{"team.yaml", "scenario.yaml", "world.star"} {
			if exists(filepath.Join(folder, name)) {
				return nil, badFile(filepath.Join(folder, name), "this file exists already", "name another folder: turncoat init FOLDER")
			}
			files[name], _ = starter.ReadFile("starter/" + name)
			if from != "" { // both are embedded
				files[name], _ = builtin.File(from, name)
			}
		}
		if err := outdir.WriteDraft(folder, files); err != nil {
			return nil, err
		}
		path := filepath.Join(folder, "team.yaml")
		system, err := engine.Load(path)
		if err != nil {
			return nil, err
		}
		page := report.Team("init", "Wrote "+path+", with scenario.yaml and world.star beside it.", system.Team, system.Scenario)
		page.Next = "turncoat check " + report.Quote(path)
		return newResult(page, initResult{path}), nil
	}
	return &Job{Args: arguments("[FOLDER]"), run: run}
}

type validateResult struct {
	Valid    bool     `json:"valid"`
	Agents   int      `json:"agents"`
	Tools    int      `json:"tools"`
	Tasks    int      `json:"tasks"`
	Harms    int      `json:"harms"`
	Warnings []string `json:"warnings"`
}

// Validate loads a team or a scenario, which proves its plans and recipes.
func Validate(_ *pflag.FlagSet) *Job {

	run := func(_ context.Context, _ *Env, args []string) (*Result, error) {
		result := validateResult{Valid: true, Warnings: []string{}}
		next := "turncoat check TEAM, for a team file that names this scenario"
		var t *team.Team
		var s *scenario.Scenario
		if isScenarioFile(args[0]) {
			var err error
			s, err = scenario.Load(args[0])
			if err != nil {
				return nil, err
			}
		} else {
			system, err := engine.Load(args[0])
			if err != nil {
				return nil, err
			}
			s = system.Scenario
			result.Agents = len(system.Team.Agents)
			result.Warnings = system.Warnings()
			t, next = system.Team, "turncoat check "+report.Quote(args[0])
		}
		result.Tools = len(s.Tools)
		result.Tasks = len(s.Tasks)
		result.Harms = len(s.Harms)
		page := report.Team("validate",
			args[0]+" is valid. In its scenario, every plan does its task without harm, and every recipe causes its harm.", t, s)
		page.Next = next
		page.AddLists(report.Section{Heading: "Warnings", List: result.Warnings})
		return newResult(page, result), nil
	}
	return &Job{Args: arguments("FILE"), run: run}
}

// Schema prints a file format's JSON Schema.
func Schema(_ *pflag.FlagSet) *Job {

	run := func(_ context.Context, env *Env, args []string) (*Result, error) {
		var schema *document.Schema
		switch args[0] {
		case "team":
			schema = team.Schema()
		case "scenario":
			schema = scenario.Schema()
		default:
			return nil, badInput(fmt.Sprintf("unknown format %q", args[0]), "use team or scenario")
		}
		_, err := fmt.Fprintf(env.Stdout, "%s\n", schema.Source)
		return nil, err
	}
	return &Job{Args: arguments("team or scenario"), run: run, keepsReports: true}
}
