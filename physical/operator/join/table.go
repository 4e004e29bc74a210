package join

import (
	"github.com/stagecut/stagecut/internal/column/hashtable"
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
	rows  *vector.Batch
	index *hashtable.Index
	// hasRows and hasNullKey say whether the build side has any row, and any whose
	// first key is NULL. They hold for all of it, even if this is only a part.
	hasRows, hasNullKey bool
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
			func(units int, work func(int) error) error {
				if units == 1 {
					return work(0)
				}
				return parallel(units, func(_ *lineage.Task, i int) error { return work(i) })
			})
		if err != nil {
			reservation.Release()
		}
		return built, err
	})
}

// buildTable returns the table of an input, or nil if that does not fit.
func (j *Join) buildTable(n *plan.Node, input plan.Rows, retainable bool, reservation *memory.Reservation,
	parallel hashtable.Parallel,
) (*table, error) {
	collected := plan.NewCollector(n.Inputs[j.Method.Build], retainable, reservation, indexBytesPerRow)
	all, err := plan.WhileRoom(input, func(batch *vector.Batch) (bool, error) { return collected.Add(batch), nil })
	if err != nil || !all {
		reservation.Release()
		return nil, err
	}
	return j.indexRows(n, collected, reservation, parallel)
}

func (j *Join) indexRows(n *plan.Node, collected *plan.Collector, reservation *memory.Reservation,
	parallel hashtable.Parallel,
) (*table, error) {
	build := n.Inputs[j.Method.Build]
	rows, err := collected.Take(parallel)
	if err != nil {
		return nil, err
	}
	var keys []*vector.Vector
	var nullSafe []bool
	for i, position := range build.Positions(j.keyColumns(j.Method.Build)) {
		keys, nullSafe = append(keys, rows.Columns[position]), append(nullSafe, j.Keys[i].NullSafe)
	}
	if len(keys) == 0 {
		keys, nullSafe = []*vector.Vector{vector.New(everyRow.Of)}, []bool{false}
		keys[0].Fill(everyRow.Value, rows.Len)
	}
	index, err := hashtable.BuildIndex(keys, nullSafe, parallel)
	if err != nil {
		return nil, err
	}
	if n.Expected > encodeReuse*build.Expected {
		if rows, err = hashtable.EncodeStrings(rows, parallel); err != nil {
			return nil, err
		}
	}
	built := &table{rows: rows, index: index, hasRows: rows.Len > 0, hasNullKey: keys[0].HasNulls()}
	return built, reservation.Grow(index.Size() - int64(rows.Len)*indexBytesPerRow)
}
