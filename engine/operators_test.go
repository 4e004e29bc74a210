package engine_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

const spans = `CREATE VIEW spans AS SELECT n, n % 5 AS k, 10 * n AS low, 10 * n + 14 AS high, ARRAY[n, -n] AS list,
	lpad(n::text, 60) AS s FROM generate_series(1, 30000) n`

// specialized has a query over spans for each operator that serves one shape of query, with its words in EXPLAIN.
var specialized = []struct{ shown, query, want string }{
	// Each of 1 to 30000 but the first nine lies in one span, and from 20 on half of them lie in a second.
	{"RangeJoin", "SELECT count(*), count(b.s), min(a.s)::int FROM spans a LEFT JOIN spans b " +
		"ON a.n BETWEEN b.low AND b.high", "44991|44982|1"},
	{"an OR of equalities", "SELECT count(*), max(b.s)::int, max(a.s)::int FROM spans a JOIN spans b " +
		"ON a.n = b.low OR a.n = b.high", "5998|3000|30000"},
	{"an array's elements", "SELECT count(*), max(b.s)::int, max(a.s)::int FROM spans a JOIN spans b " +
		"ON -a.low = ANY(b.list)", "3000|30000|3000"},
	{"RangeJoin first", "SELECT count(s), sum(s::int) FROM (SELECT (SELECT s FROM spans b WHERE b.low <= a.n " +
		"ORDER BY b.low DESC LIMIT 1) FROM spans a) t", "29991|44988000"},
	{"HashJoin first", "SELECT count(s), sum(s::int) FROM (SELECT (SELECT s FROM spans b WHERE b.k = a.k " +
		"AND b.n < a.n ORDER BY b.n DESC LIMIT 1) FROM spans a) t", "29995|449865010"},
	{"Percentiles", "SELECT percentile_disc(ARRAY[0.1, 0.9]) WITHIN GROUP (ORDER BY low), median(n), max(s)::int " +
		"FROM spans", "{30000,270000}|15000.5|30000"},
	{"stretches", "SELECT sum(near), sum(before::int), max(running) FROM (SELECT lag(s) OVER w AS before, " +
		"sum(n) OVER (w ROWS 1 PRECEDING) AS near, sum(n) OVER w AS running FROM spans WINDOW w AS (ORDER BY n)) t",
		"900000000|449985000|450015000"},
	{"PartialTop", "SELECT count(*), sum(n) FROM (SELECT n, rank() OVER (PARTITION BY k ORDER BY s) AS place " +
		"FROM spans) t WHERE place <= 2", "10|55"},
}

func TestSpecializedOperatorsSpill(t *testing.T) {
	roomy := openTester(t, engine.Config{Threads: 2, Testing: engine.Testing{BatchRows: 256}})
	tight := openTester(t, engine.Config{Threads: 2, MemoryLimit: smallLimit, Testing: engine.Testing{BatchRows: 256}})
	for _, c := range []tester{roomy, tight} {
		c.do(spans + "; SET shuffle_partitions = 2")
	}
	for _, test := range specialized {
		roomy.expect(test.query, test.want)
		tight.expect(test.query, test.want)
		if plan := tight.do("EXPLAIN ANALYZE " + test.query); !strings.Contains(plan, test.shown) ||
			!spilledBytes.MatchString(plan) {
			t.Errorf("no %q, or nothing spilled: %s", test.shown, plan)
		}
		roomy.holdsNothing()
		tight.holdsNothing()
	}
}

// Each query is cancelled as the second task of each of its stages starts, or the only one.
func TestSpecializedOperatorsFreeAllWhenCancelled(t *testing.T) {
	for _, limit := range []int64{0, smallLimit} {
		var atStart atomic.Pointer[func(*fragment.Stage, int)]
		c := openTester(t, engine.Config{Threads: 2, MemoryLimit: limit, Testing: engine.Testing{
			BatchRows: 256,
			Faults: func(stage *fragment.Stage, partition, _ int) fragment.Fault {
				(*atStart.Load())(stage, partition)
				return fragment.Fault{}
			},
		}})
		atStart.Store(new(func(*fragment.Stage, int) {}))
		c.do(spans + "; SET shuffle_partitions = 2; SET adaptive = off")
		for _, test := range specialized {
			for _, planned := range c.analyze(test.query) {
				ctx, cancel := context.WithCancel(t.Context())
				atStart.Store(new(func(stage *fragment.Stage, partition int) {
					if stage.ID == planned.ID && partition == min(1, planned.Partitions-1) {
						cancel()
					}
				}))
				if _, err := slt.Execute(ctx, c.Session, test.query); codeOf(err) != sqlerr.QueryCanceled {
					t.Errorf("%s, cancelled in stage %d: got %v", test.shown, planned.ID, err)
				}
				cancel()
				c.holdsNothing()
			}
		}
	}
}

// These joins would look at billions of pairs, and give no row meanwhile.
func TestSearchingJoinsNoticeATimeout(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2})
	c.do("CREATE TABLE t AS SELECT n, n % 2 AS k, ARRAY[n % 2] AS list FROM generate_series(1, 150000) n")
	c.do("SET statement_timeout = 150")
	const never = " AND a.n + b.n < 0"
	for _, query := range []string{
		"SELECT count(*) FROM t a JOIN t b ON a.n < b.n" + never,
		"SELECT count(*) FROM t a JOIN t b ON (a.k = b.k OR a.n = b.n)" + never,
		"SELECT count(*) FROM t a JOIN t b ON a.k = ANY(b.list)" + never,
		"SELECT count((SELECT n FROM t b WHERE b.n < a.n" + never + " ORDER BY n DESC LIMIT 1)) FROM t a",
	} {
		start := time.Now()
		if c.refuses(query, sqlerr.QueryCanceled); time.Since(start) > 5*time.Second {
			t.Errorf("%s ran for %v", query, time.Since(start))
		}
	}
	c.do("RESET statement_timeout; DROP TABLE t")
	c.holdsNothing()
}

func TestSkewedOuterJoinIsSplit(t *testing.T) {
	// Half of facts has one key. Each table has keys that the other lacks, some of them in that key's partition.
	const tables = `SET broadcast_threshold = 0;
		CREATE TABLE keys AS SELECT n AS k, n AS w FROM generate_series(0, 3999) n;
		CREATE TABLE facts AS SELECT /*+ REPARTITION(8) */ n AS v,
			CASE n %% 2 WHEN 0 THEN %s ELSE 2000 + n / 2 %% 4000 END AS k FROM generate_series(1, 40000) n`
	for key, want := range map[string][2]string{
		"0":    {"41999|40000|31999", "31999|30000|31999"},
		"-1":   {"42000|40000|12000", "12000|10000|12000"},
		"NULL": {"42000|40000|12000", "12000|10000|12000"},
	} {
		for _, spills := range []bool{false, true} {
			c := openTester(t, engine.Config{Threads: 2, Testing: engine.Testing{BatchRows: 64, ForceSpills: spills}})
			c.do(fmt.Sprintf(tables, key))
			for from, want := range map[string]string{
				"facts FULL JOIN keys": want[0], "keys FULL JOIN facts": want[0], "keys LEFT JOIN facts": want[1],
			} {
				query := "SELECT count(*), count(v), count(w) FROM " + from + " USING (k)"
				c.expect(query, want)
				// A key filter spares a LEFT JOIN the rows that match nothing.
				if key != "0" && strings.Contains(from, "LEFT") {
					continue
				}
				if _, stage := c.find(c.analyze(query), "HashJoin"); stage.Partitions <= 16 {
					t.Errorf("%s with the key %s runs in %d tasks", from, key, stage.Partitions)
				}
			}
		}
	}
}

func TestTotalsByAJoinAreThoseOfTheWindow(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2, FilesDir: t.TempDir()})
	c.do("COPY (SELECT n, nullif(n % 3, 0) AS k, n % 2 AS j FROM generate_series(1, 30000) n) TO 't.parquet'")
	for _, test := range []struct {
		call, want string
		joins      bool
	}{
		{"sum(n) OVER (PARTITION BY k)", "149995000 150005000 150015000", true},
		{"count(*) FILTER (WHERE n < 3) OVER (PARTITION BY k, j)", "1 1 0", true},
		{"avg(n) OVER ()", "15000.500000000000 15000.500000000000 15000.500000000000", true},
		{"max(n) OVER (PARTITION BY j RANGE UNBOUNDED PRECEDING)", "29999 30000 29999", true},
		{"count(*) OVER (PARTITION BY k ORDER BY n)", "1 1 1", false},
		{"count(*) OVER (PARTITION BY k RANGE UNBOUNDED PRECEDING EXCLUDE CURRENT ROW)", "9999 9999 9999", false},
		{"max(k) OVER (PARTITION BY k ROWS UNBOUNDED PRECEDING)", "1 2 NULL", false},
	} {
		query := "SELECT x FROM (SELECT n, " + test.call + " AS x FROM t) w WHERE n <= 3 ORDER BY n"
		c.expect("SET disabled_rules = join_totals; "+query, test.want)
		c.expect("RESET disabled_rules; "+query, test.want)
		if plan := c.do("EXPLAIN " + query); strings.Contains(plan, "Window") == test.joins {
			t.Errorf("%s is planned as %s", test.call, plan)
		}
	}
}
