package bind

import (
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// term is a bound expression with the node that it came from. Its type is Unknown
// only if it is a Constant: a string literal, NULL or a parameter.
type term struct {
	e  expr.Expr
	at ast.Node
}

func (t term) arg() function.Arg {
	arg := function.Arg{Type: t.e.Type()}
	if constant, ok := t.e.(*expr.Constant); ok {
		arg.Constant = &constant.Value
	} else if raises(t.e) {
		arg = function.Arg{Constant: &types.Value{Null: true}}
	}
	return arg
}

func sameTerm(a, b term) bool { return expr.Equal(a.e, b.e) }

func integer(n int64, t types.Type) *expr.Constant {
	return &expr.Constant{Value: types.Value{Int: n}, Of: t}
}

func text(s string) *expr.Constant { return &expr.Constant{Value: types.Value{Bytes: s}, Of: textType} }

// isConstant reports whether e can be computed while binding.
func isConstant(e expr.Expr) bool {
	return !expr.Any(e, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.Column, *logical.Subquery:
			return true
		case *expr.Call:
			return e.Func.Volatile
		}
		return false
	})
}

func (s *scope) expr(node ast.Expr) term {
	s.enter(node)
	defer s.leave()
	t := term{at: node}
	if s.block.clause.seesGroups && len(s.block.keys) > 0 {
		t.e = s.overGroups(node)
	} else {
		t.e = s.dispatch(node)
	}
	if s.typing != nil {
		s.typing.Own[node] = t.e.Type()
	}
	return t
}

func (s *scope) dispatch(node ast.Expr) expr.Expr {
	switch node := node.(type) {
	case *ast.Literal:
		return literal(node)
	case *ast.Param:
		return s.param(node)
	case *ast.ColumnRef:
		return s.columnRef(node)
	case *fieldRef:
		return s.shown(node.field, s.read(node.owner, node.field, node), node)
	case *cell:
		return s.cell(node)
	case *ast.Unary:
		return s.apply(node, node.Op, s.expr(node.Operand))
	case *ast.Binary:
		return s.binary(node)
	case *ast.Logical:
		name := "AND"
		if node.Or {
			name = "OR"
		}
		return connect(node.Or, mapped(node.Operands, func(operand ast.Expr) expr.Expr {
			return s.condition(operand, name)
		}))
	case *ast.Not:
		return &expr.Not{Arg: s.condition(node.Operand, "NOT")}
	case *ast.Is:
		return s.is(node)
	case *ast.DistinctFrom:
		return s.distinctFrom(node)
	case *ast.Between:
		return s.between(node)
	case *ast.In:
		return negatedIf(node.Not, s.inList(node))
	case *ast.Quantified:
		return s.quantified(node)
	case *ast.Subquery:
		return s.subquery(node)
	case *ast.Case:
		return s.caseExpr(node)
	case *ast.Cast:
		return s.cast(node)
	case *ast.Call:
		return s.call(node)
	case *ast.Array:
		return s.array(node)
	case *ast.Subscript:
		return s.subscript(node)
	case *ast.Field:
		return s.field(node)
	case *ast.Collate:
		return s.collate(node)
	case *ast.Default:
		panic(errorAt(node, sqlerr.SyntaxError, "DEFAULT is not allowed in this context"))
	case *ast.NamedArg:
		panic(errorAt(node, sqlerr.UndefinedFunction, "this function has no parameter %q", node.Name))
	case *ast.Row, *ast.Star:
		return s.rowValue(node)
	}
	panic(errorAt(node, sqlerr.SyntaxError, "a grouping set is allowed only in GROUP BY"))
}

func literal(node *ast.Literal) *expr.Constant {
	switch node.Kind {
	case ast.Null:
		return expr.Null(types.Of(types.Unknown))
	case ast.Bool:
		return &expr.Constant{Value: types.Value{Bool: node.Text == "true"}, Of: boolType}
	case ast.String:
		return &expr.Constant{Value: types.Value{Bytes: node.Text}}
	case ast.Integer:
		if n, err := strconv.ParseInt(node.Text, 10, 64); err == nil && n == int64(int32(n)) {
			return integer(n, intType)
		} else if err == nil {
			return integer(n, bigintType)
		}
	}
	n, err := types.ParseNumber(node.Text)
	check(node, err)
	t := types.TypeOfLiteral(n)
	return &expr.Constant{Value: n.Value(t), Of: t}
}

func (s *scope) param(node *ast.Param) expr.Expr {
	if len(s.inlined) > 0 {
		return s.argument(node)
	}
	known := min(len(s.ParamValues), len(s.ParamTypes))
	if s.Describe {
		known = maxParams
	}
	if node.Number < 1 || node.Number > known || s.viewDepth > 0 || s.block.clause.isStored {
		panic(errorAt(node, sqlerr.UndefinedParameter, "there is no parameter $%d", node.Number))
	}
	if missing := node.Number - len(s.inferred); missing > 0 {
		s.inferred = append(s.inferred, make([]types.Type, missing)...)
	}
	i := node.Number - 1
	s.paramReads++
	if s.paramsUsed[i] = true; s.Describe {
		return expr.Null(s.inferred[i])
	}
	value, t := s.ParamValues[i], s.ParamTypes[i]
	if s.Generic {
		s.refuseIfGeneric(t.Kind == types.Unknown || t.IsReg() || t.Element().IsReg())
		return &expr.Parameter{Number: node.Number, Of: t}
	}
	if !value.Null && (t.IsReg() || t.Element().IsReg()) {
		return s.lookedUp(string(types.AppendText(nil, t, value, nil)), node, t)
	}
	return &expr.Constant{Value: value, Of: t}
}

// paramTypes returns the types of all parameters. One that nothing gave a type is text.
func (b *binder) paramTypes() []types.Type {
	for i, t := range b.inferred {
		if t.Kind != types.Unknown {
			continue
		}
		if b.inferred[i] = textType; b.Describe && !b.paramsUsed[i] {
			panic(sqlerr.New(sqlerr.IndeterminateDatatype, "could not determine data type of parameter $%d", i+1))
		}
	}
	return b.inferred
}

// condition binds the boolean argument of a construct such as WHERE.
func (s *scope) condition(node ast.Expr, construct string) expr.Expr {
	return s.boolean(s.expr(node), construct)
}

func (s *scope) boolean(t term, construct string) expr.Expr {
	if kind := t.arg().Type.Kind; kind != types.Bool && kind != types.Unknown {
		panic(errorAt(leftmost(t.at), sqlerr.DatatypeMismatch, "argument of %s must be type boolean, not type %s",
			construct, t.e.Type().Name()))
	}
	return s.convert(t, boolType, function.Implicit)
}

// connect joins terms by OR, or else by AND.
func connect(or bool, terms []expr.Expr) expr.Expr {
	switch {
	case !or || len(terms) == 1:
		return expr.Conjoin(terms)
	case len(terms) == 0:
		return expr.False
	}
	return &expr.Or{Terms: terms}
}

func negatedIf(negate bool, e expr.Expr) expr.Expr {
	if negate {
		return &expr.Not{Arg: e}
	}
	return e
}

func isTrue(e expr.Expr) expr.Expr    { return &expr.Coalesce{Args: []expr.Expr{e, expr.False}} }
func isNotNull(e expr.Expr) expr.Expr { return &expr.Not{Arg: &expr.IsNull{Arg: e}} }

func (s *scope) is(node *ast.Is) expr.Expr {
	if node.Test == ast.IsNull {
		// A row is NULL if all its fields are, and NOT NULL if none is.
		fields := mapped(s.rowFields(node.Operand), func(field ast.Expr) expr.Expr {
			return untypedAsText(s.expr(field).e)
		})
		if _, isWhole := s.wholeRow(node.Operand); !isWhole && !isRow(node.Operand) && fields[0].Type().Record {
			row := fields[0]
			fields = nil
			for i := range row.Type().Fields() {
				fields = append(fields, fieldOf(row, i))
			}
		}
		return expr.Conjoin(mapped(fields, func(e expr.Expr) expr.Expr {
			return negatedIf(node.Not, &expr.IsNull{Arg: e})
		}))
	}
	construct := "IS "
	if node.Not {
		construct = "IS NOT "
	}
	construct += [...]string{ast.IsTrue: "TRUE", ast.IsFalse: "FALSE", ast.IsUnknown: "UNKNOWN"}[node.Test]
	operand := s.condition(node.Operand, construct)
	if node.Test == ast.IsUnknown {
		return negatedIf(node.Not, &expr.IsNull{Arg: operand})
	}
	return negatedIf(node.Not, isTrue(negatedIf(node.Test == ast.IsFalse, operand)))
}

// shared binds an operand that is written once and used many times, and returns a source of copies.
func (s *scope) shared(node ast.Expr) func() term {
	sizeBefore := s.size
	t := s.expr(node)
	return s.share(t, s.size-sizeBefore)
}

// share is shared for a term of some size that has been bound.
func (s *scope) share(t term, size int) func() term {
	node := t.at
	if expr.IsVolatile(t.e) {
		before := s.block.clause.prelude
		if before == nil {
			panic(unsupported(node, "a volatile value that is used twice, as by BETWEEN, in %s", s.block.clause.name))
		}
		t.e, size = before.addAs("operand", t.e), 1
	}
	cost := 0
	return func() term {
		s.repeat(node, cost)
		cost = size - 1
		return t
	}
}

func (s *scope) caseExpr(node *ast.Case) expr.Expr {
	var operand func() term
	if node.Operand != nil {
		operand = s.shared(node.Operand)
	}
	bound := &expr.Case{Whens: make([]expr.When, len(node.Whens))}
	// As in PostgreSQL, ELSE comes first in choosing the type.
	results := []term{{expr.Null(types.Of(types.Unknown)), node}}
	s.withoutGenerators("CASE", func() {
		for i, when := range node.Whens {
			if operand == nil {
				bound.Whens[i].Condition = s.condition(when.Condition, "CASE/WHEN")
			} else {
				subject := term{s.typed(operand()), node.Operand}
				bound.Whens[i].Condition = s.operator("=", when.Condition, subject, s.expr(when.Condition))
			}
			results = append(results, s.expr(when.Result))
		}
		if node.Else != nil {
			results[0] = s.expr(node.Else)
		}
	})
	converted := s.unified("CASE", results)
	bound.Else = converted[0]
	for i := range bound.Whens {
		bound.Whens[i].Result = converted[i+1]
	}
	return bound
}

// withoutGenerators runs work inside a construct that does not compute all its operands.
func (s *scope) withoutGenerators(construct string, work func()) {
	outer := s.block.clause
	var inside generators
	if outer.generators != nil {
		s.block.clause.generators = &inside
	}
	work()
	s.block.clause = outer
	if len(inside) > 0 {
		panic(errorAt(inside[0].at, sqlerr.FeatureNotSupported,
			"set-returning functions are not allowed in %s", construct))
	}
}

func (s *scope) array(node *ast.Array) expr.Expr {
	if len(node.Elements) == 0 {
		panic(errorAt(node, sqlerr.IndeterminateDatatype, "cannot determine type of empty array").
			WithHint("Explicitly cast to the desired type, for example ARRAY[]::integer[]."))
	}
	return s.arrayOf(node, s.unified("ARRAY", mapped(node.Elements, s.expr)))
}

// arrayOf makes an array of elements that have one type.
func (s *scope) arrayOf(at ast.Node, elements []expr.Expr) expr.Expr {
	return s.apply(at, "array_of", mapped(elements, func(e expr.Expr) term { return term{e, at} })...)
}

// collate accepts the collations that compare bytes, as all text does.
func (s *scope) collate(node *ast.Collate) expr.Expr {
	e := s.typed(s.expr(node.Operand))
	if t := e.Type(); !t.IsString() && !t.Element().IsString() {
		panic(errorAt(node, sqlerr.DatatypeMismatch, "collations are not supported by type %s", t.Name()))
	}
	if !slices.Contains([]string{"C", "POSIX", "default", "ucs_basic"}, node.Collation) {
		panic(unsupported(node, "collation %q", node.Collation))
	}
	return e
}

// checkCollations fails if two values that are compared name different collations.
func checkCollations(a, b ast.Expr) {
	left, _ := a.(*ast.Collate)
	if right, ok := b.(*ast.Collate); ok && left != nil && left.Collation != right.Collation {
		panic(errorAt(right, sqlerr.CollationMismatch, "collation mismatch between explicit collations %q and %q",
			left.Collation, right.Collation))
	}
}
