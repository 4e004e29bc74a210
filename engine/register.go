package engine

import (
	"context"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// A registered table holds rows that the embedding program gave. To SQL it is like a table made of
// files: read-only, in the public schema, and hidden by a created table of its name. The rows lie in a
// store of their own, in memory, so a transaction keeps seeing those that it began with.

// maxNameBytes is where PostgreSQL cuts a name off.
const maxNameBytes = 63

func publicName(name string) catalog.Name {
	return catalog.Name{Schema: catalog.PublicSchema, Name: name}
}

// Register copies rows into a registered table, in the place of any of that name. The session must be
// between transactions.
func (s *Session) Register(ctx context.Context, name string, columns []storage.Column, rows func(vector.Emit) error) error {
	return s.changeRegistered(ctx, func(tables *catalog.Transaction) error {
		if name == "" || len(name) > maxNameBytes || types.CheckText(name) != nil {
			return sqlerr.New(sqlerr.InvalidName, "a table's name must be text of 1 to %d bytes", maxNameBytes)
		}
		if created := s.tx.stored.Relation(publicName(name)); created != nil {
			return duplicateRelation(found{created.Name, created})
		}
		if err := checkColumns(columns); err != nil {
			return err
		}
		return s.fill(tables, tables.Create(catalog.Definition{Name: publicName(name), Columns: columns}), rows)
	})
}

// Unregister drops a registered table. The session must be between transactions.
func (s *Session) Unregister(ctx context.Context, name string) error {
	return s.changeRegistered(ctx, func(tables *catalog.Transaction) error {
		table := tables.Relation(publicName(name))
		if table == nil {
			return sqlerr.New(sqlerr.UndefinedTable, "no table \"%s\" is registered", name)
		}
		tables.Drop(table)
		return nil
	})
}

func (s *Session) changeRegistered(ctx context.Context, change func(*catalog.Transaction) error) error {
	defer s.rollback()
	return s.guard(func() error {
		tables := s.begin().registered
		if err := change(tables); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return tables.Overwrite()
	})
}

// uncreatedNames lists the tables that are registered or made of files, without opening any.
func (s *statement) uncreatedNames() []string {
	names := s.db.files.folder.Names(s.ctx)
	for _, table := range s.tx.registered.Relations() {
		if !slices.Contains(names, table.Name.Name) {
			names = append(names, table.Name.Name)
		}
	}
	return names
}

// registered returns the registered table that was found, or nil if something else was.
func (s *statement) registered(f found) *catalog.Relation {
	if f.relation != nil {
		return nil
	}
	return s.tx.registered.Relation(f.name)
}

// takeSnapshot fixes which created and registered tables the transaction sees.
func (t *transaction) takeSnapshot() {
	t.stored.TakeSnapshot()
	t.registered.TakeSnapshot()
}

// dropSnapshot undoes takeSnapshot, in a transaction that has run nothing.
func (t *transaction) dropSnapshot() {
	t.stored.End()
	t.registered.End()
}
