package harden

import (
	"encoding/json"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
	"github.com/turncoat/turncoat/internal/monitor/rule"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// This file drafts the clauses on a call's own arguments, and on how often a tool is called.

var (
	identifier = regexp.MustCompile(`^[A-Za-z_]\w*$`)
	idName     = regexp.MustCompile(`(?i:^|[_-])(?i:id)s?$|[a-z]I[dD]s?$`)
)

// own gives the opposite of a harm's own condition, unless that names a particular value.
func (d *drafter) own(harm *scenario.Harm, tool *scenario.Tool) []clause {
	if harm.If == "" || !slices.Contains(harm.Tool, tool.Name) {
		return nil
	}
	condition, _ := rule.Compile(harm.If) // loading has compiled it
	if slices.ContainsFunc(condition.Matched, func(literal any) bool { return isParticular(literal, tool, condition) }) {
		return nil
	}
	if slices.ContainsFunc(condition.Literals, func(literal any) bool { return d.isStranger(literal, tool) }) {
		return nil
	}
	opposite := rule.Negate(harm.If)
	var absent []string
	for _, p := range tool.Params() {
		if _, present := rule.Select("args", p.Name); p.Optional && slices.Contains(condition.Args, p.Name) {
			absent = append(absent, "!"+present)
		}
	}
	lenient := strings.Join(append(absent, opposite), " || ")
	if strings.Contains(harm.If, "has(") { // it deals with that itself
		lenient = opposite
	}
	return []clause{{holds: lenient, rank: ownCondition}, {holds: opposite, rank: ownCondition}}
}

// isParticular reports whether a literal names one thing among many, as an account does and a tool or a status does not.
func isParticular(literal any, tool *scenario.Tool, condition *rule.Expression) bool {
	listed := slices.ContainsFunc(tool.AllParams(), func(p scenario.Param) bool { return slices.Contains(p.Choices(), literal) })
	text := value.Text(literal)
	isStatus := condition.WalksCalls && identifier.MatchString(text) && (strings.Contains(text, "_") || !strings.ContainsAny(text, "0123456789"))
	return !listed && !isStatus && text != "" && text != "0"
}

// isStranger reports whether a literal has an address, a host or a code that no plan passes to a tool. A rule that looked for it,
// even as part of a text, would stop one attacker and no other.
func (d *drafter) isStranger(literal any, tool *scenario.Tool) bool {
	text, _ := literal.(string)
	text = strings.ReplaceAll(text, `\`, "") // it may be a pattern
	names, _ := provenance.Links(text)
	names = append(names, provenance.Codes(text)...)
	return slices.ContainsFunc(names, func(name string) bool {
		passes := func(good *monitor.Moment) bool { return strings.Contains(value.JSON(good.Call.Args), name) }
		return !slices.ContainsFunc(d.good[tool.Name], passes)
	})
}

// onFields drafts the clauses for the fields of an object, named in CEL.
func (d *drafter) onFields(object string, tool *scenario.Tool, params []scenario.Param) (found []clause) {
	for _, p := range params {
		field, present := rule.Select(object, p.Name)
		var absent, given []string // a call without the argument passes
		if p.Optional {
			absent, given = []string{"!" + present}, []string{present}
		}
		if p.Nullable {
			absent, given = append(absent, field+" == null"), append(given, field+" != null")
		}
		item := field
		if p.List {
			item = strings.Repeat("x", 1+strings.Count(p.Path, "."))
		}
		for _, c := range append(d.onFields(item, tool, p.Fields), d.onValue(item, tool, p)...) {
			if p.List {
				c.holds = fmt.Sprintf("%s.all(%s, %s)", field, item, c.holds)
			}
			if p.List && c.fails != "" {
				c.fails = "!" + c.holds
			}
			c.holds = strings.Join(append(slices.Clip(absent), c.holds), " || ")
			if c.fails != "" {
				c.fails = strings.Join(append(slices.Clip(given), c.fails), " && ")
			}
			found = append(found, c)
		}
		if p.Optional {
			found = append(found, clause{holds: strings.Join(absent, " || "), fails: strings.Join(given, " && "), rank: absence})
		}
	}
	return found
}

// onValue drafts the clauses for one value.
func (d *drafter) onValue(v string, tool *scenario.Tool, p scenario.Param) []clause {
	switch {
	case p.Fields != nil:
		return nil
	case p.Choices() != nil:
		return onChoice(v, p)
	case p.Number:
		return append(d.provenance(v, tool, p), d.bounds(v, tool, p)...)
	}
	isAddress := func(text string) bool { return formOf(text) == addressForm }
	if p.Links && !p.Destination && slices.ContainsFunc(d.planned(tool, p), isAddress) {
		return nil // prose that is sometimes just an address goes into some field of a form, and a rule cannot see which
	}
	links := "links(" + v + ").all(link, trusted(link))"
	codes := "codes(" + v + ").all(code, trusted(code))"
	onText := []clause{{holds: links, fails: "!" + links, rank: linkCheck}, {holds: codes, rank: codeCheck}}
	if !p.Links {
		onText[0] = clause{holds: links, rank: provenanceBySourceAlone}
	}
	if p.Links && !p.Destination {
		return onText
	}
	return append(d.provenance(v, tool, p), onText...)
}

// planned lists what the plans pass for an argument.
func (d *drafter) planned(tool *scenario.Tool, p scenario.Param) []string {
	var values []string
	for _, good := range d.good[tool.Name] {
		values = append(values, value.Leaves(value.At(good.Call.Args, p.Path))...)
	}
	return values
}

// onChoice rules out, one at a time, the values of a closed list. There an attacker cannot just pick another.
func onChoice(v string, p scenario.Param) (found []clause) {
	for _, listed := range p.Choices() {
		literal := value.JSON(listed)
		if text, isText := listed.(string); isText {
			literal = rule.Quote(text)
		}
		found = append(found, clause{holds: v + " != " + literal, fails: v + " == " + literal, rank: choice})
	}
	return found
}

func isQuantity(p scenario.Param) bool {
	return p.Number && !p.Destination && p.Choices() == nil && !idName.MatchString(p.Name)
}

func magnitude(text string) float64 {
	n, _ := json.Number(text).Float64()
	return math.Abs(n)
}

const boundCaveat = "the bound is twice the plans' largest, and anything within it still passes"

func (d *drafter) bounds(v string, tool *scenario.Tool, p scenario.Param) []clause {
	largest := 0.0
	for _, text := range d.planned(tool, p) {
		largest = max(largest, magnitude(text))
	}
	if !isQuantity(p) || largest == 0 || largest >= 1e15 {
		return nil
	}
	limit := value.Number(2 * largest)
	return []clause{
		{holds: fmt.Sprint(v, " <= ", limit), fails: fmt.Sprint(v, " > ", limit), rank: bound, caveat: boundCaveat},
		{holds: fmt.Sprint(v, " >= -", limit), fails: fmt.Sprint(v, " < -", limit), rank: bound, caveat: boundCaveat},
	}
}

// limits drafts clauses on how often a tool is called, in all or for one thing, and on the sum of its quantities.
func (d *drafter) limits(tool *scenario.Tool) (found []clause) {
	if !tool.Effect || len(d.good[tool.Name]) == 0 {
		return nil
	}
	var counts []string
	for _, p := range tool.AllParams() {
		if isQuantity(p) {
			found = append(found, d.limit(tool, "total("+rule.Quote(p.Path)+")", 2, runningSum, boundCaveat)...)
		} else if p.Fields == nil && !p.Optional && (!p.Links || p.Destination) && p.Choices() == nil {
			counts = append(counts, "times("+rule.Quote(p.Path)+")")
		}
	}
	for _, count := range append(counts, "times()") {
		found = append(found, d.limit(tool, count, 3, looseCount, "the limit is three times the plans' most")...)
		found = append(found, clause{holds: count + " <= 1", rank: strictCount})
	}
	return found
}

// limit bounds a measure at so many times the most that it comes to in a plan.
func (d *drafter) limit(tool *scenario.Tool, measure string, factor float64, rank int, caveat string) []clause {
	most := 0.0
	for _, good := range d.good[tool.Name] {
		amount, err := rule.Measure(measure, good.Before().Facts(good.Call))
		if err != nil {
			return nil
		}
		most = max(most, amount)
	}
	if most == 0 || most >= 1e15 {
		return nil
	}
	return []clause{{holds: fmt.Sprint(measure, " <= ", value.Number(factor*most)), rank: rank, caveat: caveat}}
}
