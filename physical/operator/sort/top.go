package sort

import (
	"fmt"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/plan"
)

// TopN gives a kept of its input in order, and keeps few more rows than that needs.
type TopN struct {
	Keys     []expr.SortKey
	RowRange rowwise.RowRange
	// Partial works on each partition on its own.
	Partial bool
}

// Describe implements plan.Operator.
func (t *TopN) Describe(*plan.Node) string {
	text := fmt.Sprintf("TopN %s by %s", t.RowRange, expr.List(t.Keys))
	if t.Partial {
		return "Partial" + text
	}
	return text
}

// Requires implements plan.Operator.
func (t *TopN) Requires(*plan.Node) []plan.Requirement {
	if t.Partial {
		return nil
	}
	return []plan.Requirement{{Kind: exchange.Single, Reason: "ORDER BY with LIMIT merges each partition's best rows"}}
}

// Split implements plan.Splitter.
func (t *TopN) Split(n *plan.Node) (*plan.Node, plan.Operator) {
	partial := &TopN{Keys: t.Keys, RowRange: rowwise.RowRange{To: t.RowRange.To}, Partial: true}
	return &plan.Node{Op: partial, Inputs: n.Inputs, Columns: n.Columns, Rows: n.Rows}, t
}

// Gives implements plan.Operator.
func (t *TopN) Gives(n *plan.Node) plan.Distribution {
	return (&Sort{Keys: t.Keys}).Gives(n)
}

// Lower implements plan.Operator.
func (t *TopN) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	keys, columnTypes := n.Ordering(t.Keys), expr.Types(n.Columns)
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		if t.RowRange.From == t.RowRange.To {
			return nil
		}
		best := topRows{
			task: task, keys: keys, wanted: int(t.RowRange.To),
			rows: vector.NewBatch(columnTypes), spare: vector.NewBatch(columnTypes),
		}
		reservation := task.Reserve("TopN")
		defer reservation.Release()
		all, err := plan.WhileRoom(input, func(batch *vector.Batch) (bool, error) {
			if err := best.add(batch); err != nil {
				return false, err
			}
			bytes := best.rows.Size() + best.spare.Size()
			if best.wanted <= task.BatchRows {
				return true, reservation.Resize(bytes)
			}
			return reservation.TryResize(bytes + order.SortBytesPerRow*int64(best.rows.Len)), nil
		})
		if err != nil {
			return err
		}
		if !all {
			best = topRows{}
			reservation.Release()
			return t.bySorting(task, n, keys, input, emit)
		}
		sorted, err := keys.Sort(best.rows, task.Checkpoint)
		if err != nil {
			return err
		}
		kept := t.RowRange
		return task.EmitRows(best.rows, kept.Take(sorted), emit)
	})
}

// bySorting gives a kept that is too long for memory. Its batches end elsewhere than they would have.
func (t *TopN) bySorting(task *plan.Task, n *plan.Node, keys order.Keys, input plan.Rows, emit vector.Emit) error {
	task.Unrepeatable = true
	kept := t.RowRange
	sorted := func(emit vector.Emit) error { return Rows(task, n, keys, n.Inputs[0].IsRetainable(), input, emit) }
	_, err := plan.WhileRoom(sorted, func(batch *vector.Batch) (_ bool, err error) {
		if rows := kept.Take(batch.Rows()); len(rows) > 0 {
			err = emit(&vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rows})
		}
		return kept.To > 0, err
	})
	return err
}

// topRows collects rows, and cuts them back to the best whenever it has twice as
// many as are wanted. The last of those is then a cut-off that new rows must beat.
type topRows struct {
	task        *plan.Task
	keys        order.Keys
	wanted      int
	rows, spare *vector.Batch

	hasCutoff bool
	// cutoff is the prefix of row wanted-1.
	cutoff   uint64
	prefixes []uint64
	better   []int32
}

func (c *topRows) add(batch *vector.Batch) error {
	rows := batch.Rows()
	if c.hasCutoff {
		c.prefixes, c.better = c.keys.Prefixes(c.prefixes, batch, rows), vector.Resize(c.better, 0)
		for i, prefix := range c.prefixes {
			if prefix < c.cutoff || prefix == c.cutoff && c.keys.Compare(batch, int(rows[i]), c.rows, c.wanted-1) < 0 {
				c.better = append(c.better, rows[i])
			}
		}
		rows = c.better
	}
	c.rows.Append(&vector.Batch{Columns: batch.Columns, Sel: rows})
	if c.rows.Len/2 < max(c.wanted, c.task.BatchRows/8) {
		return nil
	}
	sorted, err := c.keys.Sort(c.rows, c.task.Checkpoint)
	if err != nil {
		return err
	}
	c.spare.Reset()
	c.spare.Append(&vector.Batch{Columns: c.rows.Columns, Sel: sorted[:c.wanted]})
	c.hasCutoff, c.cutoff = true, c.keys.Prefixes(c.prefixes, c.rows, sorted[c.wanted-1:c.wanted])[0]
	c.rows, c.spare = c.spare, c.rows
	return nil
}
