// Package aggregate holds the hash aggregation operator. It is an engine part, not supported API.
//
// Where rows must move, most of the work is done first: each partition is
// reduced to one partial result per group, only those cross the Exchange, and
// the final phase merges them, one shuffle partition at a time.
package aggregate

import (
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
)

// Aggregate groups rows. Its node's columns are the keys, then each call's result or state.
type Aggregate struct {
	Keys  []expr.Assignment
	Calls []Call
	// ReadsStates says that the input is partial results, and WritesStates that the output is.
	ReadsStates, WritesStates bool
	// Seeds are the keys of groups that exist even without rows: those of empty grouping sets.
	Seeds [][]types.Value
}

// Call is an aggregate call with the columns that carry its partial results.
type Call struct {
	logical.AggregateCall
	State []*expr.Column
}

// New returns the operator that aggregates in one phase.
func New(keys []expr.Assignment, calls []logical.AggregateCall) *Aggregate {
	a := &Aggregate{Keys: keys}
	for _, call := range calls {
		state := make([]*expr.Column, len(call.Func.State))
		for i, t := range call.Func.State {
			state[i] = expr.NewColumn(call.Column.Name, t)
		}
		a.Calls = append(a.Calls, Call{AggregateCall: call, State: state})
	}
	return a
}

// Mergeable reports whether every call can be computed from partial results.
func (a *Aggregate) Mergeable() bool {
	return !slices.ContainsFunc(a.Calls, func(call Call) bool {
		return call.Func.State == nil || call.Distinct || len(call.OrderBy) > 0
	})
}

// Columns returns the columns that the operator gives.
func (a *Aggregate) Columns() []*expr.Column {
	columns := expr.Targets(a.Keys)
	for _, call := range a.Calls {
		if a.WritesStates {
			columns = append(columns, call.State...)
		} else {
			columns = append(columns, call.Column)
		}
	}
	return columns
}

// Describe implements plan.Operator.
func (a *Aggregate) Describe(*plan.Node) string {
	parts := []string{"Aggregate"}
	switch {
	case a.WritesStates:
		parts[0] = "PartialAggregate"
	case a.ReadsStates:
		parts[0] = "FinalAggregate"
	}
	if len(a.Calls) > 0 {
		parts = append(parts, expr.List(a.Calls))
	}
	if len(a.Keys) > 0 {
		parts = append(parts, "by", expr.List(a.Keys))
	}
	return strings.Join(parts, " ")
}

// Requires implements plan.Operator.
func (a *Aggregate) Requires(*plan.Node) []plan.Requirement {
	switch {
	case a.WritesStates:
		return nil
	case len(a.Keys) == 0 || len(a.Seeds) > 0:
		return []plan.Requirement{{Kind: exchange.Single, Reason: "a total over all rows needs them in one place"}}
	}
	keys := expr.OnlyColumns(expr.Sources(a.Keys))
	return []plan.Requirement{{
		Kind: exchange.Hash, Keys: keys, Reason: fmt.Sprintf("GROUP BY needs equal %s together", expr.List(keys)),
	}}
}

// Split implements plan.Splitter.
func (a *Aggregate) Split(n *plan.Node) (*plan.Node, plan.Operator) {
	if !a.Mergeable() || a.ReadsStates {
		return nil, nil
	}
	partial := *a
	partial.WritesStates = true
	final := &Aggregate{Keys: expr.Keep(expr.Targets(a.Keys)), Calls: a.Calls, ReadsStates: true}
	return &plan.Node{Op: &partial, Inputs: n.Inputs, Columns: partial.Columns(), Rows: n.Rows}, final
}

// Gives implements plan.Operator.
func (a *Aggregate) Gives(n *plan.Node) plan.Distribution {
	return n.Inputs[0].Distribution.Unordered().Through(a.Keys)
}

// Trace implements plan.Tracer.
func (a *Aggregate) Trace(_ *plan.Node, column *expr.Column) []plan.Origin {
	return plan.TraceAssignment(a.Keys, column)
}

// Lower implements plan.Operator.
func (a *Aggregate) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	var idle sync.Pool
	return l.Map(n, func(task *plan.Task, input plan.Rows, emit vector.Emit) error {
		memory, ok := idle.Get().(*groups)
		if ok {
			memory.reset()
		} else if memory = newGroups(a, task); a.ReadsStates && memory.table != nil {
			memory.table.Expect(expectedGroups(n, l, task.Memory().Limit()))
		}
		if memory.table != nil {
			memory.table.SharesStrings = a.ReadsStates && n.Inputs[0].IsRetainable()
		}
		err := a.aggregate(task, n.Inputs[0].Columns, input, memory, 0, emit)
		if err == nil {
			idle.Put(memory)
		}
		return err
	})
}

// expectedGroups returns how many groups a task makes room for at once. An estimate must not use up the memory limit.
func expectedGroups(n *plan.Node, l *plan.Lowering, limit int64) int {
	const bytesPerGroup = 128
	groups := min(n.Expected/float64(n.RDD.Partitions), partialDenseGroups)
	if limit > 0 {
		groups = min(groups, float64(limit/int64(bytesPerGroup*l.Parallelism)))
	}
	return int(groups)
}
