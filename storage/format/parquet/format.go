package parquet

import (
	"context"

	"github.com/stagecut/stagecut/storage/format/parquet/column"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
)

// Format is Parquet.
var Format = &format.Format{
	Name: "parquet", Extensions: []string{".parquet", ".parq", ".pq"}, Magic: magic, Open: open,
	NewEncoding: newEncoding,
}

// Footers is the cache that the tables of a process share.
var Footers = NewCache(64 << 20)

func open(ctx context.Context, source format.Source) (storage.Table, error) {
	for _, option := range source.Options {
		if option.Name != "union_by_name" {
			return nil, sqlerr.Unsupported("option %q of read_parquet", option.Name).
				WithHint("The options are filename, hive_partitioning, hive_types_autocast and union_by_name.")
		}
		if isByName, err := option.Bool(); err != nil {
			return nil, err
		} else if !isByName {
			return nil, sqlerr.Unsupported("union_by_name => false").WithHint("Columns always match by name.")
		}
	}
	options := Options{ConstantColumns: source.ConstantColumns, Reserved: source.Reserved, Cache: Footers}
	return New(ctx, source.Name, source.Files, options)
}

// Options say how files make a table. The zero value takes everything from the files.
type Options struct {
	// Columns, if not nil, replace the columns that the files declare. They are found by name.
	Columns []storage.Column
	// Mappings, if not nil, find each of Columns in place of its name.
	Mappings []column.Mapping
	// Missing has, by position, the value that one of Columns has in the files that lack it, if that is not NULL.
	Missing map[int]types.Value
	// ConstantColumns and Reserved are those of [format.Source].
	ConstantColumns []storage.Column
	Reserved        string
	// HasRowID adds the column [storage.RowID] to Columns.
	HasRowID bool
	// Trusted says that the files' strings were checked when they were written.
	Trusted bool
	// BucketColumns and Buckets are what [Table.Bucketing] returns.
	BucketColumns []int
	Buckets       int
	// Cache keeps decoded footers for other tables. It may be nil.
	Cache *Cache
	// Hot, if not nil, keeps decoded columns of files that never change.
	Hot *column.Hot
}
