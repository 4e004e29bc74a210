package engine

import (
	"sync"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/physical"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/sql/syntax/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// tableCache holds the tables that CACHE TABLE named, for all sessions. An entry answers only
// for the very state that it was made of. A reader of another state puts a new entry in its
// place, which fills as it is read, so no write has to remember to invalidate anything.
type tableCache struct {
	mu      sync.Mutex
	entries map[cacheKey]*cacheEntry
}

// cacheKey is the ID of a created table, or the name of one made of files.
type cacheKey struct {
	id   uint64
	name string
}

// tableState is a state of a created table, or the version of some files.
type tableState struct {
	relation *catalog.Relation
	version  string
}

type cacheEntry struct {
	state tableState
	table *physical.Cached
	// holders counts the cache itself and the transactions that have used the entry.
	holders int
}

// versioned is a table of files that can tell when they have changed.
type versioned interface{ Version() string }

func keyOf(f found) cacheKey {
	if f.relation == nil {
		return cacheKey{name: f.name.Name}
	}
	return cacheKey{id: f.relation.ID}
}

func (s *statement) cache(node *ast.Cache) (*Result, error) {
	f, err := s.findExisting(node.Table, "relation", node.IfExists)
	if node.Uncache {
		s.uncache(f)
		return done("UNCACHE TABLE"), err
	}
	if !f.exists() {
		return done("CACHE TABLE"), err
	}
	if f.isSystem() {
		return nil, systemDenied(f.name)
	}
	if f.kind() == ast.View {
		return nil, sqlerr.Unsupported("CACHE TABLE of a view").WithHint("CREATE TEMP TABLE ... AS keeps a view's rows in memory.")
	}
	if err := s.fillCache(f); err != nil {
		s.uncache(f)
		return nil, err
	}
	return done("CACHE TABLE"), nil
}

func (s *statement) fillCache(f found) error {
	table, err := s.openTable(f)
	if err != nil {
		return err
	}
	if table, err = s.cached(f, table, true); err != nil {
		return err
	}
	execution, err := s.start(wholeTable(table))
	if err != nil {
		return err
	}
	defer execution.Close()
	return execution.EachPartition(func(_ *lineage.Task, rows partitionRows) error {
		return rows(func(*vector.Batch) error { return nil })
	})
}

// cached returns the cached form of a table that was just opened. If the table
// is not cached it returns the table itself, unless add is set.
func (s *statement) cached(f found, table storage.Table, add bool) (storage.Table, error) {
	cache, key, state := &s.db.cache, keyOf(f), tableState{relation: f.relation}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	entry := cache.entries[key]
	if entry == nil && !add || s.registered(f) != nil {
		return table, nil
	}
	if f.relation == nil {
		files, ok := table.(versioned)
		if !ok {
			return nil, sqlerr.Unsupported("CACHE TABLE of these files")
		}
		state.version = files.Version()
	}
	if entry == nil || entry.state != state {
		fresh, err := physical.Cache(table, s.physicalSettings(), s.env)
		if err != nil {
			return nil, err
		}
		cache.remove(key)
		entry = &cacheEntry{state: state, table: fresh, holders: 1}
		cache.entries[key] = entry
	}
	if !s.tx.cached[entry] {
		s.tx.cached[entry] = true
		entry.holders++
	}
	return entry.table, nil
}

func (s *statement) uncache(f found) { s.db.cache.forget(keyOf(f)) }

func (c *tableCache) forget(key cacheKey) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.remove(key)
}

// releaseCached ends a finished transaction's hold on entries, and forgets those of tables that it never committed.
func (s *Session) releaseCached(entries map[*cacheEntry]bool) {
	cache := &s.db.cache
	for entry := range entries {
		if relation := entry.state.relation; relation != nil && !s.db.store.Has(relation.ID) && !s.temp.Has(relation.ID) {
			cache.forget(cacheKey{id: relation.ID})
		}
		cache.mu.Lock()
		entry.release()
		cache.mu.Unlock()
	}
}

func (c *tableCache) remove(key cacheKey) {
	if entry := c.entries[key]; entry != nil {
		delete(c.entries, key)
		entry.release()
	}
}

func (e *cacheEntry) release() {
	if e.holders--; e.holders == 0 {
		e.table.Free()
	}
}
