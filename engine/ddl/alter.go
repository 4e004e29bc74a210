package ddl

import (
	"slices"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

const cascadeHint = "Use DROP ... CASCADE to drop the dependent objects too."

// skip reports an error that IF EXISTS or IF NOT EXISTS has excused.
func (e *Executor) skip(excused *sqlerr.Error) {
	code := excused.Code
	if code != sqlerr.DuplicateTable && code != sqlerr.DuplicateSchema {
		code = sqlerr.SuccessfulCompletion
	}
	e.Notices.Add(session.Note, sqlerr.New(code, "%s, skipping", excused.Message))
}

// missing returns the error for something that does not exist, unless ifExists excuses it.
func (e *Executor) missing(err *sqlerr.Error, ifExists bool) error {
	if !ifExists {
		return err
	}
	e.skip(err)
	return nil
}

// FindExisting finds the object of a DROP or an ALTER. It finds nothing, without an error, only if ifExists is set.
func (e *Executor) FindExisting(name ast.TableName, what string, ifExists bool) (resolve.Found, error) {
	f, err := e.Names.Find(name)
	switch {
	case err != nil || f.Exists():
		return f, err
	case name.Schema != "" && !e.Names.Tx.CatalogOf(name.Schema).HasSchema(name.Schema):
		return f, e.missing(noSchema(name.Schema), ifExists)
	}
	return f, e.missing(sqlerr.New(sqlerr.UndefinedTable, "%s \"%s\" does not exist", what, name.Name), ifExists)
}

func (e *Executor) drop(node *ast.Drop) error {
	if node.Kind == ast.Schema {
		return e.dropSchemas(node)
	}
	var doomed []*catalog.Relation
	for _, name := range node.Names {
		f, err := e.FindExisting(name, node.Kind.Noun(), node.IfExists)
		if err != nil {
			return err
		}
		if !f.Exists() {
			continue
		}
		relation, err := f.Changeable(node.Kind)
		if err != nil {
			return err
		}
		doomed = append(doomed, relation)
	}
	views := e.dependents(doomed)
	if len(views) > 0 && !node.Cascade {
		i := slices.IndexFunc(doomed, func(relation *catalog.Relation) bool { return views[0].Reads(relation.ID) })
		return dependedOn("drop "+resolve.Describe(doomed[i]), views).WithHint(cascadeHint)
	}
	e.cascade(views)
	for _, relation := range doomed {
		e.dropRelation(relation)
	}
	return nil
}

func (e *Executor) dropRelation(relation *catalog.Relation) {
	e.Names.Tx.CatalogOf(relation.Name.Schema).Drop(relation)
	e.Names.Uncache(resolve.Found{Name: relation.Name, Relation: relation})
}

func (e *Executor) cascade(relations []*catalog.Relation) {
	for _, relation := range relations {
		e.Notices.Add(session.Note,
			sqlerr.New(sqlerr.SuccessfulCompletion, "drop cascades to %s", resolve.Describe(relation)))
		e.dropRelation(relation)
	}
}

// findSchema reports whether a schema that may be dropped or renamed exists.
func (e *Executor) findSchema(name string, ifExists bool) (bool, error) {
	if name == catalog.PublicSchema && e.Names.Session.Shared.Files.HasTables() {
		return false,
			sqlerr.New(sqlerr.DependentObjectsStillExist, "schema public holds the tables under --files, and must stay")
	}
	if e.Names.Tx.Stored.HasSchema(name) {
		return true, nil
	}
	return false, e.missing(noSchema(name), ifExists)
}

func (e *Executor) dropSchemas(node *ast.Drop) error {
	for _, name := range node.Names {
		exists, err := e.findSchema(name.Name, node.IfExists)
		if err != nil {
			return err
		}
		if !exists {
			continue
		}
		inside := slices.DeleteFunc(e.Names.Tx.Stored.Relations(), func(relation *catalog.Relation) bool {
			return relation.Name.Schema != name.Name
		})
		if len(inside) > 0 && !node.Cascade {
			return dependedOn("drop schema "+name.Name, inside).WithHint(cascadeHint)
		}
		e.cascade(append(inside, e.dependents(inside)...))
		e.Names.Tx.Stored.DropSchema(name.Name)
	}
	return nil
}

func (e *Executor) rename(node *ast.Rename) error {
	if node.Kind == ast.Schema {
		return e.renameSchema(node)
	}
	f, err := e.FindExisting(node.Name, "relation", node.IfExists)
	if !f.Exists() {
		return err
	}
	kind := node.Kind
	if kind == ast.Table {
		kind = f.Kind() // ALTER TABLE renames views too.
	}
	relation, err := f.Changeable(kind)
	if err != nil {
		return err
	}
	tables := e.Names.Tx.CatalogOf(f.Name.Schema)
	if node.Column == "" {
		if taken := e.Names.LookUp(catalog.Name{Schema: f.Name.Schema, Name: node.NewName}); taken.Exists() {
			return DuplicateRelation(taken)
		}
		tables.Rename(relation, node.NewName)
		return nil
	}
	names := relation.ColumnNames()
	column := slices.Index(names, node.Column)
	if column < 0 {
		return sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" does not exist", node.Column)
	}
	if slices.Contains(names, node.NewName) {
		return sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" of relation \"%s\" already exists",
			node.NewName, f.Name.Name)
	}
	tables.RenameColumn(relation, column, node.NewName)
	return nil
}

func (e *Executor) renameSchema(node *ast.Rename) error {
	if exists, err := e.findSchema(node.Name.Name, node.IfExists); !exists {
		return err
	}
	if err := e.checkSchemaName(node.NewName); err != nil {
		return err
	}
	e.Names.Tx.Stored.RenameSchema(node.Name.Name, node.NewName)
	return nil
}
