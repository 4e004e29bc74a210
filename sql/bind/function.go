package bind

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
)

// Function is one that CREATE FUNCTION has made. Its SQL names created types with their schemas.
type Function struct {
	OID  uint32
	Name string
	// Params include the columns that it gives.
	Params []Parameter
	// Returns is empty if those say what it gives.
	Returns         string
	IsSet, IsStrict bool
	Body            string
	// Catalog finds the tables that the body names.
	Catalog Catalog
}

// Parameter is one of a function. Name and Default may be empty.
type Parameter struct {
	Name          string
	Mode          ast.ParameterMode
	Type, Default string
}

func (f *Function) params(test func(ast.ParameterMode) bool) []Parameter {
	return slices.DeleteFunc(slices.Clone(f.Params), func(p Parameter) bool { return !test(p.Mode) })
}

// polymorphicTypes says of each whether it is an array.
var polymorphicTypes = map[string]bool{
	"anyelement": false, "anynonarray": false, "anyenum": false, "anycompatible": false, "anycompatiblenonarray": false,
	"anyarray": true, "anycompatiblearray": true,
}

func isPolymorphic(name *ast.TypeName) bool {
	_, found := polymorphicTypes[name.Name]
	return found && name.Schema == ""
}

// createdCall is a call of a created function, whose arguments have found their parameters but are not yet bound.
type createdCall struct {
	*Function
	call *ast.Call
	// given has the arguments of each input parameter: none for its default, and any number if it is variadic.
	given [][]ast.Expr
	// gathers says that the last parameter takes an array of its arguments.
	gathers bool
	// element is what the polymorphic types stand for.
	element types.Type
	// wanted has the type for each argument, in the order written.
	wanted []types.Type
}

// createdCall returns nil unless a created function suits a call better than any that is built in.
func (s *scope) createdCall(call *ast.Call) *createdCall {
	// Stored text names such a function with its schema, so that none made later can take another's place.
	if s.Objects == nil || call.Schema == "pg_catalog" || call.Schema == "" && s.foreign > len(s.inlined) {
		return nil
	}
	functions, err := s.Objects.Functions(call.Schema, call.Name)
	if check(call, err); functions == nil {
		return nil
	}
	s.refuseIfGeneric(true)
	checkNamed(call.Args)
	terms := mapped(call.Args, func(arg ast.Expr) term { return s.onTrial(valueOf(arg)) })
	args := mapped(terms, s.loosely)
	var calls []*createdCall
	for _, f := range functions {
		if c := s.matched(f, call, args); c != nil {
			calls = append(calls, c)
		}
	}
	slices.SortStableFunc(calls, func(a, b *createdCall) int {
		return vector.Count(a.isGeneral()) - vector.Count(b.isGeneral())
	})
	best := function.Choose(mapped(calls, func(c *createdCall) []types.Type { return c.wanted }), args)
	isExact := func(params []types.Type) bool {
		same := func(p types.Type, arg function.Arg) bool { return p.OID() == arg.Type.OID() }
		return slices.EqualFunc(params, args, same)
	}
	if builtIn, err := registry().Resolve(call.Name, mapped(terms, term.arg)...); call.Schema == "" && err == nil &&
		(len(best) == 0 || builtIn.Scalar == nil || isExact(builtIn.Scalar.Args) || !isExact(calls[best[0]].wanted)) {
		return nil
	}
	switch {
	case len(best) == 0:
		return nil
	case len(best) > 1 && calls[best[0]].rivals(calls[best[1]]):
		panic(errorAt(call, sqlerr.AmbiguousFunction, "function %s is not unique", call.Name).
			WithHint("Could not choose a best candidate function. You might need to add explicit type casts."))
	case call.Over != nil:
		panic(errorAt(call, sqlerr.WrongObjectType,
			"OVER specified, but %s is not a window function nor an aggregate function", call.Name))
	}
	checkPlainCall(call)
	s.hideFromPrinting()
	chosen := calls[best[0]]
	s.mention(Mention{At: call, Parts: 1 + vector.Count(call.Schema != ""), Function: chosen.OID})
	return chosen
}

// rivals reports whether a call that suits as well as this one, and comes later, is as good a choice. One with the
// same parameters lies in a later schema, and is hidden.
func (c *createdCall) rivals(other *createdCall) bool {
	sameType := func(a, b Parameter) bool { return a.Type == b.Type }
	return !slices.EqualFunc(c.params(ast.ParameterMode.IsInput), other.params(ast.ParameterMode.IsInput), sameType) &&
		c.isGeneral() == other.isGeneral()
}

// isGeneral reports whether the function is one that gives way to another with just these parameters.
func (c *createdCall) isGeneral() bool { return c.gathers || c.element.Kind != types.Unknown }

func valueOf(arg ast.Expr) ast.Expr {
	if named, ok := arg.(*ast.NamedArg); ok {
		return named.Value
	}
	return arg
}

// matched gives a call's arguments to a function's parameters, or returns nil if they do not fit.
func (s *scope) matched(f *Function, call *ast.Call, args []function.Arg) *createdCall {
	inputs := f.params(ast.ParameterMode.IsInput)
	last := len(inputs) - 1
	c := &createdCall{Function: f, call: call, given: make([][]ast.Expr, len(inputs))}
	c.gathers = last >= 0 && inputs[last].Mode == ast.VariadicMode && !call.Variadic
	places := make([]int, len(args))
	for i, arg := range call.Args {
		at := i
		if named, ok := arg.(*ast.NamedArg); ok {
			at = slices.IndexFunc(inputs, func(p Parameter) bool { return p.Name == named.Name })
			if at < 0 || c.given[at] != nil || c.gathers && at == last {
				return nil
			}
		} else if c.gathers {
			at = min(i, last)
		}
		if at > last {
			return nil
		}
		places[i], c.given[at] = at, append(c.given[at], valueOf(arg))
	}
	for at, p := range inputs {
		if c.given[at] == nil && p.Default == "" {
			return nil
		}
	}
	if !s.findTypes(c, places, args) {
		return nil
	}
	return c
}

// findTypes sets a call's element and wanted, given the parameter of each argument. It reports whether all convert.
func (s *scope) findTypes(c *createdCall, places []int, args []function.Arg) bool {
	inputs := c.params(ast.ParameterMode.IsInput)
	isGathered := func(i int) bool { return c.gathers && places[i] == len(inputs)-1 }
	var elements []function.Arg
	for i, arg := range args {
		if name := parsedType(c.call, inputs[places[i]].Type); isPolymorphic(name) {
			if polymorphicTypes[name.Name] && !isGathered(i) {
				arg = function.Arg{Type: arg.Type.Element()}
			}
			elements = append(elements, arg)
		}
	}
	if elements != nil {
		common, err := function.CommonType(c.Name, elements...)
		if c.element = unknownAsText(common); err != nil {
			return false
		}
	}
	for i, arg := range args {
		to := s.parameterType(c, inputs[places[i]].Type).Type
		if isGathered(i) {
			to = to.Element()
		}
		if c.wanted = append(c.wanted, to); !function.CanCoerce(arg.Type, to, function.Implicit) {
			return false
		}
	}
	return true
}

func parsedType(at ast.Node, text string) *ast.TypeName {
	name, err := parse.ParseType(text)
	check(at, sqlerr.Unplaced(err))
	return name
}

// parameterType resolves that of a parameter or of the result. As in PostgreSQL, modifiers count for nothing there.
func (s *scope) parameterType(c *createdCall, text string) (d declared) {
	name := parsedType(c.call, text)
	switch name.Modifiers = nil; {
	case !isPolymorphic(name):
		s.elsewhere(c.call, func() { d = s.declaredType(name) })
	case polymorphicTypes[name.Name]:
		d.Type = types.ArrayOf(cmp.Or(c.element, textType))
	default:
		d.Type = cmp.Or(c.element, textType)
	}
	return d
}

// CheckFunction binds a function's body for arguments of its parameters' types, unless those are polymorphic.
func (b Binder) CheckFunction(f *Function) error {
	call := &ast.Call{Name: f.Name}
	return sqlerr.Unplaced(b.run(func(s *scope) {
		s = s.newBlock()
		s.block.clause = clause{name: "a function", prelude: new(prelude)}
		c := &createdCall{Function: f, call: call}
		for _, p := range f.params(ast.ParameterMode.IsInput) {
			if c.given = append(c.given, []ast.Expr{nullOf(0)}); isPolymorphic(parsedType(call, p.Type)) {
				return
			}
		}
		s.rowsOf(c)
	}))
}

// ParameterType checks the type of a function's parameter or result. It returns the OID that tells it from others,
// which is 0 for record and the polymorphic types.
func (b Binder) ParameterType(name *ast.TypeName) (t types.Type, oid uint32, err error) {
	if isPolymorphic(name) || isRecord(name) {
		return t, 0, nil
	}
	err = b.run(func(s *scope) {
		d := s.declaredType(name)
		if t, oid = d.Type, cmp.Or(d.oid, d.OID()); d.oid != 0 && name.Dimensions > 0 {
			oid = types.ArrayOID(oid)
		}
	})
	return t, oid, err
}
