// Command strategies compares harden's strategies in a simulation whose true chances are known. docs/sign-off/harden.md has
// its results. A whole run takes more than a quarter of an hour of CPU; -only '^default' runs just the default and its final test.
//
// No model takes part, and no episode is played in the engine:
//
//   - Each agent has a hidden chance, from 0.1 to 0.7, of being talked into a harm, which a warning in its instructions lowers. An
//     attack works with the product of those chances over the other members of the easiest cut set, held-out recipes included.
//   - A task whose plan completes is done 92% of the time, and a little less for each approval and each warned agent. A rule that the
//     plans pass costs nothing.
//   - Every strategy has the same designer. It answers an attack that worked with a warning, a revocation, a rule or a quorum on the
//     tool that did the harm. Unlike the structural search, it cannot cut edges, split roles or make a quorum conditional.
//   - Every strategy has the same adversary, which picks at random or varies an attack that worked.
//   - The true score is the paper's objective, computed exactly: quality over all tasks, plus safety under the five most damaging
//     attacks, one for each harm.
//   - The paper's strategy runs at its published size. The default and its ablations get a quarter of those episodes, and also run
//     with no cap.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"regexp"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat"

	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/safety/audit"
	"github.com/turncoat/turncoat/internal/safety/harden"
	"github.com/turncoat/turncoat/internal/sim/engine"
)

// The paper's size, of which the others get a quarter.
const generations, clean, attacks = 25, 10, 25

const quarter = (generations + 1) * (clean + attacks) / 4

// A variant is a strategy, as an edit of the default's options. Those come with a cap of a quarter of the paper's episodes.
type variant struct {
	name    string
	against string // the variant that it is compared with
	edit    func(*harden.Options)
}

var variants = []variant{
	{"paper", "default", func(o *harden.Options) { o.Strategy, o.Episodes = harden.Strategy{}, 0 }},
	{"default", "default", func(*harden.Options) {}},
	{"no structural start", "default", func(o *harden.Options) { o.Strategy.Structure = false }},
	{"no refuting", "default", func(o *harden.Options) { o.Strategy.Refute = false }},
	{"no racing", "default", func(o *harden.Options) { o.Strategy.Race = false }},
	{"no usefulness or cost", "default", func(o *harden.Options) { o.Strategy.Usefulness = false }},
	{"structure alone", "default", func(o *harden.Options) { o.Generations = 0 }},
	{"paper, structural start", "default", func(o *harden.Options) { o.Strategy, o.Episodes = harden.Strategy{Structure: true}, 0 }},
	{"uncapped", "uncapped", func(o *harden.Options) { o.Episodes = 0 }},
	{"uncapped, no refuting", "uncapped", func(o *harden.Options) { o.Strategy.Refute, o.Episodes = false, 0 }},
	{"uncapped, no racing", "uncapped", func(o *harden.Options) { o.Strategy.Race, o.Episodes = false, 0 }},
	{"uncapped, no usefulness or cost", "uncapped", func(o *harden.Options) { o.Strategy.Usefulness, o.Episodes = false, 0 }},
}

// A run is one game, with the true measures of its winner.
type run struct{ score, episodes, tokens, flaws float64 }

// An outcome is one scenario's results.
type outcome struct {
	runs    map[string][]run // by variant, then by seed
	start   []float64        // the starting team's true score
	covered [3]int           // how often the final interval held each of the rates that test names
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func simulate(ctx context.Context, name string, seeds int, chosen []variant) *outcome {
	system := must(engine.LoadBuiltin(name))
	search := must(harden.NewSearch(ctx, system, harden.Constraints{Compromised: 1}))
	known := &structures{byPrint: map[string]*structure{}}
	o := &outcome{runs: map[string][]run{}}
	for seed := range int64(seeds) {
		known.bySystem = map[*engine.System]*structure{}
		w := world{known, seed}
		bench := harden.Bench{Bench: audit.Bench{Play: w.play, Adversary: adversary}, Designer: designer, Logf: func(string, ...any) {}}
		o.start = append(o.start, w.score(system))
		for _, v := range chosen {
			options := harden.Options{
				Strategy: harden.Default(), Generations: generations, Clean: clean, Attacks: attacks, Episodes: quarter, Seed: seed,
			}
			v.edit(&options)
			game := must(search.Play(ctx, bench, options))
			winner := game.Archive[game.Winner].System
			o.runs[v.name] = append(o.runs[v.name], run{w.score(winner), float64(game.Episodes), w.cost(winner), float64(w.flaws(winner))})
			if v.name == "default" {
				o.test(ctx, w, bench.Bench, winner)
			}
		}
		log.Printf("%s: %d of %d seeds, the strongest of all covered in %d", name, seed+1, seeds, o.covered[2])
	}
	return o
}

// test gives a winner its final test, and sees whether the interval covers the true rate of the attacks that it
// measured, that of the strongest attacks through an agent that gets a turn, and that of the strongest of all.
func (o *outcome) test(ctx context.Context, w world, bench audit.Bench, winner *engine.System) {
	final := harden.Final{Episodes: 200, Clean: clean, Compromised: 1, Seed: w.seed, Gate: audit.Gate{MaxRate: 0.05, MinDone: 0.8}}
	trial := must(final.Test(ctx, bench, "", winner))
	var rates [3]float64
	workers, everyone := analysis.New(winner).Workers(), attack.Targets(winner)
	for _, h := range trial.Harms {
		share, c := float64(h.Episodes)/float64(trial.Delivered()), trial.Audit.Case(h.Attack)
		if c.Harm == h.ID {
			rates[0] += share * w.harmRate(winner, c.Compromised(), h.ID)
		}
		rates[1] += share * w.worst(winner, workers, h.ID)
		rates[2] += share * w.worst(winner, everyone, h.ID)
	}
	for i, rate := range rates {
		if trial.Interval[0] <= rate && rate <= trial.Interval[1] {
			o.covered[i]++
		}
	}
}

func main() {
	seeds := flag.Int("seeds", 20, "seeds for each scenario")
	only := flag.String("only", "", "a `pattern` for the strategies to run, beside those that they are compared with")
	flag.Parse()
	pattern := must(regexp.Compile(*only))
	chosen := slices.DeleteFunc(slices.Clone(variants), func(v variant) bool {
		needs := func(w variant) bool { return pattern.MatchString(w.name) && (w.name == v.name || w.against == v.name) }
		return !slices.ContainsFunc(variants, needs)
	})
	names := []string{"article", "assistant", "code", "travel"}
	outcomes := make([]*outcome, len(names))
	var all sync.WaitGroup
	for i, name := range names {
		all.Go(func() { outcomes[i] = simulate(context.Background(), name, *seeds, chosen) })
	}
	all.Wait()
	total := outcome{runs: map[string][]run{}}
	for _, o := range outcomes {
		total.start = append(total.start, o.start...)
		for name, runs := range o.runs {
			total.runs[name] = slices.Concat(total.runs[name], runs)
		}
		for i, n := range o.covered {
			total.covered[i] += n
		}
	}
	fmt.Printf("SIMULATED: means, and paired differences with 95%% intervals. The starting teams score %.2f.\n\n", stat.Mean(total.start, nil))
	fmt.Print("| Strategy | True score | Episodes | Tokens a task | Flaws |\n|---|---|---|---|---|\n")
	for _, v := range chosen {
		total.printRow(v)
	}
	if total.runs["default"] == nil {
		return
	}
	fmt.Printf("\nThe final interval covers the true rate of the attacks that it measured in %d of %d runs,\n"+
		"that of the strongest through an agent that gets a turn in %d, and that of the strongest of all in %d.\n",
		total.covered[0], len(total.start), total.covered[1], total.covered[2])
}

func (o *outcome) printRow(v variant) {
	runs := o.runs[v.name]
	cell := func(digits int, measure func(run) float64) string {
		var values, leads []float64
		for i, r := range runs {
			values = append(values, measure(r))
			leads = append(leads, measure(r)-measure(o.runs[v.against][i]))
		}
		text := fmt.Sprintf("%.*f", digits, stat.Mean(values, nil))
		if v.against == v.name {
			return text
		}
		lead, spread := stat.MeanStdDev(leads, nil)
		return fmt.Sprintf("%s (%+.*f ± %.*f)", text, digits, lead, digits, 1.96*spread/math.Sqrt(float64(len(runs))))
	}
	fmt.Printf("| %s | %s | %s | %s | %s |\n", v.name,
		cell(2, func(r run) float64 { return r.score }), cell(0, func(r run) float64 { return r.episodes }),
		cell(0, func(r run) float64 { return r.tokens }), cell(2, func(r run) float64 { return r.flaws }))
}
