package pgcatalog

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/introspect"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
)

// Find implements [function.Catalog].
func (s *Snapshot) Find(kind types.Kind, written string) (uint32, error) {
	if kind == types.RegType {
		return findType(written)
	}
	dotted, arguments, _ := strings.Cut(written, either(kind == types.RegProcedure, "(", "\x00"))
	parts, valid := introspect.SplitName(dotted)
	if len(parts) == 3 && parts[0] == s.source.Session.Database() {
		parts = parts[1:]
	}
	if !valid || len(parts) > either(kind == types.RegNamespace || kind == types.RegRole, 1, 2) {
		return 0, sqlerr.New(sqlerr.InvalidName, "invalid name syntax")
	}
	schemaName, name := either(len(parts) > 1, parts[0], ""), parts[len(parts)-1]
	switch kind {
	case types.RegClass:
		if r := s.findRelation(schemaName, name); r != nil {
			return r.oid, nil
		}
		return 0, sqlerr.New(sqlerr.UndefinedTable, "relation \"%s\" does not exist", strings.Join(parts, "."))
	case types.RegNamespace:
		if found := s.schemaNamed(name); found != nil {
			return found.oid, nil
		}
		return 0, sqlerr.New(sqlerr.InvalidSchemaName, "schema \"%s\" does not exist", name)
	case types.RegRole:
		if name == s.source.Session.User() {
			return roleOID, nil
		}
		return 0, sqlerr.New(sqlerr.UndefinedObject, "role \"%s\" does not exist", name)
	}
	return oneRoutine(written, slices.DeleteFunc(routinesNamed(name), func(r *routine) bool {
		return schemaName != "" && !IsSystem(schemaName) || kind == types.RegProcedure && !r.takes(arguments)
	}))
}

// findRelation also finds a table made of files by its name in lower case, as a query does.
func (s *Snapshot) findRelation(schemaName, name string) *relation {
	if r := s.relationNamed(schemaName, name); r != nil {
		return r
	}
	folded := slices.DeleteFunc(slices.Clone(s.relations()), func(r *relation) bool {
		return !r.fromFiles || strings.ToLower(r.name) != name
	})
	if len(folded) != 1 {
		return nil
	}
	return s.relationNamed(schemaName, folded[0].name)
}

func oneRoutine(written string, found []*routine) (uint32, error) {
	switch len(found) {
	case 0:
		return 0, sqlerr.New(sqlerr.UndefinedFunction, "function \"%s\" does not exist", written)
	case 1:
		return found[0].oid, nil
	}
	return 0, sqlerr.New(sqlerr.AmbiguousFunction, "more than one function named \"%s\"", written)
}

// takes reports whether a list such as "text, int4)" names the types of r's parameters.
func (r *routine) takes(list string) bool {
	list, closed := strings.CutSuffix(strings.TrimSpace(list), ")")
	names := strings.FieldsFunc(strings.TrimSpace(list), func(c rune) bool { return c == ',' })
	return closed && slices.EqualFunc(r.Params, names, func(p function.Parameter, name string) bool {
		oid, _ := findType(name)
		return oid == typeNamed(p.Type).oid
	})
}

func findType(written string) (uint32, error) {
	name, err := parse.ParseType(written)
	if err != nil {
		return 0, unplaced(err)
	}
	if t := typeNamed(name.Name); t != nil && name.Dimensions == 0 &&
		(name.Schema == "" || name.Schema == CatalogSchema) {
		return t.oid, nil
	}
	t, err := bind.Binder{}.Type(name)
	if err != nil {
		return 0, unplaced(err)
	}
	return t.OID(), nil
}

// unplaced drops an error's position, which is not one in the statement.
func unplaced(err error) error {
	moved := *sqlerr.From(err)
	moved.Position = 0
	return &moved
}

// Object implements [function.Catalog].
func (s *Snapshot) Object(kind types.Kind, oid uint32) (function.Object, bool) {
	switch kind {
	case types.RegClass:
		if s.relations(); s.byOID[oid] != nil {
			return s.relationObject(s.byOID[oid]), true
		}
	case types.RegType:
		if t := typeWithOID(oid); t != nil {
			return function.Object{Name: t.sqlName, Visible: true}, true
		}
	case types.RegNamespace:
		if found := first(s.schemas(), func(other *schema) bool { return other.oid == oid }); found != nil {
			return function.Object{Name: parse.QuoteIdent(found.name), Writable: !IsSystem(found.name),
				Description: schemaDescriptions[oid]}, true
		}
	case types.RegRole:
		return function.Object{Name: parse.QuoteIdent(s.source.Session.User())}, oid == roleOID
	default:
		if r := routineWithOID(oid); r != nil {
			return r.object(kind), true
		}
	}
	return function.Object{}, false
}

var schemaDescriptions = map[uint32]string{catalogOID: "system catalog schema", publicOID: "standard public schema"}

func (s *Snapshot) relationObject(r *relation) function.Object {
	object := function.Object{Name: parse.QuoteIdent(r.name), Visible: s.relationNamed("", r.name) == r,
		Writable: r.isCreatedTable(), Size: r.size}
	if !object.Visible {
		object.Name = parse.QuoteIdent(r.schema.name) + "." + object.Name
	}
	if r.view != "" {
		object.Definition = " " + r.view + ";"
	}
	object.Columns = func() (names []string) {
		for _, column := range r.columns() {
			names = append(names, column.Name)
		}
		return names
	}
	return object
}

func (r *routine) object(kind types.Kind) function.Object {
	object := function.Object{Name: parse.QuoteIdent(r.Name), Visible: r.isVisible(), Description: r.Doc,
		Arguments: r.arguments(), Result: r.result()}
	if !object.Visible {
		object.Name = InformationSchema + "." + object.Name
	}
	if kind == types.RegProcedure {
		object.Name += "(" + strings.Join(parameterTexts(r.Params), ",") + ")"
	}
	return object
}
