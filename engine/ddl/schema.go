package ddl

import (
	"cmp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

func (e Executor) createSchema(node *ast.CreateSchema) (err error) {
	schema := &catalog.Schema{Name: node.Name, Access: catalog.Access{Owner: e.Names.Role()}}
	if owner := node.Owner; owner != nil {
		if schema.Owner, err = e.newOwner(*owner); err != nil {
			return err
		}
		if schema.Name = cmp.Or(schema.Name, owner.Name); owner.IsKeyword && node.Name == "" {
			schema.Name = e.Names.Who.Current.Name
		}
	}
	if err := e.Names.RequireOnDatabase(catalog.Create); err != nil {
		return err
	}
	if err := e.checkSchemaName(schema.Name); err != nil {
		return e.Excuse(err, err.Code == sqlerr.DuplicateSchema && node.IfNotExists)
	}
	schema.ID = e.stored().NewID()
	e.stored().Put(schema)
	return nil
}

// checkSchemaName says why a new schema cannot have a name, or returns nil.
func (e Executor) checkSchemaName(name string) *sqlerr.Error {
	switch {
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, "unacceptable schema name \"%s\"", name).
			WithDetail("The prefix \"pg_\" is reserved for system schemas.")
	case e.stored().View().Schema(name) != nil || name == pgcatalog.InformationSchema:
		return sqlerr.New(sqlerr.DuplicateSchema, "schema \"%s\" already exists", name)
	}
	return nil
}

// FindSchema returns a schema, or nil if there is none and that is excused.
func (e Executor) FindSchema(name string, ifExists bool) (*catalog.Schema, error) {
	if schema := e.stored().View().Schema(name); schema != nil {
		return schema, nil
	}
	return nil, e.Excuse(noSchema(name), ifExists)
}

// ownedSchema is FindSchema for a statement that changes the schema.
func (e Executor) ownedSchema(name string, ifExists bool) (*catalog.Schema, error) {
	schema, err := e.FindSchema(name, ifExists)
	if schema != nil {
		err = e.Names.RequireOwner(schema.Access, ast.Schema, name)
	}
	return schema, err
}

// checkMayGo refuses to drop or rename the schema of the tables under --files.
func (e Executor) checkMayGo(schema *catalog.Schema) error {
	if schema.Name == catalog.PublicSchema && e.Names.Session.Shared.Files.HasTables() {
		return sqlerr.New(sqlerr.DependentObjectsStillExist,
			"schema public holds the tables under --files, and must stay")
	}
	return nil
}

// contents returns what lies in a schema.
func (e Executor) contents(schema *catalog.Schema) []catalog.Object {
	return slices.DeleteFunc(catalog.All[catalog.Object](e.stored().View()), func(object catalog.Object) bool {
		return catalog.NameOf(object).Schema != schema.Name
	})
}

func (e Executor) renameSchema(schema *catalog.Schema, to string) error {
	if err := cmp.Or(e.checkMayGo(schema), e.Names.RequireOnDatabase(catalog.Create)); err != nil {
		return err
	}
	if err := e.checkSchemaName(to); err != nil {
		return err
	}
	contents, renamed := e.contents(schema), *schema
	renamed.Name = to
	e.stored().Put(&renamed)
	for _, object := range contents {
		switch object := object.(type) {
		case *catalog.Relation:
			e.redefine(object, func(d *catalog.Definition) { d.Name.Schema = to })
		case *catalog.Enum:
			e.replaceEnum(object, catalog.Name{Schema: to, Name: object.Labels.Name}, object.Labels.All())
		case *catalog.Function:
			moved := *object
			moved.Schema = to
			e.stored().Put(&moved)
		}
	}
	return nil
}
