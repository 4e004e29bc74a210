package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// analystTables are drawn from the hashes of row numbers and a seed. No two quotes are of one time.
var analystTables = map[string]string{
	"trades": `SELECT i::int AS id, nullif(chr(97 + draw(i, 1, 5)), 'e') AS sym, nullif(draw(i, 2, 12), 0) AS qty,
		(draw(i, 3, 10000) / 100.0)::numeric(6, 2) AS price,
		CASE WHEN draw(i, 4, 20) > 0 THEN TIMESTAMP '2019-11-01' + to_seconds(draw(i, 5, 70000000)) END AS stamp,
		['12', ' 7 ', 'x', '2024-02-29', '2023-02-30', '', '99999999999'][1 + draw(i, 6, 8)] AS note`,
	"quotes": `SELECT i::int AS id, nullif(chr(97 + draw(i, 7, 4)), 'a') AS sym, draw(i, 8, 100) AS bid,
		TIMESTAMP '2020-01-01' + to_seconds(i * 7919 % 3001 * 20000 + draw(i, 9, 9000)) AS stamp`,
	"wide": `SELECT i::int AS id, nullif(draw(i, 10, 4), 0) AS jan, draw(i, 11, 9) AS feb, nullif(draw(i, 12, 3), 1) ` +
		`AS mar`,
}

// testAnalystSQL has both engines answer each query, and DuckDB compare the names of the columns and the rows as text.
func testAnalystSQL(t *testing.T, duck *duckDB, stagecut func(*testing.T, string, ...string), dir string, seed int) {
	ask := func(format string, args ...any) []string {
		t.Helper()
		got, err := duck.column(t.Context(), fmt.Sprintf(format, args...))
		if err != nil {
			t.Errorf("%s: %v", fmt.Sprintf(format, args...), err)
		}
		return got
	}
	ask("CREATE OR REPLACE MACRO draw(i, stream, n) AS (hash(i * 1000 + stream * 50 + %d) %% n)::int", seed)
	for name, columns := range analystTables {
		ask("CREATE OR REPLACE TABLE %s AS %s FROM range(1, 3001) r(i)", name, columns)
		ask("COPY %s TO %s (ROW_GROUP_SIZE 2048)", name, quote(filepath.Join(dir, name+".parquet")))
	}
	text, err := os.ReadFile("testdata/analyst.sql")
	if err != nil {
		t.Fatal(err)
	}
	for i, query := range strings.Split(strings.TrimSpace(string(text)), "\n")[1:] {
		t.Run(fmt.Sprint(i+2), func(t *testing.T) {
			ours := quote(filepath.Join(dir, fmt.Sprintf("answer-%d-%d.parquet", seed, i)))
			stagecut(t, fmt.Sprintf("COPY (%s) TO %s", query, ours), "--threads", fmt.Sprint(1+3*seed))
			ask("CREATE OR REPLACE TABLE theirs AS %s", query)
			const names = "SELECT column_name FROM (DESCRIBE FROM %s)"
			got, want := ask(names, ours), ask(names, "theirs")
			// DuckDB names a computed column by its text, and we as PostgreSQL does.
			if !slices.EqualFunc(got, want, func(a, b string) bool { return a == b || a == "?column?" }) {
				t.Errorf("%s: got the columns %q, want %q", query, got, want)
			}
			const extra = "SELECT t::text FROM (SELECT COLUMNS(*)::text FROM %s " +
				"EXCEPT ALL SELECT COLUMNS(*)::text FROM %s) t ORDER BY 1 LIMIT 3"
			if got, want := ask(extra, ours, "theirs"), ask(extra, "theirs", ours); len(got)+len(want) > 0 {
				t.Errorf("%s: got %q in place of %q", query, got, want)
			}
		})
	}
}
