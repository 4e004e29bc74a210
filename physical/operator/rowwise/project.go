package rowwise

import (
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
	name := p.callWith(function.InOrder)
	if name == "" {
		return nil
	}
	return []plan.Requirement{{Kind: exchange.Single, Reason: name + " takes the rows in order"}}
}

// callWith returns the name of a function with a trait that the items call, if there is any.
func (p *Project) callWith(trait function.Traits) string {
	for _, item := range p.Items {
		if call := expr.CallWith(item.Expr, trait); call != nil {
			return call.Func.Name
		}
	}
	return ""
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
	takesTurns := p.callWith(function.InOrder) != "" && p.callWith(function.SeesDraws) != ""
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		if emit = plan.Evaluating(sources, from.Columns, task, emit); takesTurns {
			emit = rowByRow(emit)
		}
		return input(emit)
	})
}

func rowByRow(emit vector.Emit) vector.Emit {
	return func(batch *vector.Batch) (err error) {
		for rows := batch.Rows(); len(rows) > 0 && err == nil; rows = rows[1:] {
			err = emit(&vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rows[:1]})
		}
		return err
	}
}

// pick lowers a projection that computes nothing, and so need not apply the selection.
func pick(n *plan.Node, l *plan.Lowering, positions []int) *plan.RDD {
	return l.Map(n, func(_ *plan.Task, input plan.Rows, emit vector.Emit) error {
		picker := plan.NewPicker(positions)
		return input(func(batch *vector.Batch) error { return emit(picker.Pick(batch, batch.Sel)) })
	})
}
