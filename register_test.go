package stagecut_test

import (
	"database/sql"
	"strings"
	"testing"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/float16"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/stagecut/stagecut"
	"github.com/stagecut/stagecut/engine"
)

// oneColumn gives the values of a JSON array as a column v. It leaves out the first, so that the array has an offset.
func oneColumn(t *testing.T, of arrow.DataType, values string) array.RecordReader {
	t.Helper()
	whole, _, err := array.FromJSON(memory.DefaultAllocator, of, strings.NewReader(values), array.WithUseNumber())
	if err != nil {
		t.Fatalf("%v: %v", of, err)
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: whole.DataType(), Nullable: true}}, nil)
	record := array.NewRecord(schema, []arrow.Array{whole}, int64(whole.Len()))
	reader, err := array.NewRecordReader(schema, []arrow.Record{record.NewSlice(1, record.NumRows())})
	if err != nil {
		t.Fatal(err)
	}
	return reader
}

func register(t *testing.T, db *stagecut.DB, name string, rows array.RecordReader) {
	t.Helper()
	if err := db.Register(t.Context(), name, rows); err != nil {
		t.Fatal(err)
	}
}

func TestRegisterOtherArrowTypes(t *testing.T) {
	db := open(t, engine.Config{}, "")
	for _, c := range []struct {
		of           arrow.DataType
		values, want string
	}{
		{arrow.FixedWidthTypes.Boolean, `[true, false, null, true]`, "boolean {f,NULL,t}"},
		{arrow.PrimitiveTypes.Uint8, `[0, 255, null]`, "smallint {255,NULL}"},
		{arrow.PrimitiveTypes.Uint64, `[0, "18446744073709551615"]`, "numeric {18446744073709551615}"},
		{arrow.FixedWidthTypes.Float16, `[0, 1.5]`, "real {1.5}"},
		{&arrow.Decimal256Type{Precision: 76, Scale: 38}, `["0", "12.5", "-0.25"]`,
			"numeric {12.5" + strings.Repeat("0", 37) + ",-0.25" + strings.Repeat("0", 36) + "}"},
		{&arrow.Decimal256Type{Precision: 50, Scale: 1}, `["0", "-2.5"]`, "numeric {-2.5}"},
		{arrow.BinaryTypes.LargeString, `["", "é", null]`, "text {é,NULL}"},
		{arrow.BinaryTypes.StringView, `["", "longer_than_twelve_bytes"]`, "text {longer_than_twelve_bytes}"},
		{arrow.Null, `[null, null]`, "text {NULL}"},
		{arrow.FixedWidthTypes.Date64, `[0, "1969-12-31"]`, "date {1969-12-31}"},
		{arrow.FixedWidthTypes.Time32s, `[0, 61]`, "time without time zone {00:01:01}"},
		{&arrow.TimestampType{Unit: arrow.Nanosecond}, `[0, -1]`,
			`timestamp_ns {"1969-12-31 23:59:59.999999999"}`},
		{arrow.FixedWidthTypes.Duration_ms, `[0, 1500]`, "interval {00:00:01.5}"},
		{&arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: arrow.BinaryTypes.String},
			`["a", "b", null, "a"]`, "text {b,NULL,a}"},
		{arrow.RunEndEncodedOf(arrow.PrimitiveTypes.Int32, arrow.BinaryTypes.String), `["a", "a", null, "b", "b"]`,
			"text {a,NULL,b,b}"},
	} {
		register(t, db, "t", oneColumn(t, c.of, c.values))
		expectRows(t, db, c.want, "SELECT min(pg_typeof(v)::text), array_agg(v)::text FROM t")
	}
	for _, of := range []arrow.DataType{arrow.ListOf(arrow.PrimitiveTypes.Int8),
		arrow.LargeListOf(arrow.PrimitiveTypes.Int8), arrow.FixedSizeListOf(2, arrow.PrimitiveTypes.Int8)} {
		register(t, db, "t", oneColumn(t, of, `[[0, 0], [1, null], null, [2, 3]]`))
		expectRows(t, db, "{1,NULL}, (null), {2,3}", "SELECT v::text FROM t")
	}
}

func TestRegisterSubnormalHalfFloats(t *testing.T) {
	db := open(t, engine.Config{}, "")
	halves := array.NewFloat16Builder(memory.DefaultAllocator)
	for _, bits := range []uint16{1, 0x83ff, 0x0400} {
		halves.Append(float16.FromBits(bits))
	}
	schema := arrow.NewSchema([]arrow.Field{{Name: "v", Type: halves.Type()}}, nil)
	record := array.NewRecord(schema, []arrow.Array{halves.NewArray()}, 3)
	rows, err := array.NewRecordReader(schema, []arrow.Record{record})
	if err != nil {
		t.Fatal(err)
	}
	register(t, db, "t", rows)
	expectRows(t, db, "1, -1023, 1024", "SELECT (v::float8 * 16777216)::text FROM t")
}

func TestRefusedRegistrationChangesNothing(t *testing.T) {
	db := open(t, engine.Config{MemoryLimit: 8 << 20}, "CREATE TABLE created (n int)")
	register(t, db, "t", records(t, db, "SELECT 1 AS n"))
	for _, c := range []struct {
		state, name string
		rows        array.RecordReader
	}{
		{"0A000", "t", oneColumn(t, arrow.SparseUnionOf([]arrow.Field{{Name: "a", Type: arrow.Null}},
			[]arrow.UnionTypeCode{0}), `[[0, null]]`)},
		{"22021", "t", oneColumn(t, arrow.BinaryTypes.String, `["", "a\u0000"]`)},
		{"42701", "t", records(t, db, "SELECT 1 AS a, 2 AS a")},
		{"22012", "t", records(t, db, "SELECT 1 / (9000 - n) AS n FROM generate_series(1, 9000) n")},
		{"42P07", "created", records(t, db, "SELECT 1")},
		{"42602", "", records(t, db, "SELECT 1")},
	} {
		expectState(t, db.Register(t.Context(), c.name, c.rows), c.state)
	}
	expectState(t, db.Register(t.Context(), "t", records(t, db, endless)), "53200")
	expectRows(t, db, "1", "SELECT n FROM t")
}

func TestRegisteredTable(t *testing.T) {
	db := open(t, engine.Config{FilesDir: t.TempDir()}, "COPY (SELECT 0 AS n) TO 't.parquet'")
	register(t, db, "t", records(t, db, "SELECT 1 AS n"))
	expectRows(t, db, "t n integer",
		"SELECT table_name, column_name, data_type FROM information_schema.columns WHERE table_schema = 'public'")
	for _, change := range []string{"INSERT INTO t VALUES (2)", "DROP TABLE t", "TRUNCATE t"} {
		_, err := db.Exec(t.Context(), change)
		expectState(t, err, "42809")
	}
	exec(t, db, "CREATE VIEW v AS SELECT n FROM t; CACHE TABLE t")

	pool := sql.OpenDB(db.Connector())
	defer pool.Close()
	tx, err := pool.BeginTx(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		var n int
		if err := tx.QueryRow("SELECT n FROM t").Scan(&n); n != 1 || err != nil {
			t.Errorf("the transaction sees %d (%v)", n, err)
		}
		register(t, db, "t", records(t, db, "SELECT 2 AS n"))
	}
	expectRows(t, db, "2", "SELECT n FROM v")

	expectState(t, db.Unregister(t.Context(), "t"), "")
	expectState(t, db.Unregister(t.Context(), "t"), "42P01")
	expectRows(t, db, "0", "SELECT n FROM v")
}

// The slower of two registrations of a name ends last, and so it stays.
func TestRegistrationsThatOverlap(t *testing.T) {
	db := open(t, engine.Config{}, "")
	for range 2 { // The name is new, and then taken.
		register(t, db, "t", &interrupted{records(t, db, "SELECT 'slow' AS v"), func() {
			register(t, db, "t", records(t, db, "SELECT 1 AS n"))
			register(t, db, "other", records(t, db, "SELECT 2 AS n"))
		}})
		expectRows(t, db, "slow 2", "SELECT * FROM t, other")
	}
}

// interrupted does something else before it gives its first record.
type interrupted struct {
	array.RecordReader
	meanwhile func()
}

func (r *interrupted) Next() bool {
	if r.meanwhile != nil {
		r.meanwhile()
		r.meanwhile = nil
	}
	return r.RecordReader.Next()
}

func TestRegisterNothing(t *testing.T) {
	db := open(t, engine.Config{}, "")
	register(t, db, "Empty", records(t, db, "SELECT 1 AS n WHERE false"))
	expectRows(t, db, "0 (null)", "SELECT count(*), max(n) FROM empty")
	expectState(t, db.Register(t.Context(), "narrow", records(t, db, "SELECT FROM generate_series(1, 3)")), "0A000")
}
