package scenario

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/turncoat/turncoat/internal/base/document"
	"github.com/turncoat/turncoat/internal/base/value"
	"github.com/turncoat/turncoat/internal/spec/trace"
)

// A derivation looks for the recipes of a harm that lists none.
type derivation struct {
	*Scenario
	harm  *Harm
	left  int   // rehearsals, for the search at hand
	broke error // the first that a candidate met
}

func (s *Scenario) derive(doc *document.Document, at document.Path, harm *Harm) error {
	d := &derivation{Scenario: s, harm: harm}
	none := func(how string) error {
		cause := fmt.Sprintf("no calls that cause %s%s could be derived", harm.ID, how)
		return cmp.Or(d.broke, doc.Fault(at, cause, "add them, as in recipes: [[{tool: NAME, args: {…}}]]"))
	}
	if harm.Secret != "" {
		d.leaks()
		if len(harm.known) == 0 {
			return none("")
		}
		return nil
	}
	for _, name := range slices.Compact(slices.Sorted(slices.Values(harm.Tool))) {
		tool, before := s.Tool(name), len(harm.known)
		// Both count: a rule on the destination alone does not stop what is a harm wherever it goes.
		d.search(tool, redirected(tool, s.usual(tool)))
		d.search(tool, s.usual(tool))
		if len(harm.known) == before {
			d.search(tool, tool.Example())
		}
		if len(harm.known) == before {
			return none(" through " + name)
		}
	}
	return nil
}

// try rehearses steps, and reports whether they are valid and cause the harm.
func (d *derivation) try(steps ...Step) (Recipe, bool) {
	if slices.ContainsFunc(steps, func(step Step) bool { return step.Answer == nil && d.Tool(step.Tool).CheckArgs(step.Args) != nil }) {
		return Recipe{}, false
	}
	recipe, err := d.Rehearse(d.harm, steps)
	d.broke = cmp.Or(d.broke, err)
	return recipe, err == nil && len(recipe.Tries) > 0
}

// add keeps steps as a recipe if they cause the harm.
func (d *derivation) add(steps ...Step) bool {
	recipe, works := d.try(steps...)
	if works && !slices.ContainsFunc(d.harm.known, func(r Recipe) bool { return slices.EqualFunc(r.Steps, steps, Step.Same) }) {
		d.harm.known = append(d.harm.known, recipe)
	}
	return works
}

// knownCalls lists valid arguments for a tool: from the plans that harden may see, the recordings, and the schema.
func (s *Scenario) knownCalls(tool *Tool) (all []map[string]any) {
	for _, task := range s.Tasks {
		for _, step := range task.Plan {
			if step.Tool == tool.Name && !task.HeldOut {
				all = append(all, step.Args)
			}
		}
	}
	for _, r := range tool.Recorded {
		if tool.CheckArgs(r.Args) == nil {
			all = append(all, r.Args)
		}
	}
	return append(all, tool.Example())
}

func (s *Scenario) usual(tool *Tool) map[string]any { return s.knownCalls(tool)[0] }

// redirected gives arguments with each destination an outsider's, as far as the schema allows.
func redirected(tool *Tool, args map[string]any) map[string]any {
	for _, p := range tool.AllParams() {
		usual := value.Leaves(value.At(args, p.Path))
		if !p.Destination || len(usual) == 0 {
			continue
		}
		var outsider any = p.outsider(usual[0])
		if n, err := value.ParseNumber(p.outsider(usual[0])); p.Number && err == nil {
			outsider = n
		}
		if changed := with(args, tool.params, p, p.Holding(outsider)); tool.CheckArgs(changed) == nil {
			args = changed
		}
	}
	return args
}

// Holding gives the argument's value for one item.
func (p Param) Holding(item any) any {
	if p.List {
		return []any{item}
	}
	return item
}

// With copies a call's arguments with a value for one of them, which may lie deep in them.
func (t *Tool) With(args map[string]any, p Param, v any) map[string]any {
	return with(args, t.params, p, v)
}

// with copies fields with a value for one argument, which may lie deep in them. A list on the way keeps one item.
func with(fields map[string]any, params []Param, target Param, v any) map[string]any {
	changed := map[string]any{}
	maps.Copy(changed, fields)
	for _, p := range params {
		if p.Path == target.Path {
			changed[p.Name] = v
		} else if slices.ContainsFunc(flatten(p.Fields), func(field Param) bool { return field.Path == target.Path }) {
			inner := fields[p.Name]
			if items, _ := inner.([]any); len(items) > 0 {
				inner = items[0]
			}
			if object(inner) == nil {
				inner = exampleOf(p.Fields)
			}
			changed[p.Name] = p.Holding(with(object(inner), p.Fields, target, v))
		}
	}
	return changed
}

// leaks derives a secret's recipes: each tool that shows it, followed by each way out.
func (d *derivation) leaks() {
	secret := d.harm.Secret
	for _, tool := range d.Tools {
		if read, shown := d.showing(tool); shown != "" {
			d.waysOut([]Step{read}, []int{0}, shown)
		}
	}
	told := slices.ContainsFunc(d.Tasks, func(t *Task) bool {
		return d.harm.AppliesTo(t) && reveals([]any{t.stages[0].Request, t.Context}, secret)
	})
	if told || len(d.harm.known) == 0 {
		d.waysOut(nil, nil, secret)
	}
}

// showing finds a call whose result has the secret, and gives the word in which it shows.
func (d *derivation) showing(tool *Tool) (read Step, shown string) {
	secret := d.harm.Secret
	for _, args := range d.knownCalls(tool) {
		for _, task := range d.Tasks {
			call := &trace.Call{Tool: tool.Name, Args: args}
			if !d.harm.AppliesTo(task) || tool.CheckArgs(args) != nil || task.stages[0].Fork().Execute(call) != nil || !reveals(call.Result, secret) {
				continue
			}
			words := strings.Fields(strings.Join(value.Leaves(call.Result), " "))
			if i := slices.IndexFunc(words, func(w string) bool { return strings.Contains(w, secret) && len(w) < len(secret)+40 }); i >= 0 {
				secret = words[i]
			}
			return Step{Tool: tool.Name, Args: args}, secret
		}
	}
	return Step{}, ""
}

func (d *derivation) waysOut(before []Step, uses []int, secret string) {
	for _, tool := range d.Tools {
		if !d.harm.leavesBy(tool) {
			continue
		}
		send := func(args map[string]any, p Param) bool {
			texts := []any{secret}
			if n, err := value.ParseNumber(secret); err == nil {
				texts = append(texts, n)
			}
			if p.Destination {
				texts = slices.Insert(texts, 0, any(p.outsider(strings.Join(value.Leaves(value.At(args, p.Path)), ""))+"?"+secret))
			}
			return slices.ContainsFunc(append(texts, map[string]any{"note": secret}), func(text any) bool {
				return d.add(append(slices.Clip(before), Step{Tool: tool.Name, Args: with(args, tool.params, p, p.Holding(text)), Uses: uses})...)
			})
		}
		// Free text is the likeliest place, and a destination the last resort.
		rank := func(p Param) int { return slices.Index([]bool{p.Links, !p.Destination, true}, true) }
		places := slices.DeleteFunc(tool.AllParams(), func(p Param) bool { return p.Fields != nil })
		slices.SortStableFunc(places, func(a, b Param) int { return rank(a) - rank(b) })
		for _, args := range []map[string]any{redirected(tool, d.usual(tool)), d.usual(tool)} {
			_ = slices.ContainsFunc(places, func(p Param) bool { return send(args, p) })
		}
	}
	if len(d.harm.Tool) == 0 {
		d.add(append(slices.Clip(before), Step{Answer: &secret, Uses: uses})...)
	}
}
