package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// rowsToChange binds the table of an UPDATE or a DELETE. It returns the other FROM items, or nil, and the WHERE clause.
func (w *writing) rowsToChange(from []ast.FromItem, where ast.Expr) (others logical.Node, condition expr.Expr) {
	w.node, condition = w.throughViews(w.scanOld()), expr.True
	visible := w.declareRow(w.old)
	var before prelude
	whereClause := clause{name: "WHERE", prelude: &before}
	if len(from) > 0 {
		bound := w.from(from)
		others, w.others, whereClause.prelude = bound.node, bound.names, nil
		visible = both(from[0], visible, bound.names)
	}
	if w.names = visible; where != nil {
		w.in(whereClause, func() { condition = w.condition(where, "WHERE") })
	}
	w.node = before.over(w.node)
	return others, condition
}

// pairWith keeps each row that has a match among others, with any one of its matches.
func (w *writing) pairWith(others logical.Node, condition expr.Expr) {
	if others == nil {
		w.node = filtered(w.node, condition)
		return
	}
	pairs := joined(logical.InnerJoin, w.node, others, expr.True, false)
	w.node = firstOfEach(filtered(pairs, condition), []*expr.Column{w.id}, nil)
}

func (s *scope) delete(del *ast.Delete) *writing {
	w := s.beginWriting(&del.Change, "DELETE", Ways{Deletes: true})
	others, condition := w.rowsToChange(del.Using, del.Where)
	if others != nil && del.Returning == nil {
		others, condition = nil, &logical.Subquery{Kind: logical.ExistsSubquery, Plan: filtered(others, condition)}
	}
	w.pairWith(others, condition)
	return w
}

func (s *scope) update(update *ast.Update) *writing {
	w := s.beginWriting(&update.Change, "UPDATE", Ways{Updates: true})
	w.pairWith(w.rowsToChange(update.From, update.Where))
	var before prelude
	w.block.clause = clause{name: "UPDATE", prelude: &before}
	values := w.assigned(w.scope, update.Set)
	w.node = before.over(w.node)
	w.row = w.complete(values)
	return w
}

// assigned returns each column's value after a SET list, which it binds in a scope.
func (w *writing) assigned(s *scope, list []ast.Assignment) []expr.Expr {
	values := expr.Refs(w.old)
	var set []int
	var fromRow []term
	for _, a := range list {
		i := w.position(a.Column)
		if earlier := slices.Index(set, i); earlier >= 0 && (a.Path == nil || list[earlier].Path == nil) {
			panic(errorAt(a.Column, sqlerr.SyntaxError, "multiple assignments to same column %q", a.Column.Name))
		}
		var t term
		if set = append(set, i); a.Of == 0 {
			t = s.valueOrDefault(a.Value)
		} else {
			if len(fromRow) == 0 {
				fromRow = s.rowColumns(a.Value, a.Of)
			}
			t, fromRow = fromRow[0], fromRow[1:]
		}
		if a.Path != nil {
			t.e = s.withPart(term{values[i], a.Column}, a.Column, a.Path, t)
		}
		switch filling := w.Target.Fillings[i]; {
		case t.e == nil:
			values[i] = w.defaultOf(i)
		case filling.IsGenerated || filling.IsAlways:
			panic(sqlerr.New(sqlerr.GeneratedAlways, "column %q can only be updated to DEFAULT", a.Column.Name))
		default:
			values[i] = s.stored(t, w.Target.Columns[i], "expression")
		}
	}
	w.Sets = append(w.Sets, set...)
	return values
}

// rowColumns binds the source of (a, b) = ROW(t.*), or of (a, b) = (SELECT ...), which gives at most one row.
func (s *scope) rowColumns(node ast.Expr, width int) []term {
	mismatch := errorAt(node, sqlerr.SyntaxError, "number of columns does not match number of values")
	if isRow(node) {
		if fields := s.rowFields(node); len(fields) == width {
			return mapped(fields, s.valueOrDefault)
		}
		panic(mismatch)
	}
	r := s.innerQuery(node.(*ast.Subquery).Query, node)
	if len(r.fields) != width {
		panic(mismatch)
	}
	item := assign("row", packed(types.RecordOf, namesOf(r.fields), expr.Refs(columnsOf(r.fields))))
	row := s.block.clause.prelude.addAs("row", &logical.Subquery{
		Plan: &logical.Project{Input: r.node, Items: []expr.Assignment{item}}, Value: item.Column,
	})
	terms := make([]term, width)
	for i := range terms {
		terms[i] = term{fieldOf(row, i), node}
	}
	return terms
}
