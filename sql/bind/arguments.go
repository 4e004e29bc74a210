package bind

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind/variadic"
	"github.com/stagecut/stagecut/sql/parse"
)

// namedParameters lists the parameters of the built-in functions that take arguments by name, each with any default.
var namedParameters = map[string]string{
	"make_interval":    "years=0 months=0 weeks=0 days=0 hours=0 mins=0 secs=0",
	"make_date":        "year month day",
	"make_time":        "hour min sec",
	"make_timestamp":   "year month mday hour min sec",
	"make_timestamptz": "year month mday hour min sec timezone",
	"parse_ident":      "str strict=true",
	"jsonb_set":        "jsonb_in path replacement create_if_missing=true",
	"jsonb_set_lax":    "jsonb_in path replacement create_if_missing=true null_value_treatment='use_json_null'",
	"jsonb_insert":     "jsonb_in path replacement insert_after=false",
}

func parametersOf(name string) []string {
	_, rest, _ := strings.Cut(name, "_")
	switch isJSON := strings.HasPrefix(name, "json"); {
	case strings.HasPrefix(name, "jsonb_path_"):
		return strings.Fields("target path vars='{}' silent=false")
	case isJSON && (strings.HasPrefix(rest, "each") || strings.HasPrefix(rest, "array_elements")):
		return []string{"from_json"}
	}
	return strings.Fields(namedParameters[name])
}

func isNamed(arg ast.Expr) bool {
	_, ok := arg.(*ast.NamedArg)
	return ok
}

// checkNamed fails unless a call's named arguments come last, and differ.
func checkNamed(args []ast.Expr) {
	var names []string
	for _, arg := range args {
		switch named, ok := arg.(*ast.NamedArg); {
		case !ok && names != nil:
			panic(errorAt(leftmost(arg), sqlerr.SyntaxError, "positional argument cannot follow named argument"))
		case ok && slices.Contains(names, named.Name):
			panic(errorAt(named, sqlerr.SyntaxError, "argument name %q used more than once", named.Name))
		case ok:
			names = append(names, named.Name)
		}
	}
}

// positional returns the arguments of a built-in function with the named ones in their places.
func positional(call *ast.Call, written []ast.Expr) []ast.Expr {
	first := slices.IndexFunc(written, isNamed)
	if first < 0 {
		return written
	}
	checkNamed(written)
	parameters := parametersOf(call.Name)
	names := mapped(parameters, func(p string) string { return strings.Split(p, "=")[0] })
	args := slices.Clone(written[:first])
	for _, arg := range written[first:] {
		named := arg.(*ast.NamedArg)
		i := slices.Index(names, named.Name)
		if i < first {
			missing := errorAt(named, sqlerr.UndefinedFunction,
				"function %s has no parameter %q that is yet to be given",
				call.Name, named.Name)
			if names != nil {
				missing = missing.WithHint("Its parameters are %s.", strings.Join(names, ", "))
			}
			panic(missing)
		}
		args = append(args, make([]ast.Expr, max(i+1-len(args), 0))...)
		args[i] = named.Value
	}
	for i, parameter := range parameters {
		_, value, hasDefault := strings.Cut(parameter, "=")
		switch {
		case i < len(args) && args[i] != nil, i >= len(args) && !hasDefault:
		case !hasDefault:
			panic(errorAt(call, sqlerr.UndefinedFunction, "function %s needs an argument for %q", call.Name, names[i]))
		default:
			args = append(args, make([]ast.Expr, max(i+1-len(args), 0))...)
			args[i], _ = parse.ParseExpr(value) // It is a literal.
		}
	}
	return args
}

// pathOperators take as an array what some variadic functions take one by one.
var pathOperators = map[string]string{
	"json_extract_path": "#>", "jsonb_extract_path": "#>", "json_extract_path_text": "#>>",
	"jsonb_extract_path_text": "#>>",
}

// variadic binds a call of a built-in function whose last arguments are the elements of an array.
func (s *scope) variadic(call *ast.Call) expr.Expr {
	terms := s.callArguments(call)
	fixed, array := terms[:len(terms)-1], terms[len(terms)-1]
	if operator := pathOperators[call.Name]; operator != "" && len(fixed) == 1 {
		of, _ := types.Lookup(strings.Split(call.Name, "_")[0])
		if function.CanCoerce(fixed[0].e.Type(), of, function.Implicit) {
			return s.apply(call, operator, term{s.convert(fixed[0], of, function.Implicit), fixed[0].at}, array)
		}
	}
	if !slices.ContainsFunc(registry().Overloads(), func(o function.Overload) bool {
		return o.Name == call.Name && o.Variadic && len(o.Params) == len(terms)
	}) {
		panic(undefinedFunction(call, terms))
	}
	if array.e.Type().Kind != types.Array {
		panic(errorAt(array.at, sqlerr.DatatypeMismatch, "VARIADIC argument must be an array"))
	}
	args := mapped(terms, s.typed)
	f, err := variadic.Call(registry(), call.Name, expr.Types(args))
	check(call, err)
	return &expr.Call{Func: f, Args: args}
}
