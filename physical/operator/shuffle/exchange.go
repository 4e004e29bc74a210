// Package shuffle holds the operators at the two ends of a stage cut: the
// Exchange that writes batches into a shuffle, and the Read that takes them out.
// It is an engine part, not supported API.
package shuffle

import (
	"fmt"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Exchange ends a stage. It lowers to a shuffle dependency and has no RDD of its own.
type Exchange struct {
	plan.Anywhere
	plan.Transparent

	Kind exchange.Kind
	// Keys are the hashed columns, and Ranges the order of a Range exchange.
	Keys   []*expr.Column
	Ranges []expr.SortKey
	// Partitions is how many a reader has, unless adaptive execution finds a better number.
	Partitions int
	// Pinned keeps that number, since a hint asked for it.
	Pinned bool
	// Reason says why the stage is cut here.
	Reason string

	// Shuffle is set by lowering.
	Shuffle *lineage.ShuffleOf[*vector.Batch]
	keySets []lineage.Shared[*hashtable.KeySet]
}

// Describe implements plan.Operator.
func (e *Exchange) Describe(*plan.Node) string {
	switch e.Kind {
	case exchange.Hash:
		return fmt.Sprintf("Exchange hash(%s) into %d", expr.List(e.Keys), e.Partitions)
	case exchange.Range:
		return fmt.Sprintf("Exchange range(%s) into %d", expr.List(e.Ranges), e.Partitions)
	case exchange.RoundRobin:
		return fmt.Sprintf("Exchange %s into %d", e.Kind, e.Partitions)
	}
	return "Exchange " + e.Kind.String()
}

// Gives implements plan.Operator. It describes the rows as an ordinary Read gives them.
func (e *Exchange) Gives(*plan.Node) plan.Distribution {
	switch e.Kind {
	case exchange.Hash:
		return plan.Hashed(e.Keys, e.Partitions)
	case exchange.Range, exchange.Single:
		return plan.Distribution{Kind: e.Kind}
	}
	return plan.Distribution{}
}

// Lower implements plan.Operator.
func (e *Exchange) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	input, buckets := n.Inputs[0], 1
	if e.Kind == exchange.Hash || e.Kind == exchange.RoundRobin {
		buckets = e.Partitions
	}
	e.keySets = make([]lineage.Shared[*hashtable.KeySet], len(n.Columns))
	e.Shuffle = lineage.NewShuffle(input.RDD.Node, e.Kind, buckets,
		func(task *lineage.Task, partition int, out *exchange.Output[*vector.Batch]) error {
			w := newWriter(task, out, expr.Types(n.Columns), buckets, l)
			write := w.whole
			switch {
			case buckets > 1 && e.Kind == exchange.Hash:
				write = w.byHash(expr.NewEvaluator(expr.Refs(e.Keys), n.Columns, l.Env))
			case buckets > 1:
				write = w.inTurn(partition)
			}
			if err := input.RDD.Compute(task, partition, write); err != nil {
				return err
			}
			return w.close()
		})
	e.Shuffle.SpillWith(spill.Batches(expr.Types(n.Columns)))
	return nil
}

// KeySet returns the values of one column of the finished shuffle, or nil if there is no
// room for them. The tasks that ask build it together.
func (e *Exchange) KeySet(task *lineage.Task, n *plan.Node, column *expr.Column) (*hashtable.KeySet, error) {
	position := n.Positions([]*expr.Column{column})[0]
	return e.keySets[position].Get(task, func(parallel lineage.Parallel) (*hashtable.KeySet, error) {
		reservation := task.ReserveForJob("key filter")
		rows := e.Shuffle.Size(e.Shuffle.All()).Rows
		spilled := e.Shuffle.HasSpilled()
		if spilled && !reservation.TryResize(rows*plan.RowBytes([]types.Type{column.Of})) {
			return nil, nil
		}
		var parts []*vector.Vector
		var loaded int64
		all, err := plan.WhileRoom(func(emit vector.Emit) error { return e.Shuffle.Peek(e.Shuffle.All(), emit) },
			func(block *vector.Batch) (bool, error) {
				parts, loaded = append(parts, block.Columns[position]), loaded+block.Columns[position].DataSize()
				return !spilled || reservation.TryResize(max(loaded, reservation.Bytes())), task.Context().Err()
			})
		if reservation.Release(); err != nil || !all {
			return nil, err
		}
		keys, err := hashtable.NewKeySet(column.Of, parts, plan.Units(parallel))
		if err != nil || !reservation.TryResize(keys.Size()) {
			return nil, err
		}
		return keys, nil
	})
}
