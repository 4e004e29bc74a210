package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
)

// dropSorts removes a sort whose order nothing can see.
//
//	Aggregate sum(a)            Aggregate sum(a)
//	  Sort b            =>        Scan t
//	    Scan t
func dropSorts(p *plan) {
	p.eachTree(func(root logical.Node) logical.Node { return withoutSorts(root, true) })
}

func withoutSorts(n logical.Node, orderSeen bool) logical.Node {
	switch node := n.(type) {
	case *logical.Sort:
		if !orderSeen {
			return withoutSorts(node.Input, false)
		}
		orderSeen = false
	case *logical.Limit:
		orderSeen = true
	case *logical.Aggregate:
		orderSeen = slices.ContainsFunc(node.Calls, logical.AggregateCall.SeesInputOrder)
	case *logical.Window:
		orderSeen = len(node.OrderBy) == 0
	case *logical.Project:
		orderSeen = orderSeen || slices.ContainsFunc(node.Items, func(item expr.Assignment) bool {
			return expr.CallWith(item.Expr, function.InOrder) != nil
		})
	case *logical.Join:
		orderSeen = false
	}
	return logical.MapInputs(n, func(input logical.Node) logical.Node { return withoutSorts(input, orderSeen) })
}
