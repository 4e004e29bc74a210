package logical

import (
	"github.com/stagecut/stagecut/internal/expr"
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
	if result := n.mapped(&m); m.changed {
		return result
	}
	return n
}

// mapper replaces the expressions and columns that a node shows it, and notes whether any changed.
type mapper struct {
	change  func(expr.Expr) expr.Expr
	rename  func(*expr.Column) *expr.Column
	changed bool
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

func (m *mapper) assignment(a expr.Assignment) expr.Assignment {
	return expr.Assignment{Expr: m.expr(a.Expr), Column: m.output(a.Column)}
}

func (m *mapper) sortKey(key expr.SortKey) expr.SortKey {
	key.Column = m.column(key.Column)
	return key
}
