package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// cell is a column of a PIVOT, as a node of the syntax tree: the one field of Row, over the rows that meet a condition.
type cell struct {
	*ast.Row
	condition ast.Expr
}

func (s *scope) cell(node *cell) expr.Expr {
	s.block.cell = node.condition
	defer func() { s.block.cell = nil }()
	return again(s.binder, func() expr.Expr { return s.expr(node.Fields[0]).e })
}

// heading is one value of a PIVOT's keys.
type heading struct {
	name       string
	conditions []ast.Expr
}

// pivot binds PIVOT as a grouping in which each column's aggregates have a FILTER.
func (s *scope) pivot(node *ast.Pivot) result {
	headings := []heading{{}}
	for _, key := range node.On {
		var next []heading
		values := s.headings(node, key)
		checkPivotWidth(node, len(headings)*len(values))
		for _, h := range headings {
			for _, value := range values {
				if h.conditions != nil {
					value.name = h.name + "_" + value.name
				}
				next = append(next, heading{value.name, slices.Concat(h.conditions, value.conditions)})
			}
		}
		headings = next
	}
	s, input := s.blockOver(node.Source)
	items := mapped(node.GroupBy, itemOf)
	if items == nil {
		items = s.unread(node.Pos, append(mapped(node.Using, exprOf),
			mapped(node.On, func(key ast.PivotKey) ast.Expr { return key.Expr })...))
	}
	sel := &ast.Select{Pos: node.Pos, GroupBy: append(mapped(items, exprOf), &ast.Row{Pos: node.Pos})}
	items = append(items, cellsOf(node, headings)...)
	checkPivotWidth(node, len(items))
	taken := map[string]bool{}
	for i, item := range items {
		name := itemName(item)
		for n := 1; taken[name]; n++ {
			name = fmt.Sprint(itemName(item), "_", n)
		}
		items[i].Alias, taken[name] = name, true
	}
	r := s.project(input, items, sel, &ast.Query{})
	for i := range r.fields {
		r.fields[i].folds = true
	}
	return r
}

func checkPivotWidth(at ast.Node, columns int) {
	if columns > maxColumns {
		panic(errorAt(at, sqlerr.TooManyColumns, "PIVOT would give more than %d columns", maxColumns).
			WithHint("List the values that you want, as in: ON year IN (2023, 2024)."))
	}
}

func cellsOf(node *ast.Pivot, headings []heading) (items []ast.SelectItem) {
	using := node.Using
	if using == nil {
		using = []ast.SelectItem{itemOf(countAll(node.Pos))}
	}
	for _, item := range using {
		if !callsAggregate(item.Expr) {
			panic(errorAt(leftmost(item.Expr), sqlerr.GroupingError, "PIVOT needs an aggregate here"))
		}
	}
	if node.On == nil {
		return using
	}
	for _, h := range headings {
		for _, item := range using {
			name := h.name
			if item.Alias != "" || len(using) > 1 {
				name += "_" + cmp.Or(item.Alias, callText(item.Expr))
			}
			row := &ast.Row{Pos: ast.Pos(item.Expr.Offset()), Fields: []ast.Expr{item.Expr}}
			items = append(items, ast.SelectItem{Expr: &cell{row, allOf(node.Pos, h.conditions...)}, Alias: name})
		}
	}
	return items
}

// callText names an aggregate that has no alias, as in sum(total).
func callText(node ast.Expr) string {
	call, ok := node.(*ast.Call)
	switch {
	case !ok:
		return ColumnName(node)
	case call.Star:
		return call.Name + "_star()"
	}
	return call.Name + "(" + strings.Join(mapped(call.Args, callText), ", ") + ")"
}

// unread returns the block's columns that none of some expressions reads.
func (s *scope) unread(at ast.Pos, readers []ast.Expr) []ast.SelectItem {
	read := logical.ColumnSet{}
	for _, reader := range readers {
		ast.Inspect(reader, func(node ast.Node) bool {
			switch node := node.(type) {
			case *ast.Query:
				return false
			case *fieldRef:
				read[node.field.column] = true
				return false
			case *ast.ColumnRef:
				_, f := s.lookUp(node)
				read[f.column] = true
			}
			return true
		})
	}
	return slices.DeleteFunc(s.expand(&ast.Star{Pos: at}), func(item ast.SelectItem) bool {
		return read[item.Expr.(*fieldRef).field.column]
	})
}

// headings returns the values of one key: those that are listed, or else those that a query finds now.
func (s *scope) headings(node *ast.Pivot, key ast.PivotKey) []heading {
	values := key.Values
	if values == nil {
		values = mapped(s.pivotValues(node, key), func(text string) ast.SelectItem {
			return itemOf(stringOf(node.Pos, text))
		})
	}
	return mapped(values, func(item ast.SelectItem) heading {
		if ref, ok := item.Expr.(*ast.ColumnRef); ok && len(ref.Names) == 1 { // A word stands for itself.
			item.Expr = stringOf(ref.Pos, ref.Names[0])
		}
		h := heading{cmp.Or(item.Alias, s.valueText(item.Expr)), []ast.Expr{infixOf(key.Expr, "=", item.Expr)}}
		if isNullLiteral(item.Expr) || isRow(item.Expr) {
			h.conditions[0] = notDistinct(key.Expr, item.Expr)
		}
		return h
	})
}

func (s *scope) valueText(node ast.Expr) string {
	if row, ok := node.(*ast.Row); ok {
		return strings.Join(mapped(row.Fields, s.valueText), "_")
	}
	t := s.newBlock().expr(castOf(node, "text"))
	if !isConstant(t.e) {
		panic(unsupported(node, "a value of PIVOT that is not a constant"))
	}
	if value := s.evaluate(t); !value.Null {
		return cmp.Or(value.Bytes, "(empty)")
	}
	return "NULL"
}

// pivotValues runs the query that gives the texts of a key's values, in order.
func (s *scope) pivotValues(node *ast.Pivot, key ast.PivotKey) []string {
	s.refuseIfGeneric(true)
	if s.Texts == nil {
		panic(errorAt(node, sqlerr.FeatureNotSupported,
			"PIVOT here must list its values, so that its columns are fixed").
			WithHint("List them, as in: ON year IN (2023, 2024)."))
	}
	at, source, value := node.Pos, node.Source, key.Expr
	if key.Query != nil {
		name := ast.Ident{Pos: at, Name: "value"}
		source = &ast.SubqueryRef{Pos: at, Query: key.Query, Alias: ast.Alias{Columns: []ast.Ident{name}}}
		value = columnNamed(name)
	}
	// Equal values may have several texts, as 1.0 and 1.00 do.
	sel := &ast.Select{
		Pos: at, Items: []ast.SelectItem{itemOf(castOf(value, "text"))}, From: []ast.FromItem{source},
		Where: &ast.Not{Pos: at, Operand: notDistinct(value, nullOf(at))}, GroupBy: []ast.Expr{value},
	}
	if isRow(value) {
		panic(unsupported(value, "a row as a key of PIVOT without its values"))
	}
	start := s.mark()
	r := again(s.binder, func() result {
		return s.query(&ast.Query{
			Pos: at, Body: sel, OrderBy: []ast.SortKey{{Expr: integerOf(at, 1)}}, Limit: integerOf(at, maxColumns+1),
		})
	})
	switch {
	case s.outerReference(start, func(reference) bool { return true }) != nil || s.earlier != nil:
		panic(unsupported(node, "a PIVOT that finds its values within a correlated subquery or after a change"))
	case s.Describe && s.paramReads > 0:
		panic(errorAt(node, sqlerr.FeatureNotSupported, "%w", ErrNeedsValues))
	}
	texts, err := s.Texts(logical.Query{Root: r.node, Output: columnsOf(r.fields), Names: namesOf(r.fields)})
	check(node, err)
	return texts
}
