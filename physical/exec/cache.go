package exec

import (
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/physical/operator/scan"
	"github.com/stagecut/stagecut/storage"
)

// Cached is a table whose decoded batches are kept, as a persisted RDD, from the first time that they are read.
type Cached struct {
	storage.Table
	rdd *scan.Cache
}

// Cache returns one state of a table, cached. It reads nothing yet.
func Cache(table storage.Table, settings Settings, env *function.Env) (*Cached, error) {
	p, err := NewPlan(logical.WholeTable(table), settings, env)
	if err != nil {
		return nil, err
	}
	return &Cached{Table: table, rdd: scan.NewCache(p.Lineage(nil))}, nil
}

// Unwrap returns the table as it is stored.
func (c *Cached) Unwrap() storage.Table { return c.Table }

// Free drops the batches.
func (c *Cached) Free() { c.rdd.Cache.Free() }

// Bucketing implements storage.Bucketed.
func (c *Cached) Bucketing() (columns []int, buckets int) {
	if table, ok := c.Table.(storage.Bucketed); ok {
		return table.Bucketing()
	}
	return nil, 0
}
