package exec

import (
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/plan"
)

// Job returns the job that runs the plan, for whoever watches it.
func (e *Execution) Job() *fragment.Job { return e.job }

// Kept returns which of the rows that the last stage computes are the result. Root is what [Execution.Inspect] shows.
func (e *Execution) Kept(root *plan.Node) rowwise.RowRange {
	if _, ok := root.Op.(*rowwise.Project); ok {
		root = root.Inputs[0]
	}
	if limit, ok := root.Op.(*rowwise.Limit); ok && limit.Partial && e.streamed != nil {
		return e.streamed.Op.(*rowwise.Limit).RowRange
	}
	return rowwise.Everything
}
