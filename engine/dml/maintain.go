package dml

import (
	"slices"

	"github.com/stagecut/stagecut/engine/resolve"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Maintain runs ANALYZE or VACUUM.
func (r *Runner) Maintain(node *ast.Analyze) error {
	tables, err := r.maintained(node.Tables)
	for i := 0; i < len(tables) && err == nil && !node.SkipsAnalysis; i++ {
		err = r.analyze(tables[i])
	}
	for i := 0; i < len(tables) && err == nil && node.Vacuum; i++ {
		err = r.Names.Tx.CatalogOf(tables[i].Name.Schema).Vacuum(r.Names.Context, tables[i].ID)
	}
	return err
}

// maintained finds the tables that have some names, or all, as far as the statement's role owns them.
func (r *Runner) maintained(names []ast.TableName) (tables []*catalog.Relation, err error) {
	isForeign := func(table *catalog.Relation) bool {
		return !table.Kind.HasRows() || !r.Names.Roles().ActsAs(r.Names.Role(), table.Owner)
	}
	if len(names) == 0 {
		return slices.DeleteFunc(r.Names.Tx.Relations(), isForeign), nil
	}
	for _, name := range names {
		switch f, err := r.Names.MustFind(name); {
		case err != nil:
			return nil, err
		case f.Relation == nil || f.Index != nil || isForeign(f.Relation):
			r.Notices.Warn(sqlerr.Warning,
				"skipping \"%s\" --- only a created table's owner can analyze or vacuum it", name.Name)
		default:
			tables = append(tables, f.Relation)
		}
	}
	return tables, nil
}

func (r *Runner) analyze(relation *catalog.Relation) error {
	tables, columns := r.Names.Tx.CatalogOf(relation.Name.Schema), relation.PlainColumns()
	table, err := tables.ForCheck(relation)
	if err != nil {
		return err
	}
	var summaries storage.Written[*catalog.Summary]
	err = r.read(table, "statistics of", func(write storage.Write, rows vector.Rows) error {
		summary := catalog.NewSummary(columns)
		summaries.Set(write.Partition, summary)
		return rows(func(batch *vector.Batch) error {
			summary.Add(batch)
			return nil
		})
	})
	if err != nil {
		return err
	}
	total := catalog.NewSummary(columns)
	for _, summary := range summaries.InOrder() {
		total.Merge(summary)
	}
	tables.SetSummary(relation, total)
	return nil
}

// Cache is CACHE TABLE.
func (r *Runner) Cache(f resolve.Found) error {
	switch {
	case f.IsSystem():
		return resolve.SystemDenied(f.Name)
	case f.Kind() != ast.Table && f.Kind() != ast.MaterializedView:
		return sqlerr.Unsupported("CACHE TABLE of a %s", f.Kind().Noun()).
			WithHint("CREATE TEMP TABLE ... AS keeps a view's rows in memory.")
	}
	table, err := r.Names.Cache(f)
	if err == nil {
		err = r.read(table, "the cache of", func(_ storage.Write, rows vector.Rows) error {
			return rows(vector.Discard)
		})
	}
	if err != nil {
		r.Names.Uncache(f)
	}
	return err
}
