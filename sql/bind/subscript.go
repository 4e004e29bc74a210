package bind

import (
	"slices"

	arrays "github.com/stagecut/stagecut/internal/function/array"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/nested"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// subscript binds a run of subscripts, as in a[1][2].
func (s *scope) subscript(node *ast.Subscript) expr.Expr {
	run := []*ast.Subscript{node}
	for inner, ok := node.Operand.(*ast.Subscript); ok && inner.Continued; inner, ok = inner.Operand.(*ast.Subscript) {
		run = append(run, inner)
	}
	slices.Reverse(run)
	operand := s.expr(run[0].Operand)
	for len(run) > 0 {
		taken := 1
		switch t := operand.e.Type(); {
		case t.Kind == types.Array:
			// Further subscripts go into the elements if those take any, and are otherwise for further dimensions.
			if element := t.Element(); !element.IsNested() || element.Record {
				taken = len(run)
			}
			operand.e = s.arraySubscripts(run[:taken], operand)
		case t.Kind == types.Name && !run[0].Slice:
			operand.e = s.letterOf(operand, run[0])
		case t.Kind != types.JSONB && !t.ShowsAsJSON():
			panic(errorAt(operand.at, sqlerr.DatatypeMismatch,
				"cannot subscript type %s because it does not support subscripting", t.Name()))
		case run[0].Slice:
			panic(errorAt(run[0], sqlerr.DatatypeMismatch, "%s subscript does not support slices", t.Name()))
		default:
			operand.e = s.keySubscript(run[0], operand, s.expr(run[0].Low))
		}
		run = run[taken:]
	}
	return operand.e
}

// letterOf binds a subscript of a name, which is an array of "char" that counts from 0.
func (s *scope) letterOf(name term, node *ast.Subscript) expr.Expr {
	one := term{integer(1, intType), node}
	letter := s.apply(node, "substr", name, term{s.apply(node, "+", s.expr(node.Low), one), node}, one)
	return s.convert(term{letter, node}, types.Of(types.QuotedChar), function.Explicit)
}

func (s *scope) arraySubscripts(run []*ast.Subscript, array term) expr.Expr {
	name, bounds := s.subscriptsOf(run)
	return s.apply(run[0], name, append([]term{array}, bounds...)...)
}

// subscriptsOf returns the function that takes an element or a slice, and its arguments after the array.
func (s *scope) subscriptsOf(run []*ast.Subscript) (name string, terms []term) {
	if len(run) > types.MaxDimensions {
		panic(errorAt(run[0], sqlerr.ProgramLimitExceeded,
			"number of array dimensions (%d) exceeds the maximum allowed (%d)", len(run), types.MaxDimensions))
	}
	index := func(bound ast.Expr, absent int64) term {
		if bound == nil {
			return term{integer(absent, intType), run[0]}
		}
		t := s.expr(bound)
		if !function.CanCoerce(t.e.Type(), intType, function.Assignment) {
			panic(errorAt(bound, sqlerr.DatatypeMismatch, "array subscript must have type integer"))
		}
		return term{s.convert(t, intType, function.Assignment), bound}
	}
	name = "array_get"
	isSlice := slices.ContainsFunc(run, func(node *ast.Subscript) bool { return node.Slice })
	for _, node := range run {
		switch {
		case node.Slice:
			name, terms = "array_slice", append(terms, index(node.Low, arrays.NoLowerBound),
				index(node.High, arrays.NoUpperBound))
		case isSlice: // Beside a slice, [n] means [1:n].
			terms = append(terms, index(nil, 1), index(node.Low, 0))
		default:
			terms = append(terms, index(node.Low, 0))
		}
	}
	return name, terms
}

// keySubscript binds one step into a map, a struct or jsonb. There, unlike with ->, text can index an
// array, and a number name a field.
func (s *scope) keySubscript(node *ast.Subscript, operand, key term) expr.Expr {
	name, isConstant := key.e.(*expr.Constant)
	switch t, of := key.e.Type(), operand.e.Type().Kind; {
	case of == types.Map:
		return s.lookup(node, operand.e, key)
	case of == types.Struct && isConstant && !name.Value.Null && (t.Kind == types.Unknown || t.IsString()):
		return s.member(node, operand.e, name.Value.Bytes)
	case of == types.Struct:
		panic(errorAt(node.Low, sqlerr.DatatypeMismatch, "a struct's subscript must be the name of a field, in quotes"))
	case !function.CanCoerce(t, textType, function.Implicit) && !function.CanCoerce(t, intType, function.Implicit):
		panic(errorAt(node.Low, sqlerr.DatatypeMismatch, "subscript type %s is not supported", t.Name()).
			WithHint("jsonb subscript must be coercible to either integer or text."))
	}
	return s.apply(node, "jsonb_extract_path", operand, term{s.convert(key, textType, function.Explicit), node.Low})
}

// lookup binds m[key].
func (b *binder) lookup(at ast.Node, m expr.Expr, key term) expr.Expr {
	keyType, valueType := m.Type().KeyAndValue()
	common, err := function.ComparisonType("=", function.Arg{Type: keyType}, key.arg())
	check(at, err)
	if !function.HeldAlike(keyType, common) {
		m = b.convert(term{m, at}, types.MapOf(common, valueType), function.Implicit)
	}
	sought := b.alike(key, common)
	return &expr.Call{Func: nested.Lookup(m.Type(), sought.Type()), Args: []expr.Expr{m, sought}}
}
