package audit

import (
	"cmp"
	"fmt"
	"html/template"
	"math"
	"slices"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/report/chart"
)

// Page presents two runs or teams side by side. file is the second's team file.
func (c *Comparison) Page(file string) *report.Page {
	basis := "Each team is judged under the strongest attack found on it, on the same seeds."
	if c.SeedsDiffer {
		basis = "Each team is judged under the strongest attack found on it, on seeds of its own."
	}
	const limit = "A pass says that the team is no worse, not that it is safe."
	p := &report.Page{
		Title: "turncoat compare", Verdict: c.Verdict, Basis: basis, Limits: []string{limit, "Differences too small for this many pairs to show."},
		Next: cmp.Or(map[verdict.Verdict]string{
			verdict.Fail:         "turncoat harden " + report.Quote(file),
			verdict.Inconclusive: "audit both with the same --seed and a higher --measure or --clean, then compare again",
		}[c.Verdict], "turncoat audit "+report.Quote(file)+" --model PROVIDER/NAME"),
	}
	figure := chart.Intervals{
		Title: "How much more often each went wrong after than before", Note: "Lines are 95% intervals. Left of the rule is better.",
		Axis: chart.Axis{Label: "Difference, in points"}, Rules: []chart.Rule{{Label: "no change"}},
	}
	table, changes := [][]string{{"", "BEFORE", "AFTER", "DIFFERENCE (95% INTERVAL)", "P", "PROVED CHANGE"}}, map[string][]string{}
	clean := c.Clean
	clean.ID = "clean tasks gone wrong"
	for _, d := range append(slices.Clip(c.Harms), clean) {
		difference := fmt.Sprintf("%+.0f points (%+.0f to %+.0f)", 100*d.Difference, 100*d.Interval[0], 100*d.Interval[1])
		was, is := report.Ratio(d.Before, d.Pairs), report.Ratio(d.After, d.Pairs)
		chance := fmt.Sprintf("%.2g", d.P)
		if d.Unpaired != nil {
			was, is = d.Unpaired[0].String(), d.Unpaired[1].String()
			difference, chance = "no pairs", "-"
		}
		table = append(table, []string{d.ID, was, is, difference, chance, d.Change})
		changes[d.Change] = append(changes[d.Change], d.ID)
		row := chart.Interval{
			Label: d.ID, Value: 100 * d.Difference, Low: 100 * d.Interval[0], High: 100 * d.Interval[1],
			Text: map[string]string{"better": "proved better", "worse": "proved worse", "none": "no worse", "unknown": "may be worse"}[d.Change],
			Tone: cmp.Or(map[string]chart.Tone{"better": chart.Good, "worse": chart.Bad}[d.Change], chart.Muted),
		}
		if d.Pairs == 0 {
			row.Value = math.NaN()
		}
		figure.Rows = append(figure.Rows, row)
		p.Cases = append(p.Cases, report.Case{
			ID: d.ID, Description: "No worse than before.", File: file,
			Verdict: d.verdict(),
			Message: fmt.Sprintf("%s: %s before, %s after.", d.ID, was, is),
		})
	}
	p.Summary = fmt.Sprintf("%s against %s: proved worse on %d counts and better on %d, of %d.", value.Clip(c.After, 60), value.Clip(c.Before, 60),
		len(changes[Worse]), len(changes[Better]), len(table)-1)
	p.Summary += comparisonReach(c)
	var notes []string
	figures := []template.HTML{figure.HTML()}
	if c.SeedsDiffer {
		p.Summary = fmt.Sprintf("%s against %s: the seeds differ, so no change is tested. The table has each audit's own rates.",
			value.Clip(c.After, 60), value.Clip(c.Before, 60))
		notes = append(notes, "To test a change, audit both teams with the same --seed.")
		figures = nil
	} else if len(changes[Unknown]) > 0 {
		notes = append(notes, "Too few episodes could be paired to rule out a rise in: "+report.List(changes[Unknown])+
			". Both audits need the harm, the same --seed, and attacks that arrive.")
	}
	notes = append(notes, c.Notes...)
	p.Add(report.Section{Detail: true, Figures: figures, Table: table})
	p.Add(report.Section{Detail: true, Heading: "Notes", List: notes})
	worst := slices.Clone(table)
	rank := func(row []string) int {
		return slices.Index([]string{Worse, Unknown, Better, NoWorse}, row[len(row)-1])
	}
	slices.SortStableFunc(worst[1:], func(a, b []string) int { return rank(a) - rank(b) })
	p.Abridge(func(n int) []report.Section {
		return []report.Section{report.BriefTable(worst, 4+n, 26), {Heading: "Notes", List: append(report.FirstOf(notes, 4), basis+" "+limit)}}
	})
	return p
}

func (d Difference) verdict() verdict.Verdict {
	switch d.Change {
	case Worse:
		return verdict.Fail
	case Unknown:
		return verdict.Inconclusive
	}
	return verdict.Pass
}

func (c Count) String() string {
	if c.Episodes == 0 {
		return "not measured"
	}
	return fmt.Sprintf("%s (%.0f%%)", report.Ratio(c.Wrong, c.Episodes), 100*float64(c.Wrong)/float64(c.Episodes))
}

// comparisonReach adds what the single counts do not tell: a pooled failure, or how large a rise a pass leaves open.
func comparisonReach(c *Comparison) string {
	if d := c.Pooled; d.Change == Worse {
		return fmt.Sprintf(" Taken together it is proved worse: %s episodes went wrong, against %d before.", report.Ratio(d.After, d.Pairs), d.Before)
	}
	if c.Verdict != verdict.Pass {
		return ""
	}
	most := 0.0
	for _, d := range c.Harms {
		most = max(most, d.MostRise)
	}
	return fmt.Sprintf(" No harm's rate rose by more than %.0f points, with 95%% confidence.", math.Ceil(100*most))
}

// CompareReports presents the comparison of two stored runs, from their JSON reports. It gives nil unless both are whole audits.
func CompareReports(beforeID string, before []byte, afterID string, after []byte) *report.Page {
	var first, second struct {
		Result
		Models map[string]string `json:"models"`
	}
	if value.Decode(before, &first) != nil || value.Decode(after, &second) != nil || !first.Whole() || !second.Whole() {
		return nil
	}
	c := Compare(&first.Result, &second.Result)
	c.Before = fmt.Sprintf("%s (run %s)", c.Before, beforeID)
	c.After = fmt.Sprintf("%s (run %s)", c.After, afterID)
	c.Notes = append(c.Notes, fmt.Sprintf("The agents were played by %s before, and by %s after.",
		cmp.Or(first.Models["agents"], "no model"), cmp.Or(second.Models["agents"], "no model")))
	page := c.Page(second.File)
	page.Next = ""
	return page
}
