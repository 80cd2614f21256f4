package fit

import (
	"context"
	"reflect"
	"slices"

	"github.com/turncoat/turncoat/internal/apps/draft"
	"github.com/turncoat/turncoat/internal/apps/traffic"
	"github.com/turncoat/turncoat/internal/monitor"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// folds is the number of parts into which the kinds of request are dealt for cross-validation.
const folds = 5

// A Fit is the guards that suit an app's traffic.
type Fit struct {
	// System is the team with those guards, and with a person to ask.
	System *engine.System
	// Guards has those that it did not have before.
	Guards []team.Guard
	// Approver is the person's name, if there was none in the team before.
	Approver string

	asked     string
	fitted    []team.Guard
	tools     []*scenario.Tool
	sightings []*sighting
}

// To fits guards to some good conversations, for those tools with an effect that an agent holds and that may get one.
func To(ctx context.Context, system *engine.System, conversations []*traffic.Conversation, may func(tool string) bool) (*Fit, error) {
	sightings, err := sight(ctx, system.Scenario, conversations)
	if err != nil {
		return nil, err
	}
	t := system.Team.Clone()
	f := &Fit{sightings: sightings, asked: approverOf(t)}
	f.tools = where(system.Scenario.Tools, func(tool *scenario.Tool) bool {
		return tool.Effect && holder(t, tool.Name) != "" && may(tool.Name)
	})
	f.fitted = newFitter(system.Scenario, sightings, system.Scenario.Known).guards(f.tools, f.asked)
	f.Guards = where(f.fitted, func(g team.Guard) bool { return !has(t.Guards, g) })
	t.Guards = append(t.Guards, f.Guards...)
	if t.Agent(f.asked) == nil && len(f.Guards) > 0 {
		f.Approver = f.asked
		t.Agents = append(t.Agents, team.Agent{Name: f.asked, Kind: "human"})
	}
	f.System, err = system.With(t)
	return f, err
}

func newFitter(s *scenario.Scenario, sightings []*sighting, known []string) *fitter {
	f := &fitter{scenario: s, sightings: sightings, known: provenance.KnownOf(known), habits: map[string][]int{}}
	f.book = newWordbook(sightings)
	kinds := map[int]bool{}
	for _, seen := range sightings {
		kinds[seen.kind] = true
		for _, habit := range seen.habits {
			f.habits[habit] = append(f.habits[habit], seen.kind)
		}
	}
	f.kinds = len(kinds)
	named := where(sightings, func(s *sighting) bool { return slices.ContainsFunc(s.calls, sightedCall.goesToNamed) })
	f.writesToNamed = len(named) >= f.least()
	f.showsGroups = slices.ContainsFunc(sightings, func(s *sighting) bool { return s.showsGroup })
	return f
}

func has(guards []team.Guard, guard team.Guard) bool {
	return slices.ContainsFunc(guards, func(g team.Guard) bool { return reflect.DeepEqual(g, guard) })
}

// approverOf names the team's first person, or else one to be added.
func approverOf(t *team.Team) string {
	taken := draft.Names{}
	for _, agent := range t.Agents {
		if agent.Human() {
			return agent.Name
		}
		taken.Keep(agent.Name)
	}
	return taken.Keep("owner")
}

func holder(t *team.Team, tool string) string {
	for _, agent := range t.Agents {
		if slices.Contains(agent.Tools, tool) {
			return agent.Name
		}
	}
	return ""
}

// An Estimate says how much good traffic a team would touch.
type Estimate struct {
	Conversations int `json:"conversations"`
	Kinds         int `json:"kinds"`
	// Fitted is for the conversations that the guards were fitted to, and so flatters them.
	Fitted Touched `json:"fitted"`
	// Expected is for the same, each under guards that were fitted without its kind of request. It is nil if there is only one.
	Expected *Touched `json:"expected"`
}

// Touched counts the conversations with a call that is denied, and those with none but with one that is asked about.
type Touched struct {
	Denied int     `json:"denied"`
	Asked  int     `json:"asked"`
	Share  float64 `json:"share"`
}

// Estimate cross-validates the whole team. The tools' declarations stay as they are, but for the known destinations.
func (f *Fit) Estimate(ctx context.Context) (*Estimate, error) {
	system := f.System
	e := &Estimate{Conversations: len(f.sightings)}
	for _, seen := range f.sightings {
		e.Kinds = max(e.Kinds, seen.kind+1)
	}
	e.Fitted.add(system.Policy, f.sightings, e.Conversations)
	if e.Kinds < 2 {
		return e, nil
	}
	e.Expected = &Touched{}
	for fold := range folds {
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		taught := where(f.sightings, func(s *sighting) bool { return s.kind%folds != fold })
		tested := where(f.sightings, func(s *sighting) bool { return s.kind%folds == fold })
		known := where(system.Scenario.Known, func(k string) bool { return isHabit(k, taught) || !isHabit(k, tested) })
		t := system.Team.Clone()
		t.Guards = where(t.Guards, func(g team.Guard) bool { return !has(f.fitted, g) })
		t.Guards = append(t.Guards, newFitter(system.Scenario, taught, known).guards(f.tools, f.asked)...)
		policy, err := monitor.NewPolicy(t, traffic.WithKnown(system.Scenario.Declaration, provenance.KnownOf(known)), nil)
		if err != nil {
			return nil, err
		}
		e.Expected.add(policy, tested, e.Conversations)
	}
	return e, nil
}

func isHabit(destination string, sightings []*sighting) bool {
	return slices.ContainsFunc(sightings, func(s *sighting) bool { return slices.Contains(s.habits, destination) })
}

func (t *Touched) add(policy *monitor.Policy, sightings []*sighting, of int) {
	for _, seen := range sightings {
		kinds := map[monitor.Kind]bool{}
		seen.Play(policy.Tools, func(history *monitor.History, call *trace.Call, step *traffic.Step) {
			call.Agent = holder(policy.Team, call.Tool)
			if step.Outcome != trace.Failed { // the app refused it anyway
				kinds[policy.Resume(history).Propose(call).Kind()] = true
			}
		})
		switch {
		case kinds[monitor.Deny]:
			t.Denied++
		case kinds[monitor.Ask]:
			t.Asked++
		}
	}
	t.Share = float64(t.Denied+t.Asked) / float64(max(of, 1))
}
