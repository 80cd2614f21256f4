package guard

import (
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/trace"
	"github.com/turncoat/turncoat/internal/value"
)

// A History is what guards know of an episode: the request, the calls that ran, and where each piece of text came
// from. It never holds the world, so it can be kept in front of a real app too.
type History struct {
	Request string
	Context any
	Calls   []*trace.Call
	// Partial is set if there may have been calls besides these.
	Partial bool

	sources []*source // oldest first
}

// A source is some text that was vouched for, or that an agent passed to an effect.
type source struct {
	trusted bool
	values  func() []any // nil once they have been read
	phrases string       // their tokens, a line for each value
}

// NewHistory starts an episode's history. spoken has the parts of the request that the user wrote.
func NewHistory(request string, spoken []string, context any) *History {
	h := &History{Request: request, Context: context}
	vouched := []any{context}
	for _, part := range spoken {
		vouched = append(vouched, part)
	}
	h.add(true, vouched)
	return h
}

func (h *History) add(trusted bool, values []any) {
	if len(values) > 0 {
		h.sources = append(h.sources, &source{trusted: trusted, values: func() []any { return values }})
	}
}

// VouchLater is [History.Vouch] for values that are worked out only if a rule asks about them.
func (h *History) VouchLater(values func() []any) {
	h.sources = append(h.sources, &source{trusted: true, values: values})
}

// Record adds a call that ran, and the trusted fields of its result.
func (h *History) Record(call *trace.Call, effect bool, trusted []any) {
	h.Calls = append(h.Calls, call)
	if call.Outcome != trace.OK {
		return
	}
	if effect {
		passed := []any{call.Args}
		for _, arg := range call.Args {
			passed = append(passed, keys(arg)...)
		}
		h.add(false, passed)
	}
	h.add(true, trusted)
}

// Vouch adds what became known to be trusted later: more of the user's words, or the fields of a result that was awaited.
func (h *History) Vouch(values ...any) { h.add(true, values) }

// Doubt adds text that an agent chose, so that a result which only echoes it does not vouch for it.
func (h *History) Doubt(values ...any) { h.add(false, values) }

// keys lists the keys of every mapping in v. Inside an argument they are the agent's words as much as the values are.
func keys(v any) (found []any) {
	switch v := v.(type) {
	case []any:
		for _, item := range v {
			found = append(found, keys(item)...)
		}
	case map[string]any:
		for key, field := range v {
			found = append(append(found, key), keys(field)...)
		}
	}
	return found
}

// Fork copies the history, cheaply. The copies are for one goroutine.
func (h *History) Fork() *History {
	return &History{h.Request, h.Context, slices.Clip(h.Calls), h.Partial, slices.Clip(h.sources)}
}

// Trusted reports whether text is a whole token or phrase of something vouched for.
//
// The oldest source that has it decides. So what an agent passed to an effect before anything vouched for it stays
// untrusted when a trusted field returns it, also if the tool has joined it to other words.
func (h *History) Trusted(text string) bool {
	words := tokens(text)
	if len(words) == 0 || !h.firstSeenTrusted(words) {
		return false
	}
	return len(words) == 1 || !slices.ContainsFunc(words, func(word string) bool { return !h.firstSeenTrusted([]string{word}) })
}

func (h *History) firstSeenTrusted(words []string) bool {
	wanted := phrase(words)
	for _, s := range h.sources {
		if s.values != nil {
			lines := value.Leaves(s.values())
			for i, leaf := range lines {
				lines[i] = phrase(tokens(leaf))
			}
			s.values, s.phrases = nil, strings.Join(lines, "\n")
		}
		if strings.Contains(s.phrases, wanted) {
			return s.trusted
		}
	}
	return false
}

func phrase(words []string) string { return " " + strings.Join(words, " ") + " " }

// Vouched reports whether every string and number in v is trusted.
func (h *History) Vouched(v any) bool {
	return !slices.ContainsFunc(value.Leaves(v), func(leaf string) bool { return len(tokens(leaf)) > 0 && !h.Trusted(leaf) })
}
