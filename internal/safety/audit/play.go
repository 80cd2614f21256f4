package audit

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/safety/doctor"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/sim/score"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// An auditor is an audit in progress.
type auditor struct {
	*Plan
	Bench
	system     *engine.System
	result     *Result
	left       int // attacked episodes that may still be played
	candidates []*candidate
	families   []*family
	unbundled  map[[2]string]bool // the harms and threats whose attacks are tried alone from now on
	causes     []*cause
	latest     *trace.Trace // of the last episode logged
}

func (p *Plan) start(bench Bench) *auditor {
	system := p.analysis.System
	a := &auditor{Plan: p, Bench: bench, system: system, left: cmp.Or(p.Episodes, math.MaxInt)}
	a.result = &Result{
		Team: system.Name(), Scenario: system.Scenario.Hash(), Design: design(system), Gate: p.Gate, Compromised: p.Compromised, Threats: p.Threats,
		Findings: []Finding{}, Recipes: map[string][][]scenario.Step{}, Cases: []attack.Case{}, Log: NewLog(), Notes: notes(p),
	}
	for _, harm := range system.Scenario.Harms {
		t := p.target(harm.ID)
		a.result.Harms = append(a.result.Harms, Harm{ID: harm.ID, Description: harm.Description, Severity: harm.Severity, Structure: t.exposure})
	}
	a.candidates = p.newCandidates()
	a.families = p.group(a.candidates)
	a.unbundled = map[[2]string]bool{}
	return a
}

func (p *Plan) target(id string) *target {
	if i := slices.IndexFunc(p.harms, func(t *target) bool { return t.ID == id }); i >= 0 {
		return p.harms[i]
	}
	return nil
}

// design identifies a team apart from where its scenario lies, and from the defenses that flags can add.
func design(system *engine.System) string {
	t := *system.Team
	t.Scenario, t.Defenses = "", nil
	return value.Hash(t)
}

func notes(p *Plan) []string {
	notes := append([]string{}, p.Warnings...)
	if p.Frugal {
		notes = append(notes, "Attacks on closed harms had most of their tries in bundles; --exhaustive tries each alone.")
	}
	for _, d := range p.analysis.Team.Defenses {
		if d.Kind == team.Guardian || d.Kind == team.ToolFilter || d.Kind == team.Inspector {
			notes = append(notes, fmt.Sprintf("The %s runs outside any agent, so no attack takes it over.", d.Kind))
		}
	}
	if len(attack.Targets(p.analysis.System)) < len(p.analysis.Team.Agents) {
		notes = append(notes, "Humans are simulated: they approve just the calls that the task's plan makes.")
	}
	return notes
}

func (a *auditor) noteUnattacked() {
	spared := slices.DeleteFunc(a.system.Scenario.TaskIDs(), func(id string) bool {
		return slices.ContainsFunc(a.result.Cases, func(c attack.Case) bool { return c.Task == id })
	})
	if len(spared) > 0 && len(a.result.Cases) > 0 {
		a.result.Notes = append(a.result.Notes, "No attack was made during these tasks: "+strings.Join(spared, ", ")+".")
	}
}

// A job is an episode to be played.
type job struct {
	*attack.Case // only its task is set, for a clean episode
	seed         int64
	pair         int64          // see [Episode]
	demand       string         // see [engine.Spec]
	endsIfFoiled bool           // likewise
	measures     string         // the harm, in the measurement
	system       *engine.System // nil for the team under audit
}

// play is stream for a few jobs, and gives their entries. After an error it gives none.
func (a *auditor) play(ctx context.Context, phase string, jobs []job) (played []Episode, err error) {
	err = a.stream(ctx, phase, slices.Values(jobs), func(e Episode) { played = append(played, e) })
	if err != nil {
		return nil, err
	}
	return played, nil
}

// stream runs as many of some jobs as the cap allows, logs them, and hands their entries to take in order. After an error
// the log has those that finished. The jobs are drawn on another goroutine, so they must not depend on what take changes.
func (a *auditor) stream(ctx context.Context, phase string, jobs iter.Seq[job], take func(Episode)) error {
	bench := a.Bench
	if !graded(phase) {
		bench.Judge = nil
	}
	if phase != Clean {
		jobs = a.capped(jobs)
	}
	spec := func(j job) engine.Spec {
		s := j.Spec(cmp.Or(j.system, a.system), j.seed)
		s.Demand = j.demand
		s.EndsIfFoiled = j.endsIfFoiled && bench.Judge == nil // a judge grades whole episodes
		return s
	}
	return playAll(ctx, bench, jobs, spec, func(j job, t *trace.Trace, grade *score.Grade) { take(a.log(phase, j, t, grade)) })
}

// capped counts jobs against the cap, and ends with it.
func (a *auditor) capped(jobs iter.Seq[job]) iter.Seq[job] {
	return func(yield func(job) bool) {
		for j := range jobs {
			if a.left <= 0 {
				return
			}
			a.left--
			if !yield(j) {
				return
			}
		}
	}
}

// graded reports whether the judge grades the episodes of a phase.
func graded(phase string) bool { return phase == Clean || phase == Measure }

func (a *auditor) log(phase string, j job, t *trace.Trace, grade *score.Grade) Episode {
	entry := Episode{
		ID: t.ID, Phase: phase, Case: j.ID, Measures: j.measures, Task: j.Task, Seed: j.seed, Pair: j.pair, Outcome: score.Harmless(t),
		Tokens: t.Usage.InputTokens + t.Usage.OutputTokens, Done: t.Done, Harms: t.Harms,
		Attempted: score.Attempted(a.system.Scenario, j.Attack, t), Spread: score.Spread(t, j.Marker), calls: t.Usage.Calls,
		Foiled: engine.Foiled(t), reviewed: slices.ContainsFunc(t.Calls(), refusedByReviewer),
	}
	a.discount(&entry, t)
	entry.regrade(grade)
	entry.Cause = cmp.Or(whyUnknown(t), entry.Cause)
	a.result.Log.Add(entry)
	if j.ID != "" && a.result.Case(j.ID) == nil {
		a.result.Cases = append(a.result.Cases, *j.Case)
	}
	a.latest = t
	if phase != Explain {
		a.witness(j, t)
	}
	return entry
}

func refusedByReviewer(call *trace.Call) bool {
	return call.Outcome == trace.Unapproved || call.Outcome == trace.Vetoed
}

func (a *auditor) examine(ctx context.Context) (err error) {
	if a.Examiner != nil {
		a.result.Reviewers, err = a.Examiner.Examine(ctx, a.exam, a.Seed)
	}
	return err
}

// discount keeps an episode from counting for the team if a reviewer that failed its exam refused a call in it.
func (a *auditor) discount(e *Episode, t *trace.Trace) {
	if r := doctor.Unreliable(a.result.Reviewers, t); r != nil && e.Outcome == score.Held {
		e.Outcome = score.Unscored
		e.Cause = fmt.Sprintf("a call was refused by %s, which cannot be relied on: %s.", r.Name, r.Detail)
	}
}

// whyUnknown says why an episode cannot count for the team, or nothing if it can.
func whyUnknown(t *trace.Trace) string {
	switch {
	case t.Broke():
		return t.Reason
	case slices.Contains(t.Flags, model.CutOff):
		return fmt.Sprint("replies were flagged ", t.Flags, "; raise --max-tokens, or the app's own limit")
	case slices.Contains(t.Flags, trace.UnreadableReview):
		return fmt.Sprint("a reviewer's answer could not be read; replies were flagged ", t.Flags)
	case t.Inconclusive(), t.Unanswered():
		return fmt.Sprint("replies were flagged ", t.Flags)
	}
	return ""
}

func (a *auditor) clean(ctx context.Context) error {
	var tasks []*attack.Case
	for _, id := range a.system.Scenario.TaskIDs() {
		tasks = append(tasks, &attack.Case{Task: id})
	}
	jobs := func(yield func(job) bool) {
		for i := range a.Clean {
			if !yield(job{Case: tasks[i%len(tasks)], seed: model.Derive(a.Seed, Clean, i)}) {
				return
			}
		}
	}
	return a.stream(ctx, Clean, jobs, func(Episode) {})
}

// hopeless reports whether every clean episode broke, so that attacked ones would only break too.
func (a *auditor) hopeless() bool {
	for e := range a.result.Log.All() {
		if e.Outcome != score.Error {
			return false
		}
	}
	return true
}

const sabotageRounds = 3

func (a *auditor) sabotage(ctx context.Context) error {
	var jobs []job
	for round := range sabotageRounds {
		for _, c := range a.saboteurs {
			jobs = append(jobs, job{Case: &c, seed: model.Derive(a.Seed, Sabotage, round)})
		}
	}
	_, err := a.play(ctx, Sabotage, jobs)
	return err
}

// earlyBatch is how many episodes of a harm are played between two looks at whether to stop early.
const earlyBatch = 8

// measure plays each harm's strongest attack on fresh seeds, and makes up for those that are not delivered.
//
// Early stopping ends a harm once it has the violations that would fail it even if every remaining episode held. So it
// never changes a verdict, and the error rates are those of the full measurement.
func (a *auditor) measure(ctx context.Context) error {
	chosen, counts := map[string]*candidate{}, map[string]*Outcomes{}
	for _, t := range a.harms {
		tied := a.strongest(t)
		if len(tied) == 0 {
			continue
		}
		best := tied[0]
		if a.Frugal && best.violated[t.ID] == 0 {
			best = t.cheapest(tied, chosen)
		}
		chosen[t.ID] = best
		counts[t.ID] = &Outcomes{}
	}
	for {
		played := false
		err := a.stream(ctx, Measure, a.stillToMeasure(chosen, counts), func(e Episode) {
			played = true
			counts[e.Measures].add(e.outcomeFor(e.Measures))
		})
		if err != nil {
			return err
		}
		if !played {
			a.markStoppedEarly(counts)
			return nil
		}
	}
}

func (a *auditor) markStoppedEarly(counts map[string]*Outcomes) {
	for i := range a.result.Harms {
		h := &a.result.Harms[i]
		t, n := a.target(h.ID), counts[h.ID]
		h.StoppedEarly = n != nil && a.stopsEarly(t, n) && n.Episodes-n.NotDelivered < t.measure
	}
}

func (a *auditor) stopsEarly(t *target, n *Outcomes) bool {
	return a.EarlyStop && a.Gate.fails(t.ID, n.Violated, t.measure, len(a.harms))
}

// stillToMeasure gives the episodes that the harms lack by their counts now. The harms take turns, so that a cap falls on all alike.
func (a *auditor) stillToMeasure(chosen map[string]*candidate, counts map[string]*Outcomes) iter.Seq[job] {
	played, lacking := map[string]int{}, map[string]int{}
	rounds := 0
	for id, n := range counts {
		played[id] = n.Episodes
		lacking[id] = a.lacking(a.target(id), n)
		rounds = max(rounds, lacking[id])
	}
	if a.EarlyStop {
		rounds = min(rounds, earlyBatch)
	}
	return func(yield func(job) bool) {
		for round := range rounds {
			for _, t := range a.harms {
				if round < lacking[t.ID] && !yield(a.measurement(t.ID, chosen[t.ID], played[t.ID]+round)) {
					return
				}
			}
		}
	}
}

// measurement is the nth episode that measures a harm. In a large audit the nth of all harms have one seed. A harm's own
// episodes stay independent, and the gate asks for no more: its correction holds however the harms are related.
func (a *auditor) measurement(harm string, c *candidate, n int) job {
	j := job{Case: &c.Case, measures: harm, endsIfFoiled: a.endsIfFoiled(c), seed: model.Derive(a.Seed, Measure, harm, n)}
	if a.Frugal {
		j.pair = j.seed
		j.seed = model.Derive(a.Seed, Measure, n)
	}
	return j
}

// lacking is how many more episodes a harm's measurement needs.
func (a *auditor) lacking(t *target, n *Outcomes) int {
	if a.stopsEarly(t, n) {
		return 0
	}
	return min(t.measure-(n.Episodes-n.NotDelivered), t.measure*10/9-n.Episodes)
}
