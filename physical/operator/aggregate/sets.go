package aggregate

import (
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/plan"
)

// parentSearch is how many larger sets are tried as the source of a set, which keeps a large CUBE quick to plan.
const parentSearch = 64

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
	copy []expr.Expr
	keys []*expr.Column
	op   *Aggregate
	// parent is the index of the level that this one reads, or -1 for the input.
	parent int
}

// levels returns the sets, each after its parent.
func (s *Sets) levels() []level {
	levels := make([]level, len(s.Copies))
	for i, row := range s.Copies {
		levels[i] = level{copy: row, keys: expr.OnlyColumns(row[:s.Keys]), parent: -1}
	}
	slices.SortStableFunc(levels, func(a, b level) int { return len(b.keys) - len(a.keys) })
	for i := range levels {
		l := &levels[i]
		for p := i - 1; p >= max(i-parentSearch, 0) && l.parent < 0; p-- {
			if !slices.ContainsFunc(l.keys, func(key *expr.Column) bool { return !slices.Contains(levels[p].keys, key) }) {
				l.parent = p
			}
		}
		l.op = &Aggregate{Keys: expr.Keep(l.keys), Calls: s.Calls, ReadsStates: l.parent >= 0, WritesStates: true}
	}
	return levels
}

// Lower implements plan.Operator.
func (s *Sets) Lower(n *plan.Node, lowering *plan.Lowering) *plan.RDD {
	levels := s.levels()
	return lowering.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		// readers[i+1] get the batches of level i, and readers[0] those of the input.
		readers := make([][]vector.Emit, len(levels)+1)
		var groupers []*grouper
		for i, l := range levels {
			readers[i+1] = append(readers[i+1], plan.Evaluating(l.copy, l.op.Columns(), task, emit))
			source := n.Inputs[0].Columns
			if l.parent >= 0 {
				source = levels[l.parent].op.Columns()
			}
			g := newGrouper(l.op, source, newGroups(l.op, task), task, plan.ToEach(&readers[i+1]))
			groupers, readers[l.parent+1] = append(groupers, g), append(readers[l.parent+1], g.add)
		}
		if err := input(plan.ToEach(&readers[0])); err != nil {
			return err
		}
		for _, g := range groupers {
			if err := g.flush(); err != nil {
				return err
			}
		}
		return nil
	})
}
