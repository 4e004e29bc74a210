package engine_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func dataFiles(t *testing.T, dir string) []string {
	t.Helper()
	paths, err := filepath.Glob(filepath.Join(dir, "data", "*"))
	if err != nil {
		t.Fatal(err)
	}
	return paths
}

func copyOf(t *testing.T, dir string) string {
	t.Helper()
	copied := t.TempDir()
	if err := os.CopyFS(copied, os.DirFS(dir)); err != nil {
		t.Fatal(err)
	}
	return copied
}

func overwrite(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o666); err != nil {
		t.Fatal(err)
	}
}

func TestSecondOpenIsRefused(t *testing.T) {
	config := engine.Config{DBDir: t.TempDir()}
	first := openTester(t, config)
	if _, err := engine.Open(config); codeOf(err) != sqlerr.ObjectInUse {
		t.Errorf("got %v", err)
	}
	first.do("CREATE TABLE t AS SELECT 1; CREATE TEMP TABLE gone AS SELECT 2")
	first.shut()
	second := openTester(t, config)
	second.expect("SELECT * FROM t", "1")
	second.refuses("SELECT * FROM gone", sqlerr.UndefinedTable)
}

func TestChangesRewriteNoFile(t *testing.T) {
	dir := t.TempDir()
	c := openTester(t, engine.Config{DBDir: dir})
	c.do("CREATE TABLE t (n integer); INSERT INTO t VALUES (1), (2); INSERT INTO t VALUES (3), (4); INSERT INTO t " +
		"VALUES (5)")
	for _, step := range []struct {
		sql        string
		kept, made int
	}{
		{"UPDATE t SET n = 30 WHERE n = 3", 3, 1},
		{"DELETE FROM t WHERE n > 100", 4, 0},
		{"DELETE FROM t WHERE n = (SELECT min(n) FROM t)", 4, 0},
		{"DELETE FROM t WHERE n = 5", 3, 0},
	} {
		before := dataFiles(t, dir)
		c.do(step.sql)
		after := dataFiles(t, dir)
		made := len(slices.DeleteFunc(slices.Clone(after), func(path string) bool {
			return slices.Contains(before, path)
		}))
		if made != step.made || len(after)-made != step.kept {
			t.Errorf("%s kept %d files and made %d", step.sql, len(after)-made, made)
		}
	}
	c.expect("SELECT * FROM t", "2 4 30")
}

func TestFilesGoOnceNobodyCanReadThem(t *testing.T) {
	dir := t.TempDir()
	c := openTester(t, engine.Config{DBDir: dir})
	expectFiles := func(want int) {
		t.Helper()
		if got := dataFiles(t, dir); len(got) != want {
			t.Errorf("got files %v, want %d", got, want)
		}
	}
	c.do("CREATE TABLE t AS SELECT 1 AS n")
	reader := c.another()
	reader.do("BEGIN; SELECT 1")
	c.do("UPDATE t SET n = 2")
	c.do("DROP TABLE t")
	expectFiles(1)
	reader.expect("SELECT n FROM t", "1")
	reader.do("INSERT INTO t VALUES (3); ROLLBACK")
	expectFiles(0)

	c.shut()
	overwrite(t, filepath.Join(dir, "data", "2-0123456789abcdef.parquet"), nil)
	overwrite(t, filepath.Join(dir, "data", "somebody's.parquet"), nil)
	openTester(t, engine.Config{DBDir: dir})
	expectFiles(1)
}

func TestSmallInsertsAreCompacted(t *testing.T) {
	const inserts = 200
	dir := t.TempDir()
	c := openTester(t, engine.Config{DBDir: dir, Testing: engine.Testing{Disk: &faultyDisk{}}})
	c.do("CREATE TABLE t (n integer)")
	var want []string
	for i := range inserts {
		if i == inserts/2 {
			c.do("BEGIN")
		}
		c.do(fmt.Sprintf("INSERT INTO t VALUES (%d)", i))
		want = append(want, fmt.Sprint(i))
	}
	c.do("COMMIT")
	if files := len(dataFiles(t, dir)); files > 20 {
		t.Errorf("%d inserts left %d files", inserts, files)
	}
	c.expect("SELECT n FROM t", strings.Join(want, " "))
}

func TestDamageIsAnError(t *testing.T) {
	original, err := os.ReadFile("testdata/version1/manifest")
	if err != nil {
		t.Fatal(err)
	}
	dir := copyOf(t, "testdata/version1")
	manifest, files := filepath.Join(dir, "manifest"), dataFiles(t, dir)
	refused := func(want sqlerr.Code) {
		t.Helper()
		if _, err := engine.Open(engine.Config{DBDir: dir}); codeOf(err) != want ||
			!slices.Equal(dataFiles(t, dir), files) {
			t.Errorf("got %v, want %s and no file removed", err, want)
		}
	}
	for _, damaged := range [][]byte{
		nil, original[:len(original)/2], bytes.Replace(original, []byte("int4"), []byte("int8"), 1),
	} {
		overwrite(t, manifest, damaged)
		refused(sqlerr.DataCorrupted)
	}
	overwrite(t, manifest, bytes.Replace(original, []byte("manifest 1"), []byte("manifest 99"), 1))
	refused(sqlerr.FeatureNotSupported)
	if err := os.Remove(manifest); err != nil {
		t.Fatal(err)
	}
	refused(sqlerr.DataCorrupted)

	overwrite(t, manifest, original)
	for _, path := range files {
		overwrite(t, path, []byte("PAR1"))
	}
	if _, err := openTester(t, engine.Config{DBDir: dir}).try("SELECT * FROM every_type"); err == nil ||
		!strings.Contains(err.Error(), dir) {
		t.Errorf("got %v, want an error that names the file", err)
	}
}
