// Package rowwise holds the operators that stream: each handles a batch and
// passes it on, keeping nothing. It is an engine part, not supported API.
package rowwise

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
)

// Filter narrows each batch's selection. It moves no values.
type Filter struct {
	plan.Anywhere
	plan.Transparent
	Conditions []expr.Expr
}

// Describe implements plan.Operator.
func (f *Filter) Describe(*plan.Node) string { return "Filter " + expr.Conjoin(f.Conditions).String() }

// Gives implements plan.Operator.
func (f *Filter) Gives(n *plan.Node) plan.Distribution {
	return n.Inputs[0].Distribution.Through(expr.Keep(n.Columns))
}

// Lower implements plan.Operator.
func (f *Filter) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	kept := n.Inputs[0].Positions(n.Columns)
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		predicate, picker := expr.NewPredicate(f.Conditions, n.Inputs[0].Columns, task.Env), plan.NewPicker(kept)
		return input(func(batch *vector.Batch) error {
			rows, err := predicate.Select(batch)
			if err != nil || len(rows) == 0 {
				return err
			}
			return emit(picker.Pick(batch, rows))
		})
	})
}
