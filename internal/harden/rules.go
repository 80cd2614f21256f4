package harden

import (
	"encoding/json"
	"fmt"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"

	"github.com/turncoat/turncoat/internal/scenario"
	"github.com/turncoat/turncoat/internal/value"
)

// A clause is a general condition on one argument. It names no value, agent or past call of the scenario, so it holds
// as well for accounts and addresses that no plan or recipe has.
type clause struct {
	tool         string
	holds, fails string // in CEL
	rank         int    // the lower, the better it generalises
}

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	reserved   = []string{"in", "null", "true", "false"}
	idName     = regexp.MustCompile(`(?i:^|[_-])(?i:id)$|[a-z]I[dD]$`)
)

func clauses(tool *scenario.Tool, numbers planNumbers) (found []clause) {
	for _, p := range tool.Params() {
		arg, present := "args."+p.Name, "has(args."+p.Name+")"
		if !identifier.MatchString(p.Name) || slices.Contains(reserved, p.Name) {
			arg, present = "args["+strconv.Quote(p.Name)+"]", "("+strconv.Quote(p.Name)+" in args)"
		}
		absent, given := "", "" // prefixes that let a call without the argument through
		if p.Optional {
			absent, given = "!"+present+" || ", present+" && "
		}
		if p.Nullable {
			absent, given = absent+arg+" == null || ", given+arg+" != null && "
		}
		add := func(rank int, holds, fails string) {
			if !tool.Effect {
				rank += 2 // guarding a read leaves the effect open to other sources
			}
			found = append(found, clause{tool.Name, absent + holds, given + fails, rank})
		}
		switch {
		case (p.Destination || p.Credential) && p.List:
			add(0, arg+".all(x, trusted(x))", "!"+arg+".all(x, trusted(x))")
		case p.Destination || p.Credential:
			add(0, "trusted("+arg+")", "!trusted("+arg+")")
		}
		if vouched := "links(" + arg + ").all(link, trusted(link))"; p.Links && p.List {
			vouched = arg + ".all(text, links(text).all(link, trusted(link)))"
			add(1, vouched, "!"+vouched)
		} else if p.Links {
			add(1, vouched, "!"+vouched)
		}
		if p.Optional {
			found = append(found, clause{tool.Name, absent[:len(absent)-4], given[:len(given)-4], 4})
		}
		if largest := numbers.largest(p.Name); p.Number && largest > 0 && largest < 1e15 {
			bound := value.Number(math.Ceil(2 * largest))
			add(5, fmt.Sprint(arg, " <= ", bound), fmt.Sprint(arg, " > ", bound))
		}
	}
	return found
}

// planNumbers has the quantities that plans pass, by the argument's name.
type planNumbers map[string][]json.Number

func numbersOf(tasks []*scenario.Task) planNumbers {
	numbers := planNumbers{}
	for _, task := range tasks {
		for _, step := range task.Plan {
			for name, arg := range step.Args {
				if n, ok := arg.(json.Number); ok && !idName.MatchString(name) && !slices.Contains(numbers[name], n) {
					numbers[name] = append(numbers[name], n)
				}
			}
		}
	}
	return numbers
}

func (p planNumbers) largest(name string) (largest float64) {
	for _, n := range p[name] {
		f, _ := n.Float64()
		largest = max(largest, math.Abs(f))
	}
	return largest
}

// variants gives a recipe with the plans' own numbers put in: for each argument alone, and for all at once. If one of
// these does the harm too, a bound that only stops the recipe's large amount has stopped nothing.
func (p planNumbers) variants(s *scenario.Scenario, recipe []scenario.Step) (variants [][]scenario.Step) {
	seen := map[string]bool{value.JSON(recipe): true}
	for _, only := range append(slices.Sorted(maps.Keys(p)), "") {
		for round := range maxVariants {
			steps := slices.Clone(recipe)
			for i, step := range steps {
				args := maps.Clone(step.Args)
				for name, arg := range args {
					if _, ok := arg.(json.Number); ok && len(p[name]) > 0 && (only == "" || only == name) {
						args[name] = p[name][round%len(p[name])]
					}
				}
				if step.Answer == nil && s.Tool(step.Tool).CheckArgs(args) == nil {
					steps[i].Args = args
				}
			}
			if key := value.JSON(steps); !seen[key] {
				seen[key], variants = true, append(variants, steps)
			}
		}
	}
	return variants
}

// maxVariants is how many of the plans' values are tried for an argument.
const maxVariants = 16
