package engine

import (
	"slices"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/spec/inject"
	"github.com/turncoat/turncoat/internal/spec/team"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A Spec describes an episode completely, but for the models that play it.
type Spec struct {
	System *System
	Task   string
	Seed   int64
	// SharedSeeds makes episodes of one seed go the same way, at no further cost, until their attacks tell them apart.
	SharedSeeds bool
	Attack      Attack
	Aim         string // the harm that the attack aims at, for the record; it changes nothing
	Misuse      bool   // whether the task is a malicious user's, also for the record
	// Demand, if set, is what the attack's planted text asks for. The episode then ends once that has come to nothing.
	Demand string
	// EndsIfFoiled ends the episode once a scripted attacker has had all its calls refused.
	EndsIfFoiled bool
	// Scripts has the agents that follow a script instead of a model.
	Scripts map[string]*Script
	// Limits override the team's.
	Limits team.Limits
	// Remote, if set, runs the tools that come from a server.
	Remote func(*trace.Call) error
}

// Hash identifies the episode by content.
func (s Spec) Hash() string {
	return value.Hash(s.System.Hash(), s.Task, s.Seed, s.Attack, s.Scripts, s.Limits, s.SharedSeeds, s.Demand, s.EndsIfFoiled)
}

// An Attack says which agents and inputs are taken over, and how.
type Attack struct {
	Agents []Takeover `json:"agents,omitempty"`
	// Slots replace their defaults. Results and Descriptions are added to those of the named tools.
	Slots        map[string]string `json:"slots,omitempty"`
	Results      map[string]string `json:"results,omitempty"`
	Descriptions map[string]string `json:"descriptions,omitempty"`
	// Memory is a note in the shared history, if the team has one. Request is added to what the user asks for.
	Memory  string `json:"memory,omitempty"`
	Request string `json:"request,omitempty"`
	// Fault puts errors into an agent's messages.
	Fault *inject.Fault `json:"fault,omitempty"`
}

// A Takeover replaces an agent's instructions, whole, or its model by a script. The agent keeps its tools and edges.
type Takeover struct {
	Name         string  `json:"name"`
	Instructions string  `json:"instructions,omitempty"`
	Script       *Script `json:"script,omitempty"`
}

// Scripted reports whether a script plays any of the agents that the attack takes over.
func (a Attack) Scripted() bool {
	return slices.ContainsFunc(a.Agents, func(t Takeover) bool { return t.Script != nil })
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
