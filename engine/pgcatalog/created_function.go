package pgcatalog

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// routines lists those that are built in, and then the created ones.
func (s *Snapshot) routines() []*routine {
	all := slices.Clip(routines())
	for _, f := range catalog.All[*catalog.Function](s.source.Stored) {
		all = append(all, s.createdRoutine(f))
	}
	return all
}

func (s *Snapshot) createdRoutine(f *catalog.Function) *routine {
	r := &routine{oid: catalog.OID(f.ID), created: f, Overload: function.Overload{
		Name: f.Name, Doc: f.Comment, Generator: f.IsSet, NullFromAnyNulls: f.IsStrict,
	}}
	oidOf := func(name catalog.SQL) uint32 {
		oid, _ := s.findType(s.objects().SQL(name, nil))
		return oid
	}
	for _, p := range f.Params {
		r.params = append(r.params, parameter{p.Name, ast.ParameterMode(p.Mode), oidOf(p.Type)})
		r.Variadic = r.Variadic || p.Mode == string(ast.VariadicMode)
	}
	switch outputs := those(r.params, func(p parameter) bool { return p.mode.IsOutput() }); len(outputs) {
	case 0:
		r.returns = oidOf(f.Returns)
	case 1:
		r.returns = outputs[0].oid
	}
	return r
}

var modeWords = map[ast.ParameterMode]string{
	ast.OutMode: "OUT ", ast.InOutMode: "INOUT ", ast.VariadicMode: "VARIADIC ",
}

func (s *Snapshot) functionObject(r *routine, kind types.Kind) function.Object {
	f, names := r.created, s.speller()
	typeName := func(oid uint32) string {
		t, _ := s.Object(types.RegType, oid)
		return t.Name
	}
	var arguments, identity, columns, inputs []string
	for i, p := range r.params {
		written := modeWords[p.mode] + either(p.name == "", "", parse.QuoteIdent(p.name)+" ") + typeName(p.oid)
		if p.mode == ast.TableMode {
			columns = append(columns, written)
			continue
		} else if p.mode.IsInput() {
			inputs = append(inputs, typeName(p.oid))
		}
		byDefault := names.SQL(f.Params[i].Default, nil)
		identity, arguments = append(identity, written),
			append(arguments, written+either(byDefault == "", "", " DEFAULT "+byDefault))
	}
	object := function.Object{
		Name: names.Name(f), Visible: names.IsVisible(f), Arguments: strings.Join(arguments, ", "),
		Identity: strings.Join(identity, ", "), Result: "TABLE(" + strings.Join(columns, ", ") + ")",
	}
	if columns == nil {
		object.Result = either(f.IsSet, "SETOF ", "") + typeName(cmp.Or(r.returns, pseudoTypes["record"]))
	}
	quote := "$function$"
	for strings.Contains(f.Body, quote[:len(quote)-1]) {
		quote = quote[:len(quote)-1] + "x$"
	}
	object.Definition = fmt.Sprintf(
		"CREATE OR REPLACE FUNCTION %s(%s)\n RETURNS %s\n LANGUAGE sql\n %s%s\nAS %s%s%[6]s\n",
		s.objects().Name(f), object.Arguments, object.Result, strings.ToUpper(f.Volatility),
		either(f.IsStrict, " STRICT", ""),
		quote, f.Body)
	if kind == types.RegProcedure {
		object.Name += "(" + strings.Join(inputs, ",") + ")"
	}
	return object
}
