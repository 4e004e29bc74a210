package window

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/resource/memory"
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
	rows := newCallFeed(call, columns, a.accumulator, a.checkpoint)
	switch {
	case call.Aggregate.Name == medianName:
		a.method = &median{accumulator: a.accumulator, rows: rows, finals: vector.New(call.Aggregate.Result)}
	case isRunning(call):
		a.method = newRunning(call.Aggregate, a.accumulator, rows, task.Env)
	default:
		a.method = newTree(call.Aggregate, a.accumulator, rows)
	}
	return a
}

// newCallFeed returns the feed of a call's arguments.
func newCallFeed(call logical.WindowCall, columns columnFinder, to function.Accumulator, checkpoint func() error,
) *feed {
	rows := newFeed(columns(call.Args...), to.Update, checkpoint)
	if call.Filter != nil {
		rows.filter = &columns(call.Filter)[0]
	}
	return rows
}

func (a *aggregate) checkpoint() error {
	if err := a.task.Checkpoint(); err != nil {
		return err
	}
	return a.reservation.Resize(a.accumulator.Size() + a.method.size() + a.results.Size() + a.spare.Size())
}

var noFrame = frame{{noRow, noRow}}

func (a *aggregate) start(int32) {
	a.method.restart()
	a.last = noFrame
}

func (a *aggregate) next(out *vector.Vector, places []place) error {
	a.results, a.spare = a.spare, a.results
	a.results.Reset(0)
	if a.last != noFrame {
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

// appendFinals appends the results of an accumulator's groups, by way of scratch.
func appendFinals(results *vector.Vector, accumulator function.Accumulator, groups int, scratch *vector.Vector) error {
	scratch.Reset(groups)
	if err := accumulator.Final(scratch, 0); err != nil {
		return err
	}
	results.Append(scratch, nil)
	return nil
}

// readStates makes out the partial results of n groups, from first on, and returns it.
func readStates(out *vector.Batch, accumulator function.Accumulator, first, n int) *vector.Batch {
	for _, column := range out.Columns {
		column.Reset(n)
	}
	out.Len = n
	accumulator.State(out.Columns, first)
	return out
}

// isRunning reports whether a call's frames only grow.
func isRunning(call logical.WindowCall) bool {
	return call.Frame.Start.Kind == logical.UnboundedPreceding && call.Frame.Exclude == logical.ExcludeNothing
}

// collects reports whether a call's result is made of all the rows of its frame.
func collects(call logical.WindowCall) bool {
	return call.Aggregate != nil && call.Aggregate.Collects
}
