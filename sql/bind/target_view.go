package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
)

// TargetView is a view of one table or view, whose rows it only filters and projects, and which can so be changed.
type TargetView struct {
	Name, Schema string
	Columns      []string
	Select       *ast.Select
	// SourceNames, if not nil, are what the view calls its source's columns. One that it does not know has none.
	SourceNames []string
	// Catalog resolves the names in its subqueries.
	Catalog Catalog
}

// Updatable returns a view's query and the relation that it reads, or nil for both if the view cannot be changed.
func Updatable(query *ast.Query) (*ast.Select, *ast.TableRef) {
	sel, ok := query.Body.(*ast.Select)
	if !ok || query.With != nil || query.Limit != nil || query.Skip != nil || sel.Distinct || sel.GroupBy != nil ||
		sel.Having != nil || sel.Qualify != nil || len(sel.From) != 1 ||
		slices.ContainsFunc(sel.Items, func(item ast.SelectItem) bool {
			return callsAggregate(item.Expr) || callsGenerator(item.Expr)
		}) {
		return nil, nil
	}
	if source, ok := sel.From[0].(*ast.TableRef); ok {
		return sel, source
	}
	return nil, nil
}

// viewed returns one of the table's rows as the outermost view shows it, and the conditions under which that does.
func (w *writing) viewed(row []*expr.Column) (fields []field, conditions []expr.Expr) {
	fields = rowFields(w.Target.Columns, row)
	catalog := w.Catalog
	defer func() { w.Catalog = catalog }()
	for _, view := range w.Target.Views {
		s, source := (&scope{binder: w.binder}).newBlock(), view.Select.From[0].(*ast.TableRef)
		if w.Catalog = view.Catalog; view.SourceNames != nil {
			fields = slices.DeleteFunc(renamed(fields, view.SourceNames), func(f field) bool { return f.name == "" })
		}
		s.block.clause = clause{name: "a view that is changed"}
		s.names = s.declare(&relation{name: source.Name, schema: source.Schema, fields: fields}, source.Alias)
		w.elsewhere(w.syntax, func() {
			if where := view.Select.Where; where != nil {
				conditions = append(conditions, s.condition(where, "WHERE"))
			}
			fields = nil
			for i, item := range s.selectItems(view.Select.Items)[:len(view.Columns)] {
				fields = append(fields, w.viewColumn(view.Columns[i], s.typed(s.expr(item.Expr)), row))
			}
		})
	}
	return fields, conditions
}

func (w *writing) viewColumn(name string, e expr.Expr, row []*expr.Column) field {
	if column, ok := e.(*expr.Column); ok && slices.Contains(row, column) {
		return field{name: name, column: column}
	}
	computed := field{name: name, column: expr.NewColumn(name, e.Type()), value: func() term {
		return term{e, w.syntax}
	}}
	w.guard(computed.column)
	return computed
}

// throughViews keeps those of the table's old rows that the views show.
func (w *writing) throughViews(old logical.Node) logical.Node {
	if w.Target.Views == nil {
		return old
	}
	_, conditions := w.viewed(w.old)
	return filtered(old, expr.Conjoin(conditions))
}

// columnNames returns those that the statement sees.
func (w *writing) columnNames() []string {
	if views := w.Target.Views; views != nil {
		return views[len(views)-1].Columns
	}
	return mapped(w.Target.Columns, func(column storage.Column) string { return column.Name })
}

// positionOf returns the place in the table of one of the columns that the statement sees.
func (w *writing) positionOf(seen int, at ast.Node) int {
	if w.Target.Views == nil {
		return seen
	}
	if w.positions == nil {
		row := mapped(w.Target.Columns, func(c storage.Column) *expr.Column { return expr.NewColumn(c.Name, c.Type) })
		fields, _ := w.viewed(row)
		w.positions = mapped(fields, func(f field) int { return slices.Index(row, f.column) })
	}
	if w.positions[seen] < 0 {
		panic(errorAt(at, sqlerr.FeatureNotSupported, "cannot change column %q of view %q", w.columnNames()[seen],
			w.syntax.Table.Name).
			WithDetail("View columns that are not columns of their base relation are not updatable."))
	}
	return w.positions[seen]
}
