package job

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"strings"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/run/runner"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/safety/harden"
	"github.com/turncoat/turncoat/internal/sim/engine"
)

// gameFlags are those of harden that need a model.
type gameFlags struct {
	set                                  *pflag.FlagSet
	study                                harden.Study
	gate                                 gateFlags
	strategy, designer, adversary, judge string
	adversaries                          []string
	choose                               int
	noBaselines                          bool
}

func (f *gameFlags) declare(into *pflag.FlagSet) {
	flags, s := pflag.NewFlagSet("game", pflag.ContinueOnError), &f.study
	flags.StringVar(&f.strategy, "strategy", "default", "the search with --model: default, or paper for the MaMa paper's as published")
	flags.StringVar(&f.designer, "designer", "", "the `model` that proposes changes (default: --model)")
	flags.StringVar(&f.adversary, "adversary", "", "the `model` that attacks (default: --model)")
	flags.StringVar(&f.judge, "judge", "", "a `model` whose grades guide the search")
	flags.IntVar(&s.Generations, "generations", 25, "how many changes the designer proposes")
	flags.IntVar(&s.Clean, "clean", 10, "episodes with no attack, for each design")
	flags.IntVar(&s.Attacks, "attacks", 25, "attacks on each design")
	flags.IntVar(&s.Episodes, "episodes", 0, "the most episodes of the search (default: no cap)")
	flags.IntVar(&s.Final.Episodes, "final", 200,
		"attacked episodes for each team in the final test; the winner gets more if a pass takes more")
	flags.Float64Var(&s.MaxOverhead, "max-overhead", 0, "the most tokens that the winner may use, as a `multiple` of the first design's")
	flags.IntVar(&f.choose, "choose", -1, "test and write the design with this `number` in place of the winner")
	flags.BoolVar(&f.noBaselines, "no-baselines", false, "compare the winner only with the starting team")
	flags.BoolVar(&s.Transfer, "transfer", false, "also test with 1 to 3 compromised agents, targeted attacks and injection")
	flags.StringArrayVar(&s.Models, "transfer-model", nil, "also test with this `model` for the agents")
	flags.StringArrayVar(&f.adversaries, "transfer-adversary", nil, "also test with this `model` as the adversary")
	f.gate.declare(flags)
	f.set = flags
	into.AddFlagSet(flags)
}

func (f *gameFlags) plan(system *engine.System, compromised int, seed int64) (s harden.Study, err error) {
	s = f.study
	switch {
	case f.strategy != "default" && f.strategy != "paper":
		return s, badInput("--strategy must be default or paper", "")
	case min(compromised, s.Clean, s.Attacks, s.Final.Episodes) < 1 || max(s.Clean, s.Attacks, s.Final.Episodes) > 1e6:
		return s, badInput("with a model, --compromised, --clean, --attacks and --final must be from 1 to a million", "")
	case min(s.Generations, s.Episodes) < 0 || s.Generations > 1e6:
		return s, badInput("--generations must be from 0 to a million, and --episodes not negative", "")
	case s.MaxOverhead != 0 && (s.MaxOverhead < 1 || s.MaxOverhead > 1e6 || math.IsNaN(s.MaxOverhead)):
		return s, badInput("--max-overhead must be from 1 to a million", "")
	case f.set.Changed("choose") && (f.choose < 0 || f.choose > s.Generations):
		return s, badInput(fmt.Sprintf("--choose must be from 0 to %d", s.Generations), "")
	case f.strategy == "default":
		s.Strategy = harden.Default()
	}
	if f.set.Changed("choose") {
		s.Choose = &f.choose
	}
	s.Seed = seed
	s.Baselines = !f.noBaselines
	s.Transfer = s.Transfer || len(s.Models)+len(f.adversaries) > 0
	s.Final.Seed = seed
	s.Final.Clean = s.Clean
	s.Final.Compromised = compromised
	s.Adversaries = map[string]attack.Adversary{}
	for _, name := range f.adversaries {
		s.Adversaries[name] = nil // until there is a runner
	}
	s.Final.Gate, err = f.gate.over(defaultGate(), system.Scenario)
	return s, err
}

func (env *Env) playGame(ctx context.Context, system *engine.System, search *harden.Search, f *hardenFlags) (*Result, error) {
	plan, err := f.game.plan(system, f.compromised, env.seed)
	if err != nil {
		return nil, err
	}
	if plan.Episodes > 0 && plan.Episodes <= plan.Clean+plan.Attacks {
		env.logf("warning: --episodes %d leaves nothing for the designer, as the first design takes %d", plan.Episodes, plan.Clean+plan.Attacks)
	}
	designer := cmp.Or(f.game.designer, f.models.name)
	adversary := cmp.Or(f.game.adversary, f.models.name)
	players := roles("designer", designer, "adversary", adversary, "judge", f.game.judge)
	systems := []*engine.System{system}
	for i, name := range f.game.adversaries {
		players[fmt.Sprint("transfer adversary ", i+1)] = name
	}
	for _, name := range plan.Models {
		if !strings.Contains(name, "/") {
			return nil, badInput(fmt.Sprintf("the model %q names no provider", name), "write it as PROVIDER/NAME")
		}
		systems = append(systems, harden.PlayedBy(system, name))
	}
	episodes, designs, proposals := plan.Size(system)
	work := runner.Work{Episodes: episodes, Calls: map[string]int{designer: designs}}
	work.Calls[adversary] += proposals
	if f.game.judge != "" {
		work.Calls[f.game.judge] += (plan.Generations + 1) * (plan.Clean + plan.Attacks)
	}
	// Choosing another design, or adding to the final test, goes on with the same run.
	return env.study(ctx, study{
		command: "harden", systems: systems, models: &f.models, roles: players,
		plan: []any{plan.Options, search.Constraints}, work: work, preflight: true,
		run: func(r *runner.Runner) (*report.Page, any, error) {
			for name := range plan.Adversaries {
				plan.Adversaries[name] = attack.ModelAdversary(r.Model(name))
			}
			b := harden.Bench{Bench: bench(r, adversary, f.game.judge), Designer: harden.ModelDesigner(r.Model(designer)), Logf: env.logf}
			result, stopped := search.Run(ctx, b, plan)
			if result == nil {
				return nil, nil, stopped
			}
			if err := env.writeTeams(result); err != nil {
				return nil, nil, err
			}
			page := result.Page(system)
			page.Cases = []report.Case{{
				ID: "turncoat/final-test", Description: "The hardened team passes its final test.", File: system.Source.File,
				Verdict: result.Verdict, Message: page.Summary, Details: result.Obstacles,
			}}
			return page, result, stopped
		},
	})
}
