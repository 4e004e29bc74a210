package resolve

import (
	"github.com/stagecut/stagecut/engine/tablecache"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/listing"
)

func keyOf(f Found) tablecache.Key {
	if f.Relation == nil {
		return tablecache.Key{Name: f.Name.Name}
	}
	return tablecache.Key{ID: f.Relation.ID}
}

// cached returns the cached form of a table that was just opened. If the table
// is not cached it returns the table itself, unless add is set.
func (r *Resolver) cached(f Found, table storage.Table, add bool) (storage.Table, error) {
	if r.registered(f) != nil { // Its rows are in memory already.
		return table, nil
	}
	if listing.IsPartial(table) {
		if r.Session.Shared.Cache.Has(keyOf(f)) {
			r.Listed.OpenAll()
			return nil, listing.ErrMoreFiles
		}
		return table, nil
	}
	opened := tablecache.Opened{Key: keyOf(f), Table: table, Relation: f.Relation, Settings: r.Physical, Env: r.Env}
	return r.Session.Shared.Cache.Table(opened, r.Tx.Cached, add)
}

// Cache starts to cache a table. It fills as it is read.
func (r *Resolver) Cache(f Found) (storage.Table, error) {
	table, err := r.openTable(f)
	if err != nil {
		return nil, err
	}
	return r.cached(f, table, true)
}

// Uncache stops caching a table.
func (r *Resolver) Uncache(f Found) { r.Session.Shared.Cache.Forget(keyOf(f)) }
