package estimate

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
)

// leastUnmatched is the fraction of rows that an anti join is always expected to keep.
const leastUnmatched = 0.1

// KeySelectivity estimates the fraction of pairs of rows that agree on every key.
// Left and right describe the keys on each side.
func KeySelectivity(left, right []Profile) float64 {
	if len(left) == 1 {
		return (1 - left[0].nulls) * (1 - right[0].nulls) / keyValues(left[0], right[0])
	}
	// Keys are rarely independent: each side has no more combinations than its tables have rows.
	var sides [2][]Profile
	largest := 1.0
	for i := range left {
		values := keyValues(left[i], right[i])
		largest = max(largest, values)
		for side, p := range [2]Profile{left[i], right[i]} {
			p.domain = values
			sides[side] = append(sides[side], p)
		}
	}
	measure := func(p Profile) (float64, float64) { return p.domain, p.sourceRows }
	l, r := combinations(sides[0], measure), combinations(sides[1], measure)
	if oneSource(left) && oneSource(right) {
		// The larger table is taken to refer to the smaller by a composite key.
		return 1 / max(largest, min(l, r))
	}
	return 1 / max(largest, l, r)
}

// keyValues is the number of values that two equated columns draw on. The smaller domain is
// taken to lie within the larger, and each side's rows to be a random choice from it.
func keyValues(l, r Profile) float64 {
	return max(min(l.domain, r.domain), l.beside(r), r.beside(l))
}

// beside corrects a column's distinct count by what the column that it is joined with shows:
// a foreign key has no more values than the key that it refers to.
func (p Profile) beside(other Profile) float64 {
	refers := other.unique && p.ranged && other.ranged && p.low >= other.low && p.high <= other.high
	if p.guessed || refers {
		return p.Distinct * min(1, other.domain/p.domain)
	}
	return p.Distinct
}

// PairSelectivity estimates the fraction of the combined rows of inputs that pass conditions other than keys.
func (e *Estimator) PairSelectivity(conditions []expr.Expr, inputs ...logical.Node) float64 {
	kept := 1.0
	for _, condition := range conditions {
		keeps := e.Selectivity([]expr.Expr{condition}, inputs...)
		// What an OR of ANDs implies for each input has been applied to it, and counted, already.
		if or, ok := condition.(*expr.Or); ok && len(expr.Conjuncts(or.Terms[0])) > 1 {
			keeps = max(keeps, 1/float64(len(or.Terms)))
		}
		kept *= keeps
	}
	return kept
}

func oneSource(keys []Profile) bool {
	return !slices.ContainsFunc(keys, func(p Profile) bool { return p.source == nil || p.source != keys[0].source })
}

// Meet describes a column once it has been equated with another.
func (p Profile) Meet(other Profile) Profile {
	p.Distinct, p.domain = min(p.Distinct, other.Distinct), min(p.domain, other.domain)
	p.guessed, p.nulls = p.guessed && other.guessed, 0
	return p
}

// joinKeys splits a join's conditions into the two sides of its equalities, and the rest.
func (e *Estimator) joinKeys(n *logical.Join) (left, right, rest []expr.Expr) {
	within := func(value expr.Expr, side logical.Node) bool {
		columns := expr.Columns(value)
		matches := func(c *expr.Column) bool { return e.column(side, c) == nil }
		return len(columns) > 0 && !slices.ContainsFunc(columns, matches)
	}
	conditions := n.On
	if n.Test != nil {
		conditions = slices.Concat(conditions, expr.Conjuncts(n.Test))
	}
	for _, condition := range conditions {
		c, ok := condition.(*expr.Compare)
		ok = ok && (c.Op == expr.Eq || c.Op == expr.NotDistinct)
		// The right side goes first, since a miss on the left would search a whole chain of joins.
		switch {
		case ok && within(c.Right, n.Right) && within(c.Left, n.Left):
			left, right = append(left, c.Left), append(right, c.Right)
		case ok && within(c.Left, n.Right) && within(c.Right, n.Left):
			left, right = append(left, c.Right), append(right, c.Left)
		default:
			rest = append(rest, condition)
		}
	}
	return left, right, rest
}

// matches estimates the matching pairs of a join, and the fraction of left rows that are in one.
func (e *Estimator) matches(n *logical.Join) (pairs, matched float64) {
	leftKeys, rightKeys, rest := e.joinKeys(n)
	left, right := make([]Profile, len(leftKeys)), make([]Profile, len(leftKeys))
	for i := range left {
		left[i], right[i] = e.Profile(n.Left, leftKeys[i]), e.Profile(n.Right, rightKeys[i])
	}
	keys, others := KeySelectivity(left, right), e.PairSelectivity(rest, n.Left, n.Right)
	rows, groups := e.Rows(n.Right), e.Groups(n.Right, rightKeys)
	chance := keys
	if len(right) == 1 {
		groups = max(1, right[0].beside(left[0]))
	} else {
		chance = min(keys, 1/e.Groups(n.Left, leftKeys))
	}
	return e.Rows(n.Left) * rows * keys * others, min(1, survivors(groups, rows, others)*chance)
}

func (e *Estimator) joinRows(n *logical.Join) float64 {
	left := e.Rows(n.Left)
	if n.Kind == logical.MarkJoin || n.Kind == logical.SingleJoin || n.Kind == logical.FirstJoin {
		return left
	}
	pairs, matched := e.matches(n)
	switch n.Kind {
	case logical.SemiJoin:
		return left * matched
	case logical.AntiJoin:
		return left * max(1-matched, leastUnmatched)
	case logical.LeftJoin:
		return max(left, pairs)
	case logical.FullJoin:
		return max(left, pairs) + max(e.Rows(n.Right)-pairs, 0)
	}
	return pairs
}

func (e *Estimator) joinColumn(n *logical.Join, column *expr.Column) (Profile, bool) {
	if column == n.Mark {
		return Profile{Distinct: 2, domain: 2}, true
	}
	side, other := n.Left, n.Right
	// Long chains of joins grow to the left, so the right side is the quicker to search.
	if n.Kind.GivesRight() && e.column(other, column) != nil {
		side, other = other, side
	}
	found := e.column(side, column)
	if found == nil {
		return Profile{}, false
	}
	p, rows := *found, e.Rows(side)
	p.Distinct = survivors(p.Distinct, rows, e.Rows(n)/rows)
	switch {
	case n.Kind == logical.InnerJoin || n.Kind == logical.SemiJoin:
		for _, condition := range n.On {
			if partner := equated(condition, column); partner != nil && e.column(other, partner) != nil {
				p = p.Meet(*e.column(other, partner))
			}
		}
	case side == n.Right || n.Kind == logical.FullJoin:
		p.nulls = max(p.nulls, leastUnmatched)
	}
	return p, true
}

// equated returns the column that a condition says is equal to the given one, or nil.
func equated(condition expr.Expr, column *expr.Column) *expr.Column {
	switch left, right := logical.EquatedColumns(condition); column {
	case left:
		return right
	case right:
		return left
	}
	return nil
}
