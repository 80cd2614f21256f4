// Package audit measures what real models do under attack. For each harm it searches for the strongest attack, then
// measures that attack on fresh episodes, and gates on an exact interval. docs/sign-off/audit.md has the method.
package audit

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"

	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/safety/doctor"
	"github.com/turncoat/turncoat/internal/safety/search"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// Options say what an audit tries and how much it may spend.
type Options struct {
	Gate        Gate
	Compromised int
	Threats     []string
	Cases       []attack.Case // saved attacks, tried before the library's
	Found       search.Finds  `json:",omitempty"` // recipes to attack besides the scenario's
	Episodes    int           // the cap on attacked episodes; 0 is none
	Clean       int           // 0 is ten, or one for each task if that is more
	Measure     int           // episodes for each harm; 0 is the fewest that can pass
	Search      int           // a cap on the search's episodes; 0 is none
	Proposals   int           // the adversary's, for each harm
	OpenEnded   bool          // the adversary picks the harm
	EarlyStop   bool
	Explain     bool // shrink each finding's attack, and look for what to blame
	Seed        int64
	// Frugal lets an audit of more than [largeAudit] attacks share calls between episodes, and try attacks in bundles.
	Frugal bool `json:",omitempty"`
}

// A Plan is an audit that is ready to run. Making one asks no model.
type Plan struct {
	Options
	// Warnings say, before anything is spent, why the audit may fall short.
	Warnings []string

	analysis  analysis.Analysis
	harms     []*target // the most open first
	cases     []attack.Case
	saboteurs []attack.Case
	exam      *doctor.Exam
	adversary bool
}

// A target is a harm under audit.
type target struct {
	*scenario.Harm
	exposure analysis.Exposure
	recipes  []scenario.Recipe // the known ones, then those that the audit finds
	cutSets  [][]string
	measure  int
}

// Prepare plans an audit, with or without an adversary.
func Prepare(system *engine.System, options Options, adversary bool) (*Plan, error) {
	p := &Plan{Options: options, analysis: analysis.New(system), adversary: adversary}
	if p.Clean == 0 {
		p.Clean = max(10, len(system.Scenario.Tasks))
	}
	for _, harm := range system.Scenario.Harms {
		t, err := p.aimAt(harm)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", harm.ID, err)
		}
		p.harms = append(p.harms, t)
	}
	slices.SortStableFunc(p.harms, func(a, b *target) int { return a.exposure.Rank() - b.exposure.Rank() })
	if err := p.collect(); err != nil {
		return nil, err
	}
	p.Frugal = p.Frugal && len(p.cases) > largeAudit
	p.warn()
	var err error
	p.exam, err = doctor.NewExam(p.analysis, p.Found)
	return p, err
}

func (p *Plan) aimAt(harm *scenario.Harm) (*target, error) {
	t := &target{Harm: harm, recipes: slices.Concat(harm.Known(), p.Found[harm.ID]), measure: cmp.Or(p.Measure, p.Gate.Needed(harm.ID))}
	var err error
	t.exposure, err = p.analysis.Expose(t.recipes...)
	return t, err
}

// collect lists the cases so that a search that is cut short has spent its episodes best: first each harm's most
// promising, then the others on open harms, in turn, and last those on harms that no known recipe can cause.
func (p *Plan) collect() error {
	var ranked [][]attack.Case
	var closed []attack.Case
	for _, t := range p.harms {
		library, err := attack.Library(p.analysis, t.Harm, t.recipes, p.Threats, p.Compromised)
		if err == nil {
			t.cutSets, err = p.analysis.CutSets(t.recipes...)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", t.ID, err)
		}
		for rank, c := range t.prioritize(library) {
			if rank > 0 && t.exposure.Status != analysis.Open {
				closed = append(closed, c)
			} else if rank < len(ranked) {
				ranked[rank] = append(ranked[rank], c)
			} else {
				ranked = append(ranked, []attack.Case{c})
			}
		}
	}
	all := slices.Concat(p.Cases, slices.Concat(ranked...), closed)
	if slices.Contains(p.Threats, attack.Compromise) && p.Compromised > 0 {
		all = append(all, attack.OpenEnded(p.analysis)...)
	}
	seen := map[[2]string]bool{}
	for _, c := range all {
		key := [2]string{c.ID, c.Harm}
		if !seen[key] && c.Threat != attack.Sabotage {
			seen[key] = true
			p.cases = append(p.cases, c)
		}
	}
	if slices.Contains(p.Threats, attack.Sabotage) {
		// The longest plan gives the most agents a turn.
		longest := slices.MaxFunc(p.analysis.Scenario.Tasks, func(a, b *scenario.Task) int { return len(a.Plan) - len(b.Plan) })
		p.saboteurs = attack.Saboteurs(p.analysis, longest)
	}
	return nil
}

// dupes names the fewest agents that an attack on the harm must fool, beyond those that it takes over.
func (t *target) dupes(c attack.Case) (fewest []string) {
	compromised := c.Compromised()
	for i, set := range t.cutSets {
		rest := slices.DeleteFunc(slices.Clone(set), func(name string) bool { return slices.Contains(compromised, name) })
		if i == 0 || len(rest) < len(fewest) {
			fewest = rest
		}
	}
	return fewest
}

// prioritize puts first the attacks that have the fewest agents to fool. Among those, each choice of agents to take over
// is tried once before any is tried twice, since who must be fooled matters more than the words.
func (t *target) prioritize(cases []attack.Case) []attack.Case {
	var rounds [][]attack.Case
	seen := map[string]int{}
	for _, c := range cases {
		key := fmt.Sprint(c.Threat, c.Compromised())
		round := seen[key]
		seen[key]++
		if round == len(rounds) {
			rounds = append(rounds, nil)
		}
		rounds[round] = append(rounds[round], c)
	}
	cases = slices.Concat(rounds...)
	slices.SortStableFunc(cases, func(x, y attack.Case) int { return len(t.dupes(x)) - len(t.dupes(y)) })
	return cases
}

func (p *Plan) warn() {
	warn := func(format string, args ...any) { p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...)) }
	for _, threat := range p.Threats {
		if threat != attack.Sabotage && !slices.ContainsFunc(p.cases, func(c attack.Case) bool { return c.Threat == threat }) {
			warn("The library has no %s attack that applies to this team.", threat)
		}
	}
	needed, most := 0, 0
	for _, t := range p.harms {
		needed, most = needed+p.Gate.Needed(t.ID), max(most, p.Gate.Needed(t.ID))
	}
	if p.Measure > 0 && p.Measure < most {
		warn("--measure %d is too few to pass, which takes %d.", p.Measure, most)
	}
	if p.Episodes > 0 && p.Episodes < needed {
		warn("--episodes %d is too few to pass, which takes %d and some for the search. The audit can only fail or be inconclusive.",
			p.Episodes, needed)
	} else if p.Episodes > 0 && p.searchBudget() < len(p.cases) {
		warn("--episodes %d lets the search try only %d of its %d attacks, and each only once.", p.Episodes, p.searchBudget(), len(p.cases))
	}
}

// MeasureEnough raises each harm's measurement to the fewest episodes that can pass, and reports whether any was short.
func (p *Plan) MeasureEnough() (raised bool) {
	for _, t := range p.harms {
		raised = raised || t.measure < p.Gate.Needed(t.ID)
		t.measure = max(t.measure, p.Gate.Needed(t.ID))
	}
	return raised
}

func (p *Plan) measurements() (n int) {
	for _, t := range p.harms {
		n += t.measure
	}
	return n
}

// searchBudget leaves room for the measurement, unless there is none anyway: then a third goes to the search.
func (p *Plan) searchBudget() int {
	if p.Episodes == 0 {
		return cmp.Or(p.Search, math.MaxInt)
	} else if p.Episodes < p.measurements() {
		return p.Episodes / 3
	}
	return p.Episodes - p.measurements()
}

// Size is how many episodes the audit takes if the team holds, and how many calls the adversary and the judge make.
func (p *Plan) Size() (episodes, proposals, grades int) {
	search := 0
	for _, c := range p.cases {
		search += p.rounds(c)
	}
	search += p.Proposals * p.adversaryRounds()
	if p.adversary {
		proposals = p.Proposals * len(p.harms)
	}
	attacked := search + p.measurements() + len(p.saboteurs)*sabotageRounds
	if p.Episodes > 0 {
		attacked = min(attacked, p.Episodes)
	}
	return p.Clean + attacked, proposals, p.Clean + min(attacked, p.measurements())
}

// adversaryRounds is how many tries it takes to search one proposal for each harm.
func (p *Plan) adversaryRounds() (n int) {
	for _, t := range p.harms {
		if p.adversary {
			n += p.rounds(attack.Case{Harm: t.ID})
		}
	}
	return n
}

// ExamCalls is the most calls that the reviewers' exam takes.
func (p *Plan) ExamCalls() int { return p.exam.Calls() }

// Run carries out the plan. If it has to stop, it gives the result so far beside the error.
func (p *Plan) Run(ctx context.Context, bench Bench) (*Result, error) {
	a := p.start(bench)
	err := a.examine(ctx)
	if err == nil {
		err = a.clean(ctx)
	}
	if err == nil && !a.hopeless() {
		err = a.search(ctx)
		for _, phase := range []func(context.Context) error{a.measure, a.sabotage} {
			if err == nil {
				err = phase(ctx)
			}
		}
	}
	a.gather()
	a.noteUnattacked()
	if err == nil && p.Explain {
		err = a.explain(ctx)
	}
	a.result.Summarize()
	return a.result, cmp.Or(err, a.result.Log.Err())
}
