package window

import (
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/memory"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// method is a way to aggregate a call's frames.
type method interface {
	// restart forgets the chunk.
	restart()
	// solve appends a result for each of the chunk's next frames.
	solve(results *vector.Vector, frames []frame) error
	// size returns the bytes held beside the accumulator's.
	size() int64
}

// aggregate is an aggregate function over frames. A run of rows with one frame shares one result.
type aggregate struct {
	frames      *framer
	method      method
	accumulator function.Accumulator
	task        *plan.Task
	reservation *memory.Reservation

	// last is the latest frame. Its result ends results, and begins them for the next batch.
	last           frame
	results, spare *vector.Vector
	distinct       []frame
	resultOfRow    []int32
}

func newAggregate(call logical.WindowCall, frames *framer, columns columnFinder, task *plan.Task) *aggregate {
	a := &aggregate{
		frames: frames, accumulator: call.Aggregate.New(task.Env), task: task, reservation: task.Reserve("Window"),
		results: vector.New(call.Aggregate.Result), spare: vector.New(call.Aggregate.Result),
	}
	rows := newFeed(columns(call.Args...), a.accumulator.Update, a.checkpoint)
	if call.Filter != nil {
		rows.filter = columns(call.Filter)[0]
	}
	if call.Frame.Start.Kind == logical.UnboundedPreceding && call.Frame.Exclude == logical.ExcludeNothing {
		a.method = &running{accumulator: a.accumulator, rows: rows, step: vector.New(call.Aggregate.Result)}
	} else {
		a.method = newTree(call.Aggregate, a.accumulator, rows)
	}
	return a
}

func (a *aggregate) checkpoint() error {
	if err := a.task.Checkpoint(); err != nil {
		return err
	}
	return a.reservation.Resize(a.accumulator.Size() + a.method.size() + a.results.Size() + a.spare.Size())
}

func (a *aggregate) next(out *vector.Vector, places []place) error {
	a.results, a.spare = a.spare, a.results
	a.results.Reset(0)
	if places[0].row == 0 {
		a.method.restart()
		a.last = frame{{noRow, noRow}}
	} else {
		a.results.Append(a.spare, []int32{int32(a.spare.Len - 1)})
	}
	a.distinct, a.resultOfRow = a.distinct[:0], vector.Resize(a.resultOfRow, len(places))
	for i, frame := range a.frames.next(places) {
		if frame != a.last {
			a.last, a.distinct = frame, append(a.distinct, frame)
		}
		a.resultOfRow[i] = int32(a.results.Len + len(a.distinct) - 1)
	}
	if len(a.distinct) > 0 {
		if err := a.method.solve(a.results, a.distinct); err != nil {
			return err
		}
	}
	out.Gather(a.results, a.resultOfRow)
	return a.checkpoint()
}

// feed queues rows for an accumulator's groups, and hands them over a batch at a time.
type feed struct {
	source vector.Batch
	// filter, if not nil, says which rows of source count.
	filter     *vector.Vector
	apply      func(groups []int32, columns []*vector.Vector) error
	checkpoint func() error

	groups, rows []int32
	gathered     *vector.Batch
	// err ends the feed. It is kept for flush, so that add need not be checked.
	err error
}

func newFeed(source []*vector.Vector, apply func([]int32, []*vector.Vector) error, checkpoint func() error) *feed {
	f := &feed{
		source: vector.Batch{Columns: source}, apply: apply, checkpoint: checkpoint,
		groups: make([]int32, 0, vector.BatchRows), rows: make([]int32, 0, vector.BatchRows),
	}
	f.gathered = vector.NewBatch(f.source.Types())
	return f
}

func (f *feed) add(group int32, rows span) {
	for rows.from < rows.to && f.err == nil {
		at := len(f.rows)
		end := min(at+rows.len(), cap(f.rows))
		f.groups, f.rows = f.groups[:end], f.rows[:end]
		groups, numbers := f.groups[at:], f.rows[at:]
		for i := range numbers {
			groups[i], numbers[i] = group, rows.from+int32(i)
		}
		if rows.from += int32(end - at); end == cap(f.rows) && f.flush() == nil {
			f.err = f.checkpoint()
		}
	}
}

// flush hands over what is queued, and returns the feed's first error.
func (f *feed) flush() error {
	groups, rows := f.groups, f.rows
	f.groups, f.rows = groups[:0], rows[:0]
	if f.filter != nil {
		passes, n := f.filter.Bools(), 0
		for i, row := range rows {
			groups[n], rows[n] = groups[i], row
			n += vector.Count(!f.filter.IsNull(int(row)) && passes[row])
		}
		groups, rows = groups[:n], rows[:n]
	}
	if len(rows) > 0 && f.err == nil {
		f.gathered.Gather(&f.source, rows)
		f.err = f.apply(groups, f.gathered.Columns)
	}
	return f.err
}
