package rules

import "github.com/stagecut/stagecut/logical"

// pushLimits moves a limit under projections, where it may meet a sort and make a top-N,
// and repeats it in each input of a union.
//
//	Limit 10                  Project a + 1
//	  Project a + 1     =>      Limit 10
//	    Sort b                    Sort b
func pushLimits(p *plan) {
	p.eachNode(func(n logical.Node) logical.Node {
		if limit, ok := n.(*logical.Limit); ok {
			return limited(limit.Input, limit.Offset, limit.Count)
		}
		return n
	})
}

func limited(n logical.Node, offset, count int64) logical.Node {
	switch input := n.(type) {
	case *logical.Project:
		// A volatile expression such as partition_id() could tell where it is computed.
		if !isVolatile(input) {
			return logical.WithInputs(input, limited(input.Input, offset, count))
		}
	case *logical.Limit:
		if offset == 0 && count != logical.NoLimit && input.Count != logical.NoLimit {
			return &logical.Limit{Input: input.Input, Offset: input.Offset, Count: min(count, input.Count)}
		}
	case *logical.UnionAll:
		if end := offset + count; count != logical.NoLimit && end >= 0 {
			n = logical.MapInputs(input, func(branch logical.Node) logical.Node { return limitedIfSorted(branch, end) })
		}
	}
	return &logical.Limit{Input: n, Offset: offset, Count: count}
}

// limitedIfSorted limits only a branch that would sort all its rows. Any other stops early by itself.
func limitedIfSorted(branch logical.Node, count int64) logical.Node {
	switch n := branch.(type) {
	case *logical.Sort, *logical.Limit:
		return limited(n, 0, count)
	case *logical.Project:
		return logical.WithInputs(n, limitedIfSorted(n.Input, count))
	}
	return branch
}
