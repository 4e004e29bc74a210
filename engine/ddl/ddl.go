// Package ddl creates, changes and drops what a catalog holds, except for roles and privileges. It is an engine part,
// not supported API.
//
// A statement may fail half done, since its transaction is then rolled back.
package ddl

import (
	"slices"

	"github.com/stagecut/stagecut/engine/dml"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Executor has what one statement needs in order to use the catalog, and to read and write rows.
type Executor struct{ *dml.Runner }

// Run runs a statement that has no plan of its own, and returns its command tag.
func (e Executor) Run(node ast.Statement) (tag string, err error) {
	switch node := node.(type) {
	case *ast.CreateSchema:
		err = e.createSchema(node)
	case *ast.CreateView:
		err = e.createView(node)
	case *ast.CreateIndex:
		err = e.createIndex(node)
	case *ast.CreateSequence:
		err = e.createSequence(node)
	case *ast.CreateEnum:
		err = e.createEnum(node)
	case *ast.CreateComposite:
		err = e.createComposite(node)
	case *ast.CreateDomain:
		err = e.createDomain(node)
	case *ast.CreateFunction:
		err = e.createFunction(node)
	case *ast.Refresh:
		err = e.refresh(node)
	case *ast.Drop:
		err = e.drop(node)
	case *ast.Alter:
		err = e.alter(node)
	case *ast.Comment:
		err = e.comment(node)
	case *ast.Truncate:
		err = e.truncate(node)
	case *ast.Cache:
		return e.cache(node)
	case *ast.SetConstraints:
		return "SET CONSTRAINTS", e.setConstraints(node)
	default:
		err = sqlerr.Unsupported("this kind of statement")
	}
	return Command(node), err
}

// Command names a statement that changes the catalog or a table, and is empty for any other.
func Command(node ast.Statement) string {
	switch node := node.(type) {
	case *ast.CreateTable:
		if node.Text != "" {
			return "CREATE MATERIALIZED VIEW"
		}
		return "CREATE TABLE"
	case *ast.CreateView:
		return "CREATE VIEW"
	case *ast.CreateSchema:
		return "CREATE SCHEMA"
	case *ast.CreateIndex:
		return "CREATE INDEX"
	case *ast.CreateSequence:
		return "CREATE SEQUENCE"
	case *ast.CreateEnum, *ast.CreateComposite:
		return "CREATE TYPE"
	case *ast.CreateDomain:
		return "CREATE DOMAIN"
	case *ast.CreateFunction:
		return "CREATE FUNCTION"
	case *ast.Refresh:
		return "REFRESH MATERIALIZED VIEW"
	case *ast.Drop:
		return "DROP " + string(node.Kind)
	case *ast.Alter:
		return "ALTER " + string(node.Kind)
	case *ast.Comment:
		return "COMMENT"
	case *ast.Truncate:
		return "TRUNCATE TABLE"
	case *ast.Analyze:
		if node.Vacuum {
			return "VACUUM"
		}
		return "ANALYZE"
	case *ast.Copy:
		if node.From {
			return "COPY FROM"
		}
	}
	return ""
}

func (e Executor) stored() *catalog.Transaction { return e.Names.Tx.Stored }

// catalogOf returns the catalog that holds an object.
func (e Executor) catalogOf(object catalog.Object) *catalog.Transaction {
	return e.Names.Tx.CatalogOf(catalog.NameOf(object).Schema)
}

// now returns a relation as the statement has left it so far.
func (e Executor) now(relation *catalog.Relation) *catalog.Relation {
	return e.Names.Tx.ByID(relation.ID)
}

// redefine and reshape are those of [catalog.Transaction], for the relation as it is now.
func (e Executor) redefine(relation *catalog.Relation, change func(*catalog.Definition)) *catalog.Relation {
	return e.catalogOf(relation).Redefine(e.now(relation), change)
}

func (e Executor) reshape(relation *catalog.Relation, change func(*catalog.Definition)) *catalog.Relation {
	return e.catalogOf(relation).Reshape(e.now(relation), change)
}

// dependents returns the objects of either catalog that need one.
func (e Executor) dependents(id uint64) []catalog.Object {
	return append(e.stored().View().Dependents(id), e.Names.Tx.Temp.View().Dependents(id)...)
}

// dependentRelations is dependents without the functions.
func (e Executor) dependentRelations(id uint64) []*catalog.Relation {
	return relationsAmong(e.dependents(id))
}

func relationsAmong(objects []catalog.Object) (relations []*catalog.Relation) {
	for _, object := range objects {
		if relation, ok := object.(*catalog.Relation); ok {
			relations = append(relations, relation)
		}
	}
	return relations
}

func (e Executor) note(format string, args ...any) {
	e.Notices.Add(session.Note, sqlerr.New(sqlerr.SuccessfulCompletion, format, args...))
}

// Excuse returns an error, unless IF EXISTS or IF NOT EXISTS makes a notice of it.
func (e Executor) Excuse(err *sqlerr.Error, isExcused bool) error {
	if !isExcused {
		return err
	}
	code := err.Code
	if !slices.Contains([]sqlerr.Code{sqlerr.DuplicateTable, sqlerr.DuplicateSchema, sqlerr.DuplicateColumn,
		sqlerr.DuplicateObject}, code) {
		code = sqlerr.SuccessfulCompletion
	}
	e.Notices.Add(session.Note, sqlerr.New(code, "%s, skipping", err.Message))
	return nil
}

func (e Executor) cache(node *ast.Cache) (tag string, err error) {
	f, err := e.findExisting(node.Table, "relation", node.IfExists)
	if tag = "CACHE TABLE"; node.Uncache {
		tag = "UNCACHE TABLE"
	}
	if err == nil && f.Exists() && !f.IsSystem() {
		err = e.Names.Require(f, catalog.Select)
	}
	switch {
	case err != nil || !f.Exists():
	case node.Uncache:
		e.Names.Uncache(f)
	default:
		err = e.Cache(f)
	}
	return tag, err
}

// DropTemporary drops the session's temporary relations.
func (e Executor) DropTemporary() {
	for _, relation := range e.Names.Tx.Temp.View().Relations() {
		e.remove(relation)
	}
}

// EndTransaction does what ON COMMIT asks for temporary tables.
func (e Executor) EndTransaction() error {
	for _, table := range e.Names.Tx.Temp.View().Relations() {
		switch {
		case table.DropsOnCommit:
			if err := e.DropAll([]catalog.Object{table}, true); err != nil {
				return err
			}
		case table.DeletesOnCommit && table.Rows() > 0:
			e.Empty(e.now(table))
		}
	}
	return nil
}
