package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// record makes one value of what a set-returning function gives: its column, or else the text of its row.
func (b *binder) record(at ast.Node, columns []*expr.Column) expr.Expr {
	if len(columns) == 1 {
		return columns[0]
	}
	row := b.apply(at, "record_text", mapped(columns, func(column *expr.Column) term { return term{column, at} })...)
	b.recordFields[row] = columns
	return row
}

// recordField binds (record).name.
func (s *scope) recordField(node *ast.Field) expr.Expr {
	record := s.expr(node.Operand)
	fields := s.recordFields[record.e]
	i := slices.IndexFunc(fields, func(column *expr.Column) bool { return column.Name == node.Name })
	switch {
	case fields == nil:
		panic(errorAt(node, sqlerr.WrongObjectType,
			"column notation .%s applied to type %s, which is not a composite type",
			node.Name, record.e.Type().Name()))
	case node.Name == "*":
		panic(unsupported(node, "(row).*"))
	case i < 0:
		panic(errorAt(node, sqlerr.UndefinedColumn, "could not identify column %q in record data type", node.Name))
	}
	if _, isCall := node.Operand.(*ast.Call); isCall {
		return fields[i]
	}
	field := s.apply(node, "record_field", record, term{integer(int64(i), intType), node})
	return s.convert(term{field, node}, fields[i].Of, function.Explicit)
}
