package catalog

import (
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/prune"
)

// maxMemoryPartRows bounds what one compaction copies.
const maxMemoryPartRows = 256 << 10

// inMemory keeps parts as flat batches.
type inMemory struct{ account *memory.Account }

func (m inMemory) create(table *Definition, part *Part, _ *memory.Account) (partWriter, error) {
	part.fields, part.summary, part.reserved = table.Fields(), NewSummary(table.PlainColumns()),
		m.account.Reserve(fmt.Sprintf("table \"%s\"", table.Name.Name))
	if len(table.SortFields) > 0 {
		part.leading = table.SortFields[0]
	}
	w := &batchWriter{part: part}
	for _, column := range table.Columns {
		w.types = append(w.types, column.Type)
	}
	return w, nil
}

func (inMemory) open(table *Definition, segments []Segment, hasRowID bool) (storage.Table, error) {
	t := &memoryTable{definition: table, segments: segments, columns: withRowID(table.PlainColumns(), hasRowID)}
	t.statistics = sync.OnceValue(t.summarize)
	return t, nil
}

func (inMemory) free(part *Part) { part.reserved.Release() }
func (inMemory) save(step) error { return nil }

func (m inMemory) close(last *State, _ uint64) error {
	for _, part := range last.partsSince(new(State)) {
		m.free(part)
	}
	return nil
}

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
	if at := slices.Index(w.part.fields, w.part.leading); at >= 0 && w.part.leading != "" {
		w.part.ranges = append(w.part.ranges, boundsOf(batch.Columns[at], batch.Rows()))
	}
	w.part.summary.Add(batch)
	w.part.file.Bytes += batch.Size()
	return w.part.reserved.Resize(w.part.file.Bytes)
}

func (*batchWriter) abandon() {}

func boundsOf(values *vector.Vector, rows []int32) prune.Bounds {
	valid := vector.SelectValid(make([]int32, values.Len), values, rows)
	bounds := prune.Bounds{NoNulls: len(valid) == len(rows), OnlyNulls: len(valid) == 0}
	if of := values.Type; !bounds.OnlyNulls && !of.IsNested() && of.Kind != types.Enum {
		low, high := extremes(values, valid)
		bounds.Min, bounds.Max = values.Value(int(low)), values.Value(int(high))
		bounds.HasRange = !math.IsNaN(bounds.Max.Float)
	}
	return bounds
}
