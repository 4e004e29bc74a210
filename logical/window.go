package logical

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
)

// Window adds to each row the results of window functions that share a partitioning and an order.
type Window struct {
	Input       Node
	PartitionBy []*expr.Column
	OrderBy     []expr.SortKey
	Calls       []WindowCall
	// Top, if not 0, says that a row does not matter once so many of its partition come strictly before it.
	Top int64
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
	// IgnoresNulls makes a function that picks a value pass over the rows in which that is NULL.
	IgnoresNulls bool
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

func (w *Window) inputs() []Node { return []Node{w.Input} }

func (w *Window) withInputs(inputs []Node) Node {
	return edit(w, func(w *Window) { w.Input = inputs[0] })
}

func (w *Window) mapped(m *mapper) Node {
	return edit(w, func(w *Window) {
		w.PartitionBy, w.OrderBy = m.columns(w.PartitionBy), mapped(w.OrderBy, m.sortKey)
		w.Calls = mapped(w.Calls, m.windowCall)
	})
}

func (w *Window) describe() string {
	text := "Window" + clause(" ", w.Calls) + clause(" partition by ", w.PartitionBy) + clause(" order by ", w.OrderBy)
	if w.Top > 0 {
		text += fmt.Sprint(", top ", w.Top)
	}
	return text
}

func (m *mapper) windowCall(call WindowCall) WindowCall {
	call.Args, call.Filter, call.Column = m.columns(call.Args), m.column(call.Filter), m.output(call.Column)
	for _, bound := range []*FrameBound{&call.Frame.Start, &call.Frame.End} {
		bound.Key, bound.Edge = m.column(bound.Key), m.column(bound.Edge)
	}
	return call
}

var windowNames = [...]string{
	RowNumber: "row_number", Rank: "rank", DenseRank: "dense_rank", PercentRank: "percent_rank",
	CumeDist: "cume_dist", Ntile: "ntile", Lag: "lag", Lead: "lead",
	FirstValue: "first_value", LastValue: "last_value", NthValue: "nth_value",
}

func (c WindowCall) String() string {
	if c.IgnoresNulls {
		return windowNames[c.Func] + "(" + expr.List(c.Args) + " IGNORE NULLS)"
	}
	if c.Func != WindowAggregate {
		return windowNames[c.Func] + "(" + expr.List(c.Args) + ")"
	}
	call := AggregateCall{Func: c.Aggregate, Args: expr.Refs(c.Args)}
	if c.Filter != nil {
		call.Filter = c.Filter
	}
	return call.String()
}
