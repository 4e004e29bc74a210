package bind

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

func (s *scope) insert(insert *ast.Insert) *writing {
	conflict := insert.OnConflict
	w := s.beginWriting(&insert.Change, "INSERT", Ways{Inserts: true, Updates: conflict != nil && conflict.Set != nil})
	var positions []int
	var values []expr.Expr
	switch query := asSelect(insert.Query); {
	case query == nil:
		w.node = oneRow()
	case isPlainValues(query) && !insert.ByName && insert.Paths == nil:
		positions, values = w.insertValues(insert, s.with(query.With).newBlock(), query.Body.(*ast.Values))
	case isPlainValues(query) && !insert.ByName:
		positions, values = w.insertParts(insert, s.with(query.With).newBlock(), query.Body.(*ast.Values))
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
		if w.node = input.node; insert.ByName {
			insert = w.byName(insert, input.fields)
		}
		positions, values = w.insertRow(insert, w.scope, terms)
	}
	if w.row = w.complete(w.withDefaults(positions, values)); conflict != nil {
		w.onConflict(conflict)
	}
	return w
}

// asSelect turns one row of VALUES that has a set-returning function into a select list, which may have one.
func asSelect(query *ast.Query) *ast.Query {
	if query == nil || !isPlainValues(query) || len(query.Body.(*ast.Values).Rows) > 1 {
		return query
	}
	sel := &ast.Select{Pos: query.Pos, Items: mapped(query.Body.(*ast.Values).Rows[0], itemOf)}
	if !slices.ContainsFunc(sel.Items, func(item ast.SelectItem) bool { return callsGenerator(item.Expr) }) {
		return query
	}
	return &ast.Query{Pos: query.Pos, With: query.With, Body: sel}
}

// callsGenerator reports whether an expression has a built-in set-returning function outside any subquery.
func callsGenerator(node ast.Expr) (found bool) {
	if _, isLiteral := node.(*ast.Literal); isLiteral {
		return false
	}
	ast.Inspect(node, func(part ast.Node) bool {
		call, isCall := part.(*ast.Call)
		_, isQuery := part.(*ast.Query)
		found = found || isCall && registry().IsGenerator(call.Name)
		return !found && !isQuery
	})
	return found
}

// byName returns an INSERT that lists the columns of its query.
func (w *writing) byName(insert *ast.Insert, fields []field) *ast.Insert {
	listed, spellings := *insert, w.columnNames()
	listed.Columns = mapped(fields, func(f field) ast.Ident {
		name := ast.Ident{Pos: insert.Query.Pos, Name: f.name}
		if i := slices.IndexFunc(spellings,
			func(other string) bool { return strings.EqualFold(other, f.name) }); i >= 0 &&
			!slices.Contains(spellings, f.name) {
			name.Name = spellings[i]
		}
		return name
	})
	return &listed
}

// insertRow converts one row's values, of which several may go into parts of one column.
func (w *writing) insertRow(insert *ast.Insert, s *scope, terms []term) (positions []int, _ []expr.Expr) {
	all := w.insertPositions(insert, terms)
	var whole []term
	for i, t := range terms {
		at := slices.Index(positions, all[i])
		if at < 0 {
			at, positions = len(positions), append(positions, all[i])
			whole = append(whole, term{expr.Null(w.Target.Columns[all[i]].Type), t.at})
		}
		if insert.Paths != nil && insert.Paths[i] != nil {
			t.e = s.withPart(whole[at], insert.Columns[i], insert.Paths[i], t)
		}
		whole[at] = t
	}
	return positions, w.inserted(insert, positions, whole)
}

// insertParts is insertValues where parts of columns are assigned.
func (w *writing) insertParts(insert *ast.Insert, s *scope, values *ast.Values) (positions []int, _ []expr.Expr) {
	terms, preludes := s.valuesRows(values, s.valueOrDefault)
	rows := mapped(terms, func(row []term) (converted []expr.Expr) {
		positions, converted = w.insertRow(insert, s, row)
		return converted
	})
	return positions, w.valuesFor(positions, rows, preludes)
}

func isPlainValues(query *ast.Query) bool {
	_, ok := query.Body.(*ast.Values)
	return ok && len(query.OrderBy) == 0 && query.Limit == nil && query.Skip == nil
}

// insertPositions returns those of the columns that get an INSERT's values.
func (w *writing) insertPositions(insert *ast.Insert, values []term) (positions []int) {
	isPart := func(n int) bool { return insert.Paths != nil && insert.Paths[n] != nil }
	for n, name := range insert.Columns {
		i := w.position(name)
		if earlier := slices.Index(positions, i); earlier >= 0 && (!isPart(n) || !isPart(earlier)) {
			panic(errorAt(name, sqlerr.DuplicateColumn, "column %q specified more than once", name.Name))
		}
		positions = append(positions, i)
	}
	if insert.Columns == nil {
		names := w.columnNames()
		for i := range min(len(names), len(values)) {
			positions = append(positions, w.positionOf(i, values[i].at))
		}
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
	return positions, w.valuesFor(positions, rows, preludes)
}

// valuesFor makes the rows of some columns' values the change's own. It returns nil for a column that has only
// defaults.
func (w *writing) valuesFor(positions []int, rows [][]expr.Expr, preludes []prelude) []expr.Expr {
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
	return given
}
