package bind

import (
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// SEARCH and CYCLE add columns to a recursion, which each step computes from those of the row that it came from:
//
//	SELECT *, ARRAY[ROW(a)] FROM (anchor) t
//	UNION ALL
//	SELECT a, b, path || ROW(a) FROM (SELECT ..., work.path FROM ... work) t(a, b, path)

// tracing is the columns that are added.
type tracing struct {
	names []ast.Ident
	// first and next give their values in the anchor and in a step.
	first, next []ast.Expr
	// continues, if not nil, says of which rows a step is taken.
	continues ast.Expr
}

func (t *tracing) add(name ast.Ident, first, next ast.Expr) {
	t.names, t.first, t.next = append(t.names, name), append(t.first, first), append(t.next, next)
}

func (t *tracing) addPath(name ast.Ident, row *ast.Row) {
	t.add(name, &ast.Array{Pos: name.Pos, Elements: []ast.Expr{row}},
		callOf(name.Pos, "array_append", columnNamed(name), row))
}

// traced binds a CTE that has either clause.
func (c *cte) traced() result {
	op, isSetOp := c.Query.Body.(*ast.SetOp)
	if !c.recursive || !isSetOp {
		panic(errorAt(c, sqlerr.SyntaxError, "WITH query is not recursive"))
	}
	step, work := c.recursiveTerm(op)
	c.misuse = sqlerr.New(sqlerr.InvalidRecursion,
		"recursive reference to query %q must not appear within its non-recursive term", c.Name)
	columns := mapped(namesOf(again(c.scope.binder, func() result {
		return c.named(c.scope.with(c.Query.With).body(op.Left))
	}).fields), func(name string) ast.Ident { return ast.Ident{Pos: c.Pos, Name: name} })
	t, carrying := c.tracing(columns), *step
	for _, name := range t.names {
		carrying.Items = append(slices.Clip(carrying.Items),
			itemOf(&ast.ColumnRef{Pos: name.Pos, Names: []string{work, name.Name}}))
	}
	all := slices.Concat(columns, t.names)
	over := func(body ast.Body, names []ast.Ident, added []ast.Expr, where ast.Expr) *ast.Select {
		return &ast.Select{
			Pos: c.Pos, Items: mapped(append(mapped(columns, columnNamed), added...), itemOf), Where: where,
			From: []ast.FromItem{&ast.SubqueryRef{
				Pos: c.Pos, Query: &ast.Query{Pos: c.Pos, Body: body}, Alias: ast.Alias{Name: c.Name, Columns: names},
			}},
		}
	}
	written, query, union := c.CTE, *c.Query, *op
	union.Left, union.Right = over(op.Left, columns, t.first, nil), over(&carrying, all, t.next, t.continues)
	query.Body = &union
	c.CTE, c.added, c.misuse = &ast.CTE{Pos: c.Pos, Name: c.Name, Columns: all, Query: &query}, len(t.names), nil
	defer func() { c.CTE = written }()
	return c.bind()
}

// recursiveTerm returns the SELECT that reads the work table, and what it calls that.
func (c *cte) recursiveTerm(op *ast.SetOp) (step *ast.Select, work string) {
	step, isSelect := op.Right.(*ast.Select)
	const needsSelect = "with a SEARCH or CYCLE clause, each side of the UNION must be a SELECT"
	if _, isNested := op.Right.(*ast.SetOp); isNested {
		panic(errorAt(c, sqlerr.SyntaxError, needsSelect))
	} else if _, isNested := op.Left.(*ast.SetOp); isNested || !isSelect {
		panic(errorAt(c, sqlerr.FeatureNotSupported, needsSelect))
	}
	isRead := false
	for items := slices.Clone(step.From); len(items) > 0; items = items[1:] {
		switch item := items[0].(type) {
		case *ast.Join:
			items = append(items, item.Left, item.Right)
		case *ast.TableRef:
			if item.Schema == "" && item.Name == c.Name {
				return step, nameOr(item.Alias, c.Name)
			}
		}
	}
	ast.Inspect(step, func(node ast.Node) bool {
		table, ok := node.(*ast.TableRef)
		isRead = isRead || ok && table.Name == c.Name
		return true
	})
	if isRead {
		panic(errorAt(c, sqlerr.FeatureNotSupported, "with a SEARCH or CYCLE clause, the recursive reference to "+
			"WITH query %q must be at the top level of its right-hand SELECT", c.Name))
	}
	panic(errorAt(c, sqlerr.SyntaxError, "WITH query is not recursive"))
}

func (c *cte) tracing(columns []ast.Ident) (t tracing) {
	own := identNames(columns)
	rowOf := func(clause string, names []ast.Ident) *ast.Row {
		for i, name := range names {
			if !slices.Contains(own, name.Name) {
				panic(errorAt(name, sqlerr.SyntaxError, "%s column %q not in WITH query column list",
					clause, name.Name))
			} else if slices.Contains(identNames(names[:i]), name.Name) {
				panic(errorAt(name, sqlerr.DuplicateColumn, "%s column %q specified more than once", clause, name.Name))
			}
		}
		return &ast.Row{Pos: names[0].Pos, Fields: mapped(names, columnNamed)}
	}
	if search := c.Search; search != nil && search.IsBreadthFirst {
		at, by := search.Pos, rowOf("search", search.By).Fields
		deeper := infixOf(&ast.Field{Pos: at, Operand: columnNamed(search.Set), Name: "f1"}, "+", integerOf(at, 1))
		t.add(search.Set, &ast.Row{Pos: at, Fields: append([]ast.Expr{castOf(integerOf(at, 0), "int8")}, by...)},
			&ast.Row{Pos: at, Fields: append([]ast.Expr{deeper}, by...)})
	} else if search != nil {
		t.addPath(search.Set, rowOf("search", search.By))
	}
	if cycle := c.Cycle; cycle != nil {
		row := rowOf("cycle", cycle.Columns)
		mark := func(isCycle ast.Expr) ast.Expr {
			return &ast.Case{
				Pos: cycle.Pos, Whens: []ast.When{{Condition: isCycle, Result: cycle.To}}, Else: cycle.Default,
			}
		}
		t.add(cycle.Mark, mark(&ast.Literal{Pos: cycle.Pos, Kind: ast.Bool, Text: "false"}),
			mark(&ast.Quantified{Pos: cycle.Pos, Op: "=", Left: row, Array: columnNamed(cycle.Path)}))
		t.addPath(cycle.Path, row)
		t.continues = infixOf(columnNamed(cycle.Mark), "<>", cycle.To)
	}
	for _, name := range t.names {
		if slices.Contains(own, name.Name) {
			panic(errorAt(name, sqlerr.SyntaxError, "column name %q of SEARCH or CYCLE is already used", name.Name))
		}
		own = append(own, name.Name)
	}
	return t
}
