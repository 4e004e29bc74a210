package logical

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
)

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

// WholeTable is the plan of SELECT * FROM table.
func WholeTable(table storage.Table) Query {
	scan := &Scan{Table: table, Alias: table.Name()}
	query := Query{Root: scan}
	for i, column := range table.Columns() {
		read := expr.NewColumn(column.Name, column.Type)
		scan.Read = append(scan.Read, storage.ScanColumn{Index: i, Column: read})
		query.Output, query.Names = append(query.Output, read), append(query.Names, column.Name)
	}
	return query
}
