package scan

import (
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
)

// Values gives rows that are written in the query.
type Values struct {
	plan.Anywhere
	Rows [][]expr.Expr
}

// Describe implements plan.Operator.
func (v *Values) Describe(n *plan.Node) string {
	unit := "rows"
	if len(v.Rows) == 1 {
		unit = "row"
	}
	return fmt.Sprintf("Values [%s] %d %s", expr.List(n.Columns), len(v.Rows), unit)
}

// Gives implements plan.Operator. Several rows are planned as a table would be, so that
// the stages of a query do not depend on where its rows are written.
func (v *Values) Gives(*plan.Node) plan.Distribution {
	if len(v.Rows) > 1 {
		return plan.Distribution{}
	}
	return plan.Distribution{Kind: exchange.Single}
}

// Lower implements plan.Operator.
func (v *Values) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	return l.NewRDD(n, 1, nil, func(task *plan.Task, emit vector.Emit) error {
		out := task.NewBatch(expr.Types(n.Columns))
		for rows := range slices.Chunk(v.Rows, task.BatchRows) {
			if err := fill(out, rows, task); err != nil {
				return err
			}
			if err := emit(out); err != nil {
				return err
			}
		}
		return nil
	})
}

func fill(out *vector.Batch, rows [][]expr.Expr, task *plan.Task) error {
	out.Reset()
	out.Len = len(rows)
	for _, row := range rows {
		for i, item := range row {
			value, err := expr.Evaluate(item, task.Env)
			if err != nil {
				return err
			}
			out.Columns[i].AppendValue(value)
		}
	}
	return task.Checkpoint()
}
