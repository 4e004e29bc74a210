// Package dml plans the statements that write rows to tables. Each is a query under a [logical.Write], and
// runs as any other plan does. It is an engine part, not supported API.
package dml

import (
	"github.com/stagecut/stagecut/engine/ddl"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Plan is a statement that writes, bound but not run.
type Plan struct {
	// Tag is the command tag, which the number of rows follows if there is a query.
	Tag string
	// Query has a [logical.Write] as its root. If that is nil, only Instead is called, unless it is nil too.
	Query   logical.Query
	Instead func()
	// IsLocal keeps the plan from any other backend.
	IsLocal bool
}

// Planner plans one statement.
type Planner struct {
	*ddl.Executor
	// RunLocally runs a further plan that writes, as a part of the statement.
	RunLocally func(logical.Query) error
}

// Plan binds CREATE TABLE, INSERT, UPDATE or DELETE.
func (p Planner) Plan(node ast.Statement) (Plan, error) {
	switch node := node.(type) {
	case *ast.CreateTable:
		return p.createTable(node)
	case *ast.Insert:
		return p.insert(node)
	case *ast.Update:
		return p.change("UPDATE", node.Table.TableName, catalog.Update, func(table storage.Table) (*bind.Plan, error) {
			return p.Binder.Update(node, table)
		})
	case *ast.Delete:
		return p.change("DELETE", node.Table.TableName, catalog.Delete, func(table storage.Table) (*bind.Plan, error) {
			return p.Binder.Delete(node, table)
		})
	}
	return Plan{}, sqlerr.Unsupported("planning this kind of statement")
}

func (p Planner) createTable(node *ast.CreateTable) (Plan, error) {
	plan := Plan{Tag: "CREATE TABLE"}
	if node.Query != nil {
		plan.Tag = "CREATE TABLE AS"
	}
	switch table, err := p.DefineTable(node); {
	case err != nil || table == nil:
		return plan, err
	case table.Rows.Root == nil:
		plan.Instead = func() { table.Create() }
		return plan, nil
	default:
		sink := &tableSink{planner: p, definition: &table.Definition, table: table.Create}
		return Plan{Tag: "SELECT", Query: logical.Into(sink, table.Rows), IsLocal: !p.Names.Reads.User}, nil
	}
}

func (p Planner) insert(node *ast.Insert) (Plan, error) {
	table, err := p.Names.Target(node.Table)
	if err != nil {
		return Plan{}, err
	}
	rows, err := p.Bound(p.Binder.Insert(node, table.Columns))
	return Plan{Tag: "INSERT 0", Query: p.Append(table, rows), IsLocal: !p.Names.Reads.User}, err
}

// Append returns the plan that adds rows, which have exactly a table's columns.
func (p Planner) Append(table *catalog.Relation, rows logical.Query) logical.Query {
	return logical.Into(p.sinkOf(table, catalog.Insert), rows)
}

// change plans an UPDATE or a DELETE, whose query gives the rows that are hit with their IDs.
func (p Planner) change(
	tag string, name ast.TableName, action catalog.Action, bindOver func(storage.Table) (*bind.Plan, error),
) (Plan, error) {
	table, err := p.Names.Target(name)
	if err != nil {
		return Plan{}, err
	}
	withIDs, err := p.Names.Tx.CatalogOf(table.Name.Schema).WithRowID(table)
	if err != nil {
		return Plan{}, err
	}
	rows, err := p.Bound(bindOver(withIDs))
	return Plan{Tag: tag, Query: logical.Into(p.sinkOf(table, action), rows), IsLocal: true}, err
}
