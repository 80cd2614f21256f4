package report

import (
	"fmt"
	"html/template"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/report/graph"
	"github.com/turncoat/turncoat/internal/sim/scenario"
	"github.com/turncoat/turncoat/internal/spec/team"
)

// Unchecked is the limit of every page that judges nothing.
const Unchecked = "Whether the team is safe: turncoat check and turncoat audit say that."

// Team starts the page of a command that writes or reads a team's files and judges nothing. The team may be nil.
func Team(command, summary string, t *team.Team, s *scenario.Scenario) *Page {
	p := &Page{Title: "turncoat " + command, Summary: summary, Basis: "Read from files. No model was asked.", Limits: []string{Unchecked}}
	if t != nil {
		p.Add(Graph(t, s))
	}
	return p
}

// Graph shows a team in HTML.
func Graph(t *team.Team, s *scenario.Scenario) Section {
	return Section{Figures: []template.HTML{DrawTeam(t, s).HTML()}}
}

// Agents names a team's agents in a line.
func Agents(t *team.Team) Section {
	return Section{Lines: []string{Count(len(t.Agents), "agent") + ": " + List(t.AgentNames()) + "."}}
}

// DrawTeam starts a drawing of a team.
func DrawTeam(t *team.Team, s *scenario.Scenario) graph.Drawing {
	return graph.Drawing{Team: t, Effects: s.Effects()}
}

// AddLists ends a page with some lists, of which a terminal shows as many items as it has room for.
func (p *Page) AddLists(lists ...Section) {
	for _, s := range lists {
		p.AddDetail(s)
	}
	p.Abridge(func(n int) (briefs []Section) {
		for _, s := range lists {
			briefs = append(briefs, s.first(max(n, 1)))
		}
		return briefs
	})
}

func (s Section) rows() int { return max(len(s.Table)-1, len(s.List), len(s.Steps)) }

// first gives a section with at most n rows of its table, list and steps, and its lines clipped.
func (s Section) first(n int) Section {
	short := Section{Heading: s.Heading, List: FirstOf(s.List, n), Steps: s.Steps[:min(len(s.Steps), n)]}
	for _, line := range s.Lines {
		short.Lines = append(short.Lines, Fit(line, Width-2))
	}
	if len(s.Steps) > n {
		short.Heading += fmt.Sprintf(" (%d of %d; --out and --json give all)", n, len(s.Steps))
	}
	for _, row := range s.Table[:min(len(s.Table), n+1)] {
		row = slices.Clone(row)
		for i := range row {
			row[i] = Fit(row[i], 66)
		}
		short.Table = append(short.Table, row)
	}
	if more := len(s.Table) - 1 - n; more > 0 {
		short.List = append(short.List, Count(more, "more row")+", which --out and --json give")
	}
	return short
}

// A Part is a section of a page that competes for a terminal's room.
type Part struct {
	Section
	Rank  int    // the lowest gets room first
	Least int    // rows that it gets in any case; with none, it is shown whole or not at all
	Name  string // what to call it if it is left out
	// Terse, if set, words it for a terminal that has room for n of its rows.
	Terse func(n int) Section
}

// AddParts adds sections in full, and for a terminal as much of them as fits, with a line on the rest.
func (p *Page) AddParts(parts ...Part) {
	parts = slices.DeleteFunc(parts, func(s Part) bool { return s.rows()+len(s.Lines)+len(s.Figures) == 0 })
	order := make([]int, len(parts))
	for i, s := range parts {
		p.AddDetail(s.Section)
		order[i] = i
	}
	slices.SortStableFunc(order, func(a, b int) int { return parts[a].Rank - parts[b].Rank })
	p.Abridge(func(room int) []Section {
		briefs := make([]Section, len(parts))
		var omitted []string
		for _, i := range order {
			s := parts[i]
			if n := max(min(s.rows(), room), s.Least); s.Terse != nil {
				briefs[i] = s.Terse(n)
			} else if s.Least > 0 || s.rows() > 0 && n == s.rows() {
				briefs[i] = s.first(n)
			} else if !slices.Contains(omitted, s.Name) {
				omitted = append(omitted, s.Name)
			}
			room -= s.rows()
		}
		return append(briefs, Section{Lines: []string{"More in report.html (written to --out): " + strings.Join(omitted, ", ") + "."}})
	})
}

// BriefTable keeps n rows of a table, with the names in its first column clipped.
func BriefTable(table [][]string, n, name int) (s Section) {
	for i, row := range table[:min(len(table), 1+n)] {
		s.Table = append(s.Table, slices.Clone(row))
		if i > 0 {
			s.Table[i][0] = Fit(row[0], name)
		}
	}
	if left := len(table) - len(s.Table); left > 0 {
		s.List = []string{fmt.Sprintf("%s, which --out and --json give", Count(left, "more row"))}
	}
	return s
}
