// Package ddl creates, changes and drops schemas, tables and views. It is an engine part, not supported API.
package ddl

import (
	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
)

// Executor has what one statement needs in order to use the catalog.
type Executor struct {
	Names   *resolve.Resolver
	Binder  *bind.Binder
	Notices *session.Notices
}

// Run runs a statement that changes only the catalog, and returns its command tag.
func (e *Executor) Run(node ast.Statement) (tag string, err error) {
	switch node := node.(type) {
	case *ast.CreateSchema:
		err = e.createSchema(node)
	case *ast.CreateView:
		err = e.createView(node)
	case *ast.Drop:
		err = e.drop(node)
	case *ast.Rename:
		err = e.rename(node)
	case *ast.Truncate:
		err = e.truncate(node)
	default:
		err = sqlerr.Unsupported("this kind of statement")
	}
	return Command(node), err
}

// Command names a statement that changes the catalog or a table, and is empty for any other.
func Command(node ast.Statement) string {
	switch node := node.(type) {
	case *ast.CreateTable:
		return "CREATE TABLE"
	case *ast.CreateView:
		return "CREATE VIEW"
	case *ast.CreateSchema:
		return "CREATE SCHEMA"
	case *ast.Drop:
		return "DROP " + string(node.Kind)
	case *ast.Rename:
		return "ALTER " + string(node.Kind)
	case *ast.Insert:
		return "INSERT"
	case *ast.Update:
		return "UPDATE"
	case *ast.Delete:
		return "DELETE"
	case *ast.Truncate:
		return "TRUNCATE TABLE"
	case *ast.Analyze:
		return "ANALYZE"
	case *ast.Copy:
		if node.From {
			return "COPY FROM"
		}
	}
	return ""
}

// Bound takes what the binder returned. It passes on the warnings, and the types of the parameters.
func (e *Executor) Bound(plan *bind.Plan, err error) (logical.Query, error) {
	if err != nil {
		return logical.Query{}, err
	}
	if e.Binder.Describe {
		e.Binder.ParamTypes = plan.ParamTypes
	}
	for _, warning := range plan.Warnings {
		e.Notices.Add(session.Warning, warning)
	}
	return plan.Query, nil
}

func (e *Executor) truncate(node *ast.Truncate) error {
	for _, name := range node.Tables {
		table, err := e.Names.Target(name)
		if err != nil {
			return err
		}
		e.Names.Tx.CatalogOf(table.Name.Schema).Truncate(table)
	}
	return nil
}

// DropTemporary drops the session's temporary tables and views.
func (e *Executor) DropTemporary() {
	for _, relation := range e.Names.Tx.Temp.Relations() {
		e.dropRelation(relation)
	}
}
