package rowwise

import (
	"fmt"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/physical/plan"
)

// Expand gives each input row once per grouping set, so that one aggregation serves them all.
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
	if n.Inputs[0].Distribution.Kind == exchange.Single {
		return plan.Distribution{Kind: exchange.Single}
	}
	return plan.Distribution{}
}

// Lower implements plan.Operator.
func (e *Expand) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		evaluators := make([]*expr.Evaluator, len(e.Copies))
		for i, exprs := range e.Copies {
			evaluators[i] = expr.NewEvaluator(exprs, n.Inputs[0].Columns, task.Env)
		}
		var out vector.Batch
		return input(func(batch *vector.Batch) (err error) {
			for _, evaluator := range evaluators {
				if out.Columns, err = evaluator.Eval(batch); err != nil {
					return err
				}
				out.Len = batch.Count()
				if err = emit(&out); err != nil {
					return err
				}
			}
			return nil
		})
	})
}
