package rules

import (
	"slices"

	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// propagateEmpty removes the work that depends on a relation known to have no rows.
//
//	UnionAll                     Project
//	  Join inner         =>        C
//	    A
//	    Filter false
//	      B
//	  C
func propagateEmpty(p *plan) {
	p.eachNode(func(n logical.Node) logical.Node {
		if givesNothing(n) {
			return &logical.Values{Output: n.Columns()}
		}
		switch n := n.(type) {
		case *logical.UnionAll:
			return withoutEmptyInputs(n)
		case *logical.Join:
			if n.Kind == logical.InnerJoin && isUnit(n.Left) {
				return logical.Where(n.Right, n.On...)
			}
			if !isEmpty(n.Right) || n.Kind == logical.MarkJoin {
				break
			}
			if n.Kind == logical.AntiJoin {
				return n.Left
			}
			return logical.PadWithNulls(n.Left, n.Right.Columns())
		}
		return n
	})
}

func isEmpty(n logical.Node) bool {
	values, ok := n.(*logical.Values)
	return ok && len(values.Rows) == 0
}

// isUnit reports whether a node is the one row without columns, which adds nothing to a join.
func isUnit(n logical.Node) bool {
	values, ok := n.(*logical.Values)
	return ok && len(values.Rows) == 1 && len(values.Output) == 0
}

func givesNothing(n logical.Node) bool {
	inputs := logical.Inputs(n)
	switch n := n.(type) {
	case *logical.Filter:
		return simplify.Never(n.Conditions) || isEmpty(n.Input)
	case *logical.Limit:
		return n.Count == 0 || isEmpty(n.Input)
	case *logical.Aggregate:
		matches := func(set []int) bool { return len(set) == 0 }
		return isEmpty(n.Input) && len(n.Keys) > 0 && !slices.ContainsFunc(n.Sets, matches)
	case *logical.Join:
		if n.Kind == logical.InnerJoin || n.Kind == logical.SemiJoin {
			return isEmpty(n.Left) || isEmpty(n.Right)
		}
		return isEmpty(n.Left) && (n.Kind != logical.FullJoin || isEmpty(n.Right))
	case *logical.UnionAll:
		return len(keep(inputs, isEmpty)) == len(inputs)
	case *logical.Write:
		return false // A file without rows is still written.
	case *logical.CTERead:
		return isEmpty(n.CTE.Plan)
	}
	return len(inputs) > 0 && isEmpty(inputs[0])
}

func withoutEmptyInputs(n *logical.UnionAll) logical.Node {
	union := &logical.UnionAll{Output: n.Output}
	for i, input := range n.Inputs {
		if !isEmpty(input) {
			union.Inputs, union.From = append(union.Inputs, input), append(union.From, n.From[i])
		}
	}
	if len(union.Inputs) == 1 {
		return &logical.Project{Input: union.Inputs[0], Items: logical.Assign(n.Output, union.From[0])}
	}
	return union
}
