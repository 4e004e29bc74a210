package exec

import (
	"math/bits"

	"github.com/stagecut/stagecut/physical/operator/aggregate"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/sort"
	"github.com/stagecut/stagecut/physical/operator/window"
	"github.com/stagecut/stagecut/physical/plan"
)

const (
	// cachedRows is about how many rows a task can hash or sort within the processor's cache.
	cachedRows      = 1 << 17
	leastPartitions = 16
	// Beyond mostPartitions, a map task's batch leaves too few rows for each bucket.
	mostPartitions = 128
)

// automaticPartitions chooses one number for all of a query's Exchanges, so that
// their outputs line up, by the most rows that any of its operators must hold.
func automaticPartitions(template *plan.Node, settings Settings) int {
	var most float64
	seen := map[*plan.Node]bool{}
	var visit func(*plan.Node)
	visit = func(n *plan.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		switch op := n.Op.(type) {
		case *aggregate.Aggregate, *sort.Sort, *window.Window:
			most = max(most, n.Rows)
		case *join.Join:
			if len(op.Keys) > 0 {
				most = max(most, min(n.Inputs[join.Left].Rows, n.Inputs[join.Right].Rows))
			}
		}
		for _, input := range n.Inputs {
			visit(input)
		}
	}
	visit(template)
	wanted := 1 << bits.Len(uint(min(most/cachedRows, mostPartitions-1)))
	return min(max(wanted, leastPartitions, settings.tasksFor(4*most)), mostPartitions)
}
