// Package rules rewrites a bound plan into one that the physical planner can run, and run fast.
// Each rule has a file, and the list in this one gives their order. It is an engine part, not
// supported API.
package rules

import (
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/decorrelate"
	"github.com/stagecut/stagecut/logical/joinorder"
	"github.com/stagecut/stagecut/logical/simplify"
)

// Options says how a query is optimized.
type Options struct {
	// Env is the statement's environment, in which constants are folded.
	Env *function.Env
	// RequiredOnly leaves out every rule that a plan can run without.
	RequiredOnly bool
	// Disabled names rules to leave out, wherever a plan can run without them.
	Disabled []string
	// Portable leaves out what only this engine's own kernels can run.
	Portable bool
}

var order = []struct {
	name            string
	apply           func(*plan)
	required, local bool
}{
	{name: "simplify_expressions", apply: simplifyExpressions},
	{name: "remove_subqueries", apply: removeSubqueries, required: true},
	{name: "join_row_lists", apply: joinRowLists},
	{name: "share_subplans", apply: shareSubplans},
	{name: "inline_ctes", apply: inlineCTEs, required: true},
	{name: "drop_sorts", apply: dropSorts},
	{name: "prune_columns", apply: pruneColumns},
	{name: "merge_projections", apply: mergeProjections},
	{name: "reduce_outer_joins", apply: reduceOuterJoins},
	{name: "push_filters", apply: pushFilters, required: true},
	// Pushed filters reach more outer joins, whose conditions can then be pushed in turn.
	{name: "reduce_outer_joins", apply: reduceOuterJoins},
	{name: "push_filters", apply: pushFilters},
	{name: "simplify_expressions", apply: simplifyExpressions},
	{name: "bound_times", apply: boundTimes, local: true},
	{name: "propagate_empty", apply: propagateEmpty},
	{name: "prune_columns", apply: pruneColumns},
	{name: "merge_projections", apply: mergeProjections},
	{name: "read_generated", apply: readGenerated, local: true},
	{name: "prune_fields", apply: pruneFields, local: true},
	{name: "prune_columns", apply: pruneColumns},
	{name: "trim_group_keys", apply: trimGroupKeys},
	{name: "use_keys", apply: useKeys},
	{name: "order_joins", apply: orderJoins},
	{name: "split_distinct", apply: splitDistinct},
	{name: "push_aggregates", apply: pushAggregates},
	{name: "count_rows", apply: countRows},
	{name: "merge_projections", apply: mergeProjections},
	{name: "push_limits", apply: pushLimits},
	{name: "prune_columns", apply: pruneColumns},
	{name: "narrow_top", apply: narrowTop},
	{name: "top_ranks", apply: topRanks},
	{name: "join_totals", apply: joinTotals},
	{name: "order_filters", apply: orderFilters},
	{name: "split_struct_keys", apply: splitStructKeys, local: true},
	{name: "share_json_parsing", apply: shareJSONParsing, local: true},
	{name: "prune_columns", apply: pruneColumns, required: true},
}

// Optional lists the rules that can be disabled, in order of name.
func Optional() (names []string) {
	for _, rule := range order {
		if !rule.required {
			names = append(names, rule.name)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

// Optimize returns a plan with the same result, and without subqueries or lateral joins.
// Its Output may name other columns, and may name one twice.
func Optimize(query logical.Query, options Options) (_ logical.Query, err error) {
	defer sqlerr.Catch(&err)
	p := &plan{Query: query, simplifier: simplify.Simplifier{Env: options.Env}, requiredOnly: options.RequiredOnly,
		portable: options.Portable}
	for _, rule := range order {
		if p.IsConstant() {
			break
		}
		if rule.required || !options.RequiredOnly && !slices.Contains(options.Disabled, rule.name) &&
			(!rule.local || !options.Portable) {
			if rule.apply(p); p.err != nil {
				return logical.Query{}, p.err
			}
		}
	}
	return p.Query, nil
}

// plan is a query on its way through the rules. Once subqueries are removed its CTEs
// are its own, and rules replace their plans in place.
type plan struct {
	logical.Query
	simplifier             simplify.Simplifier
	requiredOnly, portable bool
	err                    error
}

// eachTree changes the tree of each CTE, before those that read it, and then the query's.
func (p *plan) eachTree(change func(logical.Node) logical.Node) {
	for _, cte := range logical.CTEs(p.Root) {
		p.checkpoint()
		cte.Plan = change(cte.Plan)
	}
	p.checkpoint()
	p.Root = change(p.Root)
}

// eachNode changes every node, inputs first.
func (p *plan) eachNode(change func(logical.Node) logical.Node) {
	p.eachTree(func(root logical.Node) logical.Node {
		return logical.Rewrite(root, func(n logical.Node) logical.Node {
			p.checkpoint()
			return change(n)
		})
	})
}

func (p *plan) checkpoint() { p.simplifier.Env.Poll() }

func removeSubqueries(p *plan) {
	p.Root, p.err = decorrelate.Plan(p.Root, p.simplifier.Env, !p.portable && !p.requiredOnly)
}

func orderJoins(p *plan) { p.eachTree(joinorder.New(p.simplifier.Env).Plan) }

// partition splits a list by a test, keeping the order.
func partition[Item any](items []Item, test func(Item) bool) (passed, failed []Item) {
	for _, item := range items {
		if test(item) {
			passed = append(passed, item)
		} else {
			failed = append(failed, item)
		}
	}
	return passed, failed
}

// keep returns the items that pass a test.
func keep[Item any](items []Item, test func(Item) bool) []Item {
	passed, _ := partition(items, test)
	return passed
}

func columnsOf(n logical.Node) logical.ColumnSet { return logical.SetOf(n.Columns()...) }

// isSimple reports whether computing an expression twice costs nothing.
func isSimple(e expr.Expr) bool { return len(e.Children()) == 0 && !expr.IsVolatile(e) }

// isVolatile reports whether a node's own expressions are.
func isVolatile(n logical.Node) bool {
	return slices.ContainsFunc(logical.Expressions(n), expr.IsVolatile)
}
