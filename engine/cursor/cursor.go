// Package cursor reads a running query's rows some at a time. It is an engine part,
// not supported API.
package cursor

import (
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// Cursor is a place in a query's rows. One goroutine uses it at a time.
type Cursor struct {
	source vector.Stream
	stop   context.CancelCauseFunc
	// batch is the latest of the source's, whose last row is number taken. Rows count from 1.
	batch *vector.Batch
	taken int64
	// position is the row that the cursor is on: 0 before the first, and taken+1 after the last.
	position int64
	// err is what ended the source's rows: io.EOF or a failure.
	err    error
	scroll Scroll
	// history is nil if the cursor cannot go back.
	history *history
}

// New returns a cursor before the first row. Stop interrupts a Next of source, from any goroutine.
func New(source vector.Stream, stop context.CancelCauseFunc, scroll Scroll) *Cursor {
	c := &Cursor{source: source, stop: stop, scroll: scroll}
	if scroll != NoScroll {
		c.history = &history{}
	}
	return c
}

// Follow calls stop if ctx ends before release is called, and tells it whether by a cancel or a timeout.
func Follow(ctx context.Context, stop context.CancelCauseFunc) (release func() bool) {
	return context.AfterFunc(ctx, func() { stop(sqlerr.From(ctx.Err())) })
}

// Close stops the query.
func (c *Cursor) Close() {
	c.source.Close()
	c.fail(sqlerr.New(sqlerr.InvalidCursorState, "the cursor was closed"))
}

// fail makes every later read end in an error.
func (c *Cursor) fail(err error) {
	c.history.close()
	c.batch, c.history, c.position, c.err = nil, nil, c.taken, err
}

// Current returns 1 if the cursor is on a row, and 0 before the first and after the last.
func (c *Cursor) Current() int64 { return int64(vector.Count(c.position > 0 && c.position <= c.taken)) }

// Fetch returns the rows that a FETCH asks for.
func (c *Cursor) Fetch(ctx context.Context, direction ast.Direction, count int64) (vector.Stream, error) {
	target := c.position + count
	if direction == ast.Absolute {
		target = count
	}
	switch {
	case direction == ast.Forward && count > 0:
		return c.Read(ctx, count), nil
	case target == c.position && c.Current() == 0:
		return c.Read(ctx, 0), nil
	case target > c.position:
		if err := c.moveTo(ctx, target-1); err != nil {
			return nil, err
		}
		return c.Read(ctx, 1), nil
	case direction == ast.Absolute && count < 0 && c.history != nil:
		if err := c.moveTo(ctx, math.MaxInt64); err != nil {
			return nil, err
		}
		target = c.position + count
	}
	if err := c.checkScrolls(); err != nil {
		return nil, err
	}
	if direction == ast.Forward && count < 0 {
		return c.Read(ctx, count), nil
	}
	c.position = max(target-1, 0)
	return c.Read(ctx, int64(vector.Count(target > 0))), nil
}

func (c *Cursor) checkScrolls() error {
	if c.history != nil {
		return nil
	}
	return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState, "cursor can only scan forward").
		WithHint("Declare it with SCROLL option to enable backward scan.")
}

// moveTo goes forward to a row, or else past the last.
func (c *Cursor) moveTo(ctx context.Context, row int64) error {
	skipped := c.Read(ctx, row-c.position)
	defer skipped.Close()
	return vector.Drain(skipped, vector.Discard)
}

// Read returns up to count of the next rows or, if that is negative, of those before. Until they are closed, the end
// of ctx stops the query.
func (c *Cursor) Read(ctx context.Context, count int64) vector.Stream {
	return &fetch{cursor: c, ctx: ctx, left: count, release: Follow(ctx, c.stop)}
}

// take has the source give another batch.
func (c *Cursor) take() {
	if c.batch, c.err = c.source.Next(); c.err != nil {
		if !errors.Is(c.err, io.EOF) {
			c.fail(c.err)
		}
		return
	}
	if c.taken += int64(c.batch.Len); c.history == nil {
		return
	}
	if isKept, err := c.history.add(c.batch, c.scroll == ScrollAlways); err != nil {
		c.fail(err)
	} else if !isKept {
		c.history = nil
	}
}

// find returns the batch that has a row which has been taken, and the row's place in it.
func (c *Cursor) find(row int64) (*vector.Batch, int, error) {
	if c.batch != nil && row > c.taken-int64(c.batch.Len) {
		return c.batch, c.batch.Len - 1 - int(c.taken-row), nil
	}
	return c.history.find(row)
}

// next returns at least one row and at most limit.
func (c *Cursor) next(limit int64) (*vector.Batch, error) {
	if c.position == c.taken && c.err == nil {
		c.take()
	}
	if c.position >= c.taken {
		c.position = c.taken + int64(vector.Count(errors.Is(c.err, io.EOF)))
		return nil, c.err
	}
	batch, from, err := c.find(c.position + 1)
	if err != nil {
		return nil, err
	}
	count := int(min(limit, int64(batch.Len-from)))
	if c.position += int64(count); count == batch.Len {
		return batch, nil
	}
	part := vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: batch.Rows()[from : from+count]}
	return part.Clone(), nil
}

// previous is next for going backward.
func (c *Cursor) previous(limit int64) (*vector.Batch, error) {
	if c.position <= 1 {
		c.position = 0
		return nil, io.EOF
	}
	batch, last, err := c.find(c.position - 1)
	if err != nil {
		return nil, err
	}
	rows := slices.Clone(batch.Rows()[max(int64(last)+1-limit, 0) : last+1])
	slices.Reverse(rows)
	c.position -= int64(len(rows))
	reversed := vector.NewBatch(batch.Types())
	reversed.Gather(batch, rows)
	return reversed.Clone(), nil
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
		s.cursor.fail(sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"the cursor cannot be run after it was cancelled"))
		return nil, err
	}
	read, sign := s.cursor.next, int64(1)
	if s.left < 0 {
		read, sign = s.cursor.previous, -1
	}
	batch, err := read(sign * s.left)
	if err != nil {
		return nil, err
	}
	s.left -= sign * int64(batch.Len)
	return batch, nil
}

func (s *fetch) Close() { s.release() }
