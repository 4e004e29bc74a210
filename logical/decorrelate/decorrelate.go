// Package decorrelate turns subqueries and lateral joins into ordinary joins, after Neumann
// and Kemper, "Unnesting Arbitrary Queries". It is an engine part, not supported API.
//
// Every subquery first becomes a lateral join (subquery.go). Most of those only need their
// correlated conditions lifted into the join (lift.go). For the rest, the right side is
// computed once for each distinct value of the outer columns that it reads (domain.go).
package decorrelate

import (
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
)

// Plan returns an equivalent plan without subqueries or lateral joins, with CTEs of its own.
// IsLocal lets a subquery over a row's own list become an expression (each.go), and one for the
// nearest row a FirstJoin (first.go).
func Plan(root logical.Node, env *function.Env, isLocal bool) (_ logical.Node, err error) {
	defer sqlerr.Catch(&err)
	root = logical.RewriteAll(root, func(n logical.Node) logical.Node {
		env.Poll()
		return joinSubqueries(n)
	})
	d := decorrelator{env: env, isLocal: isLocal}
	for _, cte := range logical.CTEs(root) {
		cte.Plan = d.plan(cte.Plan)
	}
	root = d.plan(root)
	return root, d.err
}

type decorrelator struct {
	env     *function.Env
	isLocal bool
	// err is the first failure. The plan is of no use after one.
	err error
}

func (d *decorrelator) plan(root logical.Node) logical.Node {
	return d.outsideIn(logical.Rewrite(root, func(n logical.Node) logical.Node { return d.unnest(n, false) }))
}

// outsideIn unnests outer joins first, so that the left side of each has no outer
// references and can be shared with its domain.
func (d *decorrelator) outsideIn(n logical.Node) logical.Node {
	return logical.MapInputs(d.unnestFully(n), d.outsideIn)
}

func (d *decorrelator) unnestFully(n logical.Node) logical.Node {
	join, ok := n.(*logical.Join)
	if !ok || !join.Lateral {
		return n
	}
	return d.unnest(logical.WithInputs(join, d.outsideIn(join.Left), join.Right), true)
}
