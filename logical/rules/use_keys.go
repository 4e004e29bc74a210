package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// useKeys stops grouping rows that are known to differ.
//
//	Aggregate by id, a      =>      Project id, a
//	  Scan t [id, a]                  Scan t [id, a]
func useKeys(p *plan) {
	p.eachNode(func(n logical.Node) logical.Node {
		a, ok := n.(*logical.Aggregate)
		if !ok || a.Sets != nil || len(a.Calls) > 0 || len(a.Keys) == 0 {
			return n
		}
		if project := (&logical.Project{Input: a.Input, Items: a.Keys}); isUnique(project, columnsOf(a), false) {
			return project
		}
		return n
	})
}

// isUnique reports whether a plan's shape and its tables' keys prove that no two rows agree in some columns.
// With nullsDiffer, rows that have a NULL in one of them do not count.
func isUnique(n logical.Node, columns logical.ColumnSet, nullsDiffer bool) bool {
	switch n := n.(type) {
	case *logical.Scan:
		given := map[int]bool{}
		for _, read := range n.Read {
			given[read.Index] = given[read.Index] ||
				columns[read.Column] && (nullsDiffer || logical.NeverNull(n, read.Column))
		}
		return slices.ContainsFunc(n.Keys, func(key []int) bool {
			return !slices.ContainsFunc(key, func(index int) bool { return !given[index] })
		})
	case *logical.Project:
		sources := logical.ColumnSet{}
		for _, item := range n.Items {
			if source, ok := item.Expr.(*expr.Column); ok && columns[item.Column] {
				sources[source] = true
			}
		}
		return isUnique(n.Input, sources, nullsDiffer)
	case *logical.Aggregate:
		matches := func(key expr.Assignment) bool { return !columns[key.Column] }
		return n.Sets == nil && !slices.ContainsFunc(n.Keys, matches)
	case *logical.Join:
		return isUniqueJoin(n, columns, nullsDiffer)
	case *logical.Filter, *logical.Sort, *logical.Limit, *logical.Window, *logical.JoinHint, *logical.Repartition:
		return isUnique(logical.Inputs(n)[0], columns, nullsDiffer)
	}
	return false
}

func isUniqueJoin(join *logical.Join, columns logical.ColumnSet, nullsDiffer bool) bool {
	kept, other := join.Left, join.Right
	switch join.Kind {
	case logical.FullJoin:
		return false
	case logical.InnerJoin:
		// Only one side is followed, so that a long chain of joins takes no exponential time.
		if !slices.ContainsFunc(kept.Columns(), func(column *expr.Column) bool { return columns[column] }) {
			kept, other = other, kept
		}
	case logical.SemiJoin, logical.AntiJoin, logical.MarkJoin:
		return isUnique(kept, columns, nullsDiffer)
	}
	return matchesOnce(other, join.On) && isUnique(kept, columns, nullsDiffer)
}

// matchesOnce reports whether no two rows of one side of a join can match the same row of the other.
func matchesOnce(side logical.Node, on []expr.Expr) bool {
	if _, atMostOne := logical.RowBounds(side); atMostOne {
		return true
	}
	equated, own, nullsDiffer := logical.ColumnSet{}, columnsOf(side), true
	for _, condition := range on {
		if equality := simplify.Sides(condition, own); equality != nil && isSimple(equality.Left) {
			equated.Add(equality.Left)
			nullsDiffer = nullsDiffer && equality.Op == expr.Eq
		}
	}
	return isUnique(side, equated, nullsDiffer)
}
