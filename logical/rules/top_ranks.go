package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// mostWindowTop bounds the rows that are remembered for each partition.
const mostWindowTop = 1000

// topRanks tells a window of ranks that only its first few are wanted, so that most rows need no shuffle and no sort.
//
//	Filter rank <= 3                            Filter rank <= 3
//	  Window rank() partition by k      =>        Window rank() partition by k, top 3
func topRanks(p *plan) {
	p.eachNode(func(n logical.Node) logical.Node {
		filter, ok := n.(*logical.Filter)
		if !ok {
			return n
		}
		original, ok := filter.Input.(*logical.Window)
		// Other functions look at the rows after their own, or count them.
		if !ok || len(original.OrderBy) == 0 || slices.ContainsFunc(original.Calls, func(call logical.WindowCall) bool {
			return call.Func != logical.RowNumber && call.Func != logical.Rank
		}) {
			return n
		}
		window := *original
		for _, condition := range filter.Conditions {
			for _, call := range window.Calls {
				if most := upperBound(condition, call.Column); most > 0 && most <= mostWindowTop {
					window.Top = most
				}
			}
		}
		return logical.WithInputs(filter, &window)
	})
}

// upperBound returns the greatest value of an integer column that a condition allows, or 0.
func upperBound(condition expr.Expr, column *expr.Column) int64 {
	c, ok := condition.(*expr.Compare)
	if !ok || c.Left != column {
		return 0
	}
	constant, ok := c.Right.(*expr.Constant)
	switch {
	case !ok || constant.Value.Null:
	case c.Op == expr.Eq || c.Op == expr.Le:
		return constant.Value.Int
	case c.Op == expr.Lt:
		return constant.Value.Int - 1
	}
	return 0
}
