package parquet

import (
	"context"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

const (
	// minSampledRows is the size of the smallest table whose estimates are worth reading a page.
	minSampledRows = 100_000
	// sampleRows is how many rows are looked at, and maxSampleBytes the most memory that may take.
	sampleRows     = 4096
	maxSampleBytes = 32 << 20
	// minSampledRuns is the fewest runs whose length says something about the rest.
	minSampledRuns = 16
)

// runLength estimates how many rows in a row share a value in a sorted column of whole numbers, such as
// the key of a parent table. No footer tells that unless the column has a dictionary. It is 1 if unknown.
func (t *Table) runLength(index int) float64 {
	as := t.columns[index].Type
	if len(t.files) == 0 || as.Layout() != types.Ints {
		return 1
	}
	var first []*summary
	for _, f := range t.files[:min(2, len(t.files))] {
		if _, isConstant := f.constant(index); isConstant || f.fields[index].Shape != column.Scalar ||
			len(f.footer.Groups) == 0 {
			return 1
		}
		first = append(first, f.footer.summary(f.fields[index].Leaf, as))
	}
	s, file := first[0], t.files[0]
	a, b := s.bounds[0], first[len(first)-1].bounds[0]
	if len(s.bounds) > 1 {
		b = s.bounds[1]
	}
	chunk := &file.footer.Groups[0].Chunks[file.fields[index].Leaf.Index]
	if !a.HasRange || !b.HasRange || types.Compare(as, a.Max, b.Min) > 0 || chunk.Distinct > 0 {
		return 1
	}
	s.sampled.Do(func() { s.runLength = file.sampleRunLength(file.fields[index], as) })
	return s.runLength
}

// sampleRunLength reads the start of the first page. Errors are left for a scan to report.
func (f *tableFile) sampleRunLength(field *column.Field, as types.Type) float64 {
	handle, err := f.open(context.Background())
	if err != nil {
		return 1
	}
	defer handle.Close()
	source := column.Source{
		File: handle, Size: handle.Size(), Memory: memory.NewAccount(maxSampleBytes).Reserve("a sample"),
	}
	defer source.Close()
	reader, values := column.NewReader(&source, field, as), vector.New(as)
	if reader.Start(&f.footer.Groups[0]) != nil {
		return 1
	}
	end, err := reader.Advance(0)
	if err != nil || reader.Read(values, column.Rows{Offsets: vector.Sequence(int(min(end, sampleRows)))}) != nil {
		return 1
	}
	count, runs := 0, 0
	for row := range values.Len {
		if !values.IsNull(row) {
			count, runs = count+1, runs+vector.Count(row == 0 || !vector.SameKey(values, row, values, row-1))
		}
	}
	if runs < minSampledRuns {
		return 1
	}
	return float64(count) / float64(runs)
}

const (
	// A dictionary under leastWideDictionary bytes cannot make a batch large, whatever its entries are.
	leastWideDictionary = 16 << 10
	// Bounds under shortBound bytes speak for short values. Writers leave long ones out, or cut them at 64.
	shortBound     = 64
	maxHeaderBytes = 256
)

// stringBytes estimates the bytes of all of a column's values. A dictionary hides their size, and if
// the footer gives no sign that they are short, the header of its page is read.
func (f *tableFile) stringBytes(index int, as types.Type) float64 {
	field := f.fields[index]
	bytes := field.Bytes(f.footer.Footer)
	if field.Shape != column.Scalar || len(f.footer.Groups) == 0 {
		return bytes
	}
	chunk := &f.footer.Groups[0].Chunks[field.Leaf.Index]
	isShort := chunk.Min != nil && chunk.Max != nil && max(len(chunk.Min), len(chunk.Max)) < shortBound
	if !chunk.HasDictionary || chunk.Distinct > 0 || chunk.UncompressedSize < leastWideDictionary || isShort {
		return bytes
	}
	s := f.footer.summary(field.Leaf, as)
	s.sampled.Do(func() { s.entryBytes = f.sampleEntryBytes(chunk) })
	return max(bytes, s.entryBytes*float64(f.footer.Rows))
}

// sampleEntryBytes returns the mean size of a dictionary's entries, or 0. Errors are left for a scan to report.
func (f *tableFile) sampleEntryBytes(chunk *meta.Chunk) float64 {
	handle, err := f.open(context.Background())
	if err != nil {
		return 0
	}
	defer handle.Close()
	var header meta.PageHeader
	data := make([]byte, maxHeaderBytes)
	n, _ := handle.ReadAt(data, chunk.Start)
	if _, err := header.Parse(data[:n]); err != nil || header.Kind != meta.DictionaryPage {
		return 0
	}
	return float64(header.Size) / float64(max(header.Values, 1))
}
