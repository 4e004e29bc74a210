package ddl

import (
	"strings"

	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

func (e *Executor) createSchema(node *ast.CreateSchema) error {
	if err := e.checkSchemaName(node.Name); err != nil {
		if err.Code != sqlerr.DuplicateSchema || !node.IfNotExists {
			return err
		}
		e.skip(err)
	} else {
		e.Names.Tx.Stored.CreateSchema(node.Name)
	}
	return nil
}

// checkSchemaName says why a new schema cannot have a name, or returns nil.
func (e *Executor) checkSchemaName(name string) *sqlerr.Error {
	switch {
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, "unacceptable schema name \"%s\"", name).
			WithDetail("The prefix \"pg_\" is reserved for system schemas.")
	case e.Names.Tx.Stored.HasSchema(name) || name == pgcatalog.InformationSchema:
		return sqlerr.New(sqlerr.DuplicateSchema, "schema \"%s\" already exists", name)
	}
	return nil
}

func noSchema(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidSchemaName, "schema \"%s\" does not exist", name)
}

// newName decides in which schema a relation is created.
func (e *Executor) newName(name ast.TableName, temp bool) (catalog.Name, error) {
	if err := e.Names.CheckDatabase(name); err != nil {
		return catalog.Name{}, err
	}
	candidates := e.Names.Tx.Settings.SearchPath
	switch {
	case pgcatalog.IsSystem(name.Schema):
		return catalog.Name{},
			sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for schema %s", name.Schema).At(name.Offset())
	case temp && name.Schema != "" && name.Schema != catalog.TempSchema:
		return catalog.Name{}, sqlerr.New(sqlerr.InvalidTableDefinition,
			"cannot create temporary relation in non-temporary schema").At(name.Offset())
	case temp:
		candidates = []string{catalog.TempSchema}
	case name.Schema != "":
		candidates = []string{name.Schema}
	}
	for _, schema := range candidates {
		if e.Names.Tx.CatalogOf(schema).HasSchema(schema) {
			return catalog.Name{Schema: schema, Name: name.Name}, nil
		}
	}
	if name.Schema != "" {
		return catalog.Name{}, noSchema(name.Schema).At(name.Offset())
	}
	return catalog.Name{},
		sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in").At(name.Offset())
}

// claim says whether a relation of some kind is to be created under a name, and which one it replaces.
func (e *Executor) claim(
	name catalog.Name, kind ast.ObjectKind, orReplace, ifNotExists bool,
) (old *catalog.Relation, proceed bool, err error) {
	taken := e.Names.LookUp(name)
	switch {
	case !taken.Exists():
		return nil, true, nil
	case ifNotExists:
		e.skip(DuplicateRelation(taken))
		return nil, false, nil
	case !orReplace:
		return nil, false, DuplicateRelation(taken)
	}
	old, err = taken.Changeable(kind)
	return old, err == nil, err
}

// DuplicateRelation is the error for a name that is taken.
func DuplicateRelation(taken resolve.Found) *sqlerr.Error {
	err := sqlerr.New(sqlerr.DuplicateTable, "relation \"%s\" already exists", taken.Name.Name)
	if taken.Relation == nil {
		return err.WithDetail("It is made of files under --files, or registered by the program.")
	}
	return err
}
