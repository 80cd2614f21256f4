package value

import (
	"encoding/json"
	"math/big"
	"strings"

	"go.starlark.net/syntax"
)

// maxBrackets keeps a parser that recurses from nesting without end.
const maxBrackets = 10_000

// Loose reads the text of a real tool's result: JSON, or the way that Python prints a dict, a list or a dataclass.
// Anything else is itself.
func Loose(text string) any {
	trimmed := strings.TrimSpace(text)
	if v, err := Parse([]byte(trimmed)); err == nil && v != nil {
		return v
	}
	brackets := strings.Count(trimmed, "[") + strings.Count(trimmed, "{") + strings.Count(trimmed, "(")
	if brackets == 0 || brackets > maxBrackets || len(trimmed) > 1<<20 || !strings.ContainsAny(trimmed[len(trimmed)-1:], "]})") {
		return text
	}
	if expr, err := (&syntax.FileOptions{}).ParseExpr("", trimmed, 0); err == nil {
		if v, ok := literal(expr); ok {
			return v
		}
	}
	return text
}

// literal converts an expression that is only data. Nothing is evaluated.
func literal(expr syntax.Expr) (any, bool) {
	switch e := expr.(type) {
	case *syntax.ParenExpr:
		return literal(e.X)
	case *syntax.Ident:
		v, ok := map[string]any{"True": true, "False": false, "None": nil}[e.Name]
		return v, ok
	case *syntax.Literal:
		switch v := e.Value.(type) {
		case string:
			return v, true
		case float64:
			return Number(v), true
		case int64:
			return json.Number(big.NewInt(v).String()), true
		case *big.Int:
			return json.Number(v.String()), true
		}
	case *syntax.UnaryExpr:
		if digits, ok := e.X.(*syntax.Literal); ok && e.Op == syntax.MINUS {
			n, err := ParseNumber("-" + digits.Raw)
			return n, err == nil && digits.Token != syntax.STRING
		}
	case *syntax.ListExpr:
		return literals(e.List)
	case *syntax.TupleExpr:
		return literals(e.List)
	case *syntax.DictExpr:
		return entries(e.List)
	case *syntax.CallExpr:
		if _, named := e.Fn.(*syntax.Ident); named && len(e.Args) > 0 {
			return entries(e.Args)
		}
	}
	return nil, false
}

func literals(exprs []syntax.Expr) (any, bool) {
	items := make([]any, len(exprs))
	for i, expr := range exprs {
		var ok bool
		if items[i], ok = literal(expr); !ok {
			return nil, false
		}
	}
	return items, true
}

func entries(exprs []syntax.Expr) (any, bool) {
	fields := map[string]any{}
	for _, expr := range exprs {
		var key any
		var field syntax.Expr
		ok := false
		switch e := expr.(type) {
		case *syntax.DictEntry:
			key, ok = literal(e.Key)
			field = e.Value
		case *syntax.BinaryExpr:
			if name, named := e.X.(*syntax.Ident); named && e.Op == syntax.EQ {
				key, field, ok = name.Name, e.Y, true
			}
		}
		if ok {
			fields[Text(key)], ok = literal(field)
		}
		if !ok {
			return nil, false
		}
	}
	return fields, true
}
