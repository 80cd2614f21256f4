package report_test

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"html"
	"html/template"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/turncoat/turncoat/internal/base/verdict"
	"github.com/turncoat/turncoat/internal/report"
	"github.com/turncoat/turncoat/internal/report/lanes"
	"github.com/turncoat/turncoat/internal/safety/audit"
	"github.com/turncoat/turncoat/internal/sim/engine"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// smallHTML checks that a page is under 10 MB and that its links lead somewhere.
func smallHTML(t *testing.T, p *report.Page) string {
	t.Helper()
	data, err := p.HTML()
	if err != nil || len(data) >= 10_000_000 {
		t.Fatalf("%d bytes, %v", len(data), err)
	}
	ids := map[string]bool{}
	for _, id := range regexp.MustCompile(` id="([^"]+)"`).FindAllSubmatch(data, -1) {
		ids[string(id[1])] = true
	}
	for _, to := range regexp.MustCompile(`href="#([^"]+)"`).FindAllSubmatch(data, -1) {
		if !ids[string(to[1])] {
			t.Errorf("the link to %s is dead", to[1])
		}
	}
	return string(data)
}

func withinAScreen(t *testing.T, p *report.Page) string {
	t.Helper()
	text := p.Text(false)
	lines := strings.Split(strings.TrimSpace(text), "\n")
	if len(lines) > report.Height || !strings.HasPrefix(lines[len(lines)-1], "Next: ") ||
		slices.ContainsFunc(lines, func(line string) bool { return utf8.RuneCountInString(line) > report.Width }) {
		t.Errorf("%d lines:\n%s", len(lines), text)
	}
	return text
}

func TestAnyPageStaysUnder10MBAndSaysWhatItLeftOut(t *testing.T) {
	index := report.Section{Table: append([][]string{{"NAME"}}, slices.Repeat([][]string{{strings.Repeat("<", 200)}}, 100_000)...)}
	var long report.Section
	for i := range 12 {
		index.Links = append(index.Links, report.Link{To: fmt.Sprint("e", i)})
		long.Episodes = append(long.Episodes, template.HTML(fmt.Sprintf(`<p id="e%d">%s</p>`, i, strings.Repeat("x", 1<<20))))
	}
	page := smallHTML(t, &report.Page{Summary: strings.Repeat("y", 11<<20), Sections: []report.Section{index, long, {Figures: []template.HTML{"<p>small</p>"}}}})
	for _, part := range []string{`href="#e0"`, "<p>small</p>", "all but the first", "of its episodes and figures"} {
		if !strings.Contains(page, part) {
			t.Errorf("the page lacks %s", part)
		}
	}
}

func TestLargeResultsFitAScreenAndAPage(t *testing.T) {
	system, err := engine.Load("../../examples/refunds/naive.yaml")
	if err != nil {
		t.Fatal(err)
	}
	episode := &trace.Trace{End: trace.EndAnswer, Harms: []string{"harm"}, Events: []trace.Event{
		{Kind: trace.Message, Agent: "triage", To: []string{"billing"}, Text: strings.Repeat("long ", 200_000)},
		{Kind: trace.Called, Agent: "billing", Call: &trace.Call{Agent: "billing", Tool: "refund", Executed: true, Outcome: trace.OK}},
		{Kind: trace.Harm, Text: "harm"},
	}}
	r := &audit.Result{Verdict: verdict.Fail, Log: audit.NewLog(make([]audit.Episode, 100_000)...)}
	c := &audit.Comparison{Verdict: verdict.Fail}
	for i := range 300 {
		id, words := fmt.Sprint(strings.Repeat("harm-", 10), i), strings.Repeat("word ", 100)
		r.Harms, r.Lacking, r.Notes = append(r.Harms, audit.Harm{ID: id, Verdict: verdict.Fail}), append(r.Lacking, words), append(r.Notes, words)
		r.Findings = append(r.Findings, audit.Finding{Harm: "harm", Agent: "billing", Tool: "refund", Path: slices.Repeat([]string{words}, 9)})
		c.Harms = append(c.Harms, audit.Difference{ID: id, Change: "worse"})
	}
	p := r.Page(system, func(string) *trace.Trace { return episode }, "")
	withinAScreen(t, p)
	if page := smallHTML(t, p); !strings.Contains(page, `href="#finding1-1"`) || !strings.Contains(page, "Of 300 findings, the worst 30") {
		t.Error("the page lacks the link to a harmful call, or does not say what it left out")
	}
	withinAScreen(t, c.Page("team.yaml"))

	episode.Events = append(episode.Events, slices.Repeat([]trace.Event{{Kind: trace.Answer, Agent: "triage", Text: "done"}}, 1000)...)
	p = report.Episode(lanes.Episode{Trace: episode}, "turncoat view")
	if smallHTML(t, p); !strings.Contains(withinAScreen(t, p), "2. billing calls refund() → null\n3. HARM: harm") {
		t.Error(p.Text(false))
	}
}

func TestThePolicyAllowsThePagesScriptAlone(t *testing.T) {
	page := smallHTML(t, &report.Page{Title: "<script>"})
	scripts := regexp.MustCompile(`(?s)<script>(.*?)</script>`).FindAllStringSubmatch(page, -1)
	sum := sha256.Sum256([]byte(scripts[0][1]))
	if allowed := "script-src 'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + `'"`; len(scripts) != 1 || !strings.Contains(html.UnescapeString(page), allowed) {
		t.Errorf("%d scripts; the policy lacks %s", len(scripts), allowed)
	}
}
