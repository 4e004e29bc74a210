// Package lineage is the core that the typed Go API and SQL both build on: RDDs,
// the dependencies between them, and the tasks that compute them. Start with
// dependency.go.
//
// Values are pushed. An RDD computes a partition by calling emit for each value,
// and a narrow child passes its own work to its parent as that emit, so a value
// goes through a whole stage before the next is made. Two rules hold throughout:
//
//   - An emitted value is valid only during the call. Copy it to keep it.
//   - Computing a partition again gives the same values in the same order. That
//     is what lets lost output be rebuilt with no row repeated or missed. A task
//     that cannot promise it says so, by [Task.Unrepeatable].
//
// It is an engine part, not a supported API.
package lineage

import "github.com/stagecut/stagecut/exchange"

// Node is an RDD without its element type: all that a walk of the graph needs.
// It does not change once its RDD is made.
type Node struct {
	Name string
	// Detail says more of it, for people to read. It may be empty.
	Detail       string
	Partitions   int
	Dependencies []Dependency
	Partitioner  exchange.Partitioner
	// Cache is set on an RDD made by [Persist].
	Cache Cache
}

// Compute pushes the values of one partition to emit. It stops at emit's first
// error and returns it.
type Compute[T any] func(task *Task, partition int, emit func(T) error) error

// RDD is a partitioned collection of T, described by how to compute it.
type RDD[T any] struct {
	*Node
	Compute Compute[T]
}

// New returns an RDD. Whatever compute reads must be among node's dependencies.
func New[T any](node Node, compute Compute[T]) *RDD[T] {
	return &RDD[T]{Node: &node, Compute: countingInput(&node, compute)}
}

// Union returns an RDD with the partitions of each parent in turn.
func Union[T any](name string, parents ...*RDD[T]) *RDD[T] {
	node := Node{Name: name}
	for _, parent := range parents {
		node.Dependencies = append(node.Dependencies, Range{Of: parent.Node, Offset: node.Partitions})
		node.Partitions += parent.Partitions
	}
	return Concat(node, parents...)
}

// Merge returns an RDD that merges neighbouring partitions of parent into at most the given number.
func Merge[T any](name string, parent *RDD[T], partitions int) *RDD[T] {
	partitions = min(partitions, parent.Partitions)
	dependency := Coalesce{Of: parent.Node, Into: partitions}
	return Concat(Node{Name: name, Partitions: partitions, Dependencies: []Dependency{dependency}}, parent)
}

// Concat returns an RDD whose every partition is its parent partitions, one
// after another. The node has one [Narrow] dependency for each parent.
func Concat[T any](node Node, parents ...*RDD[T]) *RDD[T] {
	return New(node, func(task *Task, partition int, emit func(T) error) error {
		for i, parent := range parents {
			from, to := node.Dependencies[i].(Narrow).ParentPartitions(partition)
			for p := from; p < to; p++ {
				if err := parent.Compute(task, p, emit); err != nil {
					return err
				}
			}
		}
		return nil
	})
}
