package fit

import (
	"fmt"
	"strings"

	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/monitor/rule"
	"github.com/turncoat/turncoat/internal/sim/scenario"
)

// anyArgument gives the condition that one of an object's fields, or a field within those, is given and meets its own.
// own gets the field's name in CEL, and gives "" if it has no condition.
func anyArgument(object string, params []scenario.Param, own func(arg string, p scenario.Param) string) string {
	var conditions []string
	for _, p := range params {
		arg, present := rule.Select(object, p.Name)
		for _, condition := range []string{own(arg, p), anyField(arg, p, own)} {
			if condition == "" {
				continue
			}
			if p.Optional || p.Nullable {
				condition = fmt.Sprintf("%s && %s != null && %s", present, arg, condition)
			}
			conditions = append(conditions, condition)
		}
	}
	return strings.Join(conditions, " || ")
}

func anyField(arg string, p scenario.Param, own func(arg string, p scenario.Param) string) string {
	object := arg
	if p.List {
		object = strings.Repeat("x", 1+strings.Count(p.Path, "."))
	}
	condition := anyArgument(object, p.Fields, own)
	switch {
	case condition == "":
		return ""
	case p.List:
		return fmt.Sprintf("%s.exists(%s, %s)", arg, object, condition)
	}
	return "(" + condition + ")"
}

// valuesOf lists what some calls gave for an argument.
func valuesOf(uses []use, p scenario.Param) []any {
	var values []any
	for _, u := range uses {
		values = append(values, value.At(u.args, p.Path)...)
	}
	return where(values, func(v any) bool { return v != nil })
}
