package exec

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/estimate"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/physical/plan"
	"github.com/stagecut/stagecut/storage"
)

func (t *translator) scan(n *logical.Scan, needed []*expr.Column) *plan.Node {
	output := among(n.Columns(), needed)
	unfiltered := &logical.Scan{Table: n.Table, Read: n.Read}
	op := &scan.Scan{
		Name: scanName(n), Buckets: buckets(n, output),
		// A plan may be run by several at once, so each gets an estimator of its own.
		Distinct: func(column *expr.Column) float64 { return estimate.New().Distinct(unfiltered, column) },
	}
	used := with(output, n.Filters...)
	op.Request = storage.ScanRequest{
		Columns: slices.DeleteFunc(slices.Clone(n.Read), func(read storage.ScanColumn) bool {
			return !slices.Contains(used, read.Column)
		}),
		Output: output, Filters: n.Filters, Tops: t.tops[n], Env: t.env,
		Partitions: t.settings.tasksFor(n.Table.Statistics().Rows),
		ByBucket:   op.Buckets.Kind != 0, BatchRows: t.settings.BatchRows,
	}
	if cached, ok := n.Table.(*Cached); ok {
		op.Cache = cached.rdd
	} else {
		var err error
		op.Source, err = n.Table.Scan(op.Request)
		t.err = cmp.Or(t.err, err)
	}
	return t.node(n, op, output)
}

func scanName(n *logical.Scan) string {
	if n.Alias == "" || n.Alias == n.Table.Name() {
		return n.Table.Name()
	}
	return n.Table.Name() + " " + n.Alias
}

// buckets returns a bucketed table's distribution, if the scan gives its keys.
func buckets(n *logical.Scan, output []*expr.Column) plan.Distribution {
	table, ok := n.Table.(storage.Bucketed)
	if !ok {
		return plan.Distribution{}
	}
	indexes, count := table.Bucketing()
	var keys []*expr.Column
	for _, index := range indexes {
		i := slices.IndexFunc(n.Read, func(read storage.ScanColumn) bool {
			return read.Index == index && slices.Contains(output, read.Column)
		})
		if i >= 0 {
			keys = append(keys, n.Read[i].Column)
		}
	}
	if count == 0 || len(keys) < len(indexes) {
		return plan.Distribution{}
	}
	return plan.Hashed(keys, count)
}

// noteTops tells a scan, if that is what gives a node's rows, that only the first in some orders matter.
func (t *translator) noteTops(n logical.Node, tops ...storage.Top) {
	if project, ok := n.(*logical.Project); ok {
		n = project.Input
	}
	scan, ok := n.(*logical.Scan)
	isComputed := func(top storage.Top) bool { return !slices.Contains(scan.Columns(), top.Key.Column) }
	if ok && !slices.ContainsFunc(tops, isComputed) {
		t.tops[scan] = tops
	}
}

// extremes returns the first row in each order that an aggregate needs, if it has no groups and only min and max.
func extremes(n *logical.Aggregate) (tops []storage.Top) {
	for _, call := range n.Calls {
		if len(n.Keys) > 0 || !call.Func.Has(function.Least|function.Greatest) || call.Filter != nil {
			return nil
		}
		column, ok := call.Args[0].(*expr.Column)
		if !ok {
			return nil
		}
		key := expr.SortKey{Column: column, Descending: call.Func.Has(function.Greatest)}
		tops = append(tops, storage.Top{Key: key, Rows: 1})
	}
	return tops
}
