package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/logical"
)

// twoLevels is an aggregate being split into a lower one with finer groups and an upper one.
// Two rules do that: splitDistinct and pushAggregates.
type twoLevels struct {
	lower, upper logical.Aggregate
	// finish converts the upper level's results to the original types.
	finish []expr.Assignment
	// splitsAverages is unset for Spark, whose division rounds otherwise than its avg.
	splitsAverages bool
}

// combine computes a call in the lower level and combines the parts in the upper one, if that is exact.
func (t *twoLevels) combine(call logical.AggregateCall) bool {
	if call.Func.Has(function.Averages) && t.splitsAverages && call.Column.Of.Kind == types.Numeric &&
		!call.Distinct && len(call.OrderBy) == 0 {
		return t.combineAverage(call)
	}
	name := call.Func.CombinedBy
	if name == "" || call.Distinct || len(call.OrderBy) > 0 ||
		call.Func.Has(function.Rounds) && call.Column.Of.IsFloat() {
		return false
	}
	return t.add(call, name, nil)
}

// combineAverage combines a sum and a count, and divides them.
func (t *twoLevels) combineAverage(call logical.AggregateCall) bool {
	var parts []expr.Expr
	for _, name := range []string{"sum", "count"} {
		resolved, err := builtin.Registry().Resolve(name, function.ArgsOf(call.Args[0].Type())...)
		if err != nil {
			return false
		}
		part := call
		part.Func, part.Column = resolved.Aggregate, expr.NewColumn(name, resolved.Aggregate.Result)
		if !t.combine(part) {
			return false
		}
		last := len(t.finish) - 1
		parts = append(parts, converted(t.finish[last].Expr, types.Decimal(0, int(part.Column.Of.Scale))))
		t.finish = t.finish[:last]
	}
	divide, err := builtin.Registry().Resolve("/", function.ArgsOf(expr.Types(parts)...)...)
	if err != nil || !slices.Equal(divide.Scalar.Args, expr.Types(parts)) {
		return false
	}
	quotient := converted(&expr.Call{Func: divide.Scalar, Args: parts}, call.Column.Of)
	t.finish = append(t.finish, expr.Assignment{Column: call.Column, Expr: quotient})
	return true
}

// converted casts a number to a numeric type.
func converted(e expr.Expr, to types.Type) expr.Expr {
	if e.Type() == to {
		return e
	}
	convert, _ := cast.Find(e.Type(), to, function.Explicit)
	return &expr.Call{Func: convert, Args: []expr.Expr{e}}
}

// add computes a call in the lower level, and applies the named function to those results that pass a filter.
func (t *twoLevels) add(call logical.AggregateCall, name string, filter expr.Expr) bool {
	target := call.Column
	resolved, err := builtin.Registry().Resolve(name, function.ArgsOf(target.Of)...)
	if err != nil || resolved.Aggregate == nil || resolved.Aggregate.Args[0].Kind != target.Of.Kind {
		return false
	}
	call.Column = logical.Fresh(target)
	total := expr.NewColumn(target.Name, resolved.Aggregate.Result)
	var result expr.Expr = total
	if total.Of != target.Of {
		convert, ok := cast.Find(total.Of, target.Of, function.Explicit)
		if !ok {
			return false
		}
		result = &expr.Call{Func: convert, Args: []expr.Expr{total}}
	}
	if call.Func.Has(function.Counts) {
		result = &expr.Coalesce{Args: []expr.Expr{result, &expr.Constant{Of: target.Of}}}
	}
	t.lower.Calls = append(t.lower.Calls, call)
	t.upper.Calls = append(t.upper.Calls, logical.AggregateCall{
		Column: total, Func: resolved.Aggregate, Args: []expr.Expr{call.Column}, Filter: filter,
	})
	t.finish = append(t.finish, expr.Assignment{Column: target, Expr: result})
	return true
}

// over completes the upper level with its input.
func (t *twoLevels) over(input logical.Node) logical.Node {
	t.upper.Input = input
	return logical.Extend(&t.upper, t.finish...)
}
