package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/estimate"
	"github.com/stagecut/stagecut/logical/simplify"
)

// What makes it worth aggregating twice.
const (
	leastRowsToGroup  = 250_000
	leastRowsPerGroup = 8
	// Strings are slow keys, so less is asked if the lower level does without several of them.
	leastRowsPerGroupOfStrings = 2.5
	severalStrings             = 3
)

// pushAggregates aggregates one side of a join before joining it, if that leaves far fewer rows.
//
//	Aggregate count(o.id) by c.name           Aggregate sum(count) by c.name
//	  Join left on c.id = o.customer    =>      Join left on c.id = o.customer
//	    C                                         C
//	    O                                         Aggregate count(o.id) by o.customer
//	                                                O
func pushAggregates(p *plan) {
	estimator := estimate.New()
	p.eachNode(func(n logical.Node) logical.Node {
		a, ok := n.(*logical.Aggregate)
		if !ok {
			return n
		}
		join, ok := a.Input.(*logical.Join)
		if !ok || join.Kind > logical.LeftJoin || isVolatile(a) || isVolatile(join) {
			return n
		}
		for side := range 2 {
			if pushed := groupSide(a, join, side, estimator, p.portable); pushed != nil {
				return pushed
			}
		}
		return n
	})
}

// groupSide returns nil unless aggregating the given input of the join first is right and pays.
func groupSide(a *logical.Aggregate, join *logical.Join, side int, estimator *estimate.Estimator, portable bool,
) logical.Node {
	inputs := logical.Inputs(join)
	columns, rows := columnsOf(inputs[side]), estimator.Rows(inputs[side])
	keys := keep(expr.Columns(slices.Concat(join.On, expr.Sources(a.Keys))...), func(c *expr.Column) bool {
		return columns[c]
	})
	_, hinted := inputs[side].(*logical.JoinHint)
	rowsPerGroup := float64(leastRowsPerGroup)
	spared := keep(expr.Sources(a.Keys), func(key expr.Expr) bool {
		return key.Type().IsString() && !columns.Covers(key)
	})
	if len(spared) >= severalStrings {
		rowsPerGroup = leastRowsPerGroupOfStrings
	}
	if hinted || len(keys) == 0 || rows < leastRowsToGroup ||
		estimator.Groups(inputs[side], expr.Refs(keys))*rowsPerGroup > min(rows, estimator.Rows(join)) {
		return nil
	}
	t := twoLevels{
		lower: logical.Aggregate{Input: inputs[side], Keys: expr.Keep(keys)},
		upper: logical.Aggregate{Keys: a.Keys, Sets: a.Sets, SetID: a.SetID, Valued: a.Valued},

		splitsAverages: !portable,
	}
	for _, call := range a.Calls {
		reads := slices.Clone(call.Args)
		if call.Filter != nil {
			reads = append(reads, call.Filter)
		}
		ignoresPadding := len(call.Args) == 1 && simplify.NullWith(call.Args[0], columns)
		if slices.ContainsFunc(reads, func(e expr.Expr) bool { return !columns.Covers(e) || simplify.Hazardous(e) }) ||
			join.Kind == logical.LeftJoin && side == 1 && !ignoresPadding || !t.combine(call) {
			return nil
		}
	}
	if slices.ContainsFunc(keys, logical.EqualsLoosely) {
		return nil
	}
	inputs[side] = &t.lower
	return t.over(logical.WithInputs(join, inputs...))
}
