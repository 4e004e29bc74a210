package rules

import (
	"github.com/stagecut/stagecut/logical"
)

// simplifyExpressions folds constants and simplifies every expression, subqueries included.
//
//	Filter NOT (a >= 1 + 2) AND (b = 1 OR b = 2)    =>    Filter a < 3 AND b IN (1, 2)
func simplifyExpressions(p *plan) {
	p.Root = logical.RewriteAll(p.Root, func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Filter:
			return logical.Where(n.Input, p.simplifier.Conditions(n.Conditions)...)
		case *logical.Join:
			join := *n
			if join.On = p.simplifier.Conditions(n.On); n.Test != nil {
				join.Test = p.simplifier.Expr(n.Test)
			}
			return &join
		}
		return logical.MapExpressions(n, p.simplifier.Expr)
	})
}
