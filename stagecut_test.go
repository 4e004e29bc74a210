package stagecut_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"path/filepath"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stagecut/stagecut"
	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment/faults"
	"github.com/stagecut/stagecut/rdd"
)

func open(t *testing.T, config engine.Config, setup string) *stagecut.DB {
	t.Helper()
	db, err := stagecut.OpenEngine(config)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	exec(t, db, setup)
	return db
}

func exec(t *testing.T, db *stagecut.DB, text string) {
	t.Helper()
	if _, err := db.Exec(t.Context(), text); err != nil {
		t.Fatal(err)
	}
}

func query[T any](t *testing.T, db *stagecut.DB, text string) *rdd.RDD[T] {
	t.Helper()
	rows, err := stagecut.QueryRDD[T](t.Context(), db, text)
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return rows
}

func expect[T any](t *testing.T, rows *rdd.RDD[T], want ...T) {
	t.Helper()
	if got, err := rows.Collect(t.Context()); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v (%v), want %+v", got, err, want)
	}
}

func fails(t *testing.T, err error, message string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), message) {
		t.Errorf("got %v, want an error with %q", err, message)
	}
}

func execFails(t *testing.T, db *stagecut.DB, text, message string, args ...any) {
	t.Helper()
	_, err := db.Exec(t.Context(), text, args...)
	fails(t, err, message)
}

func TestValues(t *testing.T) {
	db := open(t, engine.Config{}, "")
	type label string
	expect(t, query[bool](t, db, "VALUES (true), (false)"), true, false)
	expect(t, query[int8](t, db, "VALUES (-128), (127)"), -128, 127)
	expect(t, query[uint64](t, db, "SELECT 18446744073709551615"), math.MaxUint64)
	expect(t, query[int](t, db, "SELECT sum(n::bigint) FROM generate_series(1, 4) n"), 10)
	expect(t, query[float32](t, db, "SELECT 1.5::real"), 1.5)
	expect(t, query[float64](t, db, "VALUES (0.1), (-2)"), 0.1, -2)
	expect(t, query[float64](t, db, "SELECT 3"), 3)
	expect(t, query[label](t, db, "VALUES (''), (repeat('é', 5000)), ('b')"), "", label(strings.Repeat("é", 5000)), "b")
	expect(t, query[string](t, db, "SELECT 1.50"), "1.50")
	expect(t, query[string](t, db, "SELECT ARRAY[1, NULL]"), "{1,NULL}")
	expect(t, query[[]byte](t, db, `VALUES ('\x00ff'::bytea), (''), (NULL)`), []byte{0, 255}, []byte{}, nil)
	expect(t, query[time.Time](t, db, "SELECT date '1969-12-31'"), time.Date(1969, 12, 31, 0, 0, 0, 0, time.UTC))
	expect(t, query[time.Time](t, db, "SELECT timestamptz '2020-01-02 03:04:05.5+01'"),
		time.Date(2020, 1, 2, 2, 4, 5, 5e8, time.UTC))
	expect(t, query[*string](t, db, "VALUES ('a'), (NULL)"), new("a"), nil)
	expect(t, query[sql.NullInt32](t, db, "VALUES (NULL), (7)"), sql.NullInt32{}, sql.NullInt32{Int32: 7, Valid: true})
	expect(t, query[sql.Null[label]](t, db, "VALUES ('a'), (NULL)"), sql.Null[label]{V: "a", Valid: true},
		sql.Null[label]{})
	expect(t, query[rdd.Optional[bool]](t, db, "VALUES (false), (NULL)"), rdd.Optional[bool]{Valid: true},
		rdd.Optional[bool]{})
}

func TestRowsOutliveTheirBatches(t *testing.T) {
	type identity struct{ UserID int }
	type row struct {
		Name *string `db:"Full Name"`
		identity
		Skipped int `db:"-"`
	}
	var want []row
	for n := 1; n <= 5000; n++ {
		if r := (row{identity: identity{n}}); n%7 != 0 {
			if n%3 != 0 {
				r.Name = new(fmt.Sprint("a name too long for a view ", n%10))
			}
			want = append(want, r)
		}
	}
	db := open(t, engine.Config{DBDir: t.TempDir(), Testing: engine.Testing{BatchRows: 100}}, `CREATE TABLE t AS
		SELECT n AS user_id, CASE WHEN n % 3 <> 0 THEN 'a name too long for a view ' || n % 10 END AS "Full Name"
		FROM generate_series(1, 5000) n`)
	got, err := query[row](t, db, "SELECT * FROM t WHERE user_id % 7 <> 0").Repartition(2).Collect(t.Context())
	slices.SortFunc(got, func(a, b row) int { return a.UserID - b.UserID })
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %d rows (%v) that are not the %d wanted", len(got), err, len(want))
	}
}

func refused[T any](t *testing.T, db *stagecut.DB, text, message string) {
	t.Helper()
	_, err := stagecut.QueryRDD[T](t.Context(), db, text)
	fails(t, err, message)
}

func failsLater[T any](t *testing.T, db *stagecut.DB, text, message string) {
	t.Helper()
	_, err := query[T](t, db, text).Count(t.Context())
	fails(t, err, message)
}

type scanned string

func (*scanned) Scan(any) error { return nil }

func TestMismatches(t *testing.T) {
	db := open(t, engine.Config{}, "")
	type ab struct{ A, B int }
	refused[ab](t, db, "SELECT 1 AS a", "no column for field B")
	refused[ab](t, db, "SELECT 1 AS a, 2 AS b, 3 AS c", `no field for column "c"`)
	refused[ab](t, db, "SELECT 1 AS a, 2 AS b, 3 AS a", "more than one column fits field A")
	refused[ab](t, db, "SELECT 1 AS a, 2.5 AS b", `column "b" of type numeric`)
	refused[struct{ Ab, AB int }](t, db, "SELECT 1 AS ab", "fits both Ab and AB")
	refused[int](t, db, "SELECT 1, 2", "the query has 2")
	refused[string](t, db, "SELECT 1", "cannot be read into string")
	refused[any](t, db, "SELECT 1", "cannot be read into")
	refused[scanned](t, db, "SELECT 'a'", "cannot be read into")
	refused[int](t, db, "SELECT n FROM missing", "does not exist")
	refused[int](t, db, "CREATE TABLE t AS SELECT 1", "not a query")
	refused[int](t, db, "", "")
	refused[int](t, db, "SELECT 1; SELECT 2", "")
	refused[int](t, db, "SELECT $1::int", "$1")

	failsLater[int](t, db, "VALUES (1), (NULL)", "has a NULL")
	failsLater[int8](t, db, "SELECT 128", "out of range for int8")
	failsLater[uint64](t, db, "SELECT -1", "out of range for uint64")
	failsLater[int64](t, db, "SELECT 9223372036854775808", "out of range for int64")
	failsLater[time.Time](t, db, "SELECT date 'infinity'", "infinity")
	failsLater[int](t, db, "SELECT 1 / n FROM generate_series(0, 1) n", "division by zero")
}

func TestExecIsOneTransaction(t *testing.T) {
	db := open(t, engine.Config{}, "CREATE TABLE t AS SELECT 1 AS n")
	execFails(t, db, "DELETE FROM t; SELECT 1 / n FROM generate_series(0, 1) n", "division by zero")
	execFails(t, db, "BEGIN; DELETE FROM t", "rolled back")
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := db.Exec(cancelled, "DELETE FROM t"); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	expect(t, query[int](t, db, "SELECT n FROM t"), 1)
}

func TestLineageIsTheQuerysOwn(t *testing.T) {
	const text = "SELECT sum(b.n) FROM t a JOIN t b USING (n) GROUP BY a.n % 3 ORDER BY 1"
	recomputed := 0
	for seed := range uint64(10) {
		db := open(t, engine.Config{
			Threads: 2, Testing: engine.Testing{BatchRows: 8, Faults: faults.Random(seed, 0.3)},
		},
			"CREATE TABLE t AS SELECT n FROM generate_series(1, 300) n")
		rows := query[int](t, db, text)
		if drawn := rows.DebugString(); !strings.Contains(drawn, "HashJoin") ||
			!strings.Contains(drawn, "[hash shuffle]") {
			t.Fatal(drawn)
		}
		var job rdd.Job
		for range 2 {
			got, err := rows.Collect(rdd.WithObserver(t.Context(), func(j rdd.Job) { job = j }))
			if err != nil || !slices.Equal(got, []int{14950, 15050, 15150}) || len(job.Stages) < 4 {
				t.Fatalf("seed %d: got %v (%v) from %+v", seed, got, err, job)
			}
			for _, stage := range job.Stages {
				recomputed += stage.Recomputed
			}
		}
	}
	if recomputed == 0 {
		t.Error("no task was recomputed")
	}
}

func TestEveryActionSeesTheSameRows(t *testing.T) {
	db := open(t, engine.Config{}, "")
	rows := query[float64](t, db,
		"SELECT random() + partition_id() FROM (SELECT /*+ REPARTITION(3) */ n FROM generate_series(1, 30) n) t")
	want, err := rows.Take(t.Context(), 30)
	if err != nil || want[29] < 2 {
		t.Fatalf("got %v, %v", want, err)
	}
	expect(t, rows, want...)
	expect(t, rows.Union(rows).Coalesce(2, false), slices.Concat(want, want)...)
}

func TestReplacedFileIsNotMisread(t *testing.T) {
	for _, name := range []string{"t.parquet", "t.csv"} {
		write := "COPY (SELECT n FROM generate_series(%d, %d) n) TO '" + name + "' (FORMAT " +
			filepath.Ext(name)[1:] + ")"
		db := open(t, engine.Config{FilesDir: t.TempDir()}, fmt.Sprintf(write, 1, 100))
		rows := query[int](t, db, "SELECT * FROM t")
		want, err := rows.Collect(t.Context())
		if err != nil || len(want) != 100 {
			t.Fatalf("%s: got %v, %v", name, want, err)
		}
		exec(t, db, fmt.Sprintf(write, 1001, 2000))
		if got, err := rows.Collect(t.Context()); err == nil && !slices.Equal(got, want) {
			t.Errorf("%s: got %v", name, got)
		}
	}
}

func TestSnapshotLastsWhileReachable(t *testing.T) {
	for _, dir := range []string{"", t.TempDir()} {
		db := open(t, engine.Config{DBDir: dir},
			"CREATE TABLE t AS SELECT 1 AS n; CREATE TABLE c AS SELECT 2 AS n; CACHE TABLE c")
		derived := rdd.Map(query[int](t, db, "SELECT t.n + c.n FROM t, c"), func(n int) int { return -n })
		exec(t, db, "UPDATE t SET n = 10; UNCACHE TABLE c; DROP TABLE t, c")
		runtime.GC()
		files := func() []string {
			paths, _ := filepath.Glob(filepath.Join(dir, "*", "*.part"))
			return paths
		}
		if dir != "" && len(files()) != 2 {
			t.Fatalf("the snapshot's files are %v", files())
		}
		expect(t, derived, -3)
		for collections := 0; dir != "" && len(files()) > 0; collections++ {
			if collections == 1000 {
				t.Fatalf("%v are still held", files())
			}
			runtime.GC()
		}
	}
}

func TestCloseStopsActions(t *testing.T) {
	config := stagecut.Config{DBDir: t.TempDir()}
	db, err := stagecut.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	exec(t, db, "CREATE TABLE t AS SELECT 1 AS n")
	started, ended := make(chan struct{}), make(chan error)
	announce := sync.OnceFunc(func() { close(started) })
	endless := query[int](t, db, "SELECT g FROM t, generate_series(1, 1000000000000) g").Filter(func(int) bool {
		announce()
		return true
	})
	go func() {
		_, err := endless.Count(t.Context())
		ended <- err
	}()
	<-started
	if err := errors.Join(db.Close(), db.Close()); err != nil {
		t.Fatal(err)
	}
	fails(t, <-ended, "closed")
	_, err = endless.Take(t.Context(), 1)
	fails(t, err, "closed")
	execFails(t, db, "SELECT 1", "closed")
	expect(t, query[int](t, open(t, engine.Config{DBDir: config.DBDir}, ""), "SELECT n FROM t"), 1)
}

func TestEnumsBecomeStrings(t *testing.T) {
	type row struct {
		M string
		L []string
	}
	db := open(t, engine.Config{}, "CREATE TYPE mood AS ENUM ('sad', 'ok')")
	expect(t, query[row](t, db, "SELECT m, enum_range(m) AS l FROM (SELECT 'ok'::mood AS m) t"),
		row{"ok", []string{"sad", "ok"}})
}

func TestQueryWithStepsIsNoRDD(t *testing.T) {
	db := open(t, engine.Config{}, "CREATE TABLE t AS SELECT 1 AS n")
	for _, text := range []string{"WITH d AS (DELETE FROM t RETURNING n) TABLE d", "TABLE t FOR UPDATE"} {
		_, err := stagecut.QueryRDD[int](t.Context(), db, text)
		fails(t, err, "not supported")
	}
	expect(t, query[int](t, db, "TABLE t"), 1)
}
