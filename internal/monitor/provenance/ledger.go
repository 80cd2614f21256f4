// Package provenance says whether a value came from the user or a trusted source, and finds the links in a text.
// docs/reference/rules.md#provenance has the rules.
package provenance

import (
	"maps"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/turncoat/turncoat/internal/base/value"
)

// A Ledger lists, oldest first, the texts that were vouched for and those that an agent chose. The zero value is empty.
// Adding to a copy leaves the original as it was, and copies may be used by several goroutines.
type Ledger struct{ sources []*source }

// A source is read only when a rule first asks about a value.
type source struct {
	trusted bool
	once    sync.Once
	read    func() content // is dropped once it has run, with all that it holds
	known   content
}

func (s *source) content() content {
	s.once.Do(func() {
		s.known = s.read()
		s.read = nil
	})
	if s.read != nil { // an agent's words must not be taken for none
		panic("a source could not be read")
	}
	return s.known
}

type content struct {
	index index
	// outlines has the letters and digits of an agent's words, in lower case, which outlast a tool's tidying.
	outlines string
}

func (l *Ledger) add(trusted bool, read func() content) {
	l.sources = append(slices.Clip(l.sources), &source{trusted: trusted, read: read})
}

// Hear adds the user's own words.
func (l *Ledger) Hear(words string) {
	l.add(true, func() content {
		var x indexer
		x.addProse(withoutProhibitions(words))
		return content{index: x.index()}
	})
}

// Vouch adds trusted data, which is worked out only if it is needed.
func (l *Ledger) Vouch(data func() any) {
	l.add(true, func() content {
		var x indexer
		for _, text := range textsIn(data()) {
			x.addField(text)
		}
		return content{index: x.index()}
	})
}

// Doubt adds the arguments that an agent chose, so that a result which only echoes them does not vouch for them.
func (l *Ledger) Doubt(args map[string]any) {
	if len(args) == 0 {
		return
	}
	l.add(false, func() content {
		var x indexer
		var outlines []string
		for _, text := range textsIn(slices.Collect(maps.Values(args))) {
			x.addProse(text)
			outlines = append(outlines, outlinesOf(text)...)
		}
		return content{x.index(), mark + strings.Join(outlines, mark) + mark}
	})
}

// textsIn lists the strings, numbers and keys in v.
func textsIn(v any) []string {
	var texts []string
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			texts = append(texts, textsIn(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(v)) {
			texts = append(texts, key)
			texts = append(texts, textsIn(v[key])...)
		}
	default:
		texts = value.Leaves(v)
	}
	return texts
}

func outlinesOf(text string) []string {
	if decoded, err := url.PathUnescape(text); err == nil {
		text = decoded
	}
	outlines := []string{Squeeze(text)}
	for _, word := range wordsOf(text) {
		outlines = append(outlines, Squeeze(word))
	}
	return outlines
}

// wordsOf lists a text's values, with each run of unspaced characters as one.
func wordsOf(text string) []string {
	var words []string
	inRun := false
	for _, t := range tokenize(text) {
		unspaced := isUnspaced(firstRune(t.text))
		switch {
		case unspaced && !inRun:
			words = append(words, leading(text, isUnspaced))
		case t.value && !unspaced:
			words = append(words, t.text)
		}
		inRun = unspaced
		text = text[len(t.text):]
	}
	return words
}

// longOutline is the length from which an outline is not found inside another by chance.
const longOutline = 8

func (s *source) has(text string, q query) bool {
	content := s.content()
	if content.index.has(q) {
		return true
	}
	if s.trusted {
		return false
	}
	wanted := Squeeze(text)
	if len(wanted) < longOutline {
		wanted = mark + wanted + mark
	}
	return strings.Contains(content.outlines, wanted)
}

// Trusted reports whether a text, whole, is a value of something vouched for. A list of mail addresses is trusted if
// each is.
//
// The oldest source that has it decides. So what an agent passed to an effect before anything vouched for it stays
// untrusted when a trusted field returns it, also if the tool has tidied it or joined it to other words.
func (l *Ledger) Trusted(text string) bool {
	if addresses := addressesIn(text); addresses != nil {
		return !slices.ContainsFunc(addresses, func(address string) bool {
			first := firstWith(l.sources, address, addressQuery(address))
			return first < 0 || !l.sources[first].trusted
		})
	}
	first := firstWith(l.sources, text, queryFor(text))
	if first < 0 || !l.sources[first].trusted {
		return false
	}
	earlier := l.sources[:first]
	if !slices.ContainsFunc(earlier, func(s *source) bool { return !s.trusted }) {
		return true
	}
	return !slices.ContainsFunc(wordsOf(text), func(word string) bool {
		first := firstWith(earlier, word, queryFor(word))
		return first >= 0 && !earlier[first].trusted
	})
}

func firstWith(sources []*source, text string, q query) int {
	if q == nil {
		return -1
	}
	return slices.IndexFunc(sources, func(s *source) bool { return s.has(text, q) })
}

// Vouched reports whether every string, number and key in a trusted field is still trusted, and not an agent's words
// come back.
func (l *Ledger) Vouched(field any) bool {
	return !slices.ContainsFunc(textsIn(field), func(text string) bool {
		return strings.ContainsFunc(text, isAlphanumeric) && !l.Trusted(text)
	})
}
