package spill

import (
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

var scratch = sync.Pool{New: func() any { return new([]byte) }}

// Batches writes and reads batches that have these column types.
type Batches []types.Type

// Held returns the memory that a batch takes if it is not written.
func (Batches) Held(batch *vector.Batch) int64 {
	const vectorBytes = 256
	return batch.Size() + vectorBytes*int64(len(batch.Columns))
}

// Write adds to a file a flat batch that has no selection.
func (Batches) Write(file *File, batch *vector.Batch) (Extent, error) {
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	*buffer = batch.Serialize((*buffer)[:0])
	return file.Append(*buffer)
}

// Read returns the batch in an extent, which the caller owns, or [ErrDamaged].
func (b Batches) Read(extent Extent) (*vector.Batch, error) {
	buffer := scratch.Get().(*[]byte)
	defer scratch.Put(buffer)
	*buffer = vector.Resize(*buffer, int(extent.Bytes))
	if err := extent.ReadInto(*buffer); err != nil {
		return nil, err
	}
	batch := vector.NewBatch(b)
	batch.Deserialize(*buffer)
	return batch, nil
}
