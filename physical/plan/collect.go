package plan

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/hashtable"
	"github.com/stagecut/stagecut/internal/memory"
	"github.com/stagecut/stagecut/internal/vector"
)

// Lasting is an operator whose batches are flat and stay as they are until the job ends, as shuffle blocks do.
type Lasting interface{ Lasts() }

// Collect joins the batches that n gives end to end, a column per unit of parallel work, and
// reserves the memory. Strings stay where they are. The result must not be changed.
func Collect(n *Node, input Rows, reservation *memory.Reservation, parallel hashtable.Parallel) (*vector.Batch, error) {
	_, lasting := n.Op.(Lasting)
	all := vector.NewBatch(expr.Types(n.Columns))
	var blocks []*vector.Batch
	err := input(func(block *vector.Batch) error {
		if !lasting {
			block = block.Clone()
			if err := reservation.Grow(block.Size()); err != nil {
				return err
			}
		}
		blocks, all.Len = append(blocks, block), all.Len+block.Count()
		return CheckRows(all.Len, "a join or a sort")
	})
	if err != nil {
		return nil, err
	}
	if len(blocks) == 1 && blocks[0].Sel == nil {
		return blocks[0], nil
	}
	err = parallel(len(all.Columns), func(i int) error {
		all.Columns[i].Reserve(all.Len)
		for _, block := range blocks {
			all.Columns[i].AppendShared(block.Columns[i], block.Sel)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, reservation.Grow(all.Size())
}
