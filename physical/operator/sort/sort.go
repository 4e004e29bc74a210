// Package sort holds the operators that order rows. It is an engine part, not supported API.
package sort

import (
	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
)

// Sort orders each partition. Over ranges of its keys, that orders the whole.
type Sort struct {
	plan.Transparent
	Keys []expr.SortKey
	// Local leaves the rows in the partitions where they are.
	Local bool
}

// Describe implements plan.Operator.
func (s *Sort) Describe(*plan.Node) string { return "Sort by " + expr.List(s.Keys) }

// Requires implements plan.Operator.
func (s *Sort) Requires(*plan.Node) []plan.Requirement {
	if s.Local {
		return nil
	}
	return []plan.Requirement{
		{Kind: exchange.Range, Ranges: s.Keys, Reason: "ORDER BY needs a range of keys per partition"},
	}
}

// Gives implements plan.Operator.
func (s *Sort) Gives(n *plan.Node) plan.Distribution {
	d := n.Inputs[0].Distribution
	d.Order = s.Keys
	return d
}

// Lower implements plan.Operator.
func (s *Sort) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	keys := n.Ordering(s.Keys)
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		return Rows(task, n, keys, n.Inputs[0].IsRetainable(), input, emit)
	})
}

// Rows emits an input with n's columns in order, by way of runs on disk if it does not fit in memory.
func Rows(task *plan.Task, n *plan.Node, keys order.Keys, retainable bool, input plan.Rows, emit vector.Emit) error {
	runs, reservation := NewRuns(task, keys, expr.Types(n.Columns), "Sort"), task.Reserve("Sort")
	defer reservation.Release()
	collected := plan.NewCollector(n, retainable, reservation, order.SortBytesPerRow)
	err := input(func(batch *vector.Batch) error {
		if collected.Add(batch) {
			return nil
		}
		defer reservation.Release()
		all, err := collected.Take(task.Serially)
		if err != nil {
			return err
		}
		return runs.Add(all)
	})
	if err != nil {
		return err
	}
	last, err := collected.Take(task.Serially)
	if err != nil {
		return err
	}
	return runs.Finish(last, reservation.Release, emit)
}
