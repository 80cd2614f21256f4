package report

import (
	"cmp"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/report/chart"
	"github.com/turncoat/turncoat/internal/report/graph"
	"github.com/turncoat/turncoat/internal/report/lanes"
)

var (
	//go:embed page.html
	pageHTML string
	//go:embed page.css
	pageCSS string
	//go:embed page.js
	pageJS string
)

// Style gives the style of a page and of every figure.
func Style() template.CSS { return template.CSS(pageCSS + graph.CSS + chart.CSS + lanes.CSS) }

// Script gives a page's one script. It has no carriage returns, which a browser would drop before it checks the hash.
func Script() template.JS { return template.JS(strings.ReplaceAll(pageJS, "\r", "")) }

// ScriptHash is the source by which a Content-Security-Policy allows Script.
func ScriptHash() string {
	sum := sha256.Sum256([]byte(Script()))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

func templates() *template.Template {
	const longest = 4000
	text := func(s string) string { return Printable(value.Clip(s, longest)) }
	return template.Must(template.New("page").Funcs(template.FuncMap{"text": text}).Parse(pageHTML))
}

func render(t *template.Template, name string, data any) (template.HTML, error) {
	var out strings.Builder
	err := t.ExecuteTemplate(&out, name, data)
	return template.HTML(out.String()), err
}

// HTML gives the page as one file that fetches nothing.
func (p *Page) HTML() ([]byte, error) {
	body, err := p.Body()
	if err != nil {
		return nil, err
	}
	page, err := render(templates(), "page", map[string]any{
		"Title": p.Title, "Body": body, "Style": Style(), "Script": Script(),
		"Policy": "default-src 'none'; base-uri 'none'; form-action 'none'; style-src 'unsafe-inline'; script-src " + ScriptHash(),
	})
	return []byte(page), err
}

// An entry of the contents leads to the element whose id is To.
type entry struct{ Text, To string }

// Body gives what goes inside the main element of a document that has Style and Script.
func (p *Page) Body() (template.HTML, error) {
	t := templates()
	return p.within(func(kept *Page, omitted string) (template.HTML, error) { return render(t, "body", kept.view(omitted)) })
}

type pageView struct {
	*Page
	Omitted string
	// Advice and Command are the next step: its words, and the command that they lead to.
	Advice, Command string
	Contents        []entry
	Parts           []sectionView
}

type sectionView struct {
	Section
	ID   string
	Rows []row
}

// Stacked reports whether a phone shows each row as a block. That suits a table of words, whose row must be read whole.
// Columns of numbers are read downwards, so they stay side by side.
func (s sectionView) Stacked() bool {
	header := s.Rows[0].Cells
	numbers := 0
	for _, c := range header {
		if c.Class == "number" {
			numbers++
		}
	}
	return len(header) > 2 && 2*numbers <= len(header)
}

type row struct {
	Link
	Cells []cell
}

func (p Page) view(omitted string) pageView {
	const fewest, most = 4, 12 // entries in the contents
	v := pageView{Page: &p, Omitted: omitted, Advice: p.Next}
	if i := strings.Index(" "+p.Next, " turncoat "); i >= 0 {
		v.Advice, v.Command = p.Next[:i], p.Next[i:]
	}
	p.Basis = cmp.Or(p.Basis, "This is the command's own output. It holds no measurement of a model.")
	if len(p.Limits) == 0 {
		p.Limits = []string{"Any team, task, attack or model that this page does not name."}
	}
	for i, s := range p.Sections {
		part := sectionView{Section: s, ID: fmt.Sprint("section-", i+1)}
		for r, line := range cells(s.Table) {
			part.Rows = append(part.Rows, row{Cells: line})
			if r > 0 && r <= len(s.Links) {
				part.Rows[r].Link = s.Links[r-1]
			}
		}
		v.Parts = append(v.Parts, part)
		// Of a run of sections such as "Finding: …", the first stands for all.
		topic, _, _ := strings.Cut(s.Heading, ": ")
		topic = value.Clip(topic, 48)
		if topic != "" && len(v.Contents) < most &&
			!slices.ContainsFunc(v.Contents, func(e entry) bool { return e.Text == topic || e.Text == topic+"s" }) {
			v.Contents = append(v.Contents, entry{topic, part.ID})
		}
	}
	if len(v.Contents) < fewest {
		v.Contents = nil
	}
	return v
}

type cell struct{ Text, Class, Column string }

// cells sets columns of numbers to the right, keeps short texts on one line, and colours verdicts.
func cells(table [][]string) [][]cell {
	number := regexp.MustCompile(`^(-|n/a|unknown|undefined|[-+−<>≥≤$]*\d[-+−–\d.,/%$e ()\[\]]*((of|to|points)[-+−\d.,/% ()]+)*)?$`)
	wordy := map[int]bool{0: true}
	counted := map[int]bool{}
	for _, row := range table[min(1, len(table)):] {
		for i, text := range row {
			wordy[i] = wordy[i] || !number.MatchString(text)
			counted[i] = counted[i] || strings.ContainsAny(text, "0123456789")
		}
	}
	rows := make([][]cell, len(table))
	for r, row := range table {
		for i, text := range row {
			class := ""
			switch n := utf8.RuneCountInString(text); {
			case counted[i] && !wordy[i]:
				class = "number"
			case r == 0:
			case i > 0 && slices.Contains([]string{"pass", "fail", "inconclusive"}, text):
				class = text
			case n <= 24:
				class = "short"
			default:
				class = "long"
			}
			c := cell{Text: text, Class: class}
			if i < len(table[0]) {
				c.Column = table[0][i]
			}
			rows[r] = append(rows[r], c)
		}
	}
	return rows
}
