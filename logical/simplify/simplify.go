// Package simplify rewrites expressions into cheaper ones with the same value, NULLs
// included, and proves facts about them. It is an engine part, not supported API.
package simplify

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
)

// Simplifier simplifies the expressions of one statement.
type Simplifier struct{ Env *function.Env }

// Expr simplifies an expression. A constant ends up on the right of a comparison.
func (s Simplifier) Expr(e expr.Expr) expr.Expr { return expr.Rewrite(e, s.node) }

// Conditions simplifies a conjunction of which only truth matters, so that NULL is as good
// as FALSE. If it can never hold, the result is expr.False alone.
func (s Simplifier) Conditions(conditions []expr.Expr) []expr.Expr {
	terms := make([]expr.Expr, len(conditions))
	for i, condition := range conditions {
		terms[i] = truth(s.Expr(condition))
	}
	return expr.Conjuncts(and(terms))
}

// Never reports whether simplified conditions can never hold.
func Never(conditions []expr.Expr) bool { return len(conditions) == 1 && isBool(conditions[0], false) }

// node simplifies an expression whose operands are already simple.
func (s Simplifier) node(e expr.Expr) expr.Expr {
	s.Env.Poll()
	if folded, ok := s.fold(e); ok {
		return folded
	}
	switch e := e.(type) {
	case *expr.Call:
		if e.Func.Nulls != function.NullsSeen && slices.ContainsFunc(e.Args, isNull) {
			return expr.Null(e.Type())
		}
		if e.Func.Notation == function.FieldNotation {
			if whole, ok := e.Args[0].(*expr.Call); ok && whole.Func.Has(function.Packs) && !expr.IsVolatile(whole) {
				return whole.Args[e.Func.Field]
			}
		}
	case *expr.Compare:
		return s.compare(e)
	case *expr.In:
		return s.in(e)
	case *expr.And:
		return and(e.Terms)
	case *expr.Or:
		return or(e.Terms)
	case *expr.Not:
		return not(e.Arg)
	case *expr.Case:
		return conditional(e)
	case *expr.Coalesce:
		return coalesce(e)
	}
	return e
}

// fold computes an expression of constants. One that fails is left to fail if it is ever run.
func (s Simplifier) fold(e expr.Expr) (expr.Expr, bool) {
	switch e := e.(type) {
	case *expr.Column, *expr.Constant, *logical.Subquery:
		return nil, false
	case *expr.Call:
		if e.Func.Volatile {
			return nil, false
		}
	}
	if slices.ContainsFunc(e.Children(), func(operand expr.Expr) bool { return !isConstant(operand) }) {
		return nil, false
	}
	value, err := expr.Evaluate(e, s.Env)
	return &expr.Constant{Value: value, Of: e.Type()}, err == nil
}

func (s Simplifier) compare(c *expr.Compare) expr.Expr {
	if isConstant(c.Left) {
		c = &expr.Compare{Op: c.Op.Swapped(), Left: c.Right, Right: c.Left}
	}
	constant, ok := c.Right.(*expr.Constant)
	switch {
	case !ok:
		return &expr.Compare{Op: c.Op, Left: withoutRelabeling(c.Left), Right: withoutRelabeling(c.Right)}
	case constant.Value.Null && c.Op == expr.NotDistinct:
		return &expr.IsNull{Arg: c.Left}
	case constant.Value.Null && c.Op == expr.Distinct:
		return &expr.Not{Arg: &expr.IsNull{Arg: c.Left}}
	case constant.Value.Null:
		return expr.Null(c.Type())
	case c.Op == expr.Eq && isBool(constant, true), c.Op == expr.Ne && isBool(constant, false):
		return c.Left
	case c.Op == expr.Eq && isBool(constant, false), c.Op == expr.Ne && isBool(constant, true):
		return not(c.Left)
	}
	if unwrapped := s.unwrapComparison(c.Op, c.Left, constant); unwrapped != nil {
		return s.compare(unwrapped)
	}
	return c
}

func (s Simplifier) in(in *expr.In) expr.Expr {
	if len(in.Values) == 1 {
		return s.compare(&expr.Compare{
			Op: expr.Eq, Left: in.Arg, Right: &expr.Constant{Value: in.Values[0], Of: in.Arg.Type()},
		})
	}
	if unwrapped := s.unwrapList(in); unwrapped != nil {
		return s.in(unwrapped)
	}
	return in
}

// conditional drops the branches of a CASE that no row can take.
func conditional(c *expr.Case) expr.Expr {
	result := &expr.Case{Else: c.Else}
	for _, when := range c.Whens {
		if isBool(when.Condition, true) {
			result.Else = when.Result
			break
		}
		if !isConstant(when.Condition) {
			result.Whens = append(result.Whens, when)
		}
	}
	if len(result.Whens) == 0 {
		return result.Else
	}
	return result
}

func coalesce(c *expr.Coalesce) expr.Expr {
	args := slices.DeleteFunc(slices.Clone(c.Args), isNull)
	if i := slices.IndexFunc(args, isConstant); i >= 0 {
		args = args[:i+1]
	}
	switch len(args) {
	case 0:
		return c.Args[0]
	case 1:
		return args[0]
	}
	return &expr.Coalesce{Args: args}
}

func isConstant(e expr.Expr) bool {
	_, ok := e.(*expr.Constant)
	return ok
}

func isNull(e expr.Expr) bool {
	constant, ok := e.(*expr.Constant)
	return ok && constant.Value.Null
}

func isBool(e expr.Expr, value bool) bool {
	constant, ok := e.(*expr.Constant)
	return ok && constant.Of == expr.True.Of && !constant.Value.Null && constant.Value.Bool == value
}
