package generate

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// call is one set-returning function in one task.
type call struct {
	cursor    function.Cursor
	evaluator *expr.Evaluator
	// args are flat, some by way of decoded.
	args    []*vector.Vector
	decoded []vector.Vector
	outputs int
	unnests bool
	// rows is how many the current input row gives.
	rows int64
}

// calls run in step.
type calls []*call

func newCalls(list []logical.GenerateCall, input []*expr.Column, env *function.Env) calls {
	all := make(calls, len(list))
	for i, c := range list {
		all[i] = &call{
			cursor: c.Func.New(env), evaluator: expr.NewEvaluator(c.Args, input, env), outputs: len(c.Output),
			unnests: c.Func.Has(function.Unnests),
			args:    make([]*vector.Vector, len(c.Args)), decoded: make([]vector.Vector, len(c.Args)),
		}
	}
	return all
}

// evaluate computes the arguments for a batch's selected rows.
func (all calls) evaluate(batch *vector.Batch) error {
	for _, c := range all {
		args, err := c.evaluator.Eval(batch)
		if err != nil {
			return err
		}
		for i, arg := range args {
			c.args[i] = arg.Flat(&c.decoded[i])
		}
	}
	return nil
}

// start begins the calls for one row of arguments, and returns the length of the longest.
func (all calls) start(row int) (longest int64, err error) {
	defer sqlerr.Catch(&err)
	for _, c := range all {
		if c.rows, err = c.cursor.Start(c.args, row); err != nil {
			return 0, err
		}
		longest = max(longest, c.rows)
	}
	return longest, nil
}

// appendRows adds n rows from row first on, and pads the calls that have ended with NULL.
// It returns the vectors of out that follow the calls' own.
func (all calls) appendRows(out []*vector.Vector, first int64, n int) (rest []*vector.Vector, err error) {
	defer sqlerr.Catch(&err)
	for _, c := range all {
		given := int(min(max(c.rows-first, 0), int64(n)))
		if given > 0 {
			if err := c.cursor.Append(out[:c.outputs], first, given); err != nil {
				return nil, err
			}
		}
		for _, v := range out[:c.outputs] {
			for range n - given {
				v.Extend(1)
				v.SetNull(v.Len - 1)
			}
		}
		out = out[c.outputs:]
	}
	return out, nil
}

// writer fills batches with the results of many input rows, or with a part of one row's.
type writer struct {
	calls calls
	task  *plan.Task
	emit  vector.Emit
	// kept are the positions of the input columns with which out begins.
	kept []int
	out  *vector.Batch
	// origins has the input row of each row in out.
	origins []int32
	// elements and ordinals have the element of each, and its number, for unnest.
	elements []int32
	ordinals []int64
}

func newWriter(all calls, n *plan.Node, kept []int, task *plan.Task, emit vector.Emit) *writer {
	return &writer{calls: all, task: task, emit: emit, kept: kept, out: task.NewBatch(expr.Types(n.Columns))}
}

// expand emits, for each row of a batch, its results from the from-th up to the to-th.
func (w *writer) expand(batch *vector.Batch, from, to int64) error {
	if err := w.calls.evaluate(batch); err != nil {
		return err
	}
	if c := w.calls[0]; len(w.calls) == 1 && c.unnests && from == 0 && to == math.MaxInt64 {
		return w.unnest(batch, c.args[0])
	}
	for i, row := range batch.Rows() {
		rows, err := w.calls.start(i)
		if err != nil {
			return err
		}
		for next, end := from, min(rows, to); next < end; {
			n := int(min(end-next, int64(w.task.BatchRows-len(w.origins))))
			if err := w.add(row, next, n); err != nil {
				return err
			}
			if next += int64(n); len(w.origins) == w.task.BatchRows {
				if err := w.flush(batch); err != nil {
					return err
				}
			}
		}
	}
	return w.flush(batch)
}

// unnest is expand for one list, whose elements it gathers for many rows at once.
func (w *writer) unnest(batch *vector.Batch, lists *vector.Vector) error {
	own := w.out.Columns[len(w.kept):]
	flush := func() error {
		if own[0].Gather(lists.Elements(), w.elements); len(own) > 1 {
			own[1].Reset(len(w.ordinals))
			copy(own[1].Ints(), w.ordinals)
		}
		w.elements, w.ordinals = w.elements[:0], w.ordinals[:0]
		return w.flush(batch)
	}
	ranges := lists.Ranges()
	for i, row := range batch.Rows() {
		if lists.IsNull(i) {
			continue
		}
		for element := range ranges[i].Len {
			w.origins, w.elements = append(w.origins, row), append(w.elements, ranges[i].First+element)
			if w.ordinals = append(w.ordinals, int64(element)+1); len(w.origins) < w.task.BatchRows {
				continue
			}
			if err := flush(); err != nil {
				return err
			}
		}
	}
	if len(w.origins) == 0 {
		return nil
	}
	return flush()
}

func (w *writer) add(origin int32, first int64, n int) error {
	rest, err := w.calls.appendRows(w.out.Columns[len(w.kept):], first, n)
	for _, ordinal := range rest {
		ordinal.Extend(n)
		numbers := ordinal.Ints()[len(w.origins):]
		for i := range numbers {
			numbers[i] = first + int64(i) + 1
		}
	}
	for range n {
		w.origins = append(w.origins, origin)
	}
	return err
}

func (w *writer) flush(input *vector.Batch) error {
	if err := w.task.Checkpoint(); err != nil || len(w.origins) == 0 {
		return err
	}
	for i, position := range w.kept {
		w.out.Columns[i].Gather(input.Columns[position], w.origins)
	}
	w.out.Len, w.origins = len(w.origins), w.origins[:0]
	err := w.emit(w.out)
	w.out.Reset()
	return err
}
