package advise_test

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const tables = `
CREATE TABLE sales AS SELECT i AS id, i * 7919 % 40000 AS customer, DATE '2024-01-01' + i * 31 % 700 AS day,
  'item ' || i % 100 AS item, i % 997 AS amount FROM generate_series(1, 160000) i;
CREATE TABLE customers AS SELECT i AS id, 'Customer number ' || i AS name, i::text AS code
  FROM generate_series(0, 39999) i;
SET broadcast_threshold = 0;`

const joined = `SELECT sum(amount), max(name) FROM sales s JOIN customers c ON c.id = s.customer`

func TestBuckets(t *testing.T) {
	for name, test := range map[string]struct {
		first string
		promise
	}{
		"both sides":  {"", promise{query: joined, why: "Bucket sales by customer and customers by id", fewerCuts: 2}},
		"a broadcast": {"RESET broadcast_threshold", promise{query: joined, why: "Bucket sales", fewerCuts: 1}},
		"the other side": {
			"ALTER TABLE sales SET (bucket_by = 'customer', buckets = 5)",
			promise{query: joined, why: "Bucket customers by id, and the Exchange of", fewerCuts: 1},
		},
		"unlike counts": {
			`ALTER TABLE sales SET (bucket_by = 'customer', buckets = 5);
			ALTER TABLE customers SET (bucket_by = 'id', buckets = 3)`,
			promise{query: joined, why: "Bucket customers by id", fewerCuts: 1},
		},
		"groups": {"", promise{
			query: "SELECT customer, sum(amount) FROM sales GROUP BY 1", why: "Bucket sales by customer", fewerCuts: 1,
		}},
		"a window in a view": {
			"CREATE VIEW ranked AS SELECT id, rank() OVER (PARTITION BY customer, item ORDER BY id) FROM sales",
			promise{query: "SELECT * FROM ranked", why: "Bucket sales by customer,", fewerCuts: 1},
		},
		"a self-join": {"", promise{
			query: "SELECT sum(a.amount - b.id) FROM sales a JOIN sales b USING (customer)",
			why:   "Bucket sales by customer,", fewerCuts: 2,
		}},
		"a cast": {
			`ALTER TABLE sales SET (bucket_by = 'customer', buckets = 8);
			ALTER TABLE customers SET (bucket_by = 'code', buckets = 8)`,
			promise{
				query: "SELECT sum(amount), max(name) FROM sales s JOIN customers c ON c.code = s.customer::text",
				why:   "customer::text stops buckets", fewerCuts: 1,
			},
		},
		"a JSON key": {"CREATE TABLE docs AS SELECT id, jsonb_build_object('k', customer) AS j FROM sales", promise{
			query: "SELECT id, rank() OVER (PARTITION BY j ->> 'k' ORDER BY id) FROM docs", why: "stops buckets",
			fewerCuts: 1, needsRun: true,
		}},
		"the target of a change": {"", promise{
			query: "UPDATE sales SET amount = c.id FROM customers c WHERE c.id = customer",
			why:   "Bucket sales by customer and customers by id", fewerCuts: 2,
		}},
		"odd names": {`CREATE TABLE "A ""b'" AS SELECT id, customer AS "Who's" FROM sales`, promise{
			query: `SELECT "Who's" + 1, median(id) FROM "A ""b'" GROUP BY 1`, why: "stops buckets", fewerCuts: 1,
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := open(t, engine.Config{})
			c.run(tables + test.first)
			test.cost = explained.shuffled
			c.keeps(test.promise)
		})
	}
}

func TestSorts(t *testing.T) {
	inMemoryAndOnDisk(t, func(t *testing.T, c client) {
		c.run(tables)
		for _, p := range []promise{
			{query: "SELECT sum(amount) FROM sales WHERE day BETWEEN '2024-03-01' AND '2024-03-20'",
				why: "Sort sales by day"},
			{query: "SELECT count(*) FROM sales WHERE item LIKE 'item 33%'", why: "Sort sales by item"},
			{query: "SELECT sum(id) FROM sales WHERE customer % 50 = 7", why: "customer % 50 stops the scan"},
		} {
			p.cost = scanned(16)
			c.keeps(p)
		}
	})
}

func TestSortsAgain(t *testing.T) {
	c := open(t, engine.Config{})
	c.run("CREATE TABLE log (id int, k int) WITH (sort_by = 'k')")
	for range 30 {
		c.run("INSERT INTO log SELECT i, i FROM generate_series(1, 2000) i")
	}
	c.keeps(promise{query: "SELECT sum(id) FROM log WHERE k = 500", why: "Sort log", cost: scanned(16), needsRun: true})
}

// Advice must not change what the query, or a later statement, means.
func TestHarmlessSQL(t *testing.T) {
	c := open(t, engine.Config{FilesDir: t.TempDir()})
	c.run(tables + `COPY sales TO 'lake' (FORMAT delta); COPY sales TO 'plain.parquet';
		COPY (SELECT id, amount AS "Amount" FROM sales) TO 'camel.parquet'`)
	c.run("CREATE VIEW seen AS SELECT * FROM plain; CREATE MATERIALIZED VIEW kept AS SELECT * FROM sales")
	for _, table := range []string{"lake", "camel", "public.plain", "seen"} {
		advice := c.find(c.explain("ADVISE", "SELECT id FROM "+table+" WHERE amount = 7"), "in place of the files")
		if c.run(advice.SQL); strings.Contains(advice.SQL, "search_path") {
			t.Errorf("a copy of %s would stand in for it: %s", table, advice.SQL)
		}
	}
	if advice := c.find(c.explain("ADVISE", "SELECT * FROM sales WHERE amount % 100 = 7"),
		"new column"); advice.SQL != "" {
		t.Errorf("%s would change the result", advice.SQL)
	}
	if advice := c.explain("ADVISE", "SELECT id FROM kept WHERE amount % 100 = 7").Advice; len(advice) > 0 {
		t.Errorf("a materialized view cannot take %+v", advice)
	}
	c.run("CREATE TEMP TABLE sales AS SELECT 1 AS id, 7 AS amount; SELECT id FROM sales WHERE amount = 7")
	if got := c.run("SELECT sql FROM stagecut_advice WHERE sql LIKE 'ALTER%'"); len(got) > 0 {
		t.Errorf("a query of a temporary table got %q", got)
	}
}

const skewed = `
CREATE TABLE visits AS SELECT i AS id, CASE WHEN i % 10 < 7 THEN 42 ELSE i % 5000 END AS page
  FROM generate_series(1, 100000) i;
CREATE TABLE pages AS SELECT i AS id, i % 7 AS kind FROM generate_series(0, 4999) i;
SET broadcast_threshold = 0;`

func TestSkew(t *testing.T) {
	c := open(t, engine.Config{})
	c.run(skewed)
	advice := c.find(c.explain("ADVISE, ANALYZE", "SELECT page, median(id) FROM visits GROUP BY 1"),
		"page = 42 holds about (6[7-9]|7[0-2])%.*filter")
	if advice.SQL != "" {
		t.Errorf("only another query can help, but got %s", advice.SQL)
	}
	c.keeps(promise{
		query: "SELECT sum(v.id * kind) FROM visits v JOIN pages p ON p.id = page", why: "page = 42 holds about",
		cost: explained.shuffled, fewerCuts: 1, needsRun: true,
	})
}

func TestSpills(t *testing.T) {
	for _, query := range []string{
		"SELECT max(n) FROM (SELECT md5(i::text), count(*) AS n FROM generate_series(1, 300000) i GROUP BY 1) g",
		"SELECT max(r) FROM (SELECT rank() OVER (ORDER BY md5(i::text)) AS r FROM generate_series(1, 200000) i) w",
	} {
		c := open(t, engine.Config{MemoryLimit: 8 << 20})
		c.keeps(promise{query: query, why: "would not spill", cost: explained.spilled, needsRun: true})
	}
}

func TestOnlySuperusersSetTheLimit(t *testing.T) {
	c := open(t, engine.Config{MemoryLimit: 8 << 20})
	if got := c.connect().run("SET GLOBAL memory_limit = '64MB'; SHOW memory_limit"); got[0] != "64MB" {
		t.Errorf("got %v", got)
	}
	if got := c.run("SET GLOBAL memory_limit TO DEFAULT; SHOW memory_limit"); got[0] != "8MB" {
		t.Errorf("got %v", got)
	}
	for _, value := range []string{"64", "0", "'much'", "'900TB'"} {
		c.fails("SET GLOBAL memory_limit = "+value, sqlerr.InvalidParameterValue)
	}
	c.fails("SET memory_limit = '64MB'", sqlerr.InvalidParameterValue)
	c.fails("SET GLOBAL adaptive = off", sqlerr.FeatureNotSupported)
	c.run("CREATE ROLE guest; SET ROLE guest")
	c.fails("SET GLOBAL memory_limit = '64MB'", sqlerr.InsufficientPrivilege)
}

func TestStaleStatistics(t *testing.T) {
	c := open(t, engine.Config{})
	c.run(`CREATE TABLE events AS SELECT i AS id, i AS kind, md5(i::text) AS body FROM generate_series(1, 1000) i;
		ANALYZE events; UPDATE events SET kind = 0;
		INSERT INTO events SELECT i, i % 2 * 1000000, md5(i::text) FROM generate_series(1, 200000) i;
		CREATE TABLE flags AS SELECT i * 41 AS id FROM generate_series(1, 4000) i;
		SET adaptive = off`)
	c.keeps(promise{
		query: "SELECT max(body) FROM events JOIN flags USING (id) WHERE kind = 1000000",
		why:   "gave 100,000 rows.*fresh statistics", cost: explained.shuffled, needsRun: true,
	})
}

func TestFiles(t *testing.T) {
	dir := t.TempDir()
	c := open(t, engine.Config{FilesDir: dir, DBDir: t.TempDir()})
	c.run(tables + `COPY sales TO 'sold.parquet'; COPY customers TO 'buyers.csv' (HEADER);
		COPY (SELECT id, amount, id % 200 AS part FROM sales) TO 'scattered' (FORMAT parquet, PARTITION_BY (part))`)
	c.keeps(promise{
		query: "SELECT sum(amount), max(name) FROM sold s JOIN buyers c ON c.id = s.customer",
		why:   "Bucket sold by customer and buyers by id.*stored copy", cost: explained.shuffled, fewerCuts: 2,
	})

	paths, _ := filepath.Glob(dir + "/scattered/*/*.parquet")
	var footers int64
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		footers += int64(binary.LittleEndian.Uint32(data[len(data)-8:]))
	}
	c.keeps(promise{query: "SELECT sum(amount) FROM scattered", why: "200 files", cost: func(explained) int64 {
		defer func() { footers = 0 }()
		return footers
	}})

	const byPath = "SELECT customer, median(amount) FROM %s GROUP BY 1"
	query := fmt.Sprintf(byPath, "read_parquet(ARRAY['sold.parquet', 'sold.parquet'], filename => true)")
	advice := c.find(c.explain("ADVISE", query), "in place of the files")
	c.run(advice.SQL)
	again := fmt.Sprintf(byPath, regexp.MustCompile(`Query (\S+) in`).FindStringSubmatch(advice.Why)[1])
	if !slices.Equal(c.run(again), c.run(query)) || len(c.explain("ADVISE", again).Stages) != 1 {
		t.Errorf("%s does not stand in for the files", advice.SQL)
	}
}

func TestNothingToGain(t *testing.T) {
	c := open(t, engine.Config{})
	c.run(tables + "RESET broadcast_threshold; CREATE TABLE few AS SELECT i AS id FROM generate_series(1, 100) i")
	for _, query := range []string{
		"SELECT 1", "SELECT count(*), sum(amount) FROM sales", "SELECT item, sum(amount) FROM sales GROUP BY 1",
		"SELECT sum(amount) FROM sales WHERE id < 100000", "SELECT * FROM sales ORDER BY amount, id LIMIT 3",
		"SELECT sum(s.id) FROM sales s JOIN few ON few.id = amount", "SELECT * FROM few a JOIN few b USING (id)",
		"SELECT id % 3, median(amount) FROM sales GROUP BY 1", "SELECT count(*) FROM pg_class",
		"WITH RECURSIVE r AS (SELECT 1 AS n UNION SELECT id + 1 FROM r JOIN few ON id = n) SELECT count(*) FROM r",
		"SELECT id FROM sales WHERE amount < 20 LIMIT 1",
		"SELECT count(*) FROM sales WHERE id <> 150000 AND 1000000 / (id - 150000) = 77",
		"INSERT INTO few SELECT id FROM few WHERE id < 0",
	} {
		for _, options := range []string{"ADVISE", "ADVISE, ANALYZE"} {
			if advice := c.explain(options, query).Advice; advice == nil || len(advice) > 0 {
				t.Errorf("%s: got %#v, want an empty list", query, advice)
			}
		}
	}
}

func TestWorkload(t *testing.T) {
	c := open(t, engine.Config{})
	c.run(tables + `CREATE ROLE ann; CREATE ROLE bob; GRANT SELECT ON sales, customers TO ann;
		CREATE VIEW seen AS SELECT customer, amount FROM sales; GRANT SELECT ON seen TO bob; SET ROLE ann`)
	const other = "SELECT max(day), min(code) FROM sales s JOIN customers c ON c.id = s.customer"
	want := 3*c.explain("ADVISE, ANALYZE", joined).Advice[0].SavesBytes +
		c.explain("ADVISE, ANALYZE", other).Advice[0].SavesBytes
	for _, query := range []string{joined, other, joined, joined} {
		c.run(query)
	}
	for i := range 600 {
		c.run(fmt.Sprint("SELECT id FROM customers WHERE id = -1 - ", i))
	}
	const view = "SELECT queries, runs, saves_bytes, rewrites_bytes > 0, example FROM stagecut_advice"
	if got, want := c.run(view), fmt.Sprintf("2\t4\t%d\tt\t%s", want, joined); len(got) != 1 || got[0] != want {
		t.Errorf("got %q, want %q", got, want)
	}
	sql := c.run("SELECT sql FROM stagecut_advice")[0]

	// Nor is a role told of the tables under a view that it may not read itself.
	const throughView = "SELECT customer, median(amount) FROM seen GROUP BY 1"
	c.run("SET ROLE bob; " + throughView)
	if got := c.run(view); len(got) > 0 || len(c.explain("ADVISE, ANALYZE", throughView).Advice) > 0 {
		t.Errorf("another role sees advice: %q", got)
	}
	c.run("RESET ROLE; " + sql)
	if got := c.run("SET ROLE ann; " + view); len(got) > 0 {
		t.Errorf("given again: %q", got)
	}
}

func TestHistoryHasAdvice(t *testing.T) {
	c := open(t, engine.Config{})
	c.run(skewed)
	c.db.History().Enable()
	c.run("SELECT sum(v.id * kind) FROM visits v JOIN pages p ON p.id = page")
	_, ended := c.db.History().List()
	advice := c.find(explained{Advice: ended[0].Advice()}, "page = 42")
	if cut := ended[0].Stages[advice.Stage].Cut; cut == nil || cut.Keys != "page" {
		t.Errorf("the advice is on a stage that ends in %+v", cut)
	}
	page := c.run("EXPLAIN (ADVISE, FORMAT HTML) SELECT id, median(page) FROM visits GROUP BY 1")[0]
	if !strings.Contains(page, "Bucket visits by id") {
		t.Error("the page of a plan has no advice")
	}
}
