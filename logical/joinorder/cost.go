package joinorder

import (
	"slices"

	"github.com/stagecut/stagecut/logical/estimate"
)

// What a row costs a hash join, beside 1 for each row that it probes with.
const (
	buildCost  = 4
	outputCost = 1
)

// tree is a way to join some relations.
type tree struct {
	relations, neighbours set
	left, right           *tree
	rows, cost            float64
	// dependent is set for a lone relation that cannot be joined as an inner join's input is.
	dependent *relation
}

func (g *graph) leaf(i int) *tree {
	r := &g.relations[i]
	t := &tree{relations: 1 << i, neighbours: g.neighbours[i], rows: g.estimator.Rows(r.node)}
	if r.join != nil {
		t.dependent = r
	}
	return t
}

// allowed reports whether two trees can be joined, with a dependent relation on the right.
func allowed(left, right *tree) bool {
	return left.dependent == nil && (right.dependent == nil || left.relations.has(right.dependent.needs))
}

// applies reports whether a predicate is due at the join of two trees.
func (p *predicate) applies(left, right *tree) bool {
	done := func(t *tree) bool { return t.dependent == nil && t.relations.has(p.reads) }
	return (left.relations | right.relations).has(p.reads) && !done(left) && !done(right)
}

// hashed reports whether the join of two trees has an equality.
func (g *graph) hashed(left, right *tree) bool {
	if right.dependent != nil {
		return right.dependent.hashed
	}
	l, r := left.relations, right.relations
	for i := range g.classes {
		if reads := g.classes[i].reads; reads.overlaps(l) && reads.overlaps(r) {
			return true
		}
	}
	for i := range g.predicates {
		if a, b := g.predicates[i].sides[0], g.predicates[i].sides[1]; a != 0 && b != 0 &&
			(l.has(a) && r.has(b) || l.has(b) && r.has(a)) {
			return true
		}
	}
	return false
}

// cost is that of two trees and of their join, which builds on the smaller one.
func (g *graph) cost(left, right *tree, rows float64) float64 {
	cost := left.cost + right.cost + outputCost*rows
	if !g.hashed(left, right) {
		return cost + left.rows*right.rows
	}
	return cost + buildCost*min(left.rows, right.rows) + max(left.rows, right.rows)
}

// rows estimates the result of joining two trees.
func (g *graph) rows(left, right *tree) float64 {
	rows := left.rows
	if right.dependent != nil {
		rows *= right.dependent.growth
	} else {
		rows *= right.rows * estimate.KeySelectivity(g.profiles(left, right), g.profiles(right, left))
	}
	for i := range g.predicates {
		if g.predicates[i].applies(left, right) {
			rows *= g.predicates[i].keeps
		}
	}
	return estimate.Clamp(rows)
}

// keys chooses the columns of one tree by which it joins another, one from each class that
// they share. It prefers those of one relation, which may well be a composite key.
func (g *graph) keys(side, other *tree) []member {
	var shared []*class
	var votes [mostRelations]int
	for i := range g.classes {
		if c := &g.classes[i]; c.reads.overlaps(side.relations) && c.reads.overlaps(other.relations) {
			shared = append(shared, c)
			for _, m := range c.members {
				votes[m.relation.first()]++
			}
		}
	}
	keys := make([]member, len(shared))
	for i, c := range shared {
		first := slices.IndexFunc(c.members, func(m member) bool { return side.relations.has(m.relation) })
		keys[i] = c.members[first]
		for _, m := range c.members[first+1:] {
			if !side.relations.has(m.relation) {
				continue
			}
			if votes[m.relation.first()] > votes[keys[i].relation.first()] {
				keys[i], m = m, keys[i]
			}
			keys[i].profile = keys[i].profile.Meet(m.profile)
		}
	}
	return keys
}

func (g *graph) profiles(side, other *tree) []estimate.Profile {
	keys := g.keys(side, other)
	profiles := make([]estimate.Profile, len(keys))
	for i, key := range keys {
		profiles[i] = key.profile
	}
	return profiles
}
