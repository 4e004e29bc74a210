package shuffle

import (
	"math"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// writer copies one map task's rows into blocks, filling one block per bucket at a time.
type writer struct {
	task        *lineage.Task
	out         *exchange.Output[*vector.Batch]
	columnTypes []types.Type
	// A block is sealed at either size.
	blockRows  int
	blockBytes int64
	open       []*vector.Batch
	sizes      []int64
	// openBytes reserves the open blocks; the output reserves the sealed ones.
	openBytes *memory.Reservation
}

// leastBlockRows is the size below which a block's overhead outweighs its rows.
const leastBlockRows = 32

func newWriter(task *lineage.Task, out *exchange.Output[*vector.Batch], columnTypes []types.Type,
	buckets int, l *plan.Lowering,
) *writer {
	w := &writer{
		task: task, out: out, columnTypes: columnTypes, blockRows: l.BatchRows, blockBytes: math.MaxInt64,
		open: make([]*vector.Batch, buckets), sizes: make([]int64, buckets),
		openBytes: task.Reserve("Exchange"),
	}
	// The size goes by the limit, not by what is free, so a task that runs again makes the same blocks.
	if limit := task.Memory().Limit(); limit > 0 {
		w.blockBytes = limit / int64(l.Parallelism*buckets)
		w.blockRows = int(min(max(w.blockBytes/(2*plan.RowBytes(columnTypes)+1), leastBlockRows), int64(l.BatchRows)))
	}
	return w
}

// whole puts every row in the only bucket.
func (w *writer) whole(batch *vector.Batch) error { return w.add(0, batch, batch.Rows()) }

// byHash returns a function that puts each row in the bucket of its keys' hash.
func (w *writer) byHash(keys *expr.Evaluator) vector.Emit {
	var hashes []uint64
	var buckets, sorted []int32
	ends := make([]int32, len(w.open))
	return func(batch *vector.Batch) error {
		columns, err := keys.Eval(batch)
		if err != nil {
			return err
		}
		rows := batch.Rows()
		hashes, buckets = vector.Resize(hashes, len(rows)), vector.Resize(buckets, len(rows))
		vector.Partition(buckets, hashes, columns, len(w.open))
		sorted = vector.Resize(sorted, len(rows))
		sortByBucket(sorted, ends, rows, buckets)
		return w.addSorted(batch, sorted, ends)
	}
}

// addSorted adds rows as sortByBucket leaves them.
func (w *writer) addSorted(batch *vector.Batch, sorted, ends []int32) error {
	var start int32
	for bucket, end := range ends {
		if err := w.add(bucket, batch, sorted[start:end]); err != nil {
			return err
		}
		start = end
	}
	return nil
}

// sortByBucket is a counting sort of rows into sorted. It leaves in ends where each bucket's rows end.
func sortByBucket(sorted, ends, rows, buckets []int32) {
	clear(ends)
	for _, bucket := range buckets {
		ends[bucket]++
	}
	var total int32
	for bucket, count := range ends {
		ends[bucket], total = total, total+count
	}
	for i, bucket := range buckets {
		sorted[ends[bucket]] = rows[i]
		ends[bucket]++
	}
}

// inTurn returns a function that deals out even slices of each batch. It starts at a bucket
// that depends only on the partition, so a task that runs again places its rows as before.
func (w *writer) inTurn(partition int) vector.Emit {
	next := partition % len(w.open)
	return func(batch *vector.Batch) error {
		rows := batch.Rows()
		share, extra := len(rows)/len(w.open), len(rows)%len(w.open)
		for i := 0; len(rows) > 0; i++ {
			n := share + vector.Count(i < extra)
			if err := w.add((next+i)%len(w.open), batch, rows[:n]); err != nil {
				return err
			}
			rows = rows[n:]
		}
		next = (next + extra) % len(w.open)
		return nil
	}
}

func (w *writer) add(bucket int, batch *vector.Batch, rows []int32) error {
	for len(rows) > 0 {
		if w.open[bucket] == nil {
			w.open[bucket] = vector.NewBatch(w.columnTypes)
		}
		block := w.open[bucket]
		n, before := min(len(rows), w.blockRows-block.Len), w.sizes[bucket]
		// A block that has begun to fill gets all its room at once, and so is not copied again.
		if 8*(block.Len+n) > w.blockRows && 8*block.Len <= w.blockRows {
			for _, column := range block.Columns {
				column.Reserve(w.blockRows)
			}
		}
		part := vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rows[:n]}
		if n == batch.Len {
			part.Sel = nil
		}
		block.Append(&part)
		var err error
		size := block.Size()
		if w.sizes[bucket] = size; size != before && !w.openBytes.TryResize(w.openBytes.Bytes()+size-before) {
			w.task.Unrepeatable = true
			err = w.close()
		} else if block.Len == w.blockRows || size > w.blockBytes && block.Len >= leastBlockRows {
			if err = w.openBytes.Grow(-size); err == nil {
				err = w.seal(bucket)
			}
		}
		if err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

func (w *writer) seal(bucket int) error {
	block := w.open[bucket]
	if block == nil {
		return nil
	}
	w.open[bucket], w.sizes[bucket] = nil, 0
	return w.out.Add(bucket, block, exchange.Size{Rows: int64(block.Len), Bytes: block.DataSize()})
}

// close seals every open block.
func (w *writer) close() error {
	w.openBytes.Release()
	for bucket := range w.open {
		if err := w.seal(bucket); err != nil {
			return err
		}
	}
	return nil
}
