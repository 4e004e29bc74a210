package bind

import (
	"cmp"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	arrays "github.com/stagecut/stagecut/internal/function/array"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// unpivot binds UNPIVOT as lists of the names and of the values, which are unnested side by side.
func (s *scope) unpivot(node *ast.Unpivot) result {
	s, input := s.blockOver(node.Source)
	on := s.selectItems(node.On)
	if len(on) == 0 {
		panic(errorAt(node, sqlerr.SyntaxError, "UNPIVOT needs a column"))
	}
	var before prelude
	s.block.clause = clause{name: "UNPIVOT", prelude: &before}
	lists := make([][]term, 1+len(node.Values))
	for _, item := range on {
		parts := []ast.Expr{item.Expr}
		if row, ok := item.Expr.(*ast.Row); ok {
			parts = row.Fields
		}
		if len(parts) != len(node.Values) {
			panic(errorAt(leftmost(item.Expr), sqlerr.SyntaxError, "UNPIVOT has %d columns for values, but %d here",
				len(node.Values), len(parts)))
		}
		name := cmp.Or(item.Alias, strings.Join(mapped(parts, s.sourceName), "_"))
		for i, t := range append([]term{{text(name), node}}, mapped(parts, s.expr)...) {
			lists[i] = append(lists[i], t)
		}
	}
	var r result
	for _, item := range s.unread(node.Pos, mapped(on, exprOf)) {
		f := item.Expr.(*fieldRef).field
		r.fields = append(r.fields, field{name: f.name, folds: f.folds, column: s.column(&before, s.expr(item.Expr).e)})
	}
	generate, names := &logical.Generate{}, append([]string{node.Name}, identNames(node.Values)...)
	var present []expr.Expr
	for i, list := range lists {
		call := s.unnesting(node, listOf(s.unified("UNPIVOT", list)), &before)
		column := call.Output[0]
		column.Name, generate.Calls = names[i], append(generate.Calls, call)
		if r.fields = append(r.fields, field{name: names[i], column: column}); i > 0 && !node.IncludeNulls {
			present = append(present, isNotNull(column))
		}
	}
	generate.Input = before.over(input)
	r.node = logical.Where(generate, present...)
	return r
}

// sourceName returns the name of the first column that an expression reads, as its source spells it.
func (s *scope) sourceName(node ast.Expr) (name string) {
	if ref, ok := node.(*fieldRef); ok {
		return ref.field.name
	}
	ast.Inspect(node, func(part ast.Node) bool {
		if ref, ok := part.(*ast.ColumnRef); ok && name == "" {
			_, f := s.lookUp(ref)
			name = f.name
		}
		return true
	})
	return cmp.Or(name, ColumnName(node))
}

func listOf(elements []expr.Expr) expr.Expr {
	return &expr.Call{Func: arrays.ListOf(elements[0].Type(), len(elements)), Args: elements}
}

// unnesting gives a row for each element of a list.
func (s *scope) unnesting(at ast.Node, list expr.Expr, before *prelude) logical.GenerateCall {
	return s.generating(at, "unnest", []term{{list, at}}, before)
}
