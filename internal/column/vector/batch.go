package vector

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/resource/memory"
)

// BatchRows is the usual size of a batch: a few of its columns fit the first
// two cache levels. Code that receives batches accepts any size.
const BatchRows = 2048

// Batch is some rows, as columns of equal length. It may have no columns.
type Batch struct {
	Columns []*Vector
	// Len is the length of the columns.
	Len int
	// Sel lists the rows that are really in the batch, ascending. Nil means all.
	Sel []int32
}

// Emit receives one batch, which is valid only during the call.
type Emit = func(*Batch) error

// NewBatch returns an empty batch with a column of each type.
func NewBatch(columnTypes []types.Type) *Batch { return NewBatchIn(nil, columnTypes) }

// NewBatchIn is NewBatch of vectors that charge an allocator.
func NewBatchIn(allocator *memory.Allocator, columnTypes []types.Type) *Batch {
	b := &Batch{Columns: make([]*Vector, len(columnTypes))}
	for i, t := range columnTypes {
		b.Columns[i] = NewIn(allocator, t)
	}
	return b
}

// Types returns the columns' types.
func (b *Batch) Types() []types.Type {
	columnTypes := make([]types.Type, len(b.Columns))
	for i, column := range b.Columns {
		columnTypes[i] = column.Type
	}
	return columnTypes
}

// Count returns the number of selected rows.
func (b *Batch) Count() int {
	if b.Sel != nil {
		return len(b.Sel)
	}
	return b.Len
}

// Rows returns the selected rows, and is never nil. The result must not be changed.
func (b *Batch) Rows() []int32 {
	if b.Sel != nil {
		return b.Sel
	}
	return Sequence(b.Len)
}

// Reset empties a batch that owns its columns, and keeps their memory.
func (b *Batch) Reset() {
	for _, column := range b.Columns {
		column.Reset(0)
	}
	b.Len, b.Sel = 0, nil
}

// Append copies the selected rows of src to the end of b.
func (b *Batch) Append(src *Batch) {
	for i, column := range b.Columns {
		column.Append(src.Columns[i], src.Sel)
	}
	b.Len += src.Count()
}

// Gather makes b the given rows of src, whatever src's selection, as [Vector.Gather] does.
func (b *Batch) Gather(src *Batch, rows []int32) {
	for i, column := range b.Columns {
		column.Gather(src.Columns[i], rows)
	}
	b.Len, b.Sel = len(rows), nil
}

// Clone returns a flat copy of the selected rows that shares nothing with b.
func (b *Batch) Clone() *Batch {
	clone := NewBatch(b.Types())
	clone.Append(b)
	return clone
}

// MakeRoom grows b for more rows a column at a time, with a checkpoint after each, since a large one takes long.
func (b *Batch) MakeRoom(more int, checkpoint func() error) error {
	for _, column := range b.Columns {
		column.Reserve(column.Len + more)
		if err := checkpoint(); err != nil {
			return err
		}
	}
	return nil
}

// Size returns the bytes of memory that b's columns own.
func (b *Batch) Size() int64 {
	var size int64
	for _, column := range b.Columns {
		size += column.Size()
	}
	return size
}

// DataSize returns the bytes that the rows of a batch made by Append take.
func (b *Batch) DataSize() int64 {
	var size int64
	for _, column := range b.Columns {
		size += column.DataSize()
	}
	return size
}
