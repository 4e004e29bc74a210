package physical

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/join"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/physical/scan"
	"github.com/stagecut/stagecut/physical/shuffle"
)

// keptShare is the largest share of a column's values that a filter may be expected to keep.
const keptShare = 0.6

// addKeyFilters sends the keys of each join's build side to the scans under its probe side.
// A scan may be several stages below the join; its stage then waits for the build side's.
//
//	HashJoin on l_partkey = p_partkey
//	  FinalAggregate by l_partkey
//	    ... Exchange ... PartialAggregate
//	      Scan lineitem
//	        KeyFilter l_partkey in p_partkey ──┐
//	  BroadcastRead ── Exchange ◄──────────────┘
func (d *distributor) addKeyFilters(n *plan.Node, visited map[*plan.Node]bool) {
	if visited[n] || isLowered(n) {
		return
	}
	visited[n] = true
	for _, input := range n.Inputs {
		d.addKeyFilters(input, visited)
	}
	op, ok := n.Op.(*join.Join)
	if !ok || !op.DropsUnmatched(op.Probe()) || shuffle.Source(n.Inputs[op.Method.Build]) == nil {
		return
	}
	build := n.Inputs[op.Method.Build]
	for _, key := range op.Keys {
		if !key.NullSafe {
			filter := keyFilter{
				source: build.Inputs[0], key: key.Columns[op.Method.Build],
				distinct: min(build.Expected, key.Distinct[op.Method.Build]),
			}
			filter.push(n.Inputs[op.Probe()], key.Columns[op.Probe()])
		}
	}
}

// keyFilter is a column of an Exchange, on its way down to scans.
type keyFilter struct {
	source   *plan.Node
	key      *expr.Column
	distinct float64
}

func (f keyFilter) push(n *plan.Node, column *expr.Column) {
	switch op := n.Op.(type) {
	case *scan.Scan:
		known := slices.ContainsFunc(n.Inputs, func(other *plan.Node) bool {
			return other.Inputs[0] == f.source && other.Op.(*scan.KeyFilter).Column == column
		})
		if !known && f.distinct < keptShare*op.Distinct[column] {
			n.Inputs = append(n.Inputs, above(f.source, &scan.KeyFilter{Column: column, Key: f.key}))
		}
	case plan.Tracer:
		if isLowered(n) {
			return
		}
		for _, origin := range op.Trace(n, column) {
			f.push(n.Inputs[origin.Input], origin.Column)
		}
	}
}
