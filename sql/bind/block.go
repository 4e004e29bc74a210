package bind

import (
	"fmt"
	"slices"

	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
)

// block is one level of a query. While its expressions are bound, it collects the
// calls in them that plan nodes compute: aggregates, windows and set-returning functions.
type block struct {
	// id is greater than that of every enclosing block.
	id     int
	clause clause
	// relations are all its FROM items so far, in sight or not.
	relations []*relation
	hints     []joinHint
	// inputOrder is the ORDER BY of a subquery that is the whole FROM clause.
	inputOrder     []expr.SortKey
	readsWorkTable bool
	// cell, if not nil, is the condition under which a row counts for the column of a PIVOT that is being bound.
	cell ast.Expr
	locking
	grouping
	windowing
}

// clause says what the part of a block that is being bound allows.
type clause struct {
	// name completes "... are not allowed in".
	name string
	// seesGroups is set after aggregation, where aggregates may be called.
	seesGroups    bool
	allowsWindows bool
	// isStored is set in an expression that the catalog keeps, which can have no subquery and no parameter.
	isStored bool
	// generators and prelude take what must be computed first. Either may be nil.
	generators *generators
	prelude    *prelude
}

// insideFilter names an aggregate's FILTER. That of a window function sees groups, yet may not aggregate.
const insideFilter = "FILTER"

func (c clause) allowsAggregates() bool { return c.seesGroups && c.name != insideFilter }

// newBlock returns the scope of a block inside s, with no names of its own.
func (s *scope) newBlock() *scope {
	s.blocks++
	return &scope{binder: s.binder, parent: s, block: &block{id: s.blocks}}
}

// in runs work in another clause of the block.
func (s *scope) in(c clause, work func()) {
	outer := s.block.clause
	s.block.clause = c
	work()
	s.block.clause = outer
}

// filter binds a WHERE or HAVING clause, which may be nil, over input.
func (s *scope) filter(input logical.Node, node ast.Expr, name string) logical.Node {
	if node == nil {
		return input
	}
	var before prelude
	var condition expr.Expr
	s.in(clause{name: name, prelude: &before}, func() { condition = s.condition(node, name) })
	return filtered(before.over(input), condition)
}

func filtered(input logical.Node, condition expr.Expr) logical.Node {
	if conditions := expr.Conjuncts(condition); len(conditions) > 0 {
		return &logical.Filter{Input: input, Conditions: conditions}
	}
	return input
}

// oneRow is the input of a SELECT without FROM.
func oneRow() logical.Node { return &logical.Values{Rows: [][]expr.Expr{nil}} }

// extended adds columns to those of input.
func extended(input logical.Node, items ...expr.Assignment) logical.Node {
	if len(items) == 0 {
		return input
	}
	return &logical.Project{Input: input, Items: append(expr.Keep(input.Columns()), items...)}
}

// assign gives an expression a new column.
func assign(name string, e expr.Expr) expr.Assignment {
	return expr.Assignment{Column: expr.NewColumn(name, e.Type()), Expr: e}
}

// label names a column in EXPLAIN by what it computes, unless that is too long to read.
func label(computes fmt.Stringer, otherwise string) string {
	const limit = 100
	if text := computes.String(); len(text) <= limit {
		return text
	}
	return otherwise
}

// prelude is the columns to compute before the node that reads them. Each may read earlier ones.
type prelude []expr.Assignment

// add returns a new column that holds e.
func (p *prelude) add(e expr.Expr) *expr.Column { return p.addAs(label(e, "expression"), e) }

func (p *prelude) addAs(name string, e expr.Expr) *expr.Column {
	item := assign(name, e)
	*p = append(*p, item)
	return item.Column
}

// column returns a column that holds e, adding one only if it must.
func (s *scope) column(p *prelude, e expr.Expr) *expr.Column {
	if column, ok := e.(*expr.Column); ok && !s.isOuter(column) {
		return column
	}
	for _, item := range *p {
		if expr.Equal(item.Expr, e) && !expr.IsVolatile(e) {
			return item.Column
		}
	}
	return p.add(e)
}

// isOuter reports whether a column belongs to an enclosing block.
func (s *scope) isOuter(column *expr.Column) bool {
	for outer := s.parent; outer != nil; outer = outer.parent {
		if outer.callee != nil && outer.callee.reads[column] {
			return true
		}
		if outer.block != nil && outer.block != s.block && (outer.offers(column) || outer.block.computes(column)) {
			return true
		}
	}
	return false
}

func (n names) offers(column *expr.Column) bool {
	is := func(f field) bool { return f.column == column }
	return slices.ContainsFunc(n.fields, is) ||
		slices.ContainsFunc(n.relations, func(r *relation) bool { return slices.ContainsFunc(r.fields, is) })
}

// withoutSubquery moves e into the prelude if it has a subquery, which few nodes can compute.
func (p *prelude) withoutSubquery(e expr.Expr) expr.Expr {
	if e != nil && hasSubquery(e) {
		return p.addAs("subquery", e)
	}
	return e
}

func hasSubquery(e expr.Expr) bool {
	return expr.Any(e, func(e expr.Expr) bool { _, ok := e.(*logical.Subquery); return ok })
}

func (p prelude) over(input logical.Node) logical.Node {
	start, levels, pending := 0, 0, logical.ColumnSet{}
	for i, item := range p {
		// A subquery's plan can read earlier items too, unseen by Columns.
		if hasSubquery(item.Expr) || pending.Touches(item.Expr) {
			if levels++; levels > logical.MaxSubqueries {
				panic(logical.ErrTooManySubqueries)
			}
			input, start, pending = extended(input, p[start:i]...), i, logical.ColumnSet{}
		}
		pending[item.Column] = true
	}
	return extended(input, p[start:]...)
}

// split parts the items that need none of the late columns from the rest, which it adds to those.
func (p prelude) split(late logical.ColumnSet) (early, rest prelude) {
	for _, item := range p {
		if late.Touches(item.Expr) {
			rest, late[item.Column] = append(rest, item), true
		} else {
			early = append(early, item)
		}
	}
	return early, rest
}

func readsAny(e expr.Expr, columns []*expr.Column) bool {
	return slices.ContainsFunc(expr.Columns(e), func(c *expr.Column) bool { return slices.Contains(columns, c) })
}

// generator is a call of a set-returning function outside FROM.
type generator struct {
	logical.GenerateCall
	at     ast.Node
	before prelude
	// level is how deeply other calls nest in its arguments. The calls of one level run in step.
	level int
}

type generators []generator

// generatorCall binds a set-returning function in a select list, and returns its column.
func (s *scope) generatorCall(call *ast.Call) expr.Expr {
	return s.generated(call, func(before *prelude) logical.GenerateCall { return s.generate(call, call.Args, before) })
}

// generated has the block run what bind makes of a call.
func (s *scope) generated(call *ast.Call, bind func(before *prelude) logical.GenerateCall) expr.Expr {
	c := s.block.clause
	if c.name == insideAggregate || c.name == insideWindow {
		panic(errorAt(call, sqlerr.FeatureNotSupported, "%s cannot contain set-returning function calls", c.name))
	}
	if c.generators == nil {
		panic(errorAt(call, sqlerr.FeatureNotSupported, "set-returning functions are not allowed in %s", c.name))
	}
	bound := generator{at: call}
	c.prelude = &bound.before
	s.in(c, func() { bound.GenerateCall = bind(&bound.before) })
	reads := expr.Conjoin(append(expr.Sources(bound.before), bound.Args...))
	for _, other := range *c.generators {
		if other.Func.Name == bound.Func.Name && slices.EqualFunc(other.Args, bound.Args, expr.Equal) {
			return record(other.Output)
		}
		if readsAny(reads, other.Output) {
			bound.level = max(bound.level, other.level+1)
		}
	}
	*c.generators = append(*c.generators, bound)
	return record(bound.Output)
}

// generate resolves a set-returning function for some arguments.
func (s *scope) generate(call *ast.Call, nodes []ast.Expr, before *prelude) logical.GenerateCall {
	if call.Variadic {
		panic(unsupported(call, "VARIADIC in a call of %s", call.Name))
	}
	terms := mapped(positional(call, nodes), s.expr)
	return s.generating(call, call.Name, terms, before)
}

func (s *scope) generating(at ast.Node, name string, terms []term, before *prelude) logical.GenerateCall {
	f := s.resolve(at, name, terms).Generator
	bound := logical.GenerateCall{Func: f, Args: mapped(s.arguments(terms, f.Args), before.withoutSubquery)}
	for i, name := range f.Columns {
		bound.Output = append(bound.Output, expr.NewColumn(name, f.Results[i]))
	}
	return bound
}

func (g generators) outputs() logical.ColumnSet {
	return logical.SetOf(slices.Concat(mapped(g, func(call generator) []*expr.Column { return call.Output })...)...)
}

func (g generators) over(input logical.Node) logical.Node {
	for level := 0; ; level++ {
		var calls []logical.GenerateCall
		for _, call := range g {
			if call.level == level {
				input, calls = call.before.over(input), append(calls, call.GenerateCall)
			}
		}
		if calls == nil {
			return input
		}
		input = &logical.Generate{Input: input, Calls: calls}
	}
}
