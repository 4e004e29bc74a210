package engine_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/physical/explain"
)

type stages []*explain.Stage

// analyze runs a statement and returns its stages.
func (c tester) analyze(sql string) stages {
	c.t.Helper()
	var graph explain.Graph
	if err := json.Unmarshal([]byte(c.do("EXPLAIN (ANALYZE, FORMAT JSON) "+sql)), &graph); err != nil {
		c.t.Fatal(err)
	}
	return graph.Stages
}

func findOperator(op *explain.Operator, name string) *explain.Operator {
	if op.Name == name {
		return op
	}
	for _, input := range op.Inputs {
		if found := findOperator(input, name); found != nil {
			return found
		}
	}
	return nil
}

// find returns the first operator of a name, and its stage.
func (c tester) find(all stages, name string) (*explain.Operator, *explain.Stage) {
	c.t.Helper()
	for _, stage := range all {
		if op := findOperator(stage.Plan, name); op != nil {
			return op, stage
		}
	}
	c.t.Fatalf("the plan has no %s", name)
	return nil, nil
}

// bothWays runs a query with adaptive execution off and then on, and checks that the rows agree.
func (c tester) bothWays(sql string) (fixed, adapted stages) {
	c.t.Helper()
	want := c.do("SET adaptive = off; " + sql)
	fixed = c.analyze(sql)
	c.expect("SET adaptive = on; "+sql, want)
	return fixed, c.analyze(sql)
}

func TestSkewedJoinIsSplit(t *testing.T) {
	// Key 0 has half of each table's rows: in spread every other one, and in clumped all of one partition.
	const tables = `SET broadcast_threshold = 0;
		CREATE TABLE keys AS SELECT n AS k, n AS w FROM generate_series(0, 3999) n;
		CREATE TABLE spread AS SELECT /*+ REPARTITION(8) */ n % 2 * (n / 2 % 4000) AS k, n AS v FROM generate_series(1,
			40000) n;
		CREATE VIEW clumped AS SELECT * FROM spread WHERE k <> 0 UNION ALL (SELECT /*+ COALESCE(1) */ * FROM spread
			WHERE k = 0)`
	c := openTester(t, engine.Config{Threads: 2, Testing: engine.Testing{BatchRows: 64}})
	c.do(tables)
	c.expect("SELECT count(DISTINCT p) FROM (SELECT k, partition_id() p FROM clumped) t WHERE k = 0", "1")
	for _, table := range []string{"spread", "clumped"} {
		for _, from := range []string{"%s JOIN keys", "keys JOIN %s", "%s LEFT JOIN keys", "keys RIGHT JOIN %s"} {
			from = fmt.Sprintf(from, table)
			fixed, adapted := c.bothWays("SELECT count(*), sum(v), sum(w) FROM " + from + " USING (k)")
			_, whole := c.find(fixed, "HashJoin")
			_, split := c.find(adapted, "HashJoin")
			// Skew is the most bytes that a task read, over the median.
			if whole.Skew < 10 || split.Skew > 0.4*whole.Skew || split.Partitions <= whole.Partitions {
				t.Errorf("%s: a skew of %.1f in %d tasks became %.1f in %d", from, whole.Skew, whole.Partitions,
					split.Skew, split.Partitions)
			}
		}
	}
	// Rows of the other side would be padded once for each part, so these must come out right however they run.
	c.bothWays("SELECT count(*), sum(v), sum(w) FROM keys LEFT JOIN spread USING (k)")
	c.bothWays("SELECT count(*), sum(v), sum(w) FROM spread FULL JOIN keys USING (k)")
	c.bothWays("SELECT k, count(*), sum(w) FROM spread JOIN keys USING (k) GROUP BY k ORDER BY k")
}

func TestRealSizesChooseTheJoinMethod(t *testing.T) {
	// The optimizer cannot see that few keeps 20 rows, or that all keeps every one.
	const few, all = "(SELECT * FROM r WHERE abs(w) <= 20)", "(SELECT * FROM r WHERE w - w = 0 AND w * 0 = 0)"
	c := openTester(t, engine.Config{Threads: 2})
	c.do(`CREATE TABLE l AS SELECT n AS k, n AS v FROM generate_series(1, 10000) n;
		CREATE TABLE r AS SELECT n AS k, n AS w FROM generate_series(1, 20000) n`)
	for _, test := range []struct {
		right         string
		threshold     int
		before, after string
	}{
		{few, 10000, "shuffle, build right", "broadcast, build right"},
		{all, 10000, "broadcast, build right", "shuffle, build left"},
		{all, 0, "shuffle, build right", "shuffle, build left"},
	} {
		c.do(fmt.Sprint("SET broadcast_threshold = ", test.threshold))
		fixed, adapted := c.bothWays("SELECT count(*), sum(v), sum(w) FROM l JOIN " + test.right + " r USING (k)")
		if before, after := c.joinMethod(fixed), c.joinMethod(adapted); before != test.before || after != test.after {
			t.Errorf("%q became %q, want %q and %q", before, after, test.before, test.after)
		}
	}
}

func (c tester) joinMethod(all stages) string {
	join, _ := c.find(all, "HashJoin")
	_, side, _ := strings.Cut(join.Detail, ", ")
	if findOperator(join, "BroadcastRead") != nil {
		return "broadcast, " + side
	}
	return "shuffle, " + side
}

func TestSmallPartitionsAreMerged(t *testing.T) {
	c := openTester(t, engine.Config{Threads: 2})
	c.do("SET shuffle_partitions = 64; SET broadcast_threshold = 0; CREATE TABLE t AS SELECT n AS k FROM " +
		"generate_series(1, 10000) n")
	for operator, query := range map[string]string{
		"HashJoin": "SELECT count(*), sum(k) FROM t JOIN t u USING (k)",
		"FinalAggregate": "SELECT sum(n * n) FROM (SELECT count(*) n FROM (SELECT /*+ REPARTITION(4) */ k FROM t) t " +
			"GROUP BY k % 5000) g",
	} {
		fixed, adapted := c.bothWays(query)
		_, before := c.find(fixed, operator)
		if _, after := c.find(adapted, operator); before.Tasks != 64 || after.Tasks < 2 || after.Tasks > 8 {
			t.Errorf("%s: %d tasks became %d", operator, before.Tasks, after.Tasks)
		}
	}
}
