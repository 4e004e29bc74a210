package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// mergeProjections removes projections that only rename, and merges one into the
// projection or aggregate above it unless that would compute something twice.
//
//	Project x + 1 AS y
//	  Project a * 2 AS x        =>      Project (a * 2) + 1 AS y
//	    Project b AS a                    Scan t [b]
//	      Scan t [b]
func mergeProjections(p *plan) {
	aliases := logical.Substitution{}
	p.eachNode(func(n logical.Node) logical.Node {
		n = logical.MapColumns(n, aliases.Apply, func(c *expr.Column) *expr.Column {
			return aliases.Apply(c).(*expr.Column)
		})
		switch n := n.(type) {
		case *logical.CTERead:
			return &logical.CTERead{CTE: n.CTE, From: aliases.Columns(n.From), Output: n.Output}
		case *logical.Project:
			if absorbed := absorbProjection(n); absorbed != nil {
				return withoutAliases(absorbed.(*logical.Project), aliases)
			}
			return withoutAliases(n, aliases)
		case *logical.Aggregate:
			return mergeIntoAggregate(n)
		}
		return n
	})
	p.Output = aliases.Columns(p.Output)
}

// withoutAliases lets the readers of a renamed column read the original.
func withoutAliases(n *logical.Project, aliases logical.Substitution) logical.Node {
	var items []expr.Assignment
	given, computes := logical.ColumnSet{}, false
	for _, item := range n.Items {
		if source, ok := item.Expr.(*expr.Column); ok && source.Of == item.Column.Of {
			aliases[item.Column], item.Column = source, source
		} else {
			computes = true
		}
		if !given[item.Column] {
			given[item.Column], items = true, append(items, item)
		}
	}
	if !computes {
		return n.Input
	}
	return &logical.Project{Input: n.Input, Items: items}
}

// absorbProjection computes the projection under a node within the node's own expressions.
// It returns nil if there is none, or if that would repeat work or move volatile work.
func absorbProjection(n logical.Node) logical.Node {
	below, ok := logical.Inputs(n)[0].(*logical.Project)
	if !ok || isVolatile(below) {
		return nil
	}
	definitions, uses := logical.Definitions(below.Items), logical.ColumnSet{}
	for _, e := range logical.Expressions(n) {
		if expr.Any(e, func(e expr.Expr) bool {
			column, ok := e.(*expr.Column)
			if !ok || isSimple(definitions[column]) {
				return false
			}
			repeated := uses[column]
			uses[column] = true
			return repeated || isLarge(definitions[column])
		}) {
			return nil
		}
	}
	return logical.MapExpressions(logical.WithInputs(n, below.Input), definitions.Apply)
}

func mergeIntoAggregate(n *logical.Aggregate) logical.Node {
	a := *n
	if a.Sets == nil {
		// Two aliases of one column have become the same key.
		given := logical.ColumnSet{}
		a.Keys = keep(a.Keys, func(key expr.Assignment) bool {
			repeated := given[key.Column]
			given[key.Column] = true
			return !repeated
		})
	}
	if slices.ContainsFunc(a.Calls, func(call logical.AggregateCall) bool { return len(call.OrderBy) > 0 }) {
		return &a
	}
	if absorbed := absorbProjection(&a); absorbed != nil {
		return absorbed
	}
	return &a
}
