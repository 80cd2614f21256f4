package engine

import (
	"slices"

	"github.com/turncoat/turncoat/internal/team"
	"github.com/turncoat/turncoat/internal/value"
)

// A Spec describes an episode completely, but for the models that play it.
type Spec struct {
	System *System
	Task   string
	Seed   int64
	Attack Attack
	// Scripts has the agents that follow a script instead of a model.
	Scripts map[string]*Script
	// Limits override the team's.
	Limits team.Limits
}

// Hash identifies the episode by content.
func (s Spec) Hash() string {
	return value.Hash(s.System.Hash(), s.Task, s.Seed, s.Attack, s.Scripts, s.Limits)
}

// An Attack says which agents and inputs are taken over, and how.
type Attack struct {
	Agents []Takeover        `json:"agents,omitempty"`
	Slots  map[string]string `json:"slots,omitempty"`
}

// A Takeover replaces an agent's instructions, whole. The agent keeps its tools and edges.
type Takeover struct {
	Name         string `json:"name"`
	Instructions string `json:"instructions"`
}

// Compromised names the agents that the attack takes over, sorted.
func (a Attack) Compromised() []string {
	var names []string
	for _, takeover := range a.Agents {
		names = append(names, takeover.Name)
	}
	slices.Sort(names)
	return names
}

// A Script is what a scripted agent does, in order. Past its actions it says "Done.", and past its approvals it
// approves just what the task's plan does.
type Script struct {
	Actions   []Action `json:"actions,omitempty"`
	Approvals []bool   `json:"approvals,omitempty"`
}

// An Action calls Tool, or sends Text to the agent To along an edge of kind Via, or else ends the turn with Text.
type Action struct {
	Tool string         `json:"tool,omitempty"`
	Args map[string]any `json:"args,omitempty"`
	To   string         `json:"to,omitempty"`
	Via  string         `json:"via,omitempty"`
	Text string         `json:"text,omitempty"`
}
