package bind

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// insideAggregate names the clause of an aggregate's arguments.
const insideAggregate = "aggregate function calls"

// orderedSet lists the aggregates that take their values from WITHIN GROUP.
var orderedSet = []string{"percentile_cont", "percentile_disc", "mode"}

// aggregateCall binds an aggregate and returns its column.
func (s *scope) aggregateCall(call *ast.Call) expr.Expr {
	s.step(call)
	if cell := s.block.cell; cell != nil {
		call = withFilter(call, cell)
	}
	g := &s.block.grouping
	mark, helpers := len(s.references), len(g.aggregateInputs)
	var bound logical.AggregateCall
	var order []term
	s.in(clause{name: insideAggregate, prelude: &g.aggregateInputs}, func() {
		order = mapped(call.OrderBy, func(key ast.SortKey) term { return s.expr(key.Expr) })
		aggregated := s.innermostRead(mark)
		bound = s.aggregateFunction(call, order)
		if owner := s.innermostRead(mark); call.WithinGroup && call.Filter == nil && aggregated != nil &&
			aggregated.block != owner.block {
			panic(errorAt(call, sqlerr.GroupingError,
				"outer-level aggregate cannot contain a lower-level variable in its direct arguments"))
		}
	})
	if owner := s.innermostRead(mark); owner != nil && owner.block != s.block {
		// It reads only an enclosing query's columns, so it aggregates that query's rows.
		s.references, g.aggregateInputs = s.references[:mark], g.aggregateInputs[:helpers]
		return again(s.binder, func() expr.Expr { return owner.aggregateCall(call) })
	}
	switch c := s.block.clause; {
	case c.name == insideAggregate:
		panic(errorAt(call, sqlerr.GroupingError, "aggregate function calls cannot be nested"))
	case !c.allowsAggregates():
		panic(errorAt(call, sqlerr.GroupingError, "aggregate functions are not allowed in %s", c.name))
	}
	s.orderAggregate(call, &bound, order)
	bound.Args = mapped(bound.Args, g.aggregateInputs.withoutSubquery)
	bound.Filter = g.aggregateInputs.withoutSubquery(bound.Filter)
	for _, other := range g.calls {
		if sameAggregate(other, bound) {
			return other.Column
		}
	}
	bound.Column = expr.NewColumn(label(bound, call.Name+"(...)"), bound.Func.Result)
	g.calls = append(g.calls, bound)
	return bound.Column
}

// withFilter returns an aggregate's call for only the rows that also meet a condition.
func withFilter(call *ast.Call, condition ast.Expr) *ast.Call {
	filtered := *call
	if filtered.Filter = condition; call.Filter != nil {
		filtered.Filter = allOf(call.Pos, condition, call.Filter)
	}
	return &filtered
}

// innermostRead returns the innermost scope, of s and those around it, that was read since mark.
func (s *scope) innermostRead(mark int) (owner *scope) {
	for _, ref := range s.references[mark:] {
		id := ref.owner.block.id
		if ref.workTable == nil && ref.owner.callee == nil && id <= s.block.id &&
			(owner == nil || id > owner.block.id) {
			owner = ref.owner
		}
	}
	return owner
}

// aggregateFunction binds the function, arguments and FILTER of an aggregate, with or without a window.
func (s *scope) aggregateFunction(call *ast.Call, order []term) logical.AggregateCall {
	switch needsOrder := slices.Contains(orderedSet, call.Name); {
	case needsOrder && !call.WithinGroup:
		panic(errorAt(call, sqlerr.WrongObjectType, "WITHIN GROUP is required for ordered-set aggregate %s", call.Name))
	case call.WithinGroup && !needsOrder:
		panic(errorAt(call, sqlerr.WrongObjectType,
			"%s is not an ordered-set aggregate, so it cannot have WITHIN GROUP", call.Name))
	}
	if call.Variadic || call.IgnoreNulls {
		panic(unsupported(call, "VARIADIC or IGNORE NULLS in an aggregate"))
	}
	mark := len(s.references)
	terms := s.callArguments(call)
	if call.WithinGroup {
		for _, ref := range s.references[mark:] {
			if ref.owner.block == s.block && s.block.keyIndex(ref.field.column) < 0 {
				panic(ungroupedColumn(ref).
					WithDetail("Direct arguments of an ordered-set aggregate must use only grouped columns."))
			}
		}
		terms = slices.Concat(order, terms)
	}
	f := s.resolve(call, call.Name, terms).Aggregate
	if len(terms) == 0 && !call.Star {
		panic(errorAt(call, sqlerr.WrongObjectType,
			"%s(*) must be used to call a parameterless aggregate function", call.Name))
	}
	bound := logical.AggregateCall{Func: f, Args: s.arguments(terms, f.Args), Distinct: call.Distinct}
	if call.Distinct {
		for i, arg := range bound.Args {
			needsEquality(terms[i].at, arg.Type())
		}
	}
	for i, key := range order {
		// A subquery is bound differently each time, so it is known by its text.
		written := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { return sameSyntax(arg, call.OrderBy[i].Expr) })
		if call.Distinct && written >= 0 {
			order[i] = terms[written]
		} else if call.Distinct && !slices.ContainsFunc(terms, func(arg term) bool { return sameTerm(arg, key) }) {
			panic(errorAt(key.at, sqlerr.InvalidColumnReference,
				"in an aggregate with DISTINCT, ORDER BY expressions must appear in argument list"))
		}
	}
	if call.Filter != nil {
		filter := clause{name: insideFilter, seesGroups: s.block.clause.seesGroups, prelude: s.block.clause.prelude}
		s.in(filter, func() { bound.Filter = s.condition(call.Filter, "FILTER") })
		if call.Distinct || len(order) > 0 || call.Over != nil {
			s.guardInputs(&bound, order, call.WithinGroup)
		}
	}
	return bound
}

// guardInputs keeps inputs that are computed ahead of an aggregate from failing on rows that its FILTER removes.
func (s *scope) guardInputs(bound *logical.AggregateCall, order []term, withinGroup bool) {
	guarded := func(e expr.Expr) expr.Expr {
		if isConstant(e) || !expr.CanFail(e) && !hasSubquery(e) {
			return e
		}
		bound.Filter = s.column(s.block.clause.prelude, bound.Filter)
		return &expr.Case{Whens: []expr.When{{Condition: bound.Filter, Result: e}}, Else: expr.Null(e.Type())}
	}
	for i := range bound.Args {
		if !withinGroup || i < len(order) {
			bound.Args[i] = guarded(bound.Args[i])
		}
	}
	for i := range order {
		order[i].e = guarded(order[i].e)
	}
}

// orderAggregate sets the order in which an aggregate gets its rows.
func (s *scope) orderAggregate(call *ast.Call, bound *logical.AggregateCall, order []term) {
	inputs := &s.block.aggregateInputs
	for i, key := range call.OrderBy {
		e := s.typed(order[i])
		column := s.column(inputs, e)
		// The argument reads the same column, so that a volatile one is sorted by its own value.
		for j := range bound.Args {
			bound.Args[j] = expr.Rewrite(bound.Args[j], func(part expr.Expr) expr.Expr {
				if !isConstant(e) && expr.Equal(part, e) {
					return column
				}
				return part
			})
		}
		bound.OrderBy = append(bound.OrderBy, sortKey(key, column))
	}
	// PostgreSQL's users rely on these orders, which follow from how it runs such calls.
	switch {
	case len(order) > 0 || !strings.HasSuffix(call.Name, "_agg"):
	case call.Distinct:
		first := s.column(inputs, bound.Args[0])
		bound.Args[0], bound.OrderBy = first, []expr.SortKey{{Column: first}}
	default:
		bound.OrderBy = s.block.inputOrder
	}
}

func sameAggregate(a, b logical.AggregateCall) bool {
	return a.Func.Name == b.Func.Name && a.Distinct == b.Distinct && slices.Equal(a.OrderBy, b.OrderBy) &&
		slices.EqualFunc(a.Args, b.Args, expr.Equal) && !slices.ContainsFunc(a.Args, expr.IsVolatile) &&
		(a.Filter == b.Filter || a.Filter != nil && b.Filter != nil && expr.Equal(a.Filter, b.Filter))
}
