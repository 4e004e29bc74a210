package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
)

// stored converts a value for a table's column.
func (s *scope) stored(t term, column storage.Column, what string) expr.Expr {
	if !function.CanCoerce(t.e.Type(), column.Type, function.Assignment) {
		panic(errorAt(leftmost(t.at), sqlerr.DatatypeMismatch, "column %q is of type %s but %s is of type %s",
			column.Name, column.Type.Name(), what, t.e.Type().Name()).
			WithHint("You will need to rewrite or cast the expression."))
	}
	return s.convert(t, column.Type, function.Assignment)
}

// defaultExpr binds the expression of a column's DEFAULT.
func (s *scope) defaultExpr(node ast.Expr, column storage.Column) expr.Expr {
	s = (&scope{binder: s.binder}).newBlock()
	s.block.clause = clause{name: insideDefault}
	return s.stored(s.expr(node), column, "default expression")
}

// defaultOf returns a column's default value.
func (s *scope) defaultOf(column storage.Column, at ast.Node) (e expr.Expr) {
	if column.Default == "" {
		return expr.Null(column.Type)
	}
	elsewhere(at, func() {
		node, err := parse.ParseExpr(column.Default)
		check(at, err)
		e = s.defaultExpr(node, column)
	})
	return e
}

// targetIndex returns the position of a column that a statement writes.
func targetIndex(table string, columns []storage.Column, name ast.Ident) int {
	spellings := mapped(columns, func(column storage.Column) string { return column.Name })
	if i := slices.Index(spellings, name.Name); i >= 0 {
		return i
	}
	missing := errorAt(name, sqlerr.UndefinedColumn, "column %q of relation %q does not exist", name.Name, table)
	if nearest, found := function.Nearest(name.Name, spellings); found {
		missing = missing.WithHint("Perhaps you meant the column %q.", nearest)
	}
	panic(missing)
}

// insertTargets returns the positions of the columns that get an INSERT's values.
func insertTargets(insert *ast.Insert, columns []storage.Column, values []term) []int {
	var targets []int
	for _, name := range insert.Columns {
		i := targetIndex(insert.Table.Name, columns, name)
		if slices.Contains(targets, i) {
			panic(errorAt(name, sqlerr.DuplicateColumn, "column %q specified more than once", name.Name))
		}
		targets = append(targets, i)
	}
	if len(insert.Columns) == 0 {
		for i := range min(len(columns), len(values)) {
			targets = append(targets, i)
		}
	}
	switch {
	case len(values) > len(targets):
		panic(errorAt(values[len(targets)].at, sqlerr.SyntaxError, "INSERT has more expressions than target columns"))
	case len(values) < len(targets):
		panic(errorAt(insert.Columns[len(values)], sqlerr.SyntaxError,
			"INSERT has more target columns than expressions"))
	}
	return targets
}

func (s *scope) insert(insert *ast.Insert, columns []storage.Column) result {
	input := branch{result{node: oneRow()}, insert}
	if query := insert.Query; query != nil {
		if values, ok := query.Body.(*ast.Values); ok && len(query.OrderBy) == 0 && query.Limit == nil &&
			query.Skip == nil {
			input.result = s.with(query.With).insertValues(insert, values, columns)
		} else {
			input = s.branch(query)
		}
	}
	values := make([]term, len(input.fields))
	for i := range values {
		values[i] = input.value(i)
	}
	targets := insertTargets(insert, columns, values)
	project := &logical.Project{Input: input.node}
	for i, column := range columns {
		if given := slices.Index(targets, i); given >= 0 {
			project.Items = append(project.Items, assign(column.Name, s.stored(values[given], column, "expression")))
		} else {
			project.Items = append(project.Items, assign(column.Name, s.defaultOf(column, insert)))
		}
	}
	return result{node: project, fields: fieldsOf(project.Columns())}
}

// insertValues binds the VALUES of an INSERT, each item of which takes its own column's type.
func (s *scope) insertValues(insert *ast.Insert, values *ast.Values, columns []storage.Column) result {
	s = s.newBlock()
	rows, preludes := s.valuesRows(values, func(node ast.Expr) term {
		if _, ok := node.(*ast.Default); ok {
			return term{at: node}
		}
		return s.expr(node)
	})
	targets := mapped(insertTargets(insert, columns, rows[0]), func(i int) storage.Column { return columns[i] })
	defaults := make([]expr.Expr, len(targets))
	exprs := mapped(rows, func(row []term) []expr.Expr {
		converted := make([]expr.Expr, len(row))
		for i, t := range row {
			if t.e != nil {
				converted[i] = s.stored(t, targets[i], "expression")
				continue
			}
			if defaults[i] == nil {
				defaults[i] = s.defaultOf(targets[i], t.at)
			}
			converted[i] = defaults[i]
		}
		return converted
	})
	output := mapped(targets, func(column storage.Column) *expr.Column {
		return expr.NewColumn(column.Name, column.Type)
	})
	return result{node: valuesNode(output, exprs, preludes), fields: fieldsOf(output)}
}

// change is the rows of a table that an UPDATE or a DELETE goes through.
type change struct {
	*scope
	node logical.Node
	old  []*expr.Column
	// others is the FROM or USING clause. Its node is nil if there is none.
	others source
	where  expr.Expr
}

func (s *scope) change(
	with *ast.With, ref *ast.TableRef, table storage.Table, from []ast.FromItem, where ast.Expr,
) change {
	s = s.with(with).newBlock()
	found, err := s.Catalog.Relation(ref.TableName)
	check(ref, err)
	target := scan(table, nameOr(ref.Alias, ref.Name), false)
	c := change{scope: s, node: target.node, old: columnsOf(target.fields), where: expr.True}
	// No SQL can refer to the row's ID, so it may as well have a name that reads well in EXPLAIN.
	c.rowID().Name = "row_id"
	own := target.fields[:len(target.fields)-1]
	visible := s.declare(&relation{name: ref.Name, schema: found.Schema, fields: own}, ref.Alias)
	var before prelude
	whereClause := clause{name: "WHERE", prelude: &before}
	if len(from) > 0 {
		c.others, whereClause.prelude = s.from(from), nil
		visible = both(from[0], visible, c.others.names)
	}
	s.names = visible
	if where != nil {
		s.in(whereClause, func() { c.where = s.condition(where, "WHERE") })
	}
	c.node = before.over(c.node)
	return c
}

func (c *change) rowID() *expr.Column { return c.old[len(c.old)-1] }

func (s *scope) delete(del *ast.Delete, table storage.Table) result {
	c := s.change(del.With, del.Table, table, del.Using, del.Where)
	if c.others.node != nil {
		c.where = &logical.Subquery{Kind: logical.ExistsSubquery, Plan: filtered(c.others.node, c.where)}
	}
	return result{node: filtered(c.node, c.where), fields: fieldsOf([]*expr.Column{c.rowID()})}
}

func (s *scope) update(update *ast.Update, table storage.Table) result {
	c := s.change(update.With, update.Table, table, update.From, update.Where)
	if c.others.node == nil {
		c.node = filtered(c.node, c.where)
	} else {
		// A row that joins with several others is updated from any one of them.
		pairs := joined(logical.InnerJoin, c.node, c.others.node, expr.True, false)
		c.node = firstOfEach(filtered(pairs, c.where), []*expr.Column{c.rowID()}, nil)
	}
	var before prelude
	c.block.clause = clause{name: "UPDATE", prelude: &before}
	columns, items := table.Columns(), expr.Keep(c.old)
	for _, set := range update.Set {
		i := targetIndex(update.Table.Name, columns, set.Column)
		if items[i].Column != c.old[i] {
			panic(errorAt(set.Column, sqlerr.SyntaxError, "multiple assignments to same column %q", set.Column.Name))
		}
		if _, ok := set.Value.(*ast.Default); ok {
			items[i] = assign(columns[i].Name, c.defaultOf(columns[i], set.Value))
		} else {
			items[i] = assign(columns[i].Name, c.stored(c.expr(set.Value), columns[i], "expression"))
		}
	}
	return result{
		node: &logical.Project{Input: before.over(c.node), Items: items}, fields: fieldsOf(expr.Targets(items)),
	}
}
