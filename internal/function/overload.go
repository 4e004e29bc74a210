package function

import (
	"iter"
	"maps"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Overload is one way to call a documented function, as the system catalog lists it.
type Overload struct {
	Name, Doc       string
	Params, Results []Parameter
	// Variadic says that the last parameter repeats.
	Variadic                   bool
	Aggregate, Generator       bool
	Volatile, NullFromAnyNulls bool
}

// Parameter is a parameter or a result column. Only columns have names.
type Parameter struct {
	Name string
	// Type is PostgreSQL's name for it in pg_type, such as _int4 or anyelement.
	Type string
}

var wildcardTypes = [...]string{
	common: "anyelement", commonArray: "anyarray", anything: "any", nonArray: "anynonarray",
	anyMap: "any", anyRecord: "record", anyEnum: "anyelement",
}

// Overloads lists the functions in order of name. Operators are not among them.
func (r *Registry) Overloads() []Overload {
	var list []Overload
	for _, name := range slices.DeleteFunc(slices.Sorted(maps.Keys(r.byName)), IsOperator) {
		for _, c := range r.candidates(name) {
			if c.doc != "" {
				list = append(list, Overload{
					Name: name, Doc: c.doc, Params: parameters(c.params), Results: parameters(c.results),
					Variadic:  c.variadic,
					Aggregate: c.form.aggregate != nil, Generator: c.form.generator != nil,
					Volatile: c.form.volatile, NullFromAnyNulls: c.form.aggregate == nil && c.form.nulls != NullsSeen,
				})
			}
		}
	}
	return list
}

func parameters(params []param) []Parameter {
	list := make([]Parameter, len(params))
	for i, p := range params {
		if list[i] = (Parameter{p.name, wildcardTypes[p.wildcard]}); p.of.Kind != types.Unknown {
			list[i].Type = p.of.CatalogName()
		}
	}
	return list
}

// Signatures yields the name and the parameters' types of every function and operator. Each
// wildcard stands for one given type, and a lone variadic parameter comes twice.
func (r *Registry) Signatures(wildcard types.Type) iter.Seq2[string, []types.Type] {
	return func(yield func(string, []types.Type) bool) {
		for name := range r.byName {
			for _, c := range r.candidates(name) {
				if len(c.params) > 0 && c.params[0].wildcard == anyEnum && wildcard.Kind != types.Enum {
					continue
				}
				var params []types.Type
				for _, p := range c.params {
					params = append(params, p.bind(Arg{Type: wildcard}, wildcard))
				}
				if c.variadic && len(params) == 1 {
					params = append(params, params[0])
				}
				if !yield(name, params) {
					return
				}
			}
		}
	}
}
