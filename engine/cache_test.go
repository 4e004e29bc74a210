package engine_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// parquetOf returns a Parquet file with the rows of a query.
func parquetOf(t *testing.T, query string) []byte {
	t.Helper()
	dir := t.TempDir()
	openTester(t, engine.Config{DBDir: dir}).do("CREATE TABLE t AS " + query)
	data, err := os.ReadFile(dataFiles(t, dir)[0])
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestCachedFilesAreNeverStale(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "Sales.parquet")
	overwrite(t, path, parquetOf(t, "SELECT 1 AS n"))
	c := openTester(t, engine.Config{FilesDir: dir})
	c.do("CACHE TABLE sales; CREATE VIEW v AS SELECT n FROM sales")
	if c.db.Scheduler().Memory().Used() == 0 {
		t.Error("nothing was cached")
	}
	c.expect("SELECT n FROM v", "1")
	overwrite(t, path, parquetOf(t, "SELECT 2 AS n"))
	c.expect("SELECT n FROM v", "2")
	c.refuses("DELETE FROM sales", sqlerr.WrongObjectType)
	if err := os.Remove(path); err != nil {
		t.Fatal(err)
	}
	c.refuses("SELECT n FROM v", sqlerr.UndefinedTable)
}
