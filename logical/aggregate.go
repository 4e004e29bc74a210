package logical

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
)

// Aggregate gives a row for each group of equal keys. With no keys it always gives one row.
type Aggregate struct {
	Input Node
	Keys  []expr.Assignment
	Calls []AggregateCall

	// Sets, if not nil, groups once for each list of indexes into Keys; the other keys are
	// NULL in that set's rows. No key is then its own Expr. An empty set always gives a row.
	Sets [][]int
	// SetID is an integer column with each row's index into Sets. It is nil if Sets is.
	SetID *expr.Column
}

// AggregateCall is one call of an aggregate function.
type AggregateCall struct {
	Column   *expr.Column
	Func     *function.Aggregate
	Args     []expr.Expr
	Distinct bool
	// Filter is the FILTER clause, or nil. Args are computed only for rows that pass it.
	Filter expr.Expr
	// OrderBy, over input columns, is the order in which the function gets each group's rows.
	OrderBy []expr.SortKey
}

// Columns implements Node.
func (a *Aggregate) Columns() []*expr.Column {
	columns := expr.Targets(a.Keys)
	if a.SetID != nil {
		columns = append(columns, a.SetID)
	}
	for _, call := range a.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

// Window adds to each row the results of window functions that share a partitioning and an order.
type Window struct {
	Input       Node
	PartitionBy []*expr.Column
	OrderBy     []expr.SortKey
	Calls       []WindowCall
}

// WindowFunc says what a WindowCall computes.
type WindowFunc uint8

// The window functions, with their arguments where they have any.
const (
	WindowAggregate WindowFunc = iota // those of Aggregate
	RowNumber
	Rank
	DenseRank
	PercentRank
	CumeDist
	Ntile      // buckets
	Lag        // value, offset, default
	Lead       // value, offset, default
	FirstValue // value
	LastValue  // value
	NthValue   // value, n
)

// WindowCall is one call of a window function. All that it reads are input columns.
type WindowCall struct {
	Column    *expr.Column
	Func      WindowFunc
	Aggregate *function.Aggregate
	Args      []*expr.Column
	// Filter is the FILTER clause, or nil.
	Filter *expr.Column
	Frame  Frame
}

// Frame says which rows of its partition a row's window function sees.
type Frame struct {
	Unit       FrameUnit
	Start, End FrameBound
	Exclude    FrameExclusion
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The units.
const (
	RangeFrame FrameUnit = iota
	RowsFrame
	GroupsFrame
)

// BoundKind is where one end of a frame lies.
type BoundKind uint8

// The ends of a frame.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// FrameBound is one end of a frame.
type FrameBound struct {
	Kind BoundKind
	// Offset is the distance of a Preceding or Following bound in rows or groups.
	Offset int64
	// Key and Edge replace Offset in a RANGE frame. They are input columns that are held alike:
	// the one sort key, and that key moved by the offset.
	Key, Edge *expr.Column
}

// FrameExclusion is the EXCLUDE clause.
type FrameExclusion uint8

// The exclusions.
const (
	ExcludeNothing FrameExclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Columns implements Node.
func (w *Window) Columns() []*expr.Column { return appendColumns(nil, w) }
