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
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage"
)

// Node is an operation on relations.
type Node interface {
	// Columns returns the columns that the node gives. The result must not be changed.
	Columns() []*expr.Column
}

// Query is a whole plan with the columns of its result, in order, and their names.
type Query struct {
	Root   Node
	Output []*expr.Column
	Names  []string
}

// Scan reads a table.
type Scan struct {
	Table storage.Table
	Alias string
	// Read are the columns given, and those that Filters use.
	Read    []storage.ScanColumn
	Filters []expr.Expr
}

// Values gives rows of expressions that read no input. With no rows it is an empty
// relation, and with one row of no columns it is the input of a SELECT without FROM.
type Values struct {
	Output []*expr.Column
	Rows   [][]expr.Expr
}

// Filter keeps the rows for which every condition is true.
type Filter struct {
	Input      Node
	Conditions []expr.Expr
}

// Project gives exactly the assigned columns.
type Project struct {
	Input Node
	Items []expr.Assignment
}

// Generate repeats each input row for every row that set-returning functions give for it.
// Several calls run in step, the shorter ones padded with NULL.
type Generate struct {
	Input Node
	Calls []GenerateCall
	// Ordinal, if not nil, is a bigint that numbers each input row's results from 1.
	Ordinal *expr.Column
}

// GenerateCall is one call of a set-returning function.
type GenerateCall struct {
	Func   *function.Generator
	Args   []expr.Expr
	Output []*expr.Column
}

// Sort orders rows. Only Project, Filter, Generate and Limit above it keep the order.
type Sort struct {
	Input Node
	Keys  []expr.SortKey
}

// NoLimit is the Count of a Limit that only skips rows.
const NoLimit = -1

// Limit skips Offset rows and keeps the next Count.
type Limit struct {
	Input         Node
	Offset, Count int64
}

// UnionAll gives the rows of all its inputs.
type UnionAll struct {
	Inputs []Node
	// From lists, for each input, the columns that become Output. Their types are Output's.
	From   [][]*expr.Column
	Output []*expr.Column
}

// CTE is a plan without outer references that is computed once, however often it is read.
type CTE struct {
	Name string
	Plan Node
	// Materialized forbids copying the plan into its readers.
	Materialized bool
}

// CTERead gives columns From of a CTE's plan as its own Output.
type CTERead struct {
	CTE          *CTE
	From, Output []*expr.Column
}

// Recursion gives the rows of Anchor, then runs Step on the rows of the last round until it gives none.
type Recursion struct {
	Table        *WorkTable
	Anchor, Step Node
	// AnchorFrom and StepFrom are the columns that become Output.
	AnchorFrom, StepFrom, Output []*expr.Column
	// Distinct drops rows that were already given.
	Distinct bool
}

// WorkTable stands for the rows of a Recursion's last round.
type WorkTable struct{ Name string }

// WorkTableRead gives every column of a WorkTable, in the order of its Recursion's Output.
type WorkTableRead struct {
	Table  *WorkTable
	Output []*expr.Column
}

// Repartition is the REPARTITION or COALESCE hint.
type Repartition struct {
	Input      Node
	Partitions int
	// Keys choose each row's partition. Without them rows are dealt out in turn.
	Keys []*expr.Column
	// Coalesce merges neighbouring partitions without a shuffle.
	Coalesce bool
}

// The methods below implement Node.

func (s *Scan) Columns() []*expr.Column {
	columns := make([]*expr.Column, len(s.Read))
	for i, read := range s.Read {
		columns[i] = read.Column
	}
	return columns
}

func (g *Generate) Columns() []*expr.Column      { return appendColumns(nil, g) }
func (v *Values) Columns() []*expr.Column        { return v.Output }
func (f *Filter) Columns() []*expr.Column        { return f.Input.Columns() }
func (p *Project) Columns() []*expr.Column       { return expr.Targets(p.Items) }
func (s *Sort) Columns() []*expr.Column          { return s.Input.Columns() }
func (l *Limit) Columns() []*expr.Column         { return l.Input.Columns() }
func (u *UnionAll) Columns() []*expr.Column      { return u.Output }
func (c *CTERead) Columns() []*expr.Column       { return c.Output }
func (r *Recursion) Columns() []*expr.Column     { return r.Output }
func (w *WorkTableRead) Columns() []*expr.Column { return w.Output }
func (r *Repartition) Columns() []*expr.Column   { return r.Input.Columns() }
