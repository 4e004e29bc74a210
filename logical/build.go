package logical

import "github.com/stagecut/stagecut/internal/expr"

// Where filters a node, if there are any conditions.
func Where(n Node, conditions ...expr.Expr) Node {
	if len(conditions) == 0 {
		return n
	}
	return &Filter{Input: n, Conditions: conditions}
}

// Extend adds computed columns to those of a node, if there are any.
func Extend(n Node, items ...expr.Assignment) Node {
	if len(items) == 0 {
		return n
	}
	return &Project{Input: n, Items: append(expr.Keep(n.Columns()), items...)}
}

// PadWithNulls adds columns that are always NULL to those of a node.
func PadWithNulls(n Node, columns []*expr.Column) Node {
	return Extend(n, mapped(columns, func(column *expr.Column) expr.Assignment {
		return expr.Assignment{Column: column, Expr: expr.Null(column.Of)}
	})...)
}
