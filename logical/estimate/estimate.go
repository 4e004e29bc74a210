// Package estimate guesses how many rows and distinct values the nodes of a plan give.
// The guesses choose between plans, and no result depends on them. It is an engine
// part, not supported API.
package estimate

import (
	"math"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
)

// Guesses where statistics say nothing.
const (
	generatedRows   = 10  // for each call of a set-returning function
	recursionRounds = 10  // of a recursive query
	workTableRows   = 100 // in each round
)

// mostRows keeps products of many estimates finite.
const mostRows = 1e30

// Estimator remembers its answers, which is sound because nodes are immutable.
// It is not safe for concurrent use.
type Estimator struct {
	rows     map[logical.Node]float64
	profiles map[nodeColumn]*Profile
	gives    map[logical.Node]map[*expr.Column]int
}

type nodeColumn struct {
	node   logical.Node
	column *expr.Column
}

// New returns an estimator that has seen no plan.
func New() *Estimator {
	return &Estimator{
		rows:     map[logical.Node]float64{},
		profiles: map[nodeColumn]*Profile{},
		gives:    map[logical.Node]map[*expr.Column]int{},
	}
}

// Rows estimates how many rows a node gives. It is at least 1.
func (e *Estimator) Rows(n logical.Node) float64 {
	rows, known := e.rows[n]
	if !known {
		rows = Clamp(e.count(n))
		e.rows[n] = rows
	}
	return rows
}

// Clamp brings a number of rows into the range that estimates have.
func Clamp(rows float64) float64 { return min(max(rows, 1), mostRows) }

// Distinct estimates how many distinct values a node gives in a column. It is at least 1.
func (e *Estimator) Distinct(n logical.Node, column *expr.Column) float64 {
	return e.Profile(n, column).Distinct
}

func (e *Estimator) count(n logical.Node) float64 {
	switch n := n.(type) {
	case *logical.Scan:
		return n.Table.Statistics().Rows * selectivity(n.Filters, e.stored(n))
	case *logical.Values:
		return float64(len(n.Rows))
	case *logical.Filter:
		return e.Rows(n.Input) * e.Selectivity(n.Conditions, n.Input)
	case *logical.Generate:
		return e.Rows(n.Input) * generated(n)
	case *logical.Limit:
		rows := e.Rows(n.Input) - float64(n.Offset)
		if n.Count == logical.NoLimit {
			return rows
		}
		return min(rows, float64(n.Count))
	case *logical.Aggregate:
		return e.aggregateRows(n)
	case *logical.Join:
		return e.joinRows(n)
	case *logical.CTERead:
		return e.Rows(n.CTE.Plan)
	case *logical.Recursion:
		return e.Rows(n.Anchor) + recursionRounds*e.Rows(n.Step)
	case *logical.WorkTableRead:
		return workTableRows
	}
	rows := 0.0
	for _, input := range logical.Inputs(n) {
		rows += e.Rows(input)
	}
	return rows
}

// generated is the number of rows for each input row: exact for a series of constant integers.
func generated(n *logical.Generate) float64 {
	call := n.Calls[0]
	if !call.Func.Has(function.Series) {
		return generatedRows
	}
	bounds := [3]float64{2: 1}
	for i, arg := range call.Args {
		constant, ok := arg.(*expr.Constant)
		if !ok || !constant.Of.IsInteger() {
			return generatedRows
		}
		bounds[i] = float64(constant.Value.Int)
	}
	if bounds[2] == 0 {
		return 0
	}
	return (bounds[1]-bounds[0])/bounds[2] + 1
}

func (e *Estimator) aggregateRows(n *logical.Aggregate) float64 {
	keys := expr.Sources(n.Keys)
	if n.Sets == nil {
		return e.Groups(n.Input, keys)
	}
	rows := 0.0
	for _, set := range n.Sets {
		chosen := make([]expr.Expr, len(set))
		for i, key := range set {
			chosen[i] = keys[key]
		}
		rows += e.Groups(n.Input, chosen)
	}
	return rows
}

// Groups estimates how many distinct combinations of keys a node's rows have.
func (e *Estimator) Groups(n logical.Node, keys []expr.Expr) float64 {
	profiles := make([]Profile, len(keys))
	for i, key := range keys {
		profiles[i] = e.Profile(n, key)
	}
	if len(keys) == 1 {
		return profiles[0].Distinct
	}
	return min(e.Rows(n), combinations(profiles, func(p Profile) (float64, float64) {
		return p.Distinct, p.sourceKept
	}))
}

// combinations multiplies counts of values. The columns of one source together count for no
// more than its rows, which measure returns beside each column's count.
func combinations(profiles []Profile, measure func(Profile) (values, rows float64)) float64 {
	total := 1.0
	bySource := make(map[logical.Node]float64, len(profiles))
	for _, p := range profiles {
		values, rows := measure(p)
		if p.source != nil {
			before := max(bySource[p.source], 1)
			bySource[p.source] = max(before, min(before*values, rows))
			values = bySource[p.source] / before
		}
		total = Clamp(total * values)
	}
	return total
}

// survivors estimates how many of the distinct values among rows are left when a random
// fraction of the rows is kept.
func survivors(distinct, rows, fraction float64) float64 {
	if fraction >= 1 {
		return distinct
	}
	return max(1, -distinct*math.Expm1(max(rows/distinct, 1)*math.Log1p(-fraction)))
}
