package window

import (
	"fmt"
	"math"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/physical/plan"
)

// Top stands under a window of which only each partition's first rows are wanted. It drops a row if it has already
// seen enough that come before it, judging by a prefix of the first sort key, and so keeps no row itself.
type Top struct {
	plan.Anywhere
	PartitionBy []*expr.Column
	OrderBy     []expr.SortKey
	Rows        int
}

// Describe implements plan.Operator.
func (t *Top) Describe(*plan.Node) string {
	text := fmt.Sprintf("PartialTop %d by %s", t.Rows, t.OrderBy[0])
	if len(t.PartitionBy) > 0 {
		text += " for each " + expr.List(t.PartitionBy)
	}
	return text
}

// Gives implements plan.Operator.
func (t *Top) Gives(n *plan.Node) plan.Distribution { return n.Inputs[0].Distribution }

// Trace implements plan.Tracer.
func (t *Top) Trace(n *plan.Node, column *expr.Column) []plan.Origin {
	return (&Window{PartitionBy: t.PartitionBy}).Trace(n, column)
}

// Lower implements plan.Operator.
func (t *Top) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		s := sieve{
			Top: t, order: n.Ordering(t.OrderBy),
			keys: expr.NewEvaluator(expr.Refs(t.PartitionBy), n.Columns, task.Env),
			most: min(mostSieveBytes, memory.Batch.Of(task.Memory().Limit())), allocator: task.Env.Memory,
		}
		if len(t.PartitionBy) > 0 {
			s.partitions = hashtable.NewTable(expr.Types(t.PartitionBy))
			s.partitions.MoveTo(s.allocator)
		}
		return input(func(batch *vector.Batch) error {
			if s.isUseless() {
				return emit(batch)
			}
			rows, err := s.pass(batch)
			if err != nil || len(rows) == 0 {
				return err
			}
			return emit(&vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rows})
		})
	})
}

const (
	mostSieveBytes = 8 << 20
	// A sieve is given up if nearly all rows pass, once it has seen so many.
	sieveTrialRows = 1 << 16
)

// sieve is one task's Top.
type sieve struct {
	*Top
	order      order.Keys
	keys       *expr.Evaluator
	partitions *hashtable.Table
	// best has a heap of Rows prefixes for each partition, with the worst on top.
	best      []uint64
	most      int64
	allocator *memory.Allocator

	seen, passed int
	ids, rows    []int32
	prefixes     []uint64
}

func (s *sieve) isUseless() bool {
	size := int64(8 * len(s.best))
	if s.partitions != nil {
		size += s.partitions.Keys().DataSize()
	}
	return size > s.most || s.seen > sieveTrialRows && s.passed > s.seen*9/10
}

func (s *sieve) pass(batch *vector.Batch) ([]int32, error) {
	keys, err := s.keys.Eval(batch)
	if err != nil {
		return nil, err
	}
	rows, partitions := batch.Rows(), 1
	if s.ids = vector.Resize(s.ids, len(rows)); s.partitions != nil {
		s.partitions.Insert(keys, s.ids)
		partitions = s.partitions.Len()
	}
	if int64(8*partitions*s.Rows) > 2*s.most {
		s.most = -1
		return rows, nil
	}
	for s.allocator.Charge(int64(8 * (partitions*s.Rows - len(s.best)))); len(s.best) < partitions*s.Rows; {
		s.best = append(s.best, math.MaxUint64)
	}
	s.prefixes, s.rows = s.order.Prefixes(s.prefixes, batch, rows), s.rows[:0]
	for i, prefix := range s.prefixes {
		if heap := s.best[int(s.ids[i])*s.Rows:][:s.Rows]; prefix <= heap[0] {
			s.rows = append(s.rows, rows[i])
			replaceTop(heap, prefix)
		}
	}
	s.seen, s.passed = s.seen+len(rows), s.passed+len(s.rows)
	return s.rows, nil
}

func replaceTop(heap []uint64, word uint64) {
	at := 0
	for child := 1; child < len(heap); at, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1] > heap[child] {
			child++
		}
		if heap[child] <= word {
			break
		}
		heap[at] = heap[child]
	}
	heap[at] = word
}
