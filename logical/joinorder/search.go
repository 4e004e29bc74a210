package joinorder

import (
	"math/bits"
	"slices"
)

// mostExhaustive is the most pieces whose every order is tried: the work grows as 3^n.
const mostExhaustive = 11

// search returns a tree of all the relations.
func (g *graph) search() *tree {
	pieces := make([]*tree, len(g.relations))
	for i := range pieces {
		pieces[i] = g.leaf(i)
	}
	for len(pieces) > 1 {
		g.env.Poll()
		var joined *tree
		if len(pieces) <= mostExhaustive {
			joined = g.exhaustive(pieces)
		}
		if joined == nil {
			joined = g.greedy(pieces)
		}
		pieces = append(slices.DeleteFunc(pieces, func(t *tree) bool { return joined.relations.has(t.relations) }),
			joined)
	}
	return pieces[0]
}

func (g *graph) join(left, right *tree, rows float64) tree {
	return tree{
		relations: left.relations | right.relations, neighbours: left.neighbours | right.neighbours,
		left: left, right: right, rows: rows, cost: g.cost(left, right, rows),
	}
}

// exhaustive returns the cheapest tree of the most pieces that conditions connect, or nil if they connect none.
func (g *graph) exhaustive(pieces []*tree) *tree {
	best := make([]*tree, 1<<len(pieces))
	for i, piece := range pieces {
		best[1<<i] = piece
	}
	largest := 1
	for subset := 3; subset < len(best); subset++ {
		if best[subset] == nil {
			best[subset] = g.cheapestSplit(best, subset)
		}
		if best[subset] != nil && bits.OnesCount(uint(subset)) > bits.OnesCount(uint(largest)) {
			largest = subset
		}
	}
	if largest == 1 {
		return nil
	}
	return best[largest]
}

// cheapestSplit tries each way to cut a subset of the pieces in two.
func (g *graph) cheapestSplit(best []*tree, subset int) *tree {
	var cheapest *tree
	rest := subset & (subset - 1)
	for part := rest; part != 0; part = (part - 1) & rest {
		left, right := best[subset^part], best[part]
		if left == nil || right == nil || !left.neighbours.overlaps(right.relations) {
			continue
		}
		if left.dependent != nil {
			left, right = right, left
		}
		switch {
		case !allowed(left, right):
		case cheapest == nil:
			cheapest = new(g.join(left, right, g.rows(left, right)))
		case left.cost+right.cost < cheapest.cost && g.cost(left, right, cheapest.rows) < cheapest.cost:
			*cheapest = g.join(left, right, cheapest.rows)
		}
	}
	return cheapest
}

// greedy joins the two pieces with the smallest result, by a cross product only if it must.
func (g *graph) greedy(pieces []*tree) *tree {
	for _, connected := range []bool{true, false} {
		var smallest *tree
		for i, left := range pieces {
			for k, right := range pieces {
				if k <= i && right.dependent == nil || !allowed(left, right) ||
					connected && !left.neighbours.overlaps(right.relations) {
					continue
				}
				if rows := g.pairRows(left, right); smallest == nil || rows < smallest.rows {
					smallest = new(g.join(left, right, rows))
				}
			}
		}
		if smallest != nil {
			return smallest
		}
	}
	panic("joinorder: no join is allowed, though those of the original tree were")
}

// pairRows remembers rows, since each greedy step meets nearly the same pairs as the one before.
func (g *graph) pairRows(left, right *tree) float64 {
	rows, known := g.pairs[[2]*tree{left, right}]
	if !known {
		rows = g.rows(left, right)
		g.pairs[[2]*tree{left, right}] = rows
	}
	return rows
}
