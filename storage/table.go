// Package storage says what the engine needs of a table: its columns, its
// statistics, and a scan that is split into partitions. Its sub-packages hold
// the file formats and the catalog. It is an engine part, not supported API.
package storage

import (
	"context"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/resource/memory"
)

// Table is one state of a table. Every scan of it gives the same rows.
type Table interface {
	Name() string
	Columns() []Column
	Statistics() Statistics
	// Scan plans a scan. It reads no rows.
	Scan(request ScanRequest) (Scan, error)
}

// Bucketed is a table that may be stored hash-partitioned.
type Bucketed interface {
	// Bucketing returns the key columns and the number of buckets, which is 0 if there are none.
	// Row r is in the bucket that vector.Partition gives it.
	Bucketing() (columns []int, buckets int)
}

// Column describes a column of a table.
type Column struct {
	Name    string
	Type    types.Type
	NotNull bool
}

// Statistics are estimates for the optimizer. No result may depend on them.
type Statistics struct {
	Rows float64
	// Columnar says that a scan pays only for the columns, and largely only for the rows, that it gives.
	Columnar bool
	// Columns has an entry for each column, or none.
	Columns []ColumnStatistics
	// Widths has the mean bytes of a value for each column, or for none. Only those of variable size matter.
	Widths []float64
}

// ColumnStatistics are estimates about one column.
type ColumnStatistics struct {
	// Distinct is the number of distinct values, or 0 if it is unknown.
	Distinct float64
	// Counted, if not nil, takes some work to give a better number than Distinct, or 0.
	Counted      func() float64
	NullFraction float64
	// HasRange says whether Min and Max are known.
	HasRange bool
	Min, Max types.Value
}

// ScanColumn gives a table's column, by its index, an identity in a plan.
type ScanColumn struct {
	Index  int
	Column *expr.Column
}

// ScanRequest says what a scan must give.
type ScanRequest struct {
	// Columns are all that Output and Filters use.
	Columns []ScanColumn
	// Output are the columns of the batches, in order. There may be none.
	Output []*expr.Column
	// Filters hold for every row given. One that expr.CanFail sees only rows that pass those before it.
	Filters []expr.Expr
	// Tops, if there are any, say that only the first rows in these orders matter.
	Tops []Top
	// Env is the statement's environment, for filters that are decided while planning.
	Env *function.Env
	// Partitions is how many partitions a large table should be split into. A small one gives
	// fewer, and at least one.
	Partitions int
	// ByBucket asks a Bucketed table for exactly one partition per bucket instead.
	ByBucket bool
	// BatchRows is the most rows in a batch.
	BatchRows int
}

// Top is so many rows in the order of one column, and those that tie with them.
type Top struct {
	Key  expr.SortKey
	Rows int64
}

// Filtering returns a receiver of batches with all of Columns, which emits the Output of the rows that pass Filters.
func (r *ScanRequest) Filtering(env *function.Env, emit vector.Emit) vector.Emit {
	columns := make([]*expr.Column, len(r.Columns))
	for i, column := range r.Columns {
		columns[i] = column.Column
	}
	positions := make([]int, len(r.Output))
	for i, column := range r.Output {
		positions[i] = slices.Index(columns, column)
	}
	predicate, out := expr.NewPredicate(r.Filters, columns, env),
		&vector.Batch{Columns: make([]*vector.Vector, len(positions))}
	return func(in *vector.Batch) (err error) {
		rows := in.Rows()
		if len(r.Filters) > 0 {
			rows, err = predicate.Select(in)
		}
		if err != nil || len(rows) == 0 {
			return err
		}
		if out.Len, out.Sel = in.Len, rows; len(rows) == in.Len {
			out.Sel = nil
		}
		for i, position := range positions {
			out.Columns[i] = in.Columns[position]
		}
		return emit(out)
	}
}

// Excludes reports whether a file's constants alone fail a filter.
func (r *ScanRequest) Excludes(constant func(index int) (_ types.Value, isConstant bool)) bool {
	constants := map[*expr.Column]expr.Expr{}
	for _, c := range r.Columns {
		if value, isConstant := constant(c.Index); isConstant {
			constants[c.Column] = &expr.Constant{Value: value, Of: c.Column.Of}
		}
	}
	return slices.ContainsFunc(r.Filters, func(filter expr.Expr) bool {
		if filter = expr.Substitute(filter, constants); len(expr.Columns(filter)) > 0 || expr.IsVolatile(filter) {
			return false
		}
		// An error is left for the scan to raise, if a row gets that far.
		value, err := expr.Evaluate(filter, r.Env)
		return err == nil && (value.Null || !value.Bool)
	})
}

// NewBatch returns an empty batch with all of Columns.
func (r *ScanRequest) NewBatch(env *function.Env) *vector.Batch {
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(r.Columns))}
	for i, column := range r.Columns {
		batch.Columns[i] = vector.NewIn(env.Allocator(), column.Column.Of)
	}
	return batch
}

// Scan is a planned scan. Its partitions may be read at once, and more than once.
type Scan interface {
	Partitions() int
	// Read emits one partition's rows in the table's order, in batches that are not empty.
	Read(read Read, emit vector.Emit) error
}

// Pruned is a scan that can tell how much of its table it reads.
type Pruned interface {
	// Extent may read indexes to find out.
	Extent(ctx context.Context) Extent
}

// Extent is what a scan reads.
type Extent struct {
	// Rows are those that bounds do not rule out, Of all that the table stores.
	Rows, Of int64
	// FooterBytes are read to open the table's files, however few rows are.
	FooterBytes int64
}

// Scattered is a table that is made of files.
type Scattered interface{ FileCount() int }

// Read is one task's reading of one partition.
type Read struct {
	Context   context.Context
	Partition int
	Env       *function.Env
	Memory    *memory.Account
	// KeyFilters may be applied, or dropped when they remove too little.
	KeyFilters []KeyFilter
}

// KeyFilter tells a scan, once the query is running, which values of a column
// can still reach the result. NULL never can.
type KeyFilter struct {
	Column *expr.Column
	Keys   KeySet
}

// KeySet is a set of values that may err towards containing more. It is safe for concurrent use.
type KeySet interface {
	// Range returns bounds on the values, if it has any.
	Range() (low, high types.Value, known bool)
	// Values returns all of them if they are few, and else nil.
	Values() []types.Value
	// Select writes to out, which has room for v.Len rows, the rows of a flat vector that are in the set.
	Select(out []int32, v *vector.Vector) []int32
}

// TypesOf returns the type of each column.
func TypesOf(columns []Column) []types.Type {
	list := make([]types.Type, len(columns))
	for i, column := range columns {
		list[i] = column.Type
	}
	return list
}

// RowID is a column that tells the rows of one state of a table apart. No SQL text can spell its name.
var RowID = Column{Name: "\x00row", Type: types.Of(types.Int8), NotNull: true}

// RowIDBits is how many low bits of a [RowID] are the row's place in its part. The rest number the part.
const RowIDBits = 32

// Unopened stands for the columns that only files which have not been opened may have. No SQL text can spell its name.
var Unopened = Column{Name: "\x00unopened", Type: types.Of(types.Bool)}
