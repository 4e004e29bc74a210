package join

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
)

// Branch is one term of an OR in which every term equates the sides. It has an index of its own. A pair that
// several terms accept is given by the first.
type Branch struct {
	Keys []Key
	// Element, if not nil, is x = ANY(array) of two columns, with the array on the side Lists.
	Element *expr.Call
	Lists   Side
	// Rest are the term's other conditions.
	Rest []expr.Expr
}

func (b Branch) condition() expr.Expr {
	var terms []expr.Expr
	for _, key := range b.Keys {
		terms = append(terms, key.condition())
	}
	if b.Element != nil {
		terms = append(terms, b.Element)
	}
	return expr.Conjoin(append(terms, b.Rest...))
}

// branches returns the ways in which pairs are found, of which there is at least one. Each has the join's keys too.
func (j *Join) branches() []Branch {
	if j.Branches == nil {
		return []Branch{{Keys: j.Keys}}
	}
	branches := slices.Clone(j.Branches)
	for i, b := range j.Branches {
		branches[i].Keys = slices.Concat(j.Keys, b.Keys)
		for _, earlier := range j.Branches[:i] {
			notTrue := &expr.Compare{Op: expr.Distinct, Left: earlier.condition(), Right: expr.True}
			branches[i].Rest = append(slices.Clip(branches[i].Rest), notTrue)
		}
	}
	return branches
}

// columns returns what a side's rows are looked up by. An array comes last.
func (b Branch) columns(side Side) []*expr.Column {
	columns := columnsOf(b.Keys, side)
	if b.Element != nil {
		columns = append(columns, b.Element.Args[vector.Count(side == b.Lists)].(*expr.Column))
	}
	return columns
}

func (b Branch) spreads(side Side) bool { return b.Element != nil && b.Lists == side }

// spread has a row of keys for each element of the lists that are some rows' last key.
type spread struct {
	keys []*vector.Vector
	// owners has the row that each comes from.
	owners, elements []int32
}

// fill takes the rows from first on, until it has at least so many elements. It returns the next row.
func (s *spread) fill(keys []*vector.Vector, first, enough int) (next int) {
	lists := keys[len(keys)-1]
	s.owners, s.elements = vector.Resize(s.owners, 0), vector.Resize(s.elements, 0)
	for next = first; next < lists.Len && len(s.owners) < enough; next++ {
		if lists.IsNull(next) {
			continue
		}
		for s.elements = lists.Ranges()[next].Rows(s.elements); len(s.owners) < len(s.elements); {
			s.owners = append(s.owners, int32(next))
		}
	}
	for i, key := range keys {
		rows := s.owners
		if i == len(keys)-1 {
			key, rows = lists.Elements(), s.elements
		}
		if i == len(s.keys) {
			s.keys = append(s.keys, vector.New(key.Type))
		}
		s.keys[i].Gather(key, rows)
	}
	return next
}

func (s *spread) size() int64 {
	return (&vector.Batch{Columns: s.keys}).Size() + int64(4*cap(s.owners))
}
