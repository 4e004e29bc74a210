// Package generate holds the operators that run set-returning functions. It is
// an engine part, not supported API.
package generate

import (
	"errors"
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// Generate repeats each input row for every row that its calls give, a batch at a time. Its
// node's columns are some of the input's, then the outputs of all the calls, then Ordinal.
type Generate struct {
	plan.Anywhere
	plan.Transparent
	Calls []logical.GenerateCall
	// Ordinal, if not nil, numbers each input row's results from 1.
	Ordinal *expr.Column
}

// Describe implements plan.Operator.
func (g *Generate) Describe(*plan.Node) string {
	text := "Generate " + expr.List(g.Calls)
	if g.Ordinal != nil {
		text += " with ordinality"
	}
	return text
}

// Gives implements plan.Operator.
func (g *Generate) Gives(n *plan.Node) plan.Distribution {
	return n.Inputs[0].Distribution.Through(expr.Keep(n.Columns))
}

// Lower implements plan.Operator.
func (g *Generate) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	from := n.Inputs[0]
	kept := from.Positions(slices.DeleteFunc(slices.Clone(n.Columns), func(column *expr.Column) bool {
		return !slices.Contains(from.Columns, column)
	}))
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		w := newWriter(newCalls(g.Calls, from.Columns, task.Env), n, kept, task, emit)
		return input(func(batch *vector.Batch) error { return w.expand(batch, 0, math.MaxInt64) })
	})
}

// partitionBatches is the least work for which a Source makes another partition.
const partitionBatches = 8

// Source is a Generate whose calls read no input. A large result is split into
// partitions of ascending rows, each of which jumps straight to its first.
type Source struct {
	plan.Anywhere
	Calls   []logical.GenerateCall
	Ordinal *expr.Column
}

// Describe implements plan.Operator.
func (s *Source) Describe(n *plan.Node) string {
	return (&Generate{Calls: s.Calls, Ordinal: s.Ordinal}).Describe(n)
}

// Gives implements plan.Operator.
func (s *Source) Gives(*plan.Node) plan.Distribution { return plan.Distribution{} }

// Lower implements plan.Operator.
func (s *Source) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	rows := s.knownRows(l)
	partitions := max(min(rows/int64(partitionBatches*l.BatchRows), int64(l.Parallelism)), 1)
	return l.NewRDD(n, int(partitions), nil, func(task *plan.Task, emit vector.Emit) error {
		share, index := rows/partitions, int64(task.Index)
		to := share * (index + 1)
		if index == partitions-1 {
			to = math.MaxInt64
		}
		return newWriter(newCalls(s.Calls, nil, task.Env), n, nil, task,
			emit).expand(&vector.Batch{Len: 1}, share*index, to)
	})
}

// maxCountingCheckpoints bounds the work of counting rows outside a task, where nothing can cancel it.
const maxCountingCheckpoints = 64

var errSlowToCount = errors.New("the rows take too long to count")

// knownRows returns the size of the result, or 0 if that is slow to find or tasks could disagree on it.
// An error is left for the task to raise, since the query may never read these rows.
func (s *Source) knownRows(l *plan.Lowering) int64 {
	for _, call := range s.Calls {
		if slices.ContainsFunc(call.Args, expr.IsVolatile) {
			return 0
		}
	}
	env, checkpoints := *l.Env, 0
	env.Checkpoint = func() error {
		if checkpoints++; checkpoints > maxCountingCheckpoints {
			return errSlowToCount
		}
		return nil
	}
	c := newCalls(s.Calls, nil, &env)
	if c.evaluate(&vector.Batch{Len: 1}) != nil {
		return 0
	}
	rows, err := c.start(0)
	if err != nil {
		return 0
	}
	return rows
}
