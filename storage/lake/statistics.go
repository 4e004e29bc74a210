package lake

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
)

const (
	// surveyedFiles is how many are looked at for an estimate.
	surveyedFiles = 64
	// guessedRowBytes is for a log that does not count rows.
	guessedRowBytes = 50
)

func (t *Table) estimate() storage.Statistics {
	files, rows := t.Survey()
	var sample []File
	for i := range min(len(files), surveyedFiles) {
		sample = append(sample, files[i*(len(files)-1)/max(min(len(files), surveyedFiles)-1, 1)])
	}
	if rows < 0 {
		rows = estimateRows(files, sample)
	}
	s := storage.Statistics{Rows: rows, Columnar: true, Columns: make([]storage.ColumnStatistics, len(t.columns))}
	for i, c := range t.Source.Columns {
		s.Columns[i] = estimateColumn(sample, i, c.Type, rows)
	}
	return s
}

func estimateRows(files, sample []File) float64 {
	var bytes, countedBytes, countedRows float64
	for _, f := range files {
		bytes += float64(f.Object().Size)
	}
	for _, f := range sample {
		if f.Rows() >= 0 {
			countedBytes, countedRows = countedBytes+float64(f.Object().Size), countedRows+float64(f.Rows())
		}
	}
	if countedBytes <= 0 {
		return bytes / guessedRowBytes
	}
	return math.Round(bytes * countedRows / countedBytes)
}

func estimateColumn(sample []File, index int, t types.Type, rows float64) (s storage.ColumnStatistics) {
	constants, areConstant := map[types.Value]bool{}, true
	for _, f := range sample {
		b := f.Bounds(index)
		switch {
		case b.OnlyNulls:
			continue
		case !b.HasRange:
			return storage.ColumnStatistics{}
		case !s.HasRange:
			s.HasRange, s.Min, s.Max = true, b.Min, b.Max
		}
		if types.Compare(t, b.Min, s.Min) < 0 {
			s.Min = b.Min
		}
		if types.Compare(t, b.Max, s.Max) > 0 {
			s.Max = b.Max
		}
		constants[b.Min], areConstant = true, areConstant && b.Min == b.Max
	}
	if areConstant {
		s.Distinct = float64(len(constants))
	} else if t.IsInteger() || t.Kind == types.Date {
		s.Distinct = min(float64(s.Max.Int)-float64(s.Min.Int)+1, rows)
	}
	return s
}
