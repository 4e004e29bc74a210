package csv

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
	"github.com/stagecut/stagecut/storage/objstore"
)

// A scan that goes on past bad rows differs from others in two ways, so that neither the query nor the number of
// tasks decides which rows there are: it converts every column, and it finds its cuts by reading up to them.

// settle returns where piece i begins, by reading on from the last cut that is known. In a file with bad rows no
// line proves to be a start by itself.
func (c *cuts) settle(ctx context.Context, handle objstore.Reader, i int) (place, error) {
	f := c.file
	if i == len(c.moved) {
		return place{offset: f.size()}, nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.settled == nil {
		c.settled = []place{f.start}
	}
	for len(c.settled) <= i {
		from := c.settled[len(c.settled)-1]
		r := record.NewReader(&section{handle, from.offset, f.size()}, f.dialect)
		for from.offset+r.Offset() < c.even(len(c.settled)) {
			_, err := r.NextSound(f.width, vector.BatchRows, dropping(ctx))
			if errors.Is(err, io.EOF) {
				break
			} else if ctx.Err() != nil {
				return place{}, ctx.Err()
			} else if err != nil {
				return place{}, f.blame(from.lines, err)
			}
		}
		c.settled = append(c.settled, place{from.offset + r.Offset(), from.lines + r.Lines()})
	}
	return c.settled[i], nil
}

// dropping returns what forgets each bad record.
func dropping(ctx context.Context) func(record.Skipped) error {
	return func(record.Skipped) error { return ctx.Err() }
}

func (t *task) readSettled(p piece, handle objstore.Reader) error {
	start, err := p.settle(t.ctx, handle, p.index)
	if err != nil {
		return err
	}
	end, err := p.settle(t.ctx, handle, p.index+1)
	if err != nil {
		return err
	}
	return t.readSound(p.file,
		record.NewReader(&section{handle, start.offset, end.offset}, p.file.dialect), start.lines)
}

// screen leaves the bad rows out of one reader's blocks.
type screen struct {
	*task
	file *textFile
	// lines counts those before the reader's first.
	lines      int64
	converters []*field.Converter
	// values has a vector for each field, which is the batch's own if the query reads it.
	values []*vector.Vector
	isBad  []bool
	sound  []int32
	// failure is an error that is not the file's.
	failure error
}

// readSound is readRecords for a reader that began after so many lines, of a file whose bad rows are rejected.
func (t *task) readSound(f *textFile, r *record.Reader, lines int64) error {
	s := &screen{task: t, file: f, lines: lines}
	for i, reading := range f.readings {
		slot := slices.IndexFunc(t.Columns, func(c storage.ScanColumn) bool { return f.fields[c.Index] == i })
		converter, values := field.NewConverter(reading, t.locale), vector.New(reading.Type)
		if slot >= 0 {
			values = t.all.Columns[slot]
		} else if reading.Type == types.Of(types.Text) { // Any field fits.
			converter = nil
		}
		s.converters, s.values = append(s.converters, converter), append(s.values, values)
	}
	for t.ctx.Err() == nil {
		block, err := r.NextSound(f.width, t.BatchRows, s.skip)
		if err == nil {
			err = s.convert(block)
		}
		switch {
		case s.failure != nil:
			return s.failure
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return f.blame(lines, err)
		}
		if err := t.deliver(r); err != nil {
			return err
		}
	}
	return t.ctx.Err()
}

func (s *screen) skip(skipped record.Skipped) error {
	kind, cause := format.BadQuotes, skipped.Err
	switch {
	case cause == nil && skipped.Fields < s.file.width:
		kind, cause = format.MissingColumns, s.file.explainWidth(skipped.Fields)
	case cause == nil:
		kind, cause = format.TooManyColumns, s.file.explainWidth(skipped.Fields)
	case sqlerr.From(cause).Code == sqlerr.CharacterNotInRepertoire:
		kind = format.BadEncoding
	}
	return s.reject(format.Reject{Line: skipped.Line, Kind: kind, Text: skipped.Text}, cause)
}

func (s *screen) reject(row format.Reject, cause error) error {
	known := sqlerr.From(cause)
	row.File, row.Line, row.Code, row.Message = s.file.Name, s.file.rowOn(s.lines+row.Line), known.Code, known.Message
	if s.file.isCopy && s.file.Path == "" { // Errors call what a client sends by its table.
		row.File = "STDIN"
	}
	if s.failure = s.file.rejects.Add(row); s.failure == nil {
		s.failure = s.ctx.Err()
	}
	return s.failure
}

// convert fills the task's batch, and selects its sound rows. A row is rejected for its first bad field.
func (s *screen) convert(block *record.Block) error {
	f, n := s.file, len(block.Lines)
	s.isBad = vector.Resize(s.isBad, n)
	clear(s.isBad)
	for i, converter := range s.converters {
		if converter == nil {
			continue
		}
		row, err := converter.Convert(s.values[i], block, i)
		for ; err != nil; row, err = converter.ConvertAfter(s.values[i], block, i, row) {
			bad := &badValue{field: i, text: string(block.Cells[row*f.width+i].In(block.Data)), err: err}
			if field.IsDoubt(err) {
				return &record.Fault{Line: block.Lines[row], Err: bad}
			}
			if err := s.rejectRow(block, row, format.BadValue, f.names[i], f.explainValue(bad)); err != nil {
				return err
			}
		}
	}
	s.sound = vector.Resize(s.sound, n)[:0]
	for row := range n {
		if f.overflows(block, row) {
			if err := s.rejectRow(block, row, format.TooManyColumns, "", errBeyondLastColumn); err != nil {
				return err
			}
		}
		if !s.isBad[row] {
			s.sound = append(s.sound, int32(row))
		}
	}
	for slot, c := range s.Columns {
		if value, isConstant := f.constant(c.Index); isConstant {
			s.all.Columns[slot].Fill(value, n)
		}
	}
	if s.all.Len, s.all.Sel = n, s.sound; len(s.sound) == n {
		s.all.Sel = nil
	}
	return nil
}

func (s *screen) rejectRow(block *record.Block, row int, kind format.RejectKind, column string, cause error) error {
	if s.isBad[row] {
		return nil
	}
	s.isBad[row] = true
	return s.reject(format.Reject{Line: block.Lines[row], Kind: kind, Column: column, Text: block.Text(row)}, cause)
}
