package rules

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/estimate"
	"github.com/stagecut/stagecut/logical/simplify"
)

// orderFilters puts first the filters of a scan that remove the most rows for the least work.
// One that can fail still follows all that were written before it, and any guard written after it.
//
//	Scan t where s LIKE '%x%' AND 1 / a > 0 AND k = 7    =>    where k = 7 AND s LIKE '%x%' AND 1 / a > 0
func orderFilters(p *plan) {
	estimator := estimate.New()
	p.eachNode(func(n logical.Node) logical.Node {
		if filter, ok := n.(*logical.Filter); ok {
			return &logical.Filter{Input: filter.Input, Conditions: guardsFirst(filter.Conditions)}
		}
		original, ok := n.(*logical.Scan)
		if !ok || len(original.Filters) < 2 {
			return n
		}
		scan := *original
		scan.Filters = slices.Clone(guardsFirst(scan.Filters))
		ranks, worst := filterRanks(original, estimator), 0.0
		for _, filter := range scan.Filters {
			if expr.CanFail(filter) {
				ranks[filter] = max(ranks[filter], worst)
			}
			worst = max(worst, ranks[filter])
		}
		slices.SortStableFunc(scan.Filters, func(a, b expr.Expr) int { return cmp.Compare(ranks[a], ranks[b]) })
		return &scan
	})
}

// guardsFirst lets 1 / a > 0 AND a <> 0 succeed, as it does in PostgreSQL, which tests the cheaper first.
func guardsFirst(conditions []expr.Expr) []expr.Expr {
	if !slices.ContainsFunc(conditions, simplify.Hazardous) {
		return conditions
	}
	fallible, safe := partition(conditions, expr.CanFail)
	return append(safe, fallible...)
}

// filterRanks gives each filter its cost for each row removed. The filters of one column are
// ranked together, since reading the column is most of their cost.
func filterRanks(scan *logical.Scan, estimator *estimate.Estimator) map[expr.Expr]float64 {
	groups := map[expr.Expr][]expr.Expr{}
	for _, filter := range scan.Filters {
		key := filter
		if column := restricted(filter); column != nil {
			key = column
		}
		groups[key] = append(groups[key], filter)
	}
	ranks := map[expr.Expr]float64{}
	for _, filters := range groups {
		removed := 1 - estimator.ScanSelectivity(expr.Conjoin(filters), scan)
		for _, filter := range filters {
			ranks[filter] = work(filters[0]) / max(removed, 0.001)
		}
	}
	return ranks
}

// work is the cost of a filter for one row, where comparing a column of numbers costs 1.
func work(filter expr.Expr) float64 {
	cost := float64(simplify.Size(filter, largestCopied)) / 6
	for _, column := range expr.Columns(filter) {
		if cost += 0.5; column.Of.Layout() >= types.Bytes {
			cost++
		}
	}
	if _, isCall := filter.(*expr.Call); isCall {
		cost *= 3
	}
	return cost
}
