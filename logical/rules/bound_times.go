package rules

import (
	"sort"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
)

// boundTimes turns a scan's filter on a time's date, year or month into one on the time itself, which costs less and
// lets the scan skip by its statistics.
//
//	Scan t where extract(year FROM at) = 2024     =>     Scan t where at >= '2024-01-01' AND at < '2025-01-01'
func boundTimes(p *plan) {
	p.eachNode(func(n logical.Node) logical.Node {
		original, ok := n.(*logical.Scan)
		if !ok {
			return n
		}
		scan := *original
		scan.Filters = nil
		for _, filter := range original.Filters {
			scan.Filters = append(scan.Filters, timeBounds(filter, p.simplifier.Env)...)
		}
		return &scan
	})
}

// timeBounds returns conditions that together mean the same as a filter.
func timeBounds(filter expr.Expr, env *function.Env) []expr.Expr {
	unchanged := []expr.Expr{filter}
	c, ok := filter.(*expr.Compare)
	if !ok || c.Op == expr.Ne || c.Op >= expr.Distinct {
		return unchanged
	}
	column, isZoned := risingWith(c.Left)
	if _, ok := c.Right.(*expr.Constant); !ok || column == nil || column == c.Left {
		return unchanged
	}
	// Clocks that are put back can return to the day before. There the bounds only help the filter, a day wider.
	var margin int64
	var bounds []expr.Expr
	if isZoned && env.Zone != time.UTC {
		if margin, bounds = types.MicrosPerDay, unchanged; column.Of.Kind == types.Date {
			margin = 1
		}
	}
	// add bounds the column by the first time at which the left side reaches or passes the constant.
	add := func(op, edge expr.Op, shift int64) {
		first, found := firstTime(&expr.Compare{Op: edge, Left: c.Left, Right: c.Right}, column, env)
		limit := &expr.Constant{Value: types.Value{Int: first + shift}, Of: types.Of(column.Of.Kind)}
		bounds, ok = append(bounds, &expr.Compare{Op: op, Left: column, Right: limit}), ok && found
	}
	switch c.Op {
	case expr.Gt, expr.Ge:
		add(expr.Ge, c.Op, -margin)
	case expr.Lt, expr.Le:
		add(expr.Lt, c.Op.Negated(), margin)
	default:
		add(expr.Ge, expr.Ge, -margin)
		add(expr.Lt, expr.Gt, margin)
	}
	if !ok {
		return unchanged
	}
	return bounds
}

func isTime(t types.Type) bool {
	return t.Kind == types.Date || t.Kind == types.Timestamp || t.Kind == types.TimestampTZ
}

// risingWith returns the column of dates or timestamps of which e is a function that never falls, or nil.
func risingWith(e expr.Expr) (_ *expr.Column, isZoned bool) {
	for {
		isZoned = isZoned || e.Type().Kind == types.TimestampTZ
		if column, ok := e.(*expr.Column); ok && isTime(column.Of) {
			return column, isZoned
		}
		call, ok := e.(*expr.Call)
		if !ok || !neverFalls(call) {
			return nil, false
		}
		e = call.Args[len(call.Args)-1]
	}
}

func neverFalls(call *expr.Call) bool {
	if len(call.Args) == 0 {
		return false
	}
	from, to := call.Args[len(call.Args)-1].Type(), call.Type()
	if call.Func.Notation == function.CastNotation {
		return isTime(from) && isTime(to) || from.IsNumber() && to.IsNumber()
	}
	unit, ok := call.Args[0].(*expr.Constant)
	return ok && len(call.Args) == 2 && isTime(from) && (call.Func.Has(function.Coarsens) ||
		call.Func.Has(function.TakesField) && types.UnitNamed(strings.ToLower(unit.Value.Bytes)) == types.Years)
}

// firstTime finds by binary search the value from which on a condition holds, if that lies in a year of four digits.
func firstTime(condition expr.Expr, column *expr.Column, env *function.Env) (first int64, found bool) {
	low, high := types.DateOf(1, 1, 1), types.DateOf(10_000, 1, 1)
	if column.Of.Kind != types.Date {
		low, high = low*types.MicrosPerDay, high*types.MicrosPerDay
	}
	defer env.Allocator().Rewind(env.Allocator().Used())
	predicate := expr.NewPredicate([]expr.Expr{condition}, []*expr.Column{column}, env)
	row, failed := vector.NewBatch([]types.Type{column.Of}), false
	first = low + int64(sort.Search(int(high-low), func(offset int) bool {
		row.Columns[0].Fill(types.Value{Int: low + int64(offset)}, 1)
		row.Len = 1
		passed, err := predicate.Select(row)
		failed = failed || err != nil
		return len(passed) > 0
	}))
	return first, !failed && low < first && first < high
}
