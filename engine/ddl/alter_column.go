package ddl

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// alterColumn runs an action on a column, if it is one.
func (e Executor) alterColumn(table *catalog.Relation, action ast.Action) (isDone bool, _ error) {
	on := func(name string, change func(at int, column catalog.Column) error) (bool, error) {
		at, err := position(table, name)
		if err != nil {
			return true, err
		}
		return true, change(at, table.Columns[at])
	}
	switch action := action.(type) {
	case *ast.SetDefault:
		return on(action.Column, func(at int, column catalog.Column) error {
			if column.Identity != "" || column.IsGenerated {
				return columnError(sqlerr.SyntaxError, table, column, "is an identity or a generated column")
			}
			return e.setDefault(table, at, action.Default, false)
		})
	case *ast.SetNotNull:
		return on(action.Column, func(at int, _ catalog.Column) error {
			return e.setNotNull(table, at, action.NotNull)
		})
	case *ast.SetType:
		return on(action.Column, func(at int, _ catalog.Column) error { return e.setType(table, at, action) })
	case *ast.AddIdentity:
		return on(action.Column, func(at int, column catalog.Column) error {
			if !column.NotNull || column.Default.Text != "" {
				return columnError(sqlerr.ObjectNotInPrerequisiteState, table, column,
					"must be NOT NULL, and have no default, before it can become an identity")
			}
			return e.number(table, at, &action.Identity)
		})
	case *ast.SetIdentity:
		return on(action.Column, func(at int, _ catalog.Column) error { return e.setIdentity(table, at, action) })
	case *ast.DropGeneration:
		return on(action.Column, func(at int, _ catalog.Column) error { return e.dropGeneration(table, at, action) })
	}
	return false, nil
}

func columnError(code sqlerr.Code, table *catalog.Relation, column catalog.Column, fault string) *sqlerr.Error {
	return sqlerr.New(code, "column \"%s\" of relation \"%s\" %s", column.Name, table.Name.Name, fault)
}

// identitySequence returns that of an identity column.
func (e Executor) identitySequence(column catalog.Column) *catalog.Relation {
	return e.Names.Tx.ByID(column.Default.Objects()[0])
}

func (e Executor) setIdentity(table *catalog.Relation, at int, action *ast.SetIdentity) error {
	column := table.Columns[at]
	if column.Identity == "" {
		return columnError(sqlerr.ObjectNotInPrerequisiteState, table, column, "is not an identity column")
	}
	if action.Always != nil {
		e.redefine(table, func(d *catalog.Definition) { d.Columns[at].Identity = identityOf(*action.Always) })
	}
	return e.alterSequence(e.identitySequence(column), action.SequenceOptions)
}

func (e Executor) dropGeneration(table *catalog.Relation, at int, action *ast.DropGeneration) error {
	switch column := table.Columns[at]; {
	case action.IsIdentity && column.Identity == "":
		return e.Excuse(columnError(sqlerr.ObjectNotInPrerequisiteState, table, column, "is not an identity column"),
			action.IfExists)
	case !action.IsIdentity && !column.IsGenerated:
		return e.Excuse(columnError(sqlerr.ObjectNotInPrerequisiteState, table, column,
			"is not a stored generated column"),
			action.IfExists)
	default:
		e.redefine(table, func(d *catalog.Definition) {
			d.Columns[at].Default, d.Columns[at].Identity, d.Columns[at].IsGenerated = catalog.SQL{}, "", false
		})
		if action.IsIdentity {
			return e.DropAll([]catalog.Object{e.identitySequence(column)}, false)
		}
		return nil
	}
}

func (e Executor) setType(before *catalog.Relation, at int, action *ast.SetType) (err error) {
	column := before.Columns[at]
	if err := e.setColumnType(&column, action.Type); err != nil {
		return err
	}
	if err := cmp.Or(e.checkRowTypeFree(before), e.checkTypesLast(before.Name, column),
		checkNotOwnRow(before, column)); err != nil {
		return err
	}
	if column.IsGenerated && action.Using != nil {
		return sqlerr.New(sqlerr.InvalidColumnDefinition, "cannot specify USING when altering type of generated column")
	}
	using := cmp.Or(action.Using, &ast.Source{Expr: &ast.ColumnRef{Names: []string{column.Name}}})
	if _, err := e.Binder.Expression(using.Expr, bind.InTransform, before.Name.Name, before.PlainColumns(),
		column.Column); err != nil && sqlerr.From(err).Code == sqlerr.DatatypeMismatch {
		return sqlerr.New(sqlerr.DatatypeMismatch, "column \"%s\" cannot be cast automatically to type %s", column.Name,
			column.Type.Name()).
			WithHint("You might need to specify \"USING %s::%s\".", parse.QuoteIdent(column.Name), column.Type)
	} else if err := cmp.Or(err, e.checkRetypable(before, column)); err != nil {
		return err
	}
	if column.Default, err = e.retypedDefault(before, at, column.Type); err != nil {
		return err
	}
	table := e.reshape(before, func(d *catalog.Definition) { d.Columns[at] = column })
	if table, err = e.rebind(table, column.Field); err != nil {
		return err
	}
	if action.Using != nil {
		return e.rewrite(before, table, map[int]string{at: "(" + action.Using.Text + "\n)"})
	}
	return e.rewrite(before, table, nil)
}

// rebind reads the checks and indexes that use a column again, since its new type gives their names and literals
// another meaning, or none.
func (e Executor) rebind(table *catalog.Relation, field string) (_ *catalog.Relation, err error) {
	again := func(sql *catalog.SQL, use bind.Use) {
		if err != nil || !slices.Contains(sql.Fields(), field) {
			return
		}
		source := ast.Source{Text: e.Names.Speller().SQL(*sql, table.Definition)}
		if source.Expr, err = parse.ParseExpr(source.Text); err == nil {
			*sql, _, err = e.bindStored(&source, use, table, storage.Column{})
		}
	}
	rebound := e.redefine(table, func(d *catalog.Definition) {
		for i := range d.Constraints {
			again(&d.Constraints[i].Check, bind.InCheck)
		}
		for i := range d.Indexes {
			index := &d.Indexes[i]
			again(&index.Where, bind.InPredicate)
			index.Keys = slices.Clone(index.Keys)
			for k := range index.Keys {
				again(&index.Keys[k].Expr, bind.InIndex)
			}
		}
	})
	return rebound, sqlerr.Unplaced(err)
}

// checkRetypable refuses a new type for a column that something depends on.
func (e Executor) checkRetypable(table *catalog.Relation, column catalog.Column) error {
	for _, other := range table.Columns {
		if slices.Contains(other.Default.Fields(), column.Field) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a generated column")
		}
	}
	for _, view := range e.dependentRelations(table.ID) {
		if view.View != nil && view.View.Uses(table.ID, column.Field) {
			return sqlerr.New(sqlerr.FeatureNotSupported, "cannot alter type of a column used by a view or rule").
				WithDetail("%s depends on column \"%s\".", describe(view), column.Name)
		}
	}
	state := e.catalogOf(table).View()
	for _, link := range append(state.LinksFrom(table), state.LinksTo(table)...) {
		typeOf := func(of *catalog.Relation, field string) types.Type {
			if of.ID == table.ID && field == column.Field {
				return column.Type
			}
			return of.Columns[of.Position(field)].Type
		}
		for i, field := range link.Fields {
			if !canRefer(typeOf(link.Child, field), typeOf(link.Parent, link.ParentFields[i])) {
				return cannotRefer(link.Name)
			}
		}
	}
	isKey := slices.Contains(table.BucketColumns, table.Position(column.Field)) ||
		slices.Contains(table.SortFields, column.Field) ||
		slices.ContainsFunc(table.Indexes, func(x catalog.Index) bool {
			return slices.Contains(x.PlainFields(), column.Field)
		})
	if isKey {
		return checkIndexable(column.Type, "btree")
	}
	return nil
}

// retypedDefault returns a column's default for another type. It keeps the value that it had, as in PostgreSQL.
func (e Executor) retypedDefault(table *catalog.Relation, at int, to types.Type) (catalog.SQL, error) {
	column := table.Columns[at]
	switch {
	case column.Identity != "" && !to.IsInteger():
		return column.Default,
			sqlerr.New(sqlerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
	case column.Identity != "":
		return column.Default, e.alterSequence(e.identitySequence(column),
			ast.SequenceOptions{Type: &ast.TypeName{Name: to.CatalogName()}})
	case column.Default.Text == "":
		return column.Default, nil
	}
	node, err := parse.ParseExpr(e.Names.Speller().SQL(column.Default, table.Definition))
	from := column.Type
	if _, isLiteral := node.(*ast.Literal); err == nil &&
		(!isLiteral || function.CanCoerce(from, to, function.Assignment)) {
		column.Type = to
		_, err = e.Binder.Expression(node, bind.InTransform, table.Name.Name, table.PlainColumns(), column.Column)
		if err == nil {
			if from.Kind == types.Enum && isLiteral { // The label is plain text from now on.
				return catalog.SQL{Text: e.Names.Speller().SQL(column.Default, table.Definition)}, nil
			}
			return column.Default, nil
		}
	}
	return column.Default, sqlerr.New(sqlerr.DatatypeMismatch,
		"default for column \"%s\" cannot be cast automatically to type %s", column.Name, to.Name())
}
