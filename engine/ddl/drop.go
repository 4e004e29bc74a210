package ddl

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// describe names an object in a message.
func describe(object catalog.Object) string {
	switch object := object.(type) {
	case *catalog.Relation:
		return resolve.Describe(object)
	case *catalog.Schema:
		return "schema " + object.Name
	case *catalog.Function:
		return "function " + object.Name
	}
	return "type " + catalog.NameOf(object).Name
}

func dependedOn(action, dependent string) *sqlerr.Error {
	return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot %s because other objects depend on it", action).
		WithDetail("%s depends on it.", dependent)
}

// dropping takes things away, and then deals with what needed them.
type dropping struct {
	Executor
	cascades bool
}

// permit lets something go because it depends on what is dropped, if the statement says CASCADE.
func (d dropping) permit(dropped, dependent string) error {
	if !d.cascades {
		return dependedOn("drop "+dropped, dependent).
			WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
	}
	d.note("drop cascades to %s", dependent)
	return nil
}

func (e Executor) drop(node *ast.Drop) error {
	var doomed []catalog.Object
	for _, name := range node.Names {
		object, index, err := e.findOwned(node.Kind, name, node.IfExists, false)
		switch schema, isSchema := object.(*catalog.Schema); {
		case err != nil || object == nil:
		case isSchema:
			doomed, err = append(doomed, object), e.checkMayGo(schema)
		case index == nil:
			doomed = append(doomed, object)
		case object.(*catalog.Relation).ConstraintOf(index) != nil:
			err = sqlerr.New(sqlerr.DependentObjectsStillExist,
				"cannot drop index %s because constraint %[1]s requires it", index.Name).
				WithHint("You can drop constraint %s instead.", index.Name)
		default:
			err = dropping{e, node.Cascade}.index(object.(*catalog.Relation), index.ID)
		}
		if err != nil {
			return err
		}
	}
	return e.DropAll(doomed, node.Cascade)
}

// DropAll drops objects, which may depend on each other.
func (e Executor) DropAll(doomed []catalog.Object, cascades bool) error {
	d := dropping{e, cascades}
	for _, object := range doomed {
		e.remove(object)
	}
	for i := 0; i < len(doomed); i++ {
		more, err := d.dependentsOf(doomed[i])
		if err != nil {
			return err
		}
		for _, object := range more {
			e.remove(object)
		}
		doomed = append(doomed, more...)
	}
	return nil
}

func (e Executor) remove(object catalog.Object) {
	e.catalogOf(object).Remove(object)
	if relation, ok := object.(*catalog.Relation); ok {
		e.Names.Uncache(resolve.Of(relation))
	}
}

// dependentsOf returns the objects that go with one that is gone, and takes from tables their parts that needed it.
func (d dropping) dependentsOf(gone catalog.Object) (doomed []catalog.Object, err error) {
	dependents := d.dependents(gone.ObjectID())
	if schema, ok := gone.(*catalog.Schema); ok {
		dependents = d.contents(schema)
	}
	for _, object := range dependents {
		_, isSchema := gone.(*catalog.Schema)
		switch relation, _ := object.(*catalog.Relation); {
		case relation != nil && d.now(relation) == nil:
		case relation != nil && relation.Sequence != nil && relation.Sequence.OwnedBy != 0:
			doomed = append(doomed, object)
		case isSchema || relation == nil || relation.View != nil && !d.onlyIndexesNeed(relation, gone),
			relation.Kind.IsType() && len(relation.Columns) == 1 &&
				slices.Contains(relation.Columns[0].Types(), gone.ObjectID()):
			doomed, err = append(doomed, object), d.permit(describe(gone), describe(object))
		default:
			err = d.partsThatNeed(d.now(relation), gone)
		}
		if err != nil {
			return nil, err
		}
	}
	return doomed, nil
}

func (dropping) onlyIndexesNeed(view *catalog.Relation, gone catalog.Object) bool {
	return !slices.Contains(view.View.Objects(), gone.ObjectID()) &&
		!slices.ContainsFunc(view.Columns, func(c catalog.Column) bool {
			return slices.Contains(c.Types(), gone.ObjectID())
		})
}

// partsThatNeed drops a table's columns, defaults, constraints and indexes that need an object.
func (d dropping) partsThatNeed(table *catalog.Relation, gone catalog.Object) (err error) {
	needs := func(ids ...uint64) bool { return err == nil && slices.Contains(ids, gone.ObjectID()) }
	permit := func(part string) bool {
		err = d.permit(describe(gone), part+" of "+describe(table))
		return err == nil
	}
	for _, column := range table.Columns {
		switch at := d.now(table).Position(column.Field); {
		case at < 0:
		case needs(column.Types()...), column.IsGenerated && needs(column.Default.Objects()...):
			if permit("column " + column.Name) {
				err = d.column(d.now(table), at)
			}
		case needs(column.Default.Objects()...) && column.Identity != "":
			return sqlerr.New(sqlerr.DependentObjectsStillExist, "cannot drop %s because column %s of %s requires it",
				describe(gone), column.Name, describe(table))
		case needs(column.Default.Objects()...) && permit("default value for column "+column.Name):
			err = d.setDefault(table, at, nil, false)
		}
	}
	for _, c := range d.now(table).Constraints {
		if needs(append(c.Check.Objects(), c.Parent)...) && permit("constraint "+c.Name) {
			err = d.constraint(table, c)
		}
	}
	for _, index := range d.now(table).Indexes {
		if needs(index.Objects()...) && permit("index "+index.Name) {
			err = d.index(d.now(table), index.ID)
		}
	}
	return err
}

func (e Executor) dropPart(table *catalog.Relation, action *ast.DropPart) error {
	d := dropping{e, action.Cascade}
	if action.Column != "" {
		at, missing := position(table, action.Column)
		if missing != nil {
			return e.Excuse(missing, action.IfExists)
		}
		return d.column(table, at)
	}
	c := table.Constraint(action.Constraint)
	if c == nil {
		return e.Excuse(noConstraint(table, action.Constraint), action.IfExists)
	}
	return d.constraint(table, *c)
}

func (d dropping) constraint(table *catalog.Relation, c catalog.Constraint) error {
	if c.Kind == catalog.PrimaryKey || c.Kind == catalog.Unique {
		return d.index(d.now(table), c.Index)
	}
	d.redefine(table, func(def *catalog.Definition) {
		def.Constraints = slices.DeleteFunc(def.Constraints, func(other catalog.Constraint) bool {
			return other.ID == c.ID
		})
	})
	return nil
}

// index drops one, with any constraint that it enforces.
func (d dropping) index(table *catalog.Relation, id uint64) error {
	index := *indexIn(table.Definition, id)
	for _, link := range d.catalogOf(table).View().LinksTo(table) {
		if link.Index != id {
			continue
		}
		if err := cmp.Or(d.permit("index "+index.Name, "constraint "+link.Name+" of "+describe(link.Child)),
			d.constraint(link.Child, *link.Constraint)); err != nil {
			return err
		}
	}
	var doomed []catalog.Object
	if key := table.PrimaryKey(); key != nil && key.Index == id {
		doomed = slices.DeleteFunc(d.dependents(table.ID), func(object catalog.Object) bool {
			view, ok := object.(*catalog.Relation)
			return !ok || view.View == nil || !slices.ContainsFunc(view.View.Reads, func(read catalog.Reference) bool {
				return read.ID == table.ID && read.NeedsKey
			})
		})
	}
	for _, view := range doomed {
		if err := d.permit("constraint "+index.Name, describe(view)); err != nil {
			return err
		}
	}
	change := d.redefine
	if index.Unique {
		change = d.reshape // Another transaction may be adding a foreign key to it.
	}
	change(table, func(def *catalog.Definition) {
		def.Indexes = slices.DeleteFunc(def.Indexes, func(other catalog.Index) bool { return other.ID == id })
		def.Constraints = slices.DeleteFunc(def.Constraints, func(c catalog.Constraint) bool { return c.Index == id })
	})
	return d.DropAll(doomed, d.cascades)
}

// column drops one. Its values stay in the table's files until those are rewritten.
func (d dropping) column(table *catalog.Relation, at int) error {
	column := table.Columns[at]
	what := "column " + column.Name + " of " + describe(table)
	if slices.Contains(table.BucketColumns, at) {
		return dependedOn("drop "+what, "The table's bucket_by")
	}
	doomed, err := d.dependentsOfColumn(table, column.Field, what)
	if err != nil {
		return err
	}
	if table = d.now(table); len(table.Columns) == 1 {
		return CheckColumns(nil)
	}
	at = table.Position(column.Field)
	d.reshape(table, func(def *catalog.Definition) {
		def.Columns, def.BucketColumns = slices.Delete(def.Columns, at, at+1), slices.Clone(def.BucketColumns)
		def.SortFields = slices.DeleteFunc(slices.Clone(def.SortFields), func(f string) bool {
			return f == column.Field
		})
		for i, position := range def.BucketColumns {
			def.BucketColumns[i] -= vector.Count(position > at)
		}
	})
	if err := d.DropAll(doomed, d.cascades); err != nil {
		return err
	}
	return d.retypeUsers(table)
}

// dependentsOfColumn drops the table's own parts that use a column, and returns the other objects that go with it.
func (d dropping) dependentsOfColumn(table *catalog.Relation, field, what string) (doomed []catalog.Object, err error) {
	uses := func(fields ...string) bool { return err == nil && slices.Contains(fields, field) }
	for _, other := range table.Columns {
		if uses(other.Default.Fields()...) {
			if err = d.permit(what, "column "+other.Name); err == nil {
				err = d.column(d.now(table), d.now(table).Position(other.Field))
			}
		}
	}
	for _, c := range d.now(table).Constraints {
		if c.Kind != catalog.PrimaryKey && c.Kind != catalog.Unique && uses(c.Fields...) {
			err = d.constraint(table, c)
		}
	}
	for _, index := range d.now(table).Indexes {
		if uses(append(index.Reads(), index.Include...)...) {
			err = d.index(d.now(table), index.ID)
		}
	}
	for _, other := range d.dependentRelations(table.ID) {
		switch {
		case other.Sequence != nil && uses(other.Sequence.Field):
			doomed = append(doomed, other)
		case other.View != nil && other.View.Uses(table.ID, field) && err == nil:
			doomed, err = append(doomed, other), d.permit(what, describe(other))
		}
	}
	return doomed, err
}
