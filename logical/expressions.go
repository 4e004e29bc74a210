package logical

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
)

// Expressions returns all that n computes or reads from its inputs, plain columns
// such as sort keys included.
func Expressions(n Node) []expr.Expr {
	var all []expr.Expr
	MapExpressions(n, func(e expr.Expr) expr.Expr {
		all = append(all, e)
		return e
	})
	return all
}

// MapExpressions returns n with change applied to each of its Expressions, or n itself if
// none changes. Where the node holds a plain column, change must return a column.
func MapExpressions(n Node, change func(expr.Expr) expr.Expr) Node {
	return MapColumns(n, change, func(column *expr.Column) *expr.Column { return column })
}

// MapColumns is MapExpressions that also applies rename to the columns that n assigns or defines.
func MapColumns(n Node, change func(expr.Expr) expr.Expr, rename func(*expr.Column) *expr.Column) Node {
	m := mapper{change: change, rename: rename}
	if result := m.node(n); m.changed {
		return result
	}
	return n
}

// mapper is the one place that knows where each node keeps its expressions and columns.
type mapper struct {
	change  func(expr.Expr) expr.Expr
	rename  func(*expr.Column) *expr.Column
	changed bool
}

func (m *mapper) node(n Node) Node {
	switch n := n.(type) {
	case *Scan:
		return edit(n, func(n *Scan) { n.Read, n.Filters = mapped(n.Read, m.scanColumn), m.exprs(n.Filters) })
	case *Values:
		return &Values{Output: m.outputs(n.Output), Rows: mapped(n.Rows, m.exprs)}
	case *Filter:
		return &Filter{Input: n.Input, Conditions: m.exprs(n.Conditions)}
	case *Project:
		return &Project{Input: n.Input, Items: mapped(n.Items, m.assignment)}
	case *Generate:
		return &Generate{Input: n.Input, Calls: mapped(n.Calls, m.generateCall), Ordinal: m.output(n.Ordinal)}
	case *Sort:
		return &Sort{Input: n.Input, Keys: mapped(n.Keys, m.sortKey)}
	case *UnionAll:
		return &UnionAll{Inputs: n.Inputs, From: mapped(n.From, m.columns), Output: m.outputs(n.Output)}
	case *CTERead:
		return edit(n, func(n *CTERead) { n.Output = m.outputs(n.Output) })
	case *WorkTableRead:
		return edit(n, func(n *WorkTableRead) { n.Output = m.outputs(n.Output) })
	case *Recursion:
		return edit(n, func(n *Recursion) {
			n.AnchorFrom, n.StepFrom, n.Output = m.columns(n.AnchorFrom), m.columns(n.StepFrom), m.outputs(n.Output)
		})
	case *Repartition:
		return edit(n, func(n *Repartition) { n.Keys = m.columns(n.Keys) })
	case *Join:
		return edit(n, func(n *Join) { n.On, n.Test, n.Mark = m.exprs(n.On), m.expr(n.Test), m.output(n.Mark) })
	case *Aggregate:
		return edit(n, func(n *Aggregate) {
			n.Keys, n.Calls, n.SetID = mapped(n.Keys, m.assignment), mapped(n.Calls, m.aggregateCall), m.output(n.SetID)
		})
	case *Window:
		return edit(n, func(n *Window) {
			n.PartitionBy, n.OrderBy = m.columns(n.PartitionBy), mapped(n.OrderBy, m.sortKey)
			n.Calls = mapped(n.Calls, m.windowCall)
		})
	}
	return n
}

func (m *mapper) expr(e expr.Expr) expr.Expr {
	if e == nil {
		return nil
	}
	result := m.change(e)
	m.changed = m.changed || result != e
	return result
}

func (m *mapper) column(column *expr.Column) *expr.Column {
	if column == nil {
		return nil
	}
	return m.expr(column).(*expr.Column)
}

func (m *mapper) output(column *expr.Column) *expr.Column {
	if column == nil {
		return nil
	}
	result := m.rename(column)
	m.changed = m.changed || result != column
	return result
}

func (m *mapper) exprs(list []expr.Expr) []expr.Expr         { return mapped(list, m.expr) }
func (m *mapper) columns(list []*expr.Column) []*expr.Column { return mapped(list, m.column) }
func (m *mapper) outputs(list []*expr.Column) []*expr.Column { return mapped(list, m.output) }

func (m *mapper) scanColumn(read storage.ScanColumn) storage.ScanColumn {
	read.Column = m.output(read.Column)
	return read
}

func (m *mapper) assignment(a expr.Assignment) expr.Assignment {
	return expr.Assignment{Expr: m.expr(a.Expr), Column: m.output(a.Column)}
}

func (m *mapper) sortKey(key expr.SortKey) expr.SortKey {
	key.Column = m.column(key.Column)
	return key
}

func (m *mapper) generateCall(call GenerateCall) GenerateCall {
	call.Args, call.Output = m.exprs(call.Args), m.outputs(call.Output)
	return call
}

func (m *mapper) aggregateCall(call AggregateCall) AggregateCall {
	call.Args, call.Filter, call.OrderBy = m.exprs(call.Args), m.expr(call.Filter), mapped(call.OrderBy, m.sortKey)
	call.Column = m.output(call.Column)
	return call
}

func (m *mapper) windowCall(call WindowCall) WindowCall {
	call.Args, call.Filter, call.Column = m.columns(call.Args), m.column(call.Filter), m.output(call.Column)
	for _, bound := range []*FrameBound{&call.Frame.Start, &call.Frame.End} {
		bound.Key, bound.Edge = m.column(bound.Key), m.column(bound.Edge)
	}
	return call
}
