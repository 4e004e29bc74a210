package bind

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
)

// result is a bound query. Its node may give more columns than its fields show.
type result struct {
	node   logical.Node
	fields []field
	// order is how its rows are sorted, if they are.
	order []expr.SortKey
}

// query binds a query whose literals have nothing more to take a type from.
func (s *scope) query(query *ast.Query) result { return s.settled(s.body(query)) }

// settled makes text of the columns that have no type.
func (s *scope) settled(r result) result {
	for i, f := range r.fields {
		if f.untyped != nil {
			s.typed(term{f.untyped, f.written})
			r.fields[i].untyped = nil
		}
	}
	return r
}

func (s *scope) body(body ast.Body) result {
	s.enter(body)
	defer s.leave()
	switch body := body.(type) {
	case *ast.Select:
		return s.selectBlock(body, &ast.Query{})
	case *ast.Values:
		return s.values(body)
	case *ast.SetOp:
		return s.setOperation(body)
	}
	query := body.(*ast.Query)
	s = s.with(query.With)
	if sel, ok := query.Body.(*ast.Select); ok {
		return s.selectBlock(sel, query)
	}
	if len(query.Locks) > 0 {
		panic(errorAt(query.Locks[0], sqlerr.FeatureNotSupported, "FOR UPDATE is allowed only after a plain SELECT"))
	}
	if len(query.OrderBy) == 0 && query.Limit == nil && query.Skip == nil {
		return s.body(query.Body)
	}
	return s.sortedBody(query)
}

// sortedBody binds ORDER BY and LIMIT after something other than a SELECT, as if after SELECT * FROM it.
func (s *scope) sortedBody(query *ast.Query) result {
	input := s.settled(s.body(query.Body))
	if len(query.OrderBy) == 0 {
		return s.newBlock().limited(input, query)
	}
	s = s.newBlock()
	s.names = s.declare(&relation{fields: input.fields}, ast.Alias{})
	items := s.expand(&ast.Star{Pos: query.Pos})
	if _, isSetOp := query.Body.(*ast.SetOp); isSetOp {
		for _, key := range orderOf(query.OrderBy, items) {
			if s.selected(key.Expr, items, "ORDER BY") < 0 && !s.isInputColumn(key.Expr) {
				s.expr(key.Expr)
				panic(errorAt(leftmost(key.Expr), sqlerr.FeatureNotSupported,
					"invalid UNION/INTERSECT/EXCEPT ORDER BY clause").
					WithDetail("Only result column names can be used, not expressions or functions."))
			}
		}
	}
	return s.project(input.node, items, &ast.Select{}, query)
}

// selectBlock binds a SELECT, with the ORDER BY and LIMIT of the query around it.
func (s *scope) selectBlock(sel *ast.Select, query *ast.Query) result {
	start := s.mark()
	s = s.newBlock()
	s.block.clauses = query.Locks
	checkCount(sel, len(sel.Hints), maxHints, "hints")
	checkCount(sel, len(sel.Windows), maxWindows, "different windows")
	s.block.hints = s.joinHints(sel.Hints)
	from := s.from(sel.From)
	s.warnOfUnusedHints()
	s.names, s.block.inputOrder = from.names, from.order
	items := s.selectItems(sel.Items)
	input := s.filter(from.node, sel.Where, "WHERE")
	if query.Locks != nil {
		return s.locked(input, items, sel, query, start)
	}
	return s.project(input, items, sel, query)
}

// selectItems expands the stars of a select list.
func (s *scope) selectItems(written []ast.SelectItem) (items []ast.SelectItem) {
	for _, item := range written {
		if expanded, isStar := s.starItems(item.Expr); isStar {
			items = append(items, expanded...)
		} else {
			items = append(items, item)
		}
		checkWidth(item.Expr, len(items))
	}
	return items
}

func checkWidth(at ast.Node, columns int) {
	if columns > maxColumns {
		panic(errorAt(at, sqlerr.TooManyColumns, "target lists can have at most %d entries", maxColumns))
	}
}

func checkCount(sel *ast.Select, count, limit int, things string) {
	if count > limit {
		panic(errorAt(sel, sqlerr.StatementTooComplex, "a SELECT can have at most %d %s", limit, things))
	}
}

// targets is a select list, followed by the expressions that only ORDER BY and DISTINCT ON need.
type targets struct {
	items []ast.SelectItem
	terms []term
}

// project binds all that follows WHERE. The plan is built from the bottom once everything is bound,
// since any clause can add an aggregate.
func (s *scope) project(input logical.Node, items []ast.SelectItem, sel *ast.Select, query *ast.Query) result {
	mark, orderBy := len(s.references), orderOf(query.OrderBy, items)
	s.groupBy(sel, items)
	s.defineWindows(sel.Windows)

	var generated generators
	var before prelude
	s.block.clause = clause{
		name: "SELECT", seesGroups: true, allowsWindows: true, generators: &generated, prelude: &before,
	}
	list := targets{items: items, terms: mapped(items, s.selectItem)}
	sortBy := mapped(orderBy, func(key ast.SortKey) int { return s.target(&list, key.Expr, "ORDER BY") })
	if sel.Distinct && sel.DistinctOn == nil && len(list.terms) > len(items) {
		panic(errorAt(leftmost(list.terms[len(items)].at), sqlerr.InvalidColumnReference,
			"for SELECT DISTINCT, ORDER BY expressions must appear in select list"))
	}
	distinctOn := mapped(sel.DistinctOn, func(node ast.Expr) int { return s.target(&list, node, "DISTINCT ON") })
	input = s.summarized(input, sel, list, &before, generated, mark)
	if distinctOn != nil && s.postponesGenerators(generated, before, list, sortBy, distinctOn) {
		var early prelude
		early, before = before.split(generated.outputs())
		columnOf := func(i int) *expr.Column {
			column := s.column(&early, list.terms[i].e)
			list.terms[i].e = column
			return column
		}
		order, keys := sortKeys(orderBy, mapped(sortBy, columnOf)), mapped(distinctOn, columnOf)
		input, distinctOn = s.firstByKeys(result{node: early.over(input), order: order}, sel.DistinctOn, keys), nil
	}
	input = before.over(generated.over(input))
	var late map[int]expr.Expr
	if sortBy != nil && !sel.Distinct {
		late = list.postponeDraws(sortBy, input, sel)
	}
	node, fields := s.projection(input, list)
	columnOf := func(i int) *expr.Column { return fields[i].column }
	r := result{node: node, fields: fields[:len(items)], order: sortKeys(orderBy, mapped(sortBy, columnOf))}
	if distinctOn != nil {
		r.node = s.firstByKeys(r, sel.DistinctOn, mapped(distinctOn, columnOf))
	} else if sel.Distinct && sel.DistinctOn == nil {
		r.node = distinct(sel, r)
	}
	r.node = s.repartitioned(r, sel.Hints)
	if r.order != nil {
		r.node = &logical.Sort{Input: r.node, Keys: r.order}
	}
	r = s.limited(r, query)
	var drawn []expr.Assignment
	for _, i := range slices.Sorted(maps.Keys(late)) {
		drawn = append(drawn, assign(r.fields[i].name, late[i]))
		r.fields[i].column = drawn[len(drawn)-1].Column
	}
	r.node = extended(r.node, drawn...)
	return r
}

// summarized binds HAVING and QUALIFY, and puts the block's aggregates and windows over input. Before has what the
// select list needs computed, and mark is where the references of the clauses after WHERE begin.
func (s *scope) summarized(
	input logical.Node, sel *ast.Select, list targets, before *prelude, generated generators, mark int,
) logical.Node {
	var having, qualifies expr.Expr = expr.True, expr.True
	var beforeHaving prelude
	if sel.Having != nil {
		s.block.clause = clause{name: "HAVING", seesGroups: true, prelude: &beforeHaving}
		having = s.condition(sel.Having, "HAVING")
	}
	if sel.Qualify != nil {
		qualifies = s.qualify(sel.Qualify, list, before)
	}
	if s.block.sets != nil || s.block.calls != nil || sel.Having != nil {
		s.refuseAggregateOfRecursion(sel)
		input = filtered(beforeHaving.over(s.aggregated(input, mark)), having)
		s.block.inputOrder = nil
	}
	checkCount(sel, len(s.block.windows), maxWindows, "different windows")
	if input = s.block.windowed(input, s.block.inputOrder); sel.Qualify == nil {
		return input
	}
	late := generated.outputs()
	early, rest := before.split(late)
	if *before = rest; late.Touches(qualifies) {
		panic(errorAt(sel.Qualify, sqlerr.FeatureNotSupported, "set-returning functions are not allowed in QUALIFY"))
	}
	return filtered(early.over(input), qualifies)
}

// postponeDraws takes out the items that call nextval, which as in PostgreSQL number the rows once they are sorted.
// The list carries the columns that they read.
func (list *targets) postponeDraws(sortBy []int, input logical.Node, at ast.Node) map[int]expr.Expr {
	var late map[int]expr.Expr
	for i, t := range list.terms[:len(list.items)] {
		if slices.Contains(sortBy, i) || expr.CallWith(t.e, function.InOrder|function.SeesDraws) == nil ||
			hasSubquery(t.e) {
			continue
		}
		if late == nil {
			late = map[int]expr.Expr{}
		}
		late[i], list.terms[i].e = t.e, expr.Null(t.e.Type())
		for _, column := range expr.Columns(t.e) {
			if slices.Contains(input.Columns(), column) {
				list.terms = append(list.terms, term{column, at})
			}
		}
	}
	return late
}

// postponesGenerators reports whether set-returning functions expand the rows that DISTINCT ON has
// kept. As in PostgreSQL they do if the query is sorted, and no key of any clause calls one.
func (s *scope) postponesGenerators(generated generators, before prelude, list targets, sortBy, distinctOn []int) bool {
	if len(generated) == 0 || len(sortBy) == 0 || len(s.block.keyGenerators) > 0 {
		return false
	}
	late := generated.outputs()
	before.split(late)
	return !slices.ContainsFunc(slices.Concat(sortBy, distinctOn), func(i int) bool {
		return late.Touches(list.terms[i].e)
	})
}

func (s *scope) selectItem(item ast.SelectItem) term {
	t := s.expr(item.Expr)
	// EXPLAIN calls a computed key or an aggregate by its alias.
	if column, ok := t.e.(*expr.Column); ok && item.Alias != "" && !isColumnRef(item.Expr) && !s.offers(column) &&
		!s.isOuter(column) {
		column.Name = item.Alias
	}
	return t
}

func isColumnRef(node ast.Expr) bool {
	switch node.(type) {
	case *ast.ColumnRef, *fieldRef:
		return true
	}
	return false
}

// selected returns the index of the item that a position or a bare name refers to, or -1.
func (s *scope) selected(node ast.Expr, items []ast.SelectItem, clause string) int {
	switch node := node.(type) {
	case *ast.Literal:
		position, err := strconv.ParseInt(node.Text, 10, 32)
		if node.Kind != ast.Integer || err != nil {
			panic(errorAt(node, sqlerr.SyntaxError, "non-integer constant in %s", clause))
		}
		if position < 1 || int(position) > len(items) {
			panic(errorAt(node, sqlerr.InvalidColumnReference, "%s position %d is not in select list",
				clause, position))
		}
		matches := func(item ast.SelectItem) bool { return itemName(item) == storage.Unopened.Name }
		if slices.ContainsFunc(items, matches) {
			panic(ErrNeedsAllFiles)
		}
		return int(position) - 1
	case *ast.ColumnRef:
		found := -1
		for i, item := range items {
			switch {
			case len(node.Names) > 1 || itemName(item) != node.Names[0]:
			case found < 0:
				found = i
			case !s.sameItem(items[found].Expr, item.Expr):
				panic(errorAt(node, sqlerr.AmbiguousColumn, "%s %q is ambiguous", clause, node.Names[0]))
			}
		}
		return found
	}
	return -1
}

func (s *scope) sameItem(a, b ast.Expr) bool {
	column := func(node ast.Expr) *expr.Column {
		switch node := node.(type) {
		case *fieldRef:
			return node.field.column
		case *ast.ColumnRef:
			_, f := s.lookUp(node)
			return f.column
		}
		return nil
	}
	return sameSyntax(a, b) || column(a) != nil && column(a) == column(b)
}

// target returns the index of the term that a key of ORDER BY or DISTINCT ON means, adding one if it must.
func (s *scope) target(list *targets, node ast.Expr, clause string) int {
	i := s.selected(node, list.items, clause)
	if i < 0 {
		i = slices.IndexFunc(list.terms, func(t term) bool { return sameSyntax(t.at.(ast.Expr), node) })
	}
	if i < 0 {
		key := s.expr(node)
		if i = slices.IndexFunc(list.terms, func(t term) bool { return expr.Equal(t.e, key.e) }); i < 0 {
			i, list.terms = len(list.terms), append(list.terms, key)
			checkWidth(node, len(list.terms))
		}
	}
	list.terms[i].e = s.typed(list.terms[i])
	return i
}

// projection computes the targets, and returns a field for each.
func (s *scope) projection(input logical.Node, list targets) (logical.Node, []field) {
	available := map[*expr.Column]bool{}
	for _, column := range input.Columns() {
		available[column] = true
	}
	node, fields := &logical.Project{Input: input}, make([]field, len(list.terms))
	for i, t := range list.terms {
		f := &fields[i]
		if i < len(list.items) {
			f.name, f.written = cmp.Or(list.items[i].Alias, s.subqueryNames[list.items[i].Expr],
				itemName(list.items[i])), t.at
			ref, isStar := list.items[i].Expr.(*fieldRef)
			_, isField := list.items[i].Expr.(*ast.Field)
			f.folds = isStar && ref.field.folds || isField
		}
		if t.e.Type().Kind == types.Unknown {
			f.untyped = t.e
			t.e = &expr.Constant{Value: t.e.(*expr.Constant).Value, Of: textType}
		}
		if column, ok := t.e.(*expr.Column); ok && available[column] {
			// A second use gets a column of its own, so that the fields are all different.
			f.column, available[column] = column, false
		} else if i < len(list.items) && list.items[i].Alias != "" {
			f.column = expr.NewColumn(f.name, t.e.Type())
		} else {
			f.column = expr.NewColumn(label(t.e, cmp.Or(f.name, "expression")), t.e.Type())
		}
		node.Items = append(node.Items, expr.Assignment{Column: f.column, Expr: t.e})
	}
	return node, fields
}

// itemName returns the name that PostgreSQL gives an output column.
func itemName(item ast.SelectItem) string {
	if item.Alias != "" {
		return item.Alias
	}
	name, _ := figureName(item.Expr)
	return name
}

// figureName names an expression. A weak name gives way to that of a cast or CASE around it.
func figureName(node ast.Expr) (name string, strong bool) {
	orElse := func(inner ast.Expr, weak string) (string, bool) {
		if name, strong := figureName(inner); strong {
			return name, true
		}
		return weak, false
	}
	switch node := node.(type) {
	case *ast.ColumnRef:
		return node.Names[len(node.Names)-1], true
	case *ast.Call:
		return node.Name, true
	case *ast.Field:
		return node.Name, true
	case *ast.Array:
		return "array", true
	case *ast.Row:
		return "row", true
	case *ast.Subscript:
		return figureName(node.Operand)
	case *ast.Collate:
		return figureName(node.Operand)
	case *ast.Cast:
		return orElse(node.Operand, node.Type.Name)
	case *ast.Case:
		return orElse(node.Else, "case")
	case *ast.Subquery:
		if node.Kind == ast.ScalarSubquery {
			return firstColumnName(node.Query), true
		}
		return [...]string{ast.ExistsSubquery: "exists", ast.ArraySubquery: "array"}[node.Kind], true
	}
	return "?column?", false
}

func firstColumnName(body ast.Body) string {
	switch body := body.(type) {
	case *ast.Query:
		return firstColumnName(body.Body)
	case *ast.SetOp:
		return firstColumnName(body.Left)
	case *ast.Select:
		if len(body.Items) > 0 {
			return itemName(body.Items[0])
		}
	}
	return "column1"
}

// ColumnName returns the name that PostgreSQL gives a column that has no alias.
func ColumnName(e ast.Expr) string { return itemName(ast.SelectItem{Expr: e}) }
