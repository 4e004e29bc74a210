package plan

import (
	"strings"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// RDD is lineage whose values are batches. No batch is empty.
type RDD = lineage.RDD[*vector.Batch]

// Lowering is what operators know of their query when they become RDDs.
type Lowering struct {
	Env *function.Env
	// BatchRows is the size of the batches that operators make.
	BatchRows int
	// Parallelism is how many partitions a large source should have.
	Parallelism int
	// Scheduler runs the jobs of a recursive query.
	Scheduler *fragment.Scheduler
}

// Task is one operator's part in a task.
type Task struct {
	*lineage.Task
	// Index is the operator's partition. Under a union or a coalesce it is not the task's.
	Index     int
	Env       *function.Env
	BatchRows int
}

// Rows computes one partition of an input, and pushes its batches to emit.
type Rows = vector.Rows

// Rows returns the partition of an input that has the same number as the operator's.
func (t *Task) Rows(input *Node) Rows {
	return func(emit vector.Emit) error { return input.RDD.Compute(t.Task, t.Index, emit) }
}

// NewRDD returns the RDD of n. Whatever compute reads must be among the dependencies.
func (l *Lowering) NewRDD(n *Node, partitions int, dependencies []lineage.Dependency,
	compute func(task *Task, emit vector.Emit) error,
) *RDD {
	description := n.Op.Describe(n)
	name, detail, _ := strings.Cut(description, " ")
	node := lineage.Node{Name: name, Detail: detail, Partitions: partitions, Dependencies: dependencies}
	if d := n.Distribution; d.Kind == exchange.Hash && d.Partitions == partitions {
		node.Partitioner = exchange.Partitioner{Kind: d.Kind, Partitions: partitions, Keys: expr.List(d.Keys[0])}
	}
	return lineage.New(node, func(task *lineage.Task, partition int, emit vector.Emit) (err error) {
		defer sqlerr.Catch(&err)
		env := *l.Env
		env.Partition, env.Checkpoint = task.Partition, task.Checkpoint
		env.Seed += uint64(partition) << 32
		// A partition may be computed many times in one task, so its buffers are given back at its end.
		env.Memory = memory.NewAllocator(task.Memory().Reserve(name))
		defer env.Memory.Release()
		return compute(&Task{Task: task, Index: partition, Env: &env, BatchRows: l.BatchRows}, emit)
	})
}

// Scope returns the task with an allocator of its own, for buffers that end before the operator does.
func (t *Task) Scope(holder string) *Task {
	scope, env := *t, *t.Env
	scope.Env, env.Memory = &env, memory.NewAllocator(t.Reserve(holder))
	return &scope
}

// For returns the operator's part in another task, which helps to build a shared value. It has no allocator.
func (t *Task) For(helper *lineage.Task) *Task {
	part, env := *t, *t.Env
	part.Task, part.Env, env.Checkpoint, env.Memory = helper, &env, helper.Checkpoint, nil
	return &part
}

// Units returns a Parallel for work that needs nothing of the task that runs it.
func Units(parallel lineage.Parallel) hashtable.Parallel {
	return func(units int, work func(int) error) error {
		if units == 1 {
			return work(0)
		}
		return parallel(units, func(_ *lineage.Task, i int) error { return work(i) })
	}
}

// NewBatch returns an empty batch that charges the operator's allocator.
func (t *Task) NewBatch(columnTypes []types.Type) *vector.Batch {
	return vector.NewBatchIn(t.Env.Memory, columnTypes)
}

// Map returns the RDD of a node that makes each partition from the same one of its first input.
func (l *Lowering) Map(n *Node, compute func(task *Task, input Rows, emit vector.Emit) error) *RDD {
	parent := n.Inputs[0].RDD
	return l.NewRDD(n, parent.Partitions, []lineage.Dependency{lineage.OneToOne{Of: parent.Node}},
		func(task *Task, emit vector.Emit) error { return compute(task, task.Rows(n.Inputs[0]), emit) })
}

// EmitRows emits the given rows of a batch, in that order, a batch at a time.
func (t *Task) EmitRows(all *vector.Batch, rows []int32, emit vector.Emit) error {
	out := vector.NewBatch(all.Types())
	for len(rows) > 0 {
		n := min(len(rows), t.BatchRows)
		if err := t.Checkpoint(); err != nil {
			return err
		}
		out.Gather(all, rows[:n])
		if err := emit(out); err != nil {
			return err
		}
		rows = rows[n:]
	}
	return nil
}

// Serially does units of parallel work in turn, with a checkpoint before each.
func (t *Task) Serially(n int, work func(i int) error) error {
	for i := range n {
		if err := t.Checkpoint(); err != nil {
			return err
		}
		if err := work(i); err != nil {
			return err
		}
	}
	return nil
}

// Picker rearranges the columns of batches without copying them.
type Picker struct {
	positions []int
	out       vector.Batch
}

// NewPicker returns a picker of the columns at positions.
func NewPicker(positions []int) *Picker {
	return &Picker{positions: positions, out: vector.Batch{Columns: make([]*vector.Vector, len(positions))}}
}

// Pick returns the chosen columns of a batch with the given selection, valid until the next call.
func (p *Picker) Pick(batch *vector.Batch, sel []int32) *vector.Batch {
	for i, position := range p.positions {
		p.out.Columns[i] = batch.Columns[position]
	}
	if p.out.Len, p.out.Sel = batch.Len, sel; len(sel) == batch.Len {
		p.out.Sel = nil
	}
	return &p.out
}

// Evaluating returns a receiver of batches with the input columns that emits the values of exprs for each.
func Evaluating(exprs []expr.Expr, input []*expr.Column, task *Task, emit vector.Emit) vector.Emit {
	evaluator := expr.NewEvaluator(exprs, input, task.Env)
	var out vector.Batch
	return func(batch *vector.Batch) (err error) {
		if out.Columns, err = evaluator.Eval(batch); err != nil {
			return err
		}
		out.Len = batch.Count()
		return emit(&out)
	}
}
