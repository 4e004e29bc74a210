package rowwise

import (
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/physical/plan"
)

// Project computes its node's columns.
type Project struct {
	Items []expr.Assignment
}

// Describe implements plan.Operator.
func (p *Project) Describe(*plan.Node) string { return "Project " + expr.List(p.Items) }

// Requires implements plan.Operator.
func (p *Project) Requires(*plan.Node) []plan.Requirement {
	var name string
	takesOrder := func(e expr.Expr) bool {
		if call, ok := e.(*expr.Call); ok && call.Func.Has(function.InOrder) {
			name = call.Func.Name
		}
		return name != ""
	}
	if !slices.ContainsFunc(p.Items, func(item expr.Assignment) bool { return expr.Any(item.Expr, takesOrder) }) {
		return nil
	}
	return []plan.Requirement{{Kind: exchange.Single, Reason: name + " takes the rows in order"}}
}

// Gives implements plan.Operator.
func (p *Project) Gives(n *plan.Node) plan.Distribution {
	return n.Inputs[0].Distribution.Through(p.Items)
}

// Trace implements plan.Tracer.
func (p *Project) Trace(_ *plan.Node, column *expr.Column) []plan.Origin {
	return plan.TraceAssignment(p.Items, column)
}

// Lower implements plan.Operator.
func (p *Project) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	sources, from := expr.Sources(p.Items), n.Inputs[0]
	if columns := expr.OnlyColumns(sources); len(columns) == len(sources) {
		return pick(n, l, from.Positions(columns))
	}
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		return input(plan.Evaluating(sources, from.Columns, task, emit))
	})
}

// pick lowers a projection that computes nothing, and so need not apply the selection.
func pick(n *plan.Node, l *plan.Lowering, positions []int) *plan.RDD {
	return l.Map(n, func(_ *plan.Task, input plan.Rows, emit vector.Emit) error {
		picker := plan.NewPicker(positions)
		return input(func(batch *vector.Batch) error { return emit(picker.Pick(batch, batch.Sel)) })
	})
}
