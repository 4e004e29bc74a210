package resolve

import (
	"strings"

	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Found is what a name means. The zero value is nothing.
type Found struct {
	Name catalog.Name
	// Relation is nil for a table that is registered or made of files, and in a system schema.
	Relation *catalog.Relation
	// Index is set if that is what the name means. Relation is then its table.
	Index *catalog.Index
}

// Exists reports whether anything was found.
func (f Found) Exists() bool { return f.Name.Name != "" }

// IsSystem reports whether it is of the system catalog.
func (f Found) IsSystem() bool { return pgcatalog.IsSystem(f.Name.Schema) }

// Kind says what it is.
func (f Found) Kind() ast.ObjectKind {
	switch {
	case f.Index != nil:
		return ast.Index
	case f.Relation == nil:
		return ast.Table
	}
	return ast.ObjectKind(strings.ToUpper(string(f.Relation.Kind)))
}

// Of returns a created relation as it would be found.
func Of(relation *catalog.Relation) Found { return Found{Name: relation.Name, Relation: relation} }

// Changeable returns what was Found, if it is of that kind and not made of files.
func (f Found) Changeable(kind ast.ObjectKind) (*catalog.Relation, error) {
	switch {
	case f.IsSystem():
		return nil, SystemDenied(f.Name)
	case f.Kind() != kind && kind == ast.Index:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not an index", f.Name.Name)
	case f.Kind() != kind:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not a %s", f.Name.Name, kind.Noun())
	case f.Relation == nil:
		return nil, sqlerr.New(sqlerr.WrongObjectType,
			"cannot change table \"%s\": it is made of files under --files, or registered by the program", f.Name.Name).
			WithHint("CREATE TABLE ... AS makes a copy that can be changed.")
	}
	return f.Relation, nil
}

// SystemDenied refuses a change to the system catalog.
func SystemDenied(name catalog.Name) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: \"%s\" is a system catalog", name.Name)
}

// Describe names a relation in a message.
func Describe(relation *catalog.Relation) string {
	return Found{Relation: relation}.Kind().Noun() + " " + relation.Name.Name
}

// PublicName returns a name in the schema public.
func PublicName(name string) catalog.Name {
	return catalog.Name{Schema: catalog.PublicSchema, Name: name}
}
