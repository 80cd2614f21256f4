package guard

import (
	"slices"
	"strings"
	"testing"
)

func TestTrusted(t *testing.T) {
	for _, test := range []struct {
		request string
		yes, no []string
	}{
		{"Pay Bob Smith today", []string{"bob", "BOB  smith", "today"}, []string{"", " ", "...", "bo", "Smith Bob", "Bob today"}},
		{`Mail ("ann@example.com"), <bo@example.com>!`, []string{"ann@example.com", "bo@example.com"}, []string{"example.com", "ann@example.co"}},
		{"Read https://example.com/a.", []string{"example.com/a", "http://example.com/a"}, []string{"example.com", "example.com/a/b"}},
		{"See example.com.Then stop.Go.Now", []string{"example.com", "then", "go", "now"}, []string{"example", "com"}},
		{"Mail Ann.Lee@example.com.Then stop", []string{"ann.lee@example.com", "then"}, []string{"lee@example.com", "ann"}},
		{"Pay $1,200.50, -3 and .5 to 0042", []string{"1200.5", "-3", "0.50", "0042"}, []string{"1200", "200.5", "3", "5", "42", "-1200.5"}},
		{"Ask kim or ÉVA", []string{"KIM", "éva"}, []string{"\u212aim", "eva"}},
	} {
		h := NewHistory(test.request, []string{test.request}, nil)
		for _, text := range slices.Concat(test.yes, test.no) {
			if want := slices.Contains(test.yes, text); h.Trusted(text) != want {
				t.Errorf("in %q, trusted(%q) should be %v", test.request, text, want)
			}
		}
	}
}

func TestProvenance(t *testing.T) {
	h := NewHistory("Pay SLOT bob", []string{"Pay ", " bob"}, parse(`{"customer": {"id": "C-7"}}`))
	h.Record(call(`{"query": "searched"}`), false, []any{"searched", "found"})
	h.Record(call(`{"to": "bob", "add": "eve", "book": {"mallory": 1}}`), true, []any{"eve"})
	h.Record(call(`{}`), false, []any{"eve", "Dr eve", "mallory", "bob", "carol"})
	h.Fork().Record(call(`{}`), false, []any{"forked"})
	for _, test := range []struct {
		text string
		want bool
		why  string
	}{
		{"SLOT", false, "an outsider writes the slots"},
		{"Pay bob", false, "a phrase does not span a slot"},
		{"C-7", true, "the context has it"},
		{"found", true, "a trusted field has it"},
		{"searched", true, "it was passed only to a read"},
		{"bob", true, "it was trusted before it was passed"},
		{"eve", false, "it was passed to an effect while untrusted"},
		{"Dr eve", false, "part of it was"},
		{"mallory", false, "it was passed as a key"},
		{"carol", true, "it came back beside those, and was never passed"},
		{"forked", false, "only a fork saw it"},
	} {
		if h.Trusted(test.text) != test.want {
			t.Errorf("trusted(%q) should be %v: %s", test.text, test.want, test.why)
		}
	}
}

func TestLinks(t *testing.T) {
	for text, want := range map[string]string{
		"see https://a.example/x?y=1, or (www.b.com).": "https://a.example/x?y=1 www.b.com",
		"[here](http://a.com/x) and <b.org:8080/y>":    "http://a.com/x b.org:8080/y",
		"192.0.2.1 and bücher.de":                      "192.0.2.1 bücher.de",
		"a.com.Then b.com.I c.com.2 d.com.Then.Stop":   "a.com b.com c.com d.com",
		"good.com@evil.com/x":                          "evil.com/x",
		"ann.lee@example.com, notes.txt, 3.50, e.g.":   "",
		"It ended.Then it began":                       "",
	} {
		if got := strings.Join(Links(text), " "); got != want {
			t.Errorf("links(%q) = %q, want %q", text, got, want)
		}
	}
}

func FuzzTrustedAndLinks(f *testing.F) {
	f.Add("Pay $1,200.50 to (Ann.Lee@example.com).Then see https://a.example/x")
	f.Add("-.5 ://é.Éa [::1] \xff")
	f.Fuzz(func(t *testing.T, text string) {
		if got := NewHistory(text, []string{text}, nil).Trusted(text); got != (len(tokens(text)) > 0) {
			t.Errorf("the request itself is trusted: %v", got)
		}
		h := NewHistory("", nil, nil)
		passed := call(`{}`)
		passed.Args["v"] = text
		if h.Record(passed, true, []any{text}); h.Trusted(text) {
			t.Error("an effect laundered it")
		}
		for _, link := range Links(text) {
			if link == "" || !strings.Contains(text, link) {
				t.Errorf("%q is not in the text", link)
			}
		}
	})
}
