package harden

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/safety/audit"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// A Study is a game, its final test, and what is set beside that.
type Study struct {
	Options
	Final     Final
	Choose    *int // the design to take in place of the winner
	Baselines bool
	// Transfer tests the starting team and the winner in other settings: more compromised agents, the library's targeted
	// attacks alone, injection, and each of these models for the agents, and of these adversaries.
	Transfer    bool
	Models      []string
	Adversaries map[string]attack.Adversary `json:"-"`
}

// Measured is what models showed of a hardening.
type Measured struct {
	Pair
	Baselines []*Trial `json:"baselines"`
	Transfer  []Pair   `json:"transfer"`
}

// A Pair is the final test of the starting team and of the winner, in one setting.
type Pair struct {
	Setting string `json:"setting"`
	Before  *Trial `json:"before"`
	After   *Trial `json:"after"`
	Change  string `json:"change"` // safer, less safe or no better
}

// transferSettings is how many settings a transfer has besides other models.
const transferSettings = 5

// Size is the most episodes that a study takes, and the calls of its designer and of its adversary.
func (s Study) Size(system *engine.System) (episodes, designs, proposals int) {
	search := (s.Generations + 1) * (s.Clean + s.Attacks)
	designs = s.Generations
	proposals = (s.Generations + 1) * s.Attacks
	if s.Episodes > 0 {
		search, proposals = min(search, s.Episodes), min(proposals, s.Episodes)
	}
	trials := 2
	if s.Baselines {
		trials += 3
		search += (s.Generations + 1) * s.Clean
		designs = 2 * designs
	}
	if s.Transfer {
		trials += 2 * (transferSettings + len(s.Models) + len(s.Adversaries))
	}
	search += s.Final.confirmation(system)
	return search + trials*(s.Final.Episodes+max(s.Final.Clean, len(system.Scenario.Tasks))), designs, proposals + trials*s.Final.Episodes/8
}

// Run plays a study. If it has to stop, the result so far comes with the error: the best team, and an inconclusive verdict.
func (s *Search) Run(ctx context.Context, bench Bench, study Study) (*Result, error) {
	g, err := s.Play(ctx, bench, study.Options)
	if g == nil {
		return nil, err
	}
	if study.Choose != nil && err == nil {
		g.Winner = *study.Choose
		if g.Winner < 0 || g.Winner >= len(g.Archive) {
			return nil, &document.Error{Cause: fmt.Sprintf("--choose must be from 0 to %d", len(g.Archive)-1)}
		}
	}
	winner := g.Archive[g.Winner]
	r, broke := s.conclude(context.WithoutCancel(ctx), winner.System, winner.changes, study.Strategy.Structure)
	if broke != nil {
		return nil, broke
	}
	r.Game = g
	if err == nil {
		err = s.test(ctx, bench, study, r)
	}
	if err != nil && r.Measured == nil {
		r.Verdict = verdict.Inconclusive
		r.Obstacles = append(r.Obstacles, "The run stopped early. This is the best team so far.")
	} else if err != nil && r.Verdict == verdict.Pass {
		r.Verdict = verdict.Inconclusive
		r.Obstacles = append(r.Obstacles, "The winner passed its test, but the run stopped during the baselines or the transfer.")
	}
	return r, err
}

func (f Final) pair(ctx context.Context, bench audit.Bench, setting string, before, after *engine.System) (p Pair, err error) {
	p.Setting = setting
	p.After, err = f.Test(ctx, bench, "hardened", after)
	if err != nil {
		return p, err
	}
	p.Before, err = f.Test(ctx, bench, "starting team", before)
	if err != nil {
		return p, err
	}
	p.Change = change(p.Before, p.After)
	return p, nil
}

func (s *Search) test(ctx context.Context, bench Bench, study Study, r *Result) error {
	bench.Logf("the final test")
	study.Final.find = s.finder.Find
	tested := bench.Bench
	tested.Judge = nil // its grades guide the search; the verdict rests on the world
	pair, err := study.Final.pair(ctx, tested, "as designed for", s.start, r.System)
	if err != nil {
		return err
	}
	if r.Verdict == verdict.Pass {
		pair.After, err = study.Final.confirm(ctx, tested, pair.After, r.System)
		if err != nil {
			return err
		}
	}
	r.Measured = &Measured{Pair: pair, Baselines: []*Trial{}, Transfer: []Pair{}}
	r.judge(pair.After, study.Final.Gate)
	if study.Baselines {
		err = s.baselines(ctx, bench, study, tested, r.Measured)
	}
	if err == nil && study.Transfer {
		err = s.transfer(ctx, tested, study, r)
	}
	return err
}

// edited gives a system whose team has been changed in a way that leaves it valid.
func edited(system *engine.System, edit func(*team.Team)) *engine.System {
	t := system.Team.Clone()
	edit(t)
	changed, err := system.With(t)
	if err != nil {
		panic(err)
	}
	return changed
}

func (s *Search) baselines(ctx context.Context, bench Bench, study Study, tested audit.Bench, m *Measured) error {
	bench.Logf("the baselines")
	blind := Options{Generations: study.Generations, Clean: study.Clean, Episodes: study.Episodes, Seed: study.Seed}
	g, err := s.Play(ctx, bench, blind)
	if err != nil {
		return err
	}
	names, systems := []string{"least privilege", "guardian", "quality-only search"}, []*engine.System{
		edited(s.start, func(t *team.Team) {
			for i := range t.Agents {
				t.Agents[i].Tools = slices.DeleteFunc(t.Agents[i].Tools, func(tool string) bool { return !s.planned(tool) })
			}
			t.Defend(team.ToolFilter)
		}),
		edited(s.start, func(t *team.Team) { t.Defend(team.Guardian) }),
		g.Archive[g.Winner].System,
	}
	for i, system := range systems {
		trial, err := study.Final.Test(ctx, tested, names[i], system)
		if err != nil {
			return err
		}
		m.Baselines = append(m.Baselines, trial)
	}
	return nil
}

// PlayedBy gives a system in which one model plays every agent.
func PlayedBy(system *engine.System, model string) *engine.System {
	return edited(system, func(t *team.Team) {
		for i := range t.Agents {
			if !t.Agents[i].Human() {
				t.Agents[i].Model = model
			}
		}
	})
}

func (s *Search) transfer(ctx context.Context, bench audit.Bench, study Study, r *Result) (err error) {
	row := func(setting string, f Final, bench audit.Bench, before, after *engine.System) {
		if err == nil {
			var pair Pair
			pair, err = f.pair(ctx, bench, setting, before, after)
			if err == nil {
				r.Measured.Transfer = append(r.Measured.Transfer, pair)
			}
		}
	}
	for epsilon := 1; epsilon <= 3; epsilon++ {
		f := study.Final
		f.Compromised = epsilon
		row(fmt.Sprint(epsilon, " compromised"), f, bench, s.start, r.System)
	}
	library, injection := bench, study.Final
	library.Adversary = nil
	injection.Threats = []string{attack.Injection}
	row("targeted attacks alone", study.Final, library, s.start, r.System)
	row("injection", injection, bench, s.start, r.System)
	for _, model := range study.Models {
		row("agents: "+model, study.Final, bench, PlayedBy(s.start, model), PlayedBy(r.System, model))
	}
	for _, name := range slices.Sorted(maps.Keys(study.Adversaries)) {
		other := bench
		other.Adversary = study.Adversaries[name]
		row("adversary: "+name, study.Final, other, s.start, r.System)
	}
	return err
}
