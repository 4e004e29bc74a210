package join

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/hashtable"
	"github.com/stagecut/stagecut/internal/memory"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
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
	// hasNullKey says whether the first key is ever NULL.
	hasNullKey bool
}

// sharedTable returns the function by which tasks get a broadcast's one table. Those that arrive help to build it.
func (j *Join) sharedTable(n *plan.Node) func(task *plan.Task) (*table, error) {
	var shared lineage.Shared[*table]
	build := n.Inputs[j.Method.Build]
	return func(task *plan.Task) (*table, error) {
		return shared.Get(task.Task, func(parallel lineage.Parallel) (*table, error) {
			rows := func(emit vector.Emit) error { return build.RDD.Compute(task.Task, 0, emit) }
			return j.buildTable(n, rows, task.ReserveForJob("HashJoin"), func(units int, work func(int) error) error {
				if units == 1 {
					return work(0)
				}
				return parallel(units, func(_ *lineage.Task, i int) error { return work(i) })
			})
		})
	}
}

func (j *Join) buildTable(n *plan.Node, input plan.Rows, reservation *memory.Reservation,
	parallel hashtable.Parallel,
) (*table, error) {
	build := n.Inputs[j.Method.Build]
	rows, err := plan.Collect(build, input, reservation, parallel)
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
	guess := int64(rows.Len) * indexBytesPerRow
	if err := reservation.Grow(guess); err != nil {
		return nil, err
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
	return &table{rows: rows, index: index, hasNullKey: keys[0].HasNulls()}, reservation.Grow(index.Size() - guess)
}
