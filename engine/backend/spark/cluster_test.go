//go:build spark

// These tests need the cluster of bench/spark/cluster.sh. Run them with make test-spark.
package spark_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/engine/backend/spark"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/slt"
)

func cluster(t *testing.T) spark.Config {
	address := os.Getenv("SPARK_REMOTE")
	if address == "" {
		t.Fatal("SPARK_REMOTE is not set: run make test-spark")
	}
	return spark.Config{Address: address, Token: os.Getenv("SPARK_CONNECT_AUTHENTICATE_TOKEN")}
}

func TestClusterWantsItsToken(t *testing.T) {
	for _, token := range []string{"", "wrong"} {
		session := connect(t,
			open(t, engine.Config{Spark: spark.Config{Address: cluster(t).Address, Token: token}}), "spark")
		mustFail(t, session, "SELECT 1", sqlerr.ConnectionRejected, "refused the login")
	}
}

// isRefusal leaves out a query that Spark could not plan, which may have been translated wrongly.
func isRefusal(err error) bool {
	return codeOf(err) == sqlerr.FeatureNotSupported && strings.HasSuffix(err.Error(), "on Spark") &&
		!strings.HasPrefix(err.Error(), "this form")
}

// tally counts the queries of the suite by where they were answered.
type tally struct {
	sync.Mutex
	queries, refused int
}

func TestSuite(t *testing.T) {
	paths, err := filepath.Glob("../../../test/slt/testdata/*.slt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files: %v", err)
	}
	var counts tally
	t.Cleanup(func() {
		answered := counts.queries - counts.refused
		t.Logf("%d of %d queries were answered, and the rest refused", answered, counts.queries)
		if 100*answered < 85*counts.queries {
			t.Error("that is less than 85%")
		}
	})
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".slt"), func(t *testing.T) {
			switch filepath.Base(path) {
			case "set-returning-order.slt":
				t.Skip("Spark does not keep the order of rows that tie")
			case "enums.slt", "sequences.slt", "addresses-and-zoned-times.slt", "date-styles.slt":
				t.Skip("Spark refuses statements whose effects later records count on")
			}
			t.Parallel()
			runFile(t, path, &counts)
		})
	}
}

// runFile keeps its tables on disk, so that the cluster reads their files.
func runFile(t *testing.T, path string, counts *tally) {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	records, err := slt.Parse(string(text))
	if err != nil {
		t.Fatal(err)
	}
	db := open(t, engine.Config{DBDir: t.TempDir(), Spark: cluster(t)})
	sessions := map[string]*engine.Session{}
	for _, record := range records {
		if sessions[record.Session] == nil {
			sessions[record.Session] = connect(t, db, "spark")
		}
		outcome, err := slt.Execute(t.Context(), sessions[record.Session], record.SQL)
		refused := isRefusal(err)
		if record.Columns != "" {
			counts.Lock()
			if counts.queries++; refused {
				counts.refused++
			}
			counts.Unlock()
		}
		if refused {
			t.Logf("%d: %v", record.Line, err)
		} else if wrong := record.Check(outcome, err); wrong != nil {
			t.Errorf("%s:%d: %s\n%v\n%s", path, record.Line, record.SQL, wrong, describe(err))
		}
	}
}

// TestSameAnswers runs the statements of testdata, which try the edges of each translation, on both engines.
// A SELECT must give the same rows or the same SQLSTATE; any other statement runs once, here.
func TestSameAnswers(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.sql")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files: %v", err)
	}
	for _, path := range paths {
		t.Run(strings.TrimSuffix(filepath.Base(path), ".sql"), func(t *testing.T) {
			t.Parallel()
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			session := connect(t, open(t, engine.Config{Spark: cluster(t)}), "local")
			for statement := range strings.SplitSeq(string(text), ";\n") {
				if statement = strings.TrimSpace(statement); strings.HasPrefix(statement, "SELECT") {
					compare(t, session, statement)
				} else {
					execute(t, session, statement)
				}
			}
		})
	}
}

// compare leaves the session on the local engine.
func compare(t *testing.T, session *engine.Session, query string) {
	t.Helper()
	execute(t, session, "SET engine = 'spark'")
	got, gotErr := slt.Execute(t.Context(), session, query)
	execute(t, session, "SET engine = 'local'")
	want, wantErr := slt.Execute(t.Context(), session, query)
	switch {
	case codeOf(gotErr) != codeOf(wantErr) || strings.HasPrefix(string(codeOf(wantErr)), "42"):
		t.Errorf("%s\nSpark: %s\nlocal: %s", query, describe(gotErr), describe(wantErr))
	case wantErr != nil:
	case !slices.Equal(got.Columns, want.Columns) || len(got.Rows) != len(want.Rows):
		t.Errorf("%s\nSpark: %d rows of %v\nlocal: %d rows of %v", query, len(got.Rows), got.Columns,
			len(want.Rows), want.Columns)
	default:
		for i, row := range want.Rows {
			if got.Rows[i] != row {
				t.Errorf("%s\nrow %d\nSpark: %s\nlocal: %s", query, i+1, got.Rows[i], row)
				return
			}
		}
	}
}

func describe(err error) string {
	if err == nil {
		return "no error"
	}
	return string(codeOf(err)) + " " + err.Error() + " " + sqlerr.From(err).Detail
}
