package function

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Registry finds functions by name. It is safe for concurrent use.
type Registry struct {
	byName map[string]*overloads
}

// overloads is all that has one name. Signatures are parsed when the name is first called.
type overloads struct {
	defs       []*Def
	parse      sync.Once
	candidates []*candidate
}

type candidate struct {
	signature
	name, doc string
	form      *Form
	def       *Def
}

// NewRegistry indexes families.
func NewRegistry(families []Family) *Registry {
	r := &Registry{byName: map[string]*overloads{}}
	for _, family := range families {
		for i := range family.Defs {
			def := &family.Defs[i]
			def.Traits |= family.Traits
			for _, name := range append([]string{def.Name}, def.Aliases...) {
				if r.byName[name] == nil {
					r.byName[name] = &overloads{}
				}
				r.byName[name].defs = append(r.byName[name].defs, def)
			}
		}
	}
	return r
}

func (r *Registry) candidates(name string) []*candidate {
	o := r.byName[name]
	if o == nil {
		return nil
	}
	o.parse.Do(func() {
		for _, def := range o.defs {
			for i := range def.Forms {
				if form := &def.Forms[i]; form.scalar != nil || form.aggregate != nil || form.generator != nil {
					o.candidates = append(o.candidates, &candidate{
						parseSignature(form.Signature), def.Name, def.Doc, form, def,
					})
				}
			}
		}
	})
	return o.candidates
}

// Has reports whether any function has a name.
func (r *Registry) Has(name string) bool { return r.byName[name] != nil }

// IsAggregate reports whether a name is an aggregate's.
func (r *Registry) IsAggregate(name string) bool {
	return slices.ContainsFunc(r.candidates(name), func(c *candidate) bool { return c.form.aggregate != nil })
}

// IsGenerator reports whether a name is a set-returning function's.
func (r *Registry) IsGenerator(name string) bool {
	return slices.ContainsFunc(r.candidates(name), func(c *candidate) bool { return c.form.generator != nil })
}

// Resolved is what a call means. Exactly one field is set.
type Resolved struct {
	Scalar    *Scalar
	Aggregate *Aggregate
	Generator *Generator
}

// Resolve picks the function or operator that a call means. The caller casts the arguments
// to its Args, in the Implicit context.
func (r *Registry) Resolve(name string, args ...Arg) (Resolved, error) {
	best := choose(r.candidates(name), args, IsOperator(name))
	switch len(best) {
	case 0:
		if feature := absentFeature(name); feature != "" && r.byName[name] == nil {
			return Resolved{}, sqlerr.Unsupported("function %s, which belongs to %s,", name, feature)
		}
		err := undefined(name, args)
		if r.byName[name] == nil && !IsOperator(name) {
			if nearest, found := Nearest(name, slices.Sorted(maps.Keys(r.byName))); found {
				err = err.WithHint("Perhaps you meant the function %q.", nearest)
			}
		}
		return Resolved{}, err
	case 1:
		return best[0].resolve(args)
	}
	return Resolved{}, ambiguous(name, args)
}

func (c *candidate) resolve(args []Arg) (Resolved, error) {
	params, results := c.bind(args)
	if c.def.Traits.Has(Picks) && args[0].Type.HasNanos() {
		params[0], results[0] = args[0].Type, args[0].Type
	}
	switch form := c.form; {
	case form.aggregate != nil:
		f := &Aggregate{
			Name: c.name, Args: params, Result: results[0], Traits: c.def.Traits, CombinedBy: c.def.CombinedBy,
		}
		form.aggregate(f)
		return Resolved{Aggregate: f}, nil
	case form.generator != nil:
		f := &Generator{Name: c.name, Args: params, Results: results, Traits: c.def.Traits}
		for _, result := range c.results {
			if result.name == "" {
				result.name = c.name
			}
			f.Columns = append(f.Columns, result.name)
		}
		form.generator(f)
		return Resolved{Generator: f}, nil
	default:
		f := &Scalar{
			Name: c.name, Args: params, Result: results[0], Traits: c.def.Traits,
			Nulls: form.nulls, Volatile: form.volatile, Infallible: form.infallible,
		}
		if IsOperator(c.name) {
			f.Notation = OperatorNotation
		}
		if err := form.scalar(f, args); err != nil {
			return Resolved{}, err
		}
		return Resolved{Scalar: f}, nil
	}
}

// ArgsOf returns arguments of the given types, none of them constant.
func ArgsOf(argTypes ...types.Type) []Arg {
	args := make([]Arg, len(argTypes))
	for i, t := range argTypes {
		args[i].Type = t
	}
	return args
}

// IsOperator reports whether a name is made of an operator's symbols.
func IsOperator(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r)
	})
}

func undefined(name string, args []Arg) *sqlerr.Error {
	const hint = "No %s matches the given name and argument types. You might need to add explicit type casts."
	if IsOperator(name) {
		return sqlerr.New(sqlerr.UndefinedFunction, "operator does not exist: %s", describe(name, args)).
			WithHint(hint, "operator")
	}
	return sqlerr.New(sqlerr.UndefinedFunction, "function %s does not exist", describe(name, args)).
		WithHint(hint, "function")
}

func ambiguous(name string, args []Arg) *sqlerr.Error {
	const hint = "Could not choose a best candidate %s. You might need to add explicit type casts."
	if IsOperator(name) {
		return sqlerr.New(sqlerr.AmbiguousFunction, "operator is not unique: %s", describe(name, args)).
			WithHint(hint, "operator")
	}
	return sqlerr.New(sqlerr.AmbiguousFunction, "function %s is not unique", describe(name, args)).
		WithHint(hint, "function")
}

// describe writes a call with its arguments' types in their place.
func describe(name string, args []Arg) string {
	names := make([]string, len(args))
	for i, arg := range args {
		names[i] = arg.Type.Name()
	}
	if IsOperator(name) && len(args) > 0 {
		return strings.Join(slices.Insert(names, len(names)-1, name), " ")
	}
	return name + "(" + strings.Join(names, ", ") + ")"
}
