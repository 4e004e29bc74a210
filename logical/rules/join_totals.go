package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/estimate"
)

// leastJoinedTotals is the number of rows from which a second scan costs less than a shuffle and a sort.
const leastJoinedTotals = 20_000

// joinTotals gives each row of a table its partition's totals by a join, so that the rows stay where they are.
//
//	Window sum(x) partition by k           Join inner on k IS NOT DISTINCT FROM k'
//	  Scan t                        =>       Scan t
//	                                         Aggregate sum(x') by k'
//	                                           Scan t
func joinTotals(p *plan) {
	estimator := estimate.New()
	p.eachNode(func(n logical.Node) logical.Node {
		w, ok := n.(*logical.Window)
		if !ok || len(w.OrderBy) > 0 || slices.ContainsFunc(w.Calls, isNoTotal) || !isScan(w.Input) ||
			logical.IsVolatile(w.Input) || estimator.Rows(w.Input) < leastJoinedTotals {
			return n
		}
		input, renamed := logical.Copy(w.Input)
		totals := &logical.Aggregate{Input: input}
		join := &logical.Join{Left: w.Input, Right: totals}
		for _, column := range w.PartitionBy {
			key := expr.Assignment{Column: logical.Fresh(column), Expr: renamed[column]}
			totals.Keys = append(totals.Keys, key)
			join.On = append(join.On, &expr.Compare{Op: expr.NotDistinct, Left: column, Right: key.Column})
		}
		for _, call := range w.Calls {
			args := renamed.All(expr.Refs(call.Args))
			total := logical.AggregateCall{Column: call.Column, Func: call.Aggregate, Args: args}
			if call.Filter != nil {
				total.Filter = renamed[call.Filter]
			}
			totals.Calls = append(totals.Calls, total)
		}
		return join
	})
}

// isNoTotal reports whether a call, in a window without an order, is anything but an aggregate of the whole partition.
func isNoTotal(call logical.WindowCall) bool {
	f := call.Frame
	return call.Aggregate == nil || call.Aggregate.State == nil || f.Exclude != logical.ExcludeNothing ||
		f.Start.Kind != logical.UnboundedPreceding ||
		f.End.Kind != logical.UnboundedFollowing && (f.End.Kind != logical.CurrentRow || f.Unit == logical.RowsFrame)
}

// isScan reports whether a plan only computes on the rows of one table that is read by column.
func isScan(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Scan:
		return n.Table.Statistics().Columnar
	case *logical.Project, *logical.Filter:
		return isScan(logical.Inputs(n)[0])
	}
	return false
}
