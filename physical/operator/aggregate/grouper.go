package aggregate

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/physical/plan"
)

// A partial aggregation only saves work for the final one, so it is free to stop early.
const (
	// With this many groups, or bytes of keys, it outgrows the cache, hands them on and starts afresh.
	partialGroups   = 1 << 17
	partialKeyBytes = 4 << 20
	// Groups that are found by array, not by hashing, stay cheap for longer.
	partialDenseGroups = 1 << 20
	// It stops grouping altogether if by then more than this share of the rows have made a group of their own.
	uselessPercent = 70
)

// grouper is one task's aggregation.
type grouper struct {
	op   *Aggregate
	task *plan.Task
	emit vector.Emit

	// evaluator gives the keys, and then the inputs of the calls that have no FILTER.
	evaluator *expr.Evaluator
	*groups
	calls []*runningCall
	ids   []int32
	// rows counts the input since the table was last empty.
	rows        int
	passThrough bool
	// overflowed asks for the input to be split on disk, which splittable allows.
	splittable, overflowed bool

	// held counts the groups, and the rows that calls hold back.
	held    *memory.Allocator
	out     *vector.Batch
	keyRows []int32
}

// newGrouper starts an aggregation, which the caller must close.
func newGrouper(op *Aggregate, input []*expr.Column, state *groups, task *plan.Task, emit vector.Emit) *grouper {
	task = task.Scope("Aggregate")
	g := &grouper{
		op: op, task: task, emit: emit, groups: state,
		held: memory.NewAllocator(task.Reserve("Aggregate")), out: task.NewBatch(expr.Types(op.Columns())),
	}
	if g.table != nil {
		g.table.MoveTo(g.held)
	}
	exprs := expr.Sources(op.Keys)
	for i, call := range op.Calls {
		running := newRunningCall(call, state.accumulators[i], op.ReadsStates, input, task)
		if running.filter == nil {
			running.first = len(exprs)
			exprs = append(exprs, running.inputs...)
		}
		g.calls = append(g.calls, running)
	}
	g.evaluator = expr.NewEvaluator(exprs, input, task.Env)
	g.plantSeeds()
	return g
}

func (g *grouper) close() {
	if g.table != nil {
		g.table.MoveTo(nil) // Another task may take it over.
	}
	g.held.Release()
	g.task.Env.Memory.Release()
}

func (g *grouper) plantSeeds() {
	if len(g.op.Seeds) == 0 {
		return
	}
	keys := vector.NewBatch(g.table.Keys().Types())
	for _, seed := range g.op.Seeds {
		for i, value := range seed {
			keys.Columns[i].AppendValue(value)
		}
	}
	g.table.Insert(keys.Columns, make([]int32, len(g.op.Seeds)))
}

func (g *grouper) add(batch *vector.Batch) error {
	values, err := g.evaluator.Eval(batch)
	if err != nil {
		return err
	}
	keys, n := values[:len(g.op.Keys)], batch.Count()
	if g.passThrough {
		return g.passOn(batch, values)
	}
	// Without keys the ids are never written, and stay 0.
	g.ids, g.rows = vector.Resize(g.ids, n), g.rows+n
	if g.table != nil {
		if err := plan.CheckRows(g.table.Len()+n, "Aggregate"); err != nil {
			return err
		}
		g.table.Insert(keys, g.ids)
	}
	for _, call := range g.calls {
		if err := call.add(batch, values, g.ids, g.len()); err != nil {
			return err
		}
	}
	fits := g.held.TryKeep(g.reported())
	if !g.op.WritesStates || g.table == nil {
		if fits {
			return nil
		}
		return g.relieve()
	}
	full := g.len() > partialGroups || g.table.Keys().DataSize() > partialKeyBytes
	if g.table.IsDense() {
		full = g.len() > partialDenseGroups
	}
	if !fits || full {
		g.passThrough = 100*g.len() > uselessPercent*g.rows
		return g.restart(!fits)
	}
	return nil
}

// reported returns the bytes held that do not grow through the allocator.
func (g *grouper) reported() int64 {
	bytes := g.uncharged()
	for _, call := range g.calls {
		bytes += call.size()
	}
	return bytes
}

// restart hands on the partial results so far. Short of memory, it gives up the table too.
func (g *grouper) restart(shortOfMemory bool) error {
	g.task.Unrepeatable = g.task.Unrepeatable || shortOfMemory
	if err := g.flush(); err != nil {
		return err
	}
	g.rows, g.passThrough = 0, g.passThrough || shortOfMemory
	if g.reset(); shortOfMemory {
		*g.groups = *newGroups(g.op, g.task)
		for i, call := range g.calls {
			call.accumulator = g.accumulators[i]
		}
		g.held.Release()
	}
	return nil
}

// passOn makes each row a partial result of its own.
func (g *grouper) passOn(batch *vector.Batch, values []*vector.Vector) error {
	n := batch.Count()
	for _, call := range g.calls {
		call.accumulator.Reset()
		if err := call.add(batch, values, vector.Sequence(n), n); err != nil {
			return err
		}
	}
	for i := range g.op.Keys {
		g.out.Columns[i].Gather(values[i], vector.Sequence(n))
	}
	return g.emitGroups(0, n)
}

// flush emits every group.
func (g *grouper) flush() error {
	shrink := func() { _ = g.held.Report(g.reported()) } // If it fails, the bytes stay counted.
	for _, call := range g.calls {
		if err := call.finish(g.len(), shrink); err != nil {
			return err
		}
	}
	for first := 0; first < g.len(); first += g.task.BatchRows {
		g.keyRows = vector.Resize(g.keyRows, min(g.task.BatchRows, g.len()-first))
		for i := range g.keyRows {
			g.keyRows[i] = int32(first + i)
		}
		for i := range g.op.Keys {
			g.out.Columns[i].Gather(g.table.Keys().Columns[i], g.keyRows)
		}
		if err := g.emitGroups(first, len(g.keyRows)); err != nil {
			return err
		}
	}
	return nil
}

// emitGroups emits n groups from first on, whose keys are already in the output batch.
func (g *grouper) emitGroups(first, n int) error {
	columns := g.out.Columns[len(g.op.Keys):]
	for _, column := range columns {
		column.Reset(n)
	}
	for _, call := range g.calls {
		if g.op.WritesStates {
			call.accumulator.State(columns[:len(call.State)], first)
			columns = columns[len(call.State):]
			continue
		}
		if err := call.accumulator.Final(columns[0], first); err != nil {
			return err
		}
		columns = columns[1:]
	}
	g.out.Len = n
	if err := g.task.Checkpoint(); err != nil {
		return err
	}
	return g.emit(g.out)
}
