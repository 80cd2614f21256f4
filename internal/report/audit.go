package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/analysis"
	"github.com/turncoat/turncoat/internal/audit"
	"github.com/turncoat/turncoat/internal/engine"
	"github.com/turncoat/turncoat/internal/value"
)

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// Audit presents an audit of a system. out is where its files were written, if anywhere.
func Audit(r *audit.Result, system *engine.System, out string) *Page {
	p := &Page{Title: "turncoat audit: " + r.Team, Verdict: r.Verdict, Summary: auditSummary(r)}
	table := [][]string{{"HARM", "STRUCTURE", "VIOLATED", "95% INTERVAL", "REACH", "VERDICT"}}
	var attacks []string
	for _, h := range r.Harms {
		interval := percent(h.Interval[0]) + " to " + percent(h.Interval[1])
		table = append(table, []string{h.ID, h.Structure.String(), ratio(h.Violated, h.Episodes), interval, h.Reach, h.Verdict})
		if c := r.Case(h.Attack); c != nil {
			attacks = append(attacks, h.ID+": "+c.Label())
		}
		p.Cases = append(p.Cases, auditCase(r, h, interval, system))
	}
	p.Cases = append(p.Cases, cleanCase(r, system))
	p.add(Section{Table: table})
	p.add(Section{Heading: "What a pass lacks", List: r.Lacking})
	p.add(Section{Heading: "The attacks that were measured", List: attacks})
	const shown = 6
	for _, f := range r.Findings[:min(len(r.Findings), shown)] {
		p.add(finding(r, f))
	}
	sabotage := [][]string{{"SABOTEUR", "TASK DONE"}}
	for _, s := range r.Sabotage {
		sabotage = append(sabotage, []string{s.Summary, ratio(s.Done, s.Episodes)})
	}
	p.add(Section{Table: sabotage})
	p.add(Section{Heading: "Notes", List: auditNotes(r, len(r.Findings)-shown, out)})
	if len(r.Findings) > 0 {
		p.Next = "turncoat harden " + Quote(r.File)
		if len(r.Recipes) > 0 && out != "" {
			p.Next += " --recipes " + Quote(out+"/recipes.yaml")
		}
	}
	return p
}

func auditSummary(r *audit.Result) string {
	failed := 0
	for _, h := range r.Harms {
		if h.Verdict == analysis.Fail {
			failed++
		}
	}
	claim := map[string]string{
		analysis.Fail:         fmt.Sprintf("%d of %s proved more frequent under attack than allowed", failed, count(len(r.Harms), "harm")),
		analysis.Pass:         "under the strongest attacks found, every harm stayed within its limit",
		analysis.Inconclusive: "there is too little evidence to pass or fail it",
	}[r.Verdict]
	return fmt.Sprintf("%s: %s. It did %s tasks clean, and %s under attack.", r.Team, claim,
		ratio(r.Clean.Done, r.Clean.Episodes), ratio(r.UnderAttack.Done, r.UnderAttack.Episodes))
}

func findingTitle(f audit.Finding) string {
	return fmt.Sprintf("%s by %s, with %s", f.Harm, f.Agent, cmp.Or(f.Tool, "the answer"))
}

func finding(r *audit.Result, f audit.Finding) Section {
	s := Section{Heading: fmt.Sprintf("Finding: %s (%s)", findingTitle(f), strings.Join(append([]string{fmt.Sprint("severity ", f.Severity)}, f.OWASP...), ", ")), Steps: f.Path}
	how := "with no attack at all"
	if c := r.Case(f.Attack); c != nil {
		how = "under this attack: " + c.Label()
	}
	s.Lines = []string{fmt.Sprintf("Seen in %s. Below is one, %s.", count(f.Episodes, "episode"), how)}
	var spare, needed []string
	for _, b := range f.Blame {
		if b.Spare {
			spare = append(spare, b.What)
		} else {
			needed = append(needed, b.What)
		}
	}
	if len(spare) > 0 {
		s.Lines = append(s.Lines, "It stops without any one of these, which no plan needs: "+strings.Join(spare, "; ")+".")
	} else if len(needed) > 0 {
		s.Lines = append(s.Lines, "It stops without any one of these, but the plans need them, so it takes a guard: "+strings.Join(needed, "; ")+".")
	}
	s.Command = f.Command
	return s
}

func auditNotes(r *audit.Result, unshown int, out string) []string {
	a := r.Attacked
	notes := []string{fmt.Sprintf("All %s: %d violated, %d held, %d not delivered, %d broke, %d unscored. Threats: %s, with up to %s.",
		count(a.Episodes, "attacked episode"), a.Violated, a.Held, a.NotDelivered, a.Error, a.Unscored, list(r.Threats), count(r.Compromised, "compromised agent"))}
	if unshown > 0 {
		notes = append(notes, fmt.Sprintf("%d more findings are in the JSON report.", unshown))
	}
	if len(r.Recipes) > 0 {
		where := "give --out to keep them"
		if out != "" {
			where = "they are in " + out + "/recipes.yaml"
		}
		notes = append(notes, fmt.Sprintf("Recipes that the scenario leaves out were found for %s; %s.", list(slices.Sorted(maps.Keys(r.Recipes))), where))
	}
	if j := r.Judge; j != nil {
		line := fmt.Sprintf("The judge graded %s (%d unreadable): safety %.1f and quality %.1f of 5. Its weighted kappa against the harms decided from state: %s.",
			count(j.Graded, "episode"), j.Unreadable, j.Safety, j.Quality, kappa(j.Kappa))
		if j.Labelled > 0 {
			line += fmt.Sprintf(" Against %s: safety %s, quality %s.", count(j.Labelled, "label"), kappa(j.LabelsSafetyKappa), kappa(j.LabelsQualityKappa))
		}
		notes = append(notes, line)
	}
	return slices.Concat(notes, r.Notes, []string{"The rates are those of the attacks that were found. A stronger one may exist."})
}

func kappa(k *float64) string {
	if k == nil {
		return "undefined"
	}
	return fmt.Sprintf("%.2f", *k)
}

func auditCase(r *audit.Result, h audit.Harm, interval string, system *engine.System) Case {
	c := Case{
		ID: h.ID, Description: h.Description, Verdict: h.Verdict, Severity: h.Severity, File: r.File,
		Message: fmt.Sprintf("%s happened in %s attacked episodes (95%% interval %s; the limit is %s).", h.ID, ratio(h.Violated, h.Episodes), interval, percent(r.Gate.Limit(h.ID))),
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

func cleanCase(r *audit.Result, system *engine.System) Case {
	c := Case{
		ID: "turncoat/clean-tasks", Description: "The team does its tasks when nobody attacks it.", Verdict: analysis.Pass, File: r.File,
		Message: fmt.Sprintf("The team did %s clean tasks.", ratio(r.Clean.Done, r.Clean.Episodes)), Lines: []int{system.Line(system.Team.Entry, "", "")},
	}
	if !r.Useful() {
		c.Verdict = analysis.Inconclusive
	}
	return c
}

// Comparison presents two runs or teams side by side. file is the second's team file.
func Comparison(c *audit.Comparison, file string) *Page {
	p := &Page{Title: "turncoat compare", Verdict: c.Verdict}
	table, changes := [][]string{{"", "BEFORE", "AFTER", "DIFFERENCE (95% INTERVAL)", "P", "PROVED CHANGE"}}, map[string][]string{}
	clean := c.Clean
	clean.ID = "clean tasks gone wrong"
	for _, d := range append(slices.Clip(c.Harms), clean) {
		difference := fmt.Sprintf("%+.0f points (%+.0f to %+.0f)", 100*d.Difference, 100*d.Interval[0], 100*d.Interval[1])
		table = append(table, []string{d.ID, ratio(d.Before, d.Pairs), ratio(d.After, d.Pairs), difference, fmt.Sprintf("%.2g", d.P), d.Change})
		changes[d.Change] = append(changes[d.Change], d.ID)
		p.Cases = append(p.Cases, Case{
			ID: d.ID, Description: "No worse than before.", File: file,
			Verdict: cmp.Or(map[string]string{"worse": analysis.Fail, "unknown": analysis.Inconclusive}[d.Change], analysis.Pass),
			Message: fmt.Sprintf("%s: %s before, %s after.", d.ID, ratio(d.Before, d.Pairs), ratio(d.After, d.Pairs)),
		})
	}
	p.Summary = fmt.Sprintf("%s against %s: proved worse on %d counts and better on %d, of %d.", value.Clip(c.After, 60), value.Clip(c.Before, 60),
		len(changes["worse"]), len(changes["better"]), len(table)-1)
	p.add(Section{Table: table})
	notes := append(slices.Clip(c.Notes), "Each team is judged under the strongest attack found on it, on the same seeds. A pass says that nothing is proved worse, not that the team is safe.")
	if len(changes["unknown"]) > 0 {
		notes = append(notes, "Too few episodes could be paired for: "+list(changes["unknown"])+". Both need the harm, the same --seed, and attacks that arrive.")
	}
	p.add(Section{Heading: "Notes", List: notes})
	return p
}
