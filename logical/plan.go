// Package logical defines the plan of a query: what it computes, with nothing
// said about partitions or algorithms. The binder builds it, logical/rules
// improves it, and package physical decides how it runs. It is an engine part,
// not supported API.
//
// Nodes are immutable. A column is defined by exactly one node and known by its
// address, so the order of a node's columns means nothing. A column that is
// read where no input gives it is an outer reference, which occurs only inside
// a Subquery or on the right of a lateral Join.
package logical

import (
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/storage"
)

// Node is an operation on relations. Each kind says here what it is made of, so that the functions that walk,
// copy and print plans know no kind by name.
type Node interface {
	// Columns returns the columns that the node gives. The result must not be changed.
	Columns() []*expr.Column
	// inputs returns the nodes whose rows it reads, and withInputs a copy that reads others.
	inputs() []Node
	withInputs([]Node) Node
	// mapped returns a copy in which m has replaced every expression and column that the node holds.
	mapped(m *mapper) Node
	// describe returns one line about the node, without its inputs.
	describe() string
}

// Query is a whole plan with the columns of its result, in order, and their names.
type Query struct {
	Root   Node
	Output []*expr.Column
	Names  []string
}

// Columns returns the names and types of the result.
func (q Query) Columns() []storage.Column {
	columns := make([]storage.Column, len(q.Output))
	for i, column := range q.Output {
		columns[i] = storage.Column{Name: q.Names[i], Type: column.Of}
	}
	return columns
}
