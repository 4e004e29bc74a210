package json

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

// partitionBytesPerRow, times the rows in a batch, is the least text that is worth a task.
const partitionBytesPerRow = 256

type scan struct {
	storage.ScanRequest
	*table
	partitions [][]piece
}

// piece is the rows of a file that start after one offset, up to those that start after another.
type piece struct {
	file     *file
	from, to int64
}

func (t *table) Scan(request storage.ScanRequest) (storage.Scan, error) {
	s := &scan{ScanRequest: request, table: t, partitions: [][]piece{nil}}
	s.BatchRows = cmp.Or(s.BatchRows, vector.BatchRows)
	files := slices.DeleteFunc(slices.Clone(t.files), func(f *file) bool {
		return request.Excludes(func(index int) (types.Value, bool) { return t.constant(f, index) })
	})
	var total, taken int64
	for _, f := range files {
		total += f.weight()
	}
	share := max(total/int64(max(request.Partitions, 1)), int64(s.BatchRows)*partitionBytesPerRow)
	for _, f := range files {
		n := int64(1)
		if f.canBeCut {
			n = max((f.size+share/2)/share, 1)
		}
		for i := range n {
			if taken > 0 && taken+f.weight()/n/2 > share && len(s.partitions) < request.Partitions {
				s.partitions, taken = append(s.partitions, nil), 0
			}
			last := &s.partitions[len(s.partitions)-1]
			*last, taken = append(*last, piece{f, f.size * i / n, f.size * (i + 1) / n}), taken+f.weight()/n
		}
	}
	return s, nil
}

func (t *table) constant(f *file, index int) (_ types.Value, isConstant bool) {
	if index < t.stored || index >= t.stored+len(f.Constants) {
		return types.Null, false
	}
	return f.Constants[index-t.stored], true
}

func (s *scan) Partitions() int { return len(s.partitions) }

// task is one reading of one partition.
type task struct {
	*scan
	read storage.Read
	emit vector.Emit
	root *decoder
	rows *vector.Vector
	// sources has the decoder of each column, or nil for a constant one.
	sources []*decoder
	batch   *vector.Batch
	// screen is nil if a bad row is an error.
	screen *screen
}

func (s *scan) Read(read storage.Read, emit vector.Emit) (err error) {
	defer sqlerr.Catch(&err)
	of := s.root.sqlType()
	t := &task{
		scan: s, read: read, emit: s.Filtering(read.Env, emit), batch: s.NewBatch(read.Env),
		root: newDecoder("", of, s.root, read.Env.Locale), rows: vector.NewIn(read.Env.Allocator(), of),
	}
	for _, c := range s.ScanRequest.Columns {
		t.sources = append(t.sources, t.use(c.Index))
	}
	// Only a query of all columns would miss one that the sample did not have.
	t.root.isUsed = true
	t.root.isWhole = !slices.ContainsFunc(t.root.children, func(d *decoder) bool { return !d.isWhole }) &&
		len(t.root.children) > 0
	for _, p := range s.partitions[read.Partition] {
		if err := t.readPiece(p); err != nil {
			return err
		}
	}
	return nil
}

// use returns the decoder of a column of the table.
func (t *task) use(index int) *decoder {
	part := storage.Part{Column: index, Used: t.columns[index].Type}
	if at := index - (len(t.columns) - len(t.parts)); at >= 0 {
		part = t.parts[at]
	}
	if part.Column >= t.stored {
		return nil
	}
	d := t.root
	if d.of.Kind == types.Struct {
		d = d.children[part.Column]
	}
	for _, field := range part.Path {
		d.isUsed, d = true, d.children[field]
	}
	d.use(part.Used)
	return d
}

func (t *task) readPiece(p piece) error {
	in, err := p.file.Open(t.read.Context)
	if err != nil {
		return err
	}
	defer in.Close()
	for _, offset := range []*int64{&p.from, &p.to} {
		if *offset > 0 && *offset < p.file.size {
			if *offset, err = nextRow(in, *offset); err != nil {
				return err
			}
		}
	}
	b := newBlocks(t.read.Context, p.file, in, p.from, p.to)
	defer b.close()
	if t.screen = nil; p.file.rejects != nil {
		t.screen = t.newScreen(b)
	}
	b.memory = t.read.Env.Allocator()
	defer func() { b.memory.Charge(-int64(cap(b.buffer))) }()
	for {
		text, err := b.next()
		if err != nil || text == "" {
			return err
		}
		if err := t.readBlock(b, text); err != nil {
			return err
		}
	}
}

// readBlock emits all of a block's rows, since their strings point into it.
func (t *task) readBlock(b *blocks, text string) error {
	rows := 0
	take := func(start int) int {
		if rows == t.BatchRows {
			if err := t.flush(b.file, rows); err != nil {
				sqlerr.Raise(foreign{err})
			}
			rows = 0
		}
		if rows == 0 {
			t.rows.Reset(min(t.BatchRows, len(text)-start))
			t.root.begin(t.rows, b.buffer)
		}
		rows++
		return t.root.value(text, start, rows-1)
	}
	if t.screen != nil {
		take = t.screen.before(text, take)
	}
	if err := b.eachRow(text, take); err != nil || rows == 0 {
		return err
	}
	return t.flush(b.file, rows)
}

func (t *task) flush(f *file, rows int) error {
	t.root.finish(rows)
	for i, source := range t.sources {
		if source != nil {
			t.batch.Columns[i] = source.v
		} else {
			value, _ := t.constant(f, t.ScanRequest.Columns[i].Index)
			t.batch.Columns[i].Fill(value, rows)
		}
	}
	t.batch.Len = rows
	return t.emit(t.batch)
}
