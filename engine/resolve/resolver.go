// Package resolve finds what the names in a statement mean: created tables and views, files, registered
// tables and the system catalog. It is an engine part, not supported API.
package resolve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/listing"
)

// Resolver finds names for one statement, and is the binder's catalog.
type Resolver struct {
	Context context.Context
	Session *session.State
	Tx      *session.Transaction
	System  *pgcatalog.Snapshot
	// Renew makes System show the objects as they are now.
	Renew func()
	// Who is whom the statement runs as.
	Who session.Identities
	// TakesLocks is unset while a statement is only described. MayRefresh says that nothing reads the snapshot.
	TakesLocks, MayRefresh bool
	// Backend may open files that only it can reach.
	Backend backend.Backend
	// Env and Physical are the statement's, with which the scan of a newly cached table is planned.
	Env      *function.Env
	Physical exec.Settings

	// Reads says which kinds of table the binder has opened.
	Reads backend.Reads
	// ReadsTemp says that a temporary table is among them.
	ReadsTemp bool
	// Rejected has what takes the bad rows of those that keep them.
	Rejected []*format.Rejects
	// Origins, unless it is nil, is told of each table that is opened, if the statement's own role may read it.
	Origins map[storage.Table]Origin
	// opened has the tables of files by what the statement called them, so that it reads one version of each.
	opened map[string]storage.Table
	// Listed is what the statement knows of the files, and folder sees them so.
	Listed listing.Statement
	folder *listing.Folder
	deltas map[*bind.Target]*DeltaTarget
}

// Schemas returns the schemas to search: the one that is named, or else the search path.
func (r *Resolver) Schemas(named string) []string {
	switch named {
	case "":
		return pgcatalog.SearchPath(r.Tx.Settings.SearchPath)
	case pgcatalog.TempSchema:
		named = catalog.TempSchema
	}
	return []string{named}
}

// LookUp finds a full name. Files are tables of the public schema, unless a created one has the name.
func (r *Resolver) LookUp(name catalog.Name) Found {
	if relation := r.Tx.CatalogOf(name.Schema).Relation(name); relation != nil {
		return Found{Name: name, Relation: relation}
	}
	if table, index := r.Tx.CatalogOf(name.Schema).View().Index(name); index != nil {
		return Found{Name: name, Relation: table, Index: index}
	}
	if pgcatalog.Has(name) || name.Schema == catalog.PublicSchema && slices.Contains(r.uncreatedNames(), name.Name) {
		return Found{Name: name}
	}
	return Found{}
}

// Find finds a name as it was written.
func (r *Resolver) Find(name ast.TableName) (Found, error) {
	if err := r.CheckDatabase(name); err != nil {
		return Found{}, err
	}
	schemas, err := r.usableSchemas(name.Schema)
	for _, schema := range schemas {
		if f := r.LookUp(catalog.Name{Schema: schema, Name: name.Name}); f.Exists() {
			return f, nil
		}
	}
	if slices.Contains(schemas, catalog.PublicSchema) {
		// A cancel cuts the list of names short.
		return r.findFiles(name.Name), cmp.Or(r.Env.Err(), r.Listed.ListError())
	}
	return Found{}, err
}

// findFiles finds a table that is registered or made of files, by its name or, if only one fits, by its name in lower
// case.
func (r *Resolver) findFiles(name string) Found {
	names := r.uncreatedNames()
	if !slices.Contains(names, name) {
		names = slices.DeleteFunc(slices.Clone(names), func(other string) bool {
			return strings.ToLower(other) != name
		})
		if len(names) != 1 {
			return Found{}
		}
		name = names[0]
	}
	return Found{Name: PublicName(name)}
}

// MustFind is Find for a name that has to exist.
func (r *Resolver) MustFind(name ast.TableName) (Found, error) {
	f, err := r.Find(name)
	if err != nil || f.Exists() {
		return f, err
	}
	written := name.Name
	if name.Schema != "" {
		written = name.Schema + "." + name.Name
	}
	missing := sqlerr.New(sqlerr.UndefinedTable, "relation \"%s\" does not exist", written).At(name.Offset())
	if nearest, found := function.Nearest(name.Name, r.RelationNames(name.Schema)); found {
		missing = missing.WithHint("Perhaps you meant the table %q.", nearest)
	}
	return f, missing
}

// CheckDatabase refuses a name in another database.
func (r *Resolver) CheckDatabase(name ast.TableName) error {
	if name.Catalog != "" && name.Catalog != r.Session.Database {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cross-database references are not implemented: \"%s.%s.%s\"",
			name.Catalog, name.Schema, name.Name).At(name.Offset())
	}
	return nil
}

// openTable opens a table as it is stored, whether or not it is cached.
func (r *Resolver) openTable(f Found) (storage.Table, error) {
	if f.Relation != nil {
		return r.Tx.CatalogOf(f.Name.Schema).Table(f.Relation)
	}
	if registered := r.registered(f); registered != nil {
		return r.Tx.Registered.Table(registered)
	}
	table, err := r.fileTable(f.Name.Name)
	if table == nil && err == nil {
		return nil, sqlerr.New(sqlerr.UndefinedTable, "relation \"%s\" does not exist", f.Name.Name)
	}
	return table, err
}

// open makes what was found ready for the binder, if a role may read it.
func (r *Resolver) open(f Found, role uint64) (bind.Relation, error) {
	if f.IsSystem() {
		r.Reads.System = true
		return r.System.Open(f.Name), nil
	}
	if f.Index != nil {
		return bind.Relation{}, sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is an index", f.Name.Name)
	}
	if err := cmp.Or(r.require(role, f, catalog.Select), r.Use(f.Relation, catalog.AccessShare)); err != nil {
		return bind.Relation{}, err
	}
	relation := bind.Relation{Schema: f.Name.Schema, FromFiles: f.Relation == nil}
	switch f.Kind() {
	case ast.View:
		relation = r.AsView(f.Relation)
		relation.Lock = r.rowLocking(f, role)
		return relation, nil
	case ast.Type, ast.Domain:
		return relation, sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is a %s", f.Name.Name, f.Kind().Noun())
	case ast.Sequence:
		at := f.Relation.Counter.Position()
		r.Reads.System = true
		relation.View = fmt.Sprintf("SELECT '%d'::int8 AS last_value, 0::int8 AS log_cnt, %t AS is_called",
			at.Last, at.IsCalled)
		return relation, nil
	}
	r.Reads.User = true
	table, err := r.openTable(f)
	if err == nil {
		relation.Table, err = r.cached(f, table, false)
	}
	if err == nil {
		r.noteTable(table, f)
	}
	switch created := f.Relation; {
	case created == nil:
	case created.View != nil && created.View.IsUnpopulated:
		relation.Table = unpopulated{table}
	default:
		relation.Keys, relation.Lock = created.UniqueKeys(), r.rowLocking(f, role)
		relation.Generated = func() []logical.Generated { return r.generated(created) }
		relation.Defaults = func() (texts []string) {
			for _, column := range created.Columns {
				texts = append(texts, r.Speller().DefaultOf(column, created.Definition))
			}
			return texts
		}
		if key := created.PrimaryKey(); key != nil && !key.Deferrable {
			relation.PrimaryKey = &bind.PrimaryKey{Columns: created.Positions(key.Fields)}
		}
	}
	return relation, err
}

// generated leaves out the columns that call a created function, which may have been replaced since.
func (r *Resolver) generated(table *catalog.Relation) (all []logical.Generated) {
	for i, column := range table.Columns {
		if !column.IsGenerated || len(column.Default.Objects()) > 0 {
			continue
		}
		text := r.Speller().SQL(column.Default, table.Definition)
		if g, ok := (bind.Binder{Catalog: r, Env: r.Env}).
			Generated(text, table.Name.Name, table.PlainColumns(), i); ok {
			all = append(all, g)
		}
	}
	return all
}

// Relation implements [bind.Catalog].
func (r *Resolver) Relation(name ast.TableName) (bind.Relation, error) {
	return r.relationAs(r.Role(), name)
}

func (r *Resolver) relationAs(role uint64, name ast.TableName) (bind.Relation, error) {
	if r.isAttached(name) {
		return r.attached(name, role)
	}
	f, err := r.Find(name)
	if !f.Exists() {
		return bind.Relation{}, err
	}
	relation, err := r.open(f, role)
	if origin, ok := r.Origins[relation.Table]; ok && f.Relation == nil {
		origin.IsOnPath = name.Schema == ""
		r.Origins[relation.Table] = origin
	}
	return relation, err
}

// RelationNames implements [bind.Catalog].
func (r *Resolver) RelationNames(schema string) []string {
	var names []string
	schemas, _ := r.usableSchemas(schema)
	for _, relation := range r.Tx.Relations() {
		if slices.Contains(schemas, relation.Name.Schema) && !relation.Kind.IsType() {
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

// uncreatedNames lists the tables that are registered or made of files, without opening any.
func (r *Resolver) uncreatedNames() []string {
	names := r.Folder().Names(r.Context)
	for _, table := range r.Tx.Registered.View().Relations() {
		if !slices.Contains(names, table.Name.Name) {
			names = append(names, table.Name.Name)
		}
	}
	return names
}

// registered returns the registered table that was Found, or nil if something else was.
func (r *Resolver) registered(f Found) *catalog.Relation {
	if f.Relation != nil {
		return nil
	}
	return r.Tx.Registered.Relation(f.Name)
}

// Speller returns one that names everything with its schema.
func (r *Resolver) Speller() spell.Speller {
	return spell.Speller{Stored: r.Tx.Stored.View(), Temp: r.Tx.Temp.View()}
}
