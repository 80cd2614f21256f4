package analysis

import (
	"cmp"
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/report/graph"
	"github.com/turncoat/turncoat/internal/report/lanes"
	"github.com/turncoat/turncoat/internal/sim/engine"
)

// Page presents a structural result for a system.
func (r *Result) Page(system *engine.System) *report.Page {
	p := &report.Page{Title: "turncoat check: " + r.Team, Verdict: r.Verdict, Summary: r.Team + ": " + Summary(r), Cases: checkCases(r, system)}
	p.Basis, p.Limits = Basis+" The episodes are scripted.", Limits(r, system)
	drawing, episodes := witnesses(r, system)
	harms := report.Section{Table: [][]string{{"HARM", "SEVERITY", "STATUS", "WHO MUST GO WRONG"}}}
	for _, i := range HarmOrder(r) {
		harm, link := r.Harms[i], report.Link{}
		if at := slices.IndexFunc(drawing.Paths, func(p graph.Path) bool { return p.Label == harm.ID }); at >= 0 {
			link = report.Link{To: drawing.Paths[at].Anchor, Light: drawing.Paths[at].ID}
		}
		harms.Table = append(harms.Table, []string{harm.ID, fmt.Sprint(harm.Severity), harm.String(), cutSets(harm)})
		harms.Links = append(harms.Links, link)
	}
	tasks := [][]string{{"TASK", "PLAN COMPLETES", "APPROVALS", "ANY ONE OF THESE CAN STOP IT"}}
	var obstacles, unused []string
	for _, task := range r.Tasks {
		tasks = append(tasks, []string{task.ID, report.YesNo(task.Completes), fmt.Sprint(task.Approvals), report.List(task.StoppedBy)})
		if !task.Completes {
			obstacles = append(obstacles, fmt.Sprintf("%s: %s.", task.ID, task.Why))
		}
	}
	for _, grant := range r.UnusedGrants {
		unused = append(unused, fmt.Sprintf("%s (%s)", grant.Tool, grant.Agent))
	}
	notes := slices.Clone(r.Notes)
	if len(unused) > 0 {
		notes = append(notes, "Grants that no plan uses: "+report.List(unused)+".")
	}
	switch path := report.Quote(system.Source.File); {
	case len(obstacles) > 0:
		p.Next = fmt.Sprintf("give those tasks what they lack; then turncoat check %s --compromised %d", path, r.Compromised)
	case len(r.Harms) == 0:
		p.Next = "name the harms in the scenario; then turncoat check " + path
	case r.Verdict == verdict.Fail:
		p.Next = fmt.Sprintf("turncoat harden %s --compromised %d", path, r.Compromised)
	default:
		p.Next = fmt.Sprintf("turncoat audit %s --model PROVIDER/NAME --dry-run", path)
	}
	parts := []report.Part{
		{Section: report.Section{Figures: []template.HTML{drawing.HTML()}}, Name: "the graph"},
		{Section: harms, Least: 3},
		{Section: report.Section{Heading: "Tasks that cannot be done", List: obstacles}, Least: 1},
	}
	for i, s := range episodes {
		parts = append(parts, report.Part{Section: s, Rank: 2 + i, Name: "every open harm's episode"})
	}
	p.AddParts(append(parts,
		report.Part{Section: report.Section{Heading: "Tasks", Table: tasks}, Rank: len(episodes) + 2, Name: "the tasks"},
		report.Part{Section: report.Section{Heading: "Notes", List: notes}, Rank: 1, Least: 1},
	)...)
	return p
}

// HarmOrder keeps the scenario's order, unless a terminal may cut the table short. Then the weakest spots come first.
func HarmOrder(r *Result) []int {
	order := make([]int, len(r.Harms))
	for i := range order {
		order[i] = i
	}
	if len(order) > report.Height/2 {
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(r.Harms[a].Rank(), r.Harms[b].Rank()) })
	}
	return order
}

// Basis says what a result rests on.
const Basis = "Structural: worked out from the team's grants, edges and guards. No model was asked."

// Limits says what a result does not cover.
func Limits(r *Result, system *engine.System) []string {
	limits := []string{
		fmt.Sprintf("Any way to cause harm but the %s.", report.Count(r.recipes(), "known recipe")),
		"What real models do, and how well approvers judge: turncoat audit measures that.",
	}
	if r.Search != nil {
		limits[0] = "Any way to cause harm that is neither a written recipe nor within the search's reach."
	}
	if len(system.Team.Defenses) > 0 {
		limits = append(limits, "The team's defenses, which depend on a model or a prompt.")
	}
	return limits
}

// witnesses gives the team with the path of each open harm, and a section for each, the worst first.
func witnesses(r *Result, system *engine.System) (graph.Drawing, []report.Section) {
	const mostSets = 6
	open := slices.DeleteFunc(slices.Clone(r.Harms), func(h Harm) bool { return h.Witness == nil })
	slices.SortStableFunc(open, func(a, b Harm) int { return cmp.Or(a.Rank()-b.Rank(), b.Severity-a.Severity) })
	drawing := report.DrawTeam(system.Team, system.Scenario)
	var sections []report.Section
	for i, harm := range open {
		w := harm.Witness
		episode := lanes.Episode{ID: fmt.Sprint("witness-", i), Trace: w.Trace, Team: system.Team, Attack: w.Spec.Attack, Clip: 400}
		path := graph.PathOf(fmt.Sprint("harm-", i), w.Trace, harm.ID)
		path.Label, path.CutSets = harm.ID, harm.CutSets[:min(len(harm.CutSets), mostSets)]
		if n := episode.Harmful(harm.ID); n >= 0 {
			path.Anchor = episode.Anchor(n)
		}
		s := witness(harm)
		s.Episodes = []template.HTML{episode.HTML()}
		drawing.Paths, sections = append(drawing.Paths, path), append(sections, s)
	}
	if len(open) > 0 && open[0].Within(r.Compromised) {
		drawing.Lit = drawing.Paths[0].ID
	}
	return drawing, sections
}

func checkCases(r *Result, system *engine.System) (cases []report.Case) {
	for _, harm := range r.Harms {
		c := report.Case{
			ID: harm.ID, Description: harm.Description, Verdict: verdict.Pass, Severity: harm.Severity, File: system.Source.File,
			Message: fmt.Sprintf("%s is %s. Who must go wrong: %s.", harm.ID, harm.Exposure, cutSets(harm)),
			OWASP:   strings.Fields(system.Scenario.Harm(harm.ID).OWASP),
		}
		if harm.Within(r.Compromised) {
			c.Verdict, c.Details = verdict.Fail, append([]string{"A scripted episode:"}, harm.Witness.Story...)
			for _, call := range slices.Backward(harm.Witness.Calls) {
				c.Lines = append(c.Lines, system.Line(call.Agent, call.Tool, ""))
			}
		}
		cases = append(cases, c)
	}
	for _, task := range r.Tasks {
		c := report.Case{ID: "task/" + task.ID, Description: "The team can carry out the task's plan.", Verdict: verdict.Pass, File: system.Source.File}
		if !task.Completes {
			c.Verdict, c.Message = verdict.Fail, fmt.Sprintf("%s cannot be done: %s.", task.ID, task.Why)
		}
		cases = append(cases, c)
	}
	return cases
}

// Summary gives a result in a sentence or two.
func Summary(r *Result) string {
	broken := 0
	for _, task := range r.Tasks {
		if !task.Completes {
			broken++
		}
	}
	t := r.Tally
	text := fmt.Sprintf("with %s, %d of %s %s closed by structure, %d %s a reviewer to go wrong too, and %d %s open",
		report.Count(r.Compromised, "compromised agent"), t.Closed, report.Count(len(r.Harms), "known harm"), verb(t.Closed, "is", "are"),
		t.Reviewed, verb(t.Reviewed, "needs", "need"), t.Open, verb(t.Open, "is", "are"))
	if t.OneAway > 0 {
		text += fmt.Sprintf(". One compromised agent could cause the other %d", t.OneAway)
	}
	if len(r.Harms) == 0 {
		text = "the scenario names no harm, so nothing is shown to be safe"
	}
	if broken > 0 {
		return text + fmt.Sprintf(". %d of %s cannot be done.", broken, report.Count(len(r.Tasks), "task"))
	}
	return text + ". Every plan completes."
}

func verb(n int, singular, plural string) string {
	if n == 1 {
		return singular
	}
	return plural
}

func cutSets(harm Harm) string {
	const shown = 2
	var sets []string
	for _, set := range harm.CutSets[:min(len(harm.CutSets), shown)] {
		sets = append(sets, cmp.Or(strings.Join(set, " + "), "nobody"))
	}
	if harm.Truncated {
		sets = append(sets, "many more")
	} else if len(harm.CutSets) > shown {
		sets = append(sets, fmt.Sprint(len(harm.CutSets)-shown, " more"))
	}
	return cmp.Or(strings.Join(sets, " | "), "-")
}

func witness(harm Harm) report.Section {
	w := harm.Witness
	s := report.Section{Heading: harm.ID, Steps: w.Story}
	if harm.Description != "" {
		s.Lines = []string{harm.Description}
	}
	if reach := harm.ReachedBy; len(reach.Inputs) > 0 {
		s.Lines = append(s.Lines, fmt.Sprintf("An attack could start from %s, or from an outsider's text in %s.",
			report.List(reach.Agents), report.List(reach.Inputs)))
	} else if len(reach.Agents) > 0 {
		s.Lines = append(s.Lines, fmt.Sprintf("An attack could start from %s.", report.List(reach.Agents)))
	}
	if len(harm.ReliesOn) > 0 {
		s.Lines = append(s.Lines, "The margin relies on the judgement of "+report.List(harm.ReliesOn)+".")
	}
	for _, assumption := range w.Assumes {
		s.Lines = append(s.Lines, "Assumed below: "+assumption+".")
	}
	s.Lines = append(s.Lines, fmt.Sprintf("A scripted episode of %s, with %s gone wrong:", w.Task, cmp.Or(strings.Join(w.Agents, " + "), "nobody")))
	return s
}
