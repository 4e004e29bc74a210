// Package join holds the join operator. It is an engine part, not supported API.
//
// One input, the build side, is gathered and indexed by its keys. The other, the
// probe side, streams past it. Either may be the left input, whatever the kind of
// join. A join without keys is a nested loop: the same code, with one key for all rows.
//
// Three things spare a join the pairs that its keys alone would leave. Inequalities are
// searched for in a build side that is sorted (ranges.go). Each branch of an OR of equalities
// has an index of its own, and = ANY has one of an array's elements (branch.go).
package join

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/exchange"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Side is one of a join's inputs, and its index in the node's.
type Side int

// The sides.
const (
	Left Side = iota
	Right
)

// Other returns the opposite side.
func (s Side) Other() Side { return Right - s }

func (s Side) String() string { return [...]string{"left", "right"}[s] }

// Key is a pair of columns, by Side, that must be equal.
type Key struct {
	Columns [2]*expr.Column
	// NullSafe lets NULL match NULL.
	NullSafe bool
	// Distinct estimates each column's distinct values.
	Distinct [2]float64
}

func (k Key) String() string { return k.condition().String() }

func (k Key) condition() expr.Expr {
	op := expr.Eq
	if k.NullSafe {
		op = expr.NotDistinct
	}
	return &expr.Compare{Op: op, Left: k.Columns[Left], Right: k.Columns[Right]}
}

// Join joins its node's two inputs, and gives those of their columns that the node lists.
type Join struct {
	Kind logical.JoinKind
	Keys []Key
	// Bounds are inequalities between the sides. Branches, if any, are the terms of one OR.
	Bounds   []Bound
	Branches []Branch
	// Residual are the other conditions.
	Residual []expr.Expr
	// Order is as in logical.Join.
	Order []expr.SortKey
	// Mark and Test are as in logical.Join.
	Mark *expr.Column
	Test expr.Expr
	// NullAware says that the only key stands for Test, as in NOT IN.
	NullAware bool
	// Hints are by Side.
	Hints [2]logical.JoinStrategy

	// Method is set by Choose.
	Method Method
	// Shares has an entry for each partition, if some are parts of one that was split.
	Shares []Share
}

// Probe returns the side that streams.
func (j *Join) Probe() Side { return j.Method.Build.Other() }

// keeps reports whether a side's rows matter to the result even without a match.
func (j *Join) keeps(side Side) bool {
	return j.Kind == logical.FullJoin || side == Left && j.Kind != logical.InnerJoin && j.Kind != logical.SemiJoin
}

// DropsUnmatched reports whether the result is the same without those of a side's rows whose keys match nothing.
func (j *Join) DropsUnmatched(side Side) bool { return !j.keeps(side) && !j.NullAware }

// Divisible reports whether a side's rows may be joined in any number of parts, each with all of the other side.
func (j *Join) Divisible(side Side) bool {
	return j.Kind == logical.InnerJoin || side == Left && j.Kind != logical.FullJoin
}

func (j *Join) keyColumns(side Side) []*expr.Column { return columnsOf(j.Keys, side) }

func columnsOf(keys []Key, side Side) []*expr.Column {
	columns := make([]*expr.Column, len(keys))
	for i, key := range keys {
		columns[i] = key.Columns[side]
	}
	return columns
}

func (j *Join) name() string {
	switch {
	case len(j.Keys)+len(j.Branches) > 0:
		return "HashJoin"
	case len(j.Bounds) > 0:
		return "RangeJoin"
	}
	return "NestedLoopJoin"
}

// Describe implements plan.Operator.
func (j *Join) Describe(*plan.Node) string {
	var conditions []string
	for _, key := range j.Keys {
		conditions = append(conditions, key.String())
	}
	if rest := j.beyondKeys(); len(rest) > 0 {
		conditions = append(conditions, (&expr.And{Terms: rest}).String())
	}
	text := j.name() + " " + j.Kind.String()
	if len(conditions) > 0 {
		text += " on " + strings.Join(conditions, " AND ")
	}
	if j.Test != nil {
		text += " testing " + j.Test.String()
	}
	if len(j.Order) > 0 {
		text += " by " + expr.List(j.Order)
	}
	text += ", build " + j.Method.Build.String()
	switch search := j.search(); {
	case len(j.Branches) > 1:
		text += fmt.Sprintf(" with %d indexes", len(j.Branches))
	case len(j.Keys) == 0 && len(search.sorted) > 0:
		text += " sorted by " + search.order[0].Column.String()
	}
	return text
}

// beyondKeys returns the conditions other than the keys.
func (j *Join) beyondKeys() []expr.Expr {
	var terms []expr.Expr
	for _, branch := range j.Branches {
		terms = append(terms, branch.condition())
	}
	if len(terms) > 1 {
		terms = []expr.Expr{&expr.Or{Terms: terms}}
	}
	return slices.Concat(terms, comparisons(j.Bounds), j.Residual)
}

// Reads returns the columns that the join needs of its inputs, besides those that it gives.
func (j *Join) Reads() []*expr.Column {
	read := slices.Concat(j.beyondKeys(), expr.Refs(j.keyColumns(Left)), expr.Refs(j.keyColumns(Right)))
	if j.Test != nil {
		read = append(read, j.Test)
	}
	for _, key := range j.Order {
		read = append(read, key.Column)
	}
	return expr.Columns(read...)
}

// Gives implements plan.Operator. The keys of a side that can be padded with NULL say nothing of where a row is.
func (j *Join) Gives(n *plan.Node) plan.Distribution {
	side := Left
	if j.Method.Kind == exchange.Broadcast {
		side = j.Probe()
	}
	d := n.Inputs[side].Distribution.Unordered()
	if j.Kind == logical.FullJoin && d.Kind != exchange.Single {
		return plan.Distribution{}
	}
	if j.Kind == logical.InnerJoin {
		d.Keys = slices.Clone(d.Keys)
		for i, equal := range d.Keys {
			for _, key := range j.Keys {
				if slices.Contains(equal, key.Columns[side]) {
					d.Keys[i] = append(slices.Clip(d.Keys[i]), key.Columns[side.Other()])
				}
			}
		}
	}
	return d.Through(expr.Keep(n.Columns))
}

// Trace implements plan.Tracer. A row of the other side that matches only rows which do
// not matter does not matter either, unless it is kept without a match.
func (j *Join) Trace(n *plan.Node, column *expr.Column) []plan.Origin {
	side := Side(slices.IndexFunc(n.Inputs, func(input *plan.Node) bool {
		return slices.Contains(input.Columns, column)
	}))
	// Without its first match, a row would take the next.
	if side < 0 || side == Right && j.Kind == logical.FirstJoin {
		return nil
	}
	origins := []plan.Origin{{Input: int(side), Column: column}}
	for _, key := range j.Keys {
		if key.Columns[side] == column && j.DropsUnmatched(side.Other()) {
			origins = append(origins, plan.Origin{Input: int(side.Other()), Column: key.Columns[side.Other()]})
		}
	}
	return origins
}

// Lower implements plan.Operator.
func (j *Join) Lower(n *plan.Node, l *plan.Lowering) *plan.RDD {
	build, probe := n.Inputs[j.Method.Build], n.Inputs[j.Probe()]
	dependencies := []lineage.Dependency{lineage.OneToOne{Of: probe.RDD.Node}}
	var shared *lineage.Shared[*table]
	if j.Method.Kind == exchange.Broadcast {
		dependencies, shared = append(dependencies, build.RDD.Dependencies...), &lineage.Shared[*table]{}
	} else {
		dependencies = append(dependencies, lineage.OneToOne{Of: build.RDD.Node})
	}
	return l.NewRDD(n, probe.RDD.Partitions, dependencies, func(task *plan.Task, emit vector.Emit) (err error) {
		var built *table
		buildRows := task.Rows(build)
		if shared != nil {
			buildRows = func(emit vector.Emit) error { return build.RDD.Compute(task.Task, 0, emit) }
			built, err = j.sharedTable(n, shared, task, buildRows)
		} else {
			reservation := task.Reserve(j.name())
			defer reservation.Release()
			built, err = j.buildTable(n, buildRows, build.IsRetainable(), reservation, task.Serially, task.Checkpoint)
		}
		switch {
		case err != nil:
			return err
		case built == nil:
			return (&spiller{Join: j, node: n, task: task, emit: emit}).splitAndJoin(buildRows, task.Rows(probe), 0)
		case !built.hasRows && !j.keeps(j.Probe()):
			return nil
		}
		return newProber(j, n, built, task, emit).run(task.Rows(probe))
	})
}
