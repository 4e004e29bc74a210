package pgcatalog

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage/catalog"
)

// address is an object, or one of a relation's columns.
type address struct {
	class  function.Class
	oid    uint32
	column int
}

// comment is a row of pg_description or pg_shdescription.
type comment struct {
	address
	text string
}

var commentColumns = getters[comment]{
	"objoid":      func(c comment) types.Value { return number(c.oid) },
	"classoid":    func(c comment) types.Value { return number(classOID(c.class)) },
	"objsubid":    func(c comment) types.Value { return number(c.column) },
	"description": func(c comment) types.Value { return text(c.text) },
}

// Comment implements [function.Catalog].
func (s *Snapshot) Comment(class function.Class, oid uint32, column int) string {
	switch class {
	case function.RelationClass:
		if r := s.relationWithOID(oid); r != nil && column == 0 {
			return either(r.kind == compositeKind, "", r.Comment)
		} else if r != nil && column > 0 && column <= len(r.own().Columns) {
			return r.own().Columns[column-1].Comment
		}
	case function.SchemaClass:
		if n := s.schemaWithOID(oid); n != nil {
			return n.Comment
		}
	case function.TypeClass:
		if t := s.typeWithOID(oid); t != nil && !t.isCreatedArray() && (!t.isRow() || t.relation().Kind.IsType()) {
			access, _ := catalog.AccessOf(t.created)
			return access.Comment
		}
	case function.FunctionClass:
		if r := s.routineWithOID(oid); r != nil {
			return r.Doc
		}
	case function.ConstraintClass:
		if c, found := s.constraintWithOID(oid); found {
			return c.Comment
		}
	case function.RoleClass:
		if r := s.roleWithOID(oid); r != nil {
			return r.Comment
		}
	case function.DatabaseClass:
		return either(oid == databaseOID, s.source.Stored.Database().Comment, "")
	}
	return ""
}

// commentList gathers the comments that are not empty.
type commentList struct {
	snapshot *Snapshot
	found    []comment
}

func (l *commentList) add(class function.Class, oid uint32, column int) {
	if text := l.snapshot.Comment(class, oid, column); text != "" {
		l.found = append(l.found, comment{address{class, oid, column}, text})
	}
}

func (s *Snapshot) comments() []comment {
	l := commentList{snapshot: s}
	for _, r := range s.relations() {
		for column := range len(r.own().Columns) + 1 {
			l.add(function.RelationClass, r.oid, column)
		}
	}
	for _, n := range s.schemas() {
		l.add(function.SchemaClass, n.oid, 0)
	}
	for _, t := range s.createdTypes() {
		l.add(function.TypeClass, t.oid, 0)
	}
	for _, r := range s.routines() {
		l.add(function.FunctionClass, r.oid, 0)
	}
	for _, c := range s.constraints() {
		l.add(function.ConstraintClass, c.oid(), 0)
	}
	return l.found
}

// sharedComments are those on what PostgreSQL's databases have in common.
func (s *Snapshot) sharedComments() []comment {
	l := commentList{snapshot: s}
	l.add(function.DatabaseClass, databaseOID, 0)
	for _, r := range s.roles() {
		l.add(function.RoleClass, r.oid, 0)
	}
	return l.found
}
