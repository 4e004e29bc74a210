package cursor

import (
	"context"
	"io"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/spill"
)

// stored is rows in a spill file.
type stored struct {
	file    spill.File
	codec   spill.Batches
	extents []spill.Extent
}

func (s *stored) add(batch *vector.Batch) error {
	s.codec = batch.Types()
	extent, err := s.codec.Write(&s.file, batch)
	s.extents = append(s.extents, extent)
	return err
}

func (s *stored) Next() (*vector.Batch, error) {
	if len(s.extents) == 0 {
		return nil, io.EOF
	}
	next := s.extents[0]
	s.extents = s.extents[1:]
	return s.codec.Read(next)
}

func (s *stored) Close() { s.file.Close() }

// Store runs the query to its end, and keeps the unread rows on disk. The cursor then needs no
// table and no transaction.
func (c *Cursor) Store(ctx context.Context) error {
	if _, done := c.source.(*stored); done || c.err != nil {
		return nil // The rows have ended, and the next read says why.
	}
	defer Follow(ctx, c.stop)()
	if c.batch != nil {
		c.batch = c.batch.Clone()
	}
	kept := &stored{}
	if err := vector.Drain(c.source, kept.add); err != nil {
		kept.Close()
		c.fail(err)
		return err
	}
	c.source.Close()
	c.source = kept
	return nil
}
