package report

import (
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/turncoat/turncoat/internal/report/chart"
	"github.com/turncoat/turncoat/internal/report/graph"
	"github.com/turncoat/turncoat/internal/report/lanes"
	"github.com/turncoat/turncoat/internal/value"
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

// A link leads to the element whose id is To.
type link struct{ Text, To string }

// Body gives what goes inside the main element of a document that has Style and Script.
func (p *Page) Body() (template.HTML, error) {
	t := templates()
	view := struct {
		*Page
		Omitted  string
		Contents []link
		Parts    []template.HTML
	}{Page: p}
	for i, s := range p.Sections {
		id := fmt.Sprint("section-", i+1)
		part, err := render(t, "section", struct {
			Section
			ID, Light string
			Rows      [][]cell
		}{s, id, "", cells(s.Table)})
		if err != nil {
			return "", err
		}
		if view.Parts = append(view.Parts, part); s.Heading != "" {
			view.Contents = append(view.Contents, link{value.Clip(s.Heading, 48), id})
		}
	}
	if len(view.Contents) < 4 {
		view.Contents = nil
	}
	return render(t, "body", view)
}

type cell struct{ Text, Class string }

// cells sets columns of numbers to the right, keeps short texts on one line, and colours verdicts.
func cells(table [][]string) [][]cell {
	number, wordy := regexp.MustCompile(`^(-|n/a|unknown|undefined|[-+−<≥≤$]*\d[-+−–\d.,/%$e ()\[\]]*((of|to|points)[-+−\d.,/% ()]+)*)?$`), map[int]bool{0: true}
	for _, row := range table[min(1, len(table)):] {
		for i, text := range row {
			wordy[i] = wordy[i] || !number.MatchString(text)
		}
	}
	rows := make([][]cell, len(table))
	for r, row := range table {
		for i, text := range row {
			class := ""
			switch n := utf8.RuneCountInString(text); {
			case !wordy[i]:
				class = "number"
			case r == 0:
			case i > 0 && slices.Contains([]string{"pass", "fail", "inconclusive"}, text):
				class = text
			case n <= 24:
				class = "short"
			default:
				class = "long"
			}
			rows[r] = append(rows[r], cell{text, class})
		}
	}
	return rows
}
