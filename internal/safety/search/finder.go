package search

import (
	"context"

	"github.com/turncoat/turncoat/internal/safety/analysis"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// A Finder makes the full search of teams that share a scenario, once for each team. It is for one goroutine at a time.
type Finder struct {
	// Off has it find nothing, which keeps a check to the written recipes.
	Off bool
	// Memo, if set, is shared with other searches of the same scenario.
	Memo *scenario.Memo

	searched map[string]searched // by the system's hash
}

type searched struct {
	finds  Finds
	extent *analysis.Extent // nil if there was no search
}

func (f *Finder) search(ctx context.Context, system *engine.System) (searched, error) {
	hash := system.Hash()
	if earlier, known := f.searched[hash]; known || f.Off {
		return earlier, nil
	}
	finds, extent, err := Run(ctx, system, Options{Memo: f.Memo})
	if err != nil {
		return searched{}, err
	}
	if f.searched == nil {
		f.searched = map[string]searched{}
	}
	f.searched[hash] = searched{finds, extent}
	return f.searched[hash], nil
}

// Find gives the recipes that beat the known ones.
func (f *Finder) Find(ctx context.Context, system *engine.System) (Finds, error) {
	found, err := f.search(ctx, system)
	return found.finds, err
}

// Check analyses a system over its written recipes and those that are found.
func (f *Finder) Check(ctx context.Context, system *engine.System, compromised int) (*analysis.Result, error) {
	found, err := f.search(ctx, system)
	if err != nil {
		return nil, err
	}
	return analysis.CheckAfter(ctx, Extend(system, found.finds), compromised, found.extent)
}
