package bind

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	arrays "github.com/stagecut/stagecut/internal/function/array"
	"github.com/stagecut/stagecut/internal/function/cast"
	"github.com/stagecut/stagecut/internal/function/nested"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
)

// A created function is never called. Its body is bound in the place of each call, with the arguments for the
// parameters: as an expression if it is no more, and else as a subquery.

// callee is the function whose body a scope lies in.
type callee struct {
	*createdCall
	// reads are the columns that the arguments read, which are outer ones to the body.
	reads logical.ColumnSet
	// isCalled is false where a strict function is given a NULL.
	isCalled expr.Expr
}

// argument binds $n in a function's body.
func (s *scope) argument(node *ast.Param) expr.Expr {
	owner := s
	for owner != nil && owner.callee == nil {
		owner = owner.parent
	}
	if owner == nil || node.Number > len(owner.fields) {
		panic(errorAt(node, sqlerr.UndefinedParameter, "there is no parameter $%d", node.Number))
	}
	f := owner.fields[node.Number-1]
	return s.shown(f, s.read(owner, f, node), node)
}

// passed binds a call's arguments, and returns the scope in which the body sees them.
func (s *scope) passed(c *createdCall) *scope {
	inner := (&scope{binder: s.binder}).newBlock()
	inner.callee = &callee{createdCall: c, reads: logical.ColumnSet{}}
	named := &relation{name: c.Name}
	var given []expr.Expr
	for i, p := range c.params(ast.ParameterMode.IsInput) {
		size := s.size
		e := s.argumentFor(c, i, p)
		copies := s.share(term{e, c.call}, s.size-size)
		e = copies().e
		inner.callee.reads.Add(e)
		named.fields = append(named.fields, field{
			name: p.Name, relation: c.Name, column: expr.NewColumn(p.Name, e.Type()), value: copies,
		})
		if c.IsStrict {
			given = append(given, isNotNull(copies().e))
		}
	}
	inner.callee.isCalled, inner.names = expr.Conjoin(given), names{[]*relation{named}, named.fields}
	return inner
}

func (s *scope) argumentFor(c *createdCall, i int, p Parameter) (e expr.Expr) {
	to := s.parameterType(c, p.Type)
	converted := func(t term, to types.Type) expr.Expr {
		return s.convert(t, cast.Target(t.e.Type(), to), function.Implicit)
	}
	switch {
	case c.given[i] == nil:
		e = s.overRow(InDefault, c.Name, nil, nil).storedText(p.Default,
			storage.Column{Name: p.Name, Type: to.Type}, c.call)
	case c.gathers && p.Mode == ast.VariadicMode:
		e = listOf(mapped(c.given[i], func(arg ast.Expr) expr.Expr {
			return s.convert(s.expr(arg), to.Element(), function.Implicit)
		}))
	default:
		e = converted(s.expr(c.given[i][0]), to.Type)
	}
	return s.checked(c.call, e, to.domains)
}

// inBody runs work on a function's query, as stored text that sees the caller's tables.
func (s *scope) inBody(work func(*ast.Query)) {
	const costOfParsing = 50
	c := s.callee
	if slices.Contains(s.inlined, c.OID) {
		panic(unsupported(c.call, "a function that calls itself"))
	}
	s.repeat(c.call, costOfParsing)
	catalog, typing, inlined, foreign := s.Catalog, s.typing, s.inlined, s.foreign
	defer func() { s.Catalog, s.typing, s.inlined, s.foreign = catalog, typing, inlined, foreign }()
	// However the call was reached, the body's own names are looked up along the search path.
	s.Catalog, s.typing, s.inlined, s.foreign = c.Catalog, nil, append(slices.Clip(inlined), c.OID), len(inlined)
	s.elsewhere(c.call, func() {
		query, err := ParseBody(c.Body)
		check(c.call, err)
		again(s.binder, func() bool { work(query); return true })
	})
}

// ParseBody parses that of a function.
func ParseBody(text string) (*ast.Query, error) {
	statements, err := parse.Parse(text)
	if err != nil {
		return nil, err
	}
	if len(statements) == 1 {
		if query, ok := statements[0].(*ast.Query); ok && !query.With.HasChanges() && query.Locks == nil {
			return query, nil
		}
	}
	return nil, sqlerr.Unsupported("a function that is anything but one query, or that changes or locks rows,")
}

// inline binds a call outside FROM.
func (s *scope) inline(c *createdCall) (e expr.Expr) {
	if c.IsSet {
		return s.generated(c.call, func(before *prelude) logical.GenerateCall { return s.listed(c, before) })
	}
	inner := s.passed(c)
	inner.inBody(func(query *ast.Query) {
		if items := plainItems(query); items != nil {
			body := inner.newBlock()
			body.block.clause = clause{
				name: "a function", isStored: s.block.clause.isStored, prelude: s.block.clause.prelude,
			}
			e = body.returned(c, mapped(body.selectItems(items), func(item ast.SelectItem) term {
				return body.expr(item.Expr)
			}))
			return
		}
		if s.block.clause.isStored {
			panic(unsupported(c.call, "a function that is more than an expression in %s", s.block.clause.name))
		}
		first := inner.bodyRows(query, s)
		e = &logical.Subquery{Plan: &logical.Limit{Input: first.node, Count: 1}, Value: first.fields[0].column}
	})
	if !c.IsStrict {
		return e
	}
	return &expr.Case{Whens: []expr.When{{Condition: inner.callee.isCalled, Result: e}}, Else: expr.Null(e.Type())}
}

// plainItems returns the select list of a query that is nothing else and gives one row, or nil.
func plainItems(query *ast.Query) []ast.SelectItem {
	sel, ok := query.Body.(*ast.Select)
	if !ok || !sameTree(reflect.ValueOf(query), reflect.ValueOf(&ast.Query{Body: &ast.Select{Items: sel.Items}})) {
		return nil
	}
	for _, item := range sel.Items {
		if callsGenerator(item.Expr) || callsAggregate(item.Expr) {
			return nil
		}
	}
	return sel.Items
}

// bodyRows binds a body as a query of one column, which has what the function returns.
func (s *scope) bodyRows(query *ast.Query, caller *scope) result {
	s.step(query)
	body := s.branch(query)
	needAll(body.fields)
	if logical.IsVolatile(body.node) && caller.hasRows() {
		panic(unsupported(query, "a volatile query as the body of a function that is called for each row"))
	}
	terms := make([]term, len(body.fields))
	for i := range terms {
		terms[i] = body.value(i)
	}
	name := s.callee.Name
	if outputs := s.callee.params(ast.ParameterMode.IsOutput); len(outputs) == 1 {
		name = cmp.Or(outputs[0].Name, name)
	}
	item := assign(name, s.returned(s.callee.createdCall, terms))
	return result{node: extended(body.node, item), fields: fieldsOf([]*expr.Column{item.Column}), order: body.order}
}

// hasRows reports whether an expression here may be computed more than once.
func (s *scope) hasRows() bool {
	for ; s != nil; s = s.parent {
		if s.callee != nil || len(s.relations) > 0 {
			return true
		}
	}
	return false
}

// rowsOf binds a call that gives a set.
func (s *scope) rowsOf(c *createdCall) (r result) {
	inner := s.passed(c)
	inner.inBody(func(query *ast.Query) { r = inner.bodyRows(query, s) })
	r.node = filtered(r.node, inner.callee.isCalled)
	return r
}

// listed makes a generator of a call that gives a set, by collecting its rows in a list.
func (s *scope) listed(c *createdCall, before *prelude) logical.GenerateCall {
	r := s.rowsOf(c)
	value := r.fields[0].column
	if arrays.IsStacked(value.Of) {
		panic(unsupported(c.call, "a function that gives a set of arrays, except alone in FROM,"))
	}
	generated := s.unnesting(c.call, s.collected(c.call, r), before)
	generated.Output[0].Name = value.Name
	return generated
}

// returned makes what a function returns of the columns of its body.
func (s *scope) returned(c *createdCall, terms []term) expr.Expr {
	outputs, returns := c.params(ast.ParameterMode.IsOutput), c.Returns
	if len(outputs) == 1 {
		returns = outputs[0].Type
	}
	var to declared
	var fields []types.Field
	switch isOneRow := len(terms) == 1 && terms[0].e.Type().Record; {
	case len(outputs) > 1:
		to = s.outputRow(c, outputs)
	case !isRecord(parsedType(c.call, returns)):
		to = s.parameterType(c, returns)
	case isOneRow:
		return terms[0].e
	default:
		for i, t := range terms {
			fields = append(fields, types.Field{Name: fmt.Sprint("f", i+1), Type: s.typed(t).Type()})
		}
		to.Type = types.RecordOf(fields...)
	}
	mismatch := errorAt(c.call, sqlerr.InvalidFunctionDefinition,
		"return type mismatch in function declared to return %s", to.Name())
	fits := func(t term, to types.Type) bool {
		return function.CanCoerce(s.loosely(t).Type, to, function.Assignment)
	}
	if len(terms) == 1 && fits(terms[0], to.Type) &&
		(len(to.Fields()) != 1 || terms[0].e.Type().IsNested() || !to.Record) {
		return s.checked(c.call,
			s.convert(terms[0], cast.Target(terms[0].e.Type(), to.Type), function.Assignment), to.domains)
	}
	same := func(t term, f types.Field) bool { return fits(t, f.Type) }
	if !to.Record || !slices.EqualFunc(terms, to.Fields(), same) {
		panic(mismatch.WithDetail("Its query gives (%s).",
			strings.Join(mapped(terms, func(t term) string { return t.e.Type().Name() }), ", ")))
	}
	values := make([]expr.Expr, len(terms))
	for i, f := range to.Fields() {
		values[i] = s.convert(terms[i], f.Type, function.Assignment)
	}
	return s.checked(c.call, &expr.Call{Func: nested.Pack(to.Type), Args: values}, to.domains)
}

// outputRow returns the type of rows that a function's OUT parameters describe.
func (s *scope) outputRow(c *createdCall, outputs []Parameter) (row declared) {
	fields, domains := make([]types.Field, len(outputs)), &Domains{}
	for i, p := range outputs {
		d := s.parameterType(c, p.Type)
		fields[i] = types.Field{Name: cmp.Or(p.Name, fmt.Sprint("column", i+1)), Type: d.Type}
		if domains.Fields = append(domains.Fields, d.domains); d.domains != nil {
			row.domains = domains
		}
	}
	row.Type = types.RecordOf(fields...)
	return row
}
