// Package plan defines the physical plan: a tree of operators, each of which
// says how its input must be distributed, how its output then is, and which RDD
// computes it. No operator creates an Exchange; package physical does, wherever
// an input lacks what is required. It is an engine part, not supported API.
package plan

import (
	"slices"
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/expr"
)

// Node is an operator in its place in a plan.
type Node struct {
	Op     Operator
	Inputs []*Node
	// Columns are those of the node's batches, in order.
	Columns []*expr.Column
	// Rows is the optimizer's estimate.
	Rows float64

	// The fields below are set when Exchanges are inserted.

	Distribution Distribution
	// Expected is Rows, corrected by the real sizes of the stages that have run.
	Expected float64
	// Measured says that Expected is the real size of a finished Exchange.
	Measured bool
	// NarrowReason says why the node needs no Exchange where one might be expected.
	NarrowReason string
	// Adapted says what adaptive execution changed here.
	Adapted string

	// The fields below are set by lowering.

	RDD *RDD
	// Metrics is nil unless the execution measures operators.
	Metrics *Metrics
}

// Metrics is what one operator did, over all its tasks.
type Metrics struct {
	Rows atomic.Int64
	// Nanos includes the time of the inputs in the same stage.
	Nanos atomic.Int64
}

// Operator is an algorithm. Its methods are given the node that it stands in.
type Operator interface {
	// Describe returns the operator's line in EXPLAIN, which begins with its name.
	Describe(n *Node) string
	// Requires returns what each input must satisfy, or nil if anything will do.
	Requires(n *Node) []Requirement
	// Gives returns the distribution of the output, once the inputs satisfy Requires.
	Gives(n *Node) Distribution
	// Lower returns the RDD that computes the node from its inputs' RDDs.
	Lower(n *Node, l *Lowering) *RDD
}

// Splitter is an operator with one input that can do part of its work ahead of an Exchange.
type Splitter interface {
	// Split returns a node over n's input and the operator that finishes its work, or nil if it cannot.
	Split(n *Node) (before *Node, after Operator)
}

// Tracer is an operator through which a join's key filter can pass.
type Tracer interface {
	// Trace is told that output rows do not matter if column is NULL or outside some set.
	// It returns the columns of its inputs for which the same then holds, first those that it is copied from.
	Trace(n *Node, column *expr.Column) []Origin
}

// Origin is a column of one of a node's inputs.
type Origin struct {
	Input  int
	Column *expr.Column
}

// Anywhere is embedded by operators that take their input as it comes.
type Anywhere struct{}

// Requires implements Operator.
func (Anywhere) Requires(*Node) []Requirement { return nil }

// Transparent is embedded by operators that treat each row of one input on its own.
type Transparent struct{}

// Trace implements Tracer.
func (Transparent) Trace(n *Node, column *expr.Column) []Origin {
	if !slices.Contains(n.Inputs[0].Columns, column) {
		return nil
	}
	return []Origin{{Column: column}}
}

// TraceAssignment traces a column that one of assignments copies from a node's only input.
func TraceAssignment(assignments []expr.Assignment, column *expr.Column) []Origin {
	for _, assignment := range assignments {
		if source, ok := assignment.Expr.(*expr.Column); ok && assignment.Column == column {
			return []Origin{{Column: source}}
		}
	}
	return nil
}

// Positions returns where columns are in n's batches.
func (n *Node) Positions(columns []*expr.Column) []int {
	positions := make([]int, len(columns))
	for i, column := range columns {
		if positions[i] = slices.Index(n.Columns, column); positions[i] < 0 {
			panic("plan: column " + column.Name + " is not given by " + n.Op.Describe(n))
		}
	}
	return positions
}

// Ordering returns keys as an ordering of n's batches.
func (n *Node) Ordering(keys []expr.SortKey) order.Keys {
	ordering := make(order.Keys, len(keys))
	for i, key := range keys {
		position := n.Positions([]*expr.Column{key.Column})[0]
		ordering[i] = order.Key{Column: position, Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return ordering
}
