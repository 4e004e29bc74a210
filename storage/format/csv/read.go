package csv

import (
	"context"
	"errors"
	"io"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
	"github.com/stagecut/stagecut/storage/objstore"
)

// task turns records into the batches of one partition.
type task struct {
	*storage.ScanRequest
	ctx    context.Context
	locale types.Locale
	emit   vector.Emit
	// buffers is nil without an account.
	buffers *memory.Reservation
	// all has a vector for each of the request's Columns.
	all *vector.Batch
}

// Read implements [storage.Scan].
func (s *scan) Read(read storage.Read, emit vector.Emit) error {
	t := &task{
		ScanRequest: &s.ScanRequest, ctx: read.Context, locale: read.Env.Locale,
		emit: s.Filtering(read.Env, emit), all: s.NewBatch(read.Env),
	}
	if read.Memory != nil {
		t.buffers = read.Memory.Reserve("CSV scan")
		defer t.buffers.Release()
	}
	for _, p := range s.partitions[read.Partition] {
		if err := t.readPiece(p); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) readPiece(p piece) error {
	f := p.file
	handle, err := f.open(t.ctx)
	if err != nil {
		return f.blame(0, err)
	}
	defer handle.Close()
	if !f.isSeekable() {
		return t.readStream(f, handle)
	}
	if f.rejects != nil {
		return t.readSettled(p, handle)
	}
	start, end, err := p.bounds(handle)
	if err != nil {
		return f.blame(0, err)
	}
	return t.readRecords(f, record.NewReader(&section{handle, start, end}, f.dialect), func(fault error) error {
		// Only an error needs to know on which line the range began.
		lines, err := countLines(t.ctx, &section{handle, 0, start})
		if err != nil {
			return err
		}
		return f.blame(lines, fault)
	})
}

// readStream reads a file that cannot be cut, and then checks its end if nothing has seen that yet.
func (t *task) readStream(f *textFile, handle objstore.Reader) error {
	in, release, err := f.text(handle, f.start.offset)
	if err != nil {
		return f.blame(0, err)
	}
	defer release()
	last := &tail{size: f.unseenTail, end: f.start.offset}
	r := record.NewReader(io.TeeReader(in, last), f.dialect)
	if f.rejects != nil {
		err = t.readSound(f, r, f.start.lines)
	} else {
		err = t.readRecords(f, r, func(fault error) error { return f.blame(f.start.lines, fault) })
	}
	if err != nil || f.unseenTail == 0 {
		return err
	}
	return f.settings.withFile(t.ctx, f, func(d *detector) error { return d.refuseLateFooter(last) })
}

// readRecords emits all of a reader's rows. Errors in them pass through blame.
func (t *task) readRecords(f *textFile, r *record.Reader, blame func(error) error) error {
	converters := make([]*field.Converter, len(t.Columns))
	for slot, c := range t.Columns {
		if _, isConstant := f.constant(c.Index); !isConstant {
			converters[slot] = field.NewConverter(f.readings[f.fields[c.Index]], t.locale)
		}
	}
	for t.ctx.Err() == nil {
		block, err := r.Next(f.width, t.BatchRows)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err == nil {
			err = t.convert(f, block, converters)
		}
		if err != nil {
			return blame(err)
		}
		if err := t.deliver(r); err != nil {
			return err
		}
	}
	return t.ctx.Err()
}

// deliver emits the batch that was made of a reader's last block.
func (t *task) deliver(r *record.Reader) error {
	if t.buffers != nil {
		if err := t.buffers.Resize(r.Size()); err != nil {
			return err
		}
	}
	if t.all.Count() == 0 {
		return nil
	}
	return t.emit(t.all)
}

// overflows reports whether a row has a value after the delimiter that ends the others.
func (f *textFile) overflows(block *record.Block, row int) bool {
	return f.width > len(f.names) && field.Trim(types.Borrow(block.Cells[(row+1)*f.width-1].In(block.Data))) != ""
}

// convert fills t.all. Of several faults it returns the one on the earliest line.
func (t *task) convert(f *textFile, block *record.Block, converters []*field.Converter) (fault error) {
	t.all.Len = len(block.Lines)
	firstBad := t.all.Len
	for row := 0; f.width > len(f.names) && row < firstBad; row++ {
		if f.overflows(block, row) {
			firstBad, fault = row, &record.Fault{Line: block.Lines[row], Err: errBeyondLastColumn}
		}
	}
	for slot, c := range t.Columns {
		v := t.all.Columns[slot]
		if value, isConstant := f.constant(c.Index); isConstant {
			v.Fill(value, t.all.Len)
			continue
		}
		i := f.fields[c.Index]
		if row, err := converters[slot].Convert(v, block, i); err != nil && row < firstBad {
			text := block.Cells[row*f.width+i].In(block.Data)
			bad := &badValue{field: i, text: string(text), err: err}
			firstBad, fault = row, &record.Fault{Line: block.Lines[row], Err: bad}
		}
	}
	return fault
}

func countLines(ctx context.Context, in io.Reader) (lines int64, err error) {
	// The last byte of each chunk stays in front of the next, so that a CRLF across them counts once.
	buffer := make([]byte, 1+256<<10)
	for err == nil && ctx.Err() == nil {
		var n int
		n, err = in.Read(buffer[1:])
		lines += record.CountLines(buffer[:1+n]) - record.CountLines(buffer[:1])
		buffer[0] = buffer[n]
	}
	return lines, errors.Join(unlessEOF(err), ctx.Err())
}
