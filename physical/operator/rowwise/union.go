package rowwise

import (
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Union gives the partitions of each input in turn. The inputs have the node's columns by position.
type Union struct{ plan.Anywhere }

// Describe implements plan.Operator.
func (Union) Describe(*plan.Node) string { return "Union" }

// Gives implements plan.Operator. Inputs of one partition each are run as one.
func (Union) Gives(n *plan.Node) plan.Distribution {
	matches := func(input *plan.Node) bool { return input.Distribution.Kind != exchange.Single }
	if slices.ContainsFunc(n.Inputs, matches) {
		return plan.Distribution{}
	}
	return plan.Distribution{Kind: exchange.Single}
}

// Trace implements plan.Tracer.
func (Union) Trace(n *plan.Node, column *expr.Column) []plan.Origin {
	position := slices.Index(n.Columns, column)
	origins := make([]plan.Origin, len(n.Inputs))
	for i, input := range n.Inputs {
		origins[i] = plan.Origin{Input: i, Column: input.Columns[position]}
	}
	return origins
}

// Lower implements plan.Operator.
func (Union) Lower(n *plan.Node, _ *plan.Lowering) *plan.RDD {
	parents := make([]*plan.RDD, len(n.Inputs))
	for i, input := range n.Inputs {
		parents[i] = input.RDD
	}
	union := lineage.Union("Union", parents...)
	if n.Distribution.Kind == exchange.Single {
		return lineage.Merge("Coalesce", union, 1)
	}
	return union
}
