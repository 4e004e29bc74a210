package translate

import (
	"fmt"
	"math"
	"strings"

	"github.com/stagecut/stagecut/engine/backend/spark/scalar"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
)

// windowing is a Window on its way to three layers: the numbers of its peer groups, Spark's own
// window functions, and the results.
type windowing struct {
	*translator
	*logical.Window
	groups, parts *layer
	// partition is the PARTITION BY clause. Peers orders rows as the window does, and rows
	// follows the input if the window has no order.
	partition, peers, rows string
}

func (t *translator) window(n *logical.Window) relation {
	input := t.node(n.Input)
	w := &windowing{translator: t, Window: n, groups: t.newLayer(), parts: t.newLayer(), peers: t.orderBy(n.OrderBy)}
	for i, column := range n.PartitionBy {
		w.partition += map[bool]string{true: "PARTITION BY ", false: ", "}[i == 0] + t.key(column)
	}
	if w.rows = w.peers; w.peers == "" {
		w.peers = " ORDER BY true"
		if w.rows = t.orderBy(input.order); w.rows == "" {
			w.rows = w.peers
		}
	}
	var results []string
	for _, call := range n.Calls {
		results = append(results, t.assign(w.call(call), call.Column))
	}
	if len(w.groups.items) > 0 {
		input.from = extended(input.from, w.groups.items...)
	}
	return relation{from: extended(extended(input.from, w.parts.items...), results...)}
}

func (w *windowing) over(call, order string) string {
	return w.parts.add("window", call+" OVER ("+w.partition+order+")")
}

func (w *windowing) call(call logical.WindowCall) string {
	if call.IgnoresNulls {
		return w.Refuse("IGNORE NULLS")
	}
	args := w.names(call.Args)
	switch call.Func {
	case logical.RowNumber:
		return "bigint(" + w.over("row_number()", w.rows) + ")"
	case logical.Rank:
		return "bigint(" + w.over("rank()", w.peers) + ")"
	case logical.DenseRank:
		return "bigint(" + w.over("dense_rank()", w.peers) + ")"
	case logical.PercentRank:
		return w.over("percent_rank()", w.peers)
	case logical.CumeDist:
		return w.over("cume_dist()", w.peers)
	case logical.Ntile:
		return w.over("ntile("+w.count(call, 0, 1)+")", w.rows)
	case logical.Lag, logical.Lead:
		if len(args) > 1 {
			args[1] = w.count(call, 1, -math.MaxInt32)
		}
		if args[0] = w.As(args[0], call.Column.Of); len(args) > 2 {
			args[2] = w.As(args[2], call.Column.Of)
		}
		return w.over(map[bool]string{true: "lag(", false: "lead("}[call.Func == logical.Lag]+strings.Join(args,
			", ")+")", w.rows)
	case logical.FirstValue:
		return w.over("first("+args[0]+")", w.frame(call.Frame))
	case logical.LastValue:
		return w.over("last("+args[0]+")", w.frame(call.Frame))
	case logical.NthValue:
		return w.over("nth_value("+args[0]+", "+w.count(call, 1, 1)+")", w.frame(call.Frame))
	}
	frame := w.frame(call.Frame)
	a := &aggregation{translator: w.translator, Aggregate: call.Aggregate, passes: "true"}
	a.part = func(value string) string { return w.over(value, frame) }
	if call.Filter != nil {
		a.passes = w.Column(call.Filter)
	}
	for _, arg := range args {
		a.args = append(a.args, onlyIf(a.passes, arg))
	}
	return a.write()
}

// origin returns the expression behind a column, without the casts around it.
func (t *translator) origin(e expr.Expr) expr.Expr {
	switch e := e.(type) {
	case *expr.Column:
		if definition := t.definitions[e]; definition != nil {
			return t.origin(definition)
		}
	case *expr.Call:
		if e.Func.Notation == function.CastNotation {
			return t.origin(e.Args[0])
		}
	}
	return e
}

// count returns an argument that Spark wants as a constant.
func (w *windowing) count(call logical.WindowCall, arg int, least int64) string {
	constant := constantColumn(w.Input, call.Args[arg])
	if constant == nil || constant.Value.Null || constant.Value.Int < least {
		return w.Refuse("%s with a count that is NULL, too small or not constant", call)
	}
	return fmt.Sprint(constant.Value.Int)
}

// constantColumn returns the constant that a column holds in every row of n, or nil.
func constantColumn(n logical.Node, column *expr.Column) *expr.Constant {
	switch n := n.(type) {
	case *logical.Project:
		definition := logical.Definitions(n.Items)[column]
		if source, ok := definition.(*expr.Column); ok {
			return constantColumn(n.Input, source)
		}
		constant, _ := definition.(*expr.Constant)
		return constant
	case *logical.Window, *logical.Filter, *logical.Sort:
		return constantColumn(logical.Inputs(n)[0], column)
	}
	return nil
}

// frame returns an ORDER BY clause and a frame.
func (w *windowing) frame(frame logical.Frame) string {
	hasOffset := func(bound logical.FrameBound) bool {
		return bound.Kind == logical.Preceding || bound.Kind == logical.Following
	}
	order, unit := w.peers, " RANGE"
	offset := func(bound logical.FrameBound) string { return fmt.Sprint(min(bound.Offset, math.MaxInt32/2)) }
	switch {
	case frame.Exclude != logical.ExcludeNothing:
		return w.Refuse("EXCLUDE in a window frame")
	case frame.Start.Kind == frame.End.Kind && frame.Start.Offset != frame.End.Offset &&
		(frame.Start.Offset < frame.End.Offset) == (frame.Start.Kind == logical.Preceding):
		return w.Refuse("a window frame that ends before it starts")
	case frame.Unit == logical.RowsFrame:
		order, unit = w.rows, " ROWS"
	case len(w.OrderBy) == 0:
		order, unit = w.rows, " ROWS"
		frame.Start.Kind, frame.End.Kind = logical.UnboundedPreceding, logical.UnboundedFollowing
	case !hasOffset(frame.Start) && !hasOffset(frame.End):
	case frame.Unit == logical.GroupsFrame:
		order = " ORDER BY " + w.groups.add("peers", "dense_rank() OVER ("+w.partition+w.peers+")")
	default:
		order, offset = w.byDistance(frame)
	}
	if order == " ORDER BY true" && frame.Start.Kind == logical.UnboundedPreceding &&
		frame.End.Kind == logical.UnboundedFollowing {
		order = ""
	}
	bound := func(bound logical.FrameBound) string {
		words := [...]string{"UNBOUNDED PRECEDING", " PRECEDING", "CURRENT ROW", " FOLLOWING",
			"UNBOUNDED FOLLOWING"}[bound.Kind]
		if hasOffset(bound) {
			return offset(bound) + words
		}
		return words
	}
	return order + unit + " BETWEEN " + bound(frame.Start) + " AND " + bound(frame.End)
}

// byDistance orders rows by a decimal, and measures the offsets of a RANGE frame in the same unit.
func (w *windowing) byDistance(frame logical.Frame) (order string, offset func(logical.FrameBound) string) {
	key := w.OrderBy[0]
	value, t := w.Column(key.Column), key.Column.Of
	if t.Kind == types.Date || t.Kind == types.Timestamp || t.Kind == types.TimestampTZ {
		value = w.Micros(value, t.Kind, "a RANGE frame")
	} else if !t.IsInteger() && t.Kind != types.Numeric {
		w.Refuse("RANGE with an offset over type %s", t.Name())
	}
	scale := t.Scale
	for _, bound := range []logical.FrameBound{frame.Start, frame.End} {
		if bound.Edge != nil {
			scale = max(scale, bound.Edge.Of.Scale)
		}
	}
	order = " ORDER BY " + scalar.Decimal{SQL: value, Scale: int(scale)}.Wide() + direction(key)
	return order, func(bound logical.FrameBound) string { return w.distance(bound, t.Kind) }
}

// distance finds the constant by which the binder moved a key to a bound's edge.
func (w *windowing) distance(bound logical.FrameBound, kind types.Kind) string {
	var step *expr.Constant
	if moved, ok := w.origin(bound.Edge).(*expr.Call); ok && len(moved.Args) == 2 &&
		w.origin(moved.Args[0]) == w.origin(bound.Key) {
		step, _ = moved.Args[1].(*expr.Constant)
	}
	_, evenDays := scalar.FixedOffset(w.zone)
	switch {
	case step == nil:
		return w.Refuse("this offset of a RANGE frame")
	case step.Of.Kind != types.Interval:
		return w.Literal(step.Of, step.Value)
	case step.Value.Interval.Months != 0, step.Value.Interval.Days != 0 && kind == types.TimestampTZ && !evenDays:
		return w.Refuse("RANGE with an offset whose length varies")
	}
	return w.Literal(types.Decimal(0, 0), types.Value{Numeric: step.Value.Interval.Length()})
}
