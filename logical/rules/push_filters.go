package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/simplify"
)

// pushFilters moves each condition as far down as it keeps its meaning, at best into a scan.
//
//	Filter a > 1 AND sum > 5            Filter sum > 5
//	  Aggregate sum(b) by a      =>       Aggregate sum(b) by a
//	    Scan t                              Scan t where a > 1
//
// Conditions keep their order, inner ones first, and a hazardous one never overtakes another.
func pushFilters(p *plan) {
	ctes := logical.CTEs(p.Root)
	f := &pusher{plan: p, wanted: map[*logical.CTE][]expr.Expr{}}
	p.Root = f.push(p.Root, nil)
	for _, cte := range slices.Backward(ctes) {
		// A CTE need not give the rows that none of its readers wants.
		var conditions []expr.Expr
		if wanted := f.wanted[cte]; len(wanted) > 0 && !p.requiredOnly {
			conditions = simplify.Implied(&expr.Or{Terms: wanted}, columnsOf(cte.Plan))
		}
		cte.Plan = f.push(cte.Plan, conditions)
	}
}

type pusher struct {
	*plan
	// wanted has a condition for each reader of a CTE.
	wanted map[*logical.CTE][]expr.Expr
}

// largestCopied bounds the expressions that rules substitute into others, which could
// otherwise double at each level of a query.
const largestCopied = 64

func isLarge(e expr.Expr) bool { return simplify.Size(e, largestCopied) > largestCopied }

// tidy splits conditions into their conjuncts, and simplifies them if that is allowed.
func (f *pusher) tidy(conditions []expr.Expr) []expr.Expr {
	if f.requiredOnly {
		return expr.Conjuncts(expr.Conjoin(conditions))
	}
	return f.simplifier.Conditions(conditions)
}

// push returns a node that gives those rows of n that pass the conditions.
func (f *pusher) push(n logical.Node, conditions []expr.Expr) logical.Node {
	f.checkpoint()
	switch n := n.(type) {
	case *logical.Filter:
		return f.push(n.Input, f.tidy(slices.Concat(n.Conditions, conditions)))
	case *logical.Scan:
		scan := *n
		down, stay := split(f.tidy(slices.Concat(n.Filters, conditions)), func(expr.Expr) bool { return true })
		if simplify.Never(down) {
			return &logical.Values{Output: n.Columns()}
		}
		scan.Filters = down
		return logical.Where(&scan, stay...)
	case *logical.Join:
		return f.join(*n, conditions)
	case *logical.UnionAll:
		down, stay := split(conditions, func(expr.Expr) bool { return true })
		inputs := make([]logical.Node, len(n.Inputs))
		for i, input := range n.Inputs {
			inputs[i] = f.push(input, f.tidy(logical.Definitions(logical.Assign(n.Output, n.From[i])).All(down)))
		}
		return logical.Where(logical.WithInputs(n, inputs...), stay...)
	case *logical.CTERead:
		inside := logical.Definitions(logical.Assign(n.Output, n.From))
		f.wanted[n.CTE] = append(f.wanted[n.CTE], inside.Apply(expr.Conjoin(conditions)))
	case *logical.Project:
		return f.through(n, conditions, n.Items)
	case *logical.Aggregate:
		if keys := keysInEverySet(n); len(keys) > 0 {
			return f.through(n, conditions, keys)
		}
	case *logical.Window:
		return f.through(n, conditions, expr.Keep(n.PartitionBy))
	case *logical.Sort, *logical.Generate, *logical.JoinHint, *logical.Repartition:
		return f.through(n, conditions, expr.Keep(logical.Inputs(n)[0].Columns()))
	}
	return logical.Where(logical.MapInputs(n, func(input logical.Node) logical.Node { return f.push(input, nil) }),
		conditions...)
}

// split returns the conditions that can and may move down, and those that stay.
func split(conditions []expr.Expr, canMove func(expr.Expr) bool) (down, stay []expr.Expr) {
	overtakes := false
	return partition(conditions, func(condition expr.Expr) bool {
		moves := canMove(condition) && !expr.IsVolatile(condition) && (!overtakes || !simplify.Hazardous(condition))
		overtakes = overtakes || !moves
		return moves
	})
}

// through pushes into a node's one input the conditions that read only the passed columns.
func (f *pusher) through(n logical.Node, conditions []expr.Expr, passed []expr.Assignment) logical.Node {
	input := logical.Inputs(n)[0]
	if len(conditions) == 0 {
		return logical.WithInputs(n, f.push(input, nil))
	}
	passed = keep(passed, func(a expr.Assignment) bool { return !expr.IsVolatile(a.Expr) })
	columns, definitions := logical.SetOf(expr.Targets(passed)...), logical.Definitions(passed)
	grows := func(condition expr.Expr) bool {
		return isLarge(definitions.Apply(condition)) &&
			slices.ContainsFunc(expr.Columns(condition), func(c *expr.Column) bool { return !isSimple(definitions[c]) })
	}
	down, stay := split(conditions, func(condition expr.Expr) bool {
		return columns.Covers(condition) && !grows(condition)
	})
	down = append(down, keep(f.implied(stay, columns), func(condition expr.Expr) bool { return !grows(condition) })...)
	return logical.Where(logical.WithInputs(n, f.push(input, f.tidy(definitions.All(down)))), stay...)
}

// implied derives conditions on some columns from ORs that read others too.
func (f *pusher) implied(conditions []expr.Expr, columns logical.ColumnSet) []expr.Expr {
	var derived []expr.Expr
	for _, condition := range conditions {
		if _, isOr := condition.(*expr.Or); isOr && !f.requiredOnly {
			derived = append(derived, simplify.Implied(condition, columns)...)
		}
	}
	return derived
}

// keysInEverySet returns the keys that no grouping set replaces by NULL.
func keysInEverySet(n *logical.Aggregate) []expr.Assignment {
	// uses counts the sets, from the first on, that have each key.
	uses := make([]int, len(n.Keys))
	for s, set := range n.Sets {
		for _, i := range set {
			if uses[i] == s {
				uses[i]++
			}
		}
	}
	var keys []expr.Assignment
	for i, key := range n.Keys {
		if uses[i] == len(n.Sets) {
			keys = append(keys, key)
		}
	}
	return keys
}
