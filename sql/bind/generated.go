package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
)

// Generated binds the expression of a table's generated column. It reports whether that column can stand in for the
// expression, in any session.
func (b Binder) Generated(text, table string, columns []storage.Column, index int) (logical.Generated, bool) {
	g := logical.Generated{Index: index}
	node, err := parse.ParseExpr(text)
	if err == nil {
		g.Expr, err = b.Expression(node, InGeneration, table, columns, columns[index])
	}
	if err != nil || g.Expr.Type() != columns[index].Type || expr.Any(g.Expr, readsStyle) {
		return g, false
	}
	for _, column := range expr.Columns(g.Expr) {
		at := slices.IndexFunc(columns, func(c storage.Column) bool { return c.Name == column.Name })
		g.From = append(g.From, storage.ScanColumn{Index: at, Column: column})
	}
	return g, g.From != nil
}

// readsStyle reports whether a call may turn text into a value, or back, in a way that settings such as DateStyle
// decide.
func readsStyle(e expr.Expr) bool {
	call, ok := e.(*expr.Call)
	if !ok {
		return false
	}
	isText := func(t types.Type) bool { return t.IsString() || t.Kind == types.JSON || t.Kind == types.JSONB }
	isPlain := func(t types.Type) bool {
		return isText(t) || t.IsNumber() && !t.IsFloat() || t.Kind == types.Bool || t.Kind == types.UUID
	}
	all := []types.Type{call.Type()}
	for _, arg := range call.Args {
		if _, isConstant := arg.(*expr.Constant); !isConstant || !isText(arg.Type()) {
			all = append(all, arg.Type())
		}
	}
	return slices.ContainsFunc(all, isText) && slices.ContainsFunc(all, func(t types.Type) bool { return !isPlain(t) })
}
