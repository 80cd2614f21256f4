package report

import (
	"bytes"
	_ "embed"
	"html/template"
)

//go:embed page.html
var pageHTML string

// HTML gives the page as one file that runs no script and fetches nothing.
func (p *Page) HTML() ([]byte, error) {
	var out bytes.Buffer
	err := template.Must(template.New("page").Parse(pageHTML)).Execute(&out, p)
	return out.Bytes(), err
}
