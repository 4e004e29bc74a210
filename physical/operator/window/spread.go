package window

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// A window without PARTITION BY has one partition, which would keep one task busy. So its rows are sorted in ranges by
// many tasks and then broadcast. The next stage's tasks put them together once, and each gives the results of one
// stretch, looking at whatever rows its frames reach:
//
//	rows     0 1 2 3 4 5 6 7 8
//	task 1        [3 4 5]          with 2 PRECEDING it reads rows 1 to 5
//
// If the rows do not fit in memory, the first task does all the work, with its rows on disk.

// CanSpread reports whether tasks can share the window without each repeating the work of the others.
func (w *Window) CanSpread() bool {
	return len(w.PartitionBy) == 0 && !slices.ContainsFunc(w.Calls, func(call logical.WindowCall) bool {
		return call.IgnoresNulls || call.Aggregate != nil && call.Aggregate.State == nil
	})
}

// whole is the one partition, as all tasks share it.
type whole struct {
	chunk
	// marks has an entry for each call, which is nil unless that is a running aggregate.
	marks []*marks
}

// marks are a running aggregate's partial results at the start of each stretch, and at the end. They are made in
// one pass, so that a sum of floats has the digits that it would have in one task.
type marks struct {
	rows   []int32
	states *vector.Batch
}

// resume brings a new lane's group to the last mark up to a row.
func (m *marks) resume(accumulator function.Accumulator, l *lane, row int32) error {
	after, _ := slices.BinarySearch(m.rows, row+1)
	state := vector.NewBatch(m.states.Types())
	state.Gather(m.states, []int32{int32(after - 1)})
	l.added.to = m.rows[after-1]
	return accumulator.Merge([]int32{l.group}, state.Columns)
}

// stretch returns the rows of one of so many tasks.
func (c *chunk) stretch(task, tasks int) rowRange {
	return rowRange{int32(c.len() * task / tasks), int32(c.len() * (task + 1) / tasks)}
}

func (w *Window) spread(n *plan.Node, l *plan.Lowering) *plan.RDD {
	input := n.Inputs[0].RDD
	var shared lineage.Shared[*whole]
	return l.NewRDD(n, w.Tasks, input.Dependencies, func(task *plan.Task, emit vector.Emit) error {
		rows := func(emit vector.Emit) error { return input.Compute(task.Task, 0, emit) }
		all, err := shared.Get(task.Task, func(parallel lineage.Parallel) (*whole, error) {
			reservation := task.StageMemory().Reserve("Window")
			task.AtStageEnd(func() {
				shared.Forget()
				reservation.Release()
			})
			return w.gatherWhole(n, task, rows, reservation, parallel)
		})
		if err != nil {
			return err
		}
		if all != nil {
			return w.emitStretch(n, all, task, emit)
		}
		if task.Unrepeatable = true; task.Index > 0 {
			return nil
		}
		return w.run(n, task, rows, emit)
	})
}

func (w *Window) emitStretch(n *plan.Node, all *whole, task *plan.Task, emit vector.Emit) error {
	rows := all.stretch(task.Index, w.Tasks)
	if rows.len() == 0 {
		return nil
	}
	g := newGatherer(w, n, all.chunk, task, emit)
	for i, marks := range all.marks {
		if marks != nil {
			g.computers[i].(*aggregate).method.(*running).marks = marks
		}
	}
	after, _ := slices.BinarySearch(all.peers, rows.from+1)
	first := place{
		row: rows.from, partition: rowRange{0, int32(all.len())}, groups: rowRange{0, int32(len(all.peers) - 1)},
		group: int32(after - 1), peers: rowRange{all.peers[after-1], all.peers[after]},
	}
	return g.emitResults(cursor{chunk: &g.chunk, place: first}, rows.to)
}

// peerBytesPerRow is for a row's mark and its place in chunk.peers.
const peerBytesPerRow = 1 + 4

// gatherWhole returns nil if the rows do not fit.
func (w *Window) gatherWhole(n *plan.Node, task *plan.Task, input plan.Rows, reservation *memory.Reservation,
	parallel lineage.Parallel,
) (*whole, error) {
	collected := plan.NewCollector(n.Inputs[0], n.Inputs[0].IsRetainable(), reservation, peerBytesPerRow)
	fits, err := plan.WhileRoom(input, func(batch *vector.Batch) (bool, error) { return collected.Add(batch), nil })
	if err != nil || !fits {
		reservation.Release()
		return nil, err
	}
	all := &whole{marks: make([]*marks, len(w.Calls))}
	if all.rows, err = collected.Take(plan.Units(parallel)); err != nil || all.len() == 0 {
		return all, err
	}
	keys, changed := w.peerKeys(n.Inputs[0]), make([]bool, all.len())
	err = parallel(len(w.Calls)+w.Tasks, func(helper *lineage.Task, i int) (err error) {
		if i < len(w.Calls) {
			all.marks[i], err = w.markStretches(w.Calls[i], n.Inputs[0], &all.chunk, task.For(helper))
			return err
		}
		rows := all.stretch(i-len(w.Calls), w.Tasks)
		for _, key := range keys {
			markChanges(changed[rows.from:rows.to], all.rows.Columns[key], int(rows.from))
		}
		return nil
	})
	changed[0] = true
	all.peers = append(appendMarked(nil, changed, 0), int32(all.len()))
	return all, err
}

func (w *Window) markStretches(call logical.WindowCall, input *plan.Node, c *chunk, task *plan.Task) (*marks, error) {
	if call.Aggregate == nil || !isRunning(call) {
		return nil, nil
	}
	accumulator := call.Aggregate.New(task.Env)
	accumulator.Grow(1)
	rows := newCallFeed(call, func(wanted ...*expr.Column) (found []column) {
		for _, position := range input.Positions(wanted) {
			found = append(found, column{held: c.rows.Columns[position]})
		}
		return found
	}, accumulator, task.Checkpoint)
	m, state := &marks{states: vector.NewBatch(call.Aggregate.State)}, vector.NewBatch(call.Aggregate.State)
	for i := range w.Tasks + 1 {
		stretch := c.stretch(i, w.Tasks)
		m.rows = append(m.rows, stretch.from)
		if m.states.Append(readStates(state, accumulator, 0, 1)); i < w.Tasks {
			rows.add(0, stretch)
		}
		if err := rows.flush(); err != nil {
			return nil, err
		}
	}
	return m, nil
}
