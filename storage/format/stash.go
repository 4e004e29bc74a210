package format

import (
	"cmp"
	"context"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// Stash is the part of a [Writer] that takes the rows, for a format that must write them in order from one goroutine.
type Stash struct {
	Columns []types.Type
	Out     Output
	pieces  []Extent
}

// Encode implements [Writer].
func (s *Stash) Encode(_ Turn, rows vector.Rows) (keep func(), err error) {
	var pieces []Extent
	var data []byte
	flat := vector.NewBatch(s.Columns)
	err = rows(func(batch *vector.Batch) error {
		flat.Reset()
		flat.Append(batch)
		data = flat.Serialize(data[:0])
		piece, err := s.Out.Stash(data)
		pieces = append(pieces, piece)
		return err
	})
	return func() { s.pieces = append(s.pieces, pieces...) }, err
}

// Rows gives those that were kept, in order.
func (s *Stash) Rows(ctx context.Context) vector.Rows {
	return func(emit vector.Emit) (err error) {
		var data []byte
		batch := vector.NewBatch(s.Columns)
		for i := 0; i < len(s.pieces) && err == nil; i++ {
			if data, err = s.Out.Fetch(data, s.pieces[i]); err == nil {
				batch.Deserialize(data)
				err = cmp.Or(emit(batch), ctx.Err())
			}
		}
		return err
	}
}
