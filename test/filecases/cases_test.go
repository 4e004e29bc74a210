package filecases

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script"
	"github.com/stagecut/stagecut/frontend/script/output"
)

// quotedScript matches the lines in which an error shows the statement.
var quotedScript = regexp.MustCompile(`(?m)^ +\d* \| .*$`)

func TestCases(t *testing.T) {
	cases, err := os.ReadDir("testdata")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases {
		if !c.IsDir() {
			continue
		}
		t.Run(c.Name(), func(t *testing.T) {
			dir := t.TempDir()
			if err := os.CopyFS(dir, os.DirFS(filepath.Join("testdata", c.Name()))); err != nil {
				t.Fatal(err)
			}
			t.Chdir(dir)
			query, _ := take(t, "query.sql")
			wantRows, maySucceed := take(t, "expected.csv")
			wantError, mayFail := take(t, "expected.err")
			rows, message, failed := run(t, query)
			switch {
			case !failed && !maySucceed:
				t.Errorf("got\n%s\nwant an error that matches %s", rows, wantError)
			case !failed && rows != wantRows:
				t.Errorf("got\n%s\nwant\n%s", rows, wantRows)
			case failed && !mayFail:
				t.Errorf("got %s\nwant\n%s", message, wantRows)
			case failed && !regexp.MustCompile(strings.TrimSpace(wantError)).MatchString(message):
				t.Errorf("got %s\nwant an error that matches %s", message, wantError)
			}
		})
	}
}

// take reads a file of the case and removes it, so that the query sees only the data.
func take(t *testing.T, name string) (text string, exists bool) {
	t.Helper()
	data, err := os.ReadFile(name)
	if errors.Is(err, fs.ErrNotExist) {
		return "", false
	}
	if err := errors.Join(err, os.Remove(name)); err != nil {
		t.Fatal(err)
	}
	return string(data), true
}

// run does what "stagecut run --files . --format csv" does. The message has neither the statement
// nor the folder's name, which might match in place of the error's own words.
func run(t *testing.T, query string) (rows, message string, failed bool) {
	t.Helper()
	dir, err := os.Getwd()
	if err != nil {
		t.Fatal(err)
	}
	db, err := engine.Open(engine.Config{FilesDir: "."})
	if err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	options := script.Options{Format: output.Named("csv"), Stdout: &stdout, Stderr: &stderr}
	err = script.Run(t.Context(), db, []script.Source{{Name: "query.sql", Text: query}}, options)
	if failed = errors.Is(err, script.ErrFailed); failed {
		err = nil
	}
	if err := errors.Join(err, db.Close()); err != nil {
		t.Fatal(err)
	}
	return stdout.String(), strings.ReplaceAll(quotedScript.ReplaceAllString(stderr.String(), ""), dir, ""), failed
}
