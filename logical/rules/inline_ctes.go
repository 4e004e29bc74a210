package rules

import (
	"slices"

	"github.com/stagecut/stagecut/logical"
)

// inlineCTEs copies a CTE into its readers if it has only one, or is no more than a
// filtered scan or a join of two. Filters and join order can then cross what was its boundary.
//
//	CTERead c                       Project a
//	CTE c                   =>        Scan t [a]
//	  Scan t [a]
func inlineCTEs(p *plan) {
	reads := map[*logical.CTE]int{}
	count := func(n logical.Node) {
		if read, ok := n.(*logical.CTERead); ok {
			reads[read.CTE]++
		}
	}
	p.eachNode(func(n logical.Node) logical.Node {
		count(n)
		// A recursion's step runs many times.
		if recursion, ok := n.(*logical.Recursion); ok {
			logical.Walk(recursion.Step, count)
		}
		return n
	})
	p.eachNode(func(n logical.Node) logical.Node {
		read, ok := n.(*logical.CTERead)
		if !ok {
			return n
		}
		cte := read.CTE
		optional := !p.requiredOnly && !cte.Materialized
		switch {
		case optional && reads[cte] == 1:
			return &logical.Project{Input: cte.Plan, Items: logical.Assign(read.Output, read.From)}
		case optional && isCheap(cte.Plan, 1) && !logical.IsVolatile(cte.Plan), readsWorkTable(cte.Plan, nil):
			copied, renamed := logical.Copy(cte.Plan)
			return &logical.Project{Input: copied, Items: logical.Assign(read.Output, renamed.Columns(read.From))}
		}
		return n
	})
}

// isCheap reports whether a plan costs less to repeat, with each reader's filters, than to store.
func isCheap(n logical.Node, joins int) bool {
	switch n := n.(type) {
	case *logical.Join:
		return joins > 0 && isCheap(n.Left, joins-1) && isCheap(n.Right, joins-1)
	case *logical.Scan, *logical.CTERead:
		return true
	case *logical.Values:
		return len(n.Rows) <= 1
	case *logical.Project, *logical.Filter, *logical.JoinHint:
		return isCheap(logical.Inputs(n)[0], joins)
	}
	return false
}

// readsWorkTable reports whether a plan depends on a recursion around it, and so cannot be computed once.
func readsWorkTable(n logical.Node, own []*logical.WorkTable) bool {
	switch n := n.(type) {
	case *logical.WorkTableRead:
		return !slices.Contains(own, n.Table)
	case *logical.Recursion:
		own = append(slices.Clip(own), n.Table)
	}
	return slices.ContainsFunc(logical.Inputs(n), func(input logical.Node) bool { return readsWorkTable(input, own) })
}
