package ddl

import (
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage/catalog"
)

// bindView binds a view's query, and notes what its names mean.
func (e Executor) bindView(node *ast.Query, text string) (_ *catalog.View, _ logical.Query, readsTemp bool, _ error) {
	names := &resolve.ViewRecorder{Resolver: e.Names}
	recorder := &spell.Recorder{Speller: e.Names.Speller(), Text: text, Start: node.Offset()}
	query, err := e.Bound(bind.Binder{Catalog: names, Objects: e.Names, Env: e.Binder.Env,
		Mention: recorder.Note}.Query(node))
	if node.With.HasChanges() {
		err = sqlerr.New(sqlerr.FeatureNotSupported, "views must not contain data-modifying statements in WITH")
	}
	view := &catalog.View{Query: recorder.SQL(), Reads: names.References, Names: slices.Clone(query.Names)}
	matches := func(id uint64) bool { return e.Names.Tx.Temp.ByID(id) != nil }
	return view, query, slices.ContainsFunc(view.Objects(), matches), err
}

func (e Executor) createView(node *ast.CreateView) error {
	view, query, readsTemp, err := e.bindView(node.Query, node.Text)
	if e.DropSteps(); err != nil {
		return err
	}
	if readsTemp && !node.Temp {
		e.note("view \"%s\" will be a temporary view", node.Name.Name)
	}
	d := catalog.Definition{Kind: catalog.ViewKind, View: view}
	if d.Name, err = e.newName(node.Name, node.Temp || readsTemp); err != nil {
		return err
	}
	if d.Columns, err = queryColumns(query, node.ColumnNames); err != nil {
		return err
	}
	d.Access = e.newAccess(d.Name.Schema, d.Kind)
	old, proceed, err := e.claim(d.Name, ast.View, node.Create)
	if old != nil && err == nil {
		err = e.replaceView(old, &d)
	}
	if proceed && err == nil {
		e.Names.Tx.CatalogOf(d.Name.Schema).Create(d)
	}
	return err
}

// replaceView makes a definition that of an old view, if it only adds columns to that.
func (e Executor) replaceView(old *catalog.Relation, replacement *catalog.Definition) error {
	if len(replacement.Columns) < len(old.Columns) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot drop columns from view")
	}
	for i, was := range old.Columns {
		switch now := replacement.Columns[i]; {
		case now.Name != was.Name:
			return sqlerr.New(sqlerr.InvalidTableDefinition, "cannot change name of view column \"%s\" to \"%s\"",
				was.Name, now.Name)
		case now.Type.String() != was.Type.String():
			return sqlerr.New(sqlerr.InvalidTableDefinition,
				"cannot change data type of view column \"%s\" from %s to %s", was.Name, was.Type, now.Type)
		}
	}
	if err := e.checkRowTypeFree(old); err != nil && len(replacement.Columns) > len(old.Columns) {
		return err
	}
	replacement.ID, replacement.Access = old.ID, old.Access
	for i := range replacement.Columns {
		if column := &replacement.Columns[i]; i < len(old.Columns) {
			column.Field, column.Comment = old.Columns[i].Field, old.Columns[i].Comment
		} else {
			column.Field += fmt.Sprint("#", e.catalogOf(old).NewID())
		}
	}
	above := []uint64{old.ID}
	for i := 0; i < len(above); i++ {
		matches := func(read catalog.Reference) bool { return read.ID == above[i] }
		if slices.ContainsFunc(replacement.View.Reads, matches) {
			return sqlerr.New(sqlerr.InvalidObjectDefinition,
				"infinite recursion detected in rules for relation \"%s\"", old.Name.Name)
		}
		for _, view := range e.dependentRelations(above[i]) {
			if view.Kind == catalog.ViewKind && !slices.Contains(above, view.ID) {
				above = append(above, view.ID)
			}
		}
	}
	return nil
}

func (e Executor) defineMaterialized(d *catalog.Definition, node *ast.CreateTable) (logical.Query, error) {
	view, query, readsTemp, err := e.bindView(node.Query, node.Text)
	if err == nil && (readsTemp || d.Name.Schema == catalog.TempSchema) {
		err = sqlerr.New(sqlerr.FeatureNotSupported, "materialized views must not use temporary tables or views")
	}
	d.Kind, d.View, view.IsUnpopulated = catalog.MaterializedViewKind, view, node.NoData
	return query, err
}

// refresh never blocks a reader, so CONCURRENTLY changes only what is refused.
func (e Executor) refresh(node *ast.Refresh) error {
	f, err := e.Names.MustFind(node.Name)
	if err != nil {
		return err
	}
	if f.Kind() != ast.MaterializedView {
		return sqlerr.New(sqlerr.FeatureNotSupported, "\"%s\" is not a materialized view", f.Name.Name)
	}
	table, err := e.owned(f, ast.MaterializedView, catalog.Exclusive)
	switch {
	case err != nil:
		return err
	case node.Concurrently && (table.View.IsUnpopulated || node.NoData):
		return sqlerr.New(sqlerr.FeatureNotSupported,
			"CONCURRENTLY cannot be used when the materialized view is not populated")
	case node.Concurrently && table.UniqueKeys() == nil:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"cannot refresh materialized view \"%s\" concurrently", f.Name.Name).
			WithHint("Create a unique index with no WHERE clause on one or more columns of the materialized view.")
	case table.View.IsUnpopulated != node.NoData:
		view := *table.View
		view.IsUnpopulated = node.NoData
		table = e.redefine(table, func(d *catalog.Definition) { d.View = &view })
	}
	if node.NoData {
		e.Empty(table)
		return nil
	}
	positions := make([]int, len(table.Columns))
	for i := range positions {
		positions[i] = i
	}
	return e.Refill(table, positions, strings.Join(spell.Columns(table.Definition, table.Fields()), ", "),
		e.Names.AsView(table), table.Name.Name)
}
