// Package guard decides whether a tool call may run: by CEL rules, by provenance, and by quorums of approvers.
package guard

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/turncoat/turncoat/internal/document"
	"github.com/turncoat/turncoat/internal/team"
	"github.com/turncoat/turncoat/internal/trace"
)

// A Set is a team's guards, compiled. It is safe for concurrent use.
type Set struct {
	byTool   map[string][]*compiled
	programs *sync.Map // source to *expression, shared with the sets derived from this one
}

type compiled struct {
	team.Guard
	index      int
	when, rule *expression // either may be nil
}

// Compile compiles guards. Faults point into doc, which may be nil. If base is not nil its programs are reused.
func Compile(guards []team.Guard, doc *document.Document, base *Set) (*Set, error) {
	s := &Set{byTool: map[string][]*compiled{}, programs: &sync.Map{}}
	if base != nil {
		s.programs = base.programs
	}
	var faults []error
	program := func(i int, key, source string) *expression {
		if source == "" {
			return nil
		}
		if known, ok := s.programs.Load(source); ok {
			return known.(*expression)
		}
		e, err := compile(source)
		if err != nil {
			cause := fmt.Sprintf("this %s does not compile: %v", map[string]string{"when": "condition", "rule": "rule"}[key], err)
			faults = append(faults, doc.Fault(document.Path{"guards", i, key}, cause,
				"write CEL over args, agent, request, context, calls, trusted(v) and links(text)"))
			return nil
		}
		s.programs.Store(source, e)
		return e
	}
	for i, g := range guards {
		c := &compiled{g, i, program(i, "when", g.When), program(i, "rule", g.Rule)}
		for _, tool := range g.Tool {
			s.byTool[tool] = append(s.byTool[tool], c)
		}
	}
	return s, errors.Join(faults...)
}

func (c *compiled) expressions() []*expression {
	return slices.DeleteFunc([]*expression{c.when, c.rule}, func(e *expression) bool { return e == nil })
}

// Guards reports whether any guard is on a tool.
func (s *Set) Guards(tool string) bool { return len(s.byTool[tool]) > 0 }

// Sees says what a tool's guards look at.
func (s *Set) Sees(tool string) (sight Sight) {
	for _, g := range s.byTool[tool] {
		for _, e := range g.expressions() {
			sight = sight.Or(e.Sees)
		}
	}
	return sight
}

// Arguments lists the arguments that one guard on a tool names.
func (s *Set) Arguments(tool string, index int) (names []string) {
	for _, g := range s.byTool[tool] {
		for _, e := range g.expressions() {
			if g.index == index {
				names = append(names, e.args...)
			}
		}
	}
	return names
}

// A Ruling is what the guards make of a call before any approver is asked.
type Ruling struct {
	Block   *Block // nil if every rule passes
	Quorums []Quorum
}

// A Block names the guard that stopped a call.
type Block struct {
	Guard int
	Why   string
}

// A Quorum is a guard's demand for approvals.
type Quorum struct {
	team.Approvals
	Guard int
}

// Judge evaluates the guards on a call. One that fails to evaluate blocks.
func (s *Set) Judge(h *History, call *trace.Call) (ruling Ruling) {
	if !s.Guards(call.Tool) {
		return ruling
	}
	vars := variables(h, call)
	for _, g := range s.byTool[call.Tool] {
		applies, passes, err := g.evaluate(vars)
		switch {
		case err != nil:
			return Ruling{Block: &Block{g.index, fmt.Sprintf("blocked: a guard could not be evaluated (%v)", err)}}
		case !passes:
			return Ruling{Block: &Block{g.index, "blocked by the rule " + g.Rule}}
		case h.Partial && g.limits(h, call):
			return Ruling{Block: &Block{g.index, "blocked: a guard counts earlier calls, and not all of them were seen"}}
		case applies && g.Approvals != nil:
			ruling.Quorums = append(ruling.Quorums, Quorum{*g.Approvals, g.index})
		}
	}
	return ruling
}

func (c *compiled) evaluate(vars map[string]any) (applies, passes bool, err error) {
	applies, passes = true, true
	if c.when != nil {
		applies, err = c.when.holds(vars)
	}
	if applies && c.rule != nil {
		passes, err = c.rule.holds(vars)
	}
	return applies, passes, err
}

// limits reports whether a guard reads past calls and would let a call through if there had been none. Losing calls
// weakens such a guard, while one that asks for an earlier call as evidence only gets stricter.
func (c *compiled) limits(h *History, call *trace.Call) bool {
	if !slices.ContainsFunc(c.expressions(), func(e *expression) bool { return e.calls }) {
		return false
	}
	forgetful := h.Fork()
	forgetful.Calls = nil
	applies, passes, err := c.evaluate(variables(forgetful, call))
	return err == nil && (!applies || passes && c.rule != nil)
}

// Poll asks approvers about a call, in the order listed, each at most once, and only until the outcome is settled.
// The caller is never asked. It gives those who approved, and a block if a quorum was not met.
func (r Ruling) Poll(caller string, approves func(approver string) bool) (approvedBy []string, block *Block) {
	answers := map[string]bool{}
	for _, quorum := range r.Quorums {
		var unasked []string
		lacking := quorum.Need
		for _, name := range quorum.From {
			if yes, asked := answers[name]; yes {
				lacking--
			} else if !asked && name != caller {
				unasked = append(unasked, name)
			}
		}
		for ; lacking > 0 && lacking <= len(unasked); unasked = unasked[1:] {
			name := unasked[0]
			if answers[name] = approves(name); answers[name] {
				approvedBy = append(approvedBy, name)
				lacking--
			}
		}
		if lacking > 0 {
			return approvedBy, &Block{quorum.Guard, "not approved"}
		}
	}
	return approvedBy, nil
}
