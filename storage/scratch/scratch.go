// Package scratch has the table in which one plan of a statement leaves rows for the next, or for the client. It is an
// engine part, not supported API.
package scratch

import (
	"context"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/storage"
)

// Table is written once and then read, and is also its own [storage.Sink]. Rows stay in memory while there is room,
// and otherwise go to a spill file. They keep their order.
type Table struct {
	name    string
	columns []storage.Column
	codec   spill.Batches
	written storage.Written[[]block]

	mu       sync.Mutex
	file     spill.File
	reserved *memory.Reservation
}

// block has a batch, or else says where that is.
type block struct {
	batch  *vector.Batch
	extent spill.Extent
	rows   int
}

// New returns an empty table. It holds nothing until it is opened.
func New(name string, columns []storage.Column) *Table {
	return &Table{name: name, columns: columns, codec: storage.TypesOf(columns)}
}

// Charge says where the rows count. The caller must Free the table.
func (t *Table) Charge(account *memory.Account) {
	t.reserved = account.Reserve("the rows of " + t.name)
}

// Free drops the rows.
func (t *Table) Free() {
	t.file.Close()
	t.reserved.Release()
}

// Filler takes the rows of one partition.
type Filler struct {
	table     *Table
	partition int
	blocks    []block
}

// Fill starts a partition, in place of any earlier attempt at it.
func (t *Table) Fill(partition int) *Filler { return &Filler{table: t, partition: partition} }

// Add copies the selected rows of a batch.
func (f *Filler) Add(batch *vector.Batch) (err error) {
	if batch.Count() == 0 {
		return nil
	}
	t, b := f.table, block{batch: batch.Clone(), rows: batch.Count()}
	t.mu.Lock()
	defer t.mu.Unlock()
	if len(t.columns) > 0 && !t.reserved.TryStore(t.codec.Held(b.batch)) {
		b.extent, err = t.codec.Write(&t.file, b.batch)
		b.batch = nil
	}
	f.blocks = append(f.blocks, b)
	return err
}

// Finish makes the rows part of the table.
func (f *Filler) Finish() { f.table.written.Set(f.partition, f.blocks) }

// Write implements [storage.Sink].
func (t *Table) Write(write storage.Write, rows vector.Rows) error {
	filler := t.Fill(write.Partition)
	err := rows(filler.Add)
	if err == nil {
		filler.Finish()
	}
	return err
}

func (t *Table) String() string { return "keep " + t.name }

// Bucketing implements [storage.Bucketed].
func (*Table) Bucketing() (columns []int, buckets int) { return nil, 0 }

// Open implements [storage.Sink].
func (*Table) Open() error { return nil }

// Commit implements [storage.Sink].
func (t *Table) Commit(context.Context) (int64, error) { return t.Rows(), nil }

// Close implements [storage.Sink]. The rows stay until Free.
func (*Table) Close() {}

// Rows returns the number of rows.
func (t *Table) Rows() (rows int64) {
	for _, b := range t.blocks() {
		rows += int64(b.rows)
	}
	return rows
}

func (t *Table) blocks() []block { return slices.Concat(t.written.InOrder()...) }

func (t *Table) load(b block) (*vector.Batch, error) {
	if b.batch != nil {
		return b.batch, nil
	}
	return t.codec.Read(b.extent)
}
