package scenario

import (
	"errors"
	"fmt"

	"go.starlark.net/starlark"
	"go.starlark.net/syntax"
)

// Starlark counts steps but not memory, and one step of +, * or range can ask for gigabytes. Those three are bounded
// here, by counts that are the same on every machine. Methods such as join and extend are not.
const (
	maxGrowth  = 256 << 20 // bytes that + and * may add in one call into a script
	maxIntBits = 1 << 16
	itemBytes  = 16
)

// No script can spell these names.
const addendName, factorName, grownKey = "$addend", "$factor", "grown"

var errTooLarge = errors.New("it builds too much")

// boundGrowth passes the right operand of each + and * in a script through a check, which it adds to builtins.
func boundGrowth(file *syntax.File, builtins starlark.StringDict) {
	builtins[addendName] = starlark.NewBuiltin("+", addend)
	builtins[factorName] = starlark.NewBuiltin("*", newFactor)
	builtins["range"] = starlark.NewBuiltin("range", boundedRange)
	checks := map[syntax.Token]string{syntax.PLUS: addendName, syntax.PLUS_EQ: addendName, syntax.STAR: factorName, syntax.STAR_EQ: factorName}
	wrap := func(op syntax.Token, at syntax.Position, operand *syntax.Expr) {
		if name, ok := checks[op]; ok {
			*operand = &syntax.CallExpr{Fn: &syntax.Ident{NamePos: at, Name: name}, Lparen: at, Args: []syntax.Expr{*operand}, Rparen: at}
		}
	}
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.BinaryExpr:
			wrap(node.Op, node.OpPos, &node.Y)
		case *syntax.AssignStmt:
			wrap(node.Op, node.OpPos, &node.RHS)
		}
		return true
	})
}

// grow charges a thread for some copies of v.
func grow(thread *starlark.Thread, v starlark.Value, copies float64) error {
	size := float64(max(starlark.Len(v), 0))
	if _, ok := v.(starlark.Iterable); ok {
		size *= itemBytes
	}
	if size == 0 || copies <= 0 {
		return nil
	}
	grown, _ := thread.Local(grownKey).(float64)
	if grown += size * copies; grown > maxGrowth {
		return fmt.Errorf("%w: the limit is %d MiB", errTooLarge, maxGrowth>>20)
	}
	thread.SetLocal(grownKey, grown)
	return nil
}

func addend(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return args[0], grow(thread, args[0], 1)
}

// A factor is the right operand of *. Starlark hands it the multiplication, so it sees both operands beforehand.
type factor struct {
	starlark.Value
	thread *starlark.Thread
}

func newFactor(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, _ []starlark.Tuple) (starlark.Value, error) {
	return factor{args[0], thread}, nil
}

// Binary implements [starlark.HasBinary].
func (f factor) Binary(op syntax.Token, left starlark.Value, _ starlark.Side) (starlark.Value, error) {
	x, leftIsInt := left.(starlark.Int)
	y, rightIsInt := f.Value.(starlark.Int)
	var err error
	switch {
	case leftIsInt && rightIsInt:
		if x.BigInt().BitLen()+y.BigInt().BitLen() > maxIntBits {
			err = fmt.Errorf("%w: the limit for a number is %d bits", errTooLarge, maxIntBits)
		}
	case leftIsInt:
		err = grow(f.thread, f.Value, float64(x.Float()))
	case rightIsInt:
		err = grow(f.thread, left, float64(y.Float()))
	}
	if err != nil {
		return nil, err
	}
	return starlark.Binary(op, left, f.Value)
}

func boundedRange(thread *starlark.Thread, _ *starlark.Builtin, args starlark.Tuple, kwargs []starlark.Tuple) (starlark.Value, error) {
	numbers, err := starlark.Call(thread, starlark.Universe["range"], args, kwargs)
	if err == nil && starlark.Len(numbers) > maxSteps {
		return nil, fmt.Errorf("%w: the limit for a range is %d numbers", errTooLarge, maxSteps)
	}
	return numbers, err
}
