package slt_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/test/slt"
)

func TestFiles(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.slt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no files: %v", err)
	}
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		records, err := slt.Parse(string(text))
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		for _, c := range slt.Configurations {
			t.Run(c.Name+"/"+strings.TrimSuffix(filepath.Base(path), ".slt"), func(t *testing.T) {
				t.Parallel()
				for _, failure := range run(t, c, records) {
					t.Errorf("%s:%v", path, failure)
				}
			})
		}
	}
}

func run(t *testing.T, c slt.Configuration, records []slt.Record) []error {
	db, err := c.Open(t.TempDir())
	if err != nil {
		t.Fatal(err)
	}
	failures := slt.Run(t.Context(), db, engine.SessionOptions{Settings: c.Settings}, records)
	if err := db.Close(); err != nil {
		t.Error(err)
	}
	if used := db.Scheduler().Memory().Used(); used != 0 {
		t.Errorf("%d bytes are still reserved", used)
	}
	return failures
}

func TestWrongExpectationsFail(t *testing.T) {
	for _, text := range []string{
		"statement ok\nSELECT 1/0",
		"statement error 22012\nSELECT 1",
		"statement error 22003\nSELECT 1/0",
		"statement count 2\nSELECT 1",
		"query II\nSELECT 1\n----\n1",
		"query I\nSELECT 1\n----",
		"query I\nSELECT 1.0\n----\n1",
		"query R\nSELECT 1.00001\n----\n1",
		"query R\nSELECT 'Infinity'::float8\n----\n1",
		"query T\nSELECT ''\n----\nNULL",
	} {
		records, err := slt.Parse(text)
		if err != nil {
			t.Fatal(err)
		}
		if failures := run(t, slt.Configurations[0], records); len(failures) != 1 {
			t.Errorf("%q gave failures %v, want one", text, failures)
		}
	}
}

func TestMalformedRecordsAreRefused(t *testing.T) {
	for _, text := range []string{
		"statement ok", "statement fine\nSELECT 1", "query I\nSELECT 1", "query X\nSELECT 1\n----", "SELECT 1",
	} {
		if _, err := slt.Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
