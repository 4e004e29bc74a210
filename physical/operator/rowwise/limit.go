package rowwise

import (
	"errors"
	"fmt"
	"math"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/physical/plan"
)

// RowRange is the rows from From up to To, counting from 0.
type RowRange struct{ From, To int64 }

// Everything is the kept that drops no row.
var Everything = RowRange{To: math.MaxInt64}

// NewRowRange returns the count rows that follow offset, or all that do if count is negative.
func NewRowRange(offset, count int64) RowRange {
	if count < 0 || count > math.MaxInt64-offset {
		return RowRange{From: offset, To: math.MaxInt64}
	}
	return RowRange{From: offset, To: offset + count}
}

// Take returns those of the next rows that lie in the kept, and moves past them all.
func (s *RowRange) Take(rows []int32) []int32 {
	n := int64(len(rows))
	taken := rows[min(s.From, n):min(s.To, n)]
	s.From, s.To = max(s.From-n, 0), max(s.To-n, 0)
	return taken
}

func (s RowRange) String() string {
	count := "all"
	if s.To != math.MaxInt64 {
		count = fmt.Sprint(s.To - s.From)
	}
	if s.From == 0 {
		return count
	}
	return fmt.Sprintf("%s offset %d", count, s.From)
}

// Limit keeps a kept of its input, and stops the input once it has that.
type Limit struct {
	RowRange RowRange
	// Partial applies the kept to each partition on its own.
	Partial bool
}

// Describe implements plan.Operator.
func (lim *Limit) Describe(*plan.Node) string {
	if lim.Partial {
		return "PartialLimit " + lim.RowRange.String()
	}
	return "Limit " + lim.RowRange.String()
}

// Requires implements plan.Operator.
func (lim *Limit) Requires(*plan.Node) []plan.Requirement {
	if lim.Partial {
		return nil
	}
	return []plan.Requirement{{Kind: exchange.Single, Reason: "LIMIT counts the rows of all partitions"}}
}

// Split implements plan.Splitter.
func (lim *Limit) Split(n *plan.Node) (*plan.Node, plan.Operator) {
	partial := &Limit{RowRange: RowRange{To: lim.RowRange.To}, Partial: true}
	return &plan.Node{Op: partial, Inputs: n.Inputs, Columns: n.Columns, Rows: n.Rows}, lim
}

// Gives implements plan.Operator.
func (lim *Limit) Gives(n *plan.Node) plan.Distribution { return n.Inputs[0].Distribution }

// Lower implements plan.Operator.
func (lim *Limit) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	return l.Map(n, func(_ *plan.Task, input plan.Rows, emit vector.Emit) error {
		// Each Limit has its own signal, so that it does not swallow that of one above it.
		enough, rest := errors.New("limit reached"), lim.RowRange
		if rest.From == rest.To {
			return nil
		}
		var out vector.Batch
		err := input(func(batch *vector.Batch) error {
			out = (vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rest.Take(batch.Rows())})
			if len(out.Sel) > 0 {
				if err := emit(&out); err != nil {
					return err
				}
			}
			if rest.To == 0 {
				return enough
			}
			return nil
		})
		if errors.Is(err, enough) {
			return nil
		}
		return err
	})
}
