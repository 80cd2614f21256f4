// Package report presents a result: as JSON for programs, and as one page that prints as text or HTML.
package report

import (
	"html/template"

	"github.com/turncoat/turncoat/internal/base/verdict"
)

// A Page is a result in words. All its strings are plain text, whoever wrote them.
type Page struct {
	Title   string
	Verdict verdict.Verdict // pass, fail or inconclusive; empty if the command judges nothing
	Summary string
	// Basis says what was measured on which model, and Limits what was not covered. A page in HTML opens with them.
	Basis    string
	Limits   []string
	Sections []Section
	Next     string // the step to take next
	// Cases are the gate's items, for CI systems. A page without any is not exported to them.
	Cases []Case
}

// A Case is one thing that a gate judged: a harm, or whether tasks get done.
type Case struct {
	ID          string // the same from run to run
	Description string
	Verdict     verdict.Verdict
	Message     string   // why it has that verdict
	Details     []string // the story or the findings
	Severity    int      // from 1 to 4; 0 if it is not a harm
	OWASP       []string
	// File and Lines point into the team file, most relevant line first. Lines may be empty.
	File  string
	Lines []int
}

// A Section has any of some lines, figures, a table, a list, numbered steps and a command, in that order.
type Section struct {
	Heading string
	// Detail leaves the section out of the terminal, where a page should fit one screen.
	Detail bool
	// Brief keeps it to the terminal, where it stands in for details.
	Brief   bool
	Lines   []string
	Figures []template.HTML // from the packages below this one, which escape all text; only HTML shows them
	Table   [][]string      // the first row is the header
	Links   []Link          // one for each of the first rows below the header
	List    []string
	Steps   []string
	Command string // one that shows it again
	// Episodes are figures that come last, since they are long.
	Episodes []template.HTML

	abridged func(n int) []Section
}

// A Link makes a table's row lead to an element of a figure, by its id, and light a path of a graph. Either may be empty.
type Link struct{ To, Light string }

// worded reports whether the section has anything to show where there are no figures.
func (s Section) worded() bool {
	return len(s.Lines)+len(s.Table)+len(s.List)+len(s.Steps)+len(s.Command) > 0
}

// Add adds a section, unless it is empty.
func (p *Page) Add(s Section) {
	if len(s.Lines)+len(s.Figures)+len(s.Episodes)+len(s.List)+len(s.Steps) > 0 || len(s.Table) > 1 {
		p.Sections = append(p.Sections, s)
	}
}

// AddFigures adds a section that only HTML shows.
func (p *Page) AddFigures(heading string, figures ...template.HTML) {
	p.Add(Section{Heading: heading, Detail: true, Figures: figures})
}
