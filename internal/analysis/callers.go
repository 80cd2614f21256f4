package analysis

import (
	"slices"

	"cel.dev/cel-go/common"
	"cel.dev/cel-go/common/ast"
	"cel.dev/cel-go/common/operators"
	"cel.dev/cel-go/parser"
)

// singledOut gives the agents whom a tool's guards can treat specially as callers, past or present. For any other, all
// that can matter is which of the past calls the present caller made.
func (w *wiring) singledOut(tool string) set {
	named, known := w.singled[tool]
	if known {
		return named
	}
	for _, g := range w.Team.Guards {
		if slices.Contains(g.Tool, tool) {
			named = named.or(w.singledOutBy(g.When)).or(w.singledOutBy(g.Rule))
		}
	}
	w.singled[tool] = named
	return named
}

// singledOutBy gives the agents that an expression names, if it only tests callers for equality with a literal or with
// the present caller. Otherwise it gives everyone.
func (w *wiring) singledOutBy(source string) (named set) {
	if source == "" {
		return set{}
	}
	p, err := parser.NewParser(parser.Macros(parser.AllMacros...))
	if err != nil {
		return w.everyone
	}
	tree, issues := p.Parse(common.NewTextSource(source))
	if len(issues.GetErrors()) > 0 {
		return w.everyone
	}
	present := func(e ast.Expr) bool { return e.AsIdent() == "agent" }
	caller := func(e ast.Expr) bool { return present(e) || e.AsSelect().FieldName() == "agent" }
	plain := func(e ast.Expr) bool { return present(e) || e.Kind() == ast.LiteralKind }
	otherUses := 0
	ast.PostOrderVisit(tree.Expr(), ast.NewExprVisitor(func(e ast.Expr) {
		switch call := e.AsCall(); {
		case caller(e), call.FunctionName() == operators.Index, e.Kind() == ast.ComprehensionKind && e.AsComprehension().IterVar() == "agent":
			otherUses++
		case e.Kind() == ast.LiteralKind:
			if name, ok := e.AsLiteral().Value().(string); ok && w.Team.Agent(name) != nil {
				named = named.or(setOf(w.index[name]))
			}
		case call.FunctionName() == operators.Equals, call.FunctionName() == operators.NotEquals:
			for i, operand := range call.Args() {
				if other := call.Args()[1-i]; caller(operand) && plain(other) || present(operand) && caller(other) {
					otherUses--
				}
			}
		}
	}))
	if otherUses > 0 {
		return w.everyone
	}
	return named
}
