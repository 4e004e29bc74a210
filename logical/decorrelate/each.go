package decorrelate

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// A subquery that reads nothing but a set-returning function of the outer row, as one over the row's
// own list does, becomes an [expr.Each]. It then needs neither a join nor a shuffle.

// items is such a subquery, up to its aggregates.
type items struct {
	expr.Each
	// definitions give each column of the subquery in terms of the function's and the outer ones.
	definitions logical.Substitution
}

// itemsOf returns nil for a plan that does more than filter and project the rows of one function.
func itemsOf(n logical.Node) *items {
	if slices.ContainsFunc(logical.Expressions(n), isOpaque) {
		return nil
	}
	var below *items
	switch n.(type) {
	case *logical.Project, *logical.Filter, *logical.Sort, *logical.Generate:
		if below = itemsOf(logical.Inputs(n)[0]); below == nil {
			return nil
		}
	}
	switch n := n.(type) {
	case *logical.Values:
		if len(n.Rows) == 1 && len(n.Output) == 0 {
			return &items{definitions: logical.Substitution{}}
		}
	case *logical.Project:
		sources := below.definitions.All(expr.Sources(n.Items))
		for i, item := range n.Items {
			if below.definitions[item.Column] = sources[i]; simplify.Size(sources[i], largestPeeled) > largestPeeled {
				return nil
			}
		}
	case *logical.Filter:
		below.Conditions = append(below.Conditions, below.definitions.All(n.Conditions)...)
	case *logical.Generate:
		if len(n.Calls) > 1 || below.Generator != nil || below.Conditions != nil {
			return nil
		}
		call, ordinal := n.Calls[0], cmp.Or(n.Ordinal, expr.NewColumn("ordinality", types.Of(types.Int8)))
		below.Generator, below.GeneratorArgs = call.Func, below.definitions.All(call.Args)
		below.Items = append(slices.Clip(call.Output), ordinal)
	}
	return below
}

func isOpaque(e expr.Expr) bool {
	return expr.IsVolatile(e) || expr.Any(e, func(e expr.Expr) bool {
		_, isSubquery := e.(*logical.Subquery)
		return isSubquery
	})
}

// aggregate returns nil if the call needs the aggregate operator.
func (it *items) aggregate(call logical.AggregateCall) expr.Expr {
	each := it.Each
	each.Aggregate, each.Args = call.Func, it.definitions.All(call.Args)
	if call.Filter != nil {
		each.Conditions = append(slices.Clip(each.Conditions), it.definitions.Apply(call.Filter))
	}
	for _, key := range call.OrderBy {
		each.OrderBy = append(each.OrderBy, order.Key{
			Column: len(each.Args), Descending: key.Descending, NullsFirst: key.NullsFirst,
		})
		each.Args = append(each.Args, it.definitions.Apply(key.Column))
	}
	if each.Generator == nil || call.Distinct || call.Func.Ascending ||
		slices.ContainsFunc(slices.Concat(each.Args, each.Conditions), isOpaque) {
		return nil
	}
	return each.Call()
}

// any returns the test for an item that meets some conditions, or nil.
func (it *items) any(conditions ...expr.Expr) expr.Expr {
	count, _ := builtin.Registry().Resolve("count") // It exists.
	found := it.aggregate(logical.AggregateCall{Func: count.Aggregate, Filter: expr.Conjoin(conditions)})
	if found == nil {
		return nil
	}
	return &expr.Compare{Op: expr.Gt, Left: found, Right: &expr.Constant{Of: found.Type()}}
}

// withinRow does the join's work by expressions, or returns nil.
func (l *lateral) withinRow() logical.Node {
	if a, ok := l.Right.(*logical.Aggregate); ok && isScalar(a) {
		it := itemsOf(a.Input)
		var results []expr.Assignment
		for _, call := range a.Calls {
			if it == nil || it.aggregate(call) == nil {
				return nil
			}
			results = append(results, expr.Assignment{Column: call.Column, Expr: it.aggregate(call)})
		}
		return l.overOneRow(logical.Extend(l.Left, results...))
	}
	it := itemsOf(l.Right)
	if it == nil || l.Kind.GivesRight() ||
		it.any(append(slices.Clip(l.On), cmp.Or[expr.Expr](l.Test, expr.True))...) == nil {
		return nil
	}
	if on := slices.Clip(l.On); l.Test == nil {
		l.On = []expr.Expr{it.any(on...)}
	} else {
		l.On, l.Test = nil, &expr.Case{Else: expr.False, Whens: []expr.When{
			{Condition: it.any(append(on, l.Test)...), Result: expr.True},
			{Condition: it.any(append(on, &expr.IsNull{Arg: l.Test})...), Result: expr.Null(expr.True.Of)},
		}}
	}
	return l.overOneRow(l.Left)
}
