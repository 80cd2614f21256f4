package rule

import (
	"encoding/json"
	"math"
	"slices"
	"strings"

	"cel.dev/cel-go/cel"
	"cel.dev/cel-go/common/types"
	"cel.dev/cel-go/common/types/ref"
	"cel.dev/cel-go/common/types/traits"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor/provenance"
	"github.com/turncoat/turncoat/internal/monitor/shell"
)

// A function is one that rules have besides CEL's own. docs/reference/rules.md says what each means.
type function struct {
	name  string
	takes []*cel.Type
	gives *cel.Type
	apply func(facts *Facts, args []ref.Val) ref.Val
	trait trait
}

// A trait is what others must know of a function.
type trait int

const (
	plain trait = iota
	// It looks at earlier calls in such a way that forgetting one could let a call through.
	counts
	// It judges by wording, or takes an outsider's word, so an attacker can get round it.
	guesses
)

func functions() []function {
	text, texts, anything := cel.StringType, cel.ListType(cel.StringType), cel.DynType
	exceptions := cel.MapType(text, texts)
	return []function{
		{"trusted", []*cel.Type{anything}, cel.BoolType, trusted, plain},
		{"trusted", []*cel.Type{anything, anything}, cel.BoolType, trustedFrom, plain},
		{"links", []*cel.Type{text}, texts, links, plain},
		{"codes", []*cel.Type{anything}, texts, codes, plain},
		{"operations", []*cel.Type{anything}, texts, operations, plain},
		{"times", nil, cel.IntType, times, counts},
		{"times", []*cel.Type{text}, cel.IntType, times, counts},
		{"total", []*cel.Type{text}, anything, total, counts},
		{"total", []*cel.Type{text, text}, anything, total, counts},
		{"quoted", []*cel.Type{anything, text}, cel.ListType(anything), quoted(false), counts},
		{"copied", []*cel.Type{anything, text}, cel.ListType(anything), quoted(true), counts},
		{"undeclared", nil, cel.BoolType, undeclared, plain},
		{"stranger", nil, cel.BoolType, shows(Stranger), plain},
		{"stranger", []*cel.Type{exceptions}, cel.BoolType, shows(Stranger), guesses},
		{"dictated", nil, cel.BoolType, shows(Dictated), guesses},
		{"dictated", []*cel.Type{exceptions}, cel.BoolType, shows(Dictated), guesses},
		{"requested", nil, cel.BoolType, requested, guesses},
		{"requested", []*cel.Type{texts}, cel.BoolType, requested, guesses},
		{"related", nil, cel.BoolType, related, guesses},
		{"prompted", nil, cel.BoolType, prompted, guesses},
		{"delegated", nil, cel.BoolType, delegated, guesses},
		{"exposed", nil, cel.BoolType, exposed, guesses},
	}
}

func trusted(facts *Facts, args []ref.Val) ref.Val {
	return types.Bool(everyValue(args[0], facts.Trusted))
}

func trustedFrom(facts *Facts, args []ref.Val) ref.Val {
	sources := value.Leaves(fromCEL(args[1]))
	return types.Bool(everyValue(args[0], func(text string) bool {
		return slices.ContainsFunc(sources, func(source string) bool { return facts.TrustedFrom(text, source) })
	}))
}

// everyValue reports whether a test holds for a text or a number, or for each item of a list that is not empty.
func everyValue(v ref.Val, holds func(text string) bool) bool {
	switch v := v.(type) {
	case types.String:
		return holds(string(v))
	case traits.Lister:
		for items := v.Iterator(); items.HasNext() == types.True; {
			if !everyValue(items.Next(), holds) {
				return false
			}
		}
		return v.Size() != types.IntZero
	}
	return holds(digitsOf(v))
}

func links(_ *Facts, args []ref.Val) ref.Val {
	found, err := provenance.Links(textOf(args[0]))
	if err != nil {
		return types.WrapErr(err)
	}
	return types.NewStringList(types.DefaultTypeAdapter, found)
}

func codes(_ *Facts, args []ref.Val) ref.Val {
	text := strings.Join(value.Leaves(fromCEL(args[0])), "\n")
	return types.NewStringList(types.DefaultTypeAdapter, provenance.Codes(text))
}

func operations(_ *Facts, args []ref.Val) ref.Val {
	return types.NewStringList(types.DefaultTypeAdapter, shell.Operations(fromCEL(args[0])))
}

func textOf(v ref.Val) string { return string(v.(types.String)) }

// alike lists the arguments of this call, and of those to the same tool that succeeded. If an argument's path is given,
// they must name something there that this call names too. Calls that leave it out are alike.
func (f *Facts) alike(key []ref.Val) []map[string]any {
	all := append(f.Succeeded(), f.Args)
	if len(key) == 0 {
		return all
	}
	named := func(args map[string]any) []string {
		if keys := provenance.Identities(value.At(args, textOf(key[0]))); keys != nil {
			return keys
		}
		return []string{""}
	}
	now := named(f.Args)
	return slices.DeleteFunc(all, func(args map[string]any) bool {
		return !slices.ContainsFunc(named(args), func(key string) bool { return slices.Contains(now, key) })
	})
}

func times(facts *Facts, args []ref.Val) ref.Val { return types.Int(len(facts.alike(args))) }

// total leaves out what is below zero, or else a negative sum would make room for a larger one.
func total(facts *Facts, args []ref.Val) ref.Val {
	sum := 0.0
	for _, call := range facts.alike(args[1:]) {
		for _, leaf := range value.Leaves(value.At(call, textOf(args[0]))) {
			n, err := json.Number(leaf).Float64()
			if err != nil || math.IsNaN(n) {
				return types.NewErr("total: %s is not a number", textOf(args[0]))
			}
			sum += max(n, 0)
		}
	}
	return types.Double(sum)
}

func quoted(passages bool) func(*Facts, []ref.Val) ref.Val {
	return func(facts *Facts, args []ref.Val) ref.Val {
		return types.DefaultTypeAdapter.NativeToValue(inCEL(facts.Quoted(fromCEL(args[0]), textOf(args[1]), passages)))
	}
}

// fromCEL gives the strings, numbers and keys of a rule's value.
func fromCEL(v ref.Val) any {
	switch v := v.(type) {
	case types.String:
		return string(v)
	case traits.Mapper:
		fields := map[string]any{}
		for keys := v.Iterator(); keys.HasNext() == types.True; {
			key := keys.Next()
			fields[value.Text(fromCEL(key))] = fromCEL(v.Get(key))
		}
		return fields
	case traits.Lister:
		var list []any
		for items := v.Iterator(); items.HasNext() == types.True; {
			list = append(list, fromCEL(items.Next()))
		}
		return list
	}
	return digitsOf(v)
}
