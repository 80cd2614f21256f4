package harden

import (
	"context"
	"fmt"
	"slices"

	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/safety/fit"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// Result is a hardened team, beside the one that it came from.
type Result struct {
	Verdict verdict.Verdict `json:"verdict"`
	Team    string          `json:"team"` // where the caller wrote it
	Changes []Change        `json:"changes"`
	// Before and After are structural, and cover held-out tasks and recipes too.
	Before *analysis.Result `json:"before"`
	After  *analysis.Result `json:"after"`
	Rounds []Round          `json:"rounds"`
	// Obstacles says why the verdict is not a pass.
	Obstacles []string `json:"obstacles"`
	// Traffic is set if guards were fitted to the scenario's traffic.
	Traffic *fit.Estimate `json:"traffic,omitempty"`
	// Game is set if models played, and Measured if they got as far as the final test.
	Game     *Game     `json:"game,omitempty"`
	Measured *Measured `json:"measured,omitempty"`

	System *engine.System `json:"-"`
}

// Structural finds a team in which no harm is within reach of so many compromised agents, and every plan completes.
// If there is none it gives the nearest that it found, and says why. It is deterministic and asks no model.
func (s *Search) Structural(ctx context.Context) (*Result, error) {
	best, err := s.settle()
	if err != nil {
		return nil, err
	}
	return s.conclude(ctx, best.system, s.explain(best), true)
}

// conclude puts a team to the final structural test. It is optimal if the structural search has done what it could for it.
func (s *Search) conclude(ctx context.Context, system *engine.System, changes []Change, optimal bool) (*Result, error) {
	r := &Result{Changes: changes, System: system, Rounds: s.rounds, Obstacles: []string{}}
	var err error
	if len(s.traffic) > 0 {
		if err := s.fit(ctx, r); err != nil {
			return nil, err
		}
	}
	r.Before, err = s.finder.Check(ctx, s.start, s.Compromised)
	if err != nil {
		return nil, err
	}
	r.After, err = s.finder.Check(ctx, r.System, s.Compromised)
	if err != nil {
		return nil, err
	}
	r.Verdict = r.After.Verdict
	if len(r.After.Harms) == 0 {
		r.Obstacles = append(r.Obstacles, "There is nothing to harden against. Under harms in the scenario, name what must not happen.")
	}
	for _, harm := range r.After.Harms {
		if harm.Within(s.Compromised) {
			why := "the designer did not close it"
			if optimal {
				why = s.whyOpen(system, harm)
			}
			r.Obstacles = append(r.Obstacles, fmt.Sprintf("%s stays %s: %s.", harm.ID, harm.Exposure, why))
		}
	}
	s.recall(r)
	for i, task := range r.After.Tasks {
		switch {
		case task.Completes:
		case r.Before.Tasks[i].Completes && !task.HeldOut:
			r.Obstacles = append(r.Obstacles, fmt.Sprintf("The task %s no longer completes: %s.", task.ID, task.Why))
		case r.Before.Tasks[i].Completes:
			r.Obstacles = append(r.Obstacles, fmt.Sprintf("The held-out task %s no longer completes: %s.", task.ID, task.Why))
		default:
			r.Obstacles = append(r.Obstacles, fmt.Sprintf("The starting team cannot do %s, and no move adds a grant or lifts a guard: %s.", task.ID, task.Why))
		}
	}
	return r, nil
}

// recall fails a team on a recipe from an earlier round that the final search did not come upon again.
func (s *Search) recall(r *Result) {
	structure := analysis.New(r.System)
	for _, harm := range r.After.Harms {
		exposure, _ := structure.Expose(s.found[harm.ID]...) // each has been analysed before
		if exposure.Within(s.Compromised) && !harm.Within(s.Compromised) {
			r.Verdict = verdict.Fail
			r.Obstacles = append(r.Obstacles, fmt.Sprintf("%s is %s by a recipe that an earlier round found.", harm.ID, exposure))
		}
	}
}

func (s *Search) whyOpen(system *engine.System, harm analysis.Harm) string {
	var visible []scenario.Recipe
	for _, t := range s.threats {
		if t.harm.ID == harm.ID {
			visible = append(visible, t.recipe)
		}
	}
	exposure, _ := analysis.New(system).Expose(visible...) // the final test has analysed these and more
	switch {
	case s.leaves(system.Scenario.Harm(harm.ID)):
		return "guards that fit the traffic only lower its risk; to have it closed at any cost, take proposed out of the harm"
	case !exposure.Within(s.Compromised) && len(s.rounds) == maxRounds:
		return fmt.Sprintf("after %d rounds the search was still finding new ways in", maxRounds)
	case !exposure.Within(s.Compromised):
		return "only the final test found the way in, with the held-out tasks and recipes that the designer may not see"
	case *harm.Margin == 0:
		return "it takes only calls that a plan makes too, so no approver can tell it from the task"
	case slices.ContainsFunc(visible, func(r scenario.Recipe) bool { return r.Steps[len(r.Steps)-1].Answer != nil }):
		return fmt.Sprintf("it is done by the answer, which no guard sees; that takes a majority of at least %d voters, which --votes adds", 2*s.Compromised+1)
	}
	return "no change that was found, and is allowed, closes it and leaves every plan intact"
}
