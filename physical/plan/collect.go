package plan

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
)

// Retainable is an operator whose batches may be flat, reserved already, and
// unchanged for as long as its stage runs, as shuffle blocks in memory are.
type Retainable interface{ IsRetainable(n *Node) bool }

// IsRetainable reports whether n's batches can be kept without a copy.
func (n *Node) IsRetainable() bool {
	op, ok := n.Op.(Retainable)
	return ok && op.IsRetainable(n)
}

// RowBytes returns the bytes that a row takes, without those of its long strings.
func RowBytes(columnTypes []types.Type) (bytes int64) {
	for _, t := range columnTypes {
		if bytes += 8; t.Layout() >= types.Intervals {
			bytes += 8
		}
	}
	return bytes
}

// blocksPerUnit bounds a unit of work, between which a task takes turns and can be cancelled.
const blocksPerUnit = 64

// Collector joins batches end to end, for as long as memory lasts.
type Collector struct {
	columnTypes []types.Type
	retainable  bool
	reservation *memory.Reservation
	rowBytes    int64

	blocks []*vector.Batch
	rows   int
	copied int64
}

// NewCollector returns a collector of batches that have n's columns. It copies them
// unless they are retainable, and reserves so many working bytes for each row besides.
func NewCollector(n *Node, retainable bool, reservation *memory.Reservation, working int64) *Collector {
	columnTypes := expr.Types(n.Columns)
	return &Collector{columnTypes: columnTypes, retainable: retainable, reservation: reservation,
		rowBytes: RowBytes(columnTypes) + working}
}

// Add keeps a batch, and reports whether there is room for more. After the first there always is.
func (c *Collector) Add(block *vector.Batch) (room bool) {
	if !c.retainable {
		block = block.Clone()
		c.copied += block.Size()
	}
	c.blocks, c.rows = append(c.blocks, block), c.rows+block.Count()
	return c.reservation.TryResize(c.copied+c.rowBytes*int64(c.rows)) && c.rows < maxRows || len(c.blocks) == 1
}

// Take returns the rows as one batch, made in units of parallel work, and starts
// afresh. Strings stay where they are. The result must not be changed.
func (c *Collector) Take(parallel hashtable.Parallel) (*vector.Batch, error) {
	all, blocks, bytes := vector.NewBatch(c.columnTypes), c.blocks, c.copied+c.rowBytes*int64(c.rows)
	all.Len, c.blocks, c.rows, c.copied = c.rows, nil, 0, 0
	if err := c.reservation.Resize(bytes); err != nil {
		return nil, err
	}
	if len(blocks) == 1 && blocks[0].Sel == nil {
		return blocks[0], nil
	}
	// Most columns are copied a few blocks at a time, and the others whole.
	var units []func()
	isDense := len(blocks) > 0 && !slices.ContainsFunc(blocks, func(b *vector.Batch) bool { return b.Sel != nil })
	var whole []int
	for i := range all.Columns {
		var concat *vector.Concat
		if isDense {
			concat = vector.NewConcat(columnOf(blocks, i))
		}
		if concat == nil {
			whole = append(whole, i)
			continue
		}
		all.Columns[i], units = concat.Vector, append(units, concat.CopyNulls)
		for first := 0; first < len(blocks); first += blocksPerUnit {
			units = append(units, func() {
				for part := first; part < min(first+blocksPerUnit, len(blocks)); part++ {
					concat.CopyValues(part)
				}
			})
		}
	}
	err := parallel(len(units), func(i int) error {
		units[i]()
		return nil
	})
	if err != nil {
		return nil, err
	}
	return all, appendColumns(all, whole, blocks, parallel)
}

func columnOf(blocks []*vector.Batch, position int) []*vector.Vector {
	parts := make([]*vector.Vector, len(blocks))
	for i, block := range blocks {
		parts[i] = block.Columns[position]
	}
	return parts
}

// appendColumns fills some columns of a batch, one for each unit of work.
func appendColumns(all *vector.Batch, positions []int, blocks []*vector.Batch, parallel hashtable.Parallel) error {
	for some := range slices.Chunk(blocks, blocksPerUnit) {
		err := parallel(len(positions), func(i int) error {
			column := all.Columns[positions[i]]
			if column.Len == 0 {
				column.Reserve(all.Len)
			}
			for _, block := range some {
				column.AppendShared(block.Columns[positions[i]], block.Sel)
			}
			return nil
		})
		if err != nil {
			return err
		}
	}
	return nil
}
