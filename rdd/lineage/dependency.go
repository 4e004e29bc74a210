package lineage

import "github.com/stagecut/stagecut/exchange"

// Dependency says how an RDD's partitions are made from those of one parent.
// It is either [Narrow] or [Wide], and that alone decides where stages
// are cut:
//
//	one-to-one     range          coalesce       shuffle
//	0 ──► 0        0 ──► 2        0 ─┬► 0        0 ─┬─┬► 0
//	1 ──► 1        1 ──► 3        1 ─┘           1 ─┤ ├► 1
//	2 ──► 2        2 ──► 4        2 ──► 1        2 ─┘ └► 2
//
// The kind follows from how the RDDs are partitioned, never from their data.
type Dependency interface {
	// Parent returns the RDD that is depended on.
	Parent() *Node
	// String names the kind of dependency.
	String() string
}

// Narrow is a dependency in which each parent partition feeds one child
// partition, known in advance. The child's task computes the parent's values
// itself, so both RDDs are in one stage and nothing is stored between them.
type Narrow interface {
	Dependency
	// ParentPartitions returns the range, without its end, that a child partition reads.
	ParentPartitions(partition int) (from, to int)
}

// OneToOne makes partition i from the parent's partition i, as a map or a filter does.
type OneToOne struct{ Of *Node }

// Parent implements [Dependency].
func (d OneToOne) Parent() *Node  { return d.Of }
func (d OneToOne) String() string { return "one-to-one" }

// ParentPartitions implements [Narrow].
func (d OneToOne) ParentPartitions(partition int) (from, to int) { return partition, partition + 1 }

// Range makes partition Offset+i from the parent's partition i, as a union does.
type Range struct {
	Of     *Node
	Offset int
}

// Parent implements [Dependency].
func (d Range) Parent() *Node  { return d.Of }
func (d Range) String() string { return "range" }

// ParentPartitions implements [Narrow].
func (d Range) ParentPartitions(partition int) (from, to int) {
	i := partition - d.Offset
	if i < 0 || i >= d.Of.Partitions {
		return 0, 0
	}
	return i, i + 1
}

// Coalesce makes each of Into partitions from a run of the parent's.
type Coalesce struct {
	Of   *Node
	Into int
}

// Parent implements [Dependency].
func (d Coalesce) Parent() *Node  { return d.Of }
func (d Coalesce) String() string { return "coalesce" }

// ParentPartitions implements [Narrow].
func (d Coalesce) ParentPartitions(partition int) (from, to int) {
	return partition * d.Of.Partitions / d.Into, (partition + 1) * d.Of.Partitions / d.Into
}

// Wide is a dependency in which any parent partition may feed any child
// partition. No child can start until the whole parent has been computed and
// sorted into buckets, so the parent is a stage of its own.
type Wide interface {
	Dependency
	// Boundary returns the shuffle that stands between the two stages.
	Boundary() *Shuffle
}

// Shuffle is the wide dependency. Its parent runs once however many RDDs read
// it. [NewShuffle] makes one.
type Shuffle struct {
	// ID is unique in the process. It names the shuffle without keeping it alive.
	ID      int64
	Kind    exchange.Kind
	Buckets int
	Of      *Node
	// Directory tells what output is held, and frees it.
	exchange.Directory
	// Write is the map task: it computes the task's partition of the parent and publishes it.
	Write func(*Task) error
}

// Parent implements [Dependency].
func (d *Shuffle) Parent() *Node  { return d.Of }
func (d *Shuffle) String() string { return d.Kind.String() + " shuffle" }

// Boundary implements [Wide].
func (d *Shuffle) Boundary() *Shuffle { return d }
