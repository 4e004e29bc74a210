package sort

import (
	"slices"
	"sort"

	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/physical/plan"
)

// mostRuns is how many runs are merged at once, if memory allows.
const mostRuns = 128

// Runs are sorted stretches of an input that did not fit in memory. Ties go to the earlier
// run, so merging gives the very batches that one sort in memory would have.
type Runs struct {
	task        *plan.Task
	keys        order.Keys
	columnTypes []types.Type
	holder      string
	spools      []*plan.Spool
}

// NewRuns returns no runs yet. The holder's name appears in errors.
func NewRuns(task *plan.Task, keys order.Keys, columnTypes []types.Type, holder string) *Runs {
	return &Runs{task: task, keys: keys, columnTypes: columnTypes, holder: holder}
}

// IsEmpty reports whether there is no run.
func (r *Runs) IsEmpty() bool { return len(r.spools) == 0 }

// Add makes a run of a batch that has no selection.
func (r *Runs) Add(batch *vector.Batch) error {
	return r.write(func(emit vector.Emit) error { return r.sortInto(batch, emit) })
}

// Finish emits the rows of all runs, and of a last batch, in order. If there are no runs, nothing goes to disk.
// Otherwise it calls written once it no longer needs the batch.
func (r *Runs) Finish(last *vector.Batch, written func(), emit vector.Emit) error {
	if len(r.spools) == 0 {
		return r.sortInto(last, emit)
	}
	if err := r.Add(last); err != nil {
		return err
	}
	written()
	return r.mergeAll(emit)
}

func (r *Runs) sortInto(all *vector.Batch, emit vector.Emit) error {
	rows, err := r.keys.Sort(all, r.task.Checkpoint)
	if err != nil {
		return err
	}
	return r.task.EmitRows(all, rows, emit)
}

// write adds a run of sorted rows.
func (r *Runs) write(sorted plan.Rows) error {
	spool := r.task.NewSpool(r.columnTypes, r.holder)
	r.spools = append(r.spools, spool)
	// A merge holds a block of every run, so they are kept small.
	step := max(r.task.BatchRows/8, 1)
	err := sorted(func(batch *vector.Batch) error {
		for rows := range slices.Chunk(batch.Rows(), step) {
			if err := spool.Add(&vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rows}); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return spool.Close()
}

// mergeAll emits the rows of all runs in order. While there are too many, it merges neighbours into longer ones.
func (r *Runs) mergeAll(emit vector.Emit) error {
	reservation := r.task.Reserve(r.holder)
	defer reservation.Release()
	for {
		var block int64
		for _, spool := range r.spools {
			block = max(block, spool.Largest)
		}
		// Beside each block there may be a copy of it, being sorted.
		width := min(len(r.spools), mostRuns)
		for width > 2 && !reservation.TryResize(2*block*int64(width)) {
			width = max(width*3/4, 2)
		}
		if err := reservation.Resize(2 * block * int64(width)); err != nil {
			return err
		}
		if width == len(r.spools) {
			return r.merge(r.spools, emit)
		}
		shorter := r.spools
		r.spools = nil
		for group := range slices.Chunk(shorter, width) {
			if err := r.write(func(emit vector.Emit) error { return r.merge(group, emit) }); err != nil {
				return err
			}
		}
	}
}

// cursor is the rows of a run that are not merged yet: those of block from row on, and the blocks from next on.
type cursor struct {
	spool     *plan.Spool
	block     *vector.Batch
	row, next int
}

// merge works in rounds. Rows up to the earliest end of any run's block cannot be preceded
// by one still on disk, so they are sorted together, which needs no comparison per row.
func (r *Runs) merge(spools []*plan.Spool, emit vector.Emit) (err error) {
	cursors := make([]cursor, len(spools))
	for i, spool := range spools {
		cursors[i] = cursor{spool: spool, block: &vector.Batch{}}
	}
	round, out := vector.NewBatch(r.columnTypes), vector.NewBatch(r.columnTypes)
	for {
		if cursors, err = refill(cursors); err != nil {
			return err
		}
		if len(cursors) == 0 {
			break
		}
		r.takeRound(cursors, round)
		rows, err := r.keys.Sort(round, r.task.Checkpoint)
		for err == nil && len(rows) > 0 {
			n := min(len(rows), r.task.BatchRows-out.Len)
			out.Append(&vector.Batch{Columns: round.Columns, Sel: rows[:n]})
			if rows = rows[n:]; out.Len == r.task.BatchRows {
				err = emit(out)
				out.Reset()
			}
		}
		if err != nil {
			return err
		}
	}
	if out.Len == 0 {
		return nil
	}
	return emit(out)
}

// refill reads the next block of each run that needs one, and drops the runs that have ended.
func refill(cursors []cursor) (live []cursor, err error) {
	live = cursors[:0]
	for _, c := range cursors {
		if c.row == c.block.Len {
			if c.next == c.spool.Blocks() {
				continue
			}
			if c.block, err = c.spool.Block(c.next); err != nil {
				return nil, err
			}
			c.row, c.next = 0, c.next+1
		}
		live = append(live, c)
	}
	return live, nil
}

// takeRound moves a round's rows from the cursors to round, in the order of the runs.
func (r *Runs) takeRound(cursors []cursor, round *vector.Batch) {
	first, bound := 0, cursors[0].block
	for i, c := range cursors {
		if r.keys.Compare(c.block, c.block.Len-1, bound, bound.Len-1) < 0 {
			first, bound = i, c.block
		}
	}
	round.Reset()
	for i := range cursors {
		c := &cursors[i]
		rows := c.block.Rows()[c.row:]
		n := sort.Search(len(rows), func(at int) bool {
			comparison := r.keys.Compare(c.block, int(rows[at]), bound, bound.Len-1)
			return comparison > 0 || comparison == 0 && i > first
		})
		if n == 0 {
			continue
		}
		for j, column := range round.Columns {
			column.AppendShared(c.block.Columns[j], rows[:n])
		}
		round.Len, c.row = round.Len+n, c.row+n
	}
}
