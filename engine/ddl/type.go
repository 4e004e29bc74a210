package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// FindType returns a created type or a table's row type, or nil if there is none and that is excused.
func (e Executor) FindType(name ast.TableName, ifExists bool) (catalog.Object, error) {
	if object := e.Names.FindType(name.Schema, name.Name); object != nil {
		return object, nil
	}
	if name.Schema != "" && e.Names.Tx.CatalogOf(name.Schema).View().Schema(name.Schema) == nil {
		return nil, e.Excuse(noSchema(name.Schema), ifExists)
	}
	return nil, e.Excuse(sqlerr.New(sqlerr.UndefinedObject, "type \"%s\" does not exist", name.Name), ifExists)
}

// ownedType is FindType for a statement that changes a type of some kind.
func (e Executor) ownedType(kind ast.ObjectKind, name ast.TableName, ifExists bool) (catalog.Object, error) {
	object, err := e.FindType(name, ifExists)
	if object == nil {
		return nil, err
	}
	switch relation, _ := object.(*catalog.Relation); {
	case kind == ast.Domain && (relation == nil || relation.Kind != catalog.DomainKind):
		return nil, sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not a domain", name.Name)
	case relation != nil && !relation.Kind.IsType():
		return nil, sqlerr.New(sqlerr.DependentObjectsStillExist, "%s is the row type of %s", name.Name,
			describe(relation))
	}
	access, _ := catalog.AccessOf(object)
	return object, e.Names.RequireOwner(access, kind, name.Name)
}

// createType adds a relation that only defines a type.
func (e Executor) createType(
	written ast.TableName, kind catalog.Kind, columns []ast.ColumnDef,
) (*catalog.Relation, error) {
	name, err := e.newName(written, false)
	if err != nil {
		return nil, err
	}
	if i := slices.IndexFunc(columns, func(c ast.ColumnDef) bool { return isSerial(c.Type) }); i >= 0 {
		return nil, sqlerr.New(sqlerr.UndefinedObject, "type \"%s\" does not exist", columns[i].Type.Name)
	}
	d := catalog.Definition{Name: name, Kind: kind, Access: catalog.Access{Owner: e.Names.Role()}}
	d.Columns, err = e.declaredColumns(columns)
	if err := cmp.Or(e.checkFree(name, ast.Type), err, e.checkTypesLast(name, d.Columns...)); err != nil {
		return nil, err
	}
	return e.Names.Tx.CatalogOf(name.Schema).Create(d), nil
}

func (e Executor) createComposite(node *ast.CreateComposite) error {
	_, err := e.createType(node.Name, catalog.CompositeKind, node.Columns)
	return err
}

func (e Executor) createDomain(node *ast.CreateDomain) error {
	domain, err := e.createType(node.Name, catalog.DomainKind, []ast.ColumnDef{node.Column})
	if err != nil {
		return err
	}
	if value := domain.Columns[0]; value.Domain != 0 && !value.IsDomainArray {
		inherited := e.Names.Tx.ByID(value.Domain).Columns[0].Default
		e.redefine(domain, func(d *catalog.Definition) { d.Columns[0].Default = inherited })
	}
	err = e.completeColumn(domain, node.Column)
	for i := 0; i < len(node.Checks) && err == nil; i++ {
		err = e.addDomainCheck(e.now(domain), node.Checks[i])
	}
	return err
}

func (e Executor) addDomainCheck(domain *catalog.Relation, node ast.Constraint) (err error) {
	c := catalog.Constraint{Name: node.Name, Kind: catalog.Check, NotValid: node.NotValid}
	switch {
	case node.Kind != ast.Check:
		return sqlerr.New(sqlerr.SyntaxError, "keys are not possible for domains").At(node.Offset())
	case domain.Constraint(c.Name) != nil:
		return duplicateConstraint(domain, c.Name)
	}
	if c.Check, _, err = e.bindStored(node.Check, bind.InCheck, domain, storage.Column{}); err != nil {
		return err
	}
	c.ID, c.Name = e.catalogOf(domain).NewID(), cmp.Or(c.Name, e.chooseName(domain.Definition, nil, "check"))
	if e.reshape(domain, func(d *catalog.Definition) { d.Constraints = append(d.Constraints, c) }); c.NotValid {
		return nil
	}
	return e.validateDomain(domain, domain)
}

// validateDomain casts all the stored values of a type, which is a domain or rests on one, to that type again.
func (e Executor) validateDomain(domain, of *catalog.Relation) error {
	for _, user := range e.dependentRelations(of.ID) {
		for _, column := range user.Columns {
			var err error
			switch {
			case !slices.Contains(column.Types(), of.ID):
			case column.Domain != of.ID || column.IsDomainArray || user.Kind == catalog.CompositeKind:
				err = sqlerr.Unsupported("a new constraint on a domain that column %s of %s holds within another type",
					column.Name, describe(user))
			case user.Kind == catalog.DomainKind:
				err = e.validateDomain(domain, user)
			case user.Kind.HasRows():
				// Rows that others write meanwhile have not been checked.
				user = e.reshape(user, func(*catalog.Definition) {})
				_, err = e.HasRowWhere(user, fmt.Sprintf("pg_catalog.num_nulls(%s::%s) > 1",
					parse.QuoteIdent(column.Name), e.Names.Speller().Name(domain)))
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

func (e Executor) alterType(relation *catalog.Relation, action ast.Action) error {
	if set, ok := action.(*ast.SetSchema); ok {
		return e.setSchema(relation, set.Schema)
	} else if relation.Kind == catalog.DomainKind {
		return e.alterDomain(relation, action)
	}
	switch action := action.(type) {
	case *ast.AddColumn:
		if c := action.Column; c.Default == nil && c.Identity == nil && !c.NotNull && action.Constraints == nil {
			return e.addColumn(relation, action)
		}
	case *ast.DropPart:
		return e.dropPart(relation, action)
	}
	return sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is a composite type", relation.Name.Name)
}

func (e Executor) alterDomain(relation *catalog.Relation, action ast.Action) error {
	switch action := action.(type) {
	case *ast.SetDefault:
		return e.setDefault(relation, 0, action.Default, false)
	case *ast.AddConstraint:
		return e.addDomainCheck(relation, action.Constraint)
	case *ast.SetNotNull:
		if e.reshape(relation, func(d *catalog.Definition) { d.Columns[0].NotNull = action.NotNull }); !action.NotNull {
			return nil
		}
		return e.validateDomain(relation, relation)
	case *ast.AlterConstraint:
		return cmp.Or(e.changeConstraint(relation, action.Name, func(c *catalog.Constraint) { c.NotValid = false }),
			e.validateDomain(relation, relation))
	case *ast.DropPart:
		if action.Constraint != "" {
			return e.dropPart(relation, action)
		}
	}
	return sqlerr.New(sqlerr.WrongObjectType, "%s is a domain", relation.Name.Name)
}

// checkTypesLast refuses a temporary type for a column of a relation that outlasts the session.
func (e Executor) checkTypesLast(relation catalog.Name, columns ...catalog.Column) error {
	for _, column := range columns {
		if relation.Schema != catalog.TempSchema && !e.arePermanent(column.Types()) {
			return sqlerr.New(sqlerr.InvalidTableDefinition,
				"column \"%s\" of a permanent relation cannot have a temporary type", column.Name)
		}
	}
	return nil
}

func (e Executor) arePermanent(ids []uint64) bool {
	return !slices.ContainsFunc(ids, func(id uint64) bool { return e.stored().View().Object(id) == nil })
}

func rowTypeInUse(relation, user *catalog.Relation, column catalog.Column) error {
	return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter %s because column \"%s.%s\" uses its row type",
		describe(relation), user.Name.Name, column.Name)
}

// checkRowTypeFree fails if a relation's rows are the values of another's column.
func (e Executor) checkRowTypeFree(relation *catalog.Relation) error {
	for _, user := range e.dependentRelations(relation.ID) {
		for _, column := range user.Columns {
			if slices.Contains(column.Types(), relation.ID) {
				return rowTypeInUse(relation, user, column)
			}
		}
	}
	return nil
}

// retypeUsers rewrites the tables that have a relation's rows as values, once that has gained, lost or renamed a
// column.
func (e Executor) retypeUsers(before *catalog.Relation) error {
	after := e.now(before)
	for _, user := range e.dependentRelations(after.ID) {
		using := map[int]string{}
		for at, column := range user.Columns {
			if !slices.Contains(column.Types(), after.ID) {
				continue
			}
			if catalog.IDOf(column.Type.RowName().OID) != after.ID || column.Domain != 0 || column.IsGenerated ||
				user.Kind != catalog.TableKind || e.checkRowTypeFree(user) != nil {
				return rowTypeInUse(after, user, column)
			} else if err := cmp.Or(e.Names.Use(user, catalog.AccessExclusive),
				e.checkRetypable(user, column)); err != nil {
				return err
			}
			using[at] = refitted(parse.QuoteIdent(column.Name), before, after)
		}
		if len(using) == 0 {
			continue
		}
		if err := e.rewrite(user, e.reshape(user, func(d *catalog.Definition) {
			for at := range using {
				d.Columns[at].Type = after.AsType()
			}
		}), using); err != nil {
			return err
		}
	}
	return nil
}

// refitted returns the SQL that makes a row of one state of a relation from a value that is a row of another.
func refitted(value string, before, after *catalog.Relation) string {
	fields := make([]string, len(after.Columns))
	for i, column := range after.Columns {
		if fields[i] = "NULL"; before.Position(column.Field) >= 0 {
			fields[i] = "(" + value + ")." + spell.Column(before.Definition, column.Field)
		}
	}
	return fmt.Sprintf("CASE WHEN %s IS DISTINCT FROM NULL THEN ROW(%s) END", value, strings.Join(fields, ", "))
}

func checkNotOwnRow(table *catalog.Relation, column catalog.Column) error {
	if slices.Contains(column.Types(), table.ID) {
		return sqlerr.New(sqlerr.InvalidTableDefinition,
			"composite type %s cannot be made a member of itself", table.Name.Name)
	}
	return nil
}
