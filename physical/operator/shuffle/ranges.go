package shuffle

import (
	"math/rand/v2"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

const samplesPerRange = 64

// rangeReader reads a Range exchange. Its map tasks cannot know the bounds, so they
// write plain blocks. At the barrier the readers together sample those, pick the
// bounds, and list each block's rows by range; no job runs twice for the sample.
type rangeReader struct {
	shuffle     *lineage.ShuffleOf[*vector.Batch]
	columnTypes []types.Type
	lowering    *plan.Lowering
	keys        order.Keys
	ranges      int
	bounds      lineage.Shared[*rangeBounds]

	// moved has the rows by range once it is filled, if the shuffle has spilled.
	moved  *exchange.Store[*vector.Batch]
	filled lineage.Shared[struct{}]
}

func newRangeReader(n *plan.Node, ranges int, l *plan.Lowering) *rangeReader {
	source := Source(n)
	r := &rangeReader{
		shuffle: source.Shuffle, columnTypes: expr.Types(n.Columns), lowering: l,
		keys: n.Ordering(source.Ranges), ranges: ranges,
		moved: exchange.NewStore[*vector.Batch](source.Shuffle.Of.Partitions, ranges),
	}
	r.moved.Codec = spill.Batches(r.columnTypes)
	return r
}

// rangeBounds are the rows of a sample at which each range but the first begins.
type rangeBounds struct {
	*order.Bounds
	ranges int
	// lists has one for each block, unless the shuffle had spilled.
	lists []rowsByRange
}

// rowsByRange lists one block's rows. Range r's are rows[ends[r-1]:ends[r]].
type rowsByRange struct{ rows, ends []int32 }

func (r *rangeReader) read(task *plan.Task, emit vector.Emit) error {
	if r.ranges == 1 || r.shuffle.Size(r.shuffle.All()).Rows == 0 {
		return r.shuffle.Read(task.Task, r.shuffle.All(), emit)
	}
	bounds, err := r.bounds.Get(task.Task, func(parallel lineage.Parallel) (*rangeBounds, error) {
		return r.findBounds(task, parallel)
	})
	if err != nil {
		return err
	}
	if bounds.lists == nil {
		return r.readMoved(task, bounds, emit)
	}
	lists := bounds.lists
	return r.shuffle.Peek(r.shuffle.All(), func(block *vector.Batch) error {
		list := lists[0]
		lists = lists[1:]
		rows := list.rows[:list.ends[task.Index]]
		if task.Index > 0 {
			rows = rows[list.ends[task.Index-1]:]
		}
		if len(rows) == 0 {
			return nil
		}
		task.CountRead(r.shuffle.Kind, block.DataSize()*int64(len(rows))/int64(block.Len))
		if err := task.Checkpoint(); err != nil {
			return err
		}
		return emit(&vector.Batch{Columns: block.Columns, Len: block.Len, Sel: rows})
	})
}

func (r *rangeReader) findBounds(task *plan.Task, parallel lineage.Parallel) (*rangeBounds, error) {
	total, spilled, step := int(r.shuffle.Size(r.shuffle.All()).Rows), r.shuffle.HasSpilled(), 1
	if spilled {
		step = max(total/task.BatchRows/(sampledBlocksPerRange*r.ranges), 1)
	}
	sample, err := r.sample(task, total, step)
	if err != nil {
		return nil, err
	}
	sorted, err := r.keys.Sort(sample, task.Checkpoint)
	if err != nil {
		return nil, err
	}
	for i := range r.ranges - 1 {
		sample.Sel = append(sample.Sel, sorted[(i+1)*len(sorted)/r.ranges])
	}
	b := &rangeBounds{Bounds: r.keys.NewBounds(sample.Clone()), ranges: r.ranges}
	if spilled {
		return b, nil
	}

	var blocks []*vector.Batch
	err = r.shuffle.Peek(r.shuffle.All(), func(block *vector.Batch) error {
		blocks = append(blocks, block)
		return nil
	})
	if err != nil {
		return nil, err
	}
	if err := task.ReserveForJob("range Exchange").Resize(4 * int64(total+len(blocks)*r.ranges)); err != nil {
		return nil, err
	}
	b.lists = make([]rowsByRange, len(blocks))
	return b, parallel(len(blocks), func(_ *lineage.Task, i int) error {
		b.lists[i] = b.list(blocks[i])
		return nil
	})
}

func (b *rangeBounds) list(block *vector.Batch) rowsByRange {
	ranges := make([]int32, block.Len)
	b.CountAll(ranges, block)
	list := rowsByRange{rows: make([]int32, block.Len), ends: make([]int32, b.ranges)}
	sortByBucket(list.rows, list.ends, block.Rows(), ranges)
	return list
}

// sample takes one row from each of equal stretches of every step-th block. The choice within
// a kept is random, so that periodic data cannot mislead it, but always the same.
func (r *rangeReader) sample(task *plan.Task, total, step int) (*vector.Batch, error) {
	sample := vector.NewBatch(r.columnTypes)
	kept := max(total/step/(samplesPerRange*r.ranges), 1)
	random := rand.New(rand.NewPCG(1, 2))
	start, next := 0, 0
	return sample, r.shuffle.PeekEvery(r.shuffle.All(), 0, step, func(block *vector.Batch) error {
		rows := []int32{}
		for ; next < start+block.Len; next += kept - next%kept + random.IntN(kept) {
			rows = append(rows, int32(next-start))
		}
		sample.Append(&vector.Batch{Columns: block.Columns, Sel: rows})
		start += block.Len
		return task.Checkpoint()
	})
}
