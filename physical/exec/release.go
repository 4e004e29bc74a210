package exec

import (
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
)

// releaseUnneeded gives up the shuffles that only finished stages read. If one of those
// stages must run again, lineage rebuilds its inputs too.
func (e *Execution) releaseUnneeded(root *plan.Node) {
	needed, seen := map[*shuffle.Exchange]bool{}, map[*plan.Node]bool{}
	var visit func(*plan.Node)
	visit = func(n *plan.Node) {
		if seen[n] {
			return
		}
		seen[n] = true
		if op, ok := n.Op.(*shuffle.Exchange); ok && e.finished[op] {
			needed[op] = true
			return
		}
		for _, input := range n.Inputs {
			visit(input)
		}
	}
	visit(root)
	for written, op := range e.exchangeOf {
		if e.finished[op] && !needed[op] {
			written.Evict()
			delete(e.exchangeOf, written)
		}
	}
}

// releaseAll gives up every shuffle, for a result that is complete but still being read.
func (e *Execution) releaseAll() {
	for _, written := range e.lowerer.shuffles {
		written.Evict()
	}
}
