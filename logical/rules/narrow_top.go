package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/estimate"
)

// What makes it worth reading a table twice.
const (
	mostTopRows       = 1000
	leastRowsPerTop   = 1000
	leastExtraColumns = 3
)

// narrowTop finds the best rows of a wide table by their first sort key alone, and reads
// the other columns only for rows with those keys, which a key filter picks out.
//
//	Limit 10                        Limit 10
//	  Sort by a, b          =>        Sort by a, b
//	    Scan [a, b, c, ...]             Join semi on a IS NOT DISTINCT FROM a'
//	                                      Scan [a, b, c, ...]
//	                                      Limit 10
//	                                        Sort by a'
//	                                          Scan [a']
func narrowTop(p *plan) {
	estimator := estimate.New()
	p.eachNode(func(n logical.Node) logical.Node {
		limit, ok := n.(*logical.Limit)
		if !ok || limit.Count == logical.NoLimit || max(limit.Count, limit.Offset) > mostTopRows {
			return n
		}
		sort, ok := limit.Input.(*logical.Sort)
		if !ok {
			return n
		}
		scan, ok := sort.Input.(*logical.Scan)
		if !ok || isVolatile(scan) {
			return n
		}
		key, count := sort.Keys[0], limit.Offset+limit.Count
		narrow := expr.Columns(append(slices.Clone(scan.Filters), key.Column)...)
		if len(scan.Read)-len(narrow) < leastExtraColumns || !scan.Table.Statistics().Columnar ||
			estimator.Distinct(scan, key.Column) < float64(leastRowsPerTop*count) {
			return n
		}
		copied, renamed := logical.Copy(scan)
		key.Column = renamed[key.Column].(*expr.Column)
		best := &logical.Join{
			Kind: logical.SemiJoin, Left: scan,
			Right: &logical.Limit{Input: &logical.Sort{Input: copied, Keys: []expr.SortKey{key}}, Count: count},
			On:    []expr.Expr{&expr.Compare{Op: expr.NotDistinct, Left: sort.Keys[0].Column, Right: key.Column}},
		}
		return logical.WithInputs(limit, logical.WithInputs(sort, best))
	})
}
