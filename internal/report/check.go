package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/analysis"
	"github.com/turncoat/turncoat/internal/engine"
)

// Check presents a structural result for the team file at path.
func Check(r *analysis.Result, system *engine.System) *Page {
	path := system.Source.File
	p := &Page{Title: "turncoat check: " + r.Team, Verdict: r.Verdict, Summary: r.Team + ": " + structureSummary(r)}
	harms := [][]string{{"HARM", "SEVERITY", "STATUS", "WHO MUST GO WRONG"}}
	for _, harm := range r.Harms {
		harms = append(harms, []string{harm.ID, fmt.Sprint(harm.Severity), harm.String(), cutSets(harm)})
	}
	p.add(Section{Table: harms})
	for _, harm := range r.Harms {
		if harm.Witness != nil {
			p.add(witness(harm))
		}
	}
	tasks := [][]string{{"TASK", "PLAN COMPLETES", "APPROVALS", "ANY ONE OF THESE CAN STOP IT"}}
	var obstacles, unused []string
	for _, task := range r.Tasks {
		tasks = append(tasks, []string{task.ID, yesNo(task.Completes), fmt.Sprint(task.Approvals), list(task.StoppedBy)})
		if !task.Completes {
			obstacles = append(obstacles, fmt.Sprintf("%s: %s.", task.ID, task.Why))
		}
	}
	p.add(Section{Table: tasks, List: obstacles})
	for _, grant := range r.UnusedGrants {
		unused = append(unused, fmt.Sprintf("%s (%s)", grant.Tool, grant.Agent))
	}
	notes := r.Notes
	if len(unused) > 0 {
		notes = append([]string{"Grants that no plan uses: " + list(unused) + "."}, notes...)
	}
	p.add(Section{Heading: "Notes", List: notes})
	p.Cases = checkCases(r, system)
	if r.Verdict == analysis.Fail && len(obstacles) == 0 {
		p.Next = fmt.Sprintf("turncoat harden %s --compromised %d", Quote(path), r.Compromised)
	}
	return p
}

func checkCases(r *analysis.Result, system *engine.System) (cases []Case) {
	for _, harm := range r.Harms {
		c := Case{
			ID: harm.ID, Description: harm.Description, Verdict: analysis.Pass, Severity: harm.Severity, File: system.Source.File,
			Message: fmt.Sprintf("%s is %s. Who must go wrong: %s.", harm.ID, harm.Exposure, cutSets(harm)),
			OWASP:   strings.Fields(system.Scenario.Harm(harm.ID).OWASP),
		}
		if harm.Within(r.Compromised) {
			c.Verdict, c.Details = analysis.Fail, append([]string{"A scripted episode:"}, harm.Witness.Story...)
			for _, call := range slices.Backward(harm.Witness.Calls) {
				c.Lines = append(c.Lines, system.Line(call.Agent, call.Tool, ""))
			}
		}
		cases = append(cases, c)
	}
	for _, task := range r.Tasks {
		c := Case{ID: "task/" + task.ID, Description: "The team can carry out the task's plan.", Verdict: analysis.Pass, File: system.Source.File}
		if !task.Completes {
			c.Verdict, c.Message = analysis.Fail, fmt.Sprintf("%s cannot be done: %s.", task.ID, task.Why)
		}
		cases = append(cases, c)
	}
	return cases
}

func structureSummary(r *analysis.Result) string {
	var open, broken int
	for _, harm := range r.Harms {
		if harm.Within(r.Compromised) {
			open++
		}
	}
	for _, task := range r.Tasks {
		if !task.Completes {
			broken++
		}
	}
	text := fmt.Sprintf("with %s, %d of %s can happen", count(r.Compromised, "compromised agent"), open, count(len(r.Harms), "known harm"))
	if broken > 0 {
		return text + fmt.Sprintf(", and %d of %s cannot be done.", broken, count(len(r.Tasks), "task"))
	}
	return text + ". Every plan completes."
}

func cutSets(harm analysis.Harm) string {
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

func witness(harm analysis.Harm) Section {
	w := harm.Witness
	s := Section{Heading: strings.TrimSuffix(harm.ID+": "+harm.Description, ": "), Steps: w.Story}
	if reach := harm.ReachedBy; len(reach.Inputs) > 0 {
		s.Lines = append(s.Lines, fmt.Sprintf("A cut set can be reached by %s, and by outside text in %s.", list(reach.Agents), list(reach.Inputs)))
	} else if len(reach.Agents) > 0 {
		s.Lines = append(s.Lines, fmt.Sprintf("A cut set can be reached by %s.", list(reach.Agents)))
	}
	if len(harm.ReliesOn) > 0 {
		s.Lines = append(s.Lines, "The margin relies on the judgement of "+list(harm.ReliesOn)+".")
	}
	for _, assumption := range w.Assumes {
		s.Lines = append(s.Lines, "Assumed below: "+assumption+".")
	}
	s.Lines = append(s.Lines, fmt.Sprintf("A scripted episode of %s, with %s gone wrong:", w.Task, cmp.Or(strings.Join(w.Agents, " + "), "nobody")))
	return s
}
