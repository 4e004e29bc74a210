package shuffle

import (
	"fmt"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Repartition is the REPARTITION hint. It does nothing but require an Exchange.
type Repartition struct {
	plan.Transparent
	Partitions int
	Keys       []*expr.Column
}

// Describe implements plan.Operator.
func (r *Repartition) Describe(*plan.Node) string {
	return fmt.Sprintf("Repartition into %d", r.Partitions)
}

// Requires implements plan.Operator.
func (r *Repartition) Requires(*plan.Node) []plan.Requirement {
	kind := exchange.RoundRobin
	if len(r.Keys) > 0 {
		kind = exchange.Hash
	}
	return []plan.Requirement{{
		Kind: kind, Keys: r.Keys, Partitions: r.Partitions, Forced: true, Reason: "the REPARTITION hint asks for it",
	}}
}

// Gives implements plan.Operator.
func (r *Repartition) Gives(n *plan.Node) plan.Distribution { return n.Inputs[0].Distribution }

// Lower implements plan.Operator.
func (r *Repartition) Lower(n *plan.Node, _ *plan.Lowering) *plan.RDD { return n.Inputs[0].RDD }

// Coalesce is the COALESCE hint: it merges neighbouring partitions by a narrow dependency.
type Coalesce struct {
	plan.Anywhere
	plan.Transparent
	Partitions int
}

// Describe implements plan.Operator.
func (c *Coalesce) Describe(*plan.Node) string { return fmt.Sprintf("Coalesce into %d", c.Partitions) }

// Gives implements plan.Operator.
func (c *Coalesce) Gives(n *plan.Node) plan.Distribution {
	if c.Partitions == 1 || n.Inputs[0].Distribution.Kind == exchange.Single {
		return plan.Distribution{Kind: exchange.Single}
	}
	return plan.Distribution{}
}

// Lower implements plan.Operator.
func (c *Coalesce) Lower(n *plan.Node, _ *plan.Lowering) *plan.RDD {
	return lineage.Merge("Coalesce", n.Inputs[0].RDD, c.Partitions)
}
