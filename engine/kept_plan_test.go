package engine_test

import (
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Each statement is run three times, since the second run makes the plan and the third reuses it.
func TestKeptPlansFollowWhatTheyDependOn(t *testing.T) {
	dir := t.TempDir()
	c := openTester(t, engine.Config{FilesDir: dir})
	thrice := func(sql, want string) {
		t.Helper()
		for range 3 {
			c.expect(sql, want)
		}
	}
	c.do(`CREATE TABLE t AS SELECT 1 AS a; CREATE VIEW v AS SELECT a FROM t; COPY (SELECT 5 AS a) TO 'f.parquet';
		PREPARE total AS SELECT sum(a) FROM v; PREPARE above(integer) AS SELECT count(*) FROM t WHERE a > $1;
		PREPARE direct AS SELECT min(a) FROM t; PREPARE file AS SELECT a FROM f;
		PREPARE first(integer) AS SELECT a FROM t ORDER BY a LIMIT $1; PREPARE rounded(integer) AS SELECT round(1.256,
			$1)::text;
		PREPARE among(integer, integer) AS SELECT count(*) FROM t WHERE a IN ($1, $2);
		PREPARE zoned AS SELECT extract(epoch FROM timestamptz '1970-01-01 02:00')::integer;
		PREPARE setting AS SELECT current_setting('application_name'); PREPARE clock AS SELECT now()::text;
		PREPARE tables AS SELECT count(*) FROM pg_tables WHERE tablename = 'later'`)
	thrice("EXECUTE total", "1")
	thrice("EXECUTE above(0)", "1")
	thrice("EXECUTE above(1)", "0")
	c.do("INSERT INTO t VALUES (2)")
	thrice("EXECUTE total", "3")
	c.do("CREATE OR REPLACE VIEW v AS SELECT 10 * a AS a FROM t")
	thrice("EXECUTE total", "30")

	thrice("EXECUTE first(1)", "1")
	thrice("EXECUTE first(2)", "1 2")
	thrice("EXECUTE rounded(1)", "1.3")
	thrice("EXECUTE rounded(2)", "1.26")
	thrice("EXECUTE among(1, 2)", "2")
	thrice("EXECUTE among(2, 3)", "1")

	thrice("EXECUTE direct", "1")
	c.do("CREATE TEMP TABLE t AS SELECT 'x' AS other, 7 AS a")
	thrice("EXECUTE direct", "7")
	thrice("EXECUTE file", "5")
	c.do("COPY (SELECT 'x' AS other, 6 AS a) TO 'f.parquet'")
	thrice("EXECUTE file", "6")

	thrice("EXECUTE zoned", "7200")
	thrice("EXECUTE setting", "(empty)")
	thrice("EXECUTE tables", "0")
	c.do("SET TimeZone = 'Europe/Oslo'; SET application_name = 'x'; CREATE TABLE later (a integer)")
	thrice("EXECUTE zoned", "3600")
	thrice("EXECUTE setting", "x")
	thrice("EXECUTE tables", "1")
	for range 3 {
		c.do("BEGIN")
		c.expect("EXECUTE clock", c.do("SELECT now()::text"))
		c.do("COMMIT")
	}
	c.do("DROP VIEW v")
	c.refuses("EXECUTE total", sqlerr.UndefinedTable)
}

func TestExplainShowsWrites(t *testing.T) {
	c := openTester(t, engine.Config{FilesDir: t.TempDir()})
	c.do("CREATE TABLE t WITH (bucket_by = 'a', buckets = 32) AS SELECT 1 AS a; COPY t TO 'in.csv'")
	for statement, parts := range map[string][]string{
		"INSERT INTO t VALUES (2), (3)":  {"Write insert into t", "32 buckets by a"},
		"UPDATE t SET a = 4 WHERE a = 1": {"Write update t", "where a = 1"},
		"DELETE FROM t":                  {"Write delete from t [row_id]"},
		"CREATE TABLE u AS SELECT 1":     {"Write insert into u"},
		"COPY t TO 'out.parquet'":        {"Write parquet to 'out.parquet'"},
		"COPY t FROM 'in.csv'":           {"Write insert into t", "Scan in.csv"},
	} {
		shown := c.do("EXPLAIN " + statement)
		for _, part := range parts {
			if !strings.Contains(shown, part) {
				t.Errorf("EXPLAIN %s lacks %q: %s", statement, part, shown)
			}
		}
	}
	c.expect("TABLE t", "1")
	c.refuses("TABLE u", sqlerr.UndefinedTable)
	c.refuses("TABLE out", sqlerr.UndefinedTable)
	c.do("EXPLAIN ANALYZE COPY t FROM 'in.csv'; EXPLAIN ANALYZE COPY t TO 'out.parquet'")
	c.expect("TABLE out", "1 1")
}

func TestRulesCanBeDisabled(t *testing.T) {
	c := openTester(t, engine.Config{})
	const query = "EXPLAIN SELECT count(*) FROM (SELECT * FROM generate_series(1, 9) g ORDER BY g) s"
	if strings.Contains(c.do(query), "Sort") {
		t.Error("a needless sort was kept")
	}
	if c.do("SET disabled_rules = drop_sorts, count_rows"); !strings.Contains(c.do(query), "Sort") {
		t.Error("the rule still ran")
	}
	c.refuses("SET disabled_rules = drop_sort", sqlerr.InvalidParameterValue)
}
