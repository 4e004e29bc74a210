package ddl

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// maxNameBytes is where PostgreSQL cuts a name off.
const maxNameBytes = 63

func noSchema(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidSchemaName, "schema \"%s\" does not exist", name)
}

// newName decides in which schema something is created.
func (e Executor) newName(name ast.TableName, temp bool) (catalog.Name, error) {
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
		if e.Names.Tx.CatalogOf(schema).View().Schema(schema) != nil &&
			(name.Schema != "" || e.Names.RequireOnSchema(schema, catalog.Usage) == nil) {
			return catalog.Name{Schema: schema, Name: name.Name}, e.requireCreate(schema)
		}
	}
	if name.Schema != "" {
		return catalog.Name{}, noSchema(name.Schema).At(name.Offset())
	}
	return catalog.Name{},
		sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in").At(name.Offset())
}

func (e Executor) requireCreate(schema string) error {
	if schema == catalog.TempSchema {
		return e.Names.RequireOnDatabase(catalog.Temporary)
	}
	return e.Names.RequireOnSchema(schema, catalog.Create)
}

// claim says whether a relation of some kind is to be created under a name, and which one it replaces.
func (e Executor) claim(
	name catalog.Name, kind ast.ObjectKind, how ast.Create,
) (old *catalog.Relation, proceed bool, err error) {
	taken := e.Names.LookUp(name)
	switch {
	case taken.Kind() == ast.Domain:
		return nil, false, e.checkFree(name, ast.Type)
	case !taken.Exists():
		err = e.checkFree(name, kind)
		return nil, err == nil, err
	case !how.OrReplace:
		return nil, false, e.Excuse(DuplicateRelation(taken), how.IfNotExists)
	}
	old, err = e.owned(taken, kind, catalog.AccessExclusive)
	return old, err == nil, err
}

// checkFree fails if a relation or a type of some kind cannot take a name. As in PostgreSQL, where each table is
// a type too, the two cannot share one.
func (e Executor) checkFree(name catalog.Name, kind ast.ObjectKind) error {
	taken := e.Names.LookUp(name)
	switch {
	case taken.Exists() && kind != ast.Type:
		return DuplicateRelation(taken)
	case taken.Exists() && taken.Index == nil, kind != ast.Index && e.stored().View().Enum(name) != nil:
		return sqlerr.New(sqlerr.DuplicateObject, "type \"%s\" already exists", name.Name)
	}
	return nil
}

// DuplicateRelation is the error for a name that is taken.
func DuplicateRelation(taken resolve.Found) *sqlerr.Error {
	err := sqlerr.New(sqlerr.DuplicateTable, "relation \"%s\" already exists", taken.Name.Name)
	if taken.Relation == nil {
		return err.WithDetail("It is made of files under --files, or registered by the program.")
	}
	return err
}

// chooseName makes up a name as PostgreSQL does, such as orders_id_seq, for something that belongs to a table.
func (e Executor) chooseName(table *catalog.Definition, columns []string, label string) string {
	for n := 0; ; n++ {
		first, second, last := table.Name.Name, strings.Join(columns, "_"), "_"+label
		if n > 0 {
			last += strconv.Itoa(n)
		}
		if second != "" {
			second = "_" + second
		}
		for len(first)+len(second)+len(last) > maxNameBytes {
			if len(first) >= len(second) {
				first = first[:len(first)-1]
			} else {
				second = second[:len(second)-1]
			}
		}
		name := strings.ToValidUTF8(first, "") + strings.ToValidUTF8(second, "") + last
		if table.Constraint(name) == nil &&
			!e.Names.LookUp(catalog.Name{Schema: table.Name.Schema, Name: name}).Exists() {
			return name
		}
	}
}

// findExisting finds the object of a DROP or an ALTER. It finds nothing, without an error, only if ifExists is set.
func (e Executor) findExisting(name ast.TableName, what string, ifExists bool) (resolve.Found, error) {
	f, err := e.Names.Find(name)
	switch {
	case err != nil || f.Exists():
		return f, err
	case name.Schema != "" && e.Names.Tx.CatalogOf(name.Schema).View().Schema(name.Schema) == nil:
		return f, e.Excuse(noSchema(name.Schema), ifExists)
	case what == ast.Index.Noun():
		return f, e.Excuse(sqlerr.New(sqlerr.UndefinedObject, "index \"%s\" does not exist", name.Name), ifExists)
	}
	return f, e.Excuse(sqlerr.New(sqlerr.UndefinedTable, "%s \"%s\" does not exist", what, name.Name), ifExists)
}

// owned returns what was found, or an index's table, if it is of a kind and the statement may redefine it.
func (e Executor) owned(f resolve.Found, kind ast.ObjectKind, mode catalog.LockMode) (*catalog.Relation, error) {
	relation, err := f.Changeable(kind)
	if err == nil {
		err = e.Names.RequireOwner(relation.Access, kind, f.Name.Name)
	}
	if err == nil {
		err = e.Names.Use(relation, mode)
	}
	return relation, err
}

// newAccess returns that of a relation that the statement creates, with the default privileges.
func (e Executor) newAccess(schema string, kind catalog.Kind) catalog.Access {
	access, state := catalog.Access{Owner: e.Names.Role()}, e.stored().View()
	if kind != catalog.SequenceKind {
		kind = catalog.TableKind
	}
	defaults := state.Database().Defaults
	if within := state.Schema(schema); within != nil {
		defaults = slices.Concat(defaults, within.Defaults)
	}
	for _, given := range defaults {
		for i := 0; i < len(given.Grants) && given.Role == access.Owner && given.Kind == kind; i++ {
			access = access.With(given.Grants[i], kind.AllPrivileges())
		}
	}
	return access
}
