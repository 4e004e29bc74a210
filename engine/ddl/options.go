package ddl

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

// layoutOptions say how a table's rows are stored.
var layoutOptions = []string{"bucket_by", "buckets", "sort_by"}

// readTableOptions reads (bucket_by = 'a, b', buckets = 8, sort_by = 'c') into a table.
func readTableOptions(table *catalog.Definition, options []ast.Option) error {
	for i, option := range options {
		var err *sqlerr.Error
		isRepeated := slices.ContainsFunc(options[:i], func(other ast.Option) bool { return other.Name == option.Name })
		switch {
		case !slices.Contains(layoutOptions, option.Name):
			table.Options, err = withHint(table.Options, option)
		case isRepeated:
			err = sqlerr.New(sqlerr.InvalidParameterValue, "parameter \"%s\" specified more than once", option.Name)
		default:
			err = readLayout(table, option.Name, strings.Join(option.Values, ","))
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

func readLayout(table *catalog.Definition, name, value string) *sqlerr.Error {
	if name == "buckets" {
		if table.Buckets, _ = strconv.Atoi(value); table.Buckets < 1 || table.Buckets > catalog.MaxBuckets {
			return sqlerr.New(sqlerr.InvalidParameterValue, "buckets must be a whole number from 1 to %d",
				catalog.MaxBuckets)
		}
		return nil
	}
	columns, err := keyColumns(table, name, value)
	if name == "bucket_by" {
		table.BucketColumns = columns
		return err
	}
	table.SortFields = nil
	for _, at := range columns {
		table.SortFields = append(table.SortFields, table.Columns[at].Field)
	}
	return err
}

func keyColumns(table *catalog.Definition, option, list string) ([]int, *sqlerr.Error) {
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
			return nil, sqlerr.New(sqlerr.UndefinedColumn, "column \"%s\" named in %s does not exist", name, option)
		case slices.Contains(columns, i):
			return nil, sqlerr.New(sqlerr.DuplicateColumn, "column \"%s\" appears twice in %s", name, option)
		case table.Columns[i].Type.Kind == types.JSON:
			return nil, sqlerr.New(sqlerr.UndefinedFunction, "could not identify an equality operator for type json")
		}
		columns = append(columns, i)
	}
	return columns, nil
}

// storageHints start the names of PostgreSQL's parameters for tables and indexes, none of which changes a result.
var storageHints = []string{
	"fillfactor", "autovacuum_", "toast", "parallel_workers", "vacuum_", "log_autovacuum_", "deduplicate_items",
	"pages_per_range", "autosummarize", "fastupdate", "gin_pending_list_limit", "buffering",
}

func withoutHint(hints []string, name string) []string {
	return slices.DeleteFunc(slices.Clone(hints), func(hint string) bool { return strings.HasPrefix(hint, name+"=") })
}

func withHint(hints []string, option ast.Option) ([]string, *sqlerr.Error) {
	value := cmp.Or(strings.Join(option.Values, ","), "true")
	if on, err := types.ParseBool(value); option.Name == "oids" && !on && err == nil {
		return hints, nil
	}
	if !slices.ContainsFunc(storageHints, func(start string) bool { return strings.HasPrefix(option.Name, start) }) {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized parameter \"%s\"", option.Name).
			WithHint("A table's parameters are bucket_by, buckets and sort_by.").At(option.Offset())
	}
	return append(withoutHint(hints, option.Name), option.Name+"="+value), nil
}

// setOptions rewrites a table whose layout it changes. Setting sort_by again sorts all the rows as one.
func (e Executor) setOptions(table *catalog.Relation, action *ast.SetOptions) error {
	changed := *table.Definition
	for _, option := range action.Options {
		switch {
		case slices.Contains(layoutOptions, option.Name) && !table.Kind.HasRows():
			return sqlerr.New(sqlerr.WrongObjectType, "\"%s\" is not a table", table.Name.Name).At(option.Offset())
		case !action.Resets:
		case option.Name == "sort_by":
			changed.SortFields = nil
		case slices.Contains(layoutOptions, option.Name):
			changed.BucketColumns, changed.Buckets = nil, 0
		default:
			changed.Options = withoutHint(changed.Options, option.Name)
		}
	}
	sorts := false
	if !action.Resets {
		if err := readTableOptions(&changed, action.Options); err != nil {
			return err
		}
		sorts = slices.ContainsFunc(action.Options, func(option ast.Option) bool { return option.Name == "sort_by" })
	}
	apply := func(d *catalog.Definition) {
		d.Options, d.SortFields = changed.Options, changed.SortFields
		d.BucketColumns, d.Buckets = changed.BucketColumns, changed.Buckets
	}
	if !sorts && changed.Buckets == table.Buckets && slices.Equal(changed.BucketColumns, table.BucketColumns) {
		e.redefine(table, apply)
		return nil
	}
	return e.rewrite(table, e.reshape(table, apply), nil)
}
