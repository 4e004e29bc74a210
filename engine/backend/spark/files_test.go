//go:build spark

package spark_test

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

const sample = `SELECT i AS id, i::smallint AS "Id", i % 3 AS k, 'a=' || i % 2 AS "s.t", i / 3::real AS f,
	(i * 1.25)::numeric(7,2) AS n, i * 1e20 AS w,
	DATE '1500-02-27' + i AS d, TIMESTAMP '1500-02-28 01:02:03.4' + i * INTERVAL '1 day' AS t,
	TIMESTAMPTZ '2020-01-01' + i * INTERVAL '1 hour' AS z,
	i > 4 AS b, '\x00ff'::bytea AS y, ARRAY[i, NULL] AS a FROM generate_series(1, 9) i`

// withFiles starts on the local engine. The cluster knows the folder by another path.
func withFiles(t *testing.T) (session *engine.Session, dir, url string) {
	dir, link := t.TempDir(), filepath.Join(t.TempDir(), "mounted")
	if err := os.Symlink(dir, link); err != nil {
		t.Fatal(err)
	}
	config := cluster(t)
	url = "file://" + link
	config.Folders, config.Allowed = []string{dir + "=" + url}, []string{url}
	return connect(t, open(t, engine.Config{FilesDir: dir, Confined: true, Spark: config}), "local"), dir, url
}

func TestReadingFiles(t *testing.T) {
	t.Parallel()
	session, dir, url := withFiles(t)
	if err := os.Mkdir(filepath.Join(dir, "mixed"), 0o777); err != nil {
		t.Fatal(err)
	}
	execute(t, session,
		"COPY ("+sample+") TO 'plain.parquet'; COPY plain TO 'parts' (FORMAT parquet, PARTITION_BY (k, \"s.t\"));"+
			"COPY (SELECT id, n, d FROM plain) TO 'text.csv' (HEADER); COPY (SELECT 1 AS x, 'a' AS y) TO 'mixed/a [1] "+
			"5%20.parquet';"+
			"COPY (SELECT 2.5 AS x) TO 'mixed/b{,}.parquet'; COPY (SELECT 1 AS x, TIME '12:00' AS c, "+
			"gen_random_uuid() "+
			"AS u) TO 'odd.parquet'")
	for _, query := range []string{
		"SELECT * FROM plain ORDER BY id", "SELECT * FROM parts WHERE k > 0 ORDER BY id",
		"SELECT count(*) FROM plain, parts",
		"SELECT * FROM text JOIN plain USING (id) WHERE plain.t > '1500-03-04' AND plain.d < '1500-03-07' ORDER BY id",
		"SELECT * FROM odd", "SELECT x FROM odd",
		"SELECT * FROM read_parquet(ARRAY['mixed', 'mixed']) ORDER BY x",
	} {
		compare(t, session, query)
	}
	want := execute(t, session, "SELECT * FROM plain ORDER BY id").Rows
	execute(t, session, "SET engine = 'spark'")
	if got := execute(t, session, "SELECT * FROM read_parquet('"+url+"/pla*.parquet') ORDER BY id").
		Rows; !slices.Equal(got, want) {
		t.Errorf("by URL: got %q, want %q", got, want)
	}
	mustFail(t, session, "SELECT * FROM read_parquet('"+url+"/none')", sqlerr.UndefinedFile, "none")
	plan := strings.Join(execute(t, session, "EXPLAIN SELECT k, sum(n) FROM plain GROUP BY k").Rows, "\n")
	if !strings.Contains(plan, "Exchange hashpartitioning") || !strings.Contains(plan, "FileScan parquet") {
		t.Errorf("the plan lacks its exchange or its scan:\n%s", plan)
	}
}

func TestPartitionsAreOneScan(t *testing.T) {
	t.Parallel()
	session, _, _ := withFiles(t)
	execute(t, session, `COPY (SELECT i, nullif(i % 4, 1) - 2 AS k, DATE '1582-10-01' + i AS d, 'a ' || i % 2 AS s
		FROM generate_series(1, 20) i)
		TO 'days' (FORMAT parquet, PARTITION_BY (k, d, s));
		COPY (SELECT 1 AS i, unnest(ARRAY['', 'é', '5%', '%41', 'a+b', '007', 'null', '__HIVE_DEFAULT_PARTITION__',
			'x=y', '[*]', NULL]) AS s, true AS b)
		TO 'names' (FORMAT parquet, PARTITION_BY (b, s))`)
	for _, query := range []string{
		"SELECT * FROM days ORDER BY i", "SELECT d, count(*) FROM days WHERE k IS NULL GROUP BY d ORDER BY d",
		"SELECT sum(i) FROM days WHERE k > 5",
		"SELECT * FROM names ORDER BY s", "SELECT b, count(*) FROM names GROUP BY b",
		"SELECT i, s FROM names WHERE s > 'a' ORDER BY s",
	} {
		compare(t, session, query)
	}
	execute(t, session, "SET engine = 'spark'")
	plan := strings.Join(execute(t, session, "EXPLAIN SELECT * FROM days WHERE d > '1582-10-18'").Rows, "\n")
	if strings.Count(plan, "FileScan") != 1 || !strings.Contains(plan, "(3 paths)") {
		t.Errorf("want one scan of three files:\n%s", plan)
	}
}

func TestWritingFiles(t *testing.T) {
	t.Parallel()
	session, dir, url := withFiles(t)
	execute(t, session, "COPY ("+sample+") TO 'plain.parquet'; SET engine = 'spark'")
	for statement, count := range map[string]string{
		"COPY plain TO 'whole.parquet' (COMPRESSION zstd, ROW_GROUP_SIZE 4)":                                 " 9",
		"COPY plain TO '" + url + "/parts' (FORMAT parquet, COMPRESSION none, PARTITION_BY (k, \"s.t\", b))": " 9",
		"COPY (SELECT id FROM plain WHERE id < 0) TO 'empty.parquet'":                                        " 0",
		"COPY (SELECT id FROM plain WHERE id < 3) TO 'two.csv' (FORMAT csv)":                                 " 2",
		"CREATE TABLE kept AS SELECT * FROM plain":                                                           " 9",
	} {
		if got := execute(t, session, statement).Tag; !strings.HasSuffix(got, count) {
			t.Errorf("%s: got %q, want the count%s", statement, got, count)
		}
	}
	if _, err := os.Stat(filepath.Join(dir, "whole.parquet", "_SUCCESS")); err != nil {
		t.Errorf("the cluster did not write the folder: %v", err)
	}
	mustFail(t, session, "COPY (SELECT 1 / (id - 5) FROM plain) TO 'failed.parquet'", sqlerr.DivisionByZero,
		"division by zero")
	execute(t, session, "COPY plain TO 'failed.parquet'; SET engine = 'local'")
	const columns = `SELECT id, "Id", k, "s.t", f, n, w, d, t, z, b, y, a FROM `
	want := execute(t, session, columns+"plain ORDER BY id").Rows
	for _, table := range []string{"whole", "parts", "kept", "failed"} {
		if got := execute(t, session, columns+table+" ORDER BY id").Rows; !slices.Equal(got, want) {
			t.Errorf("%s: got %q, want %q", table, got, want)
		}
	}
}

func TestLakeTablesAreRefused(t *testing.T) {
	t.Parallel()
	session, dir, url := withFiles(t)
	for lake, log := range map[string]string{
		"Delta": "_delta_log/00000000000000000000.json", "Hudi": ".hoodie/hoodie.properties",
		"Iceberg": "metadata/v1.metadata.json",
	} {
		execute(t, session, "SET engine = 'local'; COPY (SELECT 1 n, 2 k) TO '"+lake+"/a,b/data' (PARTITION_BY k)")
		table := lake + "/a,b"
		execute(t, session, "SET engine = 'spark'; SELECT * FROM read_parquet('"+url+"/"+table+"/data')")
		log = filepath.Join(dir, table, log)
		if err := errors.Join(os.Mkdir(filepath.Dir(log), 0o777), os.WriteFile(log, []byte("{}"), 0o666)); err != nil {
			t.Fatal(err)
		}
		for _, path := range []string{
			table, url + "/" + table, url + "/" + table + "/data/k=2/", url + "/" + lake + "/*/*/*/*.parquet",
		} {
			mustFail(t, session, "SELECT * FROM read_parquet('"+path+"')", sqlerr.FeatureNotSupported, lake+" tables")
		}
		execute(t, session, "SELECT * FROM read_parquet('"+url+"/"+table+"/data/k=2/part-0.parquet')")
	}
}

func TestFilesOfOtherWriters(t *testing.T) {
	t.Parallel()
	paths, _ := filepath.Glob("../../../../shared/parquet-testing/*.parquet")
	if len(paths) == 0 {
		t.Skip("the Apache Parquet project's test files are absent")
	}
	db := open(t, engine.Config{Spark: cluster(t)})
	local, onSpark := connect(t, db, "local"), connect(t, db, "spark")
	for _, path := range paths {
		query := "SELECT * FROM read_parquet('" + path + "')"
		want, err := slt.Execute(t.Context(), local, query)
		// Spark cannot open a file that has a logical type which it does not know.
		if err != nil || strings.Contains(path, "unknown-logical-type") {
			continue
		}
		got, err := slt.Execute(t.Context(), onSpark, query)
		if err != nil ||
			!slices.Equal(slices.Sorted(slices.Values(got.Rows)), slices.Sorted(slices.Values(want.Rows))) {
			t.Errorf("%s: %d rows are not the local engine's %d: %s", path, len(got.Rows),
				len(want.Rows), describe(err))
		}
	}
}

func TestChangedTables(t *testing.T) {
	session := connect(t, open(t, engine.Config{DBDir: t.TempDir(), Spark: cluster(t)}), "local")
	execute(t, session, "CREATE TABLE t (id int PRIMARY KEY, a text); CREATE TABLE copied (id int PRIMARY KEY)")
	for _, change := range []string{
		"INSERT INTO t SELECT g, 'old' FROM generate_series(1, 5000) g",
		"ALTER TABLE t DROP a, ADD a numeric(3,1) DEFAULT 1.5, ADD b text; INSERT INTO t VALUES (0, 2, 'new')",
		"UPDATE t SET a = 0 WHERE id = 2; DELETE FROM t WHERE id = 3",
		"VACUUM t",
	} {
		execute(t, session, change)
		compare(t, session, "SELECT * FROM t WHERE id < 5 ORDER BY id")
	}
	const insert = "SET engine = 'spark'; INSERT INTO copied SELECT id FROM t WHERE id = 4 RETURNING id, id + 1"
	if got := execute(t, session, insert).Rows; len(got) != 1 || got[0] != "4\t5" {
		t.Errorf("got %q", got)
	}
	mustFail(t, session, insert, sqlerr.UniqueViolation, "copied_pkey")
}
