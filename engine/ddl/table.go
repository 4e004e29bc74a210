package ddl

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/engine/dml"
	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// maxColumns is PostgreSQL's limit for a table.
const maxColumns = 1600

const maxTypeParts = 100_000

// PlanTable plans CREATE TABLE or CREATE MATERIALIZED VIEW.
func (e Executor) PlanTable(node *ast.CreateTable) (plan dml.Plan, err error) {
	if plan.Tag = Command(node); node.Query != nil && node.Text == "" {
		plan.Tag += " AS"
	}
	d, rows, err := e.defineTable(node)
	if err != nil {
		return plan, err
	}
	old, proceed, err := e.claim(d.Name, resolve.Of(&catalog.Relation{Definition: d}).Kind(), node.Create)
	if !proceed || node.NoData {
		rows = logical.Query{}
		e.DropSteps()
	}
	if !proceed {
		return plan, err
	}
	if old != nil {
		if err := e.checkTableReplacement(old, d); err != nil {
			return plan, err
		}
	}
	create := func() *catalog.Relation { return e.createTable(d, old) }
	switch {
	case rows.Root != nil:
		return e.Fill(d, create, rows), nil
	case node.Query != nil:
		plan.Instead = func() error { create(); return nil }
	default:
		plan.Instead = func() error { return e.completeTable(create(), node) }
	}
	return plan, nil
}

// defineTable returns a table with its bare columns, and the query that gives its rows if it has one.
func (e Executor) defineTable(node *ast.CreateTable) (d *catalog.Definition, rows logical.Query, err error) {
	d = &catalog.Definition{
		Kind: catalog.TableKind, Unlogged: node.Unlogged,
		DropsOnCommit: node.OnCommit == "drop", DeletesOnCommit: node.OnCommit == "delete",
	}
	if d.Name, err = e.newName(node.Name, node.Temp); err != nil {
		return nil, rows, err
	}
	switch {
	case node.OnCommit != "" && d.Name.Schema != catalog.TempSchema:
		err = sqlerr.New(sqlerr.InvalidTableDefinition, "ON COMMIT can only be used on temporary tables")
	case node.Text != "":
		rows, err = e.defineMaterialized(d, node)
	case node.Query != nil:
		rows, err = e.Bound(e.Binder.Query(node.Query))
	default:
		d.Columns, err = e.declaredColumns(node.Columns)
	}
	if err == nil && node.Query != nil {
		rows = bind.Storable(rows)
		d.Columns, err = queryColumns(rows, node.ColumnNames)
	}
	if err := cmp.Or(err, e.checkTypesLast(d.Name, d.Columns...)); err != nil {
		return nil, rows, err
	}
	d.Access = e.newAccess(d.Name.Schema, d.Kind)
	return d, rows, readTableOptions(d, node.Options)
}

// createTable adds a table, empty, in the place of any that it replaces.
func (e Executor) createTable(d *catalog.Definition, old *catalog.Relation) *catalog.Relation {
	if e.Names.Session.HasOnCommit = e.Names.Session.HasOnCommit || d.DropsOnCommit || d.DeletesOnCommit; old != nil {
		for _, sequence := range e.ownedSequences(old) {
			e.remove(sequence)
		}
		if old.ID != d.ID {
			e.Names.Uncache(resolve.Of(old))
		}
	}
	return e.Names.Tx.CatalogOf(d.Name.Schema).Create(*d)
}

// completeTable gives a new table what its columns need besides their types, and then its constraints.
func (e Executor) completeTable(table *catalog.Relation, node *ast.CreateTable) error {
	for _, column := range node.Columns {
		var err error
		if column.Like != nil {
			err = e.copyLike(table, column.Like)
		} else {
			err = e.completeColumn(table, column)
		}
		if err != nil {
			return err
		}
	}
	return cmp.Or(e.checkGenerated(table), e.addConstraints(table, node.Constraints))
}

// checkTableReplacement lets a table's views go on reading its replacement, if that has the same columns.
func (e Executor) checkTableReplacement(old *catalog.Relation, replacement *catalog.Definition) error {
	same := func(a, b catalog.Column) bool { return a.Name == b.Name && a.Type == b.Type }
	isSame := slices.EqualFunc(old.Columns, replacement.Columns, same)
	if replacement.Access = old.Access; isSame {
		replacement.ID = old.ID
		for i, column := range old.Columns {
			replacement.Columns[i].Field = column.Field
		}
	}
	for _, object := range e.dependents(old.ID) {
		switch dependent, isRelation := object.(*catalog.Relation); {
		case !isRelation && isSame:
		case !isRelation:
			return dependedOn("change the columns of table "+old.Name.Name, describe(object))
		case dependent.Sequence != nil && len(e.dependents(dependent.ID)) <= 1, dependent.View != nil && isSame:
		case dependent.View != nil:
			return dependedOn("change the columns of table "+old.Name.Name, describe(dependent))
		default:
			return dependedOn("replace table "+old.Name.Name, describe(dependent))
		}
	}
	return nil
}

func (e Executor) declaredColumns(definitions []ast.ColumnDef) (columns []catalog.Column, err error) {
	for _, definition := range definitions {
		if like := definition.Like; like != nil {
			source, err := e.likeSource(like)
			if err != nil {
				return nil, err
			}
			for _, c := range source.Columns {
				columns = append(columns, catalog.Column{
					Column: c.Column, Field: c.Name, Domain: c.Domain, IsDomainArray: c.IsDomainArray,
				})
			}
			continue
		}
		column, err := e.declaredColumn(definition)
		if err != nil {
			return nil, err
		}
		columns = append(columns, column)
	}
	return columns, CheckColumns((&catalog.Definition{Columns: columns}).PlainColumns())
}

// queryColumns returns the columns of a query's result, the first of them renamed.
func queryColumns(query logical.Query, names []ast.Ident) ([]catalog.Column, error) {
	if len(names) > len(query.Output) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "too many column names were specified")
	}
	columns := make([]storage.Column, len(query.Output))
	for i, column := range query.Columns() {
		columns[i] = storage.Column{Name: column.Name, Type: column.Type.Storable()}
		if i < len(names) {
			columns[i].Name = names[i].Name
		}
		if column.Type.Kind == types.Unknown {
			columns[i].Type = types.Of(types.Text)
		}
	}
	return catalog.ColumnsOf(columns), CheckColumns(columns)
}

// CheckColumns refuses columns that no table can have.
func CheckColumns(columns []storage.Column) error {
	if len(columns) == 0 {
		return sqlerr.Unsupported("a relation without columns")
	}
	if len(columns) > maxColumns {
		return sqlerr.New(sqlerr.TooManyColumns, "tables can have at most %d columns", maxColumns)
	}
	seen, parts := make(map[string]bool, len(columns)), 0
	for _, column := range columns {
		// Composite types of composite types could double with each.
		if column.Type.Contains(func(types.Type) bool { parts++; return parts > maxTypeParts }) {
			return sqlerr.New(sqlerr.TooManyColumns, "a relation can have at most %d columns and fields", maxTypeParts)
		}
		// A file can give a column any name.
		if err := types.CheckText(column.Name); err != nil {
			return err
		}
		if seen[column.Name] {
			return sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" specified more than once", column.Name)
		}
		seen[column.Name] = true
	}
	return nil
}
