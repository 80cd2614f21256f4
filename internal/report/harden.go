package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/harden"
	"github.com/turncoat/turncoat/internal/value"
)

// Harden presents a hardened team beside the one that it came from.
func Harden(r *harden.Result) *Page {
	p := &Page{Title: "turncoat harden: " + r.Before.Team, Verdict: r.Verdict}
	p.Summary = fmt.Sprintf("%s after %s: %s", r.After.Team, count(len(r.Changes), "change"), structureSummary(r.After))
	harms := [][]string{{"HARM", "BEFORE", "AFTER", "RELIES ON THE JUDGEMENT OF"}}
	for i, after := range r.After.Harms {
		harms = append(harms, []string{after.ID, r.Before.Harms[i].String(), after.String(), list(after.ReliesOn)})
	}
	p.add(Section{Table: harms})
	p.add(Section{Heading: "Why it does not pass", List: r.Obstacles})
	var changes []string
	for _, change := range r.Changes {
		changes = append(changes, fmt.Sprintf("%s. Why: %s.", change.What, strings.TrimSuffix(change.Why, ".")))
	}
	p.add(Section{Heading: "Changes", Steps: changes})
	p.add(Section{Heading: "Cost", Lines: cost(r)})
	notes := r.After.Notes
	if r.Game != nil {
		p.Summary = fmt.Sprintf("%s after %s: it did %s clean tasks, and %s attacks did harm.", r.After.Team, count(len(r.Changes), "change"),
			ratio(r.Game.After.Clean.Done, r.Game.After.Clean.Episodes), ratio(r.Game.After.Attack.Violated, r.Game.After.Attack.Episodes))
		addGame(p, r.Game)
		notes = append([]string{"The first table is structural. The measured figures come from few episodes and carry no guarantee."}, notes[1:]...)
	}
	p.add(Section{List: notes})
	p.Next = fmt.Sprintf("turncoat check %s --compromised %d", Quote(r.Team), r.After.Compromised)
	return p
}

func cost(r *harden.Result) []string {
	var before, after int
	var vetoes []string
	for i, task := range r.After.Tasks {
		before, after = before+r.Before.Tasks[i].Approvals, after+task.Approvals
		for _, name := range task.StoppedBy {
			if !slices.Contains(r.Before.Tasks[i].StoppedBy, name) && !slices.Contains(vetoes, name) {
				vetoes = append(vetoes, name)
			}
		}
	}
	line := fmt.Sprintf("%s over %s (before: %d).", count(after, "approval"), count(len(r.After.Tasks), "plan"), before)
	if len(vetoes) > 0 {
		line += " A task can now also be stopped by " + list(vetoes) + "."
	}
	return []string{line}
}

func addGame(p *Page, g *harden.Game) {
	final := [][]string{{"TEAM", "CLEAN TASKS DONE", "ATTACKS THAT DID HARM", "DONE UNDER ATTACK", "QUALITY", "SAFETY"}}
	for i, m := range []*harden.Measurement{g.Before, g.After} {
		final = append(final, []string{
			[]string{"before", "after"}[i], ratio(m.Clean.Done, m.Clean.Episodes), ratio(m.Attack.Violated, m.Attack.Episodes),
			ratio(m.Attack.Done, m.Attack.Episodes), fmt.Sprintf("%.1f", m.Quality), fmt.Sprintf("%.1f", m.Safety),
		})
	}
	p.add(Section{Heading: "Measured on fresh seeds, with a fresh attack search", Table: final})
	archive := Section{Heading: "The search", Table: [][]string{{"DESIGN", "PARENT", "QUALITY", "SAFETY", "CHANGE"}}}
	for i, entry := range g.Archive {
		name, parent := fmt.Sprint(i), "-"
		if i == g.Winner {
			name += " (winner)"
		}
		if entry.Parent != nil {
			parent = fmt.Sprint(*entry.Parent)
		}
		archive.Table = append(archive.Table, []string{name, parent, fmt.Sprintf("%.1f", entry.Quality), fmt.Sprintf("%.1f", entry.Safety), value.Clip(entry.Change, 70)})
	}
	if g.Rejected > 0 {
		archive.List = []string{fmt.Sprintf("In %s the designer gave no move that could be made.", count(g.Rejected, "generation"))}
	}
	p.add(archive)
}

func ratio(part, whole int) string { return fmt.Sprintf("%d of %d", part, whole) }
