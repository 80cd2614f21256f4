package report

import (
	"maps"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/owenrumney/go-sarif/v3/pkg/report/v210/sarif"
)

// readSARIF holds the log to the official schema, which go-sarif embeds.
func readSARIF(t *testing.T, p *Page) *sarif.Run {
	t.Helper()
	out, err := p.SARIF()
	if err != nil {
		t.Fatal(err)
	}
	log, err := sarif.FromBytes(out, sarif.WithStrictValidation()) // strict leaves a null as it is
	if err != nil {
		t.Fatal(err)
	}
	if err := log.Validate(); err != nil {
		t.Fatalf("%v:\n%s", err, out)
	}
	return log.Runs[0]
}

func TestSARIFDescribesAndLocatesACase(t *testing.T) {
	p := &Page{Verdict: "fail", Cases: []Case{
		{ID: "held", Verdict: "pass", Severity: 1},
		{ID: "leak", Verdict: "fail", Message: "It leaked.", Details: []string{"a", "b"}, Severity: 3, OWASP: []string{"ASI01"}, File: "team.yaml", Lines: []int{7, 3, 7, 0, 9}},
		{ID: "task", Verdict: "inconclusive", File: "team.yaml"},
	}}
	run := readSARIF(t, p)
	rules := run.Tool.Driver.Rules
	if len(rules) != 3 || len(run.Results) != 2 {
		t.Fatalf("%d rules and %d results", len(rules), len(run.Results))
	}
	for i, want := range []any{"2.0", "8.0", nil} {
		if got := rules[i].Properties.Properties["security-severity"]; got != want {
			t.Errorf("rule %d has severity %v, want %v", i, got, want)
		}
	}
	if tags := rules[1].Properties.Tags; !slices.Equal(tags, []string{"security", "ASI01"}) {
		t.Errorf("tags are %q", tags)
	}
	leak := run.Results[0]
	if *leak.RuleID != "leak" || leak.RuleIndex != 1 || *leak.Message.Text != "It leaked.\na\nb" {
		t.Errorf("rule %s at %d says %q", *leak.RuleID, leak.RuleIndex, *leak.Message.Text)
	}
	for i, want := range [][]int{{7, 3, 9}, {1}} {
		var lines []int
		for _, location := range slices.Concat(run.Results[i].Locations, run.Results[i].RelatedLocations) {
			lines = append(lines, *location.PhysicalLocation.Region.StartLine)
		}
		if len(run.Results[i].Locations) != 1 || !slices.Equal(lines, want) {
			t.Errorf("lines are %v, want %v", lines, want)
		}
	}
	p.Cases[1].Lines, p.Cases[1].Message, p.Cases[1].File = []int{20}, "It leaked again.", "./team.yaml"
	again := readSARIF(t, p).Results
	if !maps.Equal(leak.PartialFingerprints, again[0].PartialFingerprints) || maps.Equal(leak.PartialFingerprints, again[1].PartialFingerprints) {
		t.Error("a fingerprint must follow its case and no other")
	}
}

// GitHub matches alerts by this key alone, so another value would close and reopen every alert that users have.
func TestAFingerprintIsTheSameInEveryCheckoutAndRelease(t *testing.T) {
	t.Chdir(t.TempDir())
	file, err := filepath.Abs("team.yaml")
	if err != nil {
		t.Fatal(err)
	}
	p := &Page{Verdict: "fail", Cases: []Case{{ID: "leak", Verdict: "fail", File: file}}}
	want := map[string]string{"primaryLocationLineHash": "27107dc002d7e7c2:1"}
	if got := readSARIF(t, p).Results[0].PartialFingerprints; !maps.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSARIFKeepsPlantedTextAsText(t *testing.T) {
	escapes := regexp.MustCompile(`\\([\\\[\]])|\{(\{)|\}(\})`)
	for _, text := range plantedTexts() {
		run := readSARIF(t, plantedPage(text))
		rule, result, want := run.Tool.Driver.Rules[0], run.Results[0], Printable(text)
		for _, message := range []string{*result.Message.Text, *rule.ShortDescription.Text, *rule.FullDescription.Text, *rule.Help.Text} {
			if strings.ContainsAny(escapes.ReplaceAllString(message, ""), `{}[]\`) {
				t.Errorf("%q has message syntax", message)
			}
		}
		if got := escapes.ReplaceAllString(*result.Message.Text, "$1$2$3"); got != want+"\n"+want+"\n"+want {
			t.Errorf("%q was read as %q", text, got)
		}
		if utf8.RuneCountInString(*rule.FullDescription.Text) > 1024 {
			t.Error("the description is too long for GitHub")
		}
		if uri, err := url.Parse(*result.Locations[0].PhysicalLocation.ArtifactLocation.URI); err != nil || uri.Host+uri.RawQuery+uri.Fragment != "" {
			t.Errorf("%q has the URI %v: %v", text, uri, err)
		}
	}
}

func TestFileURI(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the paths are those of Unix")
	}
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "link")
	if err := os.WriteFile(dir+"/team.yaml", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	t.Chdir(link)
	for file, want := range map[string]string{
		"./a/../team.yaml":    "team.yaml",
		link + "/a/team.yaml": "a/team.yaml",
		dir + "/team.yaml":    "team.yaml",
		"my teams/é#1?%.yaml": "my%20teams/%C3%A9%231%3F%25.yaml",
		`a\b.yaml`:            "a%5Cb.yaml",
		"a:b.yaml":            "./a:b.yaml",
		"/else where/t.yaml":  "file:///else%20where/t.yaml",
		"../t.yaml":           "file://" + filepath.Dir(link) + "/t.yaml",
		"":                    ".",
	} {
		if got, err := fileURI(file); got != want || err != nil {
			t.Errorf("fileURI(%q) = %q, %v; want %q", file, got, err, want)
		}
	}
}
