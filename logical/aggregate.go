package logical

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
)

// Aggregate gives a row for each group of equal keys. With no keys it always gives one row.
type Aggregate struct {
	Input Node
	Keys  []expr.Assignment
	Calls []AggregateCall

	// Sets, if not nil, groups once for each list of indexes into Keys; the other keys are
	// NULL in that set's rows. No key is then its own Expr. An empty set always gives a row.
	Sets [][]int
	// SetID is an integer column with each row's index into Sets. It is nil if Sets is.
	SetID *expr.Column
	// Valued, if not nil, says for each set whether anything reads the calls' results in its rows. A key that is in
	// no such set is not read in the sets that lack it either. What is not read may hold any value.
	Valued []bool
}

// AggregateCall is one call of an aggregate function.
type AggregateCall struct {
	Column   *expr.Column
	Func     *function.Aggregate
	Args     []expr.Expr
	Distinct bool
	// Filter is the FILTER clause, or nil. Args are computed only for rows that pass it.
	Filter expr.Expr
	// OrderBy, over input columns, is the order in which the function gets each group's rows.
	OrderBy []expr.SortKey
}

// Columns implements Node.
func (a *Aggregate) Columns() []*expr.Column {
	columns := expr.Targets(a.Keys)
	if a.SetID != nil {
		columns = append(columns, a.SetID)
	}
	for _, call := range a.Calls {
		columns = append(columns, call.Column)
	}
	return columns
}

func (a *Aggregate) inputs() []Node { return []Node{a.Input} }

func (a *Aggregate) withInputs(inputs []Node) Node {
	return edit(a, func(a *Aggregate) { a.Input = inputs[0] })
}

func (a *Aggregate) mapped(m *mapper) Node {
	return edit(a, func(a *Aggregate) {
		a.Keys, a.Calls, a.SetID = mapped(a.Keys, m.assignment), mapped(a.Calls, m.aggregateCall), m.output(a.SetID)
	})
}

func (a *Aggregate) describe() string {
	text := "Aggregate" + clause(" ", a.Calls) + clause(" by ", a.Keys)
	if a.Sets != nil {
		text += fmt.Sprint(" sets ", a.Sets)
	}
	return text
}

func (m *mapper) aggregateCall(call AggregateCall) AggregateCall {
	call.Args, call.Filter, call.OrderBy = m.exprs(call.Args), m.expr(call.Filter), mapped(call.OrderBy, m.sortKey)
	call.Column = m.output(call.Column)
	return call
}

func (c AggregateCall) String() string {
	args := expr.List(c.Args)
	switch {
	case c.Distinct:
		args = "DISTINCT " + args
	case args == "":
		args = "*"
	}
	text := c.Func.Name + "(" + args + clause(" ORDER BY ", c.OrderBy) + ")"
	if c.Filter != nil {
		text += " FILTER (WHERE " + c.Filter.String() + ")"
	}
	return text
}
