// Package function declares SQL functions, operators and aggregates, and picks
// the one that a call means by PostgreSQL's rules. It is an engine part, not
// supported API.
//
// A function is declared once, and its documentation comes from there:
//
//	{Name: "repeat", Doc: "Repeats a string.", Example: "repeat('ab', 2)", Gives: "abab",
//		Forms: []Form{Of("text, int4 -> text", Build2(repeat))}}
//
// # Signatures
//
// A signature lists the parameters and the result by PostgreSQL's short type names
// (bool, int2, int4, int8, float4, float8, numeric, text, bpchar, bytea, uuid, json,
// jsonb, date, time, timetz, timestamp, timestamptz, interval, inet, cidr, name, oid, regclass and its kin),
// with [] for an array, or as:
//
//	T            the common type of all arguments declared T or T[]
//	any          any type, as it is
//	anynonarray  the same, except arrays
//	anyenum      any enum, which a result of that name is too
//	anymap       any map
//	record       any struct
//
// A last parameter followed by "..." takes one argument or more. A generator with
// several columns names them: "json -> key text, value json".
//
// A numeric parameter keeps its argument's precision and scale, and a numeric result
// has the largest scale among the arguments. A text parameter keeps a varchar or char
// argument's type, since they are held alike.
package function

import "github.com/stagecut/stagecut/internal/column/types"

// Family is the functions of one chapter of the manual.
type Family struct {
	Title string
	// Traits are those that all of its functions have.
	Traits Traits
	Defs   []Def
}

// Def declares a function or an operator. Several Defs, in any families, may share a name.
type Def struct {
	// Name is an operator's symbol or a function's name in lower case.
	Name    string
	Aliases []string
	// Doc is one sentence. A Def without one serves SQL syntax, and the manual leaves it out.
	Doc string
	// Example is what follows SELECT in a query of one column, and Gives the text of its rows,
	// joined by ", ", with NULL as "NULL". Gives is empty if the result varies.
	Example, Gives string
	Forms          []Form
	Traits         Traits
	// CombinedBy names the aggregate that makes this one's result of its results for parts of a group, if any does.
	CombinedBy string
}

// Arg is an argument of a call that is being resolved.
type Arg struct {
	Type types.Type
	// Constant is the argument's value, in Type, if it is known. An unknown literal's is in Bytes.
	Constant *types.Value
}

// Maker makes a kernel for one task.
type Maker = func(env *Env) Kernel

// Form is one signature of a function, with its implementation.
type Form struct {
	Signature string

	nulls                Nulls
	volatile, infallible bool

	scalar    func(f *Scalar, args []Arg) error
	aggregate func(f *Aggregate)
	generator func(f *Generator)
}

// Of declares a scalar form whose signature says all about its types.
func Of(signature string, maker Maker) Form {
	return Typed(signature, func(f *Scalar, _ []Arg) error {
		f.New = maker
		return nil
	})
}

// Typed declares a scalar form that depends on exact types or on constants. Complete gets f
// filled in from the signature, and the arguments before any cast. It sets f.New, and may
// change the rest.
func Typed(signature string, complete func(f *Scalar, args []Arg) error) Form {
	return Form{Signature: signature, scalar: complete}
}

// Aggregating declares a form of an aggregate. Complete sets f.New and f.State, and may change the rest.
func Aggregating(signature string, complete func(f *Aggregate)) Form {
	return Form{Signature: signature, aggregate: complete}
}

// Generating declares a form of a set-returning function. Complete sets f.New, and may change the rest.
func Generating(signature string, complete func(f *Generator)) Form {
	return Form{Signature: signature, generator: complete}
}

// Then returns the form of a generator whose types complete changes first.
func (f Form) Then(complete func(f *Generator)) Form {
	rest := f.generator
	f.generator = func(g *Generator) {
		complete(g)
		rest(g)
	}
	return f
}

// Described declares a form that the registry only documents: SQL syntax or a window function.
func Described(signature string) Form { return Form{Signature: signature} }

// With returns a scalar form that wants NULLs handled otherwise than by [NullsRemoved].
func (f Form) With(nulls Nulls) Form {
	f.nulls = nulls
	return f
}

// Volatile returns a scalar form marked as [Scalar.Volatile].
func (f Form) Volatile() Form {
	f.volatile = true
	return f
}

// Infallible returns a scalar form marked as [Scalar.Infallible].
func (f Form) Infallible() Form {
	f.infallible = true
	return f
}

// Each declares scalar forms that share a kernel.
func Each(maker Maker, signatures ...string) []Form {
	forms := make([]Form, len(signatures))
	for i, signature := range signatures {
		forms[i] = Of(signature, maker)
	}
	return forms
}

// SeeingNulls returns scalar forms marked as [NullsSeen].
func SeeingNulls(forms ...Form) []Form {
	for i := range forms {
		forms[i].nulls = NullsSeen
	}
	return forms
}
