package dml

import (
	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
)

// Cache runs CACHE TABLE or UNCACHE TABLE, and returns its command tag.
func (p Planner) Cache(node *ast.Cache) (tag string, err error) {
	switch f, err := p.FindExisting(node.Table, "relation", node.IfExists); {
	case node.Uncache:
		p.Names.Uncache(f)
		return "UNCACHE TABLE", err
	case !f.Exists():
		return "CACHE TABLE", err
	case f.IsSystem():
		return "", resolve.SystemDenied(f.Name)
	case f.Kind() == ast.View:
		return "", sqlerr.Unsupported("CACHE TABLE of a view").
			WithHint("CREATE TEMP TABLE ... AS keeps a view's rows in memory.")
	default:
		if err = p.fillCache(f); err != nil {
			p.Names.Uncache(f)
		}
		return "CACHE TABLE", err
	}
}

func (p Planner) fillCache(f resolve.Found) error {
	table, err := p.Names.Cache(f)
	if err != nil {
		return err
	}
	read := func(_ storage.Write, rows vector.Rows) error { return rows(vector.Discard) }
	return p.RunLocally(logical.Into(&taskSink{name: "the cache of " + table.Name(), write: read},
		logical.WholeTable(table)))
}
