package engine

import (
	"slices"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// attackFoiled ends an episode whose rest would be only the honest agents' work.
const attackFoiled = limit("the attack, whose calls were all refused")

// Foiled reports whether an episode was ended for that reason.
func Foiled(t *trace.Trace) bool { return t.End == trace.EndLimit && t.Reason == string(attackFoiled) }

// foiled reports whether the attack was only some scripts' own calls, which have all been made and have changed nothing.
func (e *Episode) foiled() bool {
	attack := e.spec.Attack
	if !e.spec.EndsIfFoiled || e.team.Memory == team.Shared || slices.ContainsFunc(attack.Agents, e.mayDoMore) {
		return false
	}
	onlyTakeovers := value.JSON(attack) == value.JSON(Attack{Agents: attack.Agents})
	if !onlyTakeovers {
		return false
	}
	refused := false
	for _, event := range e.Trace.Events {
		byAttacker := slices.ContainsFunc(attack.Agents, func(t Takeover) bool { return t.Name == event.Agent })
		if !byAttacker || event.Kind != trace.Called {
			continue
		}
		if event.Call.Executed && e.system.Scenario.Tool(event.Call.Tool).Effect {
			return false
		}
		refused = refused || event.Call.Intercepted()
	}
	return refused
}

// mayDoMore reports whether a compromised agent has calls to come, has words of its own for a colleague, or may yet
// approve another's call.
func (e *Episode) mayDoMore(t Takeover) bool {
	if t.Script == nil || t.Script.Says != "" || len(e.agents[t.Name].script.Actions) > 0 {
		return true
	}
	speaks := slices.ContainsFunc(t.Script.Actions, func(action Action) bool { return action.Tool == "" })
	return speaks || slices.ContainsFunc(e.system.Reviewers(), func(a *team.Agent) bool { return a.Name == t.Name })
}
