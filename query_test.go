package stagecut_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"

	"github.com/stagecut/stagecut"
	"github.com/stagecut/stagecut/engine"
)

const endless = "SELECT n FROM generate_series(1, 1000000000000000) n"

func records(t *testing.T, db *stagecut.DB, text string, args ...any) array.RecordReader {
	t.Helper()
	reader, err := db.Query(t.Context(), text, args...)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	t.Cleanup(reader.Release)
	return reader
}

// expectRows compares a query's rows, as Arrow prints them, with spaces between values and commas between rows.
func expectRows(t *testing.T, db *stagecut.DB, want, text string, args ...any) {
	t.Helper()
	var rows []string
	reader := records(t, db, text, args...)
	for reader.Next() {
		for row := range int(reader.Record().NumRows()) {
			var values []string
			for _, column := range reader.Record().Columns() {
				values = append(values, column.ValueStr(row))
			}
			rows = append(rows, strings.Join(values, " "))
		}
	}
	if got := strings.Join(rows, ", "); got != want || reader.Err() != nil {
		t.Errorf("%s with %v: got %s (%v), want %s", text, args, got, reader.Err(), want)
	}
}

func expectState(t *testing.T, err error, want string) {
	t.Helper()
	if got := stagecut.SQLState(err); got != want {
		t.Errorf("got SQLSTATE %q (%v), want %q", got, err, want)
	}
}

func TestParameterTypes(t *testing.T) {
	db := open(t, engine.Config{}, "")
	type label string
	seven := 7
	for _, c := range []struct {
		arg  any
		want string
	}{
		{true, "boolean true"},
		{int8(-3), "integer -3"},
		{&seven, "integer 7"},
		{math.MinInt64, "bigint -9223372036854775808"},
		{uint64(math.MaxUint64), "numeric 18446744073709551615"},
		{float32(1.5), "real 1.5"},
		{math.Inf(-1), "double precision -Infinity"},
		{[]byte{0, 255}, `bytea \x00ff`},
		{[16]byte{15: 1}, "uuid 00000000-0000-0000-0000-000000000001"},
		{time.Date(1969, 7, 20, 22, 17, 0, 1999, time.FixedZone("", 7200)),
			"timestamp with time zone 1969-07-20 20:17:00.000001+00"},
		{90 * time.Minute, "interval 01:30:00"},
		{[]int{1, 2}, "bigint[] {1,2}"},
		{[]int{}, "bigint[] {}"},
		{[]label{"a b", ""}, `text[] {"a b",""}`},
		{[]*int{nil, &seven}, "bigint[] {NULL,7}"},
		{sql.NullInt64{Int64: 4, Valid: true}, "integer 4"},
	} {
		expectRows(t, db, c.want, "SELECT pg_typeof($1)::text, $1::text", c.arg)
	}
}

func TestParametersFitTheirPlace(t *testing.T) {
	db := open(t, engine.Config{}, "CREATE TABLE t (day date, price numeric(6,2), note text, doc jsonb)")
	const note = "it's $2'; DROP TABLE t; --"
	rows, err := db.Exec(t.Context(), "INSERT INTO t VALUES ($1, $2, $3, $4), ($5, $6, $5, $5)", "2024-02-29", "1.005",
		note, json.RawMessage(`{"a":1}`), nil, 2.5)
	if rows != 2 || err != nil {
		t.Fatal(rows, err)
	}
	expectRows(t, db, "1.01 "+note+" 1", "SELECT price::text, note, doc->>'a' FROM t WHERE day = $1",
		time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC))
	expectRows(t, db, "2.50", "SELECT price::text FROM t WHERE price = ANY($1) LIMIT $2", []float64{2.5, 9}, 5)
	expectRows(t, db, "true true", "SELECT $1 IS NULL, $2::int IS NULL", (*int)(nil), sql.NullString{})
	expectRows(t, db, "bc", "SELECT substr($1, $2)", "abc", int64(2))

	path := filepath.Join(t.TempDir(), "t.parquet")
	exec(t, db, "COPY t TO '"+path+"'")
	expectRows(t, db, "2", "SELECT count(*) FROM read_parquet($1)", path)
	expectRows(t, db, "2", "SELECT count(*) FROM read_parquet($1)", []string{path})
}

func TestErrorsHaveStates(t *testing.T) {
	db := open(t, engine.Config{}, "")
	for _, c := range []struct {
		state, text string
		args        []any
	}{
		{"42601", "SELEC 1", nil},
		{"42P01", "SELECT * FROM missing", nil},
		{"42P02", "SELECT $2", []any{1}},
		{"42P02", "SELECT $1, '$2'", []any{1, 2}},
		{"42P02", "SELECT $1", nil},
		{"42601", "SELECT 'open, $1", []any{1}},
		{"22P02", "SELECT 1 + $1", []any{"one"}},
		{"22021", "SELECT $1", []any{"\xff"}},
		{"0A000", "SELECT $1", []any{struct{}{}}},
		{"0A000", "SELECT $1", []any{[][]int{{1}}}},
		{"0A000", "COPY (SELECT 1) TO STDOUT", nil},
		{"25001", "BEGIN; SELECT 1", nil},
	} {
		_, err := db.Exec(t.Context(), c.text, c.args...)
		expectState(t, err, c.state)
		_, err = db.Query(t.Context(), c.text, c.args...)
		expectState(t, err, c.state)
	}
	expectState(t, errors.New("another's"), "")
	expectState(t, nil, "")
}

// everyType has a value of each type, the Arrow type that it is given as, and how Arrow prints it.
var everyType = [][3]string{
	{"true", "bool", "true"},
	{"(-2)::int2", "int16", "-2"},
	{"3", "int32", "3"},
	{"4000000000", "int64", "4000000000"},
	{"1.5::real", "float32", "1.5"},
	{"2.5::float8", "float64", "2.5"},
	{"(-12.25)::numeric(6,2)", "decimal(6, 2)", "-12.25"},
	{"'a text of more than twelve bytes'::text", "utf8", "a text of more than twelve bytes"},
	{`'{"a": 1}'::json`, "utf8", `{"a": 1}`},
	{`'\x0102'::bytea`, "binary", "AQI="},
	{"'00000000-0000-0000-0000-000000000001'::uuid", "fixed_size_binary[16]", "AAAAAAAAAAAAAAAAAAAAAQ=="},
	{"date '1969-12-31'", "date32", "1969-12-31"},
	{"time '01:02:03.000004'", "time64[us]", "01:02:03.000004"},
	{"timestamp '2024-01-02 03:04:05'", "timestamp[us]", "2024-01-02 03:04:05Z"},
	{"timestamptz '2024-01-02 03:04:05+01'", "timestamp[us, tz=UTC]", "2024-01-02 02:04:05Z"},
	{"interval '1 month 2 days 3 microseconds'", "month_day_nano_interval", `{"months":1,"days":2,"nanoseconds":3000}`},
	{"ARRAY[1, NULL]", "list<item: int32, nullable>", "[1,null]"},
	{"ARRAY['x', '']", "list<item: utf8, nullable>", `["x",""]`},
}

func TestEveryTypeGoesOutAndComesBack(t *testing.T) {
	db := open(t, engine.Config{}, "")
	for _, c := range everyType {
		text := fmt.Sprintf("SELECT n, CASE WHEN n %% 3 > 0 THEN %s END AS v FROM generate_series(1, 5000) n", c[0])
		reader := records(t, db, text)
		if got := reader.Schema().Field(1).Type.String(); got != c[1] {
			t.Errorf("%s is given as %s, want %s", c[0], got, c[1])
		}
		expectRows(t, db, "2 "+c[2]+", 3 (null)", text+" WHERE n IN (2, 3) ORDER BY n")
		if err := db.Register(t.Context(), "back", reader); err != nil {
			t.Fatal(err)
		}
		expectRows(t, db, "5000", "SELECT count(*) FROM back JOIN ("+text+") given USING (n) "+
			"WHERE back.v::text IS NOT DISTINCT FROM given.v::text AND pg_typeof(back.v) = pg_typeof(given.v)")
	}
}

func TestRecordsOutliveTheQuery(t *testing.T) {
	db := open(t, engine.Config{}, "")
	var kept []arrow.Record
	for reader := records(t, db,
		"SELECT n::int8, 'the number is ' || n FROM generate_series(1, 20000) n ORDER BY 1"); reader.Next(); {
		kept = append(kept, reader.Record())
	}
	if err := db.Close(); err != nil {
		t.Fatal(err)
	}
	n := int64(0)
	for _, record := range kept {
		for row, got := range record.Column(0).(*array.Int64).Int64Values() {
			if n++; got != n || record.Column(1).ValueStr(row) != fmt.Sprint("the number is ", n) {
				t.Fatalf("row %d is %d, %s", n, got, record.Column(1).ValueStr(row))
			}
		}
	}
	if n != 20000 || len(kept) < 2 {
		t.Errorf("got %d rows in %d records", n, len(kept))
	}
}

func TestEndlessQueryStreamsAndStops(t *testing.T) {
	for state, stop := range map[string]func(*stagecut.DB, context.CancelFunc){
		"57014": func(_ *stagecut.DB, cancel context.CancelFunc) { cancel() },
		"57P01": func(db *stagecut.DB, _ context.CancelFunc) { db.Close() },
	} {
		db := open(t, engine.Config{Threads: 1}, "")
		ctx, cancel := context.WithCancel(t.Context())
		reader, err := db.Query(ctx, endless)
		if err != nil || !reader.Next() {
			t.Fatal("got no rows:", err)
		}
		expectRows(t, db, "55", "SELECT sum(n) FROM generate_series(1, 10) n") // The idle reader holds no thread.
		for stop(db, cancel); reader.Next(); {
			continue
		}
		if expectState(t, reader.Err(), state); errors.Is(reader.Err(), context.Canceled) != (ctx.Err() != nil) {
			t.Errorf("got %v", reader.Err())
		}
		reader.Release()
		cancel()
	}
}

func TestQueryCommitsOnlyAtItsEnd(t *testing.T) {
	db := open(t, engine.Config{}, "CREATE TABLE t (n int)")
	records(t, db, "INSERT INTO t VALUES (1); "+endless).Release()
	failing := records(t, db, "INSERT INTO t VALUES (2); SELECT 1 / (9000 - n) FROM generate_series(1, 9000) n")
	for failing.Next() {
		continue
	}
	expectState(t, failing.Err(), "22012")
	expectRows(t, db, "3", "INSERT INTO t VALUES ($1); SELECT * FROM t", 3)
	expectRows(t, db, "", "INSERT INTO t VALUES (4)")
	expectRows(t, db, "3, 4", "SELECT * FROM t ORDER BY n")
}

func TestSettings(t *testing.T) {
	db, err := stagecut.Open(stagecut.Config{Settings: map[string]string{"TimeZone": "Asia/Tokyo"}})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	expectRows(t, db, "1970-01-01 09:00:00+09", "SELECT $1::text", time.Unix(0, 0))
	_, err = db.Exec(t.Context(), "SET statement_timeout = 20; "+endless)
	expectState(t, err, "57014")
	_, err = stagecut.Open(stagecut.Config{Settings: map[string]string{"colour": "red"}})
	expectState(t, err, "42704")
}
