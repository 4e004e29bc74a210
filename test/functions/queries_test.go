package functions_test

import (
	"flag"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/builtin"
	"github.com/stagecut/stagecut/internal/function/introspect"
)

var update = flag.Bool("update", false, "rewrite docs/functions.md")

func TestManualIsCurrent(t *testing.T) {
	const path = "../../docs/functions.md"
	if *update {
		check(os.WriteFile(path, []byte(builtin.Manual()), 0o644))
	}
	if string(must(os.ReadFile(path))) != builtin.Manual() {
		t.Error("docs/functions.md is out of date: run go test ./test/functions -update")
	}
}

func expect(t *testing.T, query, want string) {
	t.Helper()
	for _, merging := range []bool{false, true} {
		if got := answer(query, merging); got != want {
			t.Errorf("%s (merging: %t)\n got: %s\nwant: %s", query, merging, got, want)
			return
		}
	}
}

func needsDatabase(query string) bool {
	return slices.ContainsFunc(slices.Concat(introspect.Sessions().Defs, introspect.Objects().Defs,
		introspect.Sequences().Defs),
		func(def function.Def) bool {
			return "SELECT "+def.Example == query
		})
}

func TestExamples(t *testing.T) {
	for _, example := range builtin.Examples() {
		// A window function needs its operator, and the catalog a database. The SQL tests run those.
		if example.Rows != "" && !strings.Contains(example.SQL, " OVER ") && !needsDatabase(example.SQL) {
			expect(t, example.SQL, example.Rows)
		}
	}
}

// Each line of a case file is what follows SELECT, " ==> ", and the rows. They are PostgreSQL 15's,
// except in differences.txt.
func TestCases(t *testing.T) {
	for _, path := range must(filepath.Glob("testdata/queries/*.txt")) {
		t.Run(filepath.Base(path), func(t *testing.T) {
			for line := range strings.Lines(string(must(os.ReadFile(path)))) {
				query, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ==> ")
				expect(t, "SELECT "+query, want)
			}
		})
	}
}
