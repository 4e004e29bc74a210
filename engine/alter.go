package engine

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

const cascadeHint = "Use DROP ... CASCADE to drop the dependent objects too."

func noun(kind ast.ObjectKind) string { return strings.ToLower(string(kind)) }

func describeRelation(relation *catalog.Relation) string {
	return noun(found{relation: relation}.kind()) + " " + relation.Name.Name
}

// skip reports an error that IF EXISTS or IF NOT EXISTS has excused.
func (s *statement) skip(excused *sqlerr.Error) {
	code := excused.Code
	if code != sqlerr.DuplicateTable && code != sqlerr.DuplicateSchema {
		code = sqlerr.SuccessfulCompletion
	}
	s.notify(Note, sqlerr.New(code, "%s, skipping", excused.Message))
}

// missing returns the error for something that does not exist, unless ifExists excuses it.
func (s *statement) missing(err *sqlerr.Error, ifExists bool) error {
	if !ifExists {
		return err
	}
	s.skip(err)
	return nil
}

// findExisting finds the object of a DROP or an ALTER. It finds nothing, without an error, only if ifExists is set.
func (s *statement) findExisting(name ast.TableName, what string, ifExists bool) (found, error) {
	f, err := s.find(name)
	switch {
	case err != nil || f.exists():
		return f, err
	case name.Schema != "" && !s.tx.catalogOf(name.Schema).HasSchema(name.Schema):
		return f, s.missing(noSchema(name.Schema), ifExists)
	}
	return f, s.missing(sqlerr.New(sqlerr.UndefinedTable, "%s \"%s\" does not exist", what, name.Name), ifExists)
}

func (s *statement) drop(node *ast.Drop) (*Result, error) {
	tag := "DROP " + string(node.Kind)
	if node.Kind == ast.Schema {
		return done(tag), s.dropSchemas(node)
	}
	var doomed []*catalog.Relation
	for _, name := range node.Names {
		f, err := s.findExisting(name, noun(node.Kind), node.IfExists)
		if err != nil {
			return nil, err
		}
		if !f.exists() {
			continue
		}
		relation, err := f.changeable(node.Kind)
		if err != nil {
			return nil, err
		}
		doomed = append(doomed, relation)
	}
	views := s.dependents(doomed)
	if len(views) > 0 && !node.Cascade {
		i := slices.IndexFunc(doomed, func(relation *catalog.Relation) bool { return views[0].Reads(relation.ID) })
		return nil, dependedOn("drop "+describeRelation(doomed[i]), views).WithHint(cascadeHint)
	}
	s.cascade(views)
	for _, relation := range doomed {
		s.dropRelation(relation)
	}
	return done(tag), nil
}

func (s *statement) dropRelation(relation *catalog.Relation) {
	s.tx.catalogOf(relation.Name.Schema).Drop(relation)
	s.uncache(found{relation.Name, relation})
}

func (s *statement) cascade(relations []*catalog.Relation) {
	for _, relation := range relations {
		s.notify(Note, sqlerr.New(sqlerr.SuccessfulCompletion, "drop cascades to %s", describeRelation(relation)))
		s.dropRelation(relation)
	}
}

// findSchema reports whether a schema that may be dropped or renamed exists.
func (s *statement) findSchema(name string, ifExists bool) (bool, error) {
	if name == catalog.PublicSchema && s.db.config.FilesDir != "" {
		return false, sqlerr.New(sqlerr.DependentObjectsStillExist, "schema public holds the tables under --files, and must stay")
	}
	if s.tx.stored.HasSchema(name) {
		return true, nil
	}
	return false, s.missing(noSchema(name), ifExists)
}

func (s *statement) dropSchemas(node *ast.Drop) error {
	for _, name := range node.Names {
		exists, err := s.findSchema(name.Name, node.IfExists)
		if err != nil {
			return err
		}
		if !exists {
			continue
		}
		inside := slices.DeleteFunc(s.tx.stored.Relations(), func(relation *catalog.Relation) bool { return relation.Name.Schema != name.Name })
		if len(inside) > 0 && !node.Cascade {
			return dependedOn("drop schema "+name.Name, inside).WithHint(cascadeHint)
		}
		s.cascade(append(inside, s.dependents(inside)...))
		s.tx.stored.DropSchema(name.Name)
	}
	return nil
}

func (s *statement) rename(node *ast.Rename) (*Result, error) {
	result := done("ALTER " + string(node.Kind))
	if node.Kind == ast.Schema {
		return result, s.renameSchema(node)
	}
	f, err := s.findExisting(node.Name, "relation", node.IfExists)
	if !f.exists() {
		return result, err
	}
	kind := node.Kind
	if kind == ast.Table {
		kind = f.kind() // ALTER TABLE renames views too.
	}
	relation, err := f.changeable(kind)
	if err != nil {
		return nil, err
	}
	tables := s.tx.catalogOf(f.name.Schema)
	if node.Column == "" {
		if taken := s.lookUp(catalog.Name{Schema: f.name.Schema, Name: node.NewName}); taken.exists() {
			return nil, duplicateRelation(taken)
		}
		tables.Rename(relation, node.NewName)
		return result, nil
	}
	names := relation.ColumnNames()
	column := slices.Index(names, node.Column)
	if column < 0 {
		return nil, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" does not exist", node.Column)
	}
	if slices.Contains(names, node.NewName) {
		return nil, sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" of relation \"%s\" already exists", node.NewName, f.name.Name)
	}
	tables.RenameColumn(relation, column, node.NewName)
	return result, nil
}

func (s *statement) renameSchema(node *ast.Rename) error {
	if exists, err := s.findSchema(node.Name.Name, node.IfExists); !exists {
		return err
	}
	if err := s.checkSchemaName(node.NewName); err != nil {
		return err
	}
	s.tx.stored.RenameSchema(node.Name.Name, node.NewName)
	return nil
}
