package parquet

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/kernel"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/objstore"
)

const (
	// windowRows is how many rows go through the filters together.
	windowRows = 4096
	// maxRunRows keeps the offsets of rows within 32 bits.
	maxRunRows = 1 << 30
)

// task is one reading of one partition. Its batches depend only on the rows, never
// on timing, so that a task that is run again gives the same ones.
type task struct {
	*scan
	read storage.Read
	emit vector.Emit

	file   *tableFile
	handle objstore.Reader
	source column.Source
	// inputs has an entry for each of the scan's columns, and open those that this row group needs.
	inputs, open, outputs []*input
	chain                 filterChain
	batch                 vector.Batch
	survivors             []int32
	group                 *meta.RowGroup
	live                  storage.LiveRows
}

// input is one column of a task.
type input struct {
	name   string
	task   *task
	reader column.Reader
	values *vector.Vector
	isOpen bool
}

func (in *input) blame(err error) error {
	if err != nil {
		return in.task.file.blame(in.name, err)
	}
	return nil
}

func (in *input) read(rows column.Rows) error { return in.blame(in.reader.Read(in.values, rows)) }

func (s *scan) Read(read storage.Read, emit vector.Emit) error {
	t := s.newTask(read, emit)
	defer t.closeFile()
	pieces := s.piecesFor(read)
	if slices.ContainsFunc(pieces, func(p piece) bool { return p.file.IsRemote }) {
		return t.readAhead(pieces)
	}
	for _, p := range pieces {
		if err := t.openFile(p.file); err != nil {
			return err
		}
		if err := t.readPiece(p); err != nil {
			return err
		}
	}
	return nil
}

// newTask returns a task, whose last file the caller must close.
func (s *scan) newTask(read storage.Read, emit vector.Emit) *task {
	t := &task{scan: s, read: read, emit: emit}
	t.source.Trusted = s.table.options.Trusted
	t.source.Memory = read.Memory.Reserve("the scan of " + s.table.name)
	for _, c := range s.Columns {
		t.inputs = append(t.inputs, &input{
			name: s.table.columns[c.Index].Name, task: t, values: vector.NewIn(read.Env.Allocator(), c.Column.Of),
		})
	}
	t.outputs, t.batch.Columns = t.inputsOf(s.Output)
	t.chain.build(t)
	return t
}

func (t *task) inputsOf(columns []*expr.Column) (inputs []*input, vectors []*vector.Vector) {
	for _, c := range columns {
		in := t.inputs[t.slots[c]]
		inputs, vectors = append(inputs, in), append(vectors, in.values)
	}
	return inputs, vectors
}

func (t *task) closeFile() {
	t.source.Close()
	if t.handle != nil {
		_ = t.handle.Close() // it was only read
		t.handle = nil
	}
}

func (t *task) openFile(file *tableFile) error {
	if t.file == file {
		return nil
	}
	handle, err := file.open(t.read.Context)
	if err != nil {
		return file.blame("", err)
	}
	t.useFile(file, handle)
	return nil
}

// useFile has the task read through a handle, which it then owns.
func (t *task) useFile(file *tableFile, handle objstore.Reader) {
	t.closeFile()
	t.file, t.handle, t.source.File, t.source.Size = file, handle, handle, handle.Size()
	t.source.Hot = t.table.options.Hot.File(file.Path)
	for slot, in := range t.inputs {
		index := t.Columns[slot].Index
		if value, isConstant := file.constant(index); isConstant {
			in.reader = &column.Constant{Value: value}
		} else {
			in.reader = column.NewReader(&t.source, file.fields[index], t.table.columns[index].Type)
		}
	}
}

func (t *task) readPiece(p piece) error {
	group := &p.file.footer.Groups[p.group]
	if t.chain.start(p); t.isRefuted(group) {
		return nil
	}
	if fetcher, ok := t.handle.(objstore.Prefetcher); ok {
		fetcher.Prefetch(t.rangesOf(p, false))
	}
	if err := t.startGroup(group); err != nil {
		return err
	}
	for _, rows := range t.candidates(p) {
		if err := t.readRange(rows); err != nil {
			return err
		}
	}
	return nil
}

func (t *task) readRange(rows rowRange) error {
	for first := rows.first; first < rows.end; {
		end := min(rows.end, first+maxRunRows)
		for _, in := range t.open {
			pageEnd, err := in.reader.Advance(first)
			if err != nil {
				return in.blame(err)
			}
			end = min(end, pageEnd)
		}
		if err := t.readWithinPages(first, int(end-first)); err != nil {
			return err
		}
		first = end
	}
	return nil
}

// startGroup starts the readers of the outputs and of the filters that are not settled.
func (t *task) startGroup(group *meta.RowGroup) error {
	for _, in := range t.open {
		in.isOpen = false
	}
	t.open, t.group = t.open[:0], group
	t.need(t.outputs)
	for _, f := range t.chain.active {
		t.need(f.inputs)
	}
	for _, in := range t.open {
		if err := in.reader.Start(group); err != nil {
			return in.blame(err)
		}
	}
	return nil
}

func (t *task) need(inputs []*input) {
	for _, in := range inputs {
		if !in.isOpen {
			in.isOpen, t.open = true, append(t.open, in)
		}
	}
}

// readWithinPages reads n rows within which no column's page ends. Since pages allow
// random access, the survivors of many windows can make one full batch.
func (t *task) readWithinPages(first int64, n int) error {
	if hopeless, err := t.chain.prepare(); hopeless || err != nil {
		return err
	}
	if inFile := t.group.First + first; len(t.chain.active) == 0 &&
		storage.CountDeleted(t.file.Deleted, inFile, inFile+int64(n)) == 0 {
		for at := 0; at < n; at += t.BatchRows {
			if err := t.emitRows(first+int64(at), vector.Sequence(min(t.BatchRows, n-at))); err != nil {
				return err
			}
		}
		return nil
	}
	survivors := t.survivors[:0]
	for at := 0; at < n; at += windowRows {
		if err := t.read.Context.Err(); err != nil {
			return err
		}
		live := t.live.Among(t.file.Deleted, t.group.First+first+int64(at), min(windowRows, n-at))
		passed, err := t.chain.pass(column.Rows{First: first + int64(at), Offsets: live})
		if err != nil {
			return err
		}
		survivors = appendShifted(survivors, passed, int32(at))
		waiting := survivors
		for len(waiting) >= t.BatchRows || len(waiting) > 0 && at+windowRows >= n {
			rows := waiting[:min(len(waiting), t.BatchRows)]
			if err := t.emitRows(first, rows); err != nil {
				return err
			}
			waiting = waiting[len(rows):]
		}
		if len(waiting) < len(survivors) {
			survivors = survivors[:copy(survivors, waiting)]
		}
	}
	t.survivors = survivors
	return nil
}

func appendShifted(dst, offsets []int32, by int32) []int32 {
	dst = slices.Grow(dst, len(offsets))
	kernel.Shift(dst[len(dst):cap(dst)], offsets, by)
	return dst[:len(dst)+len(offsets)]
}

func (t *task) emitRows(first int64, offsets []int32) error {
	if err := t.read.Context.Err(); err != nil {
		return err
	}
	for _, in := range t.outputs {
		if err := in.read(column.Rows{First: first, Offsets: offsets}); err != nil {
			return err
		}
	}
	t.batch.Len = len(offsets)
	return t.emit(&t.batch)
}
