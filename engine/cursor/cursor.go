// Package cursor reads a running query's rows some at a time, forward only. It is an
// engine part, not supported API.
package cursor

import (
	"context"
	"io"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// Cursor is a place in a query's rows. One goroutine uses it at a time.
type Cursor struct {
	source vector.Stream
	stop   context.CancelCauseFunc
	// batch is nil, or has rows from offset on that have not been read.
	batch  *vector.Batch
	offset int
	// position counts the rows read, and err is what ended them: io.EOF or a failure.
	position int64
	err      error
}

// New returns a cursor before the first row. Stop interrupts a Next of source, from any goroutine.
func New(source vector.Stream, stop context.CancelCauseFunc) *Cursor {
	return &Cursor{source: source, stop: stop}
}

// Follow calls stop if ctx ends before release is called, and tells it whether by a cancel or a timeout.
func Follow(ctx context.Context, stop context.CancelCauseFunc) (release func() bool) {
	return context.AfterFunc(ctx, func() { stop(sqlerr.From(ctx.Err())) })
}

// Close stops the query.
func (c *Cursor) Close() {
	c.source.Close()
	c.batch, c.err = nil, sqlerr.New(sqlerr.InvalidCursorState, "the cursor was closed")
}

// Current returns 1 if the cursor is on a row, and 0 before the first and after the last.
func (c *Cursor) Current() int64 {
	if c.err != nil {
		return 0
	}
	return min(c.position, 1)
}

// Seek turns a FETCH's direction into rows to skip and rows to take.
func (c *Cursor) Seek(direction ast.Direction, count int64) (skip, take int64, err error) {
	switch {
	case count == 0 && direction == ast.Absolute && c.position == 0,
		count == 0 && direction != ast.Absolute && c.Current() == 0:
		return 0, 0, nil
	case direction == ast.Forward && count > 0:
		return 0, count, nil
	case direction == ast.Relative && count > 0:
		return count - 1, 1, nil
	case direction == ast.Absolute && count > c.position:
		return count - c.position - 1, 1, nil
	}
	return 0, 0, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cursor can only scan forward")
}

// Read returns up to count of the next rows. Until they are closed, the end of ctx stops the query.
func (c *Cursor) Read(ctx context.Context, count int64) vector.Stream {
	return &fetch{cursor: c, ctx: ctx, left: count, release: Follow(ctx, c.stop)}
}

// next returns at least one row and at most limit.
func (c *Cursor) next(limit int64) (*vector.Batch, error) {
	if c.batch == nil && c.err == nil {
		c.batch, c.err = c.source.Next()
		c.offset = 0
	}
	if c.err != nil {
		return nil, c.err
	}
	batch, from := c.batch, c.offset
	count := int(min(limit, int64(batch.Len-from)))
	c.position += int64(count)
	if c.offset += count; c.offset == batch.Len {
		c.batch = nil
	}
	if count == batch.Len {
		return batch, nil
	}
	part := vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: batch.Rows()[from:c.offset]}
	return part.Clone(), nil
}

// fetch is the rows of one Read.
type fetch struct {
	cursor  *Cursor
	ctx     context.Context
	left    int64
	release func() bool
}

func (s *fetch) Next() (*vector.Batch, error) {
	if s.left == 0 {
		return nil, io.EOF
	}
	if err := s.ctx.Err(); err != nil {
		// Rows may have been taken and never delivered, so the cursor cannot go on.
		s.cursor.batch, s.cursor.err = nil,
			sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "the cursor cannot be run after it was cancelled")
		return nil, err
	}
	batch, err := s.cursor.next(s.left)
	if err != nil {
		return nil, err
	}
	s.left -= int64(batch.Len)
	return batch, nil
}

func (s *fetch) Close() { s.release() }
