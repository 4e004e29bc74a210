package pgcatalog

import (
	"slices"
	"strings"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/builtin"
)

// routine is a row of pg_proc.
type routine struct {
	oid uint32
	function.Overload
}

// routines are in order of name and of OID.
var routines = sync.OnceValue(func() (all []*routine) {
	overloads := append(builtin.Registry().Overloads(), converters()...)
	slices.SortStableFunc(overloads, func(a, b function.Overload) int { return strings.Compare(a.Name, b.Name) })
	for i, overload := range overloads {
		all = append(all, &routine{firstRoutineOID + uint32(i), overload})
	}
	return all
})

// converters lists the routines that pg_type refers to. SQL cannot call them.
func converters() (list []function.Overload) {
	for _, t := range append(slices.Clip(dataTypes()), newType(types.Of(types.Enum), nil)) {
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

func routineWithOID(oid uint32) *routine {
	if i := int(oid) - firstRoutineOID; i >= 0 && i < len(routines()) {
		return routines()[i]
	}
	return nil
}

var routineColumns = getters[*routine]{
	"oid":          func(r *routine) types.Value { return number(r.oid) },
	"proname":      func(r *routine) types.Value { return text(r.Name) },
	"prosrc":       func(r *routine) types.Value { return text(r.Name) },
	"pronamespace": func(r *routine) types.Value { return number(either(r.isVisible(), catalogOID, informationOID)) },
	"prokind":      func(r *routine) types.Value { return text(either(r.Aggregate, "a", "f")) },
	"proisstrict":  func(r *routine) types.Value { return boolean(r.NullFromAnyNulls) },
	"proretset":    func(r *routine) types.Value { return boolean(r.Generator) },
	"prorows":      func(r *routine) types.Value { return types.Value{Float: either(r.Generator, 1000.0, 0)} },
	"provolatile":  func(r *routine) types.Value { return text(either(r.Volatile, "v", "s")) },
	"pronargs":     func(r *routine) types.Value { return number(len(r.Params)) },
	"proargtypes":  func(r *routine) types.Value { return array(types.OID, r.Params, typeOf) },
	"prorettype": func(r *routine) types.Value {
		return either(r.givesRows(), number(pseudoTypes["record"]), typeOf(r.Results[0]))
	},
	"provariadic": func(r *routine) types.Value {
		if !r.Variadic {
			return number(0)
		}
		return typeOf(r.Params[len(r.Params)-1])
	},
	"proallargtypes": func(r *routine) types.Value { return r.eachParameter(types.OID, typeOf) },
	"proargnames": func(r *routine) types.Value {
		return r.eachParameter(types.Text, func(p function.Parameter) types.Value { return text(p.Name) })
	},
	"proargmodes": func(r *routine) types.Value {
		return r.eachParameter(types.QuotedChar, func(p function.Parameter) types.Value {
			return text(either(p.Name == "", "i", "t"))
		})
	},
}

func typeOf(p function.Parameter) types.Value { return number(typeNamed(p.Type).oid) }

func (r *routine) isVisible() bool { return !strings.HasPrefix(r.Name, "_pg_") }

func (r *routine) givesRows() bool { return len(r.Results) > 1 }

// eachParameter describes the parameters and then the columns, of a function that has several.
func (r *routine) eachParameter(element types.Kind, value func(function.Parameter) types.Value) types.Value {
	return onlyIf(r.givesRows(), array(element, slices.Concat(r.Params, r.Results), value))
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
