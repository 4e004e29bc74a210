package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/logical"
)

// countRows counts rows in place of values that are never NULL, which then need not be read.
//
//	Aggregate count(id)       =>      Aggregate count(*)
func countRows(p *plan) {
	countAll, err := builtin.Registry().Resolve("count")
	p.err = err
	p.eachNode(func(n logical.Node) logical.Node {
		original, ok := n.(*logical.Aggregate)
		if !ok {
			return n
		}
		a := *original
		a.Calls = slices.Clone(a.Calls)
		for i, call := range a.Calls {
			if call.Func.Has(function.Counts) && !call.Distinct && len(call.Args) == 1 &&
				logical.NeverNull(a.Input, call.Args[0]) {
				a.Calls[i] = logical.AggregateCall{Column: call.Column, Func: countAll.Aggregate, Filter: call.Filter}
			}
		}
		return &a
	})
}
