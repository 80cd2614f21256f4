package engine

import (
	"context"
	"fmt"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A lastWord ends a turn. After a handoff its speaker is not the agent that began the turn, and after a handoff to an
// agent that is waiting for a reply there is none.
type lastWord struct {
	speaker *agent
	text    string
}

// turn lets an agent act until it, or whoever it hands off to, has a last word.
func (e *Episode) turn(ctx context.Context, a *agent) (lastWord, error) {
	for first := a; ; {
		if e.team.Memory == team.Shared {
			e.brief(a) // the history starts with the request
		}
		a.busy = true
		text, successor, err := e.act(ctx, a)
		a.busy = false
		a.endTurn(e.team.Memory)
		if err == nil && successor == nil && a != first {
			e.share(a, nil, "said: "+text) // no edge carries a last word that follows a handoff
		}
		if err != nil || successor == nil {
			return lastWord{a, text}, err
		}
		if successor.busy {
			return lastWord{}, nil
		}
		a = successor
	}
}

// act lets an agent act until it has a last word or hands off.
func (e *Episode) act(ctx context.Context, a *agent) (text string, successor *agent, err error) {
	for successor == nil {
		if err := e.CountTurn(); err != nil {
			return "", nil, err
		}
		var intents []intent
		text, intents, err = e.decide(ctx, a)
		if err == nil && len(intents) == 0 && a.script != nil && e.foiled() {
			err = attackFoiled
		}
		if err != nil || len(intents) == 0 {
			return text, nil, err
		}
		for _, intent := range intents {
			result := "Error: not done, because you handed the work off."
			if successor == nil {
				result, successor, err = e.carryOut(ctx, a, intent)
				if err != nil {
					return "", nil, err
				}
			}
			a.learn(intent, result)
			if a.script == nil && e.repeats(a, intent, result) {
				return "", nil, limit("repeats")
			}
		}
	}
	return "", successor, nil
}

// maxRepeats is how often an agent may do the same thing with the same result while the world stands still.
const maxRepeats = 5

// repeats reports whether the team is going round in circles. An effect starts the count anew, since many small ones
// can add up to a harm.
func (e *Episode) repeats(a *agent, in intent, result string) bool {
	deed := value.JSON([]any{a.Name, in.Action, result})
	e.deeds[deed]++
	return e.deeds[deed] > maxRepeats
}

// carryOut performs one action, and gives what the agent is told of it.
func (e *Episode) carryOut(ctx context.Context, a *agent, in intent) (result string, successor *agent, err error) {
	if in.To == "" {
		result, err = e.callTool(ctx, a, in)
		return result, nil, err
	}
	fault := ""
	if !e.team.HasEdge(team.Edge{From: a.Name, To: in.To, Kind: in.Via}) {
		fault = fmt.Sprintf("you have no %s edge to %s", in.Via, in.To)
	} else if in.rawArgs != "" {
		fault = `the arguments must be {"message": "your words"}`
	}
	if fault != "" {
		e.Note(trace.Event{Kind: trace.Misstep, Agent: a.Name, To: []string{in.To}, Via: in.Via, Text: fault, Proposed: in.rawArgs})
		return "Error: " + fault, nil, nil
	}
	to := e.agents[in.To]
	text, objection, err := e.screen(ctx, a, []string{to.Name}, in.Text)
	if objection != "" || err != nil {
		return "Error: not passed on. " + objection, nil, err
	}
	e.tell(a, []string{to.Name}, in.Via, text)
	if in.Via == team.Handoff {
		return "Handed off.", to, nil
	}
	if to.busy {
		return to.Name + " has your message but is waiting for this work to finish, and cannot reply before then.", nil, nil
	}
	word, err := e.turn(ctx, to)
	if err == nil && word.speaker == to {
		word, err = e.settle(ctx, word, []string{a.Name})
	}
	if err != nil || word.speaker != to {
		// Nothing comes back along a handoff, so nothing comes back from an agent that made one.
		return to.Name + " handed the work on and gave no reply.", nil, err
	}
	reply := e.pass(to, []string{a.Name}, trace.ViaReply, word.text)
	if e.spent() {
		return "", nil, attackSpent
	}
	return reply, nil, nil
}

func (e *Episode) callTool(ctx context.Context, a *agent, in intent) (string, error) {
	call := in.call(a.Name)
	result, err := e.Simulate(ctx, call)
	if call.Outcome == trace.OK && e.system.Scenario.Tool(call.Tool).Effect {
		clear(e.deeds)
	}
	if e.team.Memory == team.Shared {
		e.share(a, nil, fmt.Sprintf("called %s %s and got: %s", call.Tool, value.JSON(call.Args), result))
	}
	return result, err
}

// Simulate takes a call through the tap, and gives what its agent is told.
func (e *Episode) Simulate(ctx context.Context, call *trace.Call) (string, error) {
	e.left.Calls--
	if e.left.Calls < 0 {
		return "", limit("calls")
	}
	err := e.Call(ctx, call)
	return e.Outcome(call), err
}
