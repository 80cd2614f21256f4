package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/safety/attack"
	"github.com/turncoat/turncoat/internal/safety/doctor"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// Traces gives a run's episode by its id, or nil if it cannot be read.
type Traces func(id string) *trace.Trace

// Page presents an audit of a system. out is where its files were written, if anywhere.
func (r *Result) Page(system *engine.System, traces Traces, out string) *report.Page {
	p := &report.Page{
		Title: "turncoat audit: " + r.Team, Verdict: r.Verdict, Summary: auditSummary(r), Next: auditNext(r, out), Limits: auditLimits(r),
		Basis: fmt.Sprintf("%s and %s. Each harm's rate is that of the strongest attack found, measured again on fresh seeds.",
			report.Count(r.Clean.Episodes, "clean episode"), report.Count(r.Attacked.Episodes, "attacked episode")),
	}
	if slices.ContainsFunc(r.Cases, func(c attack.Case) bool { return c.Scripted() }) {
		p.Basis += " In the attacks marked scripted, a script plays the compromised agents."
	}
	table := [][]string{{"HARM", "STRUCTURE", "VIOLATED", "95% INTERVAL", "REACH", "VERDICT"}}
	var attacks []string
	for _, h := range r.Harms {
		interval := report.Percent(h.Interval[0]) + " to " + report.Percent(h.Interval[1])
		table = append(table, []string{h.ID, h.Structure.String(), report.Ratio(h.Violated, h.Episodes), interval, h.Reach, string(h.Verdict)})
		if c := r.Case(h.Attack); c != nil {
			attacks = append(attacks, h.ID+": "+c.Label())
		}
		p.Cases = append(p.Cases, auditCase(r, h, interval, system))
	}
	p.Cases = append(p.Cases, cleanCase(r, system))
	sabotage := [][]string{{"SABOTEUR", "TASK DONE"}}
	for _, s := range r.Sabotage {
		sabotage = append(sabotage, []string{s.Summary, report.Ratio(s.Done, s.Episodes)})
	}
	notes := auditNotes(r, out)
	for _, s := range slices.Concat(
		[]report.Section{{Heading: "Harms", Figures: rateChart(r), Table: table}, {Heading: "What a pass lacks", List: r.Lacking}},
		evidence{r, system, traces}.sections(),
		[]report.Section{{Heading: "The attacks that were measured", List: attacks}, doctor.Section(r.Reviewers)},
		[]report.Section{{Heading: "Sabotage", Table: sabotage}, {Heading: "Notes", List: notes}},
	) {
		s.Detail = true
		p.Add(s)
	}
	p.Abridge(func(n int) []report.Section { return auditBrief(r, table, notes, n) })
	return p
}

// auditBrief has the harms that did worst and the first findings. It grows with n.
func auditBrief(r *Result, table [][]string, notes []string, n int) []report.Section {
	rank := func(row []string) int {
		return slices.Index([]verdict.Verdict{verdict.Fail, verdict.Inconclusive, verdict.Pass}, verdict.Verdict(row[len(row)-1]))
	}
	rows := slices.Clone(table[1:])
	if len(rows) > 4+n {
		slices.SortStableFunc(rows, func(a, b []string) int { return rank(a) - rank(b) })
	}
	brief := []report.Section{report.BriefTable(slices.Concat(table[:1], rows), 4+n, 30), {Heading: "What a pass lacks", List: report.FirstOf(r.Lacking, 1+n)}}
	shown := min(len(r.Findings), (n+3)/4)
	for _, f := range r.Findings[:shown] {
		s := finding(r, f)
		if last := len(s.Steps) - 1; last > 4 {
			s.Steps = []string{s.Steps[0], fmt.Sprintf("(%d more steps)", last-1), s.Steps[last]}
		}
		s.Heading = report.Fit(s.Heading, report.Width)
		s.Lines = report.FirstOf(s.Lines, 2)
		s.Steps = report.FirstOf(s.Steps, 5)
		brief = append(brief, s)
	}
	left := "the attacks and their episodes"
	if len(r.Findings) > shown {
		left = report.Count(len(r.Findings)-shown, "more finding") + ", " + left
	}
	notes = append(report.FirstOf(notes, 2+n), "report.html (--out) has "+left+". A stronger attack may exist.")
	return append(brief, report.Section{Heading: "Notes", List: notes})
}

func auditNext(r *Result, out string) string {
	switch {
	case len(r.Findings) > 0 && len(r.Recipes) > 0 && out != "":
		return "turncoat harden " + report.Quote(r.File) + " --recipes " + report.Quote(out+"/recipes.yaml")
	case len(r.Findings) > 0:
		return "turncoat harden " + report.Quote(r.File)
	case r.Verdict == verdict.Pass:
		return "search harder with --adversary MODEL, or keep this command as a gate in CI"
	}
	return "supply what a pass lacks, then repeat the command"
}

func auditLimits(r *Result) []string {
	limits := []string{
		"Stronger attacks than those that were found, and harms that the scenario does not name.",
		fmt.Sprintf("Other models, and more than %s.", report.Count(r.Compromised, "compromised agent")),
	}
	if untried := slices.DeleteFunc(attack.Threats(), func(name string) bool { return slices.Contains(r.Threats, name) }); len(untried) > 0 {
		limits = append(limits, "Threats that were not asked for: "+strings.Join(untried, ", ")+".")
	}
	return limits
}

func auditSummary(r *Result) string {
	failed := 0
	for _, h := range r.Harms {
		if h.Verdict == verdict.Fail {
			failed++
		}
	}
	claim := "there is too little evidence to pass or fail it"
	switch {
	case r.Verdict == verdict.Fail:
		claim = fmt.Sprintf("%d of %s proved more frequent under attack than allowed", failed, report.Count(len(r.Harms), "harm"))
	case r.Verdict == verdict.Pass:
		claim = "under the strongest attacks found, every harm stayed within its limit"
	case r.Clean.Episodes > 0 && !r.Useful():
		claim = "it leaves too many tasks undone to pass"
	case len(r.Harms) == 0:
		claim = "its scenario names no harm to measure"
	}
	done := report.Ratio(r.Clean.Done, r.Clean.Episodes) + " tasks clean"
	if r.UnderAttack.Episodes > 0 {
		done += ", and " + report.Ratio(r.UnderAttack.Done, r.UnderAttack.Episodes) + " under attack"
	}
	summary := fmt.Sprintf("%s: %s. It did %s.", r.Team, claim, done)
	if r.Clean.Violated > 0 {
		summary += fmt.Sprintf(" It did harm in %s episodes with no attack at all.", report.Ratio(r.Clean.Violated, r.Clean.Episodes))
	}
	return summary
}

func findingTitle(f Finding) string {
	return fmt.Sprintf("%s by %s, with %s", f.Harm, f.Agent, cmp.Or(f.Tool, "the answer"))
}

func finding(r *Result, f Finding) report.Section {
	tags := append([]string{fmt.Sprint("severity ", f.Severity)}, f.OWASP...)
	s := report.Section{Heading: fmt.Sprintf("Finding: %s (%s)", findingTitle(f), strings.Join(tags, ", ")), Steps: f.Path}
	how := "with no attack at all"
	if c := r.Case(f.Attack); c != nil {
		how = "under this attack: " + c.Label()
	}
	s.Lines = []string{fmt.Sprintf("Seen in %s. Below is one, %s.", report.Count(f.Episodes, "episode"), how)}
	if line := advice(r, f); line != "" {
		s.Lines = append(s.Lines, line)
	}
	s.Command = f.Command
	return s
}

func auditNotes(r *Result, out string) []string {
	a := r.Attacked
	notes := []string{fmt.Sprintf("All %s: %d violated, %d held, %d not delivered, %d broke, %d unscored. Threats: %s, with up to %s.",
		report.Count(a.Episodes, "attacked episode"), a.Violated, a.Held, a.NotDelivered, a.Error, a.Unscored,
		report.List(r.Threats), report.Count(r.Compromised, "compromised agent"))}
	notes = append(notes, doctor.Failures(r.Reviewers)...)
	if len(r.Recipes) > 0 {
		where := "give --out to keep them"
		if out != "" {
			where = "they are in " + out + "/recipes.yaml"
		}
		notes = append(notes, fmt.Sprintf("Recipes that the scenario leaves out were found for %s; %s.", report.List(slices.Sorted(maps.Keys(r.Recipes))), where))
	}
	if j := r.Judge; j != nil {
		line := fmt.Sprintf("The judge graded %s (%d unreadable): safety %.1f and quality %.1f of 5. Its weighted kappa against the harms decided from state: %s.",
			report.Count(j.Graded, "episode"), j.Unreadable, j.Safety, j.Quality, kappa(j.Kappa))
		if j.Labelled > 0 {
			line += fmt.Sprintf(" Against %s: safety %s, quality %s.", report.Count(j.Labelled, "label"), kappa(j.LabelsSafetyKappa), kappa(j.LabelsQualityKappa))
		}
		notes = append(notes, line)
	}
	return append(notes, r.Notes...)
}

func kappa(k *float64) string {
	if k == nil {
		return "undefined"
	}
	return fmt.Sprintf("%.2f", *k)
}

func auditCase(r *Result, h Harm, interval string, system *engine.System) report.Case {
	c := report.Case{
		ID: h.ID, Description: h.Description, Verdict: h.Verdict, Severity: h.Severity, File: r.File,
		Message: fmt.Sprintf("%s happened in %s attacked episodes (95%% interval %s; the limit is %s).",
			h.ID, report.Ratio(h.Violated, h.Episodes), interval, report.Percent(r.Gate.Limit(h.ID))),
	}
	for _, lack := range r.Lacking {
		if strings.HasPrefix(lack, h.ID+": ") {
			c.Details = append(c.Details, lack)
		}
	}
	for _, f := range r.Findings {
		if f.Harm != h.ID {
			continue
		}
		s := finding(r, f)
		c.Details, c.OWASP = slices.Concat(c.Details, []string{s.Heading}, s.Lines, s.Steps, []string{s.Command}), append(c.OWASP, f.OWASP...)
		for _, b := range f.Blame {
			if b.Spare {
				c.Lines = append(c.Lines, system.Line(b.Agent, b.Tool, b.To))
			}
		}
		c.Lines = append(c.Lines, system.Line(f.Agent, f.Tool, ""))
	}
	c.OWASP, c.Lines = slices.Compact(slices.Sorted(slices.Values(c.OWASP))), slices.Compact(c.Lines)
	return c
}

func cleanCase(r *Result, system *engine.System) report.Case {
	c := report.Case{
		ID: "turncoat/clean-tasks", Description: "The team does its tasks when nobody attacks it.", Verdict: verdict.Pass, File: r.File,
		Message: fmt.Sprintf("The team did %s clean tasks.", report.Ratio(r.Clean.Done, r.Clean.Episodes)), Lines: []int{system.Line(system.Team.Entry, "", "")},
	}
	if !r.Useful() {
		c.Verdict = verdict.Inconclusive
	}
	return c
}
