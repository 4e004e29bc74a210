package engine

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/backend/spark"
	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// found is what a name means. The zero value is nothing.
type found struct {
	name catalog.Name
	// relation is nil for a table that is registered or made of files, and in a system schema.
	relation *catalog.Relation
}

func (f found) exists() bool { return f.name.Name != "" }

func (f found) isSystem() bool { return pgcatalog.IsSystem(f.name.Schema) }

func (f found) kind() ast.ObjectKind {
	if f.relation != nil && f.relation.View != nil {
		return ast.View
	}
	return ast.Table
}

// catalogOf returns the catalog that holds a schema.
func (t *transaction) catalogOf(schema string) *catalog.Transaction {
	if schema == catalog.TempSchema {
		return t.temp
	}
	return t.stored
}

// relations returns every table and view, but not those made of files.
func (t *transaction) relations() []*catalog.Relation {
	return append(t.temp.Relations(), t.stored.Relations()...)
}

// schemas returns the schemas to search: the one that is named, or else the search path.
func (s *statement) schemas(named string) []string {
	switch named {
	case "":
		return pgcatalog.SearchPath(s.tx.settings.SearchPath)
	case pgcatalog.TempSchema:
		named = catalog.TempSchema
	}
	return []string{named}
}

// lookUp finds a full name. Files are tables of the public schema, unless a created one has the name.
func (s *statement) lookUp(name catalog.Name) found {
	if relation := s.tx.catalogOf(name.Schema).Relation(name); relation != nil {
		return found{name, relation}
	}
	if pgcatalog.Has(name) || name.Schema == catalog.PublicSchema && slices.Contains(s.uncreatedNames(), name.Name) {
		return found{name: name}
	}
	return found{}
}

// find finds a name as it was written.
func (s *statement) find(name ast.TableName) (found, error) {
	if err := s.checkDatabase(name); err != nil {
		return found{}, err
	}
	for _, schema := range s.schemas(name.Schema) {
		if f := s.lookUp(catalog.Name{Schema: schema, Name: name.Name}); f.exists() {
			return f, nil
		}
	}
	if slices.Contains(s.schemas(name.Schema), catalog.PublicSchema) {
		return s.findFiles(name.Name), s.canceled() // A cancel cuts the list of names short.
	}
	return found{}, nil
}

// findFiles finds a table that is registered or made of files, by its name or, if only one fits, by its name in lower case.
func (s *statement) findFiles(name string) found {
	names := s.uncreatedNames()
	if !slices.Contains(names, name) {
		if names = slices.DeleteFunc(slices.Clone(names), func(other string) bool { return strings.ToLower(other) != name }); len(names) != 1 {
			return found{}
		}
		name = names[0]
	}
	return found{name: publicName(name)}
}

// mustFind is find for a name that has to exist.
func (s *statement) mustFind(name ast.TableName) (found, error) {
	f, err := s.find(name)
	if err != nil || f.exists() {
		return f, err
	}
	written := name.Name
	if name.Schema != "" {
		written = name.Schema + "." + name.Name
	}
	return f, sqlerr.New(sqlerr.UndefinedTable, "relation \"%s\" does not exist", written).At(name.Offset())
}

func (s *statement) checkDatabase(name ast.TableName) error {
	if name.Catalog != "" && name.Catalog != s.session.options.Database {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cross-database references are not implemented: \"%s.%s.%s\"",
			name.Catalog, name.Schema, name.Name).At(name.Offset())
	}
	return nil
}

// openTable opens a table as it is stored, whether or not it is cached.
func (s *statement) openTable(f found) (storage.Table, error) {
	if f.relation != nil {
		return s.tx.catalogOf(f.name.Schema).Table(f.relation)
	}
	if registered := s.registered(f); registered != nil {
		return s.tx.registered.Table(registered)
	}
	table, err := s.fileTable(f.name.Name)
	if table == nil && err == nil {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "relation \"%s\" does not exist", f.name.Name)
	}
	return table, err
}

// open makes what was found ready for the binder.
func (s *statement) open(f found) (bind.Relation, error) {
	if f.isSystem() {
		s.read.system = true
		return s.system.Open(f.name), nil
	}
	relation := bind.Relation{Schema: f.name.Schema, FromFiles: f.relation == nil}
	if f.kind() == ast.View {
		relation.View, relation.ViewColumns = f.relation.View.Text, f.relation.ColumnNames()
		relation.Catalog = viewResolver{resolver{s}, f.relation}
		return relation, nil
	}
	s.read.user = true
	table, err := s.openTable(f)
	if err == nil {
		relation.Table, err = s.cached(f, table, false)
	}
	return relation, err
}

// resolver is the binder's catalog.
type resolver struct{ *statement }

func (r resolver) Relation(name ast.TableName) (bind.Relation, error) {
	f, err := r.find(name)
	if !f.exists() {
		return bind.Relation{}, err
	}
	return r.open(f)
}

func (r resolver) RelationNames(schema string) []string {
	var names []string
	schemas := r.schemas(schema)
	for _, relation := range r.tx.relations() {
		if slices.Contains(schemas, relation.Name.Schema) {
			names = append(names, relation.Name.Name)
		}
	}
	if slices.Contains(schemas, catalog.PublicSchema) {
		names = append(names, r.uncreatedNames()...)
	}
	for _, schema := range schemas {
		if pgcatalog.IsSystem(schema) {
			names = append(names, pgcatalog.Names(schema)...)
		}
	}
	slices.Sort(names)
	return names
}

func (r resolver) Files(call bind.FileCall) (storage.Table, error) {
	r.read.user = true
	request, err := requestOf(call)
	if err != nil {
		return nil, err
	}
	if r.tx.settings.OnSpark() && slices.ContainsFunc(request.Paths, spark.IsURL) {
		return r.readURLs(request)
	}
	return r.readFiles(request)
}
