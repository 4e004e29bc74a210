package engine_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const (
	smallLimit = 2 << 20
	wideRows   = `CREATE VIEW wide AS SELECT n, n % 2 AS half, nullif(n * 7919 % 10007, 5) AS k, repeat('x',
		n % 50) || n * 31 % 40000 AS s
		FROM generate_series(1, 50000) n`
)

var spilledBytes = regexp.MustCompile(`spill [1-9]`)

func (c tester) holdsNothing() {
	c.t.Helper()
	if used, files := c.db.Scheduler().Memory().Used(), spill.OpenFiles(); used != 0 || files != 0 {
		c.t.Errorf("%d bytes and %d spill files are still held", used, files)
	}
}

func TestSpillingChangesNoAnswer(t *testing.T) {
	roomy := openTester(t, engine.Config{Threads: 2})
	tight := openTester(t, engine.Config{Threads: 2, MemoryLimit: smallLimit, Testing: engine.Testing{BatchRows: 256}})
	for _, c := range []tester{roomy, tight} {
		c.do(wideRows + "; SET shuffle_partitions = 2")
	}
	const giant = "(SELECT n, s, 1 AS one FROM wide) b"
	for _, query := range []string{
		"SELECT n, s FROM wide ORDER BY k DESC",
		"SELECT n, s FROM wide ORDER BY s, n LIMIT 700 OFFSET 40000",
		"SELECT s, count(*), sum(n) FROM wide GROUP BY s ORDER BY s",
		"SELECT k, string_agg(s, ',' ORDER BY n), median(n) FROM wide GROUP BY k ORDER BY k",
		"SELECT s, rank() OVER w, sum(n) OVER w, lag(s, 3000) OVER w FROM wide WINDOW w AS (PARTITION BY half ORDER " +
			"BY k) ORDER BY n",
		`SELECT half, median(k), mode() WITHIN GROUP (ORDER BY k % 100 DESC), percentile_disc(ARRAY[1, 0.3,
			NULL]) WITHIN GROUP (ORDER BY s),
			median(DISTINCT k), count(DISTINCT s ORDER BY s) FROM wide GROUP BY ROLLUP (half) ORDER BY half`,
		"SELECT count(DISTINCT s), sum(DISTINCT n) FROM wide",
		"SELECT half, count(DISTINCT s), count(DISTINCT k) FROM wide GROUP BY half ORDER BY half",
		"SELECT count(*), count(a.s), sum(length(b.s)) FROM wide a FULL JOIN wide b ON a.n = b.k",
		"SELECT /*+ BROADCAST(b) */ count(*), max(b.s) FROM wide a LEFT JOIN wide b ON a.s = b.s",
		"SELECT count(*), count(found), count(*) FILTER (WHERE found) FROM (SELECT n IN (SELECT k FROM wide) AS " +
			"found FROM wide) t",
		"SELECT /*+ SHUFFLE_HASH(b) */ count(*), count(g), max(s) FROM generate_series(0, 9) g FULL JOIN " + giant +
			" ON g % 3 = one AND n % 20000 = g",
		"SELECT g, (SELECT s FROM wide WHERE n + g = 40000 * g) FROM generate_series(0, 2) g ORDER BY g",
		"SELECT g FROM generate_series(49998, 50002) g WHERE NOT EXISTS (SELECT FROM wide WHERE n > g AND s > " +
			"g::text) ORDER BY g",
	} {
		if tight.do(query) != roomy.do(query) {
			t.Errorf("the answers differ: %s", query)
		}
		if !spilledBytes.MatchString(tight.do("EXPLAIN ANALYZE " + query)) {
			t.Errorf("nothing spilled: %s", query)
		}
		tight.holdsNothing()
	}
}

func TestWideRowsKeepWithinTheLimit(t *testing.T) {
	dir := t.TempDir()
	roomy := openTester(t, engine.Config{Threads: 2, FilesDir: dir})
	roomy.do("COPY (SELECT n, repeat(md5(n::text), 250) AS s FROM generate_series(1, 2500) n) TO 'p.parquet'; COPY p " +
		"TO 'c.csv' (HEADER)")
	tight := openTester(t, engine.Config{Threads: 2, FilesDir: dir, MemoryLimit: 8 * smallLimit})
	const join = "SELECT a.s < b.s FROM p a JOIN %s b ON a.n = b.n + 1 ORDER BY a.n"
	for _, query := range []string{
		"SELECT s FROM p ORDER BY n % 7, n", "SELECT lag(s) OVER (ORDER BY n % 7, n) FROM c ORDER BY n",
		fmt.Sprintf(join, "p"),
	} {
		if tight.do(query) != roomy.do(query) {
			t.Errorf("the answers differ: %s", query)
		}
	}
	if plan := tight.do("EXPLAIN " + fmt.Sprintf(join, "p")); strings.Contains(plan, "Broadcast") {
		t.Errorf("few rows are broadcast, although they are wide:\n%s", plan)
	}
	// No statistics tell of computed strings.
	computed := fmt.Sprintf(join, "(SELECT n, repeat(n::text, 900) AS s FROM generate_series(1, 500) n OFFSET 1)")
	if plan := tight.do("EXPLAIN ANALYZE " + computed); !strings.Contains(plan, "real sizes chose a partitioned join") {
		t.Errorf("a broadcast stays one, although it has proved too large:\n%s", plan)
	}
	tight.holdsNothing()
}

func TestWhatCannotSpillIsNamed(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2, MemoryLimit: smallLimit})
	c.do(wideRows)
	if _, err := c.try("SELECT string_agg(s, s) FROM wide"); codeOf(err) != sqlerr.OutOfMemory ||
		!strings.Contains(err.Error(), "Aggregate") {
		t.Errorf("got %v", err)
	}
	c.holdsNothing()
}

func TestLargeValuesCountAgainstTheLimit(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2, MemoryLimit: 8 * smallLimit})
	for _, query := range []string{
		"SELECT length(repeat('x', 900000000))",
		"SELECT length(replace(repeat('x', 20000), 'x', repeat('y', n))) FROM generate_series(20000, 20001) n",
		"SELECT max(length(lpad(n::text, 100000))) FROM generate_series(1, 1000) n",
	} {
		c.refuses(query, sqlerr.OutOfMemory)
	}
	c.expect("SELECT length(concat(s, '-', s)) FROM (SELECT lpad('', n, 'ab') AS s FROM generate_series(1100000, "+
		"1100000) n) t", "2200001")
	c.holdsNothing()
}

func TestSpillFilesGoWithACancelledQuery(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2, Testing: engine.Testing{ForceSpills: true}})
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	c.do(wideRows)
	result := c.begin(ctx, "SELECT * FROM wide ORDER BY s")
	if _, err := result.Next(); err != nil || spill.OpenFiles() == 0 {
		t.Fatalf("%d spill files, error %v", spill.OpenFiles(), err)
	}
	cancel()
	result.Close()
	c.holdsNothing()
}

func TestUnwritableSpillFailsOnlyItsQuery(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2, MemoryLimit: smallLimit})
	t.Setenv("TMPDIR", filepath.Join(t.TempDir(), "absent"))
	c.do(wideRows)
	c.refuses("SELECT * FROM wide ORDER BY s", sqlerr.IOError)
	c.expect("SELECT count(*) FROM wide", "50000")
	c.holdsNothing()
}

// A result task fails once at each point in turn, before and after its first rows have been sent.
func TestRetryAfterSpillingNeverRepeatsOrLosesRows(t *testing.T) {
	for query, mayRefuse := range map[string]bool{
		"SELECT n FROM generate_series(1, 300) n ORDER BY n % 7":             false,
		"SELECT n % 200, count(*) FROM generate_series(1, 300) n GROUP BY 1": true,
	} {
		var after int
		c := openTester(t, engine.Config{Threads: 1, Testing: engine.Testing{
			BatchRows: 16, ForceSpills: true,
			Faults: func(stage *fragment.Stage, _, attempt int) fragment.Fault {
				return fragment.Fault{Fail: after > 0 && stage.Output == nil && attempt == 0, After: after}
			},
		}})
		c.do("SET shuffle_partitions = 1")
		want := c.do(query)
		for after = 1; after < 200; after += 3 {
			if got, err := c.try(query); err == nil && got != want ||
				err != nil && (!mayRefuse || codeOf(err) != sqlerr.IOError) {
				t.Fatalf("%s, failing after %d: got %q, %v", query, after, got, err)
			}
		}
		c.holdsNothing()
	}
}

func TestQueriesShareTheLimit(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2, MemoryLimit: 4 * smallLimit, Testing: engine.Testing{BatchRows: 256}})
	c.do(wideRows)
	const query = `SELECT count(*), sum(r) FROM (SELECT rank() OVER (ORDER BY a.s) AS r
		FROM wide a JOIN wide b ON a.n = b.n AND a.s = b.s GROUP BY a.s) t`
	want := c.do(query)
	var clients sync.WaitGroup
	for range 8 {
		session := c.another()
		clients.Go(func() {
			if got, err := session.try(query); got != want || err != nil {
				t.Errorf("got %q, %v, want %q", got, err, want)
			}
		})
	}
	clients.Wait()
	c.holdsNothing()
}

// Each result is left unread while its tasks hold a join's table, and together those are several times the limit.
func TestUnreadResultsGiveWay(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2, MemoryLimit: 4 * smallLimit, Testing: engine.Testing{BatchRows: 256}})
	c.do(wideRows)
	const query = "SELECT /*+ BROADCAST(b) */ a.s, b.s FROM wide a JOIN (SELECT * FROM wide WHERE n <= 10000) b ON " +
		"a.n % 10000 + 1 = b.n"
	results, rows := make([]*engine.Result, 16), make([]int, 16)
	for i := range results {
		results[i] = c.another().begin(t.Context(), query)
		first, err := results[i].Next()
		if err != nil {
			t.Fatal(i, err)
		}
		rows[i] = first.Len
	}
	c.expect("SELECT count(DISTINCT s) FROM wide", "40000")
	for i, result := range results {
		batch, err := result.Next()
		for ; err == nil; batch, err = result.Next() {
			rows[i] += batch.Len
		}
		if result.Close(); !errors.Is(err, io.EOF) || rows[i] != 50000 {
			t.Errorf("result %d has %d rows, %v", i, rows[i], err)
		}
	}
	c.holdsNothing()
}

func TestCachedTablesGiveWay(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2, MemoryLimit: 5 * smallLimit})
	c.do(wideRows + "; CREATE TABLE t AS SELECT n FROM generate_series(1, 300000) n; CACHE TABLE t")
	account := c.db.Scheduler().Memory()
	cached := account.Cached()
	c.do("SELECT length(string_agg(s, '')) FROM wide")
	if account.Cached() >= cached {
		t.Errorf("%d bytes were cached, and now %d", cached, account.Cached())
	}
	c.expect("SELECT count(*), max(n) FROM t WHERE n > 100000", "200000|300000")
}

func TestWideWorkFitsTheLimit(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2, MemoryLimit: 8 * smallLimit, DBDir: t.TempDir()})
	list := func(n int, item func(i int) string) string {
		items := make([]string, n)
		for i := range items {
			items[i] = item(i)
		}
		return strings.Join(items, ", ")
	}
	keys := list(8, func(i int) string { return fmt.Sprintf("g %% %d", i+2) })
	c.expect("SELECT max(n) FROM (SELECT count(*) n FROM generate_series(1, 2000) g GROUP BY CUBE("+keys+")) s", "2000")
	sums := list(500, func(i int) string { return fmt.Sprintf("sum(CASE WHEN g %% 500 = %d THEN 1 END) c%d", i, i) })
	c.do("CREATE TABLE sums AS SELECT " + sums + " FROM generate_series(1, 10000) g")
	c.expect("SELECT c0, c499 FROM sums", "20|20")
	columns := list(200, func(i int) string { return fmt.Sprintf("g::bigint * %d c%d", i+1, i) })
	c.do("CREATE TABLE wide AS SELECT " + columns +
		" FROM generate_series(1, 20000) g; UPDATE wide SET c1 = 0 WHERE c0 = 5")
	c.expect("SELECT count(*), min(c1) FROM wide", "20000|0")
	c.refuses("SELECT max(length(repeat('x', 100000 + g))) FROM generate_series(1, 2000) g", sqlerr.OutOfMemory)
	c.refuses("SELECT jsonb_pretty((repeat('[', 5000) || repeat(']', 5000))::jsonb)", sqlerr.OutOfMemory)
}
