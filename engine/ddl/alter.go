package ddl

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

func (e Executor) alter(node *ast.Alter) error {
	byPass := func(a, b ast.Action) int { return passOf(a) - passOf(b) }
	for _, action := range slices.SortedStableFunc(slices.Values(node.Actions), byPass) {
		object, index, err := e.findOwned(node.Kind, node.Name, node.IfExists, true)
		if object != nil && err == nil {
			err = e.alterObject(object, index, action)
		}
		if object == nil || err != nil {
			return err
		}
	}
	return nil
}

// passOf gives the order in which PostgreSQL runs the actions of one statement, however they are written.
func passOf(action ast.Action) int {
	const dropping, retyping, addingColumns, addingKeys, rest = 0, 1, 2, 3, 4
	switch action := action.(type) {
	case *ast.DropPart, *ast.DropGeneration:
		return dropping
	case *ast.SetDefault:
		if action.Default == nil {
			return dropping
		}
	case *ast.SetNotNull:
		if !action.NotNull {
			return dropping
		}
		return addingKeys
	case *ast.SetType:
		return retyping
	case *ast.AddColumn:
		return addingColumns
	case *ast.AddConstraint:
		if action.Kind == ast.PrimaryKey || action.Kind == ast.Unique {
			return addingKeys
		}
	}
	return rest
}

// findOwned finds an object that the statement may change, or an index with its table. The object is nil if there is
// none and that is excused. As in ALTER TABLE, a lenient search takes any relation for a table.
func (e Executor) findOwned(
	kind ast.ObjectKind, name ast.TableName, ifExists, isLenient bool,
) (catalog.Object, *catalog.Index, error) {
	switch kind {
	case ast.Schema:
		schema, err := e.ownedSchema(name.Name, ifExists)
		return orNil(schema), nil, err
	case ast.Type, ast.Domain:
		object, err := e.ownedType(kind, name, ifExists)
		return object, nil, err
	case ast.Function:
		f, err := e.ownedFunction(name, ifExists)
		return orNil(f), nil, err
	case ast.Database:
		database, err := e.FindDatabase(name.Name)
		return database, nil, cmp.Or(err, e.Names.RequireOwner(database.Access, kind, name.Name))
	}
	what := kind.Noun()
	if isLenient {
		what = "relation"
	}
	f, err := e.findExisting(name, what, ifExists)
	if !f.Exists() {
		return nil, nil, err
	}
	if isLenient && kind == ast.Table {
		kind = f.Kind()
	}
	relation, err := e.owned(f, kind, catalog.AccessExclusive)
	return orNil(relation), f.Index, err
}

func orNil[T any, P interface {
	*T
	catalog.Object
}](object P) catalog.Object {
	if object == nil {
		return nil
	}
	return object
}

// FindDatabase returns the database, which goes by the name that the client has connected to.
func (e Executor) FindDatabase(name string) (*catalog.Database, error) {
	database := e.stored().View().Database()
	if name != e.Names.Session.Database {
		return database, sqlerr.New(sqlerr.InvalidCatalogName, "database \"%s\" does not exist", name)
	}
	return database, nil
}

func (e Executor) alterObject(object catalog.Object, index *catalog.Index, action ast.Action) error {
	rename, isRename := action.(*ast.Rename)
	if set, ok := action.(*ast.SetOwner); ok {
		owner, err := e.newOwner(set.Owner)
		if err == nil && index == nil {
			err = e.SetOwner(object, owner)
		}
		return err
	}
	switch object := object.(type) {
	case *catalog.Schema:
		return e.renameSchema(object, rename.To)
	case *catalog.Enum:
		return e.alterEnum(object, action)
	case *catalog.Function:
		return e.alterFunction(object, action)
	}
	relation := object.(*catalog.Relation)
	switch {
	case index != nil && isRename && rename.Column+rename.Constraint == "":
		return e.renameIndex(relation, index, rename.To)
	case index != nil:
		return sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is an index", index.Name)
	case isRename:
		return e.rename(relation, rename)
	case relation.Kind.IsType():
		return e.alterType(relation, action)
	}
	return e.alterRelation(relation, action)
}

func (e Executor) alterRelation(relation *catalog.Relation, action ast.Action) error {
	switch action := action.(type) {
	case *ast.SetSchema:
		return e.setSchema(relation, action.Schema)
	case *ast.SetOptions:
		return e.setOptions(relation, action)
	case *ast.SetUnlogged:
		e.redefine(relation, func(d *catalog.Definition) { d.Unlogged = action.Unlogged })
		return nil
	case *ast.SetSequence:
		return e.alterSequence(relation, action.SequenceOptions)
	}
	if _, err := resolve.Of(relation).Changeable(ast.Table); err != nil {
		return err
	}
	if isDone, err := e.alterColumn(relation, action); isDone {
		return err
	}
	switch action := action.(type) {
	case *ast.AddColumn:
		return e.addColumn(relation, action)
	case *ast.AddConstraint:
		return e.addConstraint(relation, action.Constraint)
	case *ast.AlterConstraint:
		return e.alterConstraint(relation, action)
	}
	return e.dropPart(relation, action.(*ast.DropPart))
}

func (e Executor) rename(relation *catalog.Relation, action *ast.Rename) error {
	switch c := relation.Constraint(action.Constraint); {
	case action.Label != nil:
		return sqlerr.New(sqlerr.WrongObjectType, "%s is not an enum", relation.Name.Name)
	case action.Column != "":
		return e.renameColumn(relation, action.Column, action.To)
	case action.Constraint == "":
		name := catalog.Name{Schema: relation.Name.Schema, Name: action.To}
		if err := cmp.Or(e.requireCreate(name.Schema), e.checkFree(name, ast.Table)); err != nil {
			return err
		}
		e.redefine(relation, func(d *catalog.Definition) { d.Name = name })
		e.renewColumns(e.dependents(relation.ID))
		return nil
	case c != nil && (c.Kind == catalog.PrimaryKey || c.Kind == catalog.Unique):
		return e.renameIndex(relation, indexIn(relation.Definition, c.Index), action.To)
	case c != nil && relation.Constraint(action.To) != nil:
		return duplicateConstraint(relation, action.To)
	}
	return e.changeConstraint(relation, action.Constraint, func(c *catalog.Constraint) { c.Name = action.To })
}

func (e Executor) renameColumn(relation *catalog.Relation, from, to string) error {
	at := slices.Index(relation.ColumnNames(), from)
	switch {
	case relation.Sequence != nil, relation.Kind == catalog.DomainKind:
		return sqlerr.New(sqlerr.WrongObjectType, "cannot rename columns of %s \"%s\"", relation.Kind,
			relation.Name.Name)
	case at < 0:
		return sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" does not exist", from)
	case slices.Contains(relation.ColumnNames(), to):
		return sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" of relation \"%s\" already exists", to,
			relation.Name.Name)
	}
	e.redefine(relation, func(d *catalog.Definition) { d.Columns[at].Name = to })
	return e.retypeUsers(relation)
}

// movedName returns a name in another schema.
func (e Executor) movedName(name catalog.Name, schema string) (catalog.Name, error) {
	if name.Schema == catalog.TempSchema || schema == catalog.TempSchema {
		return name, sqlerr.New(sqlerr.FeatureNotSupported, "cannot move objects into or out of temporary schemas")
	}
	return e.newName(ast.TableName{Schema: schema, Name: name.Name}, false)
}

// setSchema moves a relation, with its indexes and its sequences.
func (e Executor) setSchema(relation *catalog.Relation, schema string) error {
	if _, err := e.movedName(relation.Name, schema); err != nil || relation.Name.Schema == schema {
		return err
	}
	if relation.Sequence != nil && relation.Sequence.OwnedBy != 0 {
		return sqlerr.New(sqlerr.FeatureNotSupported, "cannot move an owned sequence into another schema")
	}
	for _, moved := range append(e.ownedSequences(relation), relation) {
		err := e.checkFree(catalog.Name{Schema: schema, Name: moved.Name.Name}, ast.Table)
		for _, index := range moved.Indexes {
			err = cmp.Or(err, e.checkFree(catalog.Name{Schema: schema, Name: index.Name}, ast.Index))
		}
		if err != nil {
			return err
		}
		e.redefine(moved, func(d *catalog.Definition) { d.Name.Schema = schema })
	}
	return nil
}

// newOwner finds a role that the statement may give objects to.
func (e Executor) newOwner(name ast.RoleName) (uint64, error) {
	owner, err := e.Names.RoleID(name)
	if err == nil && !e.Names.IsSuperuser() && !slices.Contains(e.Names.Roles().Groups(e.Names.Role(), false), owner) {
		err = sqlerr.New(sqlerr.InsufficientPrivilege, "must be member of role \"%s\"", name.Name)
	}
	return owner, err
}

// SetOwner gives an object, with a table's sequences, to a role.
func (e Executor) SetOwner(object catalog.Object, owner uint64) error {
	access, _ := catalog.AccessOf(object)
	if access.Owner == owner {
		return nil
	}
	if schema := e.Names.Roles().Schema(catalog.NameOf(object).Schema); schema != nil && !e.Names.IsSuperuser() {
		if held, _ := e.Names.Roles().Held(owner, schema.Access, catalog.Create); held == "" {
			return resolve.Denied(ast.Schema, schema.Name)
		}
	}
	if table, ok := object.(*catalog.Relation); ok {
		for _, sequence := range e.ownedSequences(table) {
			e.catalogOf(sequence).SetAccess(sequence, sequence.OwnedBy(owner))
		}
	}
	e.catalogOf(object).SetAccess(object, access.OwnedBy(owner))
	return nil
}

func (e Executor) comment(node *ast.Comment) error {
	object, index, err := e.findOwned(node.Kind, node.Name, false, node.Column != "")
	if err != nil {
		return err
	}
	switch relation, _ := object.(*catalog.Relation); {
	case index != nil:
		e.redefine(relation, func(d *catalog.Definition) { indexIn(d, index.ID).Comment = node.Text })
	case node.Constraint != "":
		return e.changeConstraint(relation, node.Constraint, func(c *catalog.Constraint) { c.Comment = node.Text })
	case node.Column != "":
		at, missing := position(relation, node.Column)
		if missing != nil {
			return missing
		}
		e.redefine(relation, func(d *catalog.Definition) { d.Columns[at].Comment = node.Text })
	default:
		access, _ := catalog.AccessOf(object)
		access.Comment = node.Text
		e.catalogOf(object).SetAccess(object, access)
	}
	return nil
}
