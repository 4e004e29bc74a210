package report

import (
	"strings"
	"testing"
)

func TestExcerptTellsStatementsApart(t *testing.T) {
	columns := strings.Repeat("t.column, ", 50) + "extract(year FROM d) IS DISTINCT FROM 1"
	for text, want := range map[string]string{
		"/* {\"app\": \"dbt\"} */ -- more\nselect a,\n\tb+1 from t": "select a, b+1 from t",

		"SELECT " + columns + " FROM t WHERE k = 7": "SELECT t.column, t.column, t.column, t.c… FROM t WHERE k = 7",

		"-- nothing else":      "-- nothing else",
		"SELECT 'never\n ends": "SELECT 'never ends",
	} {
		if got := excerpt(text); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestRunsOfOneQuery(t *testing.T) {
	const query = "SELECT a FROM t WHERE k = 1"
	for other, want := range map[string]bool{
		"select /*+ BROADCAST(t) */ a\nfrom t where k=$1;":   true,
		"EXPLAIN ANALYZE VERBOSE " + query:                   true,
		"EXPLAIN (ANALYZE) SELECT a FROM t WHERE k = 'text'": true,
		"SELECT a FROM u WHERE k = 1":                        false,
		query + " LIMIT 1":                                   false,
		"EXPLAIN (":                                          false,
	} {
		if isSameQuery(query, other) != want || isSameQuery(other, query) != want {
			t.Errorf("%s: want %t", other, want)
		}
	}
}
