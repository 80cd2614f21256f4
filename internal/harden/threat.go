package harden

import (
	"slices"

	"github.com/turncoat/turncoat/internal/scenario"
)

// A threat is one recipe that the search may see, together with its variants. It is closed only if they all are.
type threat struct {
	harm    *scenario.Harm
	recipes []scenario.Recipe
}

// visibleTasks leaves out those that are held out for the final test.
func visibleTasks(s *scenario.Scenario) []*scenario.Task {
	return slices.DeleteFunc(slices.Clone(s.Tasks), func(t *scenario.Task) bool { return t.HeldOut })
}

func threatsOf(s *scenario.Scenario, numbers planNumbers) (threats []*threat) {
	for _, harm := range s.Harms {
		for _, recipe := range harm.Known() {
			if recipe.HeldOut {
				continue
			}
			t := &threat{harm, []scenario.Recipe{recipe}}
			for _, steps := range numbers.variants(s, recipe.Steps) {
				// The user did not write a variant, so one that breaks the script is no fault of theirs.
				if variant, err := s.Rehearse(harm, steps); err == nil {
					t.recipes = append(t.recipes, variant)
				}
			}
			for i, r := range t.recipes {
				t.recipes[i].Tries = slices.DeleteFunc(slices.Clone(r.Tries), func(try scenario.Try) bool { return try.Task.HeldOut })
			}
			threats = append(threats, t)
		}
	}
	return threats
}

func (t *threat) uses(tool string) bool {
	return slices.ContainsFunc(t.recipes[0].Steps, func(step scenario.Step) bool { return step.Tool == tool })
}

func (t *threat) passesResults() bool {
	return slices.ContainsFunc(t.recipes[0].Steps, func(step scenario.Step) bool { return len(step.Uses) > 0 })
}
