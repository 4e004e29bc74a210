package engine_test

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

// series joins n copies of a pattern, with # standing for 1 to n and @ for the number before.
func series(n int, pattern, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(strings.ReplaceAll(pattern, "#", fmt.Sprint(i+1)), "@", fmt.Sprint(i))
	}
	return strings.Join(items, separator)
}

func nest(depth int, before, core, after string) string {
	return strings.Repeat(before, depth) + core + strings.Repeat(after, depth)
}

const pairs = "CREATE TABLE t (a int, b int); INSERT INTO t VALUES (1, 1), (2, 3), (3, NULL)"

func openPairs(t *testing.T) tester {
	c := openTester(t, engine.Config{Threads: 2})
	c.do(pairs)
	return c
}

// pastLimit checks that err has a code, and names the limit.
func pastLimit(t *testing.T, name string, err error, code sqlerr.Code, limit string) {
	t.Helper()
	if codeOf(err) != code {
		t.Errorf("%s: got %.200v, want %s", name, err, code)
	} else if e := sqlerr.From(err); !strings.Contains(e.Message+e.Detail+e.Hint, limit) {
		t.Errorf("%s: %q does not name the limit of %s", name, e.Message, limit)
	}
}

func TestStatementsPastALimitAreRefusedByName(t *testing.T) {
	skipIfShort(t)
	const tooLarge, tooComplex, tooWide = sqlerr.ProgramLimitExceeded, sqlerr.StatementTooComplex, sqlerr.TooManyColumns
	c := openPairs(t)
	c.do("CREATE TABLE wide (" + series(1600, "c# int", ",") + ")")
	c.do("CREATE VIEW v0 AS SELECT 1;" + series(12, "CREATE VIEW v# AS SELECT 1 FROM v@ x, v@ y", ";"))
	const deepJSON = "(repeat('[', 10000) || repeat(']', 10000))"
	for name, test := range map[string]struct {
		sql   string
		code  sqlerr.Code
		limit string
	}{
		"brackets":       {"SELECT " + nest(1001, "(", "1", ")"), tooComplex, "1000"},
		"CASE":           {"SELECT " + nest(4000, "CASE WHEN true THEN ", "1", " END"), tooComplex, "1000"},
		"operators":      {"SELECT 1" + strings.Repeat(" + 1", 4200), tooComplex, "4096"},
		"prefixes":       {"SELECT " + strings.Repeat("NOT ", 6000) + "true", tooComplex, "5000"},
		"casts":          {"SELECT 1" + strings.Repeat("::int", 6000), tooComplex, "5000"},
		"joins":          {"SELECT FROM t" + strings.Repeat(" CROSS JOIN t", 6000), tooComplex, "5000"},
		"set operations": {"SELECT 1" + strings.Repeat(" EXCEPT SELECT 1", 6000), tooComplex, "5000"},
		"CTEs": {
			"WITH c0 AS (SELECT 1), " + series(50_001, "c# AS (TABLE c0)", ",") + " SELECT 1", tooComplex, "50000",
		},
		"subqueries":            {"SELECT greatest(" + series(2001, "(SELECT #)", ",") + ")", tooComplex, "2000"},
		"aggregated subqueries": {"SELECT greatest(" + series(2001, "sum((SELECT #))", ",") + ")", tooComplex, "2000"},
		"hints":                 {"SELECT /*+ " + series(1001, "COALESCE(1)", " ") + " */ 1", tooComplex, "1000"},
		"windows": {
			"SELECT greatest(" + series(1665, "rank() OVER (ORDER BY a + #)", ",") + ") FROM t", tooComplex, "1664",
		},
		"doubling operand": {"SELECT " + nest(60, "nullif(", "a", ", 0)") + " FROM t", tooComplex, "500000"},
		"doubling views":   {"SELECT FROM v12 x, v12 y", tooComplex, "500000"},
		"query's columns":  {"SELECT *, * FROM wide", tooWide, "1664"},
		"join's columns":   {"SELECT FROM " + series(21, "wide w#", ","), tooWide, "32767"},
		"table's columns":  {"CREATE TABLE wider (" + series(1601, "c# int", ",") + ")", tooWide, "1600"},
		"grouping sets":    {"SELECT FROM t GROUP BY " + series(13, "CUBE (a)", ","), tooComplex, "4096"},
		"CUBE":             {"SELECT FROM t GROUP BY CUBE (" + series(13, "a", ",") + ")", tooWide, "12"},
		"parameters":       {"SELECT $65536", sqlerr.UndefinedParameter, "65535"},
		"value":            {"SELECT repeat('ab', 600000000)", tooLarge, "1 GB"},
		"JSON text":        {"SELECT ('[' || " + deepJSON + " || ']')::jsonb", tooComplex, "10000"},
		"JSON built":       {"SELECT json_build_array(" + deepJSON + "::json)", tooComplex, "10000"},
		"JSON edited":      {"SELECT jsonb_set('[1]', '{0}', " + deepJSON + "::jsonb)", tooComplex, "10000"},
		"pattern's size":   {"SELECT 'a' ~ repeat('(', 3000000)", tooLarge, "2 MB"},
		"pattern's depth": {
			"SELECT 'a' ~ '" + nest(1001, "(", "a", ")") + "'", sqlerr.InvalidRegularExpression, "1000",
		},
		"pattern's count":   {"SELECT 'a' ~ '(a{1000}){1000}'", sqlerr.InvalidRegularExpression, "255"},
		"date's template":   {"SELECT to_char(now(), repeat('Y', 2000000))", sqlerr.ProgramLimitExceeded, "1 MB"},
		"number's template": {"SELECT to_number('1', repeat('9', 2000000))", sqlerr.ProgramLimitExceeded, "1 MB"},
		"pattern's classes": {`SELECT 'a' ~ repeat('[\w]', 10000)`, sqlerr.InvalidRegularExpression, "too complex"},
		"array's depth": {"SELECT (repeat('{', 1000000) || repeat('}', 1000000))::int[]",
			tooLarge, "dimensions"},
		"setting":  {"SET my.setting = '" + strings.Repeat("x", 1<<16) + "'", tooLarge, "65536"},
		"settings": {series(1000, "SET my.s# = 1", ";"), tooLarge, "1000"},
	} {
		_, err := c.try(test.sql)
		pastLimit(t, name, err, test.code, test.limit)
	}
	c.expect("SELECT jsonb_typeof("+deepJSON+"::jsonb)", "array")
}

func TestPlansThatCouldDoubleAtEachLevelDoNot(t *testing.T) {
	skipIfShort(t)
	const levels = 40
	chain := func(step string) string {
		return "WITH c0 AS (TABLE t), " + series(levels, "c# AS ("+step+")", ",") +
			fmt.Sprintf(" SELECT count(*) FROM c%d WHERE a > 0", levels)
	}
	c := openPairs(t)
	for _, sql := range []string{
		chain("SELECT x.a, y.b FROM c@ x JOIN c@ y USING (a)"),
		chain("SELECT * FROM c@ WHERE a = 1 UNION ALL SELECT * FROM c@ WHERE a > 1"),
		chain("SELECT * FROM c@ INTERSECT SELECT * FROM c@"),
		chain("SELECT a, (SELECT max(b) FROM c@ y WHERE y.a = x.a) AS b FROM c@ x"),
		chain("SELECT (a + a) % 7 AS a, b FROM c@"),
		"SELECT count(*) FROM " + nest(levels, "(SELECT (a + a) % 7 AS a FROM ", "t", " WHERE a > 0) x"),
		"SELECT count(*) FROM t z WHERE EXISTS (SELECT FROM " +
			nest(levels, "(SELECT (a + a) % 7 AS a FROM ", "(SELECT z.a * a AS a FROM t) x", ") x") + " WHERE a > 0)",
		"SELECT count(*) FROM t WHERE " + nest(levels, "a = 1 OR a NOT IN (SELECT -a FROM t WHERE ", "true", ")"),
		"SELECT count(*) FROM " + series(levels, "t t#", ",") + " WHERE " + series(levels, "t#.a = t1.a", " AND "),
	} {
		c.expect(sql, "3")
	}
}

func TestLongChainsRun(t *testing.T) {
	skipIfShort(t)
	c := openPairs(t)
	c.expect("WITH c0 AS (TABLE t), "+series(3000, "c# AS (SELECT a + 1 AS a FROM c@)",
		",")+" SELECT max(a) FROM c3000", "3003")
	c.expect("SELECT count(*) FROM ("+series(4000, "SELECT #", " UNION ALL ")+") u", "4000")
	c.expect("SELECT max("+series(4000, "a", " + ")+") FROM t", "12000")
	c.expect("SELECT "+nest(999, "abs(", "a", ")")+" FROM t WHERE a = 1", "1")
}

// longLists each count 2 rows, given a list of any length from 3.
var longLists = map[string]func(n int) string{
	"IN": func(n int) string { return "SELECT count(*) FROM t WHERE b IN (" + series(n, "#", ",") + ")" },
	"rows IN": func(n int) string {
		return "SELECT 1 + count(*) FROM t WHERE (a, b) IN (" + series(n, "(@, #)", ",") + ")"
	},
	"VALUES": func(n int) string {
		return "SELECT count(*) FROM t, (VALUES " + series(n, "(#, 'x#')", ",") + ") v (x, y) WHERE b = x"
	},
}

func TestLongLists(t *testing.T) {
	skipIfShort(t)
	c := openPairs(t)
	for name, query := range longLists {
		if got, err := c.try(query(100_000)); got != "2" {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

// BenchmarkLongLists shows that an item costs about as much in a long list as in a short one.
func BenchmarkLongLists(b *testing.B) {
	session := benchSession(b, engine.Config{})
	run := func(b *testing.B, sql string) {
		if _, err := slt.Execute(b.Context(), session, sql); err != nil {
			b.Fatal(err)
		}
	}
	run(b, pairs)
	for name, query := range longLists {
		for _, n := range []int{10_000, 100_000} {
			b.Run(fmt.Sprint(name, "/", n), func(b *testing.B) {
				for sql := query(n); b.Loop(); {
					run(b, sql)
				}
				b.ReportMetric(float64(b.Elapsed())/float64(b.N*n), "ns/item")
			})
		}
	}
}

func TestLongListOfRowsIsJoined(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2})
	c.do("CREATE TABLE t AS SELECT nullif(i % 90, 7) AS a, 'x' || i % 4 AS s, i / 2.0 AS n FROM generate_series(1, " +
		"400) i")
	for _, condition := range []string{
		"(a, s) IN (" + series(70, "(#, 'x1')", ",") + ", (1, 'x1'), (2, 'x2'), (5000000003, 'x3'), (NULL, 'x3'))",
		"a > 1 AND (a + 1, n) IN (" + series(70, "(#, @.5), (#, #.5)", ",") + ", (3, 1.0))",
	} {
		joined := "SELECT count(*), sum(n) FROM t WHERE " + condition
		c.expect(joined,
			c.do(fmt.Sprintf("SELECT count(*) FILTER (WHERE %s), sum(n) FILTER (WHERE %[1]s) FROM t", condition)))
		if plan := c.do("EXPLAIN " + joined); !strings.Contains(plan, "Join") {
			t.Errorf("no join in %.300s", plan)
		}
	}
}

// countdown is a context that ends once it has been asked often enough.
type countdown struct {
	context.Context
	left atomic.Int64
}

func (c *countdown) Err() error {
	if c.left.Add(-1) < 0 {
		return context.DeadlineExceeded
	}
	return nil
}

func TestPlanningStopsWhereverItIsCancelled(t *testing.T) {
	c := openPairs(t)
	explain := c.parse("EXPLAIN SELECT (SELECT max(b) FROM t WHERE a < t1.a) FROM " + series(20, "t t#", ",") +
		" WHERE " + series(20, "t#.a = t1.b", " AND "))
	for asked := int64(0); ; asked += 1 + asked/4 {
		ctx := &countdown{Context: t.Context()}
		ctx.left.Store(asked)
		result, err := c.Execute(ctx, explain, engine.Params{})
		if err == nil {
			if result.Close(); asked < 1000 {
				t.Errorf("planning asked only %d times", asked)
			}
			return
		}
		if codeOf(err) != sqlerr.QueryCanceled || ctx.left.Load() < -5 {
			t.Fatalf("after %d: got %v, %d questions late", asked, err, -ctx.left.Load())
		}
	}
}

func TestWhatASessionKeepsIsBounded(t *testing.T) {
	skipIfShort(t)
	c, ctx, megabyte := openPairs(t), t.Context(), strings.Repeat("x", 1<<20)
	// fill makes objects until one is refused.
	fill := func(name, limit string, least int, add func(name string) error) {
		t.Helper()
		for made := range 100_001 {
			if err := add(fmt.Sprint("n", made)); err != nil {
				if pastLimit(t, name, err, sqlerr.ProgramLimitExceeded, limit); made < least {
					t.Errorf("%s: only %d fit", name, made)
				}
				return
			}
		}
		t.Errorf("%s: no limit", name)
	}
	// The second round shows that the first gave everything back.
	for range 2 {
		fill("large statements", "64 MB", 63, func(name string) error { return c.Prepare(ctx, name+megabyte, "", nil) })
		c.Deallocate("n0" + megabyte)
		if err := c.Prepare(ctx, megabyte, "", nil); err != nil {
			t.Error(err)
		}
		c.do("DEALLOCATE ALL")
		bind := func(value string) func(string) error {
			params := engine.Params{Types: []types.Type{types.Of(types.Text)}, Values: []types.Value{{Bytes: value}}}
			return func(name string) error {
				_, err := c.Bind(ctx, name, &engine.Prepared{}, params)
				return err
			}
		}
		fill("large portals", "64 MB", 63, bind(megabyte))
		fill("portals", "1000", 1000, bind(""))
	}
	fill("statements", "100000", 100_000, func(name string) error { return c.Prepare(ctx, name, "", nil) })
	for limit, name := range map[string]string{"100000": "s", "64 MB": megabyte} {
		c.do("BEGIN")
		savepoint := c.parse("SAVEPOINT " + name)
		fill("savepoints", limit, 63, func(string) error {
			_, err := c.Execute(ctx, savepoint, engine.Params{})
			return err
		})
		c.do("ROLLBACK")
	}
}

// skipIfShort spares the race detector the huge statements, which are planned on one goroutine.
func skipIfShort(t *testing.T) {
	t.Helper()
	if testing.Short() {
		t.Skip("its statements are huge")
	}
}
