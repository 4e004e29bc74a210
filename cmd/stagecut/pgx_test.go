package main

import (
	"database/sql"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"
	_ "github.com/jackc/pgx/v5/stdlib"
)

// goValues has a value of each type, as pgx gives it.
var goValues = []struct {
	of    string
	value any
}{
	{"bool", true}, {"int2", int16(math.MinInt16)}, {"int4", int32(math.MaxInt32)}, {"int8", int64(math.MinInt64)},
	{"float4", float32(1.5e-10)}, {"float8", math.Inf(-1)},
	{"numeric(12,2)", pgtype.Numeric{Int: big.NewInt(-123456), Exp: -2, Valid: true}},
	{"numeric", pgtype.Numeric{Int: big.NewInt(1234567), Exp: -5, Valid: true}},
	{"text", "it's \"é漢\" \\"}, {"varchar(5)", ""}, {"char(3)", "ab "}, {"bytea", []byte{0, 1, 255}},
	{"uuid", [16]byte{1, 15: 255}}, {"json", map[string]any{"a": 1.5}}, {"jsonb", map[string]any{"b": []any{nil}}},
	{"date", time.Date(1999, 12, 31, 0, 0, 0, 0, time.UTC)}, {
		"time", pgtype.Time{Microseconds: 3_723_000_004, Valid: true},
	},
	{"timestamp", time.Date(1969, 1, 2, 3, 4, 5, 6000, time.UTC)}, {"timestamptz", time.Unix(1_700_000_000, 123_000)},
	{"interval", pgtype.Interval{Months: 14, Days: -3, Microseconds: 5, Valid: true}},
}

func address(port string) string { return "postgres://ann@127.0.0.1:" + port + "/any?sslmode=disable" }

func connect(t *testing.T, url string) *pgx.Conn {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), url)
	must(t, err)
	t.Cleanup(func() { conn.Close(t.Context()) })
	return conn
}

func sqlState(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	}
	return fmt.Sprint(err)
}

func TestPgxRoundTripsEveryType(t *testing.T) {
	ctx, conn := t.Context(), connect(t, address(serve(t)))
	for _, test := range goValues {
		_, err := conn.Exec(ctx,
			fmt.Sprintf("DROP TABLE IF EXISTS t; CREATE TABLE t (one %s, many %[1]s[], missing %[1]s)", test.of))
		must(t, errors.Join(err, conn.DeallocateAll(ctx)))
		row := []any{test.value, []any{test.value, nil}, nil}
		_, err = conn.Exec(ctx, "INSERT INTO t VALUES ($1, $2, $3)", row...)
		must(t, err)
		// CopyFrom keeps the description of its table, so each needs a connection of its own.
		_, err = connect(t, conn.Config().ConnString()).
			CopyFrom(ctx, pgx.Identifier{"t"}, []string{"one", "many", "missing"}, pgx.CopyFromRows([][]any{row}))
		must(t, err)
		for _, format := range []int16{pgx.TextFormatCode, pgx.BinaryFormatCode} {
			rows, _ := conn.Query(ctx, "TABLE t", pgx.QueryResultFormats{format})
			got, err := pgx.CollectRows(rows, pgx.CollectableRow.Values)
			if err != nil || fmt.Sprint(got) != fmt.Sprint([][]any{row, row}) ||
				reflect.TypeOf(got[0][0]) != reflect.TypeOf(test.value) {
				t.Errorf("%s in format %d: %v, %v", test.of, format, got, err)
			}
		}
	}
}

func TestPgxBatchesInEveryMode(t *testing.T) {
	ctx, url := t.Context(), address(serve(t))
	for _, mode := range []string{"cache_statement", "cache_describe", "describe_exec", "exec", "simple_protocol"} {
		conn := connect(t, url+"&default_query_exec_mode="+mode)
		_, err := conn.Exec(ctx, "CREATE TEMP TABLE t (a int, b text)")
		must(t, err)
		insert := func(last int) error {
			var batch pgx.Batch
			for _, i := range []int{1, 2, last} {
				batch.Queue("INSERT INTO t VALUES (6 / $1::int, $2)", i, "x")
			}
			return conn.SendBatch(ctx, &batch).Close()
		}
		failed, succeeded := insert(0), insert(3)
		var sum int
		must(t, conn.QueryRow(ctx, "SELECT sum(a) FROM t WHERE b = ANY($1)", []string{"x", "y"}).Scan(&sum))
		if sqlState(failed) != "22012" || succeeded != nil || sum != 11 {
			t.Errorf("%s: %v, %v, sum %d", mode, failed, succeeded, sum)
		}
	}
}

func TestBinaryCopyThroughAFile(t *testing.T) {
	ctx, conn := t.Context(), connect(t, address(serve(t, "--files", t.TempDir())))
	_, err := conn.Exec(ctx, "CREATE TABLE t (a int, b text, c int DEFAULT 2)")
	must(t, err)
	rows := pgx.CopyFromSlice(10_000, func(i int) ([]any, error) { return []any{strings.Repeat("x", i%100), i}, nil })
	_, err = conn.CopyFrom(ctx, pgx.Identifier{"t"}, []string{"b", "a"}, rows)
	must(t, err)
	_, err = conn.Exec(ctx, "COPY t TO 't.bin' (FORMAT binary); COPY t FROM 't.bin' (FORMAT binary)")
	must(t, err)
	var sum int
	if must(t, conn.QueryRow(ctx, "SELECT sum(c) FROM t WHERE length(b) = a % 100").Scan(&sum)); sum != 40_000 {
		t.Error(sum)
	}
}

func TestDatabaseSQL(t *testing.T) {
	ctx := t.Context()
	db, err := sql.Open("pgx", address(serve(t)))
	must(t, err)
	defer db.Close()
	tx, err := db.BeginTx(ctx, &sql.TxOptions{Isolation: sql.LevelSerializable})
	must(t, err)
	for i, test := range goValues {
		_, err = tx.Exec(fmt.Sprintf("CREATE TABLE t%d AS SELECT $1::%s AS v", i, test.of), test.value)
		must(t, err)
	}
	must(t, tx.Commit())
	for i, test := range goValues {
		var value any
		var same bool
		must(t, db.QueryRow(fmt.Sprintf("TABLE t%d", i)).Scan(&value))
		must(t, db.QueryRow(fmt.Sprintf("SELECT v::text = $1::%s::text FROM t%d", test.of, i), value).Scan(&same))
		if !same {
			t.Errorf("%s came back as %v", test.of, value)
		}
	}
}
