package exec

import (
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/operator/aggregate"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
)

func (t *translator) cteRead(n *logical.CTERead) *plan.Node {
	if t.ctes[n.CTE] == nil {
		body := t.exactly(n.CTE.Plan, n.CTE.Plan.Columns())
		t.ctes[n.CTE] = t.node(n.CTE.Plan, &sharedCTE{name: n.CTE.Name}, body.Columns, body)
	}
	return project(t.ctes[n.CTE], assign(n.Output, n.From))
}

// sharedCTE tops a plan that has several readers. They share it through a shuffle: its
// own last one if little comes after that, or else one that is made for the purpose.
// Key filters stop here, since what one reader can do without, another may need.
type sharedCTE struct{ name string }

func (c *sharedCTE) Describe(*plan.Node) string { return "CTE " + c.name }

func (c *sharedCTE) Requires(n *plan.Node) []plan.Requirement {
	if followsShuffle(n.Inputs[0]) {
		return nil
	}
	r := plan.Requirement{
		Kind: exchange.RoundRobin, Forced: true, Reason: c.name + " is computed once for all its readers",
	}
	if d := n.Inputs[0].Distribution; d.Kind == exchange.Hash || d.Kind == exchange.Single {
		r.Kind, r.Partitions = d.Kind, d.Partitions
		for _, key := range d.Keys {
			r.Keys = append(r.Keys, key[0])
		}
	}
	return []plan.Requirement{r}
}

func (c *sharedCTE) Gives(n *plan.Node) plan.Distribution { return n.Inputs[0].Distribution }

func (c *sharedCTE) Lower(n *plan.Node, _ *plan.Lowering) *plan.RDD { return n.Inputs[0].RDD }

// cheapMerge is the most partial results that each reader merges for itself, once their number is known.
const cheapMerge = 1 << 17

// followsShuffle reports whether n is cheap to compute again from a shuffle, with the same result.
func followsShuffle(n *plan.Node) bool {
	var computed []expr.Expr
	switch op := n.Op.(type) {
	case *shuffle.Read:
		return true
	case *shuffle.Repartition:
	case *rowwise.Filter:
		computed = op.Conditions
	case *rowwise.Project:
		computed = expr.Sources(op.Items)
	case *aggregate.Aggregate:
		if partials := n.Inputs[0]; !op.ReadsStates || partials.Measured && partials.Expected > cheapMerge {
			return false
		}
	default:
		return false
	}
	return !slices.ContainsFunc(computed, expr.IsVolatile) && followsShuffle(n.Inputs[0])
}
