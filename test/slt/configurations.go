package slt

import (
	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/engine/backend/spark"
	"github.com/stagecut/stagecut/fragment/faults"
	"github.com/stagecut/stagecut/storage/catalog/folder"
)

// Configuration is a way to run statements.
type Configuration struct {
	Name     string
	config   engine.Config
	Settings map[string]string
	onDisk   bool
}

// Configurations must all give the same answers.
var Configurations = []Configuration{
	{Name: "default", config: engine.Config{Threads: 2}},
	{Name: "serial", config: engine.Config{Threads: 1},
		Settings: map[string]string{"shuffle_partitions": "1", "adaptive": "off"}},
	{Name: "tiny-batches", config: engine.Config{Threads: 3, Testing: engine.Testing{BatchRows: 2}}},
	{
		Name: "shuffled", config: engine.Config{Threads: 4, Testing: engine.Testing{BatchRows: 3}},
		Settings: map[string]string{"shuffle_partitions": "5", "broadcast_threshold": "0", "adaptive": "off"},
	},
	{
		Name: "shuffled-adaptive", config: engine.Config{Threads: 2, Testing: engine.Testing{BatchRows: 1}},
		Settings: map[string]string{"shuffle_partitions": "64", "broadcast_threshold": "0"},
	},
	{Name: "required-rules", config: engine.Config{Threads: 2, Testing: engine.Testing{RequiredRulesOnly: true}}},
	{
		Name: "faults", config: engine.Config{
			Threads: 2, Testing: engine.Testing{BatchRows: 2, Faults: faults.Random(1, 0.3)},
		},
		Settings: map[string]string{"shuffle_partitions": "3"},
	},
	{
		Name: "spilled", config: engine.Config{Threads: 2, Testing: engine.Testing{BatchRows: 2, ForceSpills: true}},
		Settings: map[string]string{"shuffle_partitions": "2"},
	},
	{Name: "disk", config: engine.Config{Threads: 2, Testing: engine.Testing{Disk: unsynced{}}}, onDisk: true},
}

// OnSpark has a cluster, which reads the tables' files once a session sets its engine.
func OnSpark(cluster spark.Config) Configuration {
	config := engine.Config{Threads: 2, Spark: cluster, Testing: engine.Testing{Disk: unsynced{}}}
	return Configuration{Name: "spark", config: config, onDisk: true}
}

// OnDisk returns the configuration with its tables in files.
func (c Configuration) OnDisk() Configuration {
	c.onDisk, c.config.Testing.Disk = true, unsynced{}
	return c
}

// IsOnDisk reports whether a database outlasts its closing.
func (c Configuration) IsOnDisk() bool { return c.onDisk }

// Open opens a database, which may keep its tables in dir.
func (c Configuration) Open(dir string) (*engine.Database, error) {
	if c.onDisk {
		c.config.DBDir = dir
	}
	return engine.Open(c.config)
}

// unsynced spares the suite its thousands of waits for the disk.
type unsynced struct{ folder.OS }

func (unsynced) Sync(string) error { return nil }
