package logical

import "github.com/stagecut/stagecut/internal/expr"

// Copy returns a plan that can stand in one query with the original: it defines new
// columns, to which the substitution leads. Outer references and CTEs stay shared.
func Copy(n Node) (Node, Substitution) {
	c := copier{renamed: Substitution{}, tables: map[*WorkTable]*WorkTable{}}
	return c.node(n), c.renamed
}

type copier struct {
	renamed Substitution
	tables  map[*WorkTable]*WorkTable
}

func (c *copier) node(n Node) Node {
	switch original := n.(type) {
	case *Recursion:
		c.tables[original.Table] = new(*original.Table)
		n = edit(original, func(n *Recursion) { n.Table = c.tables[n.Table] })
	case *WorkTableRead:
		if table := c.tables[original.Table]; table != nil {
			n = &WorkTableRead{Table: table, Output: original.Output}
		}
	}
	return MapColumns(MapInputs(n, c.node), c.expr, c.column)
}

func (c *copier) expr(e expr.Expr) expr.Expr {
	return c.renamed.Apply(mapSubqueries(e, func(s *Subquery) {
		s.Plan = c.node(s.Plan)
		if s.Value != nil {
			s.Value = c.renamed.Apply(s.Value).(*expr.Column)
		}
	}))
}

func (c *copier) column(column *expr.Column) *expr.Column {
	if c.renamed[column] == nil {
		c.renamed[column] = Fresh(column)
	}
	return c.renamed[column].(*expr.Column)
}

// mapSubqueries replaces each subquery in e by a changed copy.
func mapSubqueries(e expr.Expr, change func(*Subquery)) expr.Expr {
	return expr.Rewrite(e, func(e expr.Expr) expr.Expr {
		if subquery, ok := e.(*Subquery); ok {
			return edit(subquery, change)
		}
		return e
	})
}

// RewriteAll is Rewrite that also enters subqueries and CTEs. The result has CTEs of its own.
func RewriteAll(root Node, change func(Node) Node) Node {
	ctes := map[*CTE]*CTE{}
	var visit func(Node) Node
	visit = func(n Node) Node {
		if read, ok := n.(*CTERead); ok {
			if ctes[read.CTE] == nil {
				ctes[read.CTE] = edit(read.CTE, func(cte *CTE) { cte.Plan = Rewrite(cte.Plan, visit) })
			}
			n = edit(read, func(read *CTERead) { read.CTE = ctes[read.CTE] })
		}
		return change(MapExpressions(n, func(e expr.Expr) expr.Expr {
			return mapSubqueries(e, func(s *Subquery) { s.Plan = Rewrite(s.Plan, visit) })
		}))
	}
	return Rewrite(root, visit)
}

// Share moves a plan without outer references into a CTE, and returns the read that stands for it.
func Share(name string, n Node) *CTERead {
	plan, renamed := Copy(n)
	return &CTERead{CTE: &CTE{Name: name, Plan: plan}, From: renamed.Columns(n.Columns()), Output: n.Columns()}
}
