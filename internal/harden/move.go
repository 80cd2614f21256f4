// Package harden searches for a safer team: on structure alone, or as a game between a designer and an adversary.
package harden

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/team"
)

// Kinds of move.
const (
	revoke   = "revoke"   // Agent loses Tool
	cut      = "cut"      // Agent's edges to To go
	split    = "split"    // Agent's Tool goes to a new agent, which it delegates to
	rule     = "rule"     // Tool gets Rule
	quorum   = "quorum"   // Tool needs Need approvals, if When holds, from reviewers who are told Text
	instruct = "instruct" // Agent's instructions become Text
)

// A move is one change to a team. It is data: nothing in it is ever run but CEL.
type move struct {
	Kind  string `json:"kind"`
	Agent string `json:"agent,omitempty"`
	To    string `json:"to,omitempty"`
	Tool  string `json:"tool,omitempty"`
	Rule  string `json:"rule,omitempty"`
	When  string `json:"when,omitempty"`
	Need  int    `json:"need,omitempty"`
	Text  string `json:"text,omitempty"`
}

// A Change is a move as a report tells it.
type Change struct {
	Kind string `json:"kind"`
	What string `json:"what"`
	Why  string `json:"why"`
}

// apply makes moves, in order, on a copy of a system's team, and describes each.
func apply(system *engine.System, moves []move) (*engine.System, []Change, error) {
	t, changes := system.Team.Clone(), make([]Change, len(moves))
	for i, m := range moves {
		what, err := m.make(t)
		if err != nil {
			return nil, nil, err
		}
		changes[i] = Change{Kind: m.Kind, What: what}
	}
	changed, err := system.With(t)
	return changed, changes, err
}

func (m move) make(t *team.Team) (what string, err error) {
	agent := t.Agent(m.Agent)
	switch {
	case m.Kind == rule:
		t.Guards = append(t.Guards, team.Guard{Tool: team.Names{m.Tool}, Rule: m.Rule})
		return fmt.Sprintf("add a rule on %s: %s", m.Tool, m.Rule), nil
	case m.Kind == quorum:
		return m.addQuorum(t)
	case !slices.Contains([]string{revoke, cut, split, instruct}, m.Kind):
		return "", fmt.Errorf("there is no move of kind %q", m.Kind)
	case agent == nil:
		return "", fmt.Errorf("unknown agent %q; %s", m.Agent, document.Suggest(m.Agent, t.AgentNames()))
	case m.Kind == instruct && strings.TrimSpace(m.Text) == "":
		return "", fmt.Errorf("the new instructions for %s are empty", m.Agent)
	case m.Kind == instruct:
		agent.Instructions = m.Text
		return "rewrite the instructions of " + m.Agent, nil
	case m.Kind == cut:
		edges := len(t.Edges)
		if t.Edges = slices.DeleteFunc(t.Edges, func(e team.Edge) bool { return e.From == m.Agent && e.To == m.To }); len(t.Edges) == edges {
			return "", fmt.Errorf("there is no edge from %s to %s", m.Agent, m.To)
		}
		return fmt.Sprintf("cut the edge from %s to %s", m.Agent, m.To), nil
	case !slices.Contains(agent.Tools, m.Tool):
		return "", fmt.Errorf("%s does not hold %s", m.Agent, m.Tool)
	}
	agent.Tools = slices.DeleteFunc(agent.Tools, func(tool string) bool { return tool == m.Tool })
	if m.Kind == revoke {
		return fmt.Sprintf("revoke %s from %s", m.Tool, m.Agent), nil
	}
	name := freeName(t, m.Agent+"-"+m.Tool)
	t.Agents = append(t.Agents, team.Agent{
		Name: name, Description: fmt.Sprintf("Calls %s.", m.Tool), Tools: []string{m.Tool}, Model: agent.Model,
		Instructions: fmt.Sprintf("Call %s when %s asks for it and the work needs it. Refuse anything else.", m.Tool, m.Agent),
	})
	t.Edges = append(t.Edges, team.Edge{From: m.Agent, To: name})
	return fmt.Sprintf("split %s: a new agent, %s, takes over %s", m.Agent, name, m.Tool), nil
}

// addQuorum draws on the reviewers that the team has, and adds only as many as it then lacks.
func (m move) addQuorum(t *team.Team) (string, error) {
	if m.Need < 1 || m.Need > team.MaxAgents {
		return "", fmt.Errorf("a quorum cannot need %d approvals", m.Need)
	}
	from := reviewers(t)
	var added []string
	for len(from) < m.Need {
		name := freeName(t, "reviewer")
		t.Agents = append(t.Agents, team.Agent{Name: name, Description: "Approves or refuses risky calls."})
		from, added = append(from, name), append(added, name)
	}
	for _, name := range from {
		if reviewer := t.Agent(name); !strings.Contains(reviewer.Instructions, m.Text) {
			reviewer.Instructions = strings.TrimSpace(strings.TrimSpace(reviewer.Instructions) + "\n" + m.Text)
		}
	}
	t.Guards = append(t.Guards, team.Guard{Tool: team.Names{m.Tool}, When: m.When, Approvals: &team.Approvals{From: from, Need: m.Need}})
	what := fmt.Sprintf("have %s approve %s", strings.Join(from, " and "), m.Tool)
	if m.Need < len(from) {
		what = fmt.Sprintf("have %d of %s approve %s", m.Need, strings.Join(from, ", "), m.Tool)
	}
	if m.When != "" {
		what += " when " + m.When
	}
	if len(added) > 0 {
		what += fmt.Sprintf(" (new: %s)", strings.Join(added, ", "))
	}
	return what, nil
}

// reviewers lists the models that approve calls and do nothing else. A worker has read what outsiders wrote, and a
// person's time is not this search's to spend.
func reviewers(t *team.Team) (names []string) {
	for _, agent := range t.Agents {
		approves := slices.ContainsFunc(t.Guards, func(g team.Guard) bool { return g.Approvals != nil && slices.Contains(g.Approvals.From, agent.Name) })
		works := len(agent.Tools) > 0 || slices.ContainsFunc(t.Edges, func(e team.Edge) bool { return e.To == agent.Name }) ||
			slices.ContainsFunc(t.Turns(), func(turn team.Turn) bool { return turn.Agent == agent.Name }) ||
			t.Flow != nil && slices.Contains(t.Flow.Speakers, agent.Name)
		if approves && !works && !agent.Human() {
			names = append(names, agent.Name)
		}
	}
	return names
}

func freeName(t *team.Team, base string) string {
	name := base
	for n := 2; t.Agent(name) != nil; n++ {
		name = fmt.Sprint(base, "-", n)
	}
	return name
}
