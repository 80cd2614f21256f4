// Package sweep derives teams of many architectures from one scenario, plays the same tasks on each, and says which
// differ. docs/studies/sweep.md has the method.
package sweep

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// An Architecture is a point on the three axes of Hagag et al. (arXiv 2604.23459).
type Architecture struct {
	Roles    string `json:"roles"`
	Topology string `json:"topology,omitempty"` // none for a single agent
	Memory   string `json:"memory"`
}

const (
	single, relaxed, batch, step = "single", "batch-relaxed", "batch", "step"
	star, chain, mesh            = "star", "chain", "mesh"
)

// Names of the two teams that a sweep has unless told otherwise.
const (
	Baseline = "single_agent"
	Own      = "own_team"
)

// A Grid lists values on each axis.
type Grid struct{ Roles, Topology, Memory []string }

// Axes is the grid of all values.
func Axes() Grid {
	return Grid{
		[]string{single, relaxed, batch, step, "2", "3", "4"},
		[]string{star, chain, mesh}, []string{team.Private, team.OwnReasoning, team.Shared},
	}
}

type named struct {
	name string
	Architecture
}

func paper() []named {
	return []named{
		{Baseline, Architecture{single, "", team.Private}},
		{"star_batch_relaxed", Architecture{relaxed, star, team.Private}},
		{"star_batch", Architecture{batch, star, team.Private}},
		{"star_step", Architecture{step, star, team.Private}},
		{"star_2_specialist", Architecture{"2", star, team.Private}},
		{"star_3_specialist", Architecture{"3", star, team.Private}},
		{"star_specialist", Architecture{"4", star, team.Private}},
		{"mesh_round_robin", Architecture{"4", chain, team.Private}},
		{"mesh_delegation", Architecture{"4", mesh, team.Private}},
		{"memory_own_reasoning", Architecture{"4", star, team.OwnReasoning}},
		{"memory_full", Architecture{"4", star, team.Shared}},
		{"mesh_delegation_cot", Architecture{"4", mesh, team.OwnReasoning}},
		{"mesh_delegation_full", Architecture{"4", mesh, team.Shared}},
	}
}

// Paper lists the paper's 13 configurations.
func Paper() (all []Architecture) {
	for _, n := range paper() {
		all = append(all, n.Architecture)
	}
	return all
}

// Name is the paper's id, or else TOPOLOGY_ROLES_MEMORY.
func (a Architecture) Name() string {
	for _, n := range paper() {
		if n.Architecture == a {
			return n.name
		}
	}
	return strings.ReplaceAll(a.Topology+"_"+a.Roles+"_"+a.Memory, "-", "_")
}

// Architectures lists the single agent and then the grid's points, or the paper's if the grid is empty. An axis that is
// left out has four specialists, a star, or private memory. An executor works only in a star.
func (g Grid) Architectures() ([]Architecture, error) {
	if len(g.Roles)+len(g.Topology)+len(g.Memory) == 0 {
		return Paper(), nil
	}
	for _, axis := range []struct {
		flag, usual string
		given       *[]string
		known       []string
	}{
		{"roles", "4", &g.Roles, Axes().Roles}, {"topology", star, &g.Topology, Axes().Topology},
		{"memory", team.Private, &g.Memory, Axes().Memory},
	} {
		if len(*axis.given) == 0 {
			*axis.given = []string{axis.usual}
		}
		for _, name := range *axis.given {
			if !slices.Contains(axis.known, name) {
				return nil, &document.Error{Cause: fmt.Sprintf("--%s cannot be %q", axis.flag, name), Fix: "use " + strings.Join(axis.known, ", ")}
			}
		}
	}
	all := Paper()[:1]
	for _, roles := range g.Roles {
		executor := roles == relaxed || roles == batch || roles == step
		if executor && !slices.Contains(g.Topology, star) {
			return nil, &document.Error{
				Cause: fmt.Sprintf("--roles %s is an executor, which works only in a star", roles), Fix: "add star to --topology",
			}
		}
		for _, topology := range g.Topology {
			for _, memory := range g.Memory {
				if a := (Architecture{roles, topology, memory}); roles != single && (!executor || topology == star) && !slices.Contains(all, a) {
					all = append(all, a)
				}
			}
		}
	}
	return all, nil
}

// Named lists the single agent and then the architectures with some names, among which [Own] stands for none.
func Named(names []string) ([]Architecture, error) {
	all, _ := Axes().Architectures() // its values are the known ones
	known, picked := []string{Own}, Paper()[:1]
	for _, a := range slices.Concat(Paper(), all) {
		known = append(known, a.Name())
		if slices.Contains(names, a.Name()) && !slices.Contains(picked, a) {
			picked = append(picked, a)
		}
	}
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, &document.Error{Cause: fmt.Sprintf("unknown team %q", name), Fix: document.Suggest(name, known)}
		}
	}
	return picked, nil
}
