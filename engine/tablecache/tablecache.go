// Package tablecache holds the tables that CACHE TABLE named, for all sessions. It is an engine part,
// not supported API.
//
// An entry answers only for the very state that it was made of. A reader of another state puts a new entry
// in its place, which fills as it is read, so no write has to remember to invalidate anything.
package tablecache

import (
	"sync"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/physical/exec"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Cache is safe for concurrent use. The zero value is empty.
type Cache struct {
	mu      sync.Mutex
	entries map[Key]*entry
}

// Key is the ID of a created table, or the name of one made of files.
type Key struct {
	ID   uint64
	Name string
}

// state is a state of a created table, or the version of some files.
type state struct {
	relation *catalog.Relation
	version  string
}

type entry struct {
	state state
	table *exec.Cached
	// holders counts the cache itself and the transactions that have used the entry.
	holders int
}

// Holds are the entries that one transaction has read, which stay whole until [Cache.Release].
type Holds map[*entry]bool

// Opened is a table that a statement has just opened.
type Opened struct {
	Key   Key
	Table storage.Table
	// Relation is nil for a table made of files.
	Relation *catalog.Relation
	// Settings and Env are the statement's, with which a new entry's scan is planned.
	Settings exec.Settings
	Env      *function.Env
}

// versioned is a table of files that can tell when they have changed.
type versioned interface{ Version() string }

// Table returns the cached form of a table. If it is not cached that is the table itself, unless add is set.
func (c *Cache) Table(opened Opened, holds Holds, add bool) (storage.Table, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	e, now := c.entries[opened.Key], state{relation: opened.Relation}
	if e == nil && !add {
		return opened.Table, nil
	}
	if opened.Relation == nil {
		files, ok := opened.Table.(versioned)
		if !ok {
			return nil, sqlerr.Unsupported("CACHE TABLE of these files")
		}
		now.version = files.Version()
	}
	if e == nil || e.state != now {
		fresh, err := exec.Cache(opened.Table, opened.Settings, opened.Env)
		if err != nil {
			return nil, err
		}
		if c.remove(opened.Key); c.entries == nil {
			c.entries = map[Key]*entry{}
		}
		e = &entry{state: now, table: fresh, holders: 1}
		c.entries[opened.Key] = e
	}
	if !holds[e] {
		holds[e] = true
		e.holders++
	}
	return e.table, nil
}

// Has reports whether a table is cached.
func (c *Cache) Has(key Key) bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.entries[key] != nil
}

// Forget stops caching a table.
func (c *Cache) Forget(key Key) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
}

// Clear forgets every table.
func (c *Cache) Clear() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.entries {
		c.remove(key)
	}
}

// Release ends a finished transaction's holds, and forgets the created tables that it never committed.
func (c *Cache) Release(holds Holds, exists func(id uint64) bool) {
	for e := range holds {
		if relation := e.state.relation; relation != nil && !exists(relation.ID) {
			c.Forget(Key{ID: relation.ID})
		}
		c.mu.Lock()
		e.release()
		c.mu.Unlock()
	}
}

func (c *Cache) remove(key Key) {
	if e := c.entries[key]; e != nil {
		delete(c.entries, key)
		e.release()
	}
}

func (e *entry) release() {
	if e.holders--; e.holders == 0 {
		e.table.Free()
	}
}
