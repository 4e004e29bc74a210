package decorrelate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// guard is a list of the conditions under which a part of an expression is computed.
type guard struct {
	condition expr.Expr
	outer     *guard
}

func (g *guard) and(condition expr.Expr) *guard {
	return &guard{condition: condition, outer: g}
}

func (g *guard) conditions() []expr.Expr {
	var conditions []expr.Expr
	for ; g != nil; g = g.outer {
		conditions = append(conditions, g.condition)
	}
	slices.Reverse(conditions)
	if slices.ContainsFunc(conditions, expr.IsVolatile) {
		return nil
	}
	return conditions
}

func isNot(e expr.Expr, value *expr.Constant) expr.Expr {
	return &expr.Compare{Op: expr.Distinct, Left: e, Right: value}
}

// interest is what the reader of an expression can tell.
type interest bool

const (
	itsValue interest = false
	// itsTruth takes NULL for false. That lets IN be an ordinary join, which can be shuffled.
	itsTruth interest = true
)

// interestIn returns the interest in the i-th of e's n operands, given that in e.
func interestIn(e expr.Expr, i, n int, inWhole interest) interest {
	switch e := e.(type) {
	case *expr.And, *expr.Or:
		return inWhole
	case *expr.Case:
		return interest(i%2 == 0 && i < n-1)
	case *expr.Coalesce:
		return interest(n == 2 && expr.Equal(e.Args[1], expr.False) && e.Type() == expr.False.Of)
	}
	return itsValue
}

// replace returns e with a column in the place of each subquery.
func (a *attacher) replace(e expr.Expr, guards *guard) expr.Expr {
	return a.replaceFor(itsValue, e, guards)
}

func (a *attacher) replaceFor(wanted interest, e expr.Expr, guards *guard) expr.Expr {
	if s, ok := e.(*logical.Subquery); ok {
		return a.column(wanted, s, guards)
	}
	operands := slices.Clone(e.Children())
	for i, operand := range operands {
		_, isCase := e.(*expr.Case)
		if isCase && i%2 == 1 {
			operands[i] = a.replace(operand, guards.and(operands[i-1]))
			guards = guards.and(isNot(operands[i-1], expr.True))
			continue
		}
		operands[i] = a.replaceFor(interestIn(e, i, len(operands), wanted), operand, guards)
		switch e.(type) {
		case *expr.Coalesce:
			guards = guards.and(&expr.IsNull{Arg: operands[i]})
		case *expr.And:
			guards = guards.and(isNot(operands[i], expr.False))
		case *expr.Or:
			guards = guards.and(isNot(operands[i], expr.True))
		}
	}
	if slices.Equal(operands, e.Children()) {
		return e
	}
	return e.WithChildren(operands)
}

func (a *attacher) column(wanted interest, s *logical.Subquery, guards *guard) expr.Expr {
	if s.Kind != logical.ScalarSubquery {
		join, _ := a.join(logical.MarkJoin, s, guards)
		if join.Mark = expr.NewColumn("mark", s.Type()); wanted == itsTruth {
			dropUnknown(join)
		}
		return join.Mark
	}
	join, value := a.join(logical.SingleJoin, s, guards)
	// A row that does not need the subquery matches nothing, and so raises none of its errors.
	if _, atMostOne := logical.RowBounds(s.Plan); !atMostOne || hazardous(s.Plan) {
		join.On = guards.conditions()
	}
	return value
}
