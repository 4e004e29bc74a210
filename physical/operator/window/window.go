// Package window holds the operator that computes window functions. It is an
// engine part, not supported API.
//
// The input is sorted, so the rows of a window partition come together. They are
// gathered into a chunk: one or more whole partitions, at least a batch in all. Each
// call then gives its results for the chunk, a batch at a time and in order.
//
//	row          0 1 2 3 4 | 5 6 | 7 8 9      chunk.partitions has 0, 5, 7, 10
//	ORDER BY key a a b c c | a b | b b b      chunk.peers has 0, 2, 3, 5, 6, 7, 10
package window

import (
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// Window adds the results of calls that share a partitioning and an order. Its node's
// columns are the input's, then those of the calls.
type Window struct {
	PartitionBy []*expr.Column
	OrderBy     []expr.SortKey
	Calls       []logical.WindowCall
	// Tasks, if not 0, is how many share a window without PARTITION BY, whose input is sorted already (spread.go).
	Tasks int
}

// Requires implements plan.Operator.
func (w *Window) Requires(n *plan.Node) []plan.Requirement {
	if w.Tasks > 0 {
		return []plan.Requirement{{
			Kind: exchange.Broadcast, Reason: "each task of a window without PARTITION BY may look at any row",
		}}
	}
	r := plan.Requirement{Kind: exchange.Single, Reason: "a window without PARTITION BY needs all rows together"}
	if len(w.PartitionBy) > 0 {
		r = plan.Requirement{
			Kind: exchange.Hash, Keys: w.PartitionBy,
			Reason: "PARTITION BY needs equal " + expr.List(w.PartitionBy) + " together",
		}
	}
	// Any order of the partition keys brings equal ones together, so the input's own will do.
	for _, key := range n.Inputs[0].Distribution.Order {
		if !slices.Contains(w.PartitionBy, key.Column) {
			break
		}
		r.Order = thenBy(r.Order, key)
	}
	for _, column := range w.PartitionBy {
		r.Order = thenBy(r.Order, expr.SortKey{Column: column})
	}
	for _, key := range w.OrderBy {
		r.Order = thenBy(r.Order, key)
	}
	return []plan.Requirement{r}
}

// thenBy adds a key to an order, unless its column is there and so leaves it no tie to break.
func thenBy(order []expr.SortKey, key expr.SortKey) []expr.SortKey {
	if slices.ContainsFunc(order, func(other expr.SortKey) bool { return other.Column == key.Column }) {
		return order
	}
	return append(order, key)
}

// Gives implements plan.Operator.
func (w *Window) Gives(n *plan.Node) plan.Distribution {
	if w.Tasks > 0 {
		return plan.Distribution{Order: w.OrderBy}
	}
	return n.Inputs[0].Distribution
}

// Trace implements plan.Tracer. Dropping a whole partition changes no other's results.
func (w *Window) Trace(_ *plan.Node, column *expr.Column) []plan.Origin {
	if !slices.Contains(w.PartitionBy, column) {
		return nil
	}
	return []plan.Origin{{Column: column}}
}

// Lower implements plan.Operator.
func (w *Window) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	if w.Tasks > 0 {
		return w.spread(n, l)
	}
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		return w.run(n, task, input, emit)
	})
}

func (w *Window) run(n *plan.Node, task *plan.Task, input plan.Rows, emit vector.Emit) error {
	g := newGatherer(w, n, chunk{rows: vector.NewBatch(expr.Types(n.Inputs[0].Columns))}, task, emit)
	defer g.reservation.Release()
	if err := input(g.add); err != nil {
		return err
	}
	return g.flush()
}
