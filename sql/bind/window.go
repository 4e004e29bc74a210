package bind

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/datetime"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// insideWindow names the clause of a window function's arguments.
const insideWindow = "window function calls"

// windowing is a block's Window nodes in the making.
type windowing struct {
	named        []*ast.Window
	windows      []*logical.Window
	windowInputs prelude
}

// windowFunctions lists the functions that need OVER, with how many arguments they take.
var windowFunctions = map[string]struct {
	kind        logical.WindowFunc
	least, most int
	// result is Unknown for the type of the first argument.
	result types.Kind
}{
	"row_number":   {logical.RowNumber, 0, 0, types.Int8},
	"rank":         {logical.Rank, 0, 0, types.Int8},
	"dense_rank":   {logical.DenseRank, 0, 0, types.Int8},
	"percent_rank": {logical.PercentRank, 0, 0, types.Float8},
	"cume_dist":    {logical.CumeDist, 0, 0, types.Float8},
	"ntile":        {logical.Ntile, 1, 1, types.Int4},
	"lag":          {logical.Lag, 1, 3, types.Unknown},
	"lead":         {logical.Lead, 1, 3, types.Unknown},
	"first_value":  {logical.FirstValue, 1, 1, types.Unknown},
	"last_value":   {logical.LastValue, 1, 1, types.Unknown},
	"nth_value":    {logical.NthValue, 2, 2, types.Unknown},
}

// defineWindows takes in a WINDOW clause.
func (s *scope) defineWindows(windows []*ast.Window) {
	w := &s.block.windowing
	for _, window := range windows {
		if slices.ContainsFunc(w.named, func(other *ast.Window) bool { return other.Name == window.Name }) {
			panic(errorAt(window, sqlerr.WindowingError, "window %q is already defined", window.Name))
		}
		w.named = append(w.named, w.inherit(window))
		// Even a window that no call uses must make sense.
		s.in(clause{name: "window definitions", seesGroups: true, prelude: &prelude{}}, func() {
			mapped(window.PartitionBy, s.expr)
			mapped(window.OrderBy, func(key ast.SortKey) term { return s.expr(key.Expr) })
		})
	}
}

// inherit returns a window with the parts that it takes from its base filled in.
func (w *windowing) inherit(window *ast.Window) *ast.Window {
	if window.Base == "" {
		return window
	}
	i := slices.IndexFunc(w.named, func(other *ast.Window) bool { return other.Name == window.Base })
	if i < 0 {
		panic(errorAt(window, sqlerr.UndefinedObject, "window %q does not exist", window.Base))
	}
	base, whole := w.named[i], *window
	switch {
	case window.Bare:
		return base
	case len(window.PartitionBy) > 0:
		panic(errorAt(window, sqlerr.WindowingError, "cannot override PARTITION BY clause of window %q", base.Name))
	case len(window.OrderBy) > 0 && len(base.OrderBy) > 0:
		panic(errorAt(window, sqlerr.WindowingError, "cannot override ORDER BY clause of window %q", base.Name))
	case base.Frame != nil:
		panic(errorAt(window, sqlerr.WindowingError, "cannot copy window %q because it has a frame clause", base.Name))
	}
	whole.PartitionBy, whole.OrderBy = base.PartitionBy, slices.Concat(base.OrderBy, window.OrderBy)
	return &whole
}

// windowCall binds a call with OVER and returns its column.
func (s *scope) windowCall(call *ast.Call) expr.Expr {
	s.step(call)
	switch c := s.block.clause; {
	case c.name == insideAggregate:
		panic(errorAt(call, sqlerr.GroupingError, "aggregate function calls cannot contain window function calls"))
	case c.name == insideWindow:
		panic(errorAt(call, sqlerr.WindowingError, "window function calls cannot be nested"))
	case !c.allowsWindows:
		panic(errorAt(call, sqlerr.WindowingError, "window functions are not allowed in %s", c.name))
	case call.WithinGroup:
		panic(errorAt(call, sqlerr.FeatureNotSupported,
			"OVER is not supported for ordered-set aggregate %s", call.Name))
	case call.Distinct:
		panic(errorAt(call, sqlerr.FeatureNotSupported, "DISTINCT is not implemented for window functions"))
	case len(call.OrderBy) > 0:
		panic(errorAt(call, sqlerr.FeatureNotSupported, "aggregate ORDER BY is not implemented for window functions"))
	}
	w := &s.block.windowing
	var bound logical.WindowCall
	var result types.Type
	var node *logical.Window
	s.in(clause{name: insideWindow, seesGroups: true, prelude: &w.windowInputs}, func() {
		bound, result = s.windowFunction(call)
		s.block.clause.name = "window definitions"
		window := w.inherit(call.Over)
		node = s.windowNode(window)
		bound.Frame = s.frame(window, node.OrderBy)
	})
	for _, other := range node.Calls {
		if sameWindowCall(other, bound) {
			return other.Column
		}
	}
	bound.Column = expr.NewColumn(label(bound, call.Name+"(...)"), result)
	node.Calls = append(node.Calls, bound)
	return bound.Column
}

func sameWindowCall(a, b logical.WindowCall) bool {
	return a.Func == b.Func && a.IgnoresNulls == b.IgnoresNulls && a.Filter == b.Filter && a.Frame == b.Frame &&
		slices.Equal(a.Args, b.Args) &&
		(a.Func != logical.WindowAggregate || a.Aggregate.Name == b.Aggregate.Name)
}

func (s *scope) windowInput(e expr.Expr) *expr.Column { return s.column(&s.block.windowInputs, e) }

func (s *scope) windowFunction(call *ast.Call) (logical.WindowCall, types.Type) {
	f, ok := windowFunctions[call.Name]
	if !ok {
		return s.windowAggregate(call)
	}
	if call.Filter != nil {
		panic(errorAt(call, sqlerr.FeatureNotSupported, "FILTER is not implemented for non-aggregate window functions"))
	}
	if call.IgnoreNulls && f.result != types.Unknown {
		panic(errorAt(call, sqlerr.WrongObjectType, "IGNORE NULLS specified, but %s picks no value", call.Name))
	}
	terms := mapped(call.Args, s.expr)
	if len(terms) < f.least || len(terms) > f.most {
		panic(undefinedFunction(call, terms))
	}
	result, args := types.Of(f.result), slices.Clone(terms)
	var params []types.Type
	switch f.kind {
	case logical.Ntile:
		params = []types.Type{intType}
	case logical.Lag, logical.Lead:
		defaults := []term{{}, {integer(1, intType), call}, {expr.Null(types.Type{}), call}}
		args = append(args, defaults[len(args):]...)
		var err error
		if result, err = function.CommonType(call.Name, args[0].arg(), args[2].arg()); err != nil {
			panic(undefinedFunction(call, terms))
		}
		params = []types.Type{result, intType, result}
	case logical.FirstValue, logical.LastValue, logical.NthValue:
		result = s.typed(args[0]).Type()
		params = []types.Type{result, intType}
	}
	for i, arg := range args {
		if !function.CanCoerce(arg.e.Type(), params[i], function.Implicit) {
			panic(undefinedFunction(call, terms))
		}
	}
	return logical.WindowCall{
		Func: f.kind, Args: mapped(s.arguments(args, params), s.windowInput), IgnoresNulls: call.IgnoreNulls,
	}, result
}

func (s *scope) windowAggregate(call *ast.Call) (logical.WindowCall, types.Type) {
	if !registry().IsAggregate(call.Name) {
		s.resolve(call, call.Name, s.callArguments(call))
		panic(errorAt(call, sqlerr.WrongObjectType,
			"OVER specified, but %s is not a window function nor an aggregate function", call.Name))
	}
	aggregate := s.aggregateFunction(call, nil)
	bound := logical.WindowCall{Aggregate: aggregate.Func, Args: mapped(aggregate.Args, s.windowInput)}
	if aggregate.Filter != nil {
		bound.Filter = s.windowInput(aggregate.Filter)
	}
	return bound, aggregate.Func.Result
}

// windowNode returns the block's one node for a window's partitioning and order.
func (s *scope) windowNode(window *ast.Window) *logical.Window {
	input := func(node ast.Expr) *expr.Column { return s.windowInput(s.typed(s.expr(node))) }
	node := &logical.Window{}
	for _, key := range window.PartitionBy {
		column := input(key)
		needsEquality(key, column.Of)
		node.PartitionBy = appendNew(node.PartitionBy, column)
	}
	for _, key := range window.OrderBy {
		node.OrderBy = append(node.OrderBy, sortKey(key, s.windowInput(input(key.Expr))))
	}
	w := &s.block.windowing
	for _, other := range w.windows {
		if sameColumns(other.PartitionBy, node.PartitionBy) {
			if slices.Equal(other.OrderBy, node.OrderBy) {
				return other
			}
			node.PartitionBy = other.PartitionBy
		}
	}
	w.windows = append(w.windows, node)
	return node
}

func appendNew(columns []*expr.Column, column *expr.Column) []*expr.Column {
	if slices.Contains(columns, column) {
		return columns
	}
	return append(columns, column)
}

// sameColumns compares two lists without repeats, in any order.
func sameColumns(a, b []*expr.Column) bool {
	matches := func(column *expr.Column) bool { return !slices.Contains(b, column) }
	return len(a) == len(b) && !slices.ContainsFunc(a, matches)
}

// windowed stacks the windows on input. Those of one partitioning stand together, the longest order
// lowest, so that the others need no exchange and often no sort. The unpartitioned come last.
func (w *windowing) windowed(input logical.Node, inputOrder []expr.SortKey) logical.Node {
	// Functions that go by position see the rows of a sorted subquery in their order.
	heedsPeers := func(call logical.WindowCall) bool {
		return !slices.Contains([]logical.WindowFunc{logical.RowNumber, logical.Ntile, logical.Lag, logical.Lead},
			call.Func)
	}
	for _, node := range w.windows {
		if node.OrderBy == nil && !slices.ContainsFunc(node.Calls, heedsPeers) {
			node.OrderBy = inputOrder
		}
	}
	family := func(node *logical.Window) int {
		if len(node.PartitionBy) == 0 {
			return len(w.windows)
		}
		matches := func(other *logical.Window) bool { return slices.Equal(other.PartitionBy, node.PartitionBy) }
		return slices.IndexFunc(w.windows, matches)
	}
	input = w.windowInputs.over(input)
	for _, node := range slices.SortedStableFunc(slices.Values(w.windows), func(a, b *logical.Window) int {
		return cmp.Or(family(a)-family(b), len(b.OrderBy)-len(a.OrderBy))
	}) {
		node.Input, input = input, node
	}
	return input
}

// wholePrefix is the default frame.
var wholePrefix = logical.Frame{End: logical.FrameBound{Kind: logical.CurrentRow}}

// numbered adds a ranking function's column to input.
func numbered(
	input logical.Node, f logical.WindowFunc, partitionBy []*expr.Column, order []expr.SortKey,
) (logical.Node, *expr.Column) {
	call := logical.WindowCall{Func: f, Frame: wholePrefix}
	call.Column = expr.NewColumn(call.String(), bigintType)
	return &logical.Window{Input: input, PartitionBy: partitionBy, OrderBy: order, Calls: []logical.WindowCall{call}},
		call.Column
}

// firstOfEach keeps the first row of each partition.
func firstOfEach(input logical.Node, partitionBy []*expr.Column, order []expr.SortKey) logical.Node {
	node, number := numbered(input, logical.RowNumber, partitionBy, order)
	return filtered(node, &expr.Compare{Op: expr.Eq, Left: number, Right: integer(1, bigintType)})
}

func (s *scope) frame(window *ast.Window, order []expr.SortKey) logical.Frame {
	frame := window.Frame
	if frame == nil {
		return wholePrefix
	}
	if frame.Unit == ast.Groups && len(window.OrderBy) == 0 {
		panic(errorAt(window, sqlerr.WindowingError, "GROUPS mode requires an ORDER BY clause"))
	}
	bound := func(end ast.Bound, which string) logical.FrameBound {
		bound := logical.FrameBound{Kind: logical.BoundKind(end.Kind)}
		switch {
		case end.Offset == nil:
		case frame.Unit != ast.Range:
			unit := [...]string{ast.Rows: "ROWS", ast.Groups: "GROUPS"}[frame.Unit]
			offset := s.frameOffset(s.count(end.Offset, unit), unit, which)
			if bound.Offset = offset.Int; offset.Int < 0 {
				panic(errorAt(end.Offset, sqlerr.InvalidPrecedingOrFollowingSize,
					"frame %s offset must not be negative", which))
			}
		case len(window.OrderBy) != 1:
			panic(errorAt(window, sqlerr.WindowingError,
				"RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column"))
		default:
			bound.Key, bound.Edge = s.rangeEdge(order[0], end, which)
		}
		return bound
	}
	return logical.Frame{
		Unit: logical.FrameUnit(frame.Unit), Exclude: logical.FrameExclusion(frame.Exclude),
		Start: bound(frame.Start, "starting"), End: bound(frame.End, "ending"),
	}
}

func (s *scope) frameOffset(offset term, unit, which string) types.Value {
	if !isConstant(offset.e) {
		panic(errorAt(offset.at, sqlerr.InvalidColumnReference, "argument of %s must not contain variables", unit))
	}
	value := s.evaluate(offset)
	if value.Null && !s.Describe {
		panic(errorAt(offset.at, sqlerr.NullValueNotAllowed, "frame %s offset must not be null", which))
	}
	return value
}

// rangeEdge returns the sort key of a RANGE frame, and that key moved by a bound's offset.
func (s *scope) rangeEdge(order expr.SortKey, end ast.Bound, which string) (key, edge *expr.Column) {
	from := order.Column.Of
	// The key is widened first, so that moving it neither overflows nor wraps around.
	wide, step := from, types.Of(types.Interval)
	switch from.Kind {
	case types.Int2, types.Int4:
		wide, step = bigintType, bigintType
	case types.Int8:
		wide, step = types.Decimal(0, 0), bigintType
	case types.Float4, types.Float8:
		wide, step = types.Of(types.Float8), types.Of(types.Float8)
	case types.Numeric:
		step = types.Of(types.Numeric)
	case types.Time:
		wide = step
	case types.Date, types.Timestamp, types.TimestampTZ, types.Interval, types.TimestampNanos,
		types.TimestampTZNanos, types.TimeTZ:
	default:
		panic(errorAt(end.Offset, sqlerr.FeatureNotSupported,
			"RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s", from.Name()))
	}
	offset := s.expr(end.Offset)
	if !function.CanCoerce(offset.e.Type(), step, function.Implicit) {
		panic(errorAt(end.Offset, sqlerr.FeatureNotSupported,
			"RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s and offset type %s",
			from.Name(), offset.e.Type().Name()).WithHint("Cast the offset value to an appropriate type."))
	}
	if step.Kind == types.Numeric {
		step = s.exactNumeric(offset)
	}
	offset.e = s.convert(offset, step, function.Implicit)
	size := s.frameOffset(offset, "RANGE", which)
	infinity, err := types.Parse(step, "Infinity", s.Env.Locale)
	beyond := -1
	if step.IsNumber() && err == nil && !size.Null {
		beyond = types.Compare(step, size, infinity)
	}
	if !size.Null && types.Compare(step, size, types.Value{}) < 0 || beyond > 0 {
		panic(errorAt(end.Offset, sqlerr.InvalidPrecedingOrFollowingSize,
			"invalid preceding or following size in window function"))
	}
	operator := "+"
	if (end.Kind == ast.Preceding) != order.Descending {
		operator = "-"
	}
	start := term{order.Column, end.Offset}
	start.e = s.convert(start, wide, function.Implicit)
	moved := term{s.operator(operator, end.Offset, start, offset), end.Offset}
	if from.Kind == types.TimeTZ {
		edge := datetime.RangeEdge(map[string]int64{"+": 1, "-": -1}[operator])
		moved.e = &expr.Call{Func: edge, Args: []expr.Expr{start.e, offset.e}}
	}
	if beyond == 0 {
		moved.e = s.infiniteEdge(start, moved, operator, (which == "starting") != order.Descending)
	}
	left, right := s.comparable("<", end.Offset, start, moved)
	return s.windowInput(left), s.windowInput(right)
}

// infiniteEdge is moved, a key that an operator has moved by infinity, unless that gives NaN of an infinite key. All
// numbers are then in range, from below or else from above.
func (s *scope) infiniteEdge(key, moved term, operator string, isLower bool) expr.Expr {
	infinity := func(isNegative bool) term {
		text := map[bool]string{false: "Infinity", true: "-Infinity"}[isNegative]
		return term{s.convert(term{&expr.Constant{Value: types.Value{Bytes: text}}, key.at}, moved.e.Type(),
			function.Implicit), key.at}
	}
	return &expr.Case{Else: moved.e, Whens: []expr.When{{
		Condition: s.operator("=", key.at, key, infinity(operator == "+")), Result: infinity(isLower).e,
	}}}
}
