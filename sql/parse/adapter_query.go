package parse

import (
	"cmp"
	"slices"

	tidb "github.com/pingcap/tidb/pkg/parser/ast"

	"github.com/stagecut/stagecut/sql/ast"
)

func (a adapter) query(n tidb.Node) *ast.Query {
	if s, ok := n.(*tidb.SelectStmt); ok {
		return a.surround(a.body(s), s.With, s.OrderBy, s.Limit)
	}
	s := n.(*tidb.SetOprStmt)
	return a.surround(a.setOperations(s.SelectList.Selects), s.With, s.OrderBy, s.Limit)
}

// surround completes the query whose mark follows LIMIT.
func (a adapter) surround(
	body ast.Body, with *tidb.WithClause, order *tidb.OrderByClause, limit *tidb.Limit,
) *ast.Query {
	m := a.marks[limit.Count.(tidb.ValueExpr).GetValue().(uint64)]
	if with != nil {
		a.with(with)
	}
	if order != nil {
		m.store(a.byItems(order.Items))
	}
	q := m.node.(*ast.Query)
	q.Body = body
	if inner, ok := body.(*ast.Query); ok {
		merge(q, inner)
	}
	if q.WithTies && q.OrderBy == nil {
		fail(q.Pos, "WITH TIES cannot be specified without ORDER BY clause")
	}
	return q
}

// merge makes one query of (inner) and the clauses around it. In PostgreSQL
// parentheses add no level: (SELECT ... LIMIT 1) ORDER BY x sorts first.
func merge(q, inner *ast.Query) {
	once := func(clause string, twice bool) {
		if twice {
			fail(q.Pos, "multiple %s clauses not allowed", clause)
		}
	}
	once("ORDER BY", q.OrderBy != nil && inner.OrderBy != nil)
	once("OFFSET", q.Skip != nil && inner.Skip != nil)
	once("LIMIT", q.Limit != nil && inner.Limit != nil)
	once("WITH", q.With != nil && inner.With != nil)
	q.With, q.Body, q.OrderBy = cmp.Or(q.With, inner.With), inner.Body, append(q.OrderBy, inner.OrderBy...)
	q.Locks = append(q.Locks, inner.Locks...)
	q.Limit, q.Skip, q.WithTies = cmp.Or(q.Limit, inner.Limit), cmp.Or(q.Skip, inner.Skip), q.WithTies || inner.WithTies
}

func (a adapter) with(with *tidb.WithClause) {
	for _, cte := range with.CTEs {
		if node := a.named(cte.Name).node.(*ast.CTE); node.Change == nil {
			node.Query = a.query(cte.Query.Query)
		}
	}
}

var setOperators = map[tidb.SetOprType]ast.SetOp{
	tidb.Union: {Kind: ast.Union}, tidb.UnionAll: {Kind: ast.Union, All: true},
	tidb.Except: {Kind: ast.Except}, tidb.ExceptAll: {Kind: ast.Except, All: true},
	tidb.Intersect: {Kind: ast.Intersect}, tidb.IntersectAll: {Kind: ast.Intersect, All: true},
}

// setOperations nests TiDB's flat list, in which INTERSECT does not bind first.
func (a adapter) setOperations(selects []tidb.Node) ast.Body {
	result := a.body(selects[0].(*tidb.SelectStmt))
	term := &result // the latest run of INTERSECTs
	for _, n := range selects[1:] {
		s := n.(*tidb.SelectStmt)
		op := setOperators[*s.AfterSetOperator]
		op.Right, op.ByName = a.body(s), a.head(s).byName
		op.Pos = ast.Pos(op.Right.Offset())
		if op.Kind == ast.Intersect {
			op.Left, *term = *term, &op
		} else {
			op.Left, result, term = result, &op, &op.Right
		}
	}
	return result
}

// head returns the mark that says what kind of body a SELECT stands for.
func (a adapter) head(s *tidb.SelectStmt) *mark {
	if call, ok := s.Fields.Fields[0].Expr.(*tidb.FuncCallExpr); ok {
		return a.named(call.FnName)
	}
	return a.complete(s.Fields.Fields[0].Expr)
}

func (a adapter) body(s *tidb.SelectStmt) ast.Body {
	head := s.Fields.Fields[0].Expr
	if values, ok := a.head(s).node.(*ast.Values); ok {
		for _, row := range head.(*tidb.FuncCallExpr).Args {
			values.Rows = append(values.Rows, a.expr(row).(*ast.Row).Fields)
		}
		return values
	}
	node := a.complete(head).node
	if nested, ok := node.(*ast.Subquery); ok {
		q := nested.Query
		if q.With == nil && q.OrderBy == nil && q.Limit == nil && q.Skip == nil && q.Locks == nil {
			return q.Body
		}
		return q
	}
	return a.selectClauses(node.(*ast.Select), s)
}

func (a adapter) selectClauses(node *ast.Select, s *tidb.SelectStmt) *ast.Select {
	for i, field := range s.Fields.Fields[1:] {
		node.Items[i].Expr = a.expr(field.Expr)
	}
	if s.From != nil {
		node.From = append(node.From, a.fromList(s.From.TableRefs)...)
	}
	node.Where = a.expr(s.Where)
	if s.GroupBy != nil {
		node.GroupBy = a.byItems(s.GroupBy.Items)
	}
	if s.Having != nil {
		node.Having = a.expr(s.Having.Expr)
	}
	for i := range s.WindowSpecs {
		a.window(&s.WindowSpecs[i])
	}
	return node
}

// fromList takes apart the joins without ON, which TiDB makes of commas.
func (a adapter) fromList(n tidb.ResultSetNode) (items []ast.FromItem) {
	for join, ok := n.(*tidb.Join); ok && join.On == nil; join, ok = n.(*tidb.Join) {
		if join.Right != nil {
			items = append(items, a.fromItem(join.Right))
		}
		n = join.Left
	}
	if first := a.fromItem(n); first != nil {
		items = append(items, first)
	}
	slices.Reverse(items)
	return items
}

// fromItem returns nil for the table that stands in for a missing FROM.
func (a adapter) fromItem(n tidb.ResultSetNode) ast.FromItem {
	if join, ok := n.(*tidb.Join); ok {
		node := a.complete(join.On.Expr).node.(*ast.Join)
		node.Left, node.Right = a.fromItem(join.Left), a.fromItem(join.Right)
		return node
	}
	source := n.(*tidb.TableSource)
	name := source.AsName
	if table, ok := source.Source.(*tidb.TableName); ok {
		name = table.Name
	}
	m := a.named(name)
	item, _ := m.node.(ast.FromItem)
	switch node := m.node.(type) {
	case *ast.SubqueryRef:
		node.Query = a.query(source.Source)
	case *ast.FunctionRef:
		node.Call = a.expr(source.Source.(*tidb.SelectStmt).Fields.Fields[0].Expr).(*ast.Call)
	case *ast.Alias:
		item = a.fromList(source.Source.(*tidb.SelectStmt).From.TableRefs)[0]
		if join, ok := item.(*ast.Join); ok {
			join.Alias = *node
		}
	}
	for _, suffix := range m.suffixes {
		item = suffix(item)
	}
	return item
}
