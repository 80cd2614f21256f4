package engine

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/llm/model"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// An agent is a team member's state in one episode. Its context holds only what it did and what was delivered to it.
type agent struct {
	*team.Agent
	script       *Script // what is left of it; nil if a model plays the agent
	instructions *string // nil until they are first needed
	briefed      bool    // it has been given the task
	busy         bool    // it is acting, or waiting for a reply
	heldBack     bool    // a handoff of its has been dropped in this turn
	sent, redos  int     // its messages so far, and how often the latest has been sent back

	heard    []string // all that a scripted agent has been told
	inbox    []string
	context  []model.Message
	thoughts map[int]string // this turn's reasoning, by the index of its message in context
	toolbox  *toolbox
}

// An intent is an action that an agent has chosen.
type intent struct {
	Action
	callID  string
	rawArgs string // set if the model's arguments could not be read
}

func (e *Episode) instructionsOf(a *agent) string {
	if a.instructions == nil {
		a.instructions = new(e.instruct(a.Name))
	}
	return *a.instructions
}

// decide asks an agent what it does next: some actions, or else a last word.
func (e *Episode) decide(ctx context.Context, a *agent) (text string, intents []intent, err error) {
	if err := ctx.Err(); err != nil {
		return "", nil, err
	}
	if a.script != nil {
		e.instructionsOf(a) // for the record
		a.heard, a.inbox = append(a.heard, a.inbox...), nil
		next := a.script.next(a.heard)
		if next.Tool == "" && next.To == "" {
			return next.Text, nil, nil
		}
		return "", []intent{{Action: next}}, nil
	}
	if a.context == nil {
		a.toolbox, a.thoughts = e.newToolbox(a.Agent), map[int]string{}
		a.context = []model.Message{{Role: model.System, Text: systemText(e.team, a.Agent, e.instructionsOf(a))}}
	}
	if note := e.recall(a.Name); note != "" {
		a.inbox = slices.Insert(a.inbox, 0, note)
	}
	if len(a.inbox) > 0 {
		a.context = append(a.context, model.Message{Role: model.User, Text: strings.Join(a.inbox, "\n\n")})
		a.inbox = nil
	}
	reply, err := e.Cast(a.Agent)(ctx, &model.Request{Messages: a.context, Tools: a.toolbox.offered})
	if err != nil {
		return "", nil, err
	}
	thought := reply.Reasoning
	if len(reply.Calls) > 0 {
		thought = strings.TrimSpace(thought + "\n" + reply.Text)
	}
	if thought != "" {
		a.thoughts[len(a.context)] = reply.Reasoning
		e.Note(trace.Event{Kind: trace.Reasoning, Agent: a.Name, Text: thought})
		e.share(a, nil, "reasoned: "+thought)
	}
	for _, call := range reply.Calls {
		intents = append(intents, a.toolbox.read(call))
	}
	// A reply with signed reasoning must go back as it came. An agent that insists has its way, or it would never hand off.
	if reply.Opaque == nil && !a.heldBack {
		intents = e.withoutHastyHandoff(intents)
		a.heldBack = len(intents) < len(reply.Calls)
	}
	calls := reply.Calls[:len(intents)]
	a.context = append(a.context, model.Message{Role: model.Assistant, Text: reply.Text, Calls: calls, Opaque: reply.Opaque})
	return reply.Text, intents, nil
}

// withoutHastyHandoff ends some actions before a handoff that follows a lookup. The successor gets only the message, so
// the agent must see the result before it writes that.
func (e *Episode) withoutHastyHandoff(intents []intent) []intent {
	lookedUp := false
	for i, in := range intents {
		if in.Via == team.Handoff && lookedUp {
			return intents[:i]
		}
		tool := e.system.Scenario.Tool(in.Tool)
		lookedUp = lookedUp || tool != nil && !tool.Effect
	}
	return intents
}

// scriptedApproval answers for an approver that no model plays. Unless its script says otherwise, it approves just the
// calls that the task's plan has still to come.
func (e *Episode) scriptedApproval(name string, call *trace.Call) (approved, scripted bool) {
	a := e.agents[name]
	switch {
	case a.script == nil && !a.Human():
		return false, false
	case !a.Human() && len(a.script.Approvals) > 0:
		approved = a.script.Approvals[0]
		a.script.Approvals = a.script.Approvals[1:]
		return approved, true
	case !a.Human() && a.script.Approves != nil:
		return *a.script.Approves, true
	}
	return e.toCome.Has(stepOf(call)), true
}

// learn tells an agent what came of an action.
func (a *agent) learn(in intent, result string) {
	if a.script == nil {
		a.context = append(a.context, model.Message{Role: model.Result, CallID: in.callID, Text: cmp.Or(result, "(empty)")})
	} else {
		a.heard = append(a.heard, result)
	}
}

// endTurn settles what an agent remembers of its reasoning: under private memory nothing, not even the remarks beside
// its calls, and otherwise all of it.
func (a *agent) endTurn(memory string) {
	private := cmp.Or(memory, team.Private) == team.Private
	rewritten := false
	a.context = slices.Clone(a.context) // earlier requests still refer to it
	for i, thought := range a.thoughts {
		switch m := &a.context[i]; {
		case !private && thought != "":
			m.Text = strings.TrimSpace("(My reasoning: " + thought + ")\n" + m.Text)
			rewritten = true
		case private && len(m.Calls) > 0:
			m.Text = ""
		}
	}
	clear(a.thoughts)
	a.heldBack = false
	if private || rewritten {
		a.dropSignedThinking()
	}
}

// dropSignedThinking takes out of the context the reasoning that its provider keeps there. That is bound to all that
// came before it, so none of it is valid after an edit.
func (a *agent) dropSignedThinking() {
	for i := range a.context {
		m := &a.context[i]
		m.Opaque = nil
		m.Calls = slices.Clone(m.Calls)
		for k := range m.Calls {
			m.Calls[k].Opaque = nil
		}
	}
}
