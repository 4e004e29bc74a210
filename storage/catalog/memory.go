package catalog

import (
	"fmt"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage"
)

// maxMemoryPartRows bounds what an update of one row copies.
const maxMemoryPartRows = 256 << 10

// inMemory keeps parts as flat batches.
type inMemory struct{ account *memory.Account }

func (m inMemory) create(table *Definition, part *Part, _ *memory.Account) (partWriter, error) {
	part.summary, part.reserved = NewSummary(table.Columns),
		m.account.Reserve(fmt.Sprintf("table \"%s\"", table.Name.Name))
	w := &batchWriter{part: part}
	for _, column := range table.Columns {
		w.types = append(w.types, column.Type)
	}
	return w, nil
}

func (inMemory) open(table *Definition, parts []*Part, hasRowID bool) (storage.Table, error) {
	t := &memoryTable{definition: table, parts: parts, columns: withRowID(table.Columns, hasRowID)}
	t.statistics = sync.OnceValue(t.summarize)
	return t, nil
}

func (inMemory) free(part *Part)                  { part.reserved.Release() }
func (inMemory) save(_, _ *state, _ uint64) error { return nil }
func (inMemory) close() error                     { return nil }

// batchWriter copies rows into full batches.
type batchWriter struct {
	part  *Part
	types []types.Type
	// last is the batch being filled, or nil.
	last *vector.Batch
}

func (w *batchWriter) write(batch *vector.Batch) error {
	for rows := batch.Rows(); len(rows) > 0; {
		if w.last == nil {
			w.last = vector.NewBatch(w.types)
		}
		n := min(len(rows), vector.BatchRows-w.last.Len)
		w.last.Append(&vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rows[:n]})
		if rows = rows[n:]; w.last.Len == vector.BatchRows {
			if err := w.finish(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *batchWriter) full() bool { return w.part.rows >= maxMemoryPartRows }

// finish adds the last batch to the part.
func (w *batchWriter) finish() error {
	batch := w.last
	if w.last = nil; batch == nil {
		return nil
	}
	w.part.batches = append(w.part.batches, batch)
	w.part.summary.Add(batch)
	w.part.bytes += batch.Size()
	return w.part.reserved.Resize(w.part.bytes)
}

func (*batchWriter) abandon() {}
