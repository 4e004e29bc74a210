package aggregate

import (
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/physical/plan"
)

// Sets gives partial results for each grouping set. Its input's first columns are the keys. A set
// is computed from the groups of a larger one if there is any, so ROLLUP's work shrinks at every level.
type Sets struct {
	plan.Anywhere
	Calls []Call
	// Copies lists, for each set, the expressions of the node's columns: its keys, NULL
	// for the other keys, its number, and the states.
	Copies [][]expr.Expr
	// Keys is how many keys there are in all.
	Keys int
	// Valued is as in logical.Aggregate. A set that is not valued has the partial results of no rows.
	Valued []bool
}

// Describe implements plan.Operator.
func (s *Sets) Describe(*plan.Node) string {
	return fmt.Sprintf("PartialAggregate %s by each of %d grouping sets", expr.List(s.Calls), len(s.Copies))
}

// Gives implements plan.Operator.
func (s *Sets) Gives(n *plan.Node) plan.Distribution {
	return n.Inputs[0].Distribution.Unordered().Through(nil)
}

// level is one grouping set.
type level struct {
	copy  []expr.Expr
	keys  []*expr.Column
	calls []Call
	op    *Aggregate
	// children are the levels that read this one's groups.
	children []*level
}

// levels returns the sets that read the input. The others are under them.
func (s *Sets) levels(env *function.Env) (top []*level) {
	levels, empty := make([]*level, len(s.Copies)), s.emptyStates(env)
	for i, row := range s.Copies {
		levels[i] = &level{copy: row, keys: expr.OnlyColumns(row[:s.Keys]), calls: s.Calls}
		if s.Valued != nil && !s.Valued[i] {
			levels[i].copy, levels[i].calls = slices.Concat(row[:s.Keys+1], empty), nil
		}
	}
	slices.SortStableFunc(levels, func(a, b *level) int { return len(b.keys) - len(a.keys) })
	for i, l := range levels {
		parent := l.parentAmong(levels[:i])
		l.op = &Aggregate{Keys: expr.Keep(l.keys), Calls: l.calls, ReadsStates: parent != nil, WritesStates: true}
		if parent == nil {
			top = append(top, l)
		} else {
			parent.children = append(parent.children, l)
		}
	}
	return top
}

func (s *Sets) emptyStates(env *function.Env) (states []expr.Expr) {
	for _, call := range s.Calls {
		accumulator, out := call.Func.New(env), vector.NewBatch(call.Func.State).Columns
		for _, column := range out {
			column.Reset(1)
		}
		accumulator.Grow(1)
		accumulator.State(out, 0)
		for _, column := range out {
			states = append(states, &expr.Constant{Value: column.Value(0), Of: column.Type})
		}
	}
	return states
}

// parentAmong returns the last of the larger sets that has all of l's keys and calls, or nil.
func (l *level) parentAmong(larger []*level) *level {
	for _, other := range slices.Backward(larger) {
		if len(other.calls) >= len(l.calls) &&
			!slices.ContainsFunc(l.keys, func(key *expr.Column) bool { return !slices.Contains(other.keys, key) }) {
			return other
		}
	}
	return nil
}

// Lower implements plan.Operator.
func (s *Sets) Lower(n *plan.Node, lowering *plan.Lowering) *plan.RDD {
	top := s.levels(lowering.Env)
	return lowering.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		running := start(top, n.Inputs[0].Columns, task, emit)
		if err := input(func(batch *vector.Batch) error { return addToEach(running, batch) }); err != nil {
			return err
		}
		return finishEach(running)
	})
}

// runningLevel is a level in one task. It takes memory from its first row until it is finished, and a level
// gives rows on only when it is full or finished. So a CUBE holds few of its sets at a time.
type runningLevel struct {
	*level
	source []*expr.Column
	task   *plan.Task
	emit   vector.Emit

	grouper *grouper
	output  vector.Emit
	below   []*runningLevel
}

func start(levels []*level, source []*expr.Column, task *plan.Task, emit vector.Emit) (running []*runningLevel) {
	for _, l := range levels {
		running = append(running, &runningLevel{level: l, source: source, task: task, emit: emit})
	}
	return running
}

func (r *runningLevel) open() *grouper {
	if r.grouper == nil {
		r.below = start(r.children, r.op.Columns(), r.task, r.emit)
		r.grouper = newGrouper(r.op, r.source, newGroups(r.op, r.task), r.task, func(groups *vector.Batch) error {
			if err := r.output(groups); err != nil {
				return err
			}
			return addToEach(r.below, groups)
		})
		r.output = plan.Evaluating(r.copy, r.op.Columns(), r.grouper.task, r.emit)
	}
	return r.grouper
}

func addToEach(levels []*runningLevel, batch *vector.Batch) error {
	for _, r := range levels {
		if err := r.open().add(batch); err != nil {
			return err
		}
	}
	return nil
}

func finishEach(levels []*runningLevel) error {
	for _, r := range levels {
		if err := r.open().flush(); err != nil {
			return err
		}
		r.grouper.close()
		below := r.below
		*r = runningLevel{}
		if err := finishEach(below); err != nil {
			return err
		}
	}
	return nil
}
