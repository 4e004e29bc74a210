package parquet

import (
	"testing"

	arrow "github.com/apache/arrow/go/v17/parquet"
	"github.com/apache/arrow/go/v17/parquet/schema"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
)

func doubles(name string, values ...types.Value) sample {
	return leaf(name, arrow.Types.Double, schema.NoLogicalType{}, values...)
}

func TestNamesMatchWhateverTheirCase(t *testing.T) {
	queryOf(t, Options{}, fileOf(t, bigints("Amount", 1)), fileOf(t, bigints("amount", 2))).expect(t, "1", "2")
	// One file tells the two apart, so all do.
	both := fileOf(t, bigints("a", 2), bigints("A", 3))
	queryOf(t, Options{}, fileOf(t, bigints("A", 1)), both).expect(t, "1|NULL", "3|2")
}

func TestIntegersAreNeverRoundedToDoubles(t *testing.T) {
	half := fileOf(t, doubles("id", types.Value{Float: 0.5}))
	queryOf(t, Options{}, fileOf(t, bigints("id", 1<<53)), half).expect(t, "9.007199254740992e+15", "0.5")

	q := queryOf(t, Options{}, fileOf(t, bigints("id", 1<<53+1)), half)
	_, err := q.run()
	expectError(t, err, sqlerr.NumericValueOutOfRange, "9007199254740993", `"id"`)
	if located, _ := Locate(q.table, q.Columns); !located[0].Sources[0].MayNotFit || located[1].Sources[0].MayNotFit {
		t.Errorf("another engine is told %+v", located)
	}
}

func TestColumnOfNullsTakesTheTypeOfOthers(t *testing.T) {
	blank, filled := fileOf(t, doubles("c", types.Null)), fileOf(t, texts("c", "late"))
	queryOf(t, Options{}, blank, filled).expect(t, "NULL", "late")
	queryOf(t, Options{}, filled, blank).expect(t, "late", "NULL")
	queryOf(t, Options{}, blank, fileOf(t, bigints("c", 1<<53+1))).expect(t, "NULL", "9007199254740993")
	blankDates := fileOf(t, leaf("c", arrow.Types.Int32, schema.DateLogicalType{}, types.Null))
	queryOf(t, Options{}, blank, blankDates).expect(t, "NULL", "NULL")
}

func TestConflictBlocksOnlyItsColumn(t *testing.T) {
	q := queryOf(t, Options{}, fileOf(t, bigints("id", 1), bigints("c", 1)),
		fileOf(t, bigints("id", 2), texts("c", "x")))
	if rows := q.table.Statistics().Rows; rows != 2 {
		t.Errorf("estimated %v rows", rows)
	}
	q.Output, q.Filters = q.all[:1], []expr.Expr{&expr.IsNull{Arg: q.all[1]}}
	_, err := q.run()
	expectError(t, err, sqlerr.DatatypeMismatch, `"c"`, "bigint", "text")
	if located, _ := Locate(q.table, q.Columns); located != nil {
		t.Errorf("another engine is told %+v", located)
	}
	q.Columns, q.Filters = q.Columns[:1], nil
	q.expect(t, "1", "2")
}

func TestStoredValuesWinOverConstants(t *testing.T) {
	in := func(folder int64, columns ...sample) format.File {
		return inMemory(write(t, columns, 10)).file(types.Value{Int: folder})
	}
	options := Options{ConstantColumns: []storage.Column{{Name: "k", Type: types.Of(types.Int8)}}}
	lacking := in(8, bigints("v", 2))
	q := queryOf(t, options, in(7, bigints("K", 70), bigints("v", 1)), lacking)
	q.expect(t, "70|1", "8|2")
	q.Filters = []expr.Expr{compareTo(q.all[0], expr.Eq, types.Value{Int: 70})}
	q.expect(t, "70|1")

	queryOf(t, options, in(7, texts("k", "x")), lacking).expect(t, "x|NULL", "8|2")
	queryOf(t, options, in(7, doubles("k", types.Null)), lacking).expect(t, "NULL|NULL", "8|2")
	date := in(7, leaf("k", arrow.Types.Int32, schema.DateLogicalType{}, ints(1)...))
	queryOf(t, options, date).expect(t, "1970-01-02")
	_, err := queryOf(t, options, date, lacking).run()
	expectError(t, err, sqlerr.DatatypeMismatch, `"k"`, "folder")

	options.Reserved = "k"
	_, err = New(t.Context(), "t", []format.File{date}, options)
	expectError(t, err, sqlerr.DuplicateColumn, `"k"`)
}
