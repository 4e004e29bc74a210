//go:build clients

package clients

import "testing"

func TestPruningKeepsAnswers(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	serve(t, "--files", dir).run(python, "testdata/pruning.py", dir)
}

func TestMetadataOfWriters(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	serve(t, "--files", dir).run(python, "testdata/writers.py", dir)
}

func TestFilesAgainstDuckDB(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	serve(t, "--files", dir).run(python, "testdata/files_duckdb.py", dir)
}
