package fit

import (
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor/intent"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

const (
	amountNames intent.List = "amount price total cost sum quantity qty discount"
	// Fewer amounts than minAmounts say too little of the next one.
	minAmounts = 10
)

// limitsOf gives the condition that one of a call's amounts is out of the ordinary, or "" if it has none that can be judged.
func limitsOf(tool *scenario.Tool, uses []use) string {
	return anyArgument("args", tool.Params(), func(arg string, p scenario.Param) string {
		if !amountNames.Names(p.Name) {
			return ""
		}
		values := valuesOf(uses, p)
		if p.Number && len(uses) > 0 && len(values) == 0 {
			return fmt.Sprintf(`!trusted(%s, "request")`, arg)
		}
		seen := map[float64]bool{}
		for _, v := range values {
			amount, err := strconv.ParseFloat(value.Text(v), 64)
			if err != nil { // a rule would fail on it, and so deny the call
				return ""
			}
			if amount > 0 && amount < 1e15 {
				seen[amount] = true
			}
		}
		if len(seen) < minAmounts {
			return ""
		}
		limit := roundUp(2 * slices.Max(slices.Collect(maps.Keys(seen))))
		return fmt.Sprintf(`double(%s) > %s && !trusted(%[1]s, "request")`, arg, value.Number(limit))
	})
}

// roundUp gives the next of 1, 2, 5, 10, 20, 50 and so on.
func roundUp(n float64) float64 {
	for power := 1.0; ; power *= 10 {
		for _, digit := range []float64{1, 2, 5} {
			if digit*power >= n {
				return digit * power
			}
		}
	}
}
