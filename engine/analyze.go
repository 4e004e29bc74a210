package engine

import (
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/rdd/lineage"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage/catalog"
)

func (s *statement) analyze(node *ast.Analyze) (*Result, error) {
	var relations []*catalog.Relation
	if len(node.Tables) == 0 {
		relations = s.tx.relations()
	}
	for _, name := range node.Tables {
		f, err := s.mustFind(name)
		if err != nil {
			return nil, err
		}
		if _, err := f.changeable(ast.Table); err != nil {
			s.notify(Warning, sqlerr.New(sqlerr.Warning, "skipping \"%s\" --- only created tables keep statistics", name.Name))
			continue
		}
		relations = append(relations, f.relation)
	}
	for _, relation := range relations {
		if relation.View == nil {
			if err := s.analyzeTable(relation); err != nil {
				return nil, err
			}
		}
	}
	return done("ANALYZE"), nil
}

func (s *statement) analyzeTable(relation *catalog.Relation) error {
	tables := s.tx.catalogOf(relation.Name.Schema)
	table, err := tables.Table(relation)
	if err != nil {
		return err
	}
	execution, err := s.start(logical.WholeTable(table))
	if err != nil {
		return err
	}
	defer execution.Close()
	summaries, err := eachPartition(execution, func(_ *lineage.Task, rows partitionRows) (*catalog.Summary, error) {
		summary := catalog.NewSummary(relation.Columns)
		return summary, rows(func(batch *vector.Batch) error {
			summary.Add(batch)
			return nil
		})
	})
	if err != nil {
		return err
	}
	total := catalog.NewSummary(relation.Columns)
	for _, summary := range summaries {
		total.Merge(summary)
	}
	tables.SetSummary(relation, total)
	return nil
}
