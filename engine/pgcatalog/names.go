package pgcatalog

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/introspect"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Find implements [function.Catalog].
func (s *Snapshot) Find(kind types.Kind, written string) (uint32, error) {
	if kind == types.RegType {
		return s.findType(written)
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
		if oid, found := s.roleNamed(name); found {
			return oid, nil
		}
		return 0, sqlerr.New(sqlerr.UndefinedObject, "role \"%s\" does not exist", name)
	}
	found := either(schemaName == "" || IsSystem(schemaName), routinesNamed(name), nil)
	for _, f := range s.objects().FindFunctions(s.searched(schemaName), name) {
		found = append(found, s.createdRoutine(f))
	}
	return oneRoutine(written, those(found, func(r *routine) bool {
		return kind != types.RegProcedure || s.takes(r, arguments)
	}))
}

func (s *Snapshot) findRelation(schemaName, name string) *relation {
	r := s.relationNamed(schemaName, name)
	if r == nil && slices.Contains(s.searched(schemaName), catalog.PublicSchema) {
		return s.fileNamed(name)
	}
	return r
}

// fileNamed also finds a table made of files by its name in lower case, as a query does.
func (s *Snapshot) fileNamed(name string) *relation {
	folded := those(s.files().list, func(r *relation) bool { return strings.ToLower(r.name) == name })
	if exact := s.files().byName[name]; exact != nil || len(folded) != 1 {
		return exact
	}
	return folded[0]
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
func (s *Snapshot) takes(r *routine, list string) bool {
	list, closed := strings.CutSuffix(strings.TrimSpace(list), ")")
	names := strings.FieldsFunc(strings.TrimSpace(list), func(c rune) bool { return c == ',' })
	return closed && slices.EqualFunc(r.inputs(), names, func(p parameter, name string) bool {
		oid, _ := s.findType(name)
		return oid == p.oid
	})
}

func (s *Snapshot) findType(written string) (uint32, error) {
	name, err := parse.ParseType(written)
	if err != nil {
		return 0, unplaced(err)
	}
	if t := typeNamed(name.Name); t != nil && name.Dimensions == 0 &&
		(name.Schema == "" || name.Schema == CatalogSchema) {
		return t.oid, nil
	}
	_, oid, err := s.binder().ParameterType(name)
	if err != nil {
		return 0, unplaced(err)
	}
	return oid, nil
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
		if r := s.relationWithOID(oid); r != nil {
			return s.relationObject(r), true
		}
	case types.RegType:
		if t := s.typeWithOID(oid); t != nil && t.created != nil {
			name := s.speller().Name(t.created) + either(t.isCreatedArray(), "[]", "")
			return function.Object{Name: name, Visible: s.speller().IsVisible(t.created)}, true
		} else if t != nil {
			return function.Object{Name: t.sqlName, Visible: true}, true
		}
	case types.RegNamespace:
		if n := s.schemaWithOID(oid); n != nil {
			return function.Object{Name: parse.QuoteIdent(n.name), Bare: n.name}, true
		}
	case types.RegRole:
		if r := s.roleWithOID(oid); r != nil {
			return function.Object{Name: parse.QuoteIdent(r.Name), Bare: r.Name}, true
		}
	default:
		if r := s.routineWithOID(oid); r != nil && r.created != nil {
			return s.functionObject(r, kind), true
		} else if r != nil {
			return r.object(kind), true
		}
	}
	return function.Object{}, false
}

func (s *Snapshot) relationObject(r *relation) function.Object {
	object := function.Object{
		Name: parse.QuoteIdent(r.name), Bare: r.name, Visible: s.isVisible(r), Size: r.size,
		Writable: r.own().Kind == catalog.TableKind,
	}
	if !object.Visible {
		object.Name = parse.QuoteIdent(r.schema.name) + "." + object.Name
	}
	if r.kind == sequenceKind {
		object.Last = func() (int64, bool) {
			at := r.created.Counter.Position()
			return at.Last, at.IsCalled
		}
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
	object := function.Object{Name: parse.QuoteIdent(r.Name), Visible: r.isVisible(),
		Arguments: r.arguments(), Identity: r.arguments(), Result: r.result()}
	if !object.Visible {
		object.Name = InformationSchema + "." + object.Name
	}
	if kind == types.RegProcedure {
		object.Name += "(" + strings.Join(parameterTexts(r.Params), ",") + ")"
	}
	return object
}
