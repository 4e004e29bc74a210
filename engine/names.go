package engine

import (
	"context"
	"slices"

	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/listing"
)

// These are for completing what a user types. Unlike a query of the catalog, they leave no trace: they do not fail
// the transaction, fix its snapshot or show in the history. What cannot be found out is left out.

// RelationNames lists the user's tables and views in a schema, or on the search path if that is empty.
func (s *Session) RelationNames(ctx context.Context, schema string) (names []string) {
	_ = s.peek(ctx, func(st *statement) error {
		names = slices.DeleteFunc(st.names.RelationNames(schema), func(name string) bool {
			return schema == "" && pgcatalog.Has(catalog.Name{Schema: pgcatalog.CatalogSchema, Name: name})
		})
		return nil
	})
	return names
}

// ColumnNames lists those of an item of a FROM clause.
func (s *Session) ColumnNames(ctx context.Context, fromItem string) (names []string) {
	_ = s.peek(ctx, func(st *statement) error {
		query, err := parse.ParseQuery("SELECT * FROM " + fromItem)
		if err != nil {
			return err
		}
		columns, err := st.describe(query)
		for _, column := range columns {
			names = append(names, column.Name)
		}
		return err
	})
	return names
}

// FunctionNames lists the functions.
func (s *Session) FunctionNames() []string {
	names := listing.Functions()
	for _, overload := range builtin.Registry().Overloads() {
		names = append(names, overload.Name)
	}
	return names
}

// FilesDir returns where relative paths start, or "" for the working directory.
func (s *Session) FilesDir() string { return s.db.config.FilesDir }

func (s *Session) peek(ctx context.Context, look func(*statement) error) (err error) {
	defer sqlerr.Contain(&err)
	if s.state.Transaction() == nil {
		defer s.state.Rollback()
	}
	st := s.newStatement(ctx, Params{})
	defer st.runner.Close()
	if !st.tx.Stored.HasSnapshot() {
		defer st.tx.DropSnapshot()
	}
	return look(st)
}
