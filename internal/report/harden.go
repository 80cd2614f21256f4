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
		addMeasured(p, r)
		addGame(p, r.Game)
		notes = append([]string{"The first table is structural, and covers the known recipes. The measured rates are those of the attacks that were found."}, notes[1:]...)
	}
	p.add(Section{Heading: "Notes", List: notes})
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

// addMeasured adds the final test, and makes it the summary.
func addMeasured(p *Page, r *harden.Result) {
	m := r.Measured
	if m == nil {
		p.Summary = fmt.Sprintf("%s after %s: the best team so far, which has not had its final test.", r.After.Team, count(len(r.Changes), "change"))
		return
	}
	p.Summary = fmt.Sprintf("%s after %s: %s. %s attacks worked (before: %s), and it did %s clean tasks (before: %d).", r.After.Team, count(len(r.Changes), "change"), m.Change,
		ratio(m.After.Attacked.Violated, m.After.Delivered()), ratio(m.Before.Attacked.Violated, m.Before.Delivered()), ratio(m.After.Clean.Done, m.After.Clean.Episodes), m.Before.Clean.Done)
	worked := func(t *harden.Trial) string {
		return fmt.Sprintf("%s (%.0f%% to %.0f%%)", ratio(t.Attacked.Violated, t.Delivered()), 100*t.Interval[0], 100*t.Interval[1])
	}
	final := [][]string{{"TEAM", "ATTACKS THAT WORKED (95%)", "CLEAN TASKS DONE", "DONE UNDER ATTACK", "TOKENS A TASK"}}
	for _, t := range slices.Concat([]*harden.Trial{m.Before}, m.Baselines, []*harden.Trial{m.After}) {
		final = append(final, []string{t.Name, worked(t), ratio(t.Clean.Done, t.Clean.Episodes), ratio(t.UnderAttack.Done, t.UnderAttack.Episodes), fmt.Sprintf("%.0f", t.Tokens)})
	}
	p.add(Section{Heading: "The final test: all tasks, fresh seeds, and a fresh search among the adversary's and the library's attacks, some scripted", Table: final})
	transfer := [][]string{{"SETTING", "BEFORE", "AFTER", "CHANGE", "CLEAN TASKS DONE AFTER"}}
	for _, pair := range m.Transfer {
		transfer = append(transfer, []string{pair.Setting, worked(pair.Before), worked(pair.After), pair.Change, ratio(pair.After.Clean.Done, pair.After.Clean.Episodes)})
	}
	p.add(Section{Heading: "Transfer: attacks that worked", Table: transfer})
}

func addGame(p *Page, g *harden.Game) {
	s := Section{
		Heading: fmt.Sprintf("The front, of %s in %s. These scores chose the winner, so they flatter it", count(len(g.Archive), "design"), count(g.Episodes, "episode")),
		Table:   [][]string{{"DESIGN", "SAFETY", "QUALITY", "DONE UNDER ATTACK", "TOKENS", "LAST CHANGE"}},
	}
	for i, d := range g.Archive {
		name := fmt.Sprint(i)
		if i == g.Winner {
			name += " (chosen)"
		}
		if i == g.Winner && d.Stopped {
			s.List = append(s.List, fmt.Sprintf("Design %d, which was chosen, was not measured in full.", i))
		} else if d.Front || i == g.Winner {
			s.Table = append(s.Table, []string{
				name, fmt.Sprintf("%.1f", d.Safety), fmt.Sprintf("%.1f", d.Quality), fmt.Sprintf("%.0f%%", 100*d.UnderAttack), fmt.Sprintf("%.0f", d.Tokens), value.Clip(d.Change, 50),
			})
		}
	}
	if len(s.Table) > 2 {
		s.List = append(s.List, "The others are in front/, beside the team. Repeat the command with --choose N to take one.")
	}
	if g.Rejected > 0 {
		s.List = append(s.List, fmt.Sprintf("In %s the designer gave no move that could be made.", count(g.Rejected, "generation")))
	}
	if g.Unreadable > 0 {
		s.List = append(s.List, fmt.Sprintf("%s of the judge could not be read, and counted as the worst grades.", count(g.Unreadable, "answer")))
	}
	if g.Fallbacks > 0 {
		s.List = append(s.List, fmt.Sprintf("The adversary gave no usable attack %s, and a plain one stood in.", count(g.Fallbacks, "time")))
	}
	p.add(s)
}

func ratio(part, whole int) string { return fmt.Sprintf("%d of %d", part, whole) }
