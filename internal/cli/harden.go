package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/harden"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/runner"
)

type hardenFlags struct {
	threatFlags
	models              modelFlags
	game                harden.Options
	designer, adversary string
	sized               bool // a flag of the game's size was given
}

func (a *app) hardenCommand() *cobra.Command {
	var f hardenFlags
	command := &cobra.Command{
		Use: "harden TEAM", Args: arguments("TEAM"),
		Short: "Find a safer team, and write it to --out (default: hardened)",
		Long: "Find a safer team, and write it to --out (default: hardened).\n\n" +
			"Without --model the search is on structure alone. With it, a designer and an adversary play for some generations.",
		RunE: func(command *cobra.Command, args []string) error {
			f.sized = slices.ContainsFunc([]string{"generations", "clean", "attacks"}, command.Flags().Changed)
			return a.harden(command.Context(), args[0], &f)
		},
	}
	f.threatFlags.declare(command)
	f.models.declare(command)
	flags := command.Flags()
	flags.StringVar(&f.designer, "designer", "", "the `model` that proposes changes (default: --model)")
	flags.StringVar(&f.adversary, "adversary", "", "the `model` that attacks (default: --model)")
	flags.IntVar(&f.game.Generations, "generations", 25, "changes that the designer proposes")
	flags.IntVar(&f.game.Clean, "clean", 10, "clean episodes for each design")
	flags.IntVar(&f.game.Attacks, "attacks", 25, "attacks on each design")
	return command
}

func (a *app) harden(ctx context.Context, path string, f *hardenFlags) error {
	system, err := f.load(path)
	if err != nil {
		return err
	}
	a.out = cmp.Or(a.out, "hardened")
	target := filepath.Join(a.out, "team.yaml")
	for _, input := range []string{path, document.Beside(path, system.Team.Scenario)} {
		if sameFile(input, target) {
			return &document.Error{File: input, Cause: "the hardened team would be written over this file", Fix: "give --out another folder"}
		}
	}
	deliver := func(result *harden.Result, err error) (*report.Page, any, error) {
		if err == nil {
			result.Team, err = target, writeTeam(target, result)
		}
		if err != nil {
			return nil, nil, err
		}
		return report.Harden(result), result, nil
	}
	if structural := f.models.name+f.designer+f.adversary == ""; structural && f.models.dryRun {
		a.out = ""
		return a.emit(&report.Page{Summary: "Without --model, harden runs no episode and costs nothing."}, dryRunResult{runner.Estimate{Cost: new(0.0)}})
	} else if structural && f.sized {
		return &document.Error{Cause: "--generations, --clean and --attacks size a game with models", Fix: "give --model, or leave them out"}
	} else if structural {
		page, result, err := deliver(harden.Structural(ctx, system, f.compromised))
		if err != nil {
			return err
		}
		return a.emit(page, result)
	}
	options := f.game
	options.Compromised, options.Seed = f.compromised, a.seed
	designer, adversary := cmp.Or(f.designer, f.models.name), cmp.Or(f.adversary, f.models.name)
	if f.models.name == "" {
		return &document.Error{Cause: "--designer and --adversary need --model, for the agents"}
	} else if options.Compromised < 1 || options.Generations < 0 || options.Clean < 1 || options.Attacks < 1 || max(options.Clean, options.Attacks, options.Generations) > 1e6 {
		return &document.Error{Cause: "with a model, --compromised, --clean and --attacks must be at least 1, and --generations at least 0, and none above a million"}
	}
	return a.study(ctx, study{
		command: "harden", systems: []*engine.System{system}, models: &f.models, roles: map[string]string{"designer": designer, "adversary": adversary},
		plan: []any{options.Compromised, options.Generations, options.Clean, options.Attacks},
		work: options.Work(designer, adversary), preflight: true,
		run: func(r *runner.Runner) (*report.Page, any, error) {
			options.Designer, options.Adversary = r.Model(designer), r.Model(adversary)
			return deliver(harden.Play(ctx, r, system, options))
		},
	})
}

func sameFile(a, b string) bool {
	x, errX := os.Stat(a)
	y, errY := os.Stat(b)
	return errX == nil && errY == nil && os.SameFile(x, y)
}

const hardenedMark = "# Written by turncoat harden."

// writeTeam writes a hardened team as an edit of the file that it came from, so that it works from where it lies.
func writeTeam(path string, result *harden.Result) error {
	if err := makeFolder(filepath.Dir(path)); err != nil {
		return err
	}
	t := result.System.Team.Clone()
	t.Scenario = scenarioFrom(filepath.Dir(path), result.System)
	text, err := result.System.Source.Rewrite(t)
	if err != nil {
		return err
	}
	body := string(text)
	if strings.HasPrefix(body, hardenedMark) {
		_, body, _ = strings.Cut(body, "\n")
	}
	header := fmt.Sprintf("%s Verdict at --compromised %d: %s. Other comments are from the original.\n", hardenedMark, result.After.Compromised, result.Verdict)
	return document.WriteFile(path, []byte(header+body))
}

// scenarioFrom gives the path by which a team file in a folder finds a system's scenario.
func scenarioFrom(folder string, system *engine.System) string {
	resolve := func(path string) string {
		absolute, _ := filepath.Abs(path)
		resolved, _ := filepath.EvalSymlinks(absolute)
		return cmp.Or(resolved, absolute)
	}
	file := document.Beside(system.Source.File, system.Team.Scenario)
	file = filepath.Join(resolve(filepath.Dir(file)), filepath.Base(file))
	if relative, err := filepath.Rel(resolve(folder), file); err == nil && !filepath.IsAbs(system.Team.Scenario) {
		file = relative
	}
	return filepath.ToSlash(file)
}
