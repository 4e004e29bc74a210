package bind

import (
	"strconv"

	"github.com/stagecut/stagecut/sql/ast"
)

// Some constructs are defined by the SQL that they stand for. These functions write its trees.

func callOf(at ast.Pos, name string, args ...ast.Expr) *ast.Call {
	return &ast.Call{Pos: at, Schema: schemaOfFunction(name), Name: name, Args: args}
}

func countAll(at ast.Pos) *ast.Call {
	count := callOf(at, "count")
	count.Star = true
	return count
}

func infixOf(left ast.Expr, operator string, right ast.Expr) ast.Expr {
	return &ast.Binary{Pos: ast.Pos(left.Offset()), Op: operator, Left: left, Right: right}
}

func castOf(operand ast.Expr, typeName string, modifiers ...int) ast.Expr {
	at := ast.Pos(operand.Offset())
	return &ast.Cast{Pos: at, Operand: operand, Type: &ast.TypeName{Pos: at, Name: typeName, Modifiers: modifiers}}
}

func allOf(at ast.Pos, conditions ...ast.Expr) ast.Expr {
	return &ast.Logical{Pos: at, Operands: conditions}
}

func anyOf(at ast.Pos, conditions ...ast.Expr) ast.Expr {
	return &ast.Logical{Pos: at, Or: true, Operands: conditions}
}

func notDistinct(left, right ast.Expr) ast.Expr {
	return &ast.DistinctFrom{Pos: ast.Pos(left.Offset()), Not: true, Left: left, Right: right}
}

func nullOf(at ast.Pos) ast.Expr { return &ast.Literal{Pos: at, Kind: ast.Null} }

func stringOf(at ast.Pos, text string) ast.Expr {
	return &ast.Literal{Pos: at, Kind: ast.String, Text: text}
}

func integerOf(at ast.Pos, n int) ast.Expr {
	return &ast.Literal{Pos: at, Kind: ast.Integer, Text: strconv.Itoa(n)}
}

func columnNamed(name ast.Ident) ast.Expr {
	return &ast.ColumnRef{Pos: name.Pos, Names: []string{name.Name}}
}

func itemOf(e ast.Expr) ast.SelectItem { return ast.SelectItem{Expr: e} }

func exprOf(item ast.SelectItem) ast.Expr { return item.Expr }
