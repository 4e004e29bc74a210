package pgcatalog

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// routine is a row of pg_proc.
type routine struct {
	oid uint32
	function.Overload
	// created is nil for one that is built in. Otherwise params and returns describe it, and not Overload's own lists.
	created *catalog.Function
	params  []parameter
	returns uint32
}

// parameter is an argument of a routine, or a column of its result.
type parameter struct {
	name string
	mode ast.ParameterMode
	oid  uint32
}

// parameters returns the arguments and, if there are several or they were declared, the columns.
func (r *routine) parameters() (all []parameter) {
	if r.created != nil {
		return r.params
	}
	for _, p := range r.Params {
		all = append(all, parameter{"", ast.InMode, typeNamed(p.Type).oid})
	}
	for i := 0; i < len(r.Results) && r.givesRows(); i++ {
		all = append(all, parameter{r.Results[i].Name, ast.TableMode, typeNamed(r.Results[i].Type).oid})
	}
	return all
}

func (r *routine) inputs() []parameter {
	return those(r.parameters(), func(p parameter) bool { return p.mode.IsInput() })
}

// own returns the definition of a created function, or else an empty one.
func (r *routine) own() *catalog.Function { return cmp.Or(r.created, &catalog.Function{}) }

// routines are in order of name and of OID.
var routines = sync.OnceValue(func() (all []*routine) {
	overloads := append(builtin.Registry().Overloads(), converters()...)
	slices.SortStableFunc(overloads, func(a, b function.Overload) int { return strings.Compare(a.Name, b.Name) })
	for i, overload := range overloads {
		all = append(all, &routine{oid: firstRoutineOID + uint32(i), Overload: overload})
	}
	return all
})

// converters lists the routines that pg_type refers to. SQL cannot call them.
func converters() (list []function.Overload) {
	for _, t := range append(slices.Clip(dataTypes()), newType(types.Of(types.Enum)), newType(types.RecordOf())) {
		own := either(t.of.Kind == types.Array && !t.of.Vector, "anyarray", t.name)
		matches := func(o function.Overload) bool { return o.Name == t.converterName("in") }
		if t.isPseudo() || slices.ContainsFunc(list, matches) {
			continue
		}
		for _, job := range [][3]string{
			{"in", "cstring", own}, {"out", own, "cstring"}, {"recv", "internal", own}, {"send", own, "bytea"},
		} {
			params := []function.Parameter{{Type: job[1]}}
			if job[2] == "anyarray" {
				params = append(params, function.Parameter{Type: "oid"}, function.Parameter{Type: "int4"})
			}
			list = append(list, function.Overload{
				Name: t.converterName(job[0]), Doc: "I/O", NullFromAnyNulls: true, Params: params,
				Results: []function.Parameter{{Type: job[2]}},
			})
		}
	}
	return list
}

func routinesNamed(name string) []*routine {
	return slices.DeleteFunc(slices.Clone(routines()), func(r *routine) bool { return r.Name != name })
}

func (s *Snapshot) routineWithOID(oid uint32) *routine {
	if f, ok := s.source.Stored.Object(catalog.IDOf(oid)).(*catalog.Function); ok {
		return s.createdRoutine(f)
	}
	if i := int(oid) - firstRoutineOID; i >= 0 && i < len(routines()) {
		return routines()[i]
	}
	return nil
}

func (s *Snapshot) routineColumns() getters[*routine] {
	const internalLanguage, sqlLanguage = 12, 14
	return getters[*routine]{
		"oid":      func(r *routine) types.Value { return number(r.oid) },
		"proname":  func(r *routine) types.Value { return text(r.Name) },
		"prosrc":   func(r *routine) types.Value { return text(cmp.Or(r.own().Body, r.Name)) },
		"proowner": func(r *routine) types.Value { return number(catalog.RoleOID(r.own().Owner)) },
		"prolang": func(r *routine) types.Value {
			return number(either(r.created == nil, internalLanguage, sqlLanguage))
		},
		"procost":     func(r *routine) types.Value { return types.Value{Float: either(r.created == nil, 1.0, 100)} },
		"prokind":     func(r *routine) types.Value { return text(either(r.Aggregate, "a", "f")) },
		"proisstrict": func(r *routine) types.Value { return boolean(r.NullFromAnyNulls) },
		"proretset":   func(r *routine) types.Value { return boolean(r.Generator) },
		"prorows":     func(r *routine) types.Value { return types.Value{Float: either(r.Generator, 1000.0, 0)} },
		"pronargs":    func(r *routine) types.Value { return number(len(r.inputs())) },
		"proargtypes": func(r *routine) types.Value { return array(types.OID, r.inputs(), typeOf) },
		"proparallel": func(r *routine) types.Value { return text(either(r.own().Volatility == "", "s", "u")) },
		"provolatile": func(r *routine) types.Value {
			return text(cmp.Or(r.own().Volatility, either(r.Volatile, "v", "s"))[:1])
		},
		"pronamespace": func(r *routine) types.Value {
			if r.created != nil {
				return number(s.home(r.created.Schema).oid)
			}
			return number(either(r.isVisible(), catalogOID, informationOID))
		},
		"pronargdefaults": func(r *routine) types.Value {
			return number(len(those(r.own().Params, func(p catalog.Parameter) bool { return p.Default.Text != "" })))
		},
		"prorettype": func(r *routine) types.Value {
			if r.created != nil || r.givesRows() {
				return number(cmp.Or(r.returns, pseudoTypes["record"]))
			}
			return number(typeNamed(r.Results[0].Type).oid)
		},
		"provariadic": func(r *routine) types.Value {
			if !r.Variadic {
				return number(0)
			}
			return typeOf(r.inputs()[len(r.inputs())-1])
		},
		"proallargtypes": func(r *routine) types.Value { return r.eachParameter(types.OID, hasMode, typeOf) },
		"proargnames": func(r *routine) types.Value {
			return r.eachParameter(types.Text, hasName, func(p parameter) types.Value { return text(p.name) })
		},
		"proargmodes": func(r *routine) types.Value {
			return r.eachParameter(types.QuotedChar, hasMode, func(p parameter) types.Value {
				return text(string(p.mode))
			})
		},
	}
}

func typeOf(p parameter) types.Value { return number(p.oid) }

func (r *routine) isVisible() bool { return !strings.HasPrefix(r.Name, "_pg_") }

func (r *routine) givesRows() bool { return len(r.Results) > 1 }

func hasName(p parameter) bool { return p.name != "" }
func hasMode(p parameter) bool { return p.mode != ast.InMode }

// eachParameter describes them all, if any needs it.
func (r *routine) eachParameter(
	element types.Kind, needs func(parameter) bool, value func(parameter) types.Value,
) types.Value {
	all := r.parameters()
	return onlyIf(slices.ContainsFunc(all, needs), array(element, all, value))
}

func parameterTexts(params []function.Parameter) []string {
	texts := make([]string, len(params))
	for i, p := range params {
		texts[i] = strings.TrimSpace(p.Name + " " + typeNamed(p.Type).sqlName)
	}
	return texts
}

func (r *routine) arguments() string {
	texts := parameterTexts(r.Params)
	if r.Variadic {
		texts[len(texts)-1] = "VARIADIC " + texts[len(texts)-1]
	}
	return strings.Join(texts, ", ")
}

func (r *routine) result() string {
	if r.givesRows() {
		return "TABLE(" + strings.Join(parameterTexts(r.Results), ", ") + ")"
	}
	return either(r.Generator, "SETOF ", "") + typeNamed(r.Results[0].Type).sqlName
}
