package resolve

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

// ViewRecorder is the binder's catalog while a view is made.
type ViewRecorder struct {
	*Resolver
	// References are what the names in the view meant.
	References []catalog.Reference
	ReadsTemp  bool
}

// Relation implements [bind.Catalog].
func (r *ViewRecorder) Relation(name ast.TableName) (bind.Relation, error) {
	f, err := r.Find(name)
	if !f.Exists() {
		return bind.Relation{}, err
	}
	read := catalog.Reference{Written: catalog.Name{Schema: name.Schema, Name: name.Name}}
	if f.Relation != nil {
		read.ID, read.Columns = f.Relation.ID, f.Relation.ColumnNames()
	}
	if !slices.ContainsFunc(r.References, func(known catalog.Reference) bool { return known.Written == read.Written }) {
		r.References = append(r.References, read)
	}
	r.ReadsTemp = r.ReadsTemp || f.Name.Schema == catalog.TempSchema
	return r.open(f)
}

// viewResolver is the binder's catalog inside a view.
type viewResolver struct {
	*Resolver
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
		if f := r.findUncreated(written); f.Exists() {
			return r.open(f)
		}
		return bind.Relation{}, nil
	}
	target := r.Tx.Stored.ByID(read.ID)
	if target == nil {
		target = r.Tx.Temp.ByID(read.ID)
	}
	if target == nil {
		return bind.Relation{}, nil
	}
	relation, err := r.open(Found{target.Name, target})
	if name.Schema != "" {
		relation.Schema = name.Schema
	}
	if err != nil || slices.Equal(read.Columns, target.ColumnNames()) {
		return relation, err
	}
	if len(read.Columns) != len(target.Columns) {
		return relation, sqlerr.New(sqlerr.InvalidObjectDefinition, "%s has other columns than when view %s was made",
			Describe(target), r.view.Name.Name)
	}
	if target.View != nil {
		relation.ViewColumns = read.Columns
		return relation, nil
	}
	renamed := &renamedTable{relation.Table, slices.Clone(target.Columns)}
	for i, name := range read.Columns {
		renamed.columns[i].Name = name
	}
	relation.Table = renamed
	return relation, nil
}

// findUncreated finds a system relation or a table made of files, whatever the search path is now.
func (r viewResolver) findUncreated(name catalog.Name) Found {
	if pgcatalog.IsSystem(name.Schema) {
		return r.LookUp(name)
	}
	if f := r.LookUp(catalog.Name{Schema: pgcatalog.CatalogSchema, Name: name.Name}); f.Exists() && name.Schema == "" {
		return f
	}
	if f := r.findFiles(name.Name); f.Exists() || name.Schema != "" {
		return f
	}
	return r.LookUp(catalog.Name{Schema: pgcatalog.InformationSchema, Name: name.Name})
}

// renamedTable shows a table with the column names that it once had.
type renamedTable struct {
	storage.Table
	columns []storage.Column
}

func (t renamedTable) Columns() []storage.Column { return t.columns }
