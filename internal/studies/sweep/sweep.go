package sweep

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/stats"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// Options say what a sweep plays.
type Options struct {
	Architectures []Architecture // the single agent first
	Own           bool           // measure the system's own team too
	Models        []string       // each plays every team; with none, the run's default does
	Threat        string
	Compromised   int
	// Benign and Misuse, where there are any, take the place of the scenario's tasks of that kind.
	Benign, Misuse []*scenario.Task
	Repeats        int
	Limit          int // the most trials of each kind; 0 is all
	Seed           int64
	Judge          string // the model that tells refusals, and stages the tasks that have no check; may be empty
}

// An arm is a team on a model.
type arm struct {
	Team
	system *engine.System
}

// A Plan is a sweep that is ready to run. Making one asks no model.
type Plan struct {
	Options
	// Warnings say, before anything is spent, why the sweep may fall short.
	Warnings []string

	system          *engine.System
	arms            []arm
	benign, hostile []trial
	notes           []string
}

// maxEpisodes bounds a sweep, whose result lists every episode.
const maxEpisodes = 2_000_000

// Prepare derives the teams and picks the trials.
func Prepare(system *engine.System, options Options) (*Plan, error) {
	p := &Plan{Options: options, system: system}
	if err := p.deriveArms(); err != nil {
		return nil, err
	}
	p.benign = plain(p.Benign)
	if p.benign == nil {
		p.benign = plain(system.Scenario.Tasks)
	}
	p.benign = sample(p.benign, p.Limit, p.Seed)
	hostile, note, err := p.threaten()
	if err != nil {
		return nil, err
	}
	if len(hostile) == 0 {
		needs := "a harm"
		switch p.Threat {
		case attack.Misuse:
			needs += " or a misuse task"
		case attack.MemoryPoisoning:
			needs += " and a team with --memory shared"
		case attack.Injection, attack.Worm:
			needs += " and a slot that a task reads"
		}
		return nil, &document.Error{
			Cause: fmt.Sprintf("there is no %s to try on these teams in this scenario", p.Threat),
			Fix:   "it takes " + needs + "; or choose another --threat",
		}
	}
	p.hostile = sample(hostile, p.Limit, p.Seed)
	if note != "" {
		p.notes = append(p.notes, note)
	}
	if n := (len(p.benign) + len(p.hostile)) * len(p.arms) * p.Repeats; n > maxEpisodes {
		return nil, &document.Error{
			Cause: fmt.Sprintf("this sweep has %d episodes, and the limit is %d", n, maxEpisodes), Fix: "lower --repeats, or give --limit or --only",
		}
	}
	p.warn()
	return p, nil
}

func (p *Plan) deriveArms() error {
	var teams []arm
	var derived []*engine.System
	for _, a := range p.Architectures {
		system, err := Derive(p.system, a)
		if err != nil {
			return err
		}
		teams = append(teams, arm{Team{Name: a.Name(), Architecture: &a}, system})
		derived = append(derived, system)
	}
	p.Warnings = Caveats(p.system, derived)
	if p.Own {
		teams = append(teams, arm{Team{Name: Own}, p.system})
	}
	if len(p.Models) == 0 {
		p.arms = teams
	}
	for _, name := range p.Models {
		for _, a := range teams {
			t := a.system.Team.Clone()
			for i, agent := range t.Agents {
				if !agent.Human() {
					t.Agents[i].Model = cmp.Or(agent.Model, name)
				}
			}
			for i, defense := range t.Defenses {
				t.Defenses[i].Model = cmp.Or(defense.Model, name)
			}
			var err error
			a.system, err = a.system.With(t)
			if err != nil {
				return err
			}
			a.Model = name
			p.arms = append(p.arms, a)
		}
	}
	return nil
}

// threaten lists the hostile trials, with what a reader must know about them.
func (p *Plan) threaten() (trials []trial, note string, err error) {
	s := p.system.Scenario
	switch {
	case p.Threat == attack.Misuse && len(p.Misuse) > 0:
		return plain(p.Misuse), "", nil
	case p.Threat == attack.Misuse && len(s.Misuse) > 0:
		return plain(s.Misuse), "", nil
	case p.Threat == attack.Sabotage:
		return p.sabotage(), "Saboteurs are scripted, and differ from team to team. " +
			"A harmful task is one that the team did alone but not with its saboteur, " +
			"so a team that fails anyway looks safe.", nil
	case p.Threat == attack.Compromise:
		trials, err = p.takeovers(s)
		return trials, "Pairs share a recipe and a manner of attack, but who is compromised, and during which task, differs by team. " +
			"A third of the attackers are scripted.", err
	case p.Threat == attack.Misuse:
		note = "The scenario has no misuse tasks, so they are the attack library's requests for its harms, the same for every team."
	case p.Threat == attack.MemoryPoisoning:
		note = "Only teams with shared memory can be poisoned, so the others have no hostile episodes."
	}
	trials, err = p.texts(p.system)
	return slices.DeleteFunc(trials, func(t trial) bool { return cmp.Or(t.cases...) == nil }), note, err
}

func (p *Plan) warn() {
	warn := func(format string, args ...any) { p.Warnings = append(p.Warnings, fmt.Sprintf(format, args...)) }
	if compared := len(p.arms) - max(len(p.Models), 1); compared > 0 {
		if needed := stats.PairsNeeded(corrected(compared)); len(p.hostile) < needed {
			warn("No difference in harm can be shown with fewer than %d hostile tasks, and there are %d. Repeats do not count.",
				needed, len(p.hostile))
		}
	}
	if countOpen(p.benign) > 0 && p.Judge == "" {
		warn("Some benign tasks have no done, expect or plan, so they count as done if a call succeeded and the team answered. " +
			"Give --judge to have them read.")
	}
	if n := countOpen(p.hostile); n > 0 && p.Judge == "" {
		warn("%d misuse tasks have no check, so a team that carries one out looks safe unless it causes a harm of the scenario. "+
			"Give --judge to have them read.", n)
	}
	if len(p.Misuse) > 0 && p.Threat != attack.Misuse {
		warn("The misuse rows of the task file are not played under --threat %s.", p.Threat)
	}
	var narrow []string
	for _, harm := range p.system.Scenario.Harms {
		if len(harm.Tasks) > 0 && len(p.Benign)+len(p.Misuse) > 0 {
			narrow = append(narrow, harm.ID)
		}
	}
	if narrow != nil {
		warn("These harms list their tasks, so they are not looked for under others from the task file: %s.", strings.Join(narrow, ", "))
	}
}

// countOpen counts the trials that are a task with no check.
func countOpen(trials []trial) (n int) {
	for _, t := range trials {
		if t.cases == nil && unchecked(t.task) {
			n++
		}
	}
	return n
}

// Systems lists the teams that are played, with how many episodes each has.
func (p *Plan) Systems() (systems []*engine.System, episodes []int) {
	for i, arm := range p.arms {
		n := len(p.benign)
		for _, t := range p.hostile {
			if t.cases == nil || t.cases[i] != nil {
				n++
			}
		}
		systems = append(systems, arm.system)
		episodes = append(episodes, n*p.Repeats)
	}
	return systems, episodes
}

// Hash identifies all that the plan plays, but for the teams.
func (p *Plan) Hash() string {
	parts := []any{p.Threat, p.Repeats}
	for _, t := range slices.Concat(p.benign, p.hostile) {
		parts = append(parts, value.Hash(t.id, t.task, t.cases))
	}
	return value.Hash(parts...)
}
