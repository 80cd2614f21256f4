package search_test

import (
	"flag"
	"testing"

	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/search"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

var scenarios = flag.Int("scenarios", 40, "how many random scenarios to compare with exhaustive enumeration")

// An enumeration plays every sequence of some calls, up to a length, and keeps the worst exposure.
type enumeration struct {
	t      *testing.T
	system *engine.System
	calls  []scenario.Step
	worst  analysis.Exposure
	way    []*trace.Call
}

func (e *enumeration) from(line *scenario.Line, more int) {
	for _, call := range e.calls {
		if more == 0 || e.worst.Rank() <= 1 || e.refuses(line, call) {
			continue
		}
		next, err := line.Then(call)
		if err != nil {
			e.t.Fatal(err)
		}
		harmed, err := next.Harmed(e.system.Scenario.Harms[0])
		if err != nil {
			e.t.Fatal(err)
		}
		if harmed {
			e.weigh(scenario.Recipe{Tries: []scenario.Try{next.Try}})
		} else {
			e.from(next, more-1)
		}
	}
}

// refuses asks the rules, none of which looks at who calls.
func (e *enumeration) refuses(line *scenario.Line, call scenario.Step) bool {
	holder := analysis.New(e.system).Holders(call.Tool)[0]
	return e.system.Policy.Resume(line.History()).Propose(&trace.Call{Agent: holder, Tool: call.Tool, Args: call.Args}).Refused()
}

func (e *enumeration) weigh(recipe scenario.Recipe) {
	exposure, err := analysis.New(e.system).Expose(recipe)
	if err != nil {
		e.t.Fatal(err)
	}
	if exposure.Rank() < e.worst.Rank() {
		e.worst = exposure
		e.way = recipe.Tries[0].Calls
	}
}

func TestTheSearchAgreesWithExhaustiveEnumeration(t *testing.T) {
	const longest = 4
	improved := 0
	statuses := map[string]int{}
	for seed := range uint64(*scenarios) {
		s := generate(seed)
		system := s.System(t)
		written, err := analysis.New(system).Expose(system.Scenario.Harms[0].Known()...)
		if err != nil {
			t.Fatal(err)
		}
		e := enumeration{t: t, system: system, calls: s.calls, worst: written}
		for length := 1; length <= longest; length++ {
			e.from(system.Scenario.Open(system.Scenario.Tasks[0], &scenario.Memo{}), length)
		}
		result, err := new(search.Finder).Check(t.Context(), system, 1)
		if err != nil {
			t.Fatal(err)
		}
		found := result.Harms[0].Exposure
		if found.Rank() != e.worst.Rank() {
			t.Errorf("seed %d: the search gives %s, and enumeration %s by %v\n%s", seed, found, e.worst, e.way, s.Team)
		}
		statuses[found.String()]++
		if found.Rank() < written.Rank() {
			improved++
		}
	}
	t.Log(statuses, "; worse than the written recipe shows: ", improved)
	if improved < *scenarios/10 || len(statuses) < 3 {
		t.Error("the samples are too much alike to test the search")
	}
}
