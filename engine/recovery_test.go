package engine_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment/faults"
	"github.com/stagecut/stagecut/storage/catalog/folder"
)

// In facts one key has half of the rows. Both tables have NULL keys, and keys that the other lacks.
const recoveryTables = `
	CREATE TABLE facts AS SELECT /*+ REPARTITION(4) */ n AS id,
		CASE WHEN n % 2 = 0 THEN 5 WHEN n % 50 <> 1 THEN n % 97 END AS k,
	n * 7919 % 1009 AS v, 'the label of ' || n % 13 AS label
		FROM generate_series(1, 600) n;
	CREATE TABLE dims AS SELECT /*+ REPARTITION(3) */ nullif(n * 5 % 130, 0) AS k, n % 4 AS kind FROM generate_series(1,
		40) n;
	CREATE TABLE cached AS SELECT /*+ REPARTITION(5) */ * FROM facts;
	CACHE TABLE cached`

// Each query has two columns, a and b. Those that end in ORDER BY have only one right order.
var recoveryQueries = map[string]string{
	"inner join": "SELECT id a, kind b FROM facts JOIN dims USING (k)",
	"left join":  "SELECT id a, kind b FROM facts LEFT JOIN dims USING (k)",
	"right join": "SELECT id a, kind b FROM facts f RIGHT JOIN dims d ON f.k = d.k AND v > 500",
	"full join":  "SELECT id a, kind b FROM facts FULL JOIN dims USING (k)",
	"semi join":  "SELECT id a, v b FROM facts f WHERE EXISTS (SELECT FROM dims d WHERE d.k = f.k)",
	"anti join":  "SELECT k a, kind b FROM dims d WHERE NOT EXISTS (SELECT FROM facts f WHERE d.k = f.k)",
	"not in":     "SELECT id a, v b FROM facts WHERE k NOT IN (SELECT k FROM dims WHERE k > 0)",
	"mark join":  "SELECT id a, k IN (SELECT k FROM dims) b FROM facts",
	"scalar": "SELECT id a, (SELECT max(kind) FROM dims d WHERE d.k = f.k) b FROM facts f WHERE v > (SELECT " +
		"avg(v) FROM facts)",
	"keyless": "SELECT id a, kind b FROM facts f JOIN dims d ON f.v < d.k - 100",
	"key filter": "SELECT k a, total b FROM (SELECT k, sum(v) total FROM facts GROUP BY k) f JOIN dims USING (k) " +
		"WHERE kind = 1",
	"aggregate": "SELECT label a, sum(v) + count(DISTINCT k) b FROM facts GROUP BY ROLLUP (label)",
	"set": "SELECT k a, 0 b FROM facts EXCEPT ALL SELECT k, 0 FROM dims UNION ALL SELECT DISTINCT k, 1 FROM " +
		"cached",
	"sort":   "SELECT v a, id b FROM facts ORDER BY a DESC, b",
	"top-n":  "SELECT a, b FROM (SELECT v a, id b FROM facts ORDER BY v, id LIMIT 30 OFFSET 5) t ORDER BY b",
	"window": "SELECT id a, sum(v) OVER (PARTITION BY k ORDER BY id) + rank() OVER (ORDER BY v) b FROM facts",
	"dealt": "SELECT /*+ REPARTITION(3) */ * FROM (SELECT /*+ REPARTITION(7) */ id a, kind b FROM facts JOIN " +
		"dims USING (k)) t",
	"shared CTE": "WITH c AS (SELECT k, sum(v) s FROM facts GROUP BY k) SELECT x.k a, y.s b FROM c x JOIN c y ON x.k " +
		"= y.k + 1",
	"random CTE": "WITH c AS (SELECT id, random() r FROM facts) SELECT id a, x.r = y.r b FROM c x JOIN c y USING (id)",
	"recursion": "WITH RECURSIVE r (a) AS (SELECT 5 UNION SELECT v % 20 FROM r JOIN facts ON k = a) SELECT a, 0 b " +
		"FROM r",
	"cache": "SELECT x.id a, y.label b FROM cached x JOIN cached y ON x.v = y.id",
}

func (c tester) rowsOf(query string) []string {
	c.t.Helper()
	rows := strings.Fields(strings.ReplaceAll(c.do(query), "the label of ", "#"))
	if !strings.Contains(query[strings.LastIndex(query, ")")+1:], "ORDER BY") {
		slices.Sort(rows)
	}
	return rows
}

func TestRandomFaultsChangeNoRows(t *testing.T) {
	const seeds = 8
	reference := openTester(t, engine.Config{Threads: 1})
	reference.do(recoveryTables)
	reference.find(reference.analyze(recoveryQueries["key filter"]), "KeyFilter")
	reference.find(reference.analyze(recoveryQueries["cache"]), "CachedScan")
	for name, query := range recoveryQueries {
		want := reference.rowsOf(query)
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			for _, adaptive := range []string{"on", "off"} {
				var retried, recomputed int
				for seed := range uint64(seeds) {
					for _, stage := range runWithFaults(t, seed, adaptive, query, want) {
						retried, recomputed = retried+stage.Retried, recomputed+stage.Recomputed
					}
				}
				t.Logf("adaptive %s: %d tasks were retried and %d recomputed", adaptive, retried, recomputed)
				// A recursion's rounds are jobs of their own, which EXPLAIN does not show.
				if name != "recursion" && (retried == 0 || recomputed == 0) {
					t.Error("the faults did not strike")
				}
			}
		})
	}
}

type diskWithoutSync struct{ folder.OS }

func (diskWithoutSync) Sync(string) error { return nil }

// runWithFaults checks a query's rows as they stream and as they are inserted, and returns the stages of the INSERT.
func runWithFaults(t *testing.T, seed uint64, adaptive, query string, want []string) stages {
	config := engine.Config{
		Threads: 1 + int(seed%3), Testing: engine.Testing{BatchRows: 8, Faults: faults.Random(seed, 0.3)},
	}
	if seed%8 >= 5 {
		config.DBDir, config.Testing.Disk = t.TempDir(), diskWithoutSync{}
	}
	c := openTester(t, config)
	c.do(recoveryTables)
	c.do(fmt.Sprintf("SET adaptive = %s; SET shuffle_partitions = 5; SET broadcast_threshold = %d", adaptive,
		[]int{0, 200, 1 << 20, 0}[seed%4]))
	if got := c.rowsOf(query); len(got) == 0 || !slices.Equal(got, want) {
		t.Errorf("seed %d, adaptive %s:\ngot  %v\nwant %v", seed, adaptive, got, want)
	}
	c.do("CREATE TABLE kept AS SELECT * FROM (" + query + ") q LIMIT 0")
	inserted := c.analyze("INSERT INTO kept " + query)
	if got := c.rowsOf("SELECT * FROM kept"); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Errorf("seed %d, adaptive %s: inserted\n     %v\nwant %v", seed, adaptive, got, want)
	}
	c.shut()
	if used := c.db.Scheduler().Memory().Used(); used != 0 {
		t.Errorf("seed %d, adaptive %s: %d bytes are still reserved", seed, adaptive, used)
	}
	return inserted
}
