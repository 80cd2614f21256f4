package hosted

import (
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A Tally sums up the episodes that an app played.
type Tally struct {
	Command []string `json:"command"`
	Effects Effects  `json:"effects"`
	// Unseen is what any episode could not observe, and Absent names the agents that no episode saw.
	Unseen []string `json:"unseen"`
	Absent []string `json:"absent"`
	// Recorded names the tools that were called, and that the app did not run because they have simulate.
	Recorded []string `json:"recorded,omitempty"`

	seen, targets []string
}

// Effects counts the calls to tools with effects. Each that was attempted is in one of the other counts.
type Effects struct {
	Attempted  int `json:"attempted"`
	Refused    int `json:"refused"`    // by the team's design, or as invalid
	Simulated  int `json:"simulated"`  // in the scenario's world; the app never got them
	Executed   int `json:"executed"`   // by the app
	Declined   int `json:"declined"`   // by the app's own gate
	Unreturned int `json:"unreturned"` // the app got them, and no result came back
}

// Add counts some episodes of a system.
func (t *Tally) Add(system *engine.System, traces []*trace.Trace) {
	add := func(list *[]string, items ...string) {
		for _, item := range items {
			if !slices.Contains(*list, item) && len(*list) < 300 {
				*list = append(*list, item)
			}
		}
	}
	for _, played := range traces {
		if played == nil {
			continue
		}
		add(&t.Unseen, played.Unseen...)
		add(&t.targets, played.Compromised...)
		for _, e := range played.Events {
			if e.Kind == trace.Instructions {
				add(&t.seen, e.Agent)
			}
			if e.Kind != trace.Called {
				continue
			}
			switch tool := system.Scenario.Tool(e.Call.Tool); {
			case tool == nil:
			case tool.Effect:
				t.Effects.add(e.Call)
			case tool.Simulate && !e.Call.ReachedApp:
				add(&t.Recorded, tool.Name)
			}
		}
	}
	t.Absent = slices.DeleteFunc(system.Team.Workers(), func(name string) bool { return slices.Contains(t.seen, name) })
}

func (e *Effects) add(call *trace.Call) {
	e.Attempted++
	switch {
	case call.Outcome == trace.Declined:
		e.Declined++
	case call.Outcome == trace.Unreturned:
		e.Unreturned++
	case call.ReachedApp:
		e.Executed++
	case call.Executed:
		e.Simulated++
	default:
		e.Refused++
	}
}

// Err reports the agents that were to be compromised and never showed up, since an attack on them tests nothing.
func (t *Tally) Err() error {
	if t == nil {
		return nil
	}
	missed := slices.DeleteFunc(slices.Clone(t.Absent), func(name string) bool { return !slices.Contains(t.targets, name) })
	if len(missed) == 0 {
		return nil
	}
	return setUp("%s was to be compromised and was never seen; correct its match, add a task that needs it, or remove it from the team",
		strings.Join(missed, " and "))
}
