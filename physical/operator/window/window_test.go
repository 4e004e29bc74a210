package window_test

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

func open(t *testing.T, config engine.Config) *engine.Session {
	t.Helper()
	db, err := engine.Open(config)
	if err != nil {
		t.Fatal(err)
	}
	session, err := db.NewSession(engine.SessionOptions{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		session.Close()
		if err := db.Close(); err != nil {
			t.Error(err)
		}
	})
	return session
}

// lastInt runs statements, and returns the integer that the last one gives.
func lastInt(t *testing.T, session *engine.Session, text string) (value int64, err error) {
	err = session.Run(t.Context(), text, func(result *engine.Result) error {
		for {
			batch, err := result.Next()
			if errors.Is(err, io.EOF) {
				return nil
			} else if err != nil {
				return err
			}
			value = batch.Columns[0].Ints()[0]
		}
	})
	return value, err
}

func pick(random *rand.Rand, choices ...string) string { return choices[random.IntN(len(choices))] }

// randomFrame returns a window, and the join condition that puts row b in the frame of row a.
func randomFrame(random *rand.Rand) (window, condition string) {
	// Column n numbers a partition's rows in order of k, and g its distinct values of k.
	unit := [][3]string{{"ROWS", "n", "n"}, {"GROUPS", "k", "g"}, {"RANGE", "k", "k"}}[random.IntN(3)]
	bound := func(unbounded string, offset int) (string, int) {
		switch {
		case random.IntN(4) == 0 && unbounded == "PRECEDING":
			return "UNBOUNDED PRECEDING", -1e6
		case random.IntN(4) == 0 && unbounded == "FOLLOWING":
			return "UNBOUNDED FOLLOWING", 1e6
		case offset < 0:
			return fmt.Sprint(-offset, " PRECEDING"), offset
		}
		return fmt.Sprint(offset, " FOLLOWING"), offset
	}
	reach := []int{3, 40, 300}[random.IntN(3)]
	first := random.IntN(reach) - 2*reach/3
	start, from := bound("PRECEDING", first)
	end, to := bound("FOLLOWING", first+random.IntN(reach))
	exclusion := [][2]string{
		{"NO OTHERS", "true"}, {"NO OTHERS", "true"}, {"CURRENT ROW", "a.n <> b.n"},
		{"GROUP", "a.# <> b.#"}, {"TIES", "(a.# <> b.# OR a.n = b.n)"},
	}[random.IntN(5)]
	window = fmt.Sprintf("PARTITION BY p ORDER BY %s %s BETWEEN %s AND %s EXCLUDE %s", unit[1], unit[0], start,
		end, exclusion[0])
	condition = fmt.Sprintf("a.p = b.p AND b.%[1]s - a.%[1]s BETWEEN %d AND %d AND %s",
		unit[2], from, to, strings.ReplaceAll(exclusion[1], "#", unit[1]))
	return window, condition
}

func randomTable(random *rand.Rand) string {
	var rows []string
	for p, size := range []int{1, 2, 400, 5, 1, 70, 33} {
		for n, g, k := 0, 0, 0; n < size; n++ {
			if random.IntN(3) > 0 {
				g, k = g+1, k+1+random.IntN(3)
			}
			v := fmt.Sprint(random.IntN(100))
			rows = append(rows, fmt.Sprintf("(%d, %d, %d, %d, %s)", p, n, g, k, pick(random, v, v, v, "NULL")))
		}
	}
	return "CREATE TABLE t (p int, n int, g int, k int, v int); INSERT INTO t VALUES " + strings.Join(rows, ", ")
}

func TestFramesAgreeWithSelfJoins(t *testing.T) {
	for _, batchRows := range []int{7, 100, 2048} {
		random := rand.New(rand.NewPCG(1, uint64(batchRows)))
		session := open(t, engine.Config{Threads: 2, Testing: engine.Testing{BatchRows: batchRows}})
		if _, err := lastInt(t, session, randomTable(random)+"; SET shuffle_partitions = 2"); err != nil {
			t.Fatal(err)
		}
		for range 60 {
			window, condition := randomFrame(random)
			call := pick(random, "count(b.v)", "sum(b.v)", "avg(b.v)", "median(b.v)",
				"max(b.v || ' is a long string')", "#")
			call += pick(random, "", " FILTER (WHERE b.v % 3 > 0)")
			query := fmt.Sprintf(`SELECT count(*) FROM (
				SELECT p, n, %s FROM t b WINDOW w AS (%s)
				EXCEPT SELECT a.p, a.n, %s FROM t a LEFT JOIN t b ON %s GROUP BY a.p, a.n) wrong`,
				strings.Replace(call, "#", "string_agg(b.v::text, ',')", 1)+" OVER w", window,
				strings.Replace(call, "#", "string_agg(b.v::text, ',' ORDER BY b.n)", 1), condition)
			if call[0] == '#' && !strings.Contains(window, "ROWS") {
				continue // peers come in no fixed order
			}
			if wrong, err := lastInt(t, session, query); wrong != 0 || err != nil {
				t.Errorf("batches of %d: %d wrong rows, error %v in\n%s", batchRows, wrong, err, query)
			}
		}
	}
}

// Reading each of these frames would take 10¹⁰ steps and more.
func TestWideFrames(t *testing.T) {
	session := open(t, engine.Config{Threads: 2})
	for call, want := range map[string]string{
		"min(i) OVER (ORDER BY i ROWS 100000 PRECEDING)":                                 "greatest(i - 100000, 1)",
		"count(*) OVER (ORDER BY i RANGE BETWEEN 1 FOLLOWING AND UNBOUNDED FOLLOWING)":   "200000 - i",
		"sum(i) OVER (ORDER BY i)":                                                       "i::bigint * (i + 1) / 2",
		"median(i) OVER (ORDER BY i)":                                                    "(i + 1) / 2.0",
		"last_value(i) OVER (ORDER BY i GROUPS BETWEEN CURRENT ROW AND 99999 FOLLOWING)": "least(i + 99999, 200000)",
	} {
		query := fmt.Sprintf(
			"SELECT count(*) FROM (SELECT i, %s AS x FROM generate_series(1, 200000) i) t WHERE x = %s", call, want)
		if right, err := lastInt(t, session, query); right != 200000 || err != nil {
			t.Errorf("%s: %d right rows, error %v", call, right, err)
		}
	}
}

func TestHeldRowsCountTowardTheMemoryLimit(t *testing.T) {
	session := open(t, engine.Config{Threads: 1, MemoryLimit: 1 << 20})
	_, err := lastInt(t, session,
		"SELECT median(i) OVER () FROM (SELECT /*+ COALESCE(1) */ i FROM generate_series(1, 1000000) i) t")
	if err == nil || sqlerr.From(err).Code != sqlerr.OutOfMemory || !strings.Contains(err.Error(), "Window") {
		t.Errorf("got %v, want Window to run out of memory", err)
	}
}

func TestPartitionsOnDiskGiveTheSameResults(t *testing.T) {
	random := rand.New(rand.NewPCG(2, 0))
	table := randomTable(random) + "; SET shuffle_partitions = 1"
	var sessions [2]*engine.Session
	for i := range sessions {
		sessions[i] = open(t, engine.Config{Threads: 1, Testing: engine.Testing{BatchRows: 9, ForceSpills: i == 1}})
		if _, err := lastInt(t, sessions[i], table); err != nil {
			t.Fatal(err)
		}
	}
	for range 120 {
		window, _ := randomFrame(random)
		call := pick(random, "count(*)", "sum(v) FILTER (WHERE v % 3 > 0)", "max(s)", "string_agg(s, ',')",
			"median(v)", "rank()",
			"cume_dist()", "ntile(7)", "lag(s, v * 3, 'none')", "lead(v)", "last_value(s)",
			"nth_value(v * 1e20, v + 1)")
		query := fmt.Sprintf("SELECT p, n, s, %s OVER (%s) FROM (SELECT *, v || ' is a long string' AS s FROM t) t",
			call, window)
		want, wantErr := slt.Execute(t.Context(), sessions[0], query)
		got, err := slt.Execute(t.Context(), sessions[1], query)
		if err != nil || wantErr != nil || !slices.Equal(got.Rows, want.Rows) {
			t.Errorf("the rows differ, with errors %v and %v, in\n%s", err, wantErr, query)
		}
	}
}
