package exec

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/physical/operator/join"
	"github.com/stagecut/stagecut/physical/operator/rowwise"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/operator/shuffle"
	"github.com/stagecut/stagecut/physical/plan"
)

// keptShare is the largest share of a column's values that a filter may be expected to keep.
const keptShare = 0.6

// rowsPerTriedKey is the rows that a scan must have for each key, to make a filter of unknown use cheap.
const rowsPerTriedKey = 16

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
	if !ok || !op.DropsUnmatched(op.Probe()) {
		return
	}
	build := n.Inputs[op.Method.Build]
	for _, key := range op.Keys {
		read, column := readOf(build, key.Columns[op.Method.Build])
		// On its way up from a Read, a key may have been padded with NULL.
		if read == nil || read != build && key.NullSafe {
			continue
		}
		filter := keyFilter{
			KeyFilter: scan.KeyFilter{Key: column, NullSafe: key.NullSafe}, source: read.Inputs[0],
			distinct: read.Expected,
			// One of several keys may have far fewer values than its table, and the estimate is no guide to that.
			isWorthTrying: read.Measured && len(op.Keys) > 1,
		}
		if read == build {
			filter.distinct = min(filter.distinct, key.Distinct[op.Method.Build])
		}
		eachScan(filter.source, filter.Key, true, func(n *plan.Node, column *expr.Column) {
			filter.domain = max(filter.domain, n.Op.(*scan.Scan).Distinct(column))
		})
		eachScan(n.Inputs[op.Probe()], key.Columns[op.Probe()], false, filter.offer)
	}
	addLimitFilters(n, op)
}

// addLimitFilters tells the scans under a probe side how far the build side's bounds reach, as when they are one row
// with the start of the last week.
func addLimitFilters(n *plan.Node, op *join.Join) {
	for columns, comparison := range op.Limits {
		read, key := readOf(n.Inputs[op.Method.Build], columns[0])
		if read == nil || key.Of.Layout() != types.Ints || key.Of.IsFixedPoint() {
			continue
		}
		filter := keyFilter{KeyFilter: scan.KeyFilter{Key: key, Op: comparison}, source: read.Inputs[0]}
		eachScan(n.Inputs[op.Probe()], columns[1], false, func(n *plan.Node, column *expr.Column) {
			if n.Rows > rowsPerTriedKey*read.Expected {
				filter.give(n, column)
			}
		})
	}
}

// readOf returns a Read in n's stage, and a column of it, that has every value of one of n's columns.
func readOf(n *plan.Node, column *expr.Column) (*plan.Node, *expr.Column) {
	switch op := n.Op.(type) {
	case *shuffle.Read:
		return n, column
	case rowwise.Union:
	case plan.Tracer:
		if origins := op.Trace(n, column); len(origins) > 0 {
			return readOf(n.Inputs[origins[0].Input], origins[0].Column)
		}
	}
	return nil, nil
}

// keyFilter is a column of an Exchange, on its way down to scans.
type keyFilter struct {
	scan.KeyFilter
	source *plan.Node
	// distinct is how many keys it is expected to have, of a domain of how many in its own tables.
	distinct, domain float64
	// isWorthTrying offers it to any far larger scan, which drops a filter that removes little.
	isWorthTrying bool
}

// offer gives the filter to a scan, if it is likely to remove rows there.
func (f keyFilter) offer(n *plan.Node, column *expr.Column) {
	if f.isWorthTrying && n.Rows > rowsPerTriedKey*f.source.Expected ||
		f.distinct < keptShare*max(f.domain, n.Op.(*scan.Scan).Distinct(column)) {
		f.give(n, column)
	}
}

func (f keyFilter) give(n *plan.Node, column *expr.Column) {
	known := slices.ContainsFunc(n.Inputs, func(other *plan.Node) bool {
		given := other.Op.(*scan.KeyFilter)
		return other.Inputs[0] == f.source && given.Column == column && given.Op == f.Op
	})
	if f.Column = column; !known {
		n.Inputs = append(n.Inputs, above(f.source, &f.KeyFilter))
	}
}

// eachScan visits the scans that a column of n can be traced to, in stages that have started too if so asked.
func eachScan(n *plan.Node, column *expr.Column, started bool, visit func(*plan.Node, *expr.Column)) {
	switch op := n.Op.(type) {
	case *scan.Scan:
		visit(n, column)
	case plan.Tracer:
		if isLowered(n) && !started {
			return
		}
		for _, origin := range op.Trace(n, column) {
			eachScan(n.Inputs[origin.Input], origin.Column, started, visit)
		}
	}
}
