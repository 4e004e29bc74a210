package shuffle

import (
	"math/rand/v2"
	"sort"

	"github.com/stagecut/stagecut/internal/order"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

const samplesPerRange = 64

// rangeReader reads a Range exchange. Its map tasks cannot know the bounds, so they
// write plain blocks. At the barrier the readers together sample those, pick the
// bounds, and list each block's rows by range; no job runs twice for the sample.
type rangeReader struct {
	shuffle *lineage.ShuffleOf[*vector.Batch]
	keys    order.Keys
	ranges  int
	lists   lineage.Shared[[]rowsByRange]
}

// rowsByRange lists one block's rows. Range r's are rows[ends[r-1]:ends[r]].
type rowsByRange struct{ rows, ends []int32 }

func (r *rangeReader) read(task *plan.Task, emit vector.Emit) error {
	if r.ranges == 1 {
		return r.shuffle.Read(task.Task, r.shuffle.All(), emit)
	}
	var blocks []*vector.Batch
	err := r.shuffle.Peek(r.shuffle.All(), func(block *vector.Batch) error {
		blocks = append(blocks, block)
		return nil
	})
	if err != nil || len(blocks) == 0 {
		return err
	}
	lists, err := r.lists.Get(task.Task, func(parallel lineage.Parallel) ([]rowsByRange, error) {
		return r.listRows(task, blocks, parallel)
	})
	if err != nil {
		return err
	}
	for i, block := range blocks {
		rows := lists[i].rows[:lists[i].ends[task.Index]]
		if task.Index > 0 {
			rows = rows[lists[i].ends[task.Index-1]:]
		}
		if len(rows) == 0 {
			continue
		}
		task.CountRead(r.shuffle.Kind, block.DataSize()*int64(len(rows))/int64(block.Len))
		if err := task.Checkpoint(); err != nil {
			return err
		}
		if err := emit(&vector.Batch{Columns: block.Columns, Len: block.Len, Sel: rows}); err != nil {
			return err
		}
	}
	return nil
}

func (r *rangeReader) listRows(task *plan.Task, blocks []*vector.Batch, parallel lineage.Parallel) ([]rowsByRange, error) {
	total := r.shuffle.Size(r.shuffle.All()).Rows
	if err := task.ReserveForJob("range Exchange").Resize(4 * (total + int64(len(blocks)*r.ranges))); err != nil {
		return nil, err
	}
	sample := r.sample(blocks, int(total))
	sorted, err := r.keys.Sort(sample, task.Checkpoint)
	if err != nil {
		return nil, err
	}
	bounds := make([]int32, r.ranges-1)
	for i := range bounds {
		bounds[i] = sorted[(i+1)*len(sorted)/r.ranges]
	}
	boundPrefixes := r.keys.Prefixes(nil, sample, bounds)

	lists := make([]rowsByRange, len(blocks))
	return lists, parallel(len(blocks), func(_ *lineage.Task, i int) error {
		block, ranges := blocks[i], make([]int32, blocks[i].Len)
		for row, prefix := range r.keys.Prefixes(nil, block, block.Rows()) {
			ranges[row] = int32(sort.Search(len(bounds), func(b int) bool {
				if prefix != boundPrefixes[b] {
					return prefix < boundPrefixes[b]
				}
				return r.keys.Compare(block, row, sample, int(bounds[b])) < 0
			}))
		}
		lists[i] = rowsByRange{rows: make([]int32, block.Len), ends: make([]int32, r.ranges)}
		sortByBucket(lists[i].rows, lists[i].ends, block.Rows(), ranges)
		return nil
	})
}

// sample takes one row from each of equal stretches of the blocks. The choice within a
// stretch is random, so that periodic data cannot mislead it, but always the same.
func (r *rangeReader) sample(blocks []*vector.Batch, total int) *vector.Batch {
	sample := vector.NewBatch(blocks[0].Types())
	stretch := max(total/(samplesPerRange*r.ranges), 1)
	random := rand.New(rand.NewPCG(1, 2))
	start, next := 0, random.IntN(stretch)
	for _, block := range blocks {
		rows := []int32{}
		for ; next < start+block.Len; next += stretch - next%stretch + random.IntN(stretch) {
			rows = append(rows, int32(next-start))
		}
		sample.Append(&vector.Batch{Columns: block.Columns, Sel: rows})
		start += block.Len
	}
	return sample
}
