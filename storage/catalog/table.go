package catalog

import (
	"slices"

	"github.com/stagecut/stagecut/storage"
)

// Table returns a table that can be scanned until the transaction ends or sweeps.
func (t *Transaction) Table(relation *Relation) (storage.Table, error) {
	t.noteScan(relation)
	return t.open(relation, false)
}

// WithRowID is Table with the further column [storage.RowID], by which a [Change] is told its rows.
func (t *Transaction) WithRowID(relation *Relation) (storage.Table, error) {
	t.noteScan(relation)
	return t.open(relation, true)
}

// ForCheck is Table for a check of constraints, on which nothing that the transaction writes depends.
func (t *Transaction) ForCheck(relation *Relation) (storage.Table, error) {
	return t.open(relation, false)
}

func (t *Transaction) noteScan(relation *Relation) {
	_, isNoted := t.scanned[relation.ID]
	if old := t.base.ByID(relation.ID); !isNoted && (old == nil || old.truncations == relation.truncations) {
		t.scanned[relation.ID] = t.statement
	}
}

func (t *Transaction) open(relation *Relation, hasRowID bool) (storage.Table, error) {
	rows, err := t.store.medium.open(relation.Definition, relation.Segments, hasRowID)
	if err != nil {
		return nil, err
	}
	return &table{Table: rows, relation: relation, columns: withRowID(relation.PlainColumns(), hasRowID)}, nil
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
	statistics, analyzed := t.Table.Statistics(), t.relation.analysis
	columns := make([]storage.ColumnStatistics, len(t.columns))
	copy(columns, statistics.Columns)
	if statistics.Columns = columns; analyzed != nil && analyzed.Rows > 0 {
		for i, field := range analyzed.Fields {
			analyzed.estimate(i, statistics, t.relation.Position(field))
		}
	}
	for _, key := range t.relation.UniqueKeys() {
		if column := &columns[key[0]]; len(key) == 1 {
			column.Distinct, column.Counted = statistics.Rows*(1-column.NullFraction), nil
		}
	}
	return statistics
}

// analysis is what ANALYZE found, which the footers of files cannot tell.
type analysis struct {
	Rows     int64    `json:"rows"`
	Fields   []string `json:"fields"`
	Distinct []int64  `json:"distinct"`
}

// estimate applies what was found of field i to a column, which is -1 if it has been dropped.
func (a *analysis) estimate(i int, statistics storage.Statistics, position int) {
	if position < 0 {
		return
	}
	// A column with many values is taken to gain more as the table grows.
	column, share := &statistics.Columns[position], float64(a.Distinct[i])/float64(a.Rows)
	if column.Distinct, column.Counted = min(float64(a.Distinct[i]), statistics.Rows), nil; share > 0.1 {
		column.Distinct = share * statistics.Rows
	}
}

// SetSummary keeps a summary of all of a table's rows, for the optimizer.
func (t *Transaction) SetSummary(relation *Relation, summary *Summary) {
	analyzed := *relation
	analyzed.analysis = &analysis{Rows: summary.rows, Fields: relation.Fields()}
	for _, column := range summary.statistics().Columns {
		analyzed.analysis.Distinct = append(analyzed.analysis.Distinct, int64(column.Distinct))
	}
	t.Put(&analyzed)
}
