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
			table.Options, err = withHint(table.Options, option)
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
			WithHint("A table's parameters are bucket_by and buckets.").At(option.Offset())
	}
	return append(withoutHint(hints, option.Name), option.Name+"="+value), nil
}

func (e Executor) setOptions(table *catalog.Relation, action *ast.SetOptions) error {
	hints := table.Options
	for _, option := range action.Options {
		var err *sqlerr.Error
		if strings.HasPrefix(option.Name, "bucket") {
			return sqlerr.Unsupported("changing a table's buckets").At(option.Offset())
		} else if action.Resets {
			hints = withoutHint(hints, option.Name)
		} else if hints, err = withHint(hints, option); err != nil {
			return err
		}
	}
	e.redefine(table, func(d *catalog.Definition) { d.Options = hints })
	return nil
}
