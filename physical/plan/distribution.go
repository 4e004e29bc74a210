package plan

import (
	"slices"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/expr"
)

// Distribution says what is known of where a node's rows are. The zero value promises nothing.
type Distribution struct {
	// Kind is Hash, Range, Single, or zero.
	Kind exchange.Kind
	// Partitions is the modulus of a Hash distribution.
	Partitions int
	// Keys lists, for each hashed key in turn, the columns that equal it on every row.
	Keys [][]*expr.Column
	// Order is the order of the rows within each partition.
	Order []expr.SortKey
}

// Hashed returns the distribution of rows that were placed by the hash of keys.
func Hashed(keys []*expr.Column, partitions int) Distribution {
	d := Distribution{Kind: exchange.Hash, Partitions: partitions}
	for _, key := range keys {
		d.Keys = append(d.Keys, []*expr.Column{key})
	}
	return d
}

// Unordered returns d without its order.
func (d Distribution) Unordered() Distribution {
	d.Order = nil
	return d
}

// Through returns what still holds when the columns are replaced by those that assignments define.
func (d Distribution) Through(assignments []expr.Assignment) Distribution {
	copies := func(columns ...*expr.Column) (found []*expr.Column) {
		for _, assignment := range assignments {
			if source, ok := assignment.Expr.(*expr.Column); ok && slices.Contains(columns, source) {
				found = append(found, assignment.Column)
			}
		}
		return found
	}
	next := Distribution{Kind: d.Kind, Partitions: d.Partitions}
	for _, key := range d.Keys {
		kept := copies(key...)
		if kept == nil {
			next = Distribution{}
			break
		}
		next.Keys = append(next.Keys, kept)
	}
	for _, key := range d.Order {
		kept := copies(key.Column)
		if kept == nil {
			break
		}
		key.Column = kept[0]
		next.Order = append(next.Order, key)
	}
	return next
}

// HashedOn returns, if rows were placed by the hash of some of columns, the index in columns of each hashed key.
func (d Distribution) HashedOn(columns []*expr.Column) (indexes []int, ok bool) {
	for _, key := range d.Keys {
		i := slices.IndexFunc(columns, func(column *expr.Column) bool { return slices.Contains(key, column) })
		if i < 0 {
			return nil, false
		}
		indexes = append(indexes, i)
	}
	return indexes, d.Kind == exchange.Hash
}

// Requirement is what an operator needs of one input.
type Requirement struct {
	// Kind is the Exchange that would meet the requirement, or zero if the rows may be anywhere.
	Kind exchange.Kind
	// Keys must be together wherever they are equal, for a Hash requirement.
	Keys []*expr.Column
	// Partitions, if not 0, pins a Hash requirement to exactly these Keys and this many
	// partitions, so that it lines up with another input. It also sizes a RoundRobin.
	Partitions int
	// Ranges is the order across partitions, for a Range requirement.
	Ranges []expr.SortKey
	// Order is the order needed within each partition. A Sort is inserted if it is lacking.
	Order []expr.SortKey
	// Forced asks for the Exchange even if the input has no need of it.
	Forced bool
	// Reason explains the cut in EXPLAIN, such as "GROUP BY needs equal k together".
	Reason string
}

// Meets reports whether rows distributed by d need no Exchange for r.
func (d Distribution) Meets(r Requirement) bool {
	switch {
	case r.Kind == 0:
		return true
	case r.Forced || r.Kind == exchange.Broadcast:
		return false
	case r.Kind == exchange.Hash && r.Partitions != 0:
		return d.Kind == exchange.Hash && d.Partitions == r.Partitions &&
			slices.EqualFunc(d.Keys, r.Keys, slices.Contains)
	case r.Kind == exchange.Hash && d.Kind == exchange.Hash:
		_, together := d.HashedOn(r.Keys)
		return together
	}
	return d.Kind == exchange.Single
}

// SortedBy reports whether each partition is in the order of keys.
func (d Distribution) SortedBy(keys []expr.SortKey) bool {
	return len(keys) <= len(d.Order) && slices.Equal(keys, d.Order[:len(keys)])
}

func (d Distribution) String() string {
	if d.Kind != exchange.Hash {
		return d.Kind.String()
	}
	keys := make([]*expr.Column, len(d.Keys))
	for i, key := range d.Keys {
		keys[i] = key[0]
	}
	return "hash(" + expr.List(keys) + ")"
}
