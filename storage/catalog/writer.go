package catalog

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage"
)

// Writer turns one task's rows into new parts of a table. The transaction frees
// those that do not end up in a table, so a failed task has nothing to undo.
type Writer struct {
	tx      *Transaction
	table   *Definition
	working *memory.Account
	parts   []*Part
	// filling holds, by bucket, the part that takes the next rows.
	filling map[int]filling

	// The rest is scratch for one batch: each row's bucket, the buckets that occur, and their rows.
	buckets, present []int32
	rowsOf           [][]int32
	hashes           []uint64
	valid            []int32
}

type filling struct {
	partWriter
	part *Part
}

// NewWriter returns a writer whose buffers count in working. The caller must close it.
func (t *Transaction) NewWriter(table *Definition, working *memory.Account) *Writer {
	return &Writer{tx: t, table: table, working: working, filling: map[int]filling{}}
}

// Write adds rows that have the table's columns.
func (w *Writer) Write(batch *vector.Batch) error {
	if batch.Count() == 0 {
		return nil
	}
	if err := w.checkNotNull(batch); err != nil {
		return err
	}
	if w.table.Buckets == 0 {
		return w.writeTo(0, batch)
	}
	keys := make([]*vector.Vector, len(w.table.BucketColumns))
	for i, column := range w.table.BucketColumns {
		keys[i] = batch.Columns[column]
	}
	w.buckets, w.hashes = vector.Resize(w.buckets, batch.Len), vector.Resize(w.hashes, batch.Len)
	vector.Partition(w.buckets, w.hashes, keys, w.table.Buckets)
	if w.present = w.present[:0]; w.rowsOf == nil {
		w.rowsOf = make([][]int32, w.table.Buckets)
	}
	for _, row := range batch.Rows() {
		bucket := w.buckets[row]
		if len(w.rowsOf[bucket]) == 0 {
			w.present = append(w.present, bucket)
		}
		w.rowsOf[bucket] = append(w.rowsOf[bucket], row)
	}
	for _, bucket := range w.present {
		rows := w.rowsOf[bucket]
		w.rowsOf[bucket] = rows[:0]
		if err := w.writeTo(int(bucket), &vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rows}); err != nil {
			return err
		}
	}
	return nil
}

func (w *Writer) checkNotNull(batch *vector.Batch) error {
	for i, column := range w.table.Columns {
		values := batch.Columns[i]
		if !column.NotNull || values.Valid == nil {
			continue
		}
		w.valid = vector.Resize(w.valid, batch.Len)
		if len(vector.SelectValid(w.valid, values, batch.Rows())) < batch.Count() {
			return storage.NullViolation(w.table.Name.Name, column.Name).Of(w.table.Name.Schema, w.table.Name.Name, "")
		}
	}
	return nil
}

func (w *Writer) writeTo(bucket int, batch *vector.Batch) error {
	target, started := w.filling[bucket]
	if !started {
		target.part = &Part{bucket: bucket}
		w.tx.mu.Lock()
		w.tx.written[target.part], w.tx.mayHaveGarbage = w.tx.statement, true
		w.tx.mu.Unlock()
		var err error
		if target.partWriter, err = w.tx.store.medium.create(w.table, target.part, w.working); err != nil {
			return err
		}
		w.filling[bucket], w.parts = target, append(w.parts, target.part)
	}
	target.part.rows += int64(batch.Count())
	if err := target.write(batch); err != nil || !target.full() {
		return err
	}
	delete(w.filling, bucket)
	return target.finish()
}

// Finish completes the parts and returns them.
func (w *Writer) Finish() ([]*Part, error) {
	for bucket, target := range w.filling {
		delete(w.filling, bucket)
		if err := target.finish(); err != nil {
			return nil, err
		}
	}
	return w.parts, nil
}

// Close gives up whatever was not finished.
func (w *Writer) Close() {
	for _, target := range w.filling {
		target.abandon()
	}
	clear(w.filling)
}
