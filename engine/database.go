// Package engine runs SQL statements: it holds a database's shared parts, each
// session's settings and transaction, and what every kind of statement does.
// It is an engine part, not supported API.
//
// A query passes through four packages, all called from query.go:
//
//	sql (bind) -> logical/rules (optimize) -> physical (plan) -> fragment (run)
package engine

import (
	"github.com/stagecut/stagecut/engine/activity"
	"github.com/stagecut/stagecut/engine/backend/spark"
	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/engine/tablecache"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Config says how a database is opened. The zero value is an empty database in memory.
type Config struct {
	// FilesDir holds files that are read-only tables. Relative paths in SQL start there.
	FilesDir string
	// Confined keeps SQL from every file outside FilesDir.
	Confined bool
	// DBDir keeps created tables. Without it they are held in memory.
	DBDir string
	// ReadOnly refuses every statement that writes a table or a file.
	ReadOnly bool
	// Threads is how many tasks compute at once. The default is GOMAXPROCS.
	Threads int
	// MemoryLimit bounds, in bytes, what all queries and tables in memory hold. Zero is no limit.
	MemoryLimit int64
	// Spark is the cluster for SET engine = 'spark'. There is none if its Address is empty.
	Spark   spark.Config
	Testing Testing
}

// Testing changes how statements run, and must never change a result.
type Testing struct {
	// BatchRows, if not zero, replaces the usual size of a batch.
	BatchRows int
	// RequiredRulesOnly turns the optional optimizer rules off.
	RequiredRulesOnly bool
	// ForceSpills makes all that can spill do so.
	ForceSpills bool
	// Faults is [fragment.Config.Faults].
	Faults func(stage *fragment.Stage, partition, attempt int) fragment.Fault
	// Disk, if not nil, stands between the database and the files of DBDir.
	Disk catalog.FileSystem
}

// Database is what sessions share. It is safe for concurrent use.
type Database struct {
	config     Config
	scheduler  *fragment.Scheduler
	store      *catalog.Store
	files      *fileTables
	registered *catalog.Store
	cache      tablecache.Cache
	numbers    pgcatalog.Numbers
	activity   activity.Registry
	history    *history.History
	// spark is nil if no cluster is configured.
	spark *spark.Cluster
}

// Open opens a database, which the caller must close.
func Open(config Config) (*Database, error) {
	account := memory.NewAccount(config.MemoryLimit)
	if config.Testing.ForceSpills {
		account.ForceSpills()
	}
	files, err := openFileTables(config)
	if err != nil {
		return nil, err
	}
	var cluster *spark.Cluster
	if config.Spark.Address != "" {
		if cluster, err = spark.Open(config.Spark); err != nil {
			return nil, err
		}
	}
	store := catalog.InMemory(account)
	if config.DBDir != "" {
		options := catalog.Options{ReadOnly: config.ReadOnly, Files: config.Testing.Disk}
		if store, err = catalog.Open(config.DBDir, options, account); err != nil {
			return nil, err
		}
	}
	scheduler := fragment.NewScheduler(fragment.Config{Threads: config.Threads, Memory: account, Faults: config.Testing.Faults})
	return &Database{
		config: config, scheduler: scheduler, history: history.New(scheduler), store: store, files: files, spark: cluster,
		registered: catalog.InMemory(account),
	}, nil
}

// Scheduler returns the scheduler that runs every query.
func (d *Database) Scheduler() *fragment.Scheduler { return d.scheduler }

// Close releases the database. Its sessions must have been closed.
func (d *Database) Close() error {
	d.cache.Clear()
	if d.spark != nil {
		d.spark.Close()
	}
	_ = d.registered.Close() // A store in memory cannot fail to close.
	return d.store.Close()
}
