package ddl

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// maxColumns is PostgreSQL's limit for a table.
const maxColumns = 1600

// NewTable is a table that has been defined, but not created.
type NewTable struct {
	Definition catalog.Definition
	// Rows gives the rows that it starts with. Its Root is nil if there are none.
	Rows  logical.Query
	names *resolve.Resolver
}

// DefineTable checks CREATE TABLE, and binds its query. It returns nil if IF NOT EXISTS leaves nothing to do.
func (e *Executor) DefineTable(node *ast.CreateTable) (*NewTable, error) {
	name, err := e.newName(node.Name, node.Temp)
	if err != nil {
		return nil, err
	}
	t := &NewTable{Definition: catalog.Definition{Name: name}, names: e.Names}
	if node.Query == nil {
		t.Definition.Columns, err = e.declaredColumns(node.Columns)
	} else if t.Rows, err = e.Bound(e.Binder.Query(node.Query)); err == nil {
		t.Rows = bind.Storable(t.Rows)
		t.Definition.Columns, err = queryColumns(t.Rows, node.ColumnNames)
	}
	if err != nil {
		return nil, err
	}
	if err := readTableOptions(&t.Definition, node.Options); err != nil {
		return nil, err
	}
	old, proceed, err := e.claim(name, ast.Table, node.OrReplace, node.IfNotExists)
	if err != nil || !proceed {
		return nil, err
	}
	if node.NoData {
		t.Rows = logical.Query{}
	}
	if old != nil {
		return t, e.checkTableReplacement(old, &t.Definition)
	}
	return t, nil
}

// Create adds the table, empty, in the place of any that it replaces.
func (t *NewTable) Create() *catalog.Relation {
	name := t.Definition.Name
	if old := t.names.LookUp(name); old.Exists() && old.Relation.ID != t.Definition.ID {
		t.names.Uncache(old)
	}
	return t.names.Tx.CatalogOf(name.Schema).Create(t.Definition)
}

// checkTableReplacement lets a table's views go on reading its replacement, if that has the same columns.
func (e *Executor) checkTableReplacement(old *catalog.Relation, replacement *catalog.Definition) error {
	same := func(a, b storage.Column) bool { return a.Name == b.Name && a.Type == b.Type }
	if slices.EqualFunc(old.Columns, replacement.Columns, same) {
		replacement.ID = old.ID
	} else if views := e.dependents([]*catalog.Relation{old}); len(views) > 0 {
		return dependedOn("change the columns of table "+old.Name.Name, views)
	}
	return nil
}

func (e *Executor) declaredColumns(definitions []ast.ColumnDef) ([]storage.Column, error) {
	columns := make([]storage.Column, len(definitions))
	for i, definition := range definitions {
		var err error
		if columns[i], err = e.Binder.Column(definition); err != nil {
			return nil, err
		}
	}
	return columns, CheckColumns(columns)
}

// queryColumns returns the columns of a query's result, the first of them renamed.
func queryColumns(query logical.Query, names []ast.Ident) ([]storage.Column, error) {
	if len(names) > len(query.Output) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "too many column names were specified")
	}
	columns := make([]storage.Column, len(query.Output))
	for i, column := range query.Columns() {
		columns[i] = storage.Column{Name: column.Name, Type: column.Type.Storable()}
		if i < len(names) {
			columns[i].Name = names[i].Name
		}
		if column.Type.Kind == types.Unknown {
			columns[i].Type = types.Of(types.Text)
		}
	}
	return columns, CheckColumns(columns)
}

// CheckColumns refuses columns that no table can have.
func CheckColumns(columns []storage.Column) error {
	if len(columns) == 0 {
		return sqlerr.Unsupported("a relation without columns")
	}
	if len(columns) > maxColumns {
		return sqlerr.New(sqlerr.TooManyColumns, "tables can have at most %d columns", maxColumns)
	}
	seen := make(map[string]bool, len(columns))
	for _, column := range columns {
		// A file can give a column any name.
		if err := types.CheckText(column.Name); err != nil {
			return err
		}
		if seen[column.Name] {
			return sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" specified more than once", column.Name)
		}
		seen[column.Name] = true
	}
	return nil
}

// readTableOptions reads WITH (bucket_by = 'a, b', buckets = 8).
func readTableOptions(table *catalog.Definition, options []ast.Option) error {
	for _, option := range options {
		var err *sqlerr.Error
		switch value := strings.Join(option.Values, ","); {
		case option.Name == "bucket_by" && table.BucketColumns == nil:
			table.BucketColumns, err = bucketColumns(table, value)
		case option.Name == "buckets" && table.Buckets == 0:
			if table.Buckets, _ = strconv.Atoi(value); table.Buckets < 1 || table.Buckets > catalog.MaxBuckets {
				err = sqlerr.New(sqlerr.InvalidParameterValue, "buckets must be a whole number from 1 to %d",
					catalog.MaxBuckets)
			}
		case option.Name == "bucket_by" || option.Name == "buckets":
			err = sqlerr.New(sqlerr.InvalidParameterValue, "parameter \"%s\" specified more than once", option.Name)
		default:
			err = sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized parameter \"%s\"", option.Name).
				WithHint("A table's parameters are bucket_by and buckets.")
		}
		if err != nil {
			return err.At(option.Offset())
		}
	}
	if (table.Buckets == 0) != (table.BucketColumns == nil) {
		return sqlerr.New(sqlerr.InvalidParameterValue, "bucket_by and buckets must be given together")
	}
	return nil
}

func bucketColumns(table *catalog.Definition, list string) ([]int, *sqlerr.Error) {
	var columns []int
	names := table.ColumnNames()
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		i := slices.Index(names, strings.Trim(name, `"`))
		if i < 0 {
			i = slices.Index(names, strings.ToLower(name))
		}
		switch {
		case i < 0:
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" named in bucket_by does not exist", name)
		case slices.Contains(columns, i):
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" appears twice in bucket_by", name)
		case table.Columns[i].Type.Kind == types.JSON:
			return nil, sqlerr.New(sqlerr.UndefinedFunction, "could not identify an equality operator for type json")
		}
		columns = append(columns, i)
	}
	return columns, nil
}
