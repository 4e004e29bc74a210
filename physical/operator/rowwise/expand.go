package rowwise

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
)

// Expand gives each input row once per grouping set, for aggregates that cannot be computed from partial results.
type Expand struct {
	plan.Anywhere
	// Copies lists, for each set, the expressions of the node's columns.
	Copies [][]expr.Expr
}

// Describe implements plan.Operator.
func (e *Expand) Describe(*plan.Node) string {
	return fmt.Sprintf("Expand into %d grouping sets", len(e.Copies))
}

// Gives implements plan.Operator.
func (e *Expand) Gives(n *plan.Node) plan.Distribution {
	return n.Inputs[0].Distribution.Unordered().Through(nil)
}

// Lower implements plan.Operator.
func (e *Expand) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		copiers := make([]vector.Emit, len(e.Copies))
		for i, exprs := range e.Copies {
			copiers[i] = plan.Evaluating(exprs, n.Inputs[0].Columns, task, emit)
		}
		return input(func(batch *vector.Batch) error {
			for _, receive := range copiers {
				if err := receive(batch); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
