// Package exchange holds the rows that cross from one stage to the next.
//
// A shuffle is a grid. Each map task fills one row of it, an [Output], by
// adding blocks to numbered buckets; the [Store] keeps the rows; and a reader
// takes any rectangle of the grid, a [Region]:
//
//	         bucket 0   bucket 1   bucket 2
//	map 0    [b b]      [b]        []
//	map 1    [b]        [b b b]    [b]
//
// A column is an ordinary reduce partition, several columns are small
// partitions merged, part of a column is a skewed partition split, and the
// whole grid is a broadcast. Published blocks never change, and any number of
// tasks may read them at once.
//
// It is an engine part, not a supported API.
package exchange

import "fmt"

// Kind is the rule by which a shuffle places rows.
type Kind uint8

// The kinds of shuffle. The zero Kind is no rule at all.
const (
	Hash       Kind = iota + 1 // equal keys meet in one partition
	Range                      // partitions hold ascending ranges of keys
	RoundRobin                 // rows are spread evenly
	Single                     // one partition holds every row
	Broadcast                  // every reader sees every row
)

func (k Kind) String() string {
	return [...]string{"none", "hash", "range", "round-robin", "single", "broadcast"}[k]
}

// Partitioner states where an RDD's rows are. RDDs with equal partitioners keep
// equal keys in equally numbered partitions, so they combine without a shuffle.
// The zero value promises nothing.
type Partitioner struct {
	Kind       Kind
	Partitions int
	// Keys tells apart partitioners of one kind and size that place rows differently.
	Keys string
}

func (p Partitioner) String() string {
	if p.Kind == 0 {
		return p.Kind.String()
	}
	return fmt.Sprintf("%s(%d)", p.Kind, p.Partitions)
}
