package bind

import (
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
	if created := s.createdCall(call); created != nil {
		return s.inline(created)
	}
	_, needsWindow := windowFunctions[call.Name]
	switch {
	case call.Schema != "" && call.Schema != schemaOfFunction(call.Name):
		panic(undefinedFunction(call, s.callArguments(call)))
	case call.Over != nil:
		return s.windowCall(call)
	case needsWindow && call.WithinGroup:
		return s.hypothetical(call)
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
	case call.IgnoreNulls:
		what = "IGNORE NULLS"
	default:
		return
	}
	panic(errorAt(call, sqlerr.WrongObjectType, "%s specified, but %s is not an aggregate function", what, call.Name))
}

// clocks are the functions that take a precision, as in current_timestamp(0).
var clocks = []string{"current_timestamp", "current_time", "localtimestamp", "localtime"}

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
	case call.Name == "struct_pack" && count > 0:
		return s.structPack(call)
	case needsRowType(call):
		panic(errorAt(call, sqlerr.FeatureNotSupported, "could not determine row type for result of %s", call.Name).
			WithHint("Call the function in the FROM clause, with a column definition list."))
	case registry().IsGenerator(call.Name):
		return s.populated(call, s.generatorCall(call))
	case call.Variadic:
		return s.variadic(call)
	}
	return s.populated(call, s.scalarCall(call))
}

func (s *scope) scalarCall(call *ast.Call) expr.Expr {
	terms := s.callArguments(call)
	resolved, err := registry().Resolve(call.Name, mapped(terms, term.arg)...)
	if err != nil && len(terms) == 1 {
		// The name of a field is also a function that takes it, and that of a type one that casts to it.
		from := terms[0].e.Type()
		if i := slices.Index(fieldNames(from), call.Name); i >= 0 && from.Record {
			return fieldOf(terms[0].e, i)
		}
		if to, unknown := types.Lookup(call.Name); unknown == nil && !from.Record &&
			function.CanCoerce(from, to, function.Explicit) {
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

// callArguments binds a call's arguments.
func (s *scope) callArguments(call *ast.Call) []term {
	return mapped(positional(call, call.Args), func(node ast.Expr) term {
		if items, isWhole := s.wholeRow(node); isWhole && call.Name == "count" && !call.Distinct {
			// Counting a row need not read it.
			return term{s.unlessPadded(items, expr.True), node}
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
