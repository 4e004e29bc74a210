package catalog

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
)

// Summary gathers the statistics of rows in one pass, in constant memory.
type Summary struct {
	rows    int64
	columns []columnSummary
}

type columnSummary struct {
	of       types.Type
	nulls    int64
	bytes    int64 // of strings
	hasRange bool
	min, max types.Value
	sketch   hashtable.Sketch
}

// NewSummary returns the summary of no rows.
func NewSummary(columns []storage.Column) *Summary {
	s := &Summary{columns: make([]columnSummary, len(columns))}
	for i, column := range columns {
		s.columns[i].of = column.Type
	}
	return s
}

// Add counts more rows.
func (s *Summary) Add(batch *vector.Batch) {
	s.rows += int64(batch.Count())
	scratch := make([]int32, batch.Len)
	for i := range s.columns {
		column, values := &s.columns[i], batch.Columns[i]
		valid := vector.SelectValid(scratch, values, batch.Rows())
		column.nulls += int64(batch.Count() - len(valid))
		column.sketch.Add(values, valid)
		if column.of.Layout() >= types.Bytes {
			for _, row := range valid {
				column.bytes += int64(values.Weight(int(row)))
			}
		} else if len(valid) > 0 {
			low, high := extremes(values, valid)
			column.cover(values.Value(int(low)), values.Value(int(high)))
		}
	}
}

// extremes returns the rows of the least and the greatest value.
func extremes(values *vector.Vector, rows []int32) (low, high int32) {
	low, high = rows[0], rows[0]
	if values.Layout() == types.Ints {
		ints := values.Ints()
		for _, row := range rows {
			if ints[row] < ints[low] {
				low = row
			} else if ints[row] > ints[high] {
				high = row
			}
		}
		return low, high
	}
	for _, row := range rows {
		if vector.CompareRows(values, int(row), values, int(low)) < 0 {
			low = row
		} else if vector.CompareRows(values, int(row), values, int(high)) > 0 {
			high = row
		}
	}
	return low, high
}

func (c *columnSummary) cover(low, high types.Value) {
	if !c.hasRange || types.Compare(c.of, low, c.min) < 0 {
		c.min = low
	}
	if !c.hasRange || types.Compare(c.of, high, c.max) > 0 {
		c.max = high
	}
	c.hasRange = true
}

// Merge counts the rows of another summary of the same columns.
func (s *Summary) Merge(other *Summary) {
	s.rows += other.rows
	for i := range other.columns {
		s.columns[i].merge(&other.columns[i])
	}
}

func (c *columnSummary) merge(other *columnSummary) {
	if c.nulls, c.bytes = c.nulls+other.nulls, c.bytes+other.bytes; other.hasRange {
		c.cover(other.min, other.max)
	}
	c.sketch.Merge(&other.sketch)
}

func (s *Summary) statistics() storage.Statistics {
	statistics := storage.Statistics{Rows: float64(s.rows), Columns: make([]storage.ColumnStatistics, len(s.columns))}
	for i := range s.columns {
		column := &s.columns[i]
		statistics.Widths = append(statistics.Widths, float64(column.bytes)/float64(max(s.rows, 1)))
		width := column.max.Float - column.min.Float
		statistics.Columns[i] = storage.ColumnStatistics{
			Distinct:     min(math.Round(column.sketch.Distinct()), float64(s.rows-column.nulls)),
			NullFraction: float64(column.nulls) / float64(max(s.rows, 1)),
			HasRange:     column.hasRange && !math.IsNaN(width) && !math.IsInf(width, 0),
			Min:          column.min, Max: column.max,
		}
	}
	return statistics
}
