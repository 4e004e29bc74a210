package engine_test

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/faults"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

// holds checks every file and empty folder under the folder, hidden ones included.
func (f filesFolder) holds(want string) {
	f.t.Helper()
	var names []string
	f.check(fs.WalkDir(os.DirFS(f.dir), ".", func(path string, _ fs.DirEntry, err error) error {
		if entries, _ := os.ReadDir(f.path(path)); len(entries) == 0 && path != "." {
			names = append(names, path)
		}
		return err
	}))
	if got := strings.Join(names, " "); got != want {
		f.t.Errorf("folder holds %q, want %q", got, want)
	}
}

// pipe is a client whose STDIN is what was last written to its STDOUT, followed by end.
type pipe struct {
	bytes.Buffer
	end error
}

func (p *pipe) CopyIn(int, bool) (io.Reader, error) {
	return io.MultiReader(p, iotest.ErrReader(p.end)), nil
}
func (p *pipe) CopyOut(int, bool) (io.WriteCloser, error) { p.Reset(); return p, nil }
func (p *pipe) Close() error                              { return nil }

func (f filesFolder) withClient() (tester, *pipe) {
	client := &pipe{end: io.EOF}
	session, err := f.db.NewSession(engine.SessionOptions{Copy: client})
	f.check(err)
	f.t.Cleanup(session.Close)
	return tester{Session: session, t: f.t}, client
}

func TestCopyKeepsEveryType(t *testing.T) {
	f := openFolder(t, engine.Config{DBDir: t.TempDir()})
	c, _ := f.withClient()
	c.do(`create table t (b bool, s smallint, r real, n numeric(30, 20), bare numeric, t text, c char(3), y bytea,
		u uuid,
		j jsonb, d date, tm time, ts timestamp, tz timestamptz, i interval, a text[], ai interval[]);
		insert into t values (true, -1, 'NaN', 0.12345678901234567891, 1.5000000000000001,
			E'a,"b\n\\', 'x', '\x00',
			'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11',
		'{"a": 1}', 'infinity', '24:00', '0001-01-01 BC', '2024-01-01 12:00+02',
		'-1 day 00:00:00.000001', '{a,NULL,""}', '{-1 mon}');
		insert into t (t, a) values ('', '{}'); insert into t default values;
		create table back as select * from t`)
	want := c.do("select * from t")
	for _, way := range []string{
		"'x.parquet'", "'x.csv'", "'x.tsv'", "'x.txt'", "'x.csv.gz' (header)", "'x.zst'", "'x.dat' (format parquet)",
		"stdin", "stdin csv header", "stdin (format parquet)",
	} {
		c.do("truncate back; copy t to " + strings.Replace(way, "stdin", "stdout", 1) + "; copy back from " + way)
		c.expect("select * from back", want)
	}
	for _, compression := range []string{"none", "gzip", "zstd", "snappy"} {
		c.do("truncate back; copy t to 'x.parquet' (row_group_size 2, compression " + compression +
			"); copy back from 'x.parquet'")
		c.expect("select * from back", want)
	}
	c.do("copy (select interval '1 day' as i, 1 as a, 2 as a, 3 as a_1) to 'x.parquet'")
	c.expect("select i * 2, a, a_2, a_1 from 'x.parquet'", "2 days|1|2|3")
	c.do("truncate back")
	const stored = "b, s, r, n, bare, t, c, y, u, j, d, tm, ts, tz, a"
	c.do("copy (select " + stored + ", 1 as k from t) to 'one' (partition_by k); copy back (" + stored + ") from 'one'")
	c.expect("select "+stored+" from back", c.do("select "+stored+" from t"))
	c.refuses("copy t to 'parts' (partition_by b)", sqlerr.IntervalFieldOverflow)
}

func TestCopyFromColumns(t *testing.T) {
	f := openFolder(t, engine.Config{})
	c, client := f.withClient()
	c.do("create table t (a int not null, b text default 'none', c int) with (bucket_by = 'a', buckets = 3)")
	f.write("two.csv", "7,1\n")
	f.save("named.parquet", `select 8 as "C", 'x' as b, 2::bigint as a`)
	f.save("other.parquet", "select 3 as x, 9.0 as y")
	f.save("shifted.parquet", "select 3 as c, 9 as y")
	client.WriteString("4\n\\.\n")
	c.do("copy t (c, a) from 'two.csv'; copy t from 'named.parquet'; copy t (a, c) from 'other.parquet'; copy t (a) " +
		"from stdin")
	const loaded = "1|none|7 2|x|8 3|none|9 4|none|NULL"
	c.expect("select * from t order by a", loaded)

	f.write("late.txt", strings.Repeat("5\n", 10_000)+"x\n")
	for sql, want := range map[string]sqlerr.Code{
		"t (a) from 'late.txt'": sqlerr.InvalidTextRepresentation, "t (b, c) from 'two.csv'": sqlerr.NotNullViolation,
		"t from 'two.csv'": sqlerr.BadCopyFileFormat, "t from 'other.parquet'": sqlerr.BadCopyFileFormat,
		"t (a, c) from 'shifted.parquet'": sqlerr.BadCopyFileFormat, "t from 'none.csv'": sqlerr.UndefinedFile,
		"t (z) from 'two.csv'": sqlerr.UndefinedColumn, "t (a, a) from 'two.csv'": sqlerr.DuplicateColumn,
		"t from 'two.csv' (overwrite)":      sqlerr.FeatureNotSupported,
		"t to 'x' (format csv, format csv)": sqlerr.SyntaxError, "t to 'x' (format xml)": sqlerr.InvalidParameterValue,
		"t to 'x.parquet' (header)":         sqlerr.FeatureNotSupported,
		"t to 'x.csv' (compression gzip)":   sqlerr.InvalidParameterValue,
		"t to 'x' (partition_by (a, b, c))": sqlerr.InvalidParameterValue,
		"none to stdout":                    sqlerr.UndefinedTable,
	} {
		c.refuses("copy "+sql, want)
	}
	client.WriteString("6\n\\.\n")
	client.end = sqlerr.New(sqlerr.QueryCanceled, "COPY from stdin failed")
	c.refuses("copy t (a) from stdin", sqlerr.QueryCanceled)
	c.expect("select * from t order by a", loaded)
	c.do("copy named (a, c) to stdout csv header")
	if got := client.String(); got != "a,C\n2,8\n" {
		t.Errorf("STDOUT got %q", got)
	}
}

func TestCopyKeepsOrderThroughRetries(t *testing.T) {
	f := openFolder(t, engine.Config{
		Threads: 3, Testing: engine.Testing{Faults: faults.Random(7, 0.4), BatchRows: 100},
	})
	f.do("create table t as select /*+ repartition(6) */ n, n % 3 as k from generate_series(1, 20000) n")
	want := f.do("select n from t order by n desc limit 15000")
	for _, to := range []string{
		"'x.parquet' (row_group_size 500)", "'x.csv' (header)", "'x.csv.gz' (header)", "'x.csv.zst' (header)",
	} {
		from, _, _ := strings.Cut(to, " ")
		f.do("copy (select n from t order by n desc limit 15000) to " + to)
		if f.do("select n from "+from) != want {
			t.Errorf("%s has other rows", to)
		}
		f.do("copy t to " + to)
		f.expect("select count(*), sum(n) from "+from, "20000|200010000")
	}
	for _, format := range []string{"parquet", "csv, header, compression zstd"} {
		f.do("copy t to 'parts' (partition_by k, overwrite, format " + format + ")")
		f.expect("select count(*), sum(n) from parts where k = n % 3", "20000|200010000")
	}
}

func TestPartitionBy(t *testing.T) {
	f := openFolder(t, engine.Config{Confined: true})
	const odd = `(values (1, '../a b'), (2, ''), (3, null), (4, '__HIVE_DEFAULT_PARTITION__'), (5, 'é=%2F'), (6, ` +
		`'')) v(n, k)`
	f.do("copy (select * from " + odd + ") to 'new/t' (partition_by (k))")
	f.holds("new/t/k=/part-0.parquet new/t/k=%2E.%2Fa%20b/part-0.parquet " +
		"new/t/k=%5F_HIVE_DEFAULT_PARTITION__/part-0.parquet " +
		"new/t/k=%C3%A9%3D%252F/part-0.parquet new/t/k=__HIVE_DEFAULT_PARTITION__/part-0.parquet")
	f.expect("select * from 'new/t' order by n", f.do("select * from "+odd))

	const typed = "copy (select 1 as n, true as b, 1.50 as x, timestamp '2024-01-01' as ts) " +
		"to 'new/t' (partition_by (b, x, ts)"
	f.refuses(typed+")", sqlerr.DuplicateFile)
	f.write("new/t/k=/notes.txt", "mine")
	f.refuses(typed+", overwrite)", sqlerr.DuplicateFile)
	f.check(os.Rename(f.path("new/t/k=/notes.txt"), f.path("new/t/_SUCCESS")))
	f.do(typed + ", overwrite)")
	f.holds("new/t/b=true/x=1.50/ts=2024-01-01%2000%3A00%3A00/part-0.parquet")
	f.expect("select not b, x * 2, ts + interval '1 hour' from 'new/t'", "f|3.00|2024-01-01 01:00:00")
	f.refuses("copy (select 1 a, 2 b) to '.' (partition_by a, overwrite)", sqlerr.DuplicateFile)

	f.do("copy (select n, n % 300 as k from generate_series(1, 3000) n) to 'many' (partition_by k)")
	f.expect("select count(*), count(distinct k) from many where k = n % 300", "3000|300")
}

func TestCopyToKeepsOrderInLittleMemory(t *testing.T) {
	for _, limit := range []int64{0, 4 << 20} {
		f := openFolder(t, engine.Config{Threads: 2, MemoryLimit: limit})
		// The share of each partition changes, so that its file has both full row groups and gathered ones.
		const rows = "copy (select n, repeat('x', 150) as s, n % 200000 > 140000 as k " +
			"from generate_series(1, 400000) n) to "
		f.do(rows + "'one.parquet'; " + rows + "'parts' (partition_by k)")
		check := openFolder(t, engine.Config{FilesDir: f.dir})
		const order = "select count(*), count(*) filter (where n <= before) " +
			"from (select n, lag(n) over () as before from %s) t"
		check.expect(fmt.Sprintf(order, "one"), "400000|0")
		check.expect(fmt.Sprintf(order, "parts"), "400000|1")
	}
}

func TestFailedCopyLeavesNothing(t *testing.T) {
	var onTask func()
	f := openFolder(t, engine.Config{Threads: 1,
		Testing: engine.Testing{Faults: func(*fragment.Stage, int, int) (none fragment.Fault) {
			if onTask != nil {
				onTask()
			}
			return none
		}}})
	f.save("old.parquet", "select 1 as n")
	f.save("parts/k=1/part-0.parquet", "select 1 as n")
	for _, to := range []string{
		"'old.parquet'", "'new.csv'", "'a/b' (partition_by k)", "'parts' (partition_by k, overwrite)",
	} {
		const rows = "copy (select 1 / (n - %d) as n, n %% 2 as k from generate_series(1, 150000) n) to %s"
		f.refuses(fmt.Sprintf(rows, 150_000, to), sqlerr.DivisionByZero)
		ctx, cancel := context.WithCancel(t.Context())
		onTask = cancel
		if _, err := slt.Execute(ctx, f.Session, fmt.Sprintf(rows, 0, to)); codeOf(err) != sqlerr.QueryCanceled {
			t.Errorf("cancelled COPY TO %s gave %v", to, err)
		}
		cancel()
	}
	f.holds("old.parquet " + filepath.Join("parts", "k=1", "part-0.parquet"))
	f.expect("select n from old union all select n from parts", "1 1")
}

func TestCopyHasEnumsAsTheirLabels(t *testing.T) {
	f := openFolder(t, engine.Config{})
	c, _ := f.withClient()
	c.do(`CREATE TYPE mood AS ENUM ('sad', 'a "b", c'); CREATE TYPE other AS ENUM ('sad');
		CREATE TABLE t (m mood, l mood[]); INSERT INTO t VALUES ('a "b", c', '{sad,NULL}'), (NULL, '{}'), ('sad', NULL);
		CREATE TABLE back (LIKE t); CREATE TABLE narrow (m other, l text[])`)
	want := c.do("TABLE t")
	for _, format := range []string{"text", "csv", "binary", "json", "parquet", "arrow"} {
		copying := func(sql string) string { return sql + " (FORMAT " + format + ")" }
		to, from := "STDOUT", "STDIN"
		if format == "parquet" {
			to, from = "'t.parquet'", "'t.parquet'"
		}
		c.do("TRUNCATE back; " + copying("COPY t TO "+to))
		c.expect(copying("COPY back FROM "+from)+"; TABLE back", want)
		if to == "STDOUT" {
			c.do(copying("COPY (UPDATE t SET m = m RETURNING *) TO " + to))
		}
		c.refuses(copying("COPY narrow FROM "+from), sqlerr.InvalidTextRepresentation)
	}
	c.expect("SELECT pg_typeof(m), pg_typeof(l), m FROM 't.parquet' LIMIT 1", `text|text[]|a "b", c`)
	c.do("COPY t TO 'split' (FORMAT csv, PARTITION_BY (m))")
	c.expect("SELECT m FROM split ORDER BY m", `a "b", c sad NULL`)
}

func TestCopyFromKeepsConstraints(t *testing.T) {
	c, client := openFolder(t, engine.Config{}).withClient()
	c.do(`CREATE TABLE t (id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, up int REFERENCES t, n int CHECK (n > 0),
		twice int GENERATED ALWAYS AS (n * 2) STORED)`)
	for data, want := range map[string]sqlerr.Code{
		"7,,1\n7,,1\n": sqlerr.UniqueViolation, "7,8,1\n": sqlerr.ForeignKeyViolation, "7,,0\n": sqlerr.CheckViolation,
	} {
		client.WriteString(data)
		c.refuses("COPY t FROM STDIN (FORMAT csv)", want)
	}
	client.WriteString("2,5\n,6\n")
	c.expect("COPY t (up, n) FROM STDIN (FORMAT csv); TABLE t", "1|2|5|10 2|NULL|6|12")
}
