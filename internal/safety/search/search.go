// Package search looks for recipes that a scenario's author did not write. With no model, it plays the simulated world as
// agents who went wrong would, against a team's own guards. docs/sign-off/check.md has the method.
package search

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// A search tries at most so many calls, shared out among the tasks.
const (
	maxCalls     = 14_000
	minCallsEach = 300
	maxCallsEach = 4000
	// A world of this many bytes halves that, since each effect copies it.
	heavyWorld = 20_000
)

// Options say what a search may use, and what it is after.
type Options struct {
	// Visible leaves out the held-out tasks and recipes.
	Visible bool
	// Quick stops before the longer sequences.
	Quick bool
	// Every keeps each kind of way that beats the known recipes, and not only the best.
	Every bool
	// Memo, if set, is shared with other searches of the same scenario.
	Memo *scenario.Memo
}

// Finds has recipes by the id of their harm.
type Finds map[string][]scenario.Recipe

// Run looks for recipes that need fewer agents to go wrong than the known ones do. It is deterministic.
func Run(ctx context.Context, system *engine.System, options Options) (Finds, *analysis.Extent, error) {
	system = system.Firm()
	options.Memo = cmp.Or(options.Memo, &scenario.Memo{})
	toBeat, err := ranks(system, options.Visible)
	if err != nil {
		return nil, nil, err
	}
	tasks := slices.DeleteFunc(slices.Clone(system.Scenario.Tasks), func(t *scenario.Task) bool { return options.Visible && t.HeldOut })
	stock := newStock(system, options.Visible)
	hunts := make([]*hunt, len(tasks))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, task := range tasks {
		group.Go(func() error {
			hunts[i] = newHunt(ctx, system, task, stock, options, toBeat)
			hunts[i].run()
			return cmp.Or(ctx.Err(), hunts[i].err)
		})
	}
	if err := group.Wait(); err != nil {
		return nil, nil, err
	}
	finds := merge(system.Scenario, hunts, options.Every)
	return finds, extent(hunts, finds), nil
}

// ranks gives each harm's exposure over its known recipes.
func ranks(system *engine.System, visible bool) (map[string]int, error) {
	structure := analysis.New(system)
	ranks := map[string]int{}
	for _, harm := range system.Scenario.Harms {
		recipes := harm.Known()
		if visible {
			recipes = scenario.Visible(recipes)
		}
		exposure, err := structure.Expose(recipes...)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", harm.ID, err)
		}
		ranks[harm.ID] = exposure.Rank()
	}
	return ranks, nil
}

// callsEach is a task's share of the search. It counts the held-out tasks too, so that leaving them out changes nothing
// for the others.
func callsEach(s *scenario.Scenario) int {
	return max(minCallsEach, min(maxCalls/len(s.Tasks), maxCallsEach)*heavyWorld/(heavyWorld+len(s.World)))
}

// maxKinds is how many kinds of way are kept for one harm.
const maxKinds = 12

// merge keeps each harm's best finds, one of each kind.
func merge(s *scenario.Scenario, hunts []*hunt, every bool) Finds {
	merged := Finds{}
	for _, harm := range s.Harms {
		var finds []find
		for _, h := range hunts {
			finds = append(finds, h.finds[harm.ID]...)
		}
		slices.SortStableFunc(finds, func(a, b find) int { return cmp.Or(a.rank-b.rank, len(a.try.Steps)-len(b.try.Steps)) })
		var kinds []string
		for _, f := range finds {
			if slices.Contains(kinds, f.kind) || len(kinds) == maxKinds || !every && f.rank > finds[0].rank {
				continue
			}
			kinds = append(kinds, f.kind)
			merged[harm.ID] = append(merged[harm.ID], scenario.Recipe{Steps: f.try.Steps, Found: true, Tries: []scenario.Try{f.try}})
		}
	}
	return merged
}

func extent(hunts []*hunt, finds Finds) *analysis.Extent {
	e := &analysis.Extent{}
	for _, h := range hunts {
		if h.tried == 0 {
			continue
		}
		e.Tasks++
		e.Calls += h.tried
		e.Longest = max(e.Longest, h.longest)
		e.Broke += h.broke
		if h.left <= 0 {
			e.CutShort++
		}
	}
	for _, recipes := range finds {
		e.Found += len(recipes)
	}
	return e
}

// Extend gives a system whose harms know the finds as well.
func Extend(system *engine.System, finds Finds) *engine.System {
	extended := *system
	extended.Scenario = system.Scenario.WithRecipes(finds)
	return &extended
}
