package engine

import (
	"github.com/stagecut/stagecut/engine/tablecache"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
)

func keyOf(f found) tablecache.Key {
	if f.relation == nil {
		return tablecache.Key{Name: f.name.Name}
	}
	return tablecache.Key{ID: f.relation.ID}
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
	execution, err := s.start(logical.WholeTable(table))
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
	if s.registered(f) != nil { // Its rows are in memory already.
		return table, nil
	}
	opened := tablecache.Opened{Key: keyOf(f), Table: table, Relation: f.relation, Settings: s.physicalSettings(), Env: s.env}
	return s.db.cache.Table(opened, s.tx.cached, add)
}

func (s *statement) uncache(f found) { s.db.cache.Forget(keyOf(f)) }
