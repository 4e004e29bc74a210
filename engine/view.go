package engine

import (
	"slices"

	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// A view is stored as text, with what each name in the text meant. So it keeps its
// meaning under another search path, beside a temporary table, and after a rename.

func (s *statement) createView(node *ast.CreateView) (*Result, error) {
	recorder := &viewRecorder{resolver: resolver{s}}
	query, err := s.bound(bind.Binder{Catalog: recorder, Env: s.env}.Query(node.Query))
	if err != nil {
		return nil, err
	}
	if recorder.readsTemp && !node.Temp {
		s.notify(Note, sqlerr.New(sqlerr.SuccessfulCompletion, "view \"%s\" will be a temporary view", node.Name.Name))
	}
	definition := catalog.Definition{View: &catalog.View{Text: node.Text, Reads: recorder.reads}}
	if definition.Name, err = s.newName(node.Name, node.Temp || recorder.readsTemp); err != nil {
		return nil, err
	}
	if definition.Columns, err = queryColumns(query, node.ColumnNames); err != nil {
		return nil, err
	}
	old, proceed, err := s.claim(definition.Name, ast.View, node.OrReplace, node.IfNotExists)
	if err != nil || !proceed {
		return done("CREATE VIEW"), err
	}
	if old != nil {
		if err := s.checkViewReplacement(old, &definition); err != nil {
			return nil, err
		}
		definition.ID = old.ID
	}
	s.tx.catalogOf(definition.Name.Schema).Create(definition)
	return done("CREATE VIEW"), nil
}

func (s *statement) checkViewReplacement(old *catalog.Relation, replacement *catalog.Definition) error {
	if len(replacement.Columns) < len(old.Columns) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, was := range old.Columns {
		switch now := replacement.Columns[i]; {
		case now.Name != was.Name:
			return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot change name of view column \"%s\" to \"%s\"", was.Name, now.Name)
		case now.Type.String() != was.Type.String():
			return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot change data type of view column \"%s\" from %s to %s", was.Name, was.Type, now.Type)
		}
	}
	dependents := s.dependents([]*catalog.Relation{old})
	// A new column would appear in the * of a view that reads this one.
	if len(dependents) > 0 && len(replacement.Columns) > len(old.Columns) {
		return dependedOn("add columns to view "+old.Name.Name, dependents)
	}
	for _, above := range append(dependents, old) {
		if (&catalog.Relation{Definition: replacement}).Reads(above.ID) {
			return sqlerr.New(sqlerr.InvalidObjectDefinition, "infinite recursion detected in rules for relation \"%s\"", old.Name.Name)
		}
	}
	return nil
}

// dependents returns the other views that read any of relations, directly or through each other.
func (s *statement) dependents(relations []*catalog.Relation) []*catalog.Relation {
	reached, all := slices.Clone(relations), s.tx.relations()
	for i := 0; i < len(reached); i++ {
		for _, view := range all {
			if view.Reads(reached[i].ID) && !slices.Contains(reached, view) {
				reached = append(reached, view)
			}
		}
	}
	return reached[len(relations):]
}

func dependedOn(action string, views []*catalog.Relation) *sqlerr.Error {
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot %s because other objects depend on it", action).
		WithDetail("%s depends on it.", describeRelation(views[0]))
}

// viewRecorder is the binder's catalog while a view is made.
type viewRecorder struct {
	resolver
	reads     []catalog.Reference
	readsTemp bool
}

func (r *viewRecorder) Relation(name ast.TableName) (bind.Relation, error) {
	f, err := r.find(name)
	if !f.exists() {
		return bind.Relation{}, err
	}
	read := catalog.Reference{Written: catalog.Name{Schema: name.Schema, Name: name.Name}}
	if f.relation != nil {
		read.ID, read.Columns = f.relation.ID, f.relation.ColumnNames()
	}
	if !slices.ContainsFunc(r.reads, func(known catalog.Reference) bool { return known.Written == read.Written }) {
		r.reads = append(r.reads, read)
	}
	r.readsTemp = r.readsTemp || f.name.Schema == catalog.TempSchema
	return r.open(f)
}

// viewResolver is the binder's catalog inside a view.
type viewResolver struct {
	resolver
	view *catalog.Relation
}

func (r viewResolver) Relation(name ast.TableName) (bind.Relation, error) {
	written := catalog.Name{Schema: name.Schema, Name: name.Name}
	i := slices.IndexFunc(r.view.View.Reads, func(read catalog.Reference) bool { return read.Written == written })
	if i < 0 {
		return bind.Relation{}, nil
	}
	read := r.view.View.Reads[i]
	if read.ID == 0 {
		if f := r.findUncreated(written); f.exists() {
			return r.open(f)
		}
		return bind.Relation{}, nil
	}
	target := r.tx.stored.ByID(read.ID)
	if target == nil {
		target = r.tx.temp.ByID(read.ID)
	}
	if target == nil {
		return bind.Relation{}, nil
	}
	relation, err := r.open(found{target.Name, target})
	if name.Schema != "" {
		relation.Schema = name.Schema
	}
	if err != nil || slices.Equal(read.Columns, target.ColumnNames()) {
		return relation, err
	}
	if len(read.Columns) != len(target.Columns) {
		return relation, sqlerr.New(sqlerr.InvalidObjectDefinition, "%s has other columns than when view %s was made", describeRelation(target), r.view.Name.Name)
	}
	if target.View != nil {
		relation.ViewColumns = read.Columns
		return relation, nil
	}
	renamed := renamedTable{relation.Table, slices.Clone(target.Columns)}
	for i, name := range read.Columns {
		renamed.columns[i].Name = name
	}
	relation.Table = renamed
	return relation, nil
}

// findUncreated finds a system relation or a table made of files, whatever the search path is now.
func (r viewResolver) findUncreated(name catalog.Name) found {
	if pgcatalog.IsSystem(name.Schema) {
		return r.lookUp(name)
	}
	if f := r.lookUp(catalog.Name{Schema: pgcatalog.CatalogSchema, Name: name.Name}); f.exists() && name.Schema == "" {
		return f
	}
	if f := r.findFiles(name.Name); f.exists() || name.Schema != "" {
		return f
	}
	return r.lookUp(catalog.Name{Schema: pgcatalog.InformationSchema, Name: name.Name})
}

// renamedTable shows a table with the column names that it once had.
type renamedTable struct {
	storage.Table
	columns []storage.Column
}

func (t renamedTable) Columns() []storage.Column { return t.columns }
