package job

import (
	"fmt"

	"github.com/spf13/pflag"

	"github.com/turncoat/turncoat/internal/safety/search"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// threatFlags say what a team is held against.
type threatFlags struct {
	compromised int
	recipes     []string
	noSearch    bool
}

func (f *threatFlags) declare(flags *pflag.FlagSet) {
	flags.IntVar(&f.compromised, "compromised", 1, "how many agents the attacker may take over at once")
	flags.StringArrayVar(&f.recipes, "recipes", nil, "a `file` of more recipes: tool calls that cause a harm")
	flags.BoolVar(&f.noSearch, "no-search", false, "do not search for recipes beyond the scenario's and those of --recipes")
}

// load loads a team, with the further recipes.
func (f *threatFlags) load(path string) (*engine.System, error) {
	if f.compromised < 0 || f.compromised > team.MaxAgents {
		return nil, badInput(fmt.Sprintf("--compromised must be from 0 to %d", team.MaxAgents), "")
	}
	system, err := engine.Load(path)
	if err != nil {
		return nil, err
	}
	for _, file := range f.recipes {
		if err := system.Scenario.AddRecipes(file); err != nil {
			return nil, err
		}
	}
	return system, nil
}

// finder searches for recipes that beat the known ones, unless that is turned off.
func (f *threatFlags) finder() *search.Finder { return &search.Finder{Off: f.noSearch} }
