package resolve

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// A view is stored as text, with what each name in the text meant. So it keeps its meaning under another search
// path, beside a temporary table, and after a rename or a new column. It reads with its owner's privileges.

// ViewRecorder is the binder's catalog while a view is made.
type ViewRecorder struct {
	*Resolver
	// References are what the names in the view meant.
	References []catalog.Reference
}

// Relation implements [bind.Catalog].
func (r *ViewRecorder) Relation(name ast.TableName) (bind.Relation, error) {
	if r.isAttached(name) {
		return r.attached(name, r.Role())
	}
	f, err := r.Find(name)
	if !f.Exists() {
		return bind.Relation{}, err
	}
	at := referenceTo(r.References, name)
	if at < 0 {
		read := catalog.Reference{Schema: name.Schema, Name: name.Name, FoundIn: f.Name.Schema}
		if f.Relation != nil {
			read.ID, read.Columns = f.Relation.ID, f.Relation.ColumnNames()
			read.Fields, read.Unused = f.Relation.Fields(), f.Relation.Fields()
		}
		at, r.References = len(r.References), append(r.References, read)
	}
	relation, err := r.open(f, r.Role())
	if relation.PrimaryKey != nil {
		relation.PrimaryKey.OnGroup = func() { r.References[at].NeedsKey = true }
	}
	if f.Relation != nil {
		relation.OnRead = func(column int) {
			read := &r.References[at]
			read.Unused = slices.DeleteFunc(read.Unused, func(field string) bool {
				return field == read.Fields[column]
			})
		}
	}
	return relation, err
}

func referenceTo(reads []catalog.Reference, name ast.TableName) int {
	return slices.IndexFunc(reads, func(read catalog.Reference) bool {
		return read.Schema == name.Schema && read.Name == name.Name
	})
}

// AsView returns the query of a view, materialized or not, for the binder.
func (r *Resolver) AsView(view *catalog.Relation) bind.Relation {
	return bind.Relation{
		Schema: view.Name.Schema, View: r.Speller().SQL(view.View.Query, nil), ViewColumns: view.ColumnNames(),
		Catalog: viewResolver{r, view},
	}
}

// viewResolver is the binder's catalog inside a view.
type viewResolver struct {
	*Resolver
	view *catalog.Relation
}

func (r viewResolver) Files(call bind.FileCall) (storage.Table, error) {
	return r.files(call, r.view.Owner)
}

func (r viewResolver) Relation(name ast.TableName) (bind.Relation, error) {
	if r.isAttached(name) {
		return r.attached(name, r.view.Owner)
	}
	at := referenceTo(r.view.View.Reads, name)
	if at < 0 {
		return bind.Relation{}, nil
	}
	read := r.view.View.Reads[at]
	if read.ID == 0 {
		if f := r.findUncreated(catalog.Name{Schema: name.Schema, Name: name.Name}); f.Exists() {
			return r.open(f, r.view.Owner)
		}
		return bind.Relation{}, nil
	}
	target := r.Tx.ByID(read.ID)
	if target == nil {
		return bind.Relation{}, nil
	}
	relation, err := r.open(Of(target), r.view.Owner)
	relation.Schema = cmp.Or(name.Schema, read.FoundIn, relation.Schema)
	if err != nil || slices.Equal(read.Columns, target.ColumnNames()) && slices.Equal(read.Fields, target.Fields()) {
		return relation, err
	}
	relation.Names = make([]string, len(target.Columns))
	for i, field := range read.Fields {
		if position := target.Position(field); position >= 0 {
			relation.Names[position] = read.Columns[i]
		} else if r.view.View.Uses(read.ID, field) {
			return relation,
				sqlerr.New(sqlerr.InvalidObjectDefinition, "%s has other columns than when view %s was made",
					Describe(target), r.view.Name.Name)
		}
	}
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

// unpopulated is a materialized view that other views may be made over, but that cannot be read.
type unpopulated struct{ storage.Table }

func (t unpopulated) Scan(storage.ScanRequest) (storage.Scan, error) {
	return nil, sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
		"materialized view \"%s\" has not been populated", t.Name()).
		WithHint("Use the REFRESH MATERIALIZED VIEW command.")
}
