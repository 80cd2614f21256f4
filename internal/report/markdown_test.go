package report

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/extension"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
)

// renderMarkdown gives the elements other than code, all the text, and the text outside code.
func renderMarkdown(t *testing.T, p *Page) (elements []string, text, prose string) {
	t.Helper()
	var out bytes.Buffer
	renderer := goldmark.New(goldmark.WithExtensions(extension.GFM, extension.Footnote), goldmark.WithRendererOptions(goldhtml.WithUnsafe()))
	if err := renderer.Convert(p.Markdown(), &out); err != nil {
		t.Fatal(err)
	}
	root, err := html.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	for node := range root.Descendants() {
		if node.Type == html.TextNode {
			text += node.Data
			if node.Parent.Data != "code" {
				prose += node.Data
			}
		} else if node.Data != "code" {
			elements = append(elements, node.Data)
		}
	}
	return elements, strings.Join(strings.Fields(text), " "), prose
}

func FuzzMarkdownKeepsPlantedTextAsText(f *testing.F) {
	for _, text := range plantedTexts() {
		f.Add(text)
	}
	// GitHub acts on these in rendered text, which goldmark does not.
	live := regexp.MustCompile(`[@#$]|:\w+:|://|www\.|GH-\d|[\da-f]{7}`)
	f.Fuzz(func(t *testing.T, planted string) {
		shown := strings.Join(strings.Fields(Printable(planted)), " ")
		if shown == "" {
			t.Skip()
		}
		wantElements, wantText, _ := renderMarkdown(t, plantedPage("WORD"))
		elements, text, prose := renderMarkdown(t, plantedPage(planted))
		if !slices.Equal(elements, wantElements) || text != strings.ReplaceAll(wantText, "WORD", shown) || live.MatchString(prose) {
			t.Errorf("%q gives the elements %v and the text %q", planted, elements, text)
		}
	})
}

func TestMarkdownShowsTheWholePage(t *testing.T) {
	p := &Page{Title: "turncoat audit: desk", Verdict: "inconclusive", Summary: "It did 9 of 10 tasks (90.0%).", Next: "turncoat harden t.yaml", Sections: []Section{{
		Heading: "Finding", Lines: []string{"Ask @billing now."}, Table: [][]string{{"HARM"}, {"leak", "a | b"}},
		List: []string{"a note"}, Steps: []string{"one", "two"}, Command: "turncoat replay 1",
	}}}
	want := strings.Join([]string{
		"## turncoat audit: desk", "**INCONCLUSIVE** It did 9 of 10 tasks (90.0%).", "### Finding", "Ask `@billing` now.",
		"| HARM |  |\n|---|---|\n| leak | a \\| b |", "- a note", "1. one\n2. two", "```\n$ turncoat replay 1\n```",
		"**Next:**", "    turncoat harden t.yaml", "",
	}, "\n\n")
	if got := string(p.Markdown()); got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
	p.Verdict = "<b>pass</b>"
	if got := string(p.Markdown()); got != want {
		t.Errorf("an unknown verdict gives:\n%s", got)
	}
}
