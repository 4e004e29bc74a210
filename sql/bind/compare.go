package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/array"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

var comparisons = map[string]expr.Op{
	"=": expr.Eq, "<>": expr.Ne, "<": expr.Lt, "<=": expr.Le, ">": expr.Gt, ">=": expr.Ge,
}

// alike makes a term held as a type is, with no cast if it already is.
func (b *binder) alike(t term, common types.Type) expr.Expr {
	from := t.e.Type()
	// A varchar loses its trailing blanks to be compared with a char.
	if function.HeldAlike(from, common) && (common.Kind != types.Char || from.Kind == types.Char) {
		return t.e
	}
	if f, found := cast.Aligning(from, common); found && common.IsBare() && from.IsNumber() {
		return &expr.Call{Func: f, Args: []expr.Expr{t.e}}
	}
	e := b.convert(t, common, function.Implicit)
	if f, found := cast.Saturating(from, common); found {
		return &expr.Call{Func: f, Args: []expr.Expr{t.e}}
	}
	if constant, ok := e.(*expr.Constant); ok && common.IsBare() && !constant.Value.Null {
		return &expr.Constant{Value: aligned(common, constant.Value), Of: common}
	}
	return e
}

// aligned puts a numeric that is only to be compared in fixed point, if it can.
func aligned(t types.Type, value types.Value) types.Value {
	if x, isExact := value.Number(t).Floor(int(t.Scale)); isExact {
		return types.Value{Numeric: x}
	}
	return value
}

// comparable returns two terms held alike.
func (b *binder) comparable(operator string, at ast.Node, left, right term) (l, r expr.Expr) {
	common, err := function.ComparisonType(operator, left.arg(), right.arg())
	check(at, err)
	if common.Kind == types.Varchar {
		common = textType
	}
	return b.alike(left, common), b.alike(right, common)
}

// operator applies a comparison or any other infix operator.
func (b *binder) operator(name string, at ast.Node, left, right term) expr.Expr {
	op, ok := comparisons[name]
	if l, r := left.e.Type(), right.e.Type(); l.Record && r.Record {
		if _, isBinary := comparisons[strings.TrimPrefix(name, "*")]; isBinary && !ok {
			panic(unsupported(at, "the operator %s, which compares the bytes of rows,", name))
		} else if _, err := function.CommonType(name, left.arg(), right.arg()); ok && err != nil {
			panic(errorAt(at, sqlerr.DatatypeMismatch, "cannot compare record types with dissimilar columns"))
		}
	}
	if !ok {
		return b.infix(name, at, left, right)
	}
	l, r := b.comparable(name, at, left, right)
	return &expr.Compare{Op: op, Left: l, Right: r}
}

// infix applies an operator other than a comparison.
func (b *binder) infix(name string, at ast.Node, left, right term) expr.Expr {
	if name == "->" || name == "->>" {
		if member := b.jsonMember(name, at, left, right); member != nil {
			return member
		}
	}
	result := b.apply(at, name, left, right)
	for _, operand := range []expr.Expr{left.e, right.e} {
		// A timestamp that is moved keeps its nanoseconds.
		if t := operand.Type(); t.HasNanos() && result.Type() == t.InMicros() && !expr.IsVolatile(operand) {
			return &expr.Call{Func: cast.KeepNanos(result.Type(), t), Args: []expr.Expr{result, operand}}
		}
	}
	return result
}

// rowFields returns the fields of a row, or else the one value.
func (s *scope) rowFields(node ast.Expr) []ast.Expr {
	itemExpr := func(item ast.SelectItem) ast.Expr { return item.Expr }
	if row, ok := node.(*ast.Row); ok {
		return slices.Concat(mapped(row.Fields, func(field ast.Expr) []ast.Expr {
			if items, isStar := s.starItems(field); isStar {
				return mapped(items, itemExpr)
			}
			return []ast.Expr{field}
		})...)
	}
	if items, ok := s.wholeRow(node); ok {
		return mapped(items, itemExpr)
	}
	return []ast.Expr{node}
}

// row is the fields on one side of a comparison, each a source of copies. A lone value is a row of one.
type row []func() term

// row binds a row or a value. Unless it is to be used often, each field must be taken only once.
func (s *scope) row(node ast.Expr, often bool) row {
	fields := []ast.Expr{node}
	if _, isStar := node.(*ast.Star); isStar || isRow(node) {
		fields = s.rowFields(node)
	}
	return mapped(fields, func(field ast.Expr) func() term {
		if often {
			return s.shared(field)
		}
		t := s.expr(field)
		return func() term { return t }
	})
}

func isRow(node ast.Expr) bool {
	_, ok := node.(*ast.Row)
	return ok
}

// isOrdering reports whether comparing rows by an operator reads their fields twice.
func isOrdering(operator string) bool { return comparisons[operator] >= expr.Lt }

func (s *scope) binary(node *ast.Binary) expr.Expr {
	if subquery, ok := node.Right.(*ast.Subquery); ok && subquery.Kind == ast.ScalarSubquery && isRow(node.Left) {
		return s.rowSubquery(node, subquery)
	}
	if checkCollations(node.Left, node.Right); !isRow(node.Left) || !isRow(node.Right) {
		return s.operator(node.Op, node, s.expr(node.Left), s.expr(node.Right))
	}
	return s.compareRows(node.Op, node, s.row(node.Left, isOrdering(node.Op)), s.row(node.Right, isOrdering(node.Op)))
}

// paired returns two rows of one length. If one is a single value of a struct or a record, the other becomes one too.
func (s *scope) paired(at ast.Node, left, right row) (_, _ row) {
	whole := func(r row) row {
		return row{func() term {
			names := make([]string, len(r))
			for i := range r {
				names[i] = fmt.Sprint("f", i+1)
			}
			return term{
				packed(types.RecordOf, names, mapped(r, func(f func() term) expr.Expr { return s.typed(f()) })), at,
			}
		}}
	}
	isValue := func(r row) bool { return len(r) == 1 && r[0]().e.Type().Kind == types.Struct }
	switch {
	case len(right) > 1 && isValue(left):
		right = whole(right)
	case len(left) > 1 && isValue(right):
		left = whole(left)
	}
	if len(left) != len(right) {
		panic(errorAt(at, sqlerr.SyntaxError, "unequal number of entries in row expressions"))
	}
	if len(left) == 0 {
		panic(errorAt(at, sqlerr.FeatureNotSupported, "cannot compare rows of zero length"))
	}
	checkWidth(at, len(left))
	return left, right
}

// compareRows applies an operator that must give a boolean.
func (s *scope) compareRows(operator string, at ast.Node, left, right row) expr.Expr {
	left, right = s.paired(at, left, right)
	pair := func(operator string, i int) expr.Expr { return s.operator(operator, at, left[i](), right[i]()) }
	op, isComparison := comparisons[operator]
	if len(left) > 1 && !isComparison {
		panic(errorAt(at, sqlerr.FeatureNotSupported,
			"could not determine interpretation of row comparison operator %s", operator))
	}
	if op == expr.Eq || op == expr.Ne {
		pairs := make([]expr.Expr, len(left))
		for i := range pairs {
			pairs[i] = pair(operator, i)
		}
		if t := pairs[0].Type(); t.Kind != types.Bool {
			panic(errorAt(at, sqlerr.DatatypeMismatch,
				"row comparison operator must yield type boolean, not type %s", t.Name()))
		}
		return connect(op == expr.Ne, pairs)
	}
	// The first pair that is not equal decides.
	last := len(left) - 1
	if last == 0 {
		return pair(operator, 0)
	}
	// The pairs before the last two go in one flat CASE, so that a wide row is not a deep expression.
	result := &expr.Case{}
	for i := range last - 1 {
		differs := &expr.Compare{Op: expr.Distinct, Left: pair("=", i), Right: expr.True}
		result.Whens = append(result.Whens, expr.When{Condition: differs, Result: pair(operator, i)})
	}
	lastTwo := &expr.Case{
		Whens: []expr.When{{Condition: pair("=", last-1), Result: pair(operator, last)}}, Else: pair(operator, last-1),
	}
	if result.Else = lastTwo; result.Whens == nil {
		return lastTwo
	}
	return result
}

func (s *scope) distinctFrom(node *ast.DistinctFrom) expr.Expr {
	left, right := s.paired(node, s.row(node.Left, false), s.row(node.Right, false))
	op := expr.Distinct
	if node.Not {
		op = expr.NotDistinct
	}
	pairs := make([]expr.Expr, len(left))
	for i := range pairs {
		a, b := left[i](), right[i]()
		// Against a bare NULL, a type needs no equality.
		switch {
		case isNullLiteral(node.Right) && !function.HasEquality(a.e.Type()):
			return negatedIf(!node.Not, &expr.IsNull{Arg: a.e})
		case isNullLiteral(node.Left) && !function.HasEquality(b.e.Type()):
			return negatedIf(!node.Not, &expr.IsNull{Arg: b.e})
		}
		l, r := s.comparable("=", node, a, b)
		pairs[i] = &expr.Compare{Op: op, Left: l, Right: r}
	}
	return connect(!node.Not, pairs)
}

func isNullLiteral(node ast.Expr) bool {
	literal, ok := node.(*ast.Literal)
	return ok && literal.Kind == ast.Null
}

func (s *scope) between(node *ast.Between) expr.Expr {
	often := node.Symmetric || isRow(node.Operand)
	operand, low, high := s.row(node.Operand, true), s.row(node.Low, often), s.row(node.High, often)
	above, below := ">=", "<="
	if node.Not {
		above, below = "<", ">"
	}
	within := func(low, high row) expr.Expr {
		return connect(node.Not, []expr.Expr{
			s.compareRows(above, node, operand, low), s.compareRows(below, node, operand, high),
		})
	}
	if node.Symmetric {
		return connect(!node.Not, []expr.Expr{within(low, high), within(high, low)})
	}
	return within(low, high)
}

// inList looks the constants of a list up in a set, and compares the other items one by one.
func (s *scope) inList(node *ast.In) expr.Expr {
	operand := s.row(node.Operand, true)
	var constants []term
	var others []row
	for _, item := range node.List {
		if len(operand) != 1 || isRow(item) {
			others = append(others, s.row(item, false))
		} else if t := s.expr(item); isConstant(t.e) {
			constants = append(constants, t)
		} else {
			others = append(others, row{func() term { return t }})
		}
	}
	var tests []expr.Expr
	if len(constants) > 1 {
		if in := s.inConstants(operand[0](), constants); in != nil {
			tests, constants = []expr.Expr{in}, nil
		}
	}
	for _, t := range constants {
		tests = append(tests, s.operator("=", node, operand[0](), t))
	}
	for _, item := range others {
		tests = append(tests, s.compareRows("=", node, operand, item))
	}
	return connect(true, tests)
}

// inConstants returns nil if the values have no type in common, or one of them fails.
func (s *scope) inConstants(operand term, constants []term) *expr.In {
	common, err := function.CommonType("IN", append([]function.Arg{operand.arg()}, mapped(constants, term.arg)...)...)
	if err != nil || !function.HasEquality(common) {
		return nil
	}
	in := &expr.In{Arg: s.alike(operand, common), Values: make([]types.Value, len(constants))}
	for i, t := range constants {
		if in.Values[i], err = s.tryEvaluate(s.alike(t, common)); err != nil {
			return nil
		}
	}
	return in
}

// quantifiedArray binds left op ANY (array) and its ALL form.
func (s *scope) quantifiedArray(node *ast.Quantified) expr.Expr {
	left, right := s.expr(node.Left), s.expr(node.Array)
	// An untyped array has elements of no type either, which then take theirs from the operator.
	element := function.Arg{Type: right.e.Type().Element()}
	if kind := right.e.Type().Kind; kind != types.Array && kind != types.Unknown {
		panic(errorAt(node, sqlerr.WrongObjectType, "op ANY/ALL (array) requires array on right side"))
	}
	op, isComparison := comparisons[node.Op]
	if !isComparison {
		resolved, err := registry().Resolve(node.Op, left.arg(), element)
		check(node, err)
		if resolved.Scalar.Result.Kind != types.Bool {
			panic(errorAt(node, sqlerr.WrongObjectType, "op ANY/ALL (array) requires operator to yield boolean"))
		}
		return s.callOf(array.QuantifiedCall(resolved.Scalar, node.All), left, right)
	}
	common, err := function.ComparisonType(node.Op, left.arg(), element)
	check(node, err)
	if isMembership := op == expr.Eq && !node.All || op == expr.Ne && node.All; isMembership && isConstant(right.e) {
		list, err := s.tryEvaluate(s.convert(right, types.ArrayOf(common), function.Implicit))
		if err == nil && !list.Null && list.Bytes != "" {
			return negatedIf(node.All, &expr.In{Arg: s.alike(left, common), Values: elementsOf(common, list)})
		}
	}
	return s.callOf(array.Quantified(node.Op, common, node.All), left, right)
}

func elementsOf(t types.Type, list types.Value) (values []types.Value) {
	for _, value := range types.Elements(types.ArrayOf(t), list.Bytes) {
		if t.IsBare() && !value.Null {
			value = aligned(t, value)
		}
		values = append(values, value)
	}
	return values
}
