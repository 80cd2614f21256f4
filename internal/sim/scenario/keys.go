package scenario

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/value"
)

// checkKeys refuses a key that the tool does not declare, at any depth. No guard looks at such a key, and yet the real
// tool may read it: many take payee.IBAN for payee.iban.
func (t *Tool) checkKeys(args map[string]any) error {
	for _, name := range slices.Sorted(maps.Keys(args)) {
		declared := slices.ContainsFunc(t.params, func(p Param) bool { return p.Name == name })
		isTwin := func(p Param) bool { return sameKey(p.Name, name) }
		if !declared && !t.open && (!t.Partial || slices.ContainsFunc(t.params, isTwin)) {
			return t.undeclared("", name, paramNames(t.params))
		}
	}
	if !slices.ContainsFunc(slices.Collect(maps.Values(args)), holdsObject) {
		return nil
	}
	return t.checkKeysIn(args, t.shape, "")
}

func (t *Tool) checkKeysIn(v, schema any, path string) error {
	if !holdsObject(v) {
		return nil
	}
	flat, _ := (&resolver{t.shape, maxShapes}).flat(schema, nil)
	if items, ok := v.([]any); ok {
		for i, item := range items {
			if err := t.checkKeysIn(item, itemSchema(flat, i), path); err != nil {
				return err
			}
		}
		return nil
	}
	properties := object(flat["properties"])
	known := slices.Sorted(maps.Keys(properties))
	// An object that declares nothing is free-form, and one may say itself that it takes more.
	open := len(known) == 0 || flat["patternProperties"] != nil || flat["additionalProperties"] != nil && flat["additionalProperties"] != false
	fields := object(v)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		fieldSchema, declared := properties[name]
		if !declared {
			if !open || slices.ContainsFunc(known, func(key string) bool { return sameKey(key, name) }) {
				return t.undeclared(path, name, known)
			}
			fieldSchema = flat["additionalProperties"]
		}
		if err := t.checkKeysIn(fields[name], fieldSchema, path+name+"."); err != nil {
			return err
		}
	}
	return nil
}

// TakesNothing reports whether any argument would be refused.
func (t *Tool) TakesNothing() bool { return len(t.params) == 0 && !t.open && !t.Partial }

func (t *Tool) undeclared(path, name string, known []string) error {
	if t.TakesNothing() {
		return fmt.Errorf("%s takes no arguments; call it with {}", t.Name)
	}
	return fmt.Errorf("%s has no argument %q; %s", t.Name, value.Clip(path+name, 60), document.Suggest(name, known))
}

func paramNames(params []Param) []string {
	var list []string
	for _, p := range params {
		list = append(list, p.Name)
	}
	return list
}

func holdsObject(v any) bool {
	if items, ok := v.([]any); ok {
		return slices.ContainsFunc(items, holdsObject)
	}
	_, ok := v.(map[string]any)
	return ok
}

func itemSchema(list map[string]any, i int) any {
	for _, key := range []string{"prefixItems", "items"} {
		if tuple, ok := list[key].([]any); ok && i < len(tuple) {
			return tuple[i]
		}
	}
	return list["items"]
}

var keySeparators = strings.NewReplacer("_", "", "-", "", " ", "")

// sameKey reports whether a lenient decoder could take two keys for one.
func sameKey(a, b string) bool {
	return strings.EqualFold(keySeparators.Replace(a), keySeparators.Replace(b))
}
