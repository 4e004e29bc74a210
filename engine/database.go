// Package engine runs SQL statements for sessions, which are all that a front end needs. It is an engine part,
// not supported API.
//
// A query passes through three steps, all called from query.go:
//
//	sql/bind -> logical/rules -> a backend, which locally is physical/exec and then fragment
//
// This package has the life of a statement: requests, results, prepared statements and portals. What each
// kind of statement does lies in ddl, dml and copy, over the names that resolve finds and the state in session.
package engine

import (
	"github.com/stagecut/stagecut/engine/access"
	"github.com/stagecut/stagecut/engine/activity"
	"github.com/stagecut/stagecut/engine/advise"
	"github.com/stagecut/stagecut/engine/backend"
	"github.com/stagecut/stagecut/engine/backend/local"
	"github.com/stagecut/stagecut/engine/backend/spark"
	"github.com/stagecut/stagecut/engine/pgcatalog"
	"github.com/stagecut/stagecut/engine/session"
	"github.com/stagecut/stagecut/engine/settings"
	"github.com/stagecut/stagecut/fragment"
	"github.com/stagecut/stagecut/fragment/history"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/catalog/folder"
	"github.com/stagecut/stagecut/storage/listing"
)

// Config says how a database is opened. The zero value is an empty database in memory.
type Config struct {
	// FilesDir holds files that are read-only tables. Relative paths in SQL start there.
	FilesDir string
	// Confined keeps SQL from every file outside FilesDir.
	Confined bool
	// Allowed are further URLs and folders under which a confined SQL may use files.
	Allowed []string
	// Iceberg attaches REST catalogs, each as NAME=URL. IcebergToken or IcebergCredential, if set, logs in to them.
	Iceberg                         []string
	IcebergToken, IcebergCredential string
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
	Disk folder.FileSystem
}

// Database is what sessions share. It is safe for concurrent use.
type Database struct {
	config Config
	shared *session.Shared
	local  local.Backend
	// spark is nil if no cluster is configured.
	spark    *spark.Cluster
	numbers  pgcatalog.Numbers
	activity activity.Registry
	workload advise.Workload
	history  *history.History
}

// Open opens a database, which the caller must close.
func Open(config Config) (_ *Database, err error) {
	account := memory.NewAccount(config.MemoryLimit)
	if config.Testing.ForceSpills {
		account.ForceSpills()
	}
	scheduler := fragment.NewScheduler(fragment.Config{
		Threads: config.Threads, Memory: account, Faults: config.Testing.Faults,
	})
	shared := &session.Shared{
		Stored: catalog.InMemory(account), Registered: catalog.InMemory(account), Memory: account,
		Threads: scheduler.Threads(), ReadOnly: config.ReadOnly, HasSpark: config.Spark.Address != "",
	}
	d := &Database{
		config: config, shared: shared, local: local.Backend{Scheduler: scheduler}, history: history.New(scheduler),
	}
	shared.Files, err = listing.Open(listing.Config{
		Dir: config.FilesDir, Confined: config.Confined, Database: config.DBDir,
		Allowed: config.Allowed, Memory: account,
		Catalogs: config.Iceberg, CatalogToken: config.IcebergToken, CatalogCredential: config.IcebergCredential,
	})
	if err == nil && shared.HasSpark {
		d.spark, err = spark.Open(config.Spark, account)
	}
	if err == nil && config.DBDir != "" {
		options := folder.Options{ReadOnly: config.ReadOnly, Files: config.Testing.Disk}
		shared.Stored, err = catalog.Open(config.DBDir, options, account)
	}
	if err != nil {
		return nil, err
	}
	return d, nil
}

// backend returns the backend that some settings choose.
func (d *Database) backend(values *settings.Values) backend.Backend {
	if values.OnSpark() {
		return d.spark
	}
	return d.local
}

// Login is how a client proves that it is some role.
type Login = access.Login

// Login finds whom a client's user name stands for.
func (d *Database) Login(user string, serverHasPassword bool) Login {
	return access.LoginOf(d.shared.Stored.Latest(), user, serverHasPassword)
}

// HasRoles reports whether clients must log in as a role.
func (d *Database) HasRoles() bool { return d.shared.Stored.Latest().HasRoles() }

// MayWatch reports whether one role may see the statements of another.
func (d *Database) MayWatch(role, other uint64) bool {
	return d.shared.Stored.Latest().MayWatch(role, other)
}

// Scheduler returns the scheduler that runs every query.
func (d *Database) Scheduler() *fragment.Scheduler { return d.local.Scheduler }

// Close releases the database. Its sessions must have been closed.
func (d *Database) Close() error {
	d.shared.Cache.Clear()
	d.shared.Files.Close()
	if d.spark != nil {
		d.spark.Close()
	}
	_ = d.shared.Registered.Close() // A store in memory cannot fail to close.
	return d.shared.Stored.Close()
}
