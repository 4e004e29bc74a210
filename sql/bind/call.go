package bind

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

var registry = builtin.Registry

// jsonOfRows lists the functions that take a row as a JSON object.
var jsonOfRows = []string{
	"to_json", "to_jsonb", "json_agg", "jsonb_agg", "json_object_agg", "jsonb_object_agg",
	"json_build_object", "jsonb_build_object", "json_build_array", "jsonb_build_array",
}

func (b *binder) resolve(at ast.Node, name string, terms []term) function.Resolved {
	resolved, err := registry().Resolve(name, mapped(terms, term.arg)...)
	check(at, err)
	return resolved
}

// apply calls a scalar function, or an operator other than a comparison.
func (b *binder) apply(at ast.Node, name string, terms ...term) expr.Expr {
	return b.callOf(b.resolve(at, name, terms).Scalar, terms...)
}

func (b *binder) callOf(f *function.Scalar, terms ...term) expr.Expr {
	return &expr.Call{Func: f, Args: b.arguments(terms, f.Args)}
}

func undefinedFunction(call *ast.Call, terms []term) *sqlerr.Error {
	name := call.Name
	if call.Schema != "" {
		name = call.Schema + "." + name
	}
	names := mapped(terms, func(t term) string { return t.e.Type().Name() })
	return errorAt(call, sqlerr.UndefinedFunction, "function %s(%s) does not exist", name, strings.Join(names, ", ")).
		WithHint("No function matches the given name and argument types. You might need to add explicit type casts.")
}

func (s *scope) call(call *ast.Call) expr.Expr {
	_, needsWindow := windowFunctions[call.Name]
	switch {
	case call.Schema != "" && call.Schema != schemaOfFunction(call.Name):
		panic(undefinedFunction(call, s.callArguments(call)))
	case call.Over != nil:
		return s.windowCall(call)
	case needsWindow && call.WithinGroup:
		panic(unsupported(call, "the hypothetical-set aggregate %s", call.Name))
	case needsWindow:
		panic(errorAt(call, sqlerr.WrongObjectType, "window function %s requires an OVER clause", call.Name))
	case registry().IsAggregate(call.Name):
		return s.aggregateCall(call)
	}
	e := s.plainCall(call)
	checkPlainCall(call)
	return e
}

func schemaOfFunction(name string) string {
	if strings.HasPrefix(name, "_pg_") {
		return "information_schema"
	}
	return "pg_catalog"
}

// checkPlainCall refuses what only an aggregate can have.
func checkPlainCall(call *ast.Call) {
	var what string
	switch {
	case call.Star:
		what = call.Name + "(*)"
	case call.Distinct:
		what = "DISTINCT"
	case call.WithinGroup:
		what = "WITHIN GROUP"
	case len(call.OrderBy) > 0:
		what = "ORDER BY"
	case call.Filter != nil:
		what = "FILTER"
	default:
		return
	}
	panic(errorAt(call, sqlerr.WrongObjectType, "%s specified, but %s is not an aggregate function", what, call.Name))
}

// clocks are the functions that take a precision, as in current_timestamp(0).
var clocks = []string{"current_timestamp", "localtimestamp", "localtime"}

// plainCall binds a call that is neither an aggregate nor a window function.
func (s *scope) plainCall(call *ast.Call) expr.Expr {
	switch count := len(call.Args); {
	case call.Name == "coalesce" && count > 0:
		var terms []term
		s.withoutGenerators("COALESCE", func() { terms = mapped(call.Args, s.expr) })
		return &expr.Coalesce{Args: s.unified("COALESCE", terms)}
	case (call.Name == "greatest" || call.Name == "least") && count > 0:
		terms := mapped(call.Args, s.expr)
		s.commonType(strings.ToUpper(call.Name), terms)
		return s.apply(call, call.Name, terms...)
	case call.Name == "nullif" && count == 2:
		return s.nullIf(call)
	case call.Name == "grouping" && count > 0:
		return s.groupingCall(call)
	case call.Name == "pg_typeof" && count == 1:
		t := s.expr(call.Args[0]).e.Type()
		return &expr.Constant{
			Value: types.Value{Bytes: string(types.AppendReg(nil, t.OID(), t.Name()))}, Of: types.Of(types.RegType),
		}
	case slices.Contains(clocks, call.Name) && count == 1:
		now := s.apply(call, call.Name)
		to, err := types.Lookup(now.Type().Kind.CatalogName(), int(s.evaluate(s.count(call.Args[0], call.Name)).Int))
		check(call, err)
		return s.convert(term{now, call}, to, function.Explicit)
	case call.Name == "row_to_json":
		if count == 1 {
			if object, ok := s.rowAsJSON(call.Args[0]); ok {
				return object
			}
		}
		panic(undefinedFunction(call, s.callArguments(call)))
	case registry().IsGenerator(call.Name):
		return s.generatorCall(call)
	}
	terms := s.callArguments(call)
	resolved, err := registry().Resolve(call.Name, mapped(terms, term.arg)...)
	if err != nil && len(terms) == 1 {
		// The name of a type is also a function that casts to it.
		if to, unknown := types.Lookup(call.Name); unknown == nil &&
			function.CanCoerce(terms[0].e.Type(), to, function.Explicit) {
			return s.explicit(terms[0], to, call)
		}
	}
	check(call, err)
	varies := func(t term) bool { return isConstant(t.e) && expr.VariesByRun(t.e) }
	s.refuseIfGeneric(resolved.Scalar.Has(function.TypedByValue) && slices.ContainsFunc(terms, varies))
	return s.callOf(resolved.Scalar, terms...)
}

func (s *scope) nullIf(call *ast.Call) expr.Expr {
	value := s.shared(call.Args[0])
	equal := s.operator("=", call, value(), s.expr(call.Args[1])).(*expr.Compare)
	// The result has the type that PostgreSQL's = operator takes on its left.
	result, compared := value(), equal.Left.Type()
	if own := result.e.Type(); own.Kind == types.Unknown || own.IsInteger() && !compared.IsInteger() ||
		own.Kind == types.Numeric && compared.IsFloat() {
		if compared.Kind == types.Numeric {
			compared = s.exactNumeric(result)
		}
		result.e = s.convert(result, compared, function.Implicit)
	} else if own.Kind == types.Varchar {
		result.e = s.convert(result, textType, function.Implicit)
	}
	return &expr.Case{Whens: []expr.When{{Condition: equal, Result: expr.Null(result.e.Type())}}, Else: result.e}
}

// namedParameters lists the parameters of functions that take arguments by name. Each is 0 by default.
var namedParameters = map[string][]string{
	"make_interval": {"years", "months", "weeks", "days", "hours", "mins", "secs"},
}

// positional returns a call's arguments with the named ones in their places.
func positional(call *ast.Call) []ast.Expr {
	parameters := namedParameters[call.Name]
	first := slices.IndexFunc(call.Args, func(arg ast.Expr) bool { _, ok := arg.(*ast.NamedArg); return ok })
	if parameters == nil || first < 0 || first >= len(parameters) {
		return call.Args
	}
	zero := &ast.Literal{Pos: call.Pos, Kind: ast.Integer, Text: "0"}
	args := slices.Repeat([]ast.Expr{zero}, len(parameters))
	copy(args, call.Args[:first])
	for _, arg := range call.Args[first:] {
		named, ok := arg.(*ast.NamedArg)
		if !ok {
			panic(errorAt(leftmost(arg), sqlerr.SyntaxError, "positional argument cannot follow named argument"))
		}
		switch i := slices.Index(parameters, named.Name); {
		case i < 0:
			panic(errorAt(named, sqlerr.UndefinedFunction, "function %s has no parameter %q", call.Name, named.Name).
				WithHint("Its parameters are %s.", strings.Join(parameters, ", ")))
		case args[i] != zero:
			panic(errorAt(named, sqlerr.SyntaxError, "argument name %q used more than once", named.Name))
		default:
			args[i] = named.Value
		}
	}
	return args
}

// callArguments binds a call's arguments, among which a few functions allow rows.
func (s *scope) callArguments(call *ast.Call) []term {
	return mapped(positional(call), func(node ast.Expr) term {
		switch {
		case slices.Contains(jsonOfRows, call.Name):
			if object, ok := s.rowAsJSON(node); ok {
				return term{object, node}
			}
		case call.Name == "count":
			if row, ok := s.countedRow(call, node); ok {
				return term{row, node}
			}
		}
		t := s.expr(node)
		// The type of a result can depend on an integer's value, as that of round does.
		if t.e.Type().IsInteger() && isConstant(t.e) && (!s.Generic || !expr.VariesByRun(t.e)) {
			if value, err := expr.Evaluate(t.e, s.Env); err == nil {
				t.e = &expr.Constant{Value: value, Of: t.e.Type()}
			}
		}
		return t
	})
}

// unlessPadded gives NULL in place of e, which stands for a whole row, where an outer join has padded that row.
func (s *scope) unlessPadded(row []ast.SelectItem, e expr.Expr) expr.Expr {
	if len(row) == 0 {
		return e
	}
	ref, ok := row[0].Expr.(*fieldRef)
	if !ok {
		return e
	}
	owner, r := s.relation(ref.Qualifier, ref)
	if s.readsPaddedRow = s.readsPaddedRow || r.padded; r.present == nil {
		return e
	}
	present := s.read(owner, field{name: "*", relation: r.name, column: r.present}, ref)
	return &expr.Case{Whens: []expr.When{{Condition: present, Result: e}}, Else: expr.Null(e.Type())}
}

// rowAsJSON makes a JSON object of a row, if node is one.
func (s *scope) rowAsJSON(node ast.Expr) (expr.Expr, bool) {
	items, whole := s.wholeRow(node)
	if row, ok := node.(*ast.Row); ok {
		for i, field := range row.Fields {
			items = append(items, ast.SelectItem{Expr: field, Alias: fmt.Sprint("f", i+1)})
		}
	} else if !whole {
		return nil, false
	}
	var terms []term
	for _, item := range items {
		value := term{at: item.Expr}
		if object, nested := s.rowAsJSON(item.Expr); nested {
			value.e = object
		} else {
			value = s.expr(item.Expr)
		}
		terms = append(terms, term{text(item.Alias), node}, value)
	}
	return s.unlessPadded(items, s.apply(node, "row_to_json", terms...)), true
}

// countedRow returns a value that count can take in place of a row, if node is one.
func (s *scope) countedRow(call *ast.Call, node ast.Expr) (expr.Expr, bool) {
	items, whole := s.wholeRow(node)
	if !whole && !isRow(node) {
		return nil, false
	}
	fields := mapped(s.rowFields(node), s.expr)
	if !call.Distinct {
		return s.unlessPadded(items, expr.True), true
	}
	// Rows are equal when their JSON is, provided that each field has one text for equal values.
	for i, field := range fields {
		switch t := field.e.Type(); {
		case t.IsFloat():
			fields[i].e = s.apply(node, "+", field, term{&expr.Constant{Of: t}, node})
		case t.Kind == types.Interval, t.Kind == types.JSONB, t.Kind == types.Array, isJSON(t):
			panic(unsupported(field.at, "DISTINCT over a row with a field of type %s", t.Name()))
		}
	}
	return s.unlessPadded(items,
		s.convert(term{s.apply(node, "json_build_array", fields...), node}, textType, function.Explicit)), true
}
