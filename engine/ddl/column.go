package ddl

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// serialKinds has the integer type behind each name for a numbered column.
var serialKinds = map[string]types.Kind{
	"smallserial": types.Int2, "serial2": types.Int2, "serial": types.Int4, "serial4": types.Int4,
	"bigserial": types.Int8, "serial8": types.Int8,
}

func isSerial(name *ast.TypeName) bool {
	return serialKinds[name.Name] != 0 && name.Schema == "" && name.Dimensions == 0
}

// setColumnType gives a column the type that a name stands for.
func (e Executor) setColumnType(column *catalog.Column, name *ast.TypeName) error {
	t, domain, err := e.Binder.ColumnType(name)
	if column.Type, column.Domain, column.IsDomainArray = t, 0, false; domain != 0 {
		column.Domain, column.IsDomainArray = catalog.IDOf(domain), name.Dimensions > 0
	}
	return err
}

func (e Executor) declaredColumn(definition ast.ColumnDef) (column catalog.Column, err error) {
	column.Name, column.Field = definition.Name, definition.Name
	if column.NotNull = definition.NotNull || definition.Identity != nil; !isSerial(definition.Type) {
		err = e.setColumnType(&column, definition.Type)
		return column, err
	}
	if definition.Default != nil || definition.Identity != nil {
		err = sqlerr.New(sqlerr.SyntaxError, "multiple default values specified for column \"%s\"", column.Name)
	}
	column.Type, column.NotNull = types.Of(serialKinds[definition.Type.Name]), true
	return column, err
}

// position finds a column that a statement changes.
func position(table *catalog.Relation, name string) (int, *sqlerr.Error) {
	at := slices.Index(table.ColumnNames(), name)
	if at < 0 {
		return 0, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" of relation \"%s\" does not exist",
			name, table.Name.Name)
	}
	return at, nil
}

// bindStored checks an expression for the catalog to keep. Into is the column that gets its value, if any does.
func (e Executor) bindStored(
	source *ast.Source, use bind.Use, table *catalog.Relation, into storage.Column,
) (catalog.SQL, expr.Expr, error) {
	e.Names.Renew()
	recorder := &spell.Recorder{
		Speller: e.Names.Speller(), Text: source.Text, Start: source.Offset(), Fields: table.Fields(),
	}
	binder := bind.Binder{Catalog: e.Names, Objects: e.Names, Env: e.Binder.Env, Mention: recorder.Note}
	bound, err := binder.Expression(source.Expr, use, table.Name.Name, table.PlainColumns(), into)
	sql := recorder.SQL()
	if table.Name.Schema != catalog.TempSchema && !e.arePermanent(sql.Objects()) {
		err = sqlerr.New(sqlerr.InvalidTableDefinition, "a permanent table cannot depend on a temporary relation")
	}
	return sql, bound, err
}

// completeColumn gives a column its default, its expression or its sequence.
func (e Executor) completeColumn(table *catalog.Relation, definition ast.ColumnDef) error {
	at := slices.Index(e.now(table).ColumnNames(), definition.Name)
	switch {
	case definition.Identity != nil || isSerial(definition.Type):
		return e.number(table, at, definition.Identity)
	case definition.Default != nil:
		return e.setDefault(table, at, definition.Default, definition.IsGenerated)
	}
	return nil
}

// setDefault gives a column an expression, or none if source is nil.
func (e Executor) setDefault(table *catalog.Relation, at int, source *ast.Source, isGenerated bool) (err error) {
	var sql catalog.SQL
	if use, table := bind.InDefault, e.now(table); source != nil {
		if isGenerated {
			use = bind.InGeneration
		}
		if sql, _, err = e.bindStored(source, use, table, table.Columns[at].Column); err != nil {
			return err
		}
		if literal, ok := source.Expr.(*ast.Literal); ok && literal.Kind == ast.Null && !isGenerated &&
			table.Columns[at].Domain == 0 {
			sql = catalog.SQL{}
		}
	}
	e.redefine(table, func(d *catalog.Definition) {
		d.Columns[at].Default, d.Columns[at].IsGenerated = sql, isGenerated
	})
	return nil
}

func (e Executor) checkGenerated(table *catalog.Relation) error {
	table = e.now(table)
	for _, column := range table.Columns {
		for _, at := range table.Positions(column.Default.Fields()) {
			if read := table.Columns[at]; read.IsGenerated {
				return sqlerr.New(sqlerr.InvalidObjectDefinition,
					"cannot use generated column \"%s\" in column generation expression", read.Name)
			}
		}
	}
	return nil
}

// number gives a column a sequence of its own: that of an identity or, if that is nil, of a serial.
func (e Executor) number(table *catalog.Relation, at int, identity *ast.Identity) error {
	table = e.now(table)
	column, options, kind := table.Columns[at], ast.SequenceOptions{}, catalog.Identity("")
	if !column.Type.IsInteger() {
		return sqlerr.New(sqlerr.InvalidParameterValue, "identity column type must be smallint, integer, or bigint")
	}
	name := catalog.Name{Schema: table.Name.Schema, Name: e.chooseName(table.Definition, []string{column.Name}, "seq")}
	if identity != nil {
		if options, kind = identity.SequenceOptions, identityOf(identity.Always); options.SequenceName != nil {
			name.Name = options.SequenceName.Name
		}
	}
	options.OwnedBy = nil
	sequence := catalog.Sequence{
		Bits: column.Type.Kind.Bits(), OwnedBy: table.ID, Field: column.Field, IsIdentity: identity != nil,
	}
	if err := cmp.Or(e.checkFree(name, ast.Sequence), e.configure(&sequence, options)); err != nil {
		return err
	}
	created := e.addSequence(name, sequence, e.newAccess(name.Schema, catalog.SequenceKind).OwnedBy(table.Owner))
	const start, text = len("nextval("), "nextval(''::regclass)"
	e.redefine(table, func(d *catalog.Definition) {
		d.Columns[at].Identity, d.Columns[at].Default = kind, catalog.SQL{Text: text, Mentions: []catalog.Mention{
			{Start: start, End: start + len("''"), Kind: catalog.RelationMention, Object: created.ID},
		}}
	})
	return nil
}

func identityOf(isAlways bool) catalog.Identity {
	if isAlways {
		return catalog.Always
	}
	return catalog.ByDefault
}

func (e Executor) addColumn(table *catalog.Relation, action *ast.AddColumn) error {
	column, err := e.declaredColumn(action.Column)
	if slices.Contains(table.ColumnNames(), column.Name) {
		return e.Excuse(sqlerr.New(sqlerr.DuplicateColumn,
			"column \"%s\" of relation \"%s\" already exists", column.Name,
			table.Name.Name), action.IfNotExists)
	}
	if err := cmp.Or(err, CheckColumns(append(table.PlainColumns(), column.Column)),
		e.checkTypesLast(table.Name, column), checkNotOwnRow(table, column)); err != nil {
		return err
	}
	added := column
	added.Field, added.NotNull = fmt.Sprint(column.Name, "#", e.catalogOf(table).NewID()), false
	e.redefine(table, func(d *catalog.Definition) { d.Columns = append(d.Columns, added) })
	if err := cmp.Or(e.completeColumn(table, action.Column), e.checkGenerated(table)); err != nil {
		return err
	}
	if e.now(table).Columns[len(table.Columns)].Default.Text != "" {
		err = e.checkRowTypeFree(table)
	}
	if err == nil && table.Kind.HasRows() {
		err = e.fillColumn(table)
	}
	if err != nil {
		return err
	} else if err := e.retypeUsers(table); err != nil {
		return err
	}
	if column.NotNull {
		err = e.setNotNull(e.now(table), len(table.Columns), true)
	}
	if err != nil {
		return err
	}
	return e.addConstraints(table, action.Constraints)
}

// fillColumn gives the rows of a table their value in the column that it has gained since. A constant is only noted.
func (e Executor) fillColumn(before *catalog.Relation) error {
	table, at := e.now(before), len(before.Columns)
	column := table.Columns[at]
	if e.Names.Speller().ColumnDomains(column) != nil {
		return e.rewrite(before, e.reshape(table, func(*catalog.Definition) {}), nil)
	} else if column.Default.Text == "" {
		return nil
	}
	e.Names.Renew()
	node, err := parse.ParseExpr(e.Names.Speller().SQL(column.Default, table.Definition))
	var bound expr.Expr
	if err == nil {
		bound, err = e.Binder.Expression(node, bind.InTransform, table.Name.Name, table.PlainColumns(), column.Column)
	}
	if err != nil {
		return sqlerr.Unplaced(err)
	}
	if column.IsGenerated || expr.IsVolatile(bound) || column.Type.IsNested() {
		return e.rewrite(before, e.reshape(table, func(*catalog.Definition) {}), nil)
	}
	value, err := expr.Evaluate(bound, e.Binder.Env)
	if err == nil && !value.Null {
		value.Bytes = strings.Clone(value.Bytes)
		e.redefine(table, func(d *catalog.Definition) { d.Columns[at].Missing = &value })
	}
	return err
}

// rewrite fills a table anew from the rows of its state before. Using has SQL over those for some columns, by position.
func (e Executor) rewrite(before, table *catalog.Relation, using map[int]string) error {
	source, err := e.catalogOf(before).Table(before)
	if err != nil {
		return err
	}
	var positions []int
	var items []string
	for at, column := range before.Columns {
		if !column.IsGenerated {
			positions, items = append(positions, at), append(items, cmp.Or(using[at], parse.QuoteIdent(column.Name)))
		}
	}
	table = e.redefine(table, func(d *catalog.Definition) {
		for i := range d.Columns {
			d.Columns[i].Missing = nil
		}
	})
	return e.Refill(table, positions, strings.Join(items, ", "), bind.Relation{Table: source}, before.Name.Name)
}

func (e Executor) setNotNull(table *catalog.Relation, at int, notNull bool) error {
	column, key := table.Columns[at], table.PrimaryKey()
	switch {
	case column.NotNull == notNull:
		return nil
	case column.Identity != "" && !notNull:
		return sqlerr.New(sqlerr.SyntaxError, "column \"%s\" of relation \"%s\" is an identity column", column.Name,
			table.Name.Name)
	case key != nil && slices.Contains(key.Fields, column.Field) && !notNull:
		return sqlerr.New(sqlerr.InvalidTableDefinition, "column \"%s\" is in a primary key", column.Name)
	case !notNull:
		e.redefine(table, func(d *catalog.Definition) { d.Columns[at].NotNull = false })
		return nil
	}
	hasNull, err := e.HasRowWhere(table, parse.QuoteIdent(column.Name)+" IS NOT DISTINCT FROM NULL")
	if hasNull {
		return sqlerr.New(sqlerr.NotNullViolation, "column \"%s\" of relation \"%s\" contains null values", column.Name,
			table.Name.Name)
	}
	e.reshape(table, func(d *catalog.Definition) { d.Columns[at].NotNull = true })
	return err
}
