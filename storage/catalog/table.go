package catalog

import (
	"slices"

	"github.com/stagecut/stagecut/storage"
)

// Table returns a table that can be scanned until the transaction ends or sweeps.
func (t *Transaction) Table(relation *Relation) (storage.Table, error) {
	return t.table(relation, relation.Parts, false)
}

// WithRowID is Table with the further column [storage.RowID], by which a [Change] is told its rows.
func (t *Transaction) WithRowID(relation *Relation) (storage.Table, error) {
	return t.table(relation, relation.Parts, true)
}

func (t *Transaction) table(relation *Relation, parts []*Part, hasRowID bool) (storage.Table, error) {
	if old := t.base.relations[relation.Name]; old == nil || old.truncations == relation.truncations {
		t.scanned[relation.ID] = true
	}
	rows, err := t.store.medium.open(relation.Definition, parts, hasRowID)
	if err != nil {
		return nil, err
	}
	return &table{Table: rows, relation: relation, columns: withRowID(relation.Columns, hasRowID)}, nil
}

func withRowID(columns []storage.Column, hasRowID bool) []storage.Column {
	if hasRowID {
		return append(slices.Clip(columns), storage.RowID)
	}
	return columns
}

// table adds what the catalog knows to what the parts know themselves.
type table struct {
	storage.Table
	relation *Relation
	columns  []storage.Column
}

func (t *table) Columns() []storage.Column { return t.columns }

func (t *table) Unwrap() storage.Table { return t.Table }

func (t *table) WithParts(parts []storage.Part) storage.Table {
	if wider := storage.WithParts(t.Table, parts); wider != nil {
		return &table{Table: wider, relation: t.relation, columns: storage.AppendParts(t.columns, parts)}
	}
	return nil
}

func (t *table) Bucketing() (columns []int, buckets int) {
	return t.relation.BucketColumns, t.relation.Buckets
}

func (t *table) Statistics() storage.Statistics {
	statistics := t.Table.Statistics()
	analyzed := t.relation.analysis
	if analyzed == nil || analyzed.Rows == 0 {
		return statistics
	}
	columns := make([]storage.ColumnStatistics, len(t.columns))
	copy(columns, statistics.Columns)
	for i, distinct := range analyzed.Distinct {
		// A column with many values is taken to gain more as the table grows.
		columns[i].Counted = nil
		share := float64(distinct) / float64(analyzed.Rows)
		if columns[i].Distinct = min(float64(distinct), statistics.Rows); share > 0.1 {
			columns[i].Distinct = share * statistics.Rows
		}
	}
	statistics.Columns = columns
	return statistics
}

// analysis is what ANALYZE found, which the footers of files cannot tell.
type analysis struct {
	Rows     int64   `json:"rows"`
	Distinct []int64 `json:"distinct"`
}

// SetSummary keeps a summary of all of a table's rows, for the optimizer.
func (t *Transaction) SetSummary(relation *Relation, summary *Summary) {
	analyzed := relation.withParts(relation.Parts)
	analyzed.analysis = &analysis{Rows: summary.rows}
	for _, column := range summary.statistics().Columns {
		analyzed.analysis.Distinct = append(analyzed.analysis.Distinct, int64(column.Distinct))
	}
	t.edit().relations[relation.Name] = analyzed
}
