package decorrelate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// aggregate groups by the domain too. A grouping without keys must still give a row for a
// value of the domain that has no input: forgetting that is known as the count bug.
func (d *domain) aggregate(n *logical.Aggregate) pushed {
	input := d.push(n.Input)
	switch {
	case isScalar(n):
		grouped, defaults := d.withDefaults(n)
		result := d.padded(d.group(grouped, input))
		result.Node = logical.Extend(result.Node, defaults...)
		return result
	case slices.ContainsFunc(n.Sets, func(set []int) bool { return len(set) == 0 }):
		return d.groupWithTotals(n, input)
	}
	return d.group(n, input)
}

// padded adds a row of NULLs for each value of the domain that has none.
func (d *domain) padded(input pushed) pushed {
	all := d.read()
	join := &logical.Join{
		Kind: logical.LeftJoin, Left: all.Node, Right: input.Node, On: sameValues(all.domain, input.domain),
	}
	return pushed{Node: join, domain: all.domain, order: input.order}
}

// group adds the domain to the keys of an aggregate, and to each of its grouping sets.
func (d *domain) group(n *logical.Aggregate, input pushed) pushed {
	result := *over(d, n, input)
	columns := logical.FreshColumns(d.columns)
	result.Keys = slices.Concat(result.Keys, logical.Assign(columns, input.domain))
	result.Sets, result.Calls = slices.Clone(result.Sets), slices.Clone(result.Calls)
	for i := range result.Sets {
		for key := len(n.Keys); key < len(result.Keys); key++ {
			result.Sets[i] = append(slices.Clip(result.Sets[i]), key)
		}
	}
	for i, call := range result.Calls {
		if call.SeesInputOrder() {
			result.Calls[i].OrderBy = input.order
		}
	}
	return pushed{Node: &result, domain: columns}
}

// groupWithTotals pads the input so that the empty grouping sets get their rows. No call
// sees the padding, and the groups that it makes in other sets are dropped.
func (d *domain) groupWithTotals(n *logical.Aggregate, input pushed) pushed {
	present := expr.NewColumn("present", expr.True.Of)
	input.Node = logical.Extend(input.Node, expr.Assignment{Column: present, Expr: expr.True})
	key := logical.Fresh(present)
	totals := &expr.In{Arg: n.SetID}
	a := *n
	a.Keys = append(slices.Clip(n.Keys), expr.Assignment{Column: key, Expr: present})
	a.Sets, a.Calls = slices.Clone(n.Sets), slices.Clone(n.Calls)
	for i, set := range n.Sets {
		if len(set) == 0 {
			totals.Values = append(totals.Values, types.Value{Int: int64(i)})
		} else {
			a.Sets[i] = append(slices.Clip(set), len(n.Keys))
		}
	}
	for i, call := range n.Calls {
		a.Calls[i].Filter = present
		if call.Filter != nil {
			a.Calls[i].Filter = &expr.And{Terms: []expr.Expr{present, call.Filter}}
		}
	}
	result := d.group(&a, d.padded(input))
	result.Node = logical.Where(result.Node, &expr.Or{Terms: []expr.Expr{key, totals}})
	return result
}
