package bind

import (
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// values binds a VALUES list, each of whose columns takes the common type of its items.
func (s *scope) values(values *ast.Values) result {
	s = s.newBlock()
	rows, preludes := s.valuesRows(values, s.expr)
	columns := make([]*expr.Column, len(rows[0]))
	exprs := mapped(rows, func([]term) []expr.Expr { return make([]expr.Expr, len(columns)) })
	for i := range columns {
		items := s.unified("VALUES", mapped(rows, func(row []term) term { return row[i] }))
		for row, e := range items {
			exprs[row][i] = e
		}
		columns[i] = expr.NewColumn(fmt.Sprint("column", i+1), items[0].Type())
	}
	return result{node: valuesNode(columns, exprs, preludes), fields: fieldsOf(columns)}
}

func fieldsOf(columns []*expr.Column) []field {
	return mapped(columns, func(column *expr.Column) field { return field{name: column.Name, column: column} })
}

// valuesRows binds every item of a VALUES list.
func (s *scope) valuesRows(values *ast.Values, bind func(ast.Expr) term) ([][]term, []prelude) {
	checkWidth(values, len(values.Rows[0]))
	rows, preludes := make([][]term, len(values.Rows)), make([]prelude, len(values.Rows))
	for i, row := range values.Rows {
		if len(row) != len(values.Rows[0]) {
			panic(errorAt(row[0], sqlerr.SyntaxError, "VALUES lists must all be the same length"))
		}
		s.block.clause = clause{name: "VALUES", prelude: &preludes[i]}
		rows[i] = mapped(row, bind)
	}
	return rows, preludes
}

// valuesNode gives rows in order. One that a Values node cannot compute becomes a SELECT of its own.
func valuesNode(output []*expr.Column, rows [][]expr.Expr, preludes []prelude) logical.Node {
	isPlain := func(row int) bool { return len(preludes[row]) == 0 && !slices.ContainsFunc(rows[row], hasSubquery) }
	union := &logical.UnionAll{Output: output}
	for start, end := 0, 0; start < len(rows); start = end {
		for end < len(rows) && isPlain(end) {
			end++
		}
		if end-start == len(rows) {
			return &logical.Values{Output: output, Rows: rows}
		}
		columns := fresh(output)
		var node logical.Node = &logical.Values{Output: columns, Rows: rows[start:end]}
		if end == start {
			project := &logical.Project{Input: preludes[start].over(oneRow())}
			for i, e := range rows[start] {
				project.Items = append(project.Items, expr.Assignment{Column: columns[i], Expr: e})
			}
			node, end = project, end+1
		}
		union.Inputs, union.From = append(union.Inputs, node), append(union.From, columns)
	}
	return union
}

// fresh returns new columns like the given ones.
func fresh(columns []*expr.Column) []*expr.Column {
	return mapped(columns, func(column *expr.Column) *expr.Column { return expr.NewColumn(column.Name, column.Of) })
}
