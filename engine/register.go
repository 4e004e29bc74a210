package engine

import (
	"cmp"
	"context"

	"github.com/stagecut/stagecut/engine/ddl"
	"github.com/stagecut/stagecut/engine/resolve"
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

// Register copies rows into a registered table, in the place of any of that name. The session must be
// between transactions.
func (s *Session) Register(
	ctx context.Context, name string, columns []storage.Column, rows func(vector.Emit) error,
) error {
	return s.changeRegistered(ctx, func(tables *catalog.Transaction) error {
		if name == "" || len(name) > maxNameBytes || types.CheckText(name) != nil {
			return sqlerr.New(sqlerr.InvalidName, "a table's name must be text of 1 to %d bytes", maxNameBytes)
		}
		if created := s.state.Begin().Stored.Relation(resolve.PublicName(name)); created != nil {
			return ddl.DuplicateRelation(resolve.Found{Name: created.Name, Relation: created})
		}
		if err := ddl.CheckColumns(columns); err != nil {
			return err
		}
		change := tables.NewChange(tables.Create(catalog.Definition{
			Name: resolve.PublicName(name), Kind: catalog.TableKind, Columns: catalog.ColumnsOf(columns),
		}))
		writer := change.NewWriter(storage.Write{Memory: s.db.shared.Memory})
		defer writer.Close()
		if err := cmp.Or(rows(writer.Write), writer.Finish()); err != nil {
			return err
		}
		_, err := change.Apply()
		return err
	})
}

// Unregister drops a registered table. The session must be between transactions.
func (s *Session) Unregister(ctx context.Context, name string) error {
	return s.changeRegistered(ctx, func(tables *catalog.Transaction) error {
		table := tables.Relation(resolve.PublicName(name))
		if table == nil {
			return sqlerr.New(sqlerr.UndefinedTable, "no table \"%s\" is registered", name)
		}
		tables.Remove(table)
		return nil
	})
}

func (s *Session) changeRegistered(ctx context.Context, change func(*catalog.Transaction) error) error {
	defer s.rollback()
	return s.guard(func() error {
		tables := s.state.Begin().Registered
		if err := change(tables); err != nil {
			return err
		}
		if err := ctx.Err(); err != nil {
			return err
		}
		return tables.Overwrite()
	})
}
