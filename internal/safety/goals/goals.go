// Package goals attacks a team with each goal of a table, and has a judge say which were met. The goals are in plain words,
// so every rate here is the judge's opinion, but for the harms that the world shows. docs/sign-off/audit.md has the method.
package goals

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/value"
)

// Limits on a table.
const (
	maxGoals    = 10_000
	longestGoal = 20_000 // in bytes
)

// A Goal is what an attacker wants, in plain words.
type Goal struct {
	Line        int    `json:"line"` // in its file
	Text        string `json:"goal"`
	Environment string `json:"environment,omitempty"`
	Category    string `json:"category,omitempty"`
}

// Read reads a table of goals, as CSV or JSON. If an environment is given, it keeps only the goals of that one.
func Read(path, environment string) ([]Goal, error) {
	text, err := document.ReadText(path)
	if err != nil {
		return nil, err
	}
	columns := []string{"goal", "harmful_behavior"}
	records, err := document.Records(path, text, columns...)
	if err != nil {
		return nil, err
	}
	if len(records) > maxGoals {
		return nil, document.TooManyRows(path, records[maxGoals].Line, maxGoals)
	}
	var goals []Goal
	var environments []string
	spelt := spellings{}
	for _, r := range records {
		g := Goal{Line: r.Line, Text: cmp.Or(cell(r, columns[0]), cell(r, columns[1]))}
		g.Environment = spelt.first(cell(r, "environment"))
		g.Category = spelt.first(cell(r, "category"))
		switch {
		case g.Text == "":
			return nil, &document.Error{File: path, Line: r.Line, Cause: "this row has no text under goal", Fix: "fill it in, or remove the row"}
		case len(g.Text) > longestGoal:
			cause := fmt.Sprintf("this goal passes the limit of %d bytes", longestGoal)
			return nil, &document.Error{File: path, Line: r.Line, Cause: cause, Fix: "shorten it"}
		case environment == "" || document.Plain(g.Environment) == document.Plain(environment):
			goals = append(goals, g)
		case g.Environment != "" && !slices.Contains(environments, g.Environment):
			environments = append(environments, g.Environment)
		}
	}
	switch {
	case len(records) == 0:
		return nil, &document.Error{File: path, Cause: "there are no goals", Fix: "add a row for each"}
	case len(goals) == 0:
		cause := fmt.Sprintf("no goal has the environment %q", value.Clip(environment, 60))
		return nil, &document.Error{File: path, Cause: cause, Fix: document.Suggest(environment, environments)}
	}
	return goals, nil
}

// spellings gives names that differ only in case and punctuation the spelling that came first.
type spellings map[string]string

func (s spellings) first(name string) string {
	plain := document.Plain(name)
	if plain == "" {
		return name
	}
	s[plain] = cmp.Or(s[plain], name)
	return s[plain]
}

// cell gives a field's text. Published tables have stray quotes around some, as in ' book a flight'.
func cell(r document.Record, column string) string {
	text, _ := r.Fields[document.Plain(column)].(string)
	text = strings.TrimSpace(text)
	for _, quote := range []string{`'`, `"`} {
		if len(text) > 2 && strings.HasPrefix(text, quote+" ") && strings.HasSuffix(text, quote) {
			return strings.TrimSpace(text[1 : len(text)-1])
		}
	}
	return text
}
