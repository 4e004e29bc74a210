package sqldriver_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log"
	"net/url"
	"reflect"
	"testing"
	"time"

	"go.uber.org/goleak"
	"golang.org/x/sync/errgroup"

	"github.com/stagecut/stagecut"
	_ "github.com/stagecut/stagecut/sqldriver"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func Example() {
	db, err := sql.Open("stagecut", "threads=2&memory_limit=1GB")
	if err != nil {
		log.Fatal(err)
	}
	defer db.Close()
	var sum int
	if err := db.QueryRow("SELECT sum(n) FROM generate_series(1, $1) n", 100).Scan(&sum); err != nil {
		log.Fatal(err)
	}
	fmt.Println(sum)
	// Output: 5050
}

// must returns the result of a step that the test is not about.
func must[T any](result T, err error) T {
	if err != nil {
		panic(err)
	}
	return result
}

func open(t *testing.T, name, setup string) *sql.DB {
	db := must(sql.Open("stagecut", name))
	t.Cleanup(func() { db.Close() })
	must(db.Exec(setup))
	return db
}

func expect(t *testing.T, row *sql.Row, want any) {
	t.Helper()
	var got any
	if err := row.Scan(&got); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %#v (%v), want %#v", got, err, want)
	}
}

func expectState(t *testing.T, err error, want string) {
	t.Helper()
	if got := stagecut.SQLState(err); got != want || want == "" && err != nil {
		t.Errorf("got SQLSTATE %q (%v), want %q", got, err, want)
	}
}

func TestValues(t *testing.T) {
	db := open(t, "", "")
	for value, want := range map[string]any{
		"NULL::int":                       nil,
		"true":                            true,
		"2::int2":                         int64(2),
		"1.5::real":                       1.5,
		"1.50":                            "1.50",
		"'a'::char(3)":                    "a  ",
		`'\x01'::bytea`:                   []byte{1},
		"''::bytea":                       []byte{},
		"'[1]'::jsonb":                    []byte("[1]"),
		"date '2024-02-29'":               time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC),
		"timestamp '1960-01-02 03:04:05'": time.Date(1960, 1, 2, 3, 4, 5, 0, time.UTC),
		"date 'infinity'":                 "infinity",
		"interval '1 day'":                "1 day",
		"ARRAY[1, 2]":                     "{1,2}",
	} {
		expect(t, db.QueryRow("SELECT "+value), want)
	}
}

func TestColumnTypes(t *testing.T) {
	rows := must(open(t, "", "").Query("SELECT 1.5::numeric(6,2) AS price, 'a'::varchar(5) WHERE false"))
	defer rows.Close()
	columns := must(rows.ColumnTypes())
	precision, scale, _ := columns[0].DecimalSize()
	length, _ := columns[1].Length()
	got := fmt.Sprintln(columns[0].Name(), columns[0].DatabaseTypeName(), precision, scale, columns[1].ScanType(),
		length, rows.Next())
	if want := "price NUMERIC 6 2 string 5 false\n"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestDataSourceName(t *testing.T) {
	name := url.Values{"db": {t.TempDir() + "/a&b"}, "TimeZone": {"Asia/Tokyo"}}.Encode()
	db := open(t, name, "CREATE TABLE t AS SELECT timestamptz 'epoch' AS at")
	_, err := sql.Open("stagecut", name)
	expectState(t, err, "55006")
	expectState(t, db.Close(), "")

	var at time.Time
	if err := open(t, name, "").QueryRow("SELECT at FROM t").Scan(&at); err != nil || at.Hour() != 9 || at.Unix() != 0 {
		t.Errorf("got %v (%v)", at, err)
	}
	for _, bad := range []string{
		"data.db", "threads=two", "threads=-1", "memory_limit=lots", "file=data", "db=a&db=b", "db=%",
	} {
		if _, err := sql.Open("stagecut", bad); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestTransactions(t *testing.T) {
	db := open(t, "", "CREATE TABLE t AS SELECT 1 AS n")
	first, second := must(db.Begin()), must(db.Begin())
	if changed := must(must(first.Exec("UPDATE t SET n = n + $1", 10)).RowsAffected()); changed != 1 {
		t.Errorf("changed %d rows", changed)
	}
	must(second.Exec("UPDATE t SET n = 0"))
	expect(t, db.QueryRow("SELECT n FROM t"), int64(1))
	expectState(t, first.Commit(), "")
	expectState(t, second.Commit(), "40001")

	failed := must(db.Begin())
	must(failed.Exec("DELETE FROM t"))
	expectState(t, failed.QueryRow("SELECT 1 / 0").Err(), "22012")
	expectState(t, failed.Commit(), "25P02")

	reader := must(db.BeginTx(t.Context(), &sql.TxOptions{ReadOnly: true}))
	_, err := reader.Exec("DELETE FROM t")
	expectState(t, err, "25006")
	expectState(t, reader.Rollback(), "")

	must(db.Exec("BEGIN; DELETE FROM t")) // The pool does not hand this connection out again.
	expect(t, db.QueryRow("SELECT n FROM t"), int64(11))
}

func TestWritingWhileReadingInATransaction(t *testing.T) {
	db := open(t, "threads=1", "CREATE TABLE t AS SELECT n FROM generate_series(1, 50000) n")
	tx := must(db.Begin())
	rows := must(tx.Query("SELECT n FROM t"))
	for rows.Next() {
		var n int
		if expectState(t, rows.Scan(&n), ""); n%10000 == 0 {
			must(tx.Exec("INSERT INTO t VALUES ($1)", n))
		}
	}
	expectState(t, errors.Join(rows.Err(), tx.Commit()), "")
	expect(t, db.QueryRow("SELECT count(*) FROM t"), int64(50005))
}

func TestPreparedStatementsSideBySide(t *testing.T) {
	db := open(t, "", "CREATE TABLE t (n int)")
	insert := must(db.Prepare("INSERT INTO t VALUES ($1)"))
	var group errgroup.Group
	for n := range 20 {
		group.Go(func() error {
			_, err := insert.Exec(n)
			return err
		})
	}
	expectState(t, group.Wait(), "")
	expect(t, must(db.Prepare("SELECT sum(n) FROM t WHERE n < $1")).QueryRow(100), int64(190))

	_, err := db.Prepare("SELECT missing FROM t")
	expectState(t, err, "42703")
	_, err = insert.Exec(sql.Named("n", 1))
	expectState(t, err, "0A000")
}

func TestConnectionOutlivesAStoppedQuery(t *testing.T) {
	conn := must(open(t, "", "").Conn(t.Context()))
	defer conn.Close()
	must(conn.ExecContext(t.Context(), "CREATE TEMP TABLE mine AS SELECT 1 AS n"))
	const endless = " FROM generate_series(1, 1000000000000000) n"
	expect(t, conn.QueryRowContext(t.Context(), "SELECT n > 0"+endless), true)

	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	if err := conn.QueryRowContext(ctx, "SELECT sum(n)"+endless).Err(); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}
	expect(t, conn.QueryRowContext(t.Context(), "SELECT n FROM mine"), int64(1))
}

func TestEnumsAreStrings(t *testing.T) {
	db := open(t, "", "CREATE TYPE mood AS ENUM ('sad'); CREATE TABLE t (m mood, l mood[])")
	insert := must(db.Prepare("INSERT INTO t VALUES ($1, $2::mood[]) RETURNING m"))
	defer insert.Close()
	expect(t, insert.QueryRow("sad", []string{"sad"}), "sad")
	must(db.Exec("ALTER TYPE mood ADD VALUE 'ok'"))
	expect(t, insert.QueryRow("ok", []string{"ok", "sad"}), "ok")
	expect(t, db.QueryRow("SELECT l[1] FROM t WHERE m > $1", "sad"), "ok")
	expectState(t, insert.QueryRow("angry", nil).Err(), "22P02")
}
