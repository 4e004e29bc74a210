package dml

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Analyze runs ANALYZE.
func (p Planner) Analyze(node *ast.Analyze) error {
	var relations []*catalog.Relation
	if len(node.Tables) == 0 {
		relations = p.Names.Tx.Relations()
	}
	for _, name := range node.Tables {
		f, err := p.Names.MustFind(name)
		if err != nil {
			return err
		}
		if _, err := f.Changeable(ast.Table); err != nil {
			p.Notices.Warn(sqlerr.Warning, "skipping \"%s\" --- only created tables keep statistics", name.Name)
			continue
		}
		relations = append(relations, f.Relation)
	}
	for _, relation := range relations {
		if relation.View == nil {
			if err := p.analyzeTable(relation); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p Planner) analyzeTable(relation *catalog.Relation) error {
	tables := p.Names.Tx.CatalogOf(relation.Name.Schema)
	table, err := tables.Table(relation)
	if err != nil {
		return err
	}
	var summaries storage.Written[*catalog.Summary]
	summarize := func(write storage.Write, rows vector.Rows) error {
		summary := catalog.NewSummary(relation.Columns)
		summaries.Set(write.Partition, summary)
		return rows(func(batch *vector.Batch) error {
			summary.Add(batch)
			return nil
		})
	}
	sink := &taskSink{name: "statistics of " + table.Name(), write: summarize}
	if err := p.RunLocally(logical.Into(sink, logical.WholeTable(table))); err != nil {
		return err
	}
	total := catalog.NewSummary(relation.Columns)
	for _, summary := range summaries.InOrder() {
		total.Merge(summary)
	}
	tables.SetSummary(relation, total)
	return nil
}
