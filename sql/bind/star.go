package bind

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// edited applies a star's EXCLUDE, REPLACE and RENAME to the columns that it stands for.
func (s *scope) edited(star *ast.Star, items []ast.SelectItem) []ast.SelectItem {
	if star.Exclude == nil && star.Replace == nil && star.Rename == nil {
		return items
	}
	fields := mapped(items, func(item ast.SelectItem) field {
		if ref, ok := item.Expr.(*fieldRef); ok {
			return ref.field
		}
		return field{name: item.Alias, folds: true}
	})
	needAll(fields)
	clauses := make([]string, len(items))
	edit := func(clause string, at ast.Node, names []string, change func(item *ast.SelectItem)) {
		found := false
		for i, f := range fields {
			if index, _ := findField(fields[i:i+1], names[len(names)-1]); index < 0 ||
				len(names) > 1 && f.relation != names[len(names)-2] {
				continue
			}
			if clauses[i] != "" {
				panic(errorAt(at, sqlerr.SyntaxError, "column %q stands in %s and again in %s", f.name,
					clauses[i], clause))
			}
			found, clauses[i] = true, clause
			change(&items[i])
		}
		if name := strings.Join(names, "."); !found {
			panic(s.suggestColumn(errorAt(at, sqlerr.UndefinedColumn, "column %q in %s does not exist", name, clause),
				name, nil))
		}
	}
	for _, ref := range star.Exclude {
		edit("EXCLUDE", ref, ref.Names, func(item *ast.SelectItem) { item.Expr = nil })
	}
	for _, other := range star.Replace {
		edit("REPLACE", other.Expr, []string{other.Alias}, func(item *ast.SelectItem) { item.Expr = other.Expr })
	}
	for _, other := range star.Rename {
		edit("RENAME", other.Expr, other.Expr.(*ast.ColumnRef).Names, func(item *ast.SelectItem) {
			item.Alias = other.Alias
		})
	}
	return slices.DeleteFunc(items, func(item ast.SelectItem) bool { return item.Expr == nil })
}

func isAll(node ast.Expr) bool {
	_, ok := node.(*ast.All)
	return ok
}

// orderOf returns the keys of an ORDER BY, in which ALL stands for each output column in turn.
func orderOf(written []ast.SortKey, items []ast.SelectItem) []ast.SortKey {
	if len(written) != 1 || !isAll(written[0].Expr) {
		return written
	}
	keys := slices.Repeat(written, len(items))
	for i := range keys {
		keys[i].Expr = integerOf(ast.Pos(written[0].Expr.Offset()), i+1)
	}
	return keys
}

// groupsOf returns the keys of a GROUP BY, in which ALL stands for the output columns that aggregate nothing.
func groupsOf(written []ast.Expr, items []ast.SelectItem) (keys []ast.Expr) {
	if len(written) != 1 || !isAll(written[0]) {
		return written
	}
	at := ast.Pos(written[0].Offset())
	for i, item := range items {
		if !callsAggregate(item.Expr) {
			keys = append(keys, integerOf(at, i+1))
		}
	}
	return append(keys, &ast.Row{Pos: at})
}

// callsAggregate reports whether an expression has an aggregate or a window function outside any subquery.
func callsAggregate(node ast.Expr) (found bool) {
	ast.Inspect(node, func(part ast.Node) bool {
		switch part := part.(type) {
		case *ast.Query, *fieldRef:
			return false
		case *ast.Call:
			found = found || part.Over != nil || part.WithinGroup || registry().IsAggregate(part.Name)
		}
		return !found
	})
	return found
}

// qualify binds the condition of QUALIFY. A name that no input column has may be that of an output column.
func (s *scope) qualify(node ast.Expr, list targets, before *prelude) expr.Expr {
	visible := s.names
	for i, item := range list.items {
		if at, _ := findField(visible.fields, item.Alias); at >= 0 || item.Alias == "" {
			continue
		}
		visible.fields = append(slices.Clip(visible.fields), field{
			name: item.Alias, hidden: true, column: expr.NewColumn(item.Alias, list.terms[i].e.Type()),
			value: func() term {
				if s.block.clause.name != "QUALIFY" {
					// A window or an aggregate reads it, and has it computed with its other inputs.
					return again(s.binder, func() term { return s.expr(item.Expr) })
				}
				if t := &list.terms[i]; expr.IsVolatile(t.e) {
					t.e = before.add(t.e)
				}
				return list.terms[i]
			},
		})
	}
	s.block.clause = clause{name: "QUALIFY", seesGroups: true, allowsWindows: true, prelude: before}
	condition := s.within(visible).condition(node, "QUALIFY")
	if s.block.windows == nil {
		panic(errorAt(leftmost(node), sqlerr.WindowingError, "QUALIFY needs a window function").
			WithHint("WHERE and HAVING filter rows and groups."))
	}
	return condition
}
