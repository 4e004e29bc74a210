package engine

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine/pgcatalog"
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

func (s *statement) createSchema(node *ast.CreateSchema) (*Result, error) {
	if err := s.checkSchemaName(node.Name); err != nil {
		if err.Code != sqlerr.DuplicateSchema || !node.IfNotExists {
			return nil, err
		}
		s.skip(err)
	} else {
		s.tx.stored.CreateSchema(node.Name)
	}
	return done("CREATE SCHEMA"), nil
}

// checkSchemaName says why a new schema cannot have a name, or returns nil.
func (s *statement) checkSchemaName(name string) *sqlerr.Error {
	switch {
	case strings.HasPrefix(name, "pg_"):
		return sqlerr.New(sqlerr.ReservedName, "unacceptable schema name \"%s\"", name).WithDetail("The prefix \"pg_\" is reserved for system schemas.")
	case s.tx.stored.HasSchema(name) || name == pgcatalog.InformationSchema:
		return sqlerr.New(sqlerr.DuplicateSchema, "schema \"%s\" already exists", name)
	}
	return nil
}

func noSchema(name string) *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidSchemaName, "schema \"%s\" does not exist", name)
}

// newName decides in which schema a relation is created.
func (s *statement) newName(name ast.TableName, temp bool) (catalog.Name, error) {
	if err := s.checkDatabase(name); err != nil {
		return catalog.Name{}, err
	}
	candidates := s.tx.settings.SearchPath
	switch {
	case pgcatalog.IsSystem(name.Schema):
		return catalog.Name{}, sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied for schema %s", name.Schema).At(name.Offset())
	case temp && name.Schema != "" && name.Schema != catalog.TempSchema:
		return catalog.Name{}, sqlerr.New(sqlerr.InvalidTableDefinition, "cannot create temporary relation in non-temporary schema").At(name.Offset())
	case temp:
		candidates = []string{catalog.TempSchema}
	case name.Schema != "":
		candidates = []string{name.Schema}
	}
	for _, schema := range candidates {
		if s.tx.catalogOf(schema).HasSchema(schema) {
			return catalog.Name{Schema: schema, Name: name.Name}, nil
		}
	}
	if name.Schema != "" {
		return catalog.Name{}, noSchema(name.Schema).At(name.Offset())
	}
	return catalog.Name{}, sqlerr.New(sqlerr.InvalidSchemaName, "no schema has been selected to create in").At(name.Offset())
}

// claim says whether a relation of some kind is to be created under a name, and which one it replaces.
func (s *statement) claim(name catalog.Name, kind ast.ObjectKind, orReplace, ifNotExists bool) (old *catalog.Relation, proceed bool, err error) {
	taken := s.lookUp(name)
	switch {
	case !taken.exists():
		return nil, true, nil
	case ifNotExists:
		s.skip(duplicateRelation(taken))
		return nil, false, nil
	case !orReplace:
		return nil, false, duplicateRelation(taken)
	}
	old, err = taken.changeable(kind)
	return old, err == nil, err
}

func duplicateRelation(taken found) *sqlerr.Error {
	err := sqlerr.New(sqlerr.DuplicateTable, "relation \"%s\" already exists", taken.name.Name)
	if taken.relation == nil {
		return err.WithDetail("It is made of files under --files, or registered by the program.")
	}
	return err
}

// changeable returns what was found, if it is of that kind and not made of files.
func (f found) changeable(kind ast.ObjectKind) (*catalog.Relation, error) {
	switch {
	case f.isSystem():
		return nil, systemDenied(f.name)
	case f.kind() != kind:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not a %s", f.name.Name, noun(kind))
	case f.relation == nil:
		return nil, sqlerr.New(sqlerr.WrongObjectType, "cannot change table \"%s\": it is made of files under --files, or registered by the program", f.name.Name).
			WithHint("CREATE TABLE ... AS makes a copy that can be changed.")
	}
	return f.relation, nil
}

func systemDenied(name catalog.Name) *sqlerr.Error {
	return sqlerr.New(sqlerr.InsufficientPrivilege, "permission denied: \"%s\" is a system catalog", name.Name)
}

// planCreateTable defines a table, and binds the rows that it starts with.
func (s *statement) planCreateTable(node *ast.CreateTable) (*change, error) {
	name, err := s.newName(node.Name, node.Temp)
	if err != nil {
		return nil, err
	}
	c := &change{tag: "CREATE TABLE"}
	definition := catalog.Definition{Name: name}
	if node.Query == nil {
		definition.Columns, err = s.declaredColumns(node.Columns)
	} else if c.query, err = s.bound(s.binder.Query(node.Query)); err == nil {
		c.tag, c.query = "CREATE TABLE AS", bind.Storable(c.query)
		definition.Columns, err = queryColumns(c.query, node.ColumnNames)
	}
	if err != nil {
		return nil, err
	}
	if err := readTableOptions(&definition, node.Options); err != nil {
		return nil, err
	}
	old, proceed, err := s.claim(name, ast.Table, node.OrReplace, node.IfNotExists)
	if err != nil || !proceed {
		return &change{tag: c.tag}, err
	}
	if old != nil {
		if err := s.checkTableReplacement(old, &definition); err != nil {
			return nil, err
		}
	}
	c.create = &definition
	if node.Query == nil || node.NoData {
		c.query = logical.Query{}
	} else {
		c.tag, c.query = "SELECT", s.byBucket(c.query, &definition)
	}
	return c, nil
}

// checkTableReplacement lets a table's views go on reading its replacement, if that has the same columns.
func (s *statement) checkTableReplacement(old *catalog.Relation, replacement *catalog.Definition) error {
	if slices.EqualFunc(old.Columns, replacement.Columns, func(a, b storage.Column) bool { return a.Name == b.Name && a.Type == b.Type }) {
		replacement.ID = old.ID
	} else if views := s.dependents([]*catalog.Relation{old}); len(views) > 0 {
		return dependedOn("change the columns of table "+old.Name.Name, views)
	}
	return nil
}

func (s *statement) declaredColumns(definitions []ast.ColumnDef) ([]storage.Column, error) {
	columns := make([]storage.Column, len(definitions))
	for i, definition := range definitions {
		var err error
		if columns[i], err = s.binder.Column(definition); err != nil {
			return nil, err
		}
	}
	return columns, checkColumns(columns)
}

// queryColumns returns the columns of a query's result, the first of them renamed.
func queryColumns(query logical.Query, names []ast.Ident) ([]storage.Column, error) {
	if len(names) > len(query.Output) {
		return nil, sqlerr.New(sqlerr.SyntaxError, "too many column names were specified")
	}
	columns := make([]storage.Column, len(query.Output))
	for i, column := range resultColumns(query) {
		columns[i] = storage.Column{Name: column.Name, Type: column.Type.Storable()}
		if i < len(names) {
			columns[i].Name = names[i].Name
		}
		if column.Type.Kind == types.Unknown {
			columns[i].Type = types.Of(types.Text)
		}
	}
	return columns, checkColumns(columns)
}

func checkColumns(columns []storage.Column) error {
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
				err = sqlerr.New(sqlerr.InvalidParameterValue, "buckets must be a whole number from 1 to %d", catalog.MaxBuckets)
			}
		case option.Name == "bucket_by" || option.Name == "buckets":
			err = sqlerr.New(sqlerr.InvalidParameterValue, "parameter \"%s\" specified more than once", option.Name)
		default:
			err = sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized parameter \"%s\"", option.Name).WithHint("A table's parameters are bucket_by and buckets.")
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
