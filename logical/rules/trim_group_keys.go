package rules

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// trimGroupKeys stops grouping by constants, and by the same expression twice.
//
//	Aggregate by a, 1 AS b, a AS c      =>      Project a, 1 AS b, a AS c
//	                                              Aggregate by a
func trimGroupKeys(p *plan) {
	p.eachNode(func(n logical.Node) logical.Node {
		original, ok := n.(*logical.Aggregate)
		if !ok || original.Sets != nil {
			return n
		}
		a := *original
		a.Keys = nil
		var index simplify.Index
		var first []*expr.Column
		var restored []expr.Assignment
		for i, key := range original.Keys {
			// One key must stay: without any, there would be a row for no input.
			if _, constant := key.Expr.(*expr.Constant); constant && (len(a.Keys) > 0 || i < len(original.Keys)-1) {
				restored = append(restored, key)
				continue
			}
			if id, repeated := index.Add(key.Expr); !repeated {
				a.Keys, first = append(a.Keys, key), append(first, key.Column)
			} else if key.Expr != key.Column {
				restored = append(restored, expr.Assignment{Column: key.Column, Expr: first[id]})
			} else {
				a.Keys = append(a.Keys, key)
			}
		}
		return logical.Extend(&a, restored...)
	})
}
