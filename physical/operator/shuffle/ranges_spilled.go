package shuffle

import (
	"errors"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// sampledBlocksPerRange bounds how much of a spilled shuffle is read for its sample.
const sampledBlocksPerRange = 16

// readMoved reads one range of blocks that are on disk. So that those are not read once for each
// range, the readers first move all rows, together, into a second grid that has a bucket per range.
func (r *rangeReader) readMoved(task *plan.Task, bounds *rangeBounds, emit vector.Emit) error {
	_, err := r.filled.Get(task.Task, func(parallel lineage.Parallel) (struct{}, error) {
		task.AtStageEnd(func() {
			r.filled.Forget()
			r.moved.Free()
		})
		missing := r.moved.Missing()
		return struct{}{}, parallel(len(missing), func(task *lineage.Task, i int) error {
			return r.move(task, missing[i], bounds)
		})
	})
	if err != nil {
		return err
	}
	err = r.moved.Read(r.moved.Bucket(task.Index), func(block *vector.Batch) error {
		task.CountRead(r.shuffle.Kind, block.DataSize())
		if err := task.Checkpoint(); err != nil {
			return err
		}
		return emit(block)
	})
	if errors.Is(err, exchange.ErrMissing) {
		r.filled.Forget()
		return &lineage.TransientError{Err: err}
	}
	return err
}

// move sorts the rows of one map partition into ranges.
func (r *rangeReader) move(task *lineage.Task, mapPartition int, bounds *rangeBounds) error {
	out := r.moved.NewOutput(task.StageMemory(), "shuffle output")
	defer out.Discard()
	w := newWriter(task, out, r.columnTypes, r.ranges, r.lowering)
	err := r.shuffle.Peek(exchange.Region{FromMap: mapPartition, ToMap: mapPartition + 1, ToBucket: 1},
		func(block *vector.Batch) error {
			if err := task.Checkpoint(); err != nil {
				return err
			}
			list := bounds.list(block)
			return w.addSorted(block, list.rows, list.ends)
		})
	if err != nil {
		return err
	}
	if err := w.close(); err != nil {
		return err
	}
	return lineage.Publish(task, r.moved, mapPartition, out)
}
