package analysis

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/monitor"
	"github.com/turncoat/turncoat/internal/monitor/rule"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// notes says what a result rests on, and where it says less than it may seem to.
func (a Analysis) notes(result *Result) []string {
	notes := []string{"Structural result: no model was asked. " + coverage(result)}
	if len(result.Harms) == 0 {
		notes = append(notes, "The scenario names no harm, so this says nothing about safety.")
	}
	note := func(format string, names []string) {
		if len(names) > 0 {
			notes = append(notes, fmt.Sprintf(format, strings.Join(names, ", ")))
		}
	}
	note("Some guards only lower a risk, so they are not counted against any harm. They are on: %s.", a.riskLowered())
	note("These harms are defined by the very test that guards them, so closing them shows only that the test is made: %s.",
		a.circular(result))
	note("Free-text tools can do far more than any recipe shows: %s.", a.freeTextTools())
	note("A rule on quoting stops a copy, and not a text that is reworded or enciphered: %s.", a.guardedByQuotes())
	note("One model plays all the agents who must go wrong, so one weakness may turn them all: %s.", sharingAModel(result))
	note("Humans are assumed to approve just the calls that the task's plan makes: %s.", a.names(a.humans))
	return append(notes, a.Warnings()...)
}

// recipes counts the written and the found ones.
func (r *Result) recipes() int {
	recipes := 0
	for _, harm := range r.Harms {
		recipes += harm.Recipes
	}
	return recipes
}

// coverage says how far a result looked.
func coverage(result *Result) string {
	recipes := result.recipes()
	e := result.Search
	if e == nil {
		return fmt.Sprintf("It covers the written recipes (%d) and no other way to cause harm.", recipes)
	}
	text := fmt.Sprintf("It covers the written recipes (%d)", recipes-e.Found)
	if e.Calls == 0 {
		return text + ". No search was needed, as it could find nothing worse."
	}
	text += fmt.Sprintf(" and those that a search found (%d). The search tried %s under %s",
		e.Found, report.Count(e.Calls, "call"), report.Count(e.Tasks, "task"))
	if e.CutShort > 0 {
		text += fmt.Sprintf(", and reached its limit under %d of them", e.CutShort)
	}
	if e.Broke > 0 {
		text += fmt.Sprintf(". The scenario's script broke on %s, of which nothing is known", report.Count(e.Broke, "call"))
	}
	return text + ". A way that it did not try may still be open."
}

func (a Analysis) freeTextTools() []string {
	var names []string
	for _, tool := range a.Scenario.Tools {
		if tool.RunsFreeText() && len(a.Holders(tool.Name)) > 0 {
			names = append(names, tool.Name)
		}
	}
	return names
}

func sharingAModel(result *Result) []string {
	var ids []string
	for _, harm := range result.Harms {
		if harm.SharedModel {
			ids = append(ids, harm.ID)
		}
	}
	return ids
}

// circular lists the stopped harms whose condition is the opposite of a rule.
func (a Analysis) circular(result *Result) []string {
	var ids []string
	for _, found := range result.Harms {
		harm := a.Scenario.Harm(found.ID)
		mirrors := func(g *monitor.Guard) bool { return isOpposite(g, harm) }
		if found.Status == Stopped && slices.ContainsFunc(a.Policy.Guards, mirrors) {
			ids = append(ids, harm.ID)
		}
	}
	return ids
}

func isOpposite(g *monitor.Guard, harm *scenario.Harm) bool {
	sameTool := slices.ContainsFunc(g.Tool, func(tool string) bool { return slices.Contains(harm.Tool, tool) })
	if !sameTool || harm.If == "" {
		return false
	}
	bare := strings.NewReplacer(" ", "", `"`, "'").Replace
	return strings.Contains(bare(g.Rule), bare(rule.Negate(harm.If))) || (g.Rule == "false" || g.Approvals != nil) && bare(g.When) == bare(harm.If)
}

func (a Analysis) guardedByQuotes() []string {
	var tools []string
	for _, g := range a.Policy.Guards {
		if strings.Contains(g.Rule, "quoted(") || strings.Contains(g.Rule, "copied(") {
			tools = append(tools, g.Tool...)
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}

func (a Analysis) riskLowered() []string {
	var tools []string
	for _, g := range a.Policy.Guards {
		if g.LowersRisk() {
			tools = append(tools, g.Tool...)
		}
	}
	slices.Sort(tools)
	return slices.Compact(tools)
}
