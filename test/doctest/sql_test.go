// Package doctest_test holds the README and docs/ to their word: the SQL examples give the output that is
// shown, and imports point down the architecture's table.
package doctest_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/frontend/script"
	"github.com/stagecut/stagecut/frontend/script/output"
)

const root = "../.."

// pages returns the text of each page by its path in the project.
func pages(t *testing.T) map[string]string {
	t.Helper()
	top, _ := filepath.Glob(filepath.Join(root, "*.md"))
	manual, _ := filepath.Glob(filepath.Join(root, "docs", "*.md"))
	texts := map[string]string{}
	for _, path := range append(append(top, manual...), filepath.Join(root, "bench", "README.md")) {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		texts[strings.TrimPrefix(path, root+"/")] = string(text)
	}
	return texts
}

// examplePattern is a block of SQL, perhaps with a comment before it and a block of output after it.
// CONTRIBUTING.md says what they mean.
var examplePattern = regexp.MustCompile("(?m)" +
	`(?:^<!-- (setup|not run):((?:[^-]|-[^-])*)-->\n+)?` +
	"^```sql\n((?s:.*?))^```\n" +
	"(?:\n*^```\n((?s:.*?))^```$)?")

func TestSQLExamples(t *testing.T) {
	sample := t.TempDir()
	if out, err := exec.Command("go", "run", root+"/examples/demo", sample).CombinedOutput(); err != nil {
		t.Fatalf("making the sample data: %v\n%s", err, out)
	}
	compared := 0
	for page, text := range pages(t) {
		for _, at := range examplePattern.FindAllStringIndex(text, -1) {
			parts := examplePattern.FindStringSubmatch(text[at[0]:at[1]])
			comment, setup, sql, want := parts[1], parts[2], parts[3], parts[4]
			if comment == "not run" {
				continue
			}
			if want != "" {
				compared++
			}
			t.Run(fmt.Sprintf("%s:%d", page, 1+strings.Count(text[:at[0]], "\n")), func(t *testing.T) {
				db := openCopy(t, sample)
				if _, failure := run(t, db, setup); failure != "" {
					t.Fatalf("the setup failed: %s", failure)
				}
				got, failure := run(t, db, sql)
				if failure != "" && !strings.Contains(want, "ERROR:") || want != "" && !matches(got+failure, want) {
					t.Errorf("%s\ngave\n%s%s\nand the page has\n%s", sql, got, failure, want)
				}
			})
		}
	}
	if compared == 0 {
		t.Error("found no example with output")
	}
}

func openCopy(t *testing.T, sample string) *engine.Database {
	t.Helper()
	dir := t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(sample)); err != nil {
		t.Fatal(err)
	}
	db, err := engine.Open(engine.Config{FilesDir: dir, Threads: 2})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	return db
}

var errorLine = regexp.MustCompile(`ERROR: .*\n`)

// run returns what `stagecut run` prints on standard output, and the first line of its error.
func run(t *testing.T, db *engine.Database, sql string) (rows, failure string) {
	t.Helper()
	var stdout, stderr strings.Builder
	options := script.Options{Format: output.Table, Stdin: strings.NewReader(""), Stdout: &stdout, Stderr: &stderr}
	if err := script.Run(t.Context(), db, []script.Source{{Name: "example", Text: sql}}, options); err != nil {
		if failure = errorLine.FindString(stderr.String()); failure == "" {
			t.Fatal(err)
		}
	}
	return stdout.String(), failure
}

var (
	// measured are the figures of EXPLAIN ANALYZE that differ from run to run, with the spaces that align them.
	measured      = regexp.MustCompile(` +[\d,.]+ m?s\b|\([\d,.]+ m?s\b|peak memory [\d.]+ \w+`)
	trailingSpace = regexp.MustCompile(`(?m) +$`)
)

// matches compares output with a page's, in which a line "..." stands for any lines.
func matches(got, want string) bool {
	steady := func(text string) string {
		return strings.TrimRight(trailingSpace.ReplaceAllString(measured.ReplaceAllString(text, " #"), ""), "\n") + "\n"
	}
	pattern := regexp.MustCompile(`(?m)^\\\.\\\.\\\.\n`).
		ReplaceAllLiteralString(regexp.QuoteMeta(steady(want)), `(?:.*\n)*`)
	return regexp.MustCompile(`\A` + pattern + `\z`).MatchString(steady(got))
}

func TestMatches(t *testing.T) {
	const got = "Stage 0\n  Scan   200    3.5 ms \n(1 row)\n\n"
	for want, same := range map[string]bool{
		"Stage 0\n  Scan   200   12.0 ms\n(1 row)\n": true,
		"...\n(1 row)\n": true,
		"Stage 0\n  Scan   201    3.5 ms\n(1 row)\n": false,
		"Stage 0\n":       false,
		"...\n(2 rows)\n": false,
	} {
		if matches(got, want) != same {
			t.Errorf("matching %q should be %v", want, same)
		}
	}
}
