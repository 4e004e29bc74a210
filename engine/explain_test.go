package engine_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func (c tester) expectStages(sql string, want int) {
	c.t.Helper()
	var plan struct{ Stages []json.RawMessage }
	if err := json.Unmarshal([]byte(c.do("EXPLAIN (FORMAT JSON) "+sql)), &plan); err != nil ||
		len(plan.Stages) != want {
		c.t.Errorf("%s: got %d stages (%v), want %d", sql, len(plan.Stages), err, want)
	}
}

func TestJoinOfTablesBucketedAlikeIsOneStage(t *testing.T) {
	const join = "SELECT * FROM a JOIN b USING (k)"
	for _, dir := range []string{"", t.TempDir()} {
		c := openTester(t, engine.Config{DBDir: dir, Threads: 2})
		c.do(`SET adaptive = off; SET broadcast_threshold = 0;
			CREATE TABLE plain AS SELECT k, -k AS v FROM generate_series(1, 20000) k;
			CREATE TABLE a WITH (bucket_by = 'k', buckets = 8) AS SELECT * FROM plain;
			CREATE TABLE b WITH (bucket_by = 'k', buckets = 8) AS SELECT k FROM plain`)
		c.expectStages(join, 1)
		c.expectStages("SELECT * FROM a JOIN plain USING (k)", 2)
		c.do("INSERT INTO b VALUES (0); UPDATE a SET k = 0 WHERE k = 7; CACHE TABLE b")
		c.expectStages(join, 1)
		c.expect("SELECT v FROM ("+join+") j WHERE k < 1", "-7")
	}
}

func TestExplainRunsOnlyWithAnalyze(t *testing.T) {
	c := openTester(t, engine.Config{})
	c.do("CREATE TABLE t AS SELECT 1 AS n")
	for _, change := range []string{"INSERT INTO t VALUES (2)", "UPDATE t SET n = n * 10", "DELETE FROM t WHERE n = 10",
		"CREATE TABLE u AS SELECT * FROM t"} {
		before := c.do("SELECT * FROM t")
		if plan := c.do("EXPLAIN " + change); !strings.Contains(plan, "ResultStage") {
			t.Errorf("%s: got %s", change, plan)
		}
		c.expect("SELECT * FROM t", before)
		c.refuses("BEGIN READ ONLY; EXPLAIN ANALYZE "+change, sqlerr.ReadOnlySQLTransaction)
		c.do("ROLLBACK; EXPLAIN ANALYZE " + change)
	}
	c.expect("SELECT * FROM u", "20")
}

func TestExplainOptions(t *testing.T) {
	c := openTester(t, engine.Config{})
	for options, want := range map[string]string{
		"FORMAT DOT": "digraph", "ANALYZE, FORMAT MERMAID": "flowchart", "ANALYZE false, COSTS off": "Stage 0",
	} {
		if got := c.do("EXPLAIN (" + options + ") SELECT 1"); !strings.HasPrefix(got, want) {
			t.Errorf("%s: got %s", options, got)
		}
	}
	for options, want := range map[string]int{
		"ANALYZE, BUFFERS, TIMING off": 2, "ANALYZE, VERBOSE false, COSTS off, TIMING": 0,
	} {
		result := c.begin(t.Context(), "EXPLAIN ("+options+") SELECT 1")
		if result.Close(); len(result.Notices) != want {
			t.Errorf("%s: got the warnings %v, want %d", options, result.Notices, want)
		}
	}
	c.refuses("EXPLAIN (FORMAT XML) SELECT 1", sqlerr.FeatureNotSupported)
	c.refuses("EXPLAIN (LINEAGE, FORMAT JSON) SELECT 1", sqlerr.FeatureNotSupported)
	c.refuses("EXPLAIN (ANALYZE perhaps) SELECT 1", sqlerr.SyntaxError)
	c.refuses("EXPLAIN (COLOUR) SELECT 1", sqlerr.SyntaxError)
}

func TestExplainShowsStepsAndChecks(t *testing.T) {
	const state = "SELECT * FROM p UNION ALL SELECT *, 0 FROM c ORDER BY 1, 2"
	for sql, parts := range map[string][]string{
		"INSERT INTO c VALUES (2)":                                     {"insert into c", "Then check c_k_fkey"},
		"INSERT INTO p VALUES (1), (3) ON CONFLICT DO NOTHING":         {"Then check p_pkey"},
		"INSERT INTO p VALUES (1) ON CONFLICT (k) DO UPDATE SET n = 5": {"insert into p", "Then check p_pkey"},
		"UPDATE p SET k = k + 10 RETURNING *":                          {"update p", "Then follow c_k_fkey"},
		"DELETE FROM p WHERE k = 1":                                    {"delete from p", "Then follow c_k_fkey"},
		"MERGE INTO p USING c ON p.k = c.k WHEN MATCHED THEN DELETE":   {"merge into p"},
		"WITH d AS (DELETE FROM c RETURNING k) SELECT * FROM d":        {"First delete from c", "the statement itself"},
		"DELETE FROM p WHERE k = (SELECT k FROM c LIMIT 1 FOR UPDATE)": {"Keep locked rows"},
	} {
		c := openTester(t, engine.Config{})
		c.do(`CREATE TABLE p (k int PRIMARY KEY, n serial); INSERT INTO p VALUES (1), (2);
			CREATE TABLE c (k int REFERENCES p ON DELETE CASCADE ON UPDATE CASCADE); INSERT INTO c VALUES (1)`)
		before := c.do(state)
		after := c.do("BEGIN; " + sql + "; " + state)
		c.do("ROLLBACK; SELECT setval('p_n_seq', 2)")
		for _, format := range []string{"JSON", "DOT", "MERMAID", "HTML"} {
			c.do("EXPLAIN (FORMAT " + format + ") " + sql)
		}
		for _, step := range [][2]string{{"EXPLAIN ", before}, {"EXPLAIN ANALYZE ", after}} {
			plan := c.do(step[0] + sql)
			for _, part := range parts {
				if !strings.Contains(plan, part) {
					t.Errorf("%s%s lacks %q: %s", step[0], sql, part, plan)
				}
			}
			c.expect(state, step[1])
		}
		c.refuses("EXPLAIN ANALYZE INSERT INTO c VALUES (99)", sqlerr.ForeignKeyViolation)
	}
}
