package join

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// indexBytesPerRow is reserved before an index is built, and corrected afterwards.
const indexBytesPerRow = 48

// encodeReuse is how many output rows per build row make it worth encoding the build side's strings.
const encodeReuse = 4

// everyRow is the key of a nested-loop join.
var everyRow = &expr.Constant{Of: types.Of(types.Int8)}

// table is a build side. It never changes.
type table struct {
	rows *vector.Batch
	// indexes has one for each branch. ranges is nil unless some rows are sorted for a search.
	indexes []index
	ranges  *ranges
	// hasRows and hasNullKey say whether the build side has any row, and any whose
	// first key is NULL. They hold for all of it, even if this is only a part.
	hasRows, hasNullKey bool
}

// index finds rows or, if it has a spread, the elements of their arrays.
type index struct {
	*hashtable.Index
	spread
}

// sharedTable returns a broadcast's one table, or nil if that does not fit. Tasks that arrive help to build it.
func (j *Join) sharedTable(
	n *plan.Node, shared *lineage.Shared[*table], task *plan.Task, rows plan.Rows,
) (*table, error) {
	return shared.Get(task.Task, func(parallel lineage.Parallel) (*table, error) {
		reservation := task.StageMemory().Reserve(j.name())
		task.AtStageEnd(func() {
			shared.Forget()
			reservation.Release()
		})
		built, err := j.buildTable(n, rows, n.Inputs[j.Method.Build].IsRetainable(), reservation,
			plan.Units(parallel), task.Checkpoint)
		if err != nil {
			reservation.Release()
		}
		return built, err
	})
}

// buildTable returns the table of an input, or nil if that does not fit.
func (j *Join) buildTable(n *plan.Node, input plan.Rows, retainable bool, reservation *memory.Reservation,
	parallel hashtable.Parallel, checkpoint func() error,
) (*table, error) {
	build := n.Inputs[j.Method.Build]
	collected := plan.NewCollector(build, retainable, reservation, j.workingBytes())
	all, err := plan.WhileRoom(input, func(batch *vector.Batch) (bool, error) { return collected.Add(batch), nil })
	if err != nil || !all {
		reservation.Release()
		return nil, err
	}
	return j.indexRows(n, collected, reservation, parallel, checkpoint)
}

func (j *Join) indexRows(n *plan.Node, collected *plan.Collector, reservation *memory.Reservation,
	parallel hashtable.Parallel, checkpoint func() error,
) (*table, error) {
	build := n.Inputs[j.Method.Build]
	rows, err := collected.Take(parallel)
	if err != nil {
		return nil, err
	}
	t := &table{rows: rows, hasRows: rows.Len > 0}
	if j.NullAware {
		t.hasNullKey = rows.Columns[build.Positions(j.keyColumns(j.Method.Build))[0]].HasNulls()
	}
	if err := j.buildIndexes(t, build, parallel); err != nil {
		return nil, err
	}
	if len(j.Bounds)+len(j.Order) > 0 && rows.Len > 1 {
		if t.ranges, err = j.newRanges(build, rows, t.indexes[0].Index, checkpoint); err != nil {
			return nil, err
		}
	}
	if n.Expected > encodeReuse*build.Expected {
		if t.rows, err = hashtable.EncodeStrings(t.rows, parallel); err != nil {
			return nil, err
		}
	}
	return t, reservation.Grow(t.indexSize() - int64(rows.Len)*j.workingBytes())
}

// workingBytes is what a build row is taken to need beside its values, until the table is built.
func (j *Join) workingBytes() int64 {
	bytes := int64(indexBytesPerRow * max(len(j.Branches), 1))
	if len(j.Bounds)+len(j.Order) > 0 {
		bytes += order.SortBytesPerRow + rangeBytesPerRow
	}
	return bytes
}

// buildIndexes gives a table an index for each branch.
func (j *Join) buildIndexes(t *table, build *plan.Node, parallel hashtable.Parallel) error {
	t.indexes = nil
	for _, branch := range j.branches() {
		var keys []*vector.Vector
		var nullSafe []bool
		for i, position := range build.Positions(branch.columns(j.Method.Build)) {
			key := t.rows.Columns[position]
			keys, nullSafe = append(keys, key), append(nullSafe, i < len(branch.Keys) && branch.Keys[i].NullSafe)
		}
		var built index
		if branch.spreads(j.Method.Build) {
			built.fill(keys, 0, math.MaxInt)
			built.elements, keys = nil, built.keys
			keys[len(keys)-1] = keys[len(keys)-1].Flat(new(vector.Vector))
		} else if len(keys) == 0 {
			keys, nullSafe = []*vector.Vector{vector.New(everyRow.Of)}, []bool{false}
			keys[0].Fill(everyRow.Value, t.rows.Len)
		}
		err := plan.CheckRows(keys[0].Len, j.name())
		if err == nil {
			built.Index, err = hashtable.BuildIndex(keys, nullSafe, parallel)
		}
		if err != nil {
			return err
		}
		t.indexes = append(t.indexes, built)
	}
	return nil
}

func (t *table) indexSize() (bytes int64) {
	for _, x := range t.indexes {
		bytes += x.Size() + x.size()
	}
	if t.ranges != nil {
		bytes += rangeBytesPerRow * int64(t.rows.Len)
	}
	return bytes
}
