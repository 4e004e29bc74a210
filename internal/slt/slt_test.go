package slt_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/fragment/faults"
	"github.com/stagecut/stagecut/internal/engine"
	"github.com/stagecut/stagecut/internal/slt"
	"github.com/stagecut/stagecut/storage/catalog"
)

type configuration struct {
	name     string
	config   engine.Config
	settings map[string]string
	onDisk   bool
}

// No configuration may change an answer.
var configurations = []configuration{
	{name: "default", config: engine.Config{Threads: 2}},
	{name: "serial", config: engine.Config{Threads: 1}, settings: map[string]string{"shuffle_partitions": "1", "adaptive": "off"}},
	{name: "tiny-batches", config: engine.Config{Threads: 3, Testing: engine.Testing{BatchRows: 2}}},
	{
		name: "shuffled", config: engine.Config{Threads: 4, Testing: engine.Testing{BatchRows: 3}},
		settings: map[string]string{"shuffle_partitions": "5", "broadcast_threshold": "0", "adaptive": "off"},
	},
	{
		name: "shuffled-adaptive", config: engine.Config{Threads: 2, Testing: engine.Testing{BatchRows: 1}},
		settings: map[string]string{"shuffle_partitions": "64", "broadcast_threshold": "0"},
	},
	{name: "required-rules", config: engine.Config{Threads: 2, Testing: engine.Testing{RequiredRulesOnly: true}}},
	{
		name: "faults", config: engine.Config{Threads: 2, Testing: engine.Testing{BatchRows: 2, Faults: faults.Random(1, 0.3)}},
		settings: map[string]string{"shuffle_partitions": "3"},
	},
	{name: "disk", config: engine.Config{Threads: 2, Testing: engine.Testing{Disk: unsynced{}}}, onDisk: true},
}

// unsynced spares the suite its thousands of waits for the disk.
type unsynced struct{ catalog.OS }

func (unsynced) Sync(string) error { return nil }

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
		for _, c := range configurations {
			t.Run(c.name+"/"+strings.TrimSuffix(filepath.Base(path), ".slt"), func(t *testing.T) {
				t.Parallel()
				for _, failure := range c.run(t, records) {
					t.Errorf("%s:%v", path, failure)
				}
			})
		}
	}
}

func (c configuration) run(t *testing.T, records []slt.Record) []error {
	if c.onDisk {
		c.config.DBDir = t.TempDir()
	}
	db, err := engine.Open(c.config)
	if err != nil {
		t.Fatal(err)
	}
	failures := slt.Run(t.Context(), db, engine.SessionOptions{Settings: c.settings}, records)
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
		if failures := configurations[0].run(t, records); len(failures) != 1 {
			t.Errorf("%q gave failures %v, want one", text, failures)
		}
	}
}

func TestMalformedRecordsAreRefused(t *testing.T) {
	for _, text := range []string{"statement ok", "statement fine\nSELECT 1", "query I\nSELECT 1", "query X\nSELECT 1\n----", "SELECT 1"} {
		if _, err := slt.Parse(text); err == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}
