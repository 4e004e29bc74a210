package ddl

import (
	"slices"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage/catalog"
)

func (e *Executor) createView(node *ast.CreateView) error {
	recorder := &resolve.ViewRecorder{Resolver: e.Names}
	query, err := e.Bound(bind.Binder{Catalog: recorder, Env: e.Binder.Env}.Query(node.Query))
	if err != nil {
		return err
	}
	if recorder.ReadsTemp && !node.Temp {
		e.Notices.Add(session.Note,
			sqlerr.New(sqlerr.SuccessfulCompletion, "view \"%s\" will be a temporary view", node.Name.Name))
	}
	definition := catalog.Definition{View: &catalog.View{Text: node.Text, Reads: recorder.References}}
	if definition.Name, err = e.newName(node.Name, node.Temp || recorder.ReadsTemp); err != nil {
		return err
	}
	if definition.Columns, err = queryColumns(query, node.ColumnNames); err != nil {
		return err
	}
	old, proceed, err := e.claim(definition.Name, ast.View, node.OrReplace, node.IfNotExists)
	if err != nil || !proceed {
		return err
	}
	if old != nil {
		if err := e.checkViewReplacement(old, &definition); err != nil {
			return err
		}
		definition.ID = old.ID
	}
	e.Names.Tx.CatalogOf(definition.Name.Schema).Create(definition)
	return nil
}

func (e *Executor) checkViewReplacement(old *catalog.Relation, replacement *catalog.Definition) error {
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
	dependents := e.dependents([]*catalog.Relation{old})
	// A new column would appear in the * of a view that reads this one.
	if len(dependents) > 0 && len(replacement.Columns) > len(old.Columns) {
		return dependedOn("add columns to view "+old.Name.Name, dependents)
	}
	for _, above := range append(dependents, old) {
		if (&catalog.Relation{Definition: replacement}).Reads(above.ID) {
			return sqlerr.New(sqlerr.InvalidObjectDefinition,
				"infinite recursion detected in rules for relation \"%s\"", old.Name.Name)
		}
	}
	return nil
}

// dependents returns the other views that read any of relations, directly or through each other.
func (e *Executor) dependents(relations []*catalog.Relation) []*catalog.Relation {
	reached, all := slices.Clone(relations), e.Names.Tx.Relations()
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
		WithDetail("%s depends on it.", resolve.Describe(views[0]))
}
