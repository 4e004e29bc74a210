package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// addConstraints adds checks, then keys and then foreign keys, which may refer to those.
func (e Executor) addConstraints(table *catalog.Relation, constraints []ast.Constraint) error {
	var keys [][]string
	for _, kind := range [...]ast.ConstraintKind{ast.Check, ast.PrimaryKey, ast.Unique, ast.ForeignKey} {
		for _, c := range constraints {
			if c.Kind != kind {
				continue
			}
			// As in PostgreSQL, one statement makes only one of two keys that are the same.
			names := append(identNames(c.Columns), fmt.Sprint(identNames(c.Include), c.NullsNotDistinct, c.Deferrable))
			matches := func(key []string) bool { return slices.Equal(key, names) }
			if kind == ast.Unique && c.Name == "" && slices.ContainsFunc(keys, matches) {
				continue
			} else if kind == ast.PrimaryKey || kind == ast.Unique {
				keys = append(keys, names)
			}
			if err := e.addConstraint(e.now(table), c); err != nil {
				return err
			}
		}
	}
	return nil
}

func identNames(idents []ast.Ident) []string {
	names := make([]string, len(idents))
	for i, ident := range idents {
		names[i] = ident.Name
	}
	return names
}

// fieldsOf finds some columns of a table, which are named in some place.
func fieldsOf(table *catalog.Relation, names []ast.Ident, place string) (fields []string, _ error) {
	for _, name := range names {
		at := slices.Index(table.ColumnNames(), name.Name)
		if at < 0 {
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" %s does not exist", name.Name,
				place).At(name.Offset())
		}
		fields = append(fields, table.Columns[at].Field)
	}
	return fields, nil
}

func duplicateConstraint(table *catalog.Relation, name string) error {
	return sqlerr.New(sqlerr.DuplicateObject, "constraint \"%s\" for relation \"%s\" already exists",
		name, table.Name.Name)
}

func noConstraint(table *catalog.Relation, name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.UndefinedObject, "constraint \"%s\" of relation \"%s\" does not exist",
		name, table.Name.Name)
}

func (e Executor) addConstraint(table *catalog.Relation, node ast.Constraint) (err error) {
	c := catalog.Constraint{
		Name: node.Name, Kind: catalog.ConstraintKind(node.Kind), Deferrable: node.Deferrable, Deferred: node.Deferred,
		NotValid: node.NotValid,
	}
	switch {
	case c.Kind == catalog.PrimaryKey || c.Kind == catalog.Unique:
		return e.addKey(table, c, node)
	case table.Constraint(c.Name) != nil:
		return duplicateConstraint(table, c.Name)
	case c.Kind == catalog.Check:
		c.Check, _, err = e.bindStored(node.Check, bind.InCheck, table, storage.Column{})
		var named []string
		if c.Fields = c.Check.Fields(); len(c.Fields) == 1 {
			named = table.NamesOf(c.Fields)
		}
		c.Name = cmp.Or(c.Name, e.chooseName(table.Definition, named, "check"))
	default:
		c.Name = cmp.Or(c.Name, e.chooseName(table.Definition, identNames(node.Columns), "fkey"))
		err = e.defineForeignKey(table, &c, node)
	}
	if err != nil {
		return err
	}
	c.ID = e.catalogOf(table).NewID()
	if table = e.reshape(table, func(d *catalog.Definition) { d.Constraints = append(d.Constraints, c) }); c.NotValid {
		return nil
	}
	return e.validate(table, &c)
}

// validate checks all of a table's rows against a CHECK constraint or a foreign key.
func (e Executor) validate(table *catalog.Relation, c *catalog.Constraint) error {
	if c.Kind == catalog.ForeignKey {
		return e.CheckChildren(catalog.Link{Constraint: c, Child: table, Parent: e.Names.Tx.ByID(c.Parent)}, table)
	}
	isBroken, err := e.HasRowWhere(table, "NOT ("+e.Names.Speller().SQL(c.Check, table.Definition)+")")
	if isBroken {
		return sqlerr.New(sqlerr.CheckViolation, "check constraint \"%s\" of relation \"%s\" is violated by some row",
			c.Name, table.Name.Name).Of(table.Name.Schema, table.Name.Name, c.Name)
	}
	return err
}

func (e Executor) addKey(table *catalog.Relation, c catalog.Constraint, node ast.Constraint) (err error) {
	index := catalog.Index{Name: c.Name, Method: "btree", Unique: true, NullsNotDistinct: node.NullsNotDistinct}
	if node.UsingIndex != "" {
		return e.adoptIndex(table, c, node.UsingIndex)
	}
	if c.Fields, err = fieldsOf(table, node.Columns, "named in key"); err == nil {
		index.Include, err = fieldsOf(table, node.Include, "named in key")
	}
	for i, field := range c.Fields {
		if index.Keys = append(index.Keys, catalog.IndexKey{Field: field}); slices.Contains(c.Fields[:i], field) {
			return sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" appears twice in a key", node.Columns[i].Name)
		}
		err = cmp.Or(err, checkIndexable(table.Columns[table.Position(field)].Type, index.Method))
	}
	if err != nil {
		return err
	}
	return e.addIndex(table, index, &c)
}

// adoptIndex is ADD CONSTRAINT ... USING INDEX.
func (e Executor) adoptIndex(table *catalog.Relation, c catalog.Constraint, name string) error {
	owner, found := e.catalogOf(table).View().Index(catalog.Name{Schema: table.Name.Schema, Name: name})
	switch {
	case found == nil:
		return sqlerr.New(sqlerr.UndefinedObject, "index \"%s\" does not exist", name)
	case owner.ID != table.ID || table.ConstraintOf(found) != nil:
		return sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
			"index \"%s\" belongs to another table or constraint", name)
	case !found.Unique || found.PlainFields() == nil:
		return sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not a unique index on columns of all rows", name)
	}
	index := *found
	index.Name, c.Fields = cmp.Or(c.Name, name), index.PlainFields()
	table = e.redefine(table, func(d *catalog.Definition) {
		d.Indexes = slices.DeleteFunc(d.Indexes, func(other catalog.Index) bool { return other.ID == index.ID })
	})
	return e.addIndex(table, index, &c)
}

func (e Executor) defineForeignKey(table *catalog.Relation, c *catalog.Constraint, node ast.Constraint) error {
	const place = "referenced in foreign key constraint"
	parent, err := e.Names.Writable(node.Parent, catalog.References)
	if err != nil {
		return err
	}
	if (parent.Name.Schema == catalog.TempSchema) != (table.Name.Schema == catalog.TempSchema) {
		return sqlerr.New(sqlerr.InvalidTableDefinition, "constraints cannot join a temporary and a permanent table")
	}
	if parent.DeletesOnCommit && !table.DeletesOnCommit && !table.DropsOnCommit {
		return sqlerr.New(sqlerr.FeatureNotSupported, "unsupported ON COMMIT and foreign key combination")
	}
	c.Parent, c.MatchFull = parent.ID, node.MatchFull
	c.OnUpdate, c.OnDelete = catalog.Action(node.OnUpdate), catalog.Action(node.OnDelete)
	var errs [3]error
	c.Fields, errs[0] = fieldsOf(table, node.Columns, place)
	c.SetFields, errs[1] = fieldsOf(table, node.SetColumns, place)
	c.ParentFields, errs[2] = fieldsOf(parent, node.ParentColumns, place)
	if err := cmp.Or(errs[0], errs[1], errs[2], findParentKey(parent, c)); err != nil {
		return err
	}
	if len(c.Fields) != len(c.ParentFields) {
		return sqlerr.New(sqlerr.InvalidForeignKey,
			"number of referencing and referenced columns for foreign key disagree")
	}
	if slices.ContainsFunc(c.SetFields, func(field string) bool { return !slices.Contains(c.Fields, field) }) {
		return sqlerr.New(sqlerr.InvalidColumnReference,
			"column referenced in ON DELETE SET action must be part of foreign key")
	}
	for i, at := range table.Positions(c.Fields) {
		if !canRefer(table.Columns[at].Type, parent.Columns[parent.Position(c.ParentFields[i])].Type) {
			return cannotRefer(c.Name)
		}
		if table.Columns[at].IsGenerated &&
			strings.ContainsAny(node.OnDelete+strings.ReplaceAll(node.OnUpdate, "c", "n"), "nd") {
			return sqlerr.New(sqlerr.SyntaxError,
				"invalid action for foreign key constraint containing generated column")
		}
	}
	return nil
}

// findParentKey gives a foreign key the parent's unique index, and that index's columns if it has none.
func findParentKey(parent *catalog.Relation, c *catalog.Constraint) error {
	if key := parent.PrimaryKey(); c.ParentFields == nil && key == nil {
		return sqlerr.New(sqlerr.UndefinedObject,
			"there is no primary key for referenced table \"%s\"", parent.Name.Name)
	} else if c.ParentFields == nil {
		c.ParentFields = key.Fields
	}
	err := sqlerr.New(sqlerr.InvalidForeignKey,
		"there is no unique constraint matching given keys for referenced table \"%s\"", parent.Name.Name)
	sorted := func(fields []string) []string { return slices.Sorted(slices.Values(fields)) }
	for _, index := range parent.Indexes {
		switch {
		case !index.Unique || !slices.Equal(sorted(index.PlainFields()), sorted(c.ParentFields)):
		case parent.IsDeferrable(&index):
			err = sqlerr.New(sqlerr.ObjectNotInPrerequisiteState,
				"cannot use a deferrable unique constraint for referenced table \"%s\"", parent.Name.Name)
		default:
			c.Index = index.ID
			return nil
		}
	}
	return err
}

// canRefer reports whether a foreign key's column of one type can refer to a key's column of another.
func canRefer(child, parent types.Type) bool {
	isTime := func(t types.Type) bool {
		return t.Kind == types.Date || t.Kind == types.Timestamp || t.Kind == types.TimestampTZ
	}
	return function.CanCoerce(child, parent, function.Implicit) || child.IsInteger() && parent.IsInteger() ||
		child.IsFloat() && parent.IsFloat() || isTime(child) && isTime(parent)
}

func cannotRefer(name string) error {
	return sqlerr.New(sqlerr.DatatypeMismatch, "foreign key constraint \"%s\" cannot be implemented", name).
		WithDetail("Its columns are of incompatible types.")
}

// changeConstraint applies a change to the table's constraint of a name.
func (e Executor) changeConstraint(table *catalog.Relation, name string, change func(*catalog.Constraint)) error {
	if table.Constraint(name) == nil {
		return noConstraint(table, name)
	}
	e.redefine(table, func(d *catalog.Definition) { change(d.Constraint(name)) })
	return nil
}

func (e Executor) alterConstraint(table *catalog.Relation, action *ast.AlterConstraint) error {
	switch c := table.Constraint(action.Name); {
	case c == nil:
		return noConstraint(table, action.Name)
	case c.Kind != catalog.ForeignKey && (c.Kind != catalog.Check || !action.Validates):
		return sqlerr.New(sqlerr.WrongObjectType,
			"constraint \"%s\" of relation \"%s\" is not a foreign key constraint",
			c.Name, table.Name.Name)
	case action.Validates:
		return cmp.Or(e.validate(table, c), e.changeConstraint(table, c.Name, func(c *catalog.Constraint) {
			c.NotValid = false
		}))
	}
	return e.changeConstraint(table, action.Name, func(c *catalog.Constraint) {
		c.Deferrable, c.Deferred = action.Deferrable, action.Deferred
	})
}

func (e Executor) setConstraints(node *ast.SetConstraints) error {
	var ids []uint64
	for _, name := range node.Names {
		known := len(ids)
		for _, table := range e.Names.Tx.Relations() {
			c := table.Constraint(name.Name)
			if c == nil || !slices.Contains(e.Names.Schemas(name.Schema), table.Name.Schema) {
				continue
			}
			if ids = append(ids, c.ID); node.Deferred && !c.Deferrable {
				return sqlerr.New(sqlerr.WrongObjectType, "constraint \"%s\" is not deferrable", c.Name)
			}
		}
		if len(ids) == known {
			return sqlerr.New(sqlerr.UndefinedObject, "constraint \"%s\" does not exist", name.Name)
		}
	}
	e.Names.Tx.Defer(ids, node.Deferred)
	return e.CheckPostponed(false)
}
