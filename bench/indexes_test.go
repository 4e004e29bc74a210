package main

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
)

// keyRows has a sorted column, and even keys in no order. Both engines can run it.
const keyRows = `SELECT n::bigint AS n, (nullif(n * 7919 % 100003, 5) * 2 - 70000)::int AS small,
	n::bigint * 7919 % 100003 * 2000000000 AS large, 'user-' || n * 7919 % 100003 * 2 AS name
	FROM generate_series(1, 100000) g(n)`

// testIndexes has DuckDB read a stored table's file, with its packed integers, and one that COPY wrote.
func testIndexes(t *testing.T, duck *duckDB, stagecut func(*testing.T, string, ...string), dir string) {
	db := t.TempDir()
	stagecut(t, "CREATE TABLE t AS "+keyRows+" ORDER BY n; COPY ("+keyRows+") TO 'keys.parquet'", "--db", db)
	expect := func(query string, want ...string) {
		t.Helper()
		if got, err := duck.column(t.Context(), query); err != nil || !slices.Equal(got, want) {
			t.Errorf("%s: got %v, %v; want %v", query, got, err, want)
		}
	}
	stored, copied := quote(filepath.Join(db, "*", "*.part")), quote(filepath.Join(dir, "keys.parquet"))
	expect("SELECT count(DISTINCT column_id) FROM parquet_metadata("+stored+") WHERE encodings LIKE '%DELTA%'", "2")
	for _, file := range []string{stored, copied} {
		expect(fmt.Sprintf("SELECT count(*) FROM (FROM read_parquet(%s) INTERSECT ALL %s)", file, keyRows), "100000")
	}
	expect("SELECT DISTINCT path_in_schema FROM parquet_metadata("+copied+") WHERE bloom_filter_offset > 0 ORDER BY 1",
		"large", "name", "small")
	for column, values := range map[string][2]string{
		"small": {"-54162", "-54161"}, "large": {"15838000000000", "15838000000001"},
		"name": {"'user-15838'", "'user-15839'"},
	} {
		expect(fmt.Sprintf("SELECT n FROM %s WHERE %s = %s", copied, column, values[0]), "1")
		const probe = "SELECT bool_and(bloom_filter_excludes) FROM parquet_bloom_probe(%s, '%s', %s)"
		expect(fmt.Sprintf(probe, copied, column, values[0]), "f")
		expect(fmt.Sprintf(probe, copied, column, values[1]), "t")
	}
}
