package bind

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

func (s *scope) insert(insert *ast.Insert) *writing {
	conflict := insert.OnConflict
	w := s.beginWriting(&insert.Change, "INSERT", Ways{Inserts: true, Updates: conflict != nil && conflict.Set != nil})
	var positions []int
	var values []expr.Expr
	switch query := insert.Query; {
	case query == nil:
		w.node = oneRow()
	case isPlainValues(query):
		positions, values = w.insertValues(insert, s.with(query.With).newBlock(), query.Body.(*ast.Values))
	default:
		if s.top == nil { // As in PostgreSQL, INSERT INTO t WITH ... counts as the top level.
			s.top = query.With
		}
		input := s.branch(query)
		needAll(input.fields)
		terms := make([]term, len(input.fields))
		for i := range terms {
			terms[i] = input.value(i)
		}
		w.node, positions = input.node, w.insertPositions(insert, terms)
		values = w.inserted(insert, positions, terms)
	}
	if w.row = w.complete(w.withDefaults(positions, values)); conflict != nil {
		w.onConflict(conflict)
	}
	return w
}

func isPlainValues(query *ast.Query) bool {
	_, ok := query.Body.(*ast.Values)
	return ok && len(query.OrderBy) == 0 && query.Limit == nil && query.Skip == nil
}

// insertPositions returns those of the columns that get an INSERT's values.
func (w *writing) insertPositions(insert *ast.Insert, values []term) (positions []int) {
	for _, name := range insert.Columns {
		i := w.position(name)
		if slices.Contains(positions, i) {
			panic(errorAt(name, sqlerr.DuplicateColumn, "column %q specified more than once", name.Name))
		}
		positions = append(positions, i)
	}
	for i := 0; insert.Columns == nil && i < min(len(w.Target.Columns), len(values)); i++ {
		positions = append(positions, i)
	}
	switch {
	case len(values) > len(positions):
		panic(errorAt(values[len(positions)].at, sqlerr.SyntaxError, "INSERT has more expressions than target columns"))
	case len(values) < len(positions):
		panic(errorAt(insert.Columns[len(values)], sqlerr.SyntaxError,
			"INSERT has more target columns than expressions"))
	}
	return positions
}

// inserted converts the values of some columns. It gives nil where the default applies, as for a term without an
// expression.
func (w *writing) inserted(insert *ast.Insert, positions []int, terms []term) []expr.Expr {
	values := make([]expr.Expr, len(terms))
	for i, t := range terms {
		column, filling := w.Target.Columns[positions[i]], w.Target.Fillings[positions[i]]
		if t.e == nil {
			continue
		}
		switch values[i] = w.stored(t, column, "expression"); {
		case filling.IsIdentity && insert.Overriding == ast.UserValue:
			values[i] = nil
		case filling.IsGenerated:
			panic(sqlerr.New(sqlerr.GeneratedAlways, "cannot insert a non-DEFAULT value into column %q", column.Name).
				WithDetail("Column %q is a generated column.", column.Name))
		case filling.IsAlways && insert.Overriding != ast.SystemValue:
			panic(sqlerr.New(sqlerr.GeneratedAlways, "cannot insert a non-DEFAULT value into column %q", column.Name).
				WithDetail("Column %q is an identity column defined as GENERATED ALWAYS.", column.Name).
				WithHint("Use OVERRIDING SYSTEM VALUE to override."))
		}
	}
	return values
}

// valueOrDefault binds an expression, and gives a term without one for DEFAULT.
func (s *scope) valueOrDefault(node ast.Expr) term {
	if _, ok := node.(*ast.Default); ok {
		return term{at: node}
	}
	return s.expr(node)
}

// insertValues binds the VALUES of an INSERT in a scope of their own. Each item takes its own column's type.
func (w *writing) insertValues(insert *ast.Insert, s *scope, values *ast.Values) (positions []int, _ []expr.Expr) {
	terms, preludes := s.valuesRows(values, s.valueOrDefault)
	positions = w.insertPositions(insert, terms[0])
	rows := mapped(terms, func(row []term) []expr.Expr { return w.inserted(insert, positions, row) })
	given, output := make([]expr.Expr, len(positions)), make([]*expr.Column, len(positions))
	for i, position := range positions {
		column := w.Target.Columns[position]
		output[i] = expr.NewColumn(column.Name, column.Type)
		filler := expr.Expr(expr.Null(column.Type))
		if slices.ContainsFunc(rows, func(row []expr.Expr) bool { return row[i] != nil }) {
			given[i], filler = output[i], nil
		}
		for _, row := range rows {
			// Each call of a volatile function must be one of its own.
			if row[i] == nil && (filler == nil || expr.IsVolatile(filler)) {
				filler = w.defaultOf(position)
			}
			row[i] = cmp.Or(row[i], filler)
		}
	}
	w.node = valuesNode(output, rows, preludes)
	return positions, given
}
