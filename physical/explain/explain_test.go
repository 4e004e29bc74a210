package explain_test

import (
	"encoding/json"
	"errors"
	"flag"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/rivo/uniseg"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/fragment/faults"
	"github.com/stagecut/stagecut/physical/explain"
)

var update = flag.Bool("update", false, "rewrite the expected output in testdata")

const schema = `
CREATE TABLE orders AS SELECT i AS id, i % 1000 AS customer, i % 7 AS amount FROM generate_series(1, 40000) i;
CREATE TABLE customers AS SELECT i AS id, i % 10 AS region FROM generate_series(0, 999) i;
SET shuffle_partitions = 4; SET adaptive = off; SET broadcast_threshold = 0`

func open(t *testing.T, options engine.Testing) *engine.Session {
	t.Helper()
	db, err := engine.Open(engine.Config{Threads: 2, Testing: options})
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
	run(t, session, schema)
	return session
}

// run returns the warnings and the lines that statements give.
func run(t *testing.T, session *engine.Session, text string) (lines []string) {
	t.Helper()
	err := session.Run(t.Context(), text, func(result *engine.Result) error {
		for _, notice := range result.Notices {
			lines = append(lines, "WARNING: "+notice.Message)
		}
		batch, err := result.Next()
		for ; err == nil; batch, err = result.Next() {
			for row := range batch.Len {
				lines = append(lines, batch.Columns[0].Value(row).Bytes)
			}
		}
		if errors.Is(err, io.EOF) {
			return nil
		}
		return err
	})
	if err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return lines
}

func graph(t *testing.T, session *engine.Session, options, query string) (g explain.Graph) {
	t.Helper()
	lines := run(t, session, "EXPLAIN (FORMAT JSON"+options+") "+query)
	if err := json.Unmarshal([]byte(lines[0]), &g); err != nil || len(lines) != 1 {
		t.Fatalf("%d lines of JSON: %v", len(lines), err)
	}
	return g
}

// unsteady matches the figures that differ from run to run.
var unsteady = regexp.MustCompile(`( ) *[\d.]+ m?s\b|(\()[\d.]+ m?s|(memory )[\d.]+ .?B`)

// A record of a golden file is "> ", a line of SQL, and then what it prints.
func TestGolden(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatal("no test data", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			session, rewritten := open(t, engine.Testing{}), ""
			for _, record := range strings.Split("\n"+string(content), "\n> ")[1:] {
				query, want, _ := strings.Cut(record, "\n")
				got := unsteady.ReplaceAllString(strings.Join(run(t, session, query), "\n"), "$1$2$3~")
				if rewritten += strings.TrimSpace("> "+query+"\n"+got) + "\n\n"; got != strings.TrimSpace(want) &&
					!*update {
					t.Errorf("%s\ngot:\n%s\nwant:\n%s", query, got, want)
				}
			}
			if *update {
				if err := os.WriteFile(path, []byte(strings.TrimSuffix(rewritten, "\n")), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func TestKindsOfCut(t *testing.T) {
	session := open(t, engine.Testing{})
	for query, want := range map[string][]string{
		"SELECT id FROM orders WHERE amount > 3":                       nil,
		"SELECT customer, count(*) FROM orders GROUP BY 1":             {"hash"},
		"SELECT customer, count(*) FROM orders GROUP BY 1 ORDER BY 2":  {"hash", "range"},
		"SELECT * FROM orders o JOIN customers c ON c.id = o.customer": {"hash", "hash"},
		"SELECT /*+ BROADCAST(c) */ count(*) FROM orders o JOIN customers c ON c.id = customer": {"broadcast",
			"single"},
		"SELECT /*+ REPARTITION(3) */ id FROM orders": {"round-robin"},
	} {
		var kinds []string
		stages := graph(t, session, "", query).Stages
		for _, stage := range stages[:len(stages)-1] {
			kinds = append(kinds, stage.Exchange.Kind)
		}
		if last := stages[len(stages)-1]; !slices.Equal(kinds, want) || last.Kind != "ResultStage" ||
			last.Exchange != nil {
			t.Errorf("%s: cuts %v, want %v, and then %+v", query, kinds, want, last)
		}
	}
}

func TestAnalyzeCountsRowsOnceDespiteFaults(t *testing.T) {
	session := open(t, engine.Testing{Faults: faults.Random(1, 0.5)})
	const query = "SELECT /*+ REPARTITION(32, id) */ id FROM orders"
	stages := graph(t, session, ", ANALYZE", query).Stages
	writer, reader := stages[0], stages[1]
	if writer.Rows != 40000 || reader.Rows != 40000 || writer.ShuffleWriteBytes != 8*40000 ||
		reader.ShuffleReadBytes != 8*40000 {
		t.Errorf("wrote %+v and read %+v", *writer.StageRun, *reader.StageRun)
	}
	if reader.Retried == 0 || reader.Tasks != 32+reader.Retried {
		t.Errorf("%d tasks, %d of them retried", reader.Tasks, reader.Retried)
	}
	if text := strings.Join(run(t, session, "EXPLAIN ANALYZE "+query), "\n"); !strings.Contains(text, " retried, ") {
		t.Errorf("no retries in:\n%s", text)
	}
}

func TestTextFitsItsWidth(t *testing.T) {
	session, deep := open(t, engine.Testing{}), "SELECT id FROM customers"
	for range 40 {
		deep = "SELECT id FROM (" + deep + ") t WHERE random() < 2 LIMIT 5"
	}
	for _, query := range []string{
		deep,
		"SELECT id FROM orders WHERE id::text <> '" + strings.Repeat("幅", 300) + "'",
		`SELECT id + 1 AS "` + strings.Repeat("k", 60) + `", amount + 1 AS "` + strings.Repeat("l", 60) +
			`" FROM orders ORDER BY 1, 2`,
		"SELECT E'a\\nb\\r\\x1b[2J\\u2028\\t' || id FROM customers",
	} {
		for _, options := range []string{"ANALYZE off", "ANALYZE", "LINEAGE"} {
			for _, line := range run(t, session, "EXPLAIN ("+options+") "+query) {
				if uniseg.StringWidth(line) > 100 || strings.ContainsFunc(line, func(r rune) bool {
					return !unicode.IsGraphic(r)
				}) {
					t.Errorf("%s: %q", options, line)
				}
			}
		}
	}
}
