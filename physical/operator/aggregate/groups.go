package aggregate

import (
	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/physical/plan"
)

// groups is the memory of an aggregation: the keys, and each call's state for them. A
// task that has finished leaves it to the next, which then need not grow its own.
type groups struct {
	// table is nil when there are no keys, and so one group.
	table        *hashtable.Table
	accumulators []function.Accumulator
}

func newGroups(op *Aggregate, task *plan.Task) *groups {
	g := &groups{}
	if len(op.Keys) > 0 {
		g.table = hashtable.NewTable(expr.Types(expr.Targets(op.Keys)))
	}
	for _, call := range op.Calls {
		g.accumulators = append(g.accumulators, call.Func.New(task.Env))
	}
	return g
}

func (g *groups) len() int {
	if g.table == nil {
		return 1
	}
	return g.table.Len()
}

// uncharged returns the bytes that the groups hold beside what the table charges its allocator.
func (g *groups) uncharged() (bytes int64) {
	if g.table != nil {
		bytes = g.table.ShortcutSize()
	}
	for _, accumulator := range g.accumulators {
		bytes += accumulator.Size()
	}
	return bytes
}

func (g *groups) reset() {
	if g.table != nil {
		g.table.Reset()
	}
	for _, accumulator := range g.accumulators {
		accumulator.Reset()
	}
}
