package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// buildStagecut returns a function that runs a script in a folder, with a binary built from this tree.
func buildStagecut(t *testing.T, dir string) func(t *testing.T, script string, flags ...string) {
	t.Helper()
	binary := filepath.Join(t.TempDir(), "stagecut")
	build := exec.CommandContext(t.Context(), "go", "build", "-C", "..", "-o", binary, "./cmd/stagecut")
	build.Env = append(os.Environ(), "CGO_ENABLED=0") // as the product is built, whose packages are compiled already
	if out, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, out)
	}
	return func(t *testing.T, script string, flags ...string) {
		t.Helper()
		args := append([]string{"run", "--files", dir, "-c", script}, flags...)
		if out, err := exec.CommandContext(t.Context(), binary, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", script, err, out)
		}
	}
}

func TestWithDuckDB(t *testing.T) {
	dir, duck := t.TempDir(), testDuckDB(t)
	stagecut := buildStagecut(t, dir)
	t.Run("DuckDB reads every type", func(t *testing.T) { testEveryType(t, duck, stagecut, dir) })
	t.Run("DuckDB reads indexed files", func(t *testing.T) { testIndexes(t, duck, stagecut, dir) })

	for seed := range 2 {
		t.Run("analysts' SQL", func(t *testing.T) { testAnalystSQL(t, duck, stagecut, dir, seed) })
	}

	paths, _ := filepath.Glob("../../shared/parquet-testing/*.parquet")
	if len(paths) == 0 {
		t.Log("the Apache Parquet project's test files are absent")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) { testSameValues(t, duck, stagecut, dir, path) })
	}
}

func testEveryType(t *testing.T, duck *duckDB, stagecut func(*testing.T, string, ...string), dir string) {
	// Values are text that both engines read. Each goes through a plain page, a dictionary and a list.
	cases := []struct {
		ours, theirs string
		values       []string
	}{
		{"boolean", "BOOLEAN", []string{"t", "f"}},
		{"smallint", "SMALLINT", []string{"-32768", "32767"}},
		{"integer", "INTEGER", []string{"-2147483648", "2147483647"}},
		{"bigint", "BIGINT", []string{"-9223372036854775808", "9223372036854775807"}},
		{"real", "FLOAT", []string{"0.1", "0", "NaN", "Infinity"}},
		{"double precision", "DOUBLE", []string{"1e308", "5e-324", "0", "-Infinity"}},
		{"numeric(9,2)", "DECIMAL(9,2)", []string{"-9999999.99", "0.01"}},
		{"numeric(18,4)", "DECIMAL(18,4)", []string{"-99999999999999.9999", "7"}},
		{"numeric(38,10)", "DECIMAL(38,10)", []string{"-9999999999999999999999999999.9999999999", "0.5"}},
		{"numeric", "DECIMAL(38,16)", []string{"-1.25", "100000"}},
		{"text", "VARCHAR", []string{"", "é😀", strings.Repeat("long", 200)}},
		{"varchar(3)", "VARCHAR", []string{"abc", ""}},
		{"char(3)", "VARCHAR", []string{"abc", "a"}},
		{"bytea", "BLOB", []string{`\xff`, `\x00`, ""}},
		{"uuid", "UUID", []string{"a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "00000000-0000-0000-0000-000000000001"}},
		{"json", "JSON", []string{`{"b":1,  "a":[]}`, "null"}},
		{"jsonb", "JSON", []string{`{"a": 1}`}},
		{"date", "DATE", []string{"0001-01-01", "2024-02-29", "infinity", "-infinity"}},
		{"time", "TIME", []string{"00:00:00.000001", "24:00:00"}},
		{"timestamp", "TIMESTAMP", []string{
			"1969-12-31 23:59:59.999999", "9999-12-31 00:00:00", "infinity", "-infinity",
		}},
		{"timestamptz", "TIMESTAMP WITH TIME ZONE", []string{"2024-01-01 00:00:00.5+05:30"}},
		{"interval", "INTERVAL", []string{"1 year 2 days 00:00:00.003", "1000:00:00"}},
		{"interval", "VARCHAR", []string{"-1 days", "00:00:00.000001"}},
	}
	for i, c := range cases {
		for _, repeats := range []int{1, 9000} {
			rows := "(0, NULL)"
			for n, value := range c.values {
				rows += fmt.Sprintf(", (%d, %s)", n+1, quote(value))
			}
			query := func(typeName string) string {
				return fmt.Sprintf(`SELECT n, v, CASE WHEN n > 0 THEN ARRAY[v, NULL, v] END AS a
					FROM (SELECT n, s::%s AS v FROM (VALUES %s) t(n, s)) u, generate_series(1,
						%d)`, typeName, rows, repeats)
			}
			file := quote(filepath.Join(dir, fmt.Sprintf("type-%d-%d.parquet", i, repeats)))
			compression := []string{"snappy", "zstd", "gzip", "none"}[i%4]
			stagecut(t, fmt.Sprintf("COPY (%s) TO %s (COMPRESSION %s)", query(c.ours), file, compression))
			// The join brings the footer's statistics into play.
			const summary = `WITH x AS NOT MATERIALIZED (FROM %s) SELECT concat_ws('|', n, typeof(v), typeof(a),
				v::text, a::text, count(*))
				FROM x WHERE v IS NULL OR v IN (SELECT v FROM (%s)) GROUP BY n, v, a ORDER BY n`
			expected := query(c.theirs)
			got, err := duck.column(t.Context(), fmt.Sprintf(summary, file, expected))
			want, wantErr := duck.column(t.Context(), fmt.Sprintf(summary, "("+expected+")", expected))
			if err != nil || wantErr != nil || !slices.Equal(got, want) || len(got) != len(c.values)+1 {
				t.Errorf("%s: got %.200q, %v; want %.200q, %v", c.ours, got, err, want, wantErr)
			}
		}
	}
}

// testSameValues has Stagecut copy a file, and DuckDB compare the copy with the original, row by row.
func testSameValues(t *testing.T, duck *duckDB, stagecut func(*testing.T, string, ...string), dir, path string) {
	path, err := filepath.Abs(path)
	if err != nil {
		t.Fatal(err)
	}
	limit := ""
	if filepath.Base(path) == "int96_from_spark.parquet" {
		limit = "LIMIT 5" // DuckDB misreads the last row, far past the year 9999.
	}
	original, copied := fmt.Sprintf("(SELECT * FROM %s %s)", quote(path), limit),
		quote(filepath.Join(dir, filepath.Base(path)))
	stagecut(t, fmt.Sprintf("COPY %s TO %s", original, copied))
	if err := duck.exec(t.Context(), "CREATE OR REPLACE TABLE theirs AS "+original); err != nil {
		t.Skip("DuckDB does not read it:", err)
	}
	columns, err := duck.query(t.Context(), "SELECT column_name, column_type FROM (DESCRIBE FROM "+copied+")")
	if err != nil {
		t.Fatal(err)
	}
	counts, err := duck.column(t.Context(), fmt.Sprintf(`SELECT (SELECT count(*) FROM theirs) = (SELECT count(*)
		FROM %s)
		AND (SELECT count(*) FROM (DESCRIBE theirs)) = %d`, copied, len(columns.Rows)))
	if err != nil || counts[0] != "t" {
		t.Fatalf("the numbers of rows or columns differ: %v", err)
	}
	for _, column := range columns.Rows {
		ours, theirs := fmt.Sprintf("ours.%q", column[0]), fmt.Sprintf("theirs.%q", column[0])
		if column[1] == "JSON" {
			ours = fmt.Sprintf("cast_to_type(%s, %s)", ours, theirs)
		}
		wrong, err := duck.query(t.Context(), fmt.Sprintf(
			"SELECT %[1]s::text, %[2]s::text FROM %[3]s ours POSITIONAL JOIN theirs WHERE %[1]s IS DISTINCT FROM "+
				"%[2]s LIMIT 1", ours, theirs, copied))
		if err != nil || len(wrong.Rows) > 0 {
			t.Errorf("column %s: ours and theirs are %.300v, %v", column[0], wrong.Rows, err)
		}
	}
}
