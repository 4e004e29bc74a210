package simplify

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
)

// NullWith reports whether e is sure to be NULL when all the columns are.
func NullWith(e expr.Expr, columns logical.ColumnSet) bool {
	null := func(e expr.Expr) bool { return NullWith(e, columns) }
	switch e := e.(type) {
	case *expr.Column:
		return columns[e]
	case *expr.Constant:
		return e.Value.Null
	case *expr.Call:
		return e.Func.Nulls != function.NullsSeen && slices.ContainsFunc(e.Args, null)
	case *expr.Compare:
		return e.Op < expr.Distinct && (null(e.Left) || null(e.Right))
	case *expr.In:
		return len(e.Values) > 0 && null(e.Arg)
	case *expr.Not, *expr.And, *expr.Or, *expr.Coalesce:
		return all(e.Children(), null)
	case *expr.Case:
		return null(e.Else) && all(e.Whens, func(when expr.When) bool {
			return null(when.Result) || RejectsNull(when.Condition, columns)
		})
	}
	return false
}

// RejectsNull reports whether a condition cannot be true when all the columns are NULL.
func RejectsNull(condition expr.Expr, columns logical.ColumnSet) bool {
	rejects := func(e expr.Expr) bool { return RejectsNull(e, columns) }
	switch c := condition.(type) {
	case *expr.And:
		return slices.ContainsFunc(c.Terms, rejects)
	case *expr.Or:
		return all(c.Terms, rejects)
	case *expr.Not:
		if test, ok := c.Arg.(*expr.IsNull); ok {
			return NullWith(test.Arg, columns)
		}
	}
	return NullWith(condition, columns)
}

func all[Item any](items []Item, test func(Item) bool) bool {
	return !slices.ContainsFunc(items, func(item Item) bool { return !test(item) })
}

// Hazardous reports whether e can fail on ordinary data, as a division or a cast from text
// can, and has no CASE to guard it. People keep such an expression from bad rows by what
// they write before it. Overflow does not count, nor does a bad constant argument.
func Hazardous(e expr.Expr) bool {
	switch e := e.(type) {
	case *expr.Case:
		return Hazardous(e.Whens[0].Condition)
	case *expr.Call:
		if !e.Func.Infallible && !failsRarely(e) {
			return true
		}
	}
	return slices.ContainsFunc(e.Children(), Hazardous)
}

func failsRarely(call *expr.Call) bool {
	if arg := castArg(call); arg != nil {
		return arg.Type().Layout() != types.Bytes || call.Type().IsString()
	}
	return call.Func.Has(function.FailsRarely) ||
		call.Func.Has(function.FailsByLaterArgs) && all(call.Args[1:], func(arg expr.Expr) bool {
			constant, ok := arg.(*expr.Constant)
			return ok && (constant.Of.IsString() || constant.Value != types.Value{})
		})
}

// Size counts the nodes of an expression, but stops once it has passed most.
func Size(e expr.Expr, most int) int {
	size := 0
	expr.Any(e, func(expr.Expr) bool {
		size++
		return size > most
	})
	return size
}

// Sides reads a condition as an equality whose first side reads only the given columns and whose
// second side reads none of them, but some other column. It returns nil for any other condition.
func Sides(condition expr.Expr, columns logical.ColumnSet) *expr.Compare {
	c, ok := condition.(*expr.Compare)
	if !ok || c.Op != expr.Eq && c.Op != expr.NotDistinct || expr.IsVolatile(c) {
		return nil
	}
	if !columns.Touches(c.Left) {
		c = &expr.Compare{Op: c.Op, Left: c.Right, Right: c.Left}
	}
	if columns.Touches(c.Left) && columns.Covers(c.Left) && !columns.Touches(c.Right) && !columns.Covers(c.Right) {
		return c
	}
	return nil
}
