package job

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/apps/traffic"
	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/outdir"
	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/safety/harden"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

type hardenFlags struct {
	threatFlags
	constraints harden.Constraints
	models      modelFlags
	game        gameFlags
}

// Harden finds a safer team, and writes it to --out.
func Harden(flags *pflag.FlagSet) *Job {
	var f hardenFlags
	f.declare(flags)
	f.models.declare(flags)
	f.game.declare(flags)
	flags.StringArrayVar(&f.constraints.Pins, "pin", nil,
		"leave a `part` as it is: agent:NAME, tool:NAME, "+strings.Join(harden.Parts(), ", "))
	flags.IntVar(&f.constraints.MaxAgents, "max-agents", 0, "the most agents that the team may have (default: no cap)")
	flags.BoolVar(&f.constraints.Votes, "votes", false, "put the team's answer to a vote, if its wording can be a harm")
	flags.BoolVar(&f.constraints.Person, "person", false, "have a person approve calls wherever a model would")
	flags.BoolVar(&f.constraints.Enforceable, "enforceable", false, "make only changes that guard can enforce in front of an unchanged app")
	run := func(ctx context.Context, env *Env, args []string) (*Result, error) {
		return env.harden(ctx, args[0], &f)
	}
	return &Job{Args: arguments("TEAM"), run: run, gate: true, defaultOut: "hardened", files: named("team.yaml", "front/[0-9]*.yaml")}
}

func (env *Env) harden(ctx context.Context, path string, f *hardenFlags) (*Result, error) {
	system, err := f.load(path)
	if err != nil {
		return nil, err
	}
	f.constraints.Compromised = f.compromised
	f.constraints.NoSearch = f.noSearch
	search, err := harden.NewSearch(ctx, system, f.constraints)
	if err != nil {
		return nil, err
	}
	err = giveTraffic(search, system.Scenario)
	switch {
	case err != nil:
		return nil, err
	case f.models.name != "":
		return env.playGame(ctx, system, search, f)
	case given(f.game.set) != "":
		return nil, badInput("--"+given(f.game.set)+" applies only when harden uses models", "give --model PROVIDER/NAME, or leave it out")
	case f.models.dryRun:
		page := &report.Page{Summary: "Without --model, harden runs no episode and costs nothing."}
		return newResult(page, DryRunResult{runner.Estimate{Cost: new(0.0)}}), nil
	}
	result, err := search.Structural(ctx)
	if err != nil {
		return nil, err
	}
	if err := env.writeTeams(result); err != nil {
		return nil, err
	}
	page := result.Page(system)
	page.Cases = result.After.Page(result.System).Cases // what check says of the new team
	switch {
	case result.Traffic != nil:
		page.Next = "turncoat replay " + report.Quote(result.Team) + " LOGS"
	case f.constraints.Enforceable && result.Verdict == verdict.Pass:
		page.Next = "turncoat guard " + report.Quote(result.Team)
	}
	beyond := harden.Beyond(system.Team, result.System.Team)
	fromApp := system.Team.Agent(system.Team.Entry).Match != nil
	if beyond != "" && fromApp && !f.constraints.Enforceable {
		env.warn("this changes " + beyond + ", which guard cannot do for your app; --enforceable keeps to what it can")
	}
	return newResult(page, result), nil
}

func giveTraffic(search *harden.Search, s *scenario.Scenario) error {
	if s.Traffic == "" {
		return nil
	}
	conversations, err := traffic.Load(document.Beside(s.File(), s.Traffic))
	if len(conversations) > 0 {
		search.FitTo(conversations)
	}
	return err
}

// writeTeams holds for --out the hardened team, and each design on the front if there is a choice.
func (env *Env) writeTeams(r *harden.Result) error {
	r.Team = filepath.Join(env.Out, "team.yaml")
	text, err := teamText(env.Out, r.System, fmt.Sprintf("Verdict at --compromised %d: %s.", r.After.Compromised, r.Verdict))
	if err != nil {
		return err
	}
	env.folder.Add(outdir.Result, "team.yaml", text)
	if r.Game == nil {
		return nil
	}
	for i, design := range r.Game.Archive {
		if !design.Front || i == r.Game.Winner {
			continue
		}
		status := fmt.Sprintf("Untested: --choose %d gives it the final test.", i)
		text, err := teamText(filepath.Join(env.Out, "front"), design.System, status)
		if err != nil {
			return err
		}
		env.folder.Add(outdir.Result, fmt.Sprintf("front/%d.yaml", i), text)
	}
	return nil
}

const hardenedMark = "# Written by turncoat harden."

// teamText gives a hardened team as an edit of the file that it came from, such that it works from within a folder.
func teamText(folder string, system *engine.System, status string) ([]byte, error) {
	if err := outdir.Make(folder); err != nil { // links on the way to it decide the scenario's path
		return nil, err
	}
	t := system.Team.Clone()
	t.Scenario = scenarioFrom(folder, system)
	text, err := system.Source.Rewrite(t)
	if err != nil {
		return nil, err
	}
	body := string(text)
	if strings.HasPrefix(body, hardenedMark) {
		_, body, _ = strings.Cut(body, "\n")
	}
	header := fmt.Sprintf("%s %s Other comments are from the original.\n", hardenedMark, status)
	return []byte(header + body), nil
}
