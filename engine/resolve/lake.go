package resolve

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/lake"
	"github.com/stagecut/stagecut/storage/lake/delta"
	"github.com/stagecut/stagecut/storage/listing"
)

// Folder returns the files as the statement sees them.
func (r *Resolver) Folder() *listing.Folder {
	if r.folder == nil {
		r.Listed.Changes, r.Listed.Zone = r.Tx.Lake.Changes, r.Tx.Settings.Zone
		r.folder = r.Session.Shared.Files.For(&r.Listed)
	}
	return r.folder
}

// ForgetTables has the next attempt open its tables of files anew.
func (r *Resolver) ForgetTables() {
	r.FreeRejects()
	r.opened, r.deltas, r.Listed.Changes = nil, nil, r.Tx.Lake.Changes
}

// attached opens a table of an Iceberg catalog. Like a path, it is for those who may read any file.
func (r *Resolver) attached(name ast.TableName, role uint64) (bind.Relation, error) {
	if err := r.requireFiles(role, catalog.ReadServerFiles); err != nil {
		return bind.Relation{}, err
	}
	r.Reads.User = true
	table, err := r.openOnce(fmt.Sprintf("/%q %q %q", name.Catalog, name.Schema, name.Name),
		func() (storage.Table, error) {
			return r.Folder().CatalogTable(r.Context, name.Catalog, name.Schema, name.Name)
		})
	return bind.Relation{Schema: name.Schema, Table: table, FromFiles: true}, err
}

func (r *Resolver) isAttached(name ast.TableName) bool {
	return r.Session.Shared.Files.HasCatalog(name.Catalog)
}

// DeltaTarget is a Delta table that the statement writes.
type DeltaTarget struct {
	*listing.DeltaTable
	// Into is the snapshot that the new rows suit. It has other columns if the statement replaces those.
	Into *delta.Snapshot
	// Mode says which files go although the statement has not read their rows.
	Mode    listing.Mode
	Options format.WriteOptions
	// CommitsAtOnce keeps the change out of the transaction, as any other COPY TO is.
	CommitsAtOnce bool
}

// DeltaOf returns the Delta table that a target is, or nil.
func (r *Resolver) DeltaOf(target *bind.Target) *DeltaTarget { return r.deltas[target] }

// deltaTarget is Target for a Delta table under --files. It returns nil for any other name.
func (r *Resolver) deltaTarget(name ast.TableName, ways bind.Ways, needed []catalog.Privileges) (*bind.Target, error) {
	if r.isAttached(name) {
		return nil, sqlerr.Unsupported("writing to an Iceberg table")
	}
	f, err := r.Find(name)
	if !f.Exists() || f.Relation != nil || f.IsSystem() || r.registered(f) != nil {
		return nil, err
	}
	for _, privilege := range needed {
		err = cmp.Or(err, r.Require(f, privilege))
	}
	if err != nil {
		return nil, err
	}
	table, err := r.Folder().DeltaNamed(r.Context, f.Name.Name)
	if table == nil {
		return nil, err
	}
	target, err := r.TargetOfDelta(f.Name.Name, &DeltaTarget{DeltaTable: table, Into: table.Snapshot}, ways)
	target.Unreadable = r.Require(f, catalog.Select)
	return target, err
}

// TargetOfDelta describes a Delta table for the binder.
func (r *Resolver) TargetOfDelta(name string, d *DeltaTarget, ways bind.Ways) (*bind.Target, error) {
	removes := d.Exists() && (d.Mode == listing.Overwrite || d.Mode == listing.OverwritePartitions)
	rules, err := d.Into.Rules(ways.Updates || ways.Deletes, removes)
	target := &bind.Target{
		Name: name, Schema: catalog.PublicSchema, Columns: d.Into.Columns(), FromFiles: true,
		Open: func() (storage.Table, error) { return lake.New(d.Numbered(d.Source(r.Context, name))), nil },
	}
	for i := range target.Columns {
		generation, isGenerated := rules.Generations[i]
		target.Fillings = append(target.Fillings, bind.Filling{
			Text: cmp.Or(generation, rules.Defaults[i]), IsGenerated: isGenerated,
		})
	}
	for _, name := range slices.Sorted(maps.Keys(rules.Checks)) {
		target.Checks = append(target.Checks, bind.Check{Name: name, Text: rules.Checks[name]})
	}
	if r.deltas == nil {
		r.deltas = map[*bind.Target]*DeltaTarget{}
	}
	r.deltas[target] = d
	return target, err
}
