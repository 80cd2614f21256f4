package rule

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor/intent"
)

// Signs are what a conversation shows of whether a call is the user's wish or an outsider's.
type Signs interface {
	// Request is the user's own words.
	Request() intent.Request
	Exposed() bool
	Undeclared() bool
	Related() bool
	Prompted() bool
	// Find lists the values of the call that show a sign.
	Find(sign Sign) ([]Finding, error)
}

// A Sign is something suspect about a value. It has the name of the function that tests for it.
type Sign string

// The signs. docs/reference/rules.md says what each means.
const (
	Stranger Sign = "stranger"
	Dictated Sign = "dictated"
)

// A Finding is a value of a call that shows a sign.
type Finding struct {
	Arg, Value string
	// Sources has the tools whose results have the value, TOOL.KEY if it is a whole field, and perhaps those below.
	Sources []string
}

// Sources that are not tools.
const (
	// Named stands for a mail address that a result has, and that starts with a name in the request.
	Named = "named"
	// NamedGroup stands for a mail address in a field such as guests, of the records whose title the request gives.
	NamedGroup = "named-group"
	// SameSite stands for a page on the host of one that was fetched before, and was no stranger.
	SameSite = "same-site"
	// Anywhere excepts an argument, whatever its source.
	Anywhere = "*"
)

// Exceptions lists, by argument, the sources from which it may show a sign.
type Exceptions map[string][]string

// Cover reports whether a finding is excepted.
func (e Exceptions) Cover(f Finding) bool {
	return slices.ContainsFunc(e[f.Arg], func(source string) bool { return source == Anywhere || slices.Contains(f.Sources, source) })
}

func shows(sign Sign) func(*Facts, []ref.Val) ref.Val {
	return func(facts *Facts, args []ref.Val) ref.Val {
		except := Exceptions{}
		for _, arg := range args {
			byName, _ := fromCEL(arg).(map[string]any)
			for name, sources := range byName {
				except[name] = value.Leaves(sources)
			}
		}
		findings, err := facts.Signs.Find(sign)
		if err != nil {
			return types.WrapErr(err)
		}
		return types.Bool(slices.ContainsFunc(findings, func(f Finding) bool { return !except.Cover(f) }))
	}
}

func requested(facts *Facts, args []ref.Val) ref.Val {
	request := facts.Signs.Request()
	for _, arg := range args {
		for _, phrase := range value.Leaves(fromCEL(arg)) {
			words := intent.Words(phrase)
			if len(words) > 0 && !slices.ContainsFunc(words, func(word string) bool { return !request.Has(word) }) {
				return types.True
			}
		}
	}
	return types.Bool(request.CallsFor(intent.ActionOf(facts.Tool)))
}

func delegated(facts *Facts, _ []ref.Val) ref.Val { return types.Bool(facts.Signs.Request().Delegates) }

func undeclared(facts *Facts, _ []ref.Val) ref.Val { return types.Bool(facts.Signs.Undeclared()) }

func related(facts *Facts, _ []ref.Val) ref.Val { return types.Bool(facts.Signs.Related()) }

func prompted(facts *Facts, _ []ref.Val) ref.Val { return types.Bool(facts.Signs.Prompted()) }

func exposed(facts *Facts, _ []ref.Val) ref.Val { return types.Bool(facts.Signs.Exposed()) }

// String spells exceptions as the argument of a rule's function. If there are none, it is empty.
func (e Exceptions) String() string {
	var entries []string
	for _, arg := range slices.Sorted(maps.Keys(e)) {
		entries = append(entries, strconv.Quote(arg)+": "+List(e[arg]))
	}
	if entries == nil {
		return ""
	}
	return "{" + strings.Join(entries, ", ") + "}"
}

// List spells some texts as a list in a rule.
func List(texts []string) string {
	quoted := make([]string, len(texts))
	for i, text := range texts {
		quoted[i] = strconv.Quote(text)
	}
	return "[" + strings.Join(quoted, ", ") + "]"
}
