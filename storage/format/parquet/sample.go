package parquet

import (
	"context"
	"math"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

const (
	// minSampledRows is the size of the smallest table whose estimates are worth reading a page.
	minSampledRows = 100_000
	// sampleRows is how many rows are looked at in each of two places, in at most maxSampleBytes of memory.
	sampleRows     = 4096
	maxSampleBytes = 32 << 20
	// Strings longer than maxSampledWidth are seldom keys, and slow to sample.
	maxSampledWidth = 48
)

// sampledDistinct estimates a column's distinct values from rows at the start and in the middle of the table, or
// returns 0. A footer can only say that a writer saw no use in a dictionary, and each writer draws that line elsewhere.
func (t *Table) sampledDistinct(index int, values float64) float64 {
	file, as := t.files[0], t.columns[index].Type
	middle := t.files[len(t.files)/2]
	for _, f := range []*tableFile{file, middle} {
		if _, isConstant := f.constant(index); isConstant || f.IsRemote || f.fields[index].Shape != column.Scalar ||
			len(f.footer.Groups) == 0 {
			return 0
		}
	}
	s := file.footer.summary(file.fields[index].Leaf, as)
	s.counted.Do(func() {
		group, row := len(middle.footer.Groups)/2, int64(0)
		if middle == file && group == 0 {
			row = file.footer.Groups[0].Rows / 2
		}
		s.sample = compareSamples(file.sample(index, as, 0, 0), middle.sample(index, as, group, row))
	})
	return min(s.sample.population, s.sample.perValue*values)
}

// sampled is what two samples show of a column.
type sampled struct {
	// perValue is the distinct values per value within one. population is how many there are in all, by their overlap.
	perValue, population float64
}

// compareSamples is the estimate of capture and recapture. A small overlap is put down to a few very common values.
func compareSamples(first, second *vector.Vector) sampled {
	if first == nil || second == nil || first.Len == 0 {
		return sampled{}
	}
	distinct := func(parts ...*vector.Vector) float64 {
		table := hashtable.NewTable([]types.Type{first.Type})
		for _, part := range parts {
			table.Insert([]*vector.Vector{part}, make([]int32, part.Len))
		}
		return float64(table.Len())
	}
	a, b, both := distinct(first), distinct(second), distinct(first, second)
	overlap := max(a+b-both-math.Sqrt(a), 0)
	return sampled{perValue: (a + b) / float64(first.Len+second.Len), population: max(both, max(a*b, 1)/overlap)}
}

// sample returns the values other than NULL of some rows, or nil. Errors are left for a scan to report.
func (f *tableFile) sample(index int, as types.Type, group int, first int64) *vector.Vector {
	handle, err := f.open(context.Background())
	if err != nil {
		return nil
	}
	defer handle.Close()
	source := column.Source{
		File: handle, Size: handle.Size(), Memory: memory.NewAccount(maxSampleBytes).Reserve("a sample"),
	}
	defer source.Close()
	reader, values, sample := column.NewReader(&source, f.fields[index], as), vector.New(as), vector.New(as)
	if first >= f.footer.Groups[group].Rows || reader.Start(&f.footer.Groups[group]) != nil {
		return nil
	}
	end, err := reader.Advance(first)
	rows := column.Rows{First: first, Offsets: vector.Sequence(int(min(max(end-first, 1), sampleRows)))}
	if err != nil || reader.Read(values, rows) != nil {
		return nil
	}
	sample.Append(values, vector.SelectValid(make([]int32, values.Len), values, rows.Offsets))
	return sample
}

// sketchedDistinct merges the sketches that a stored table's files have of a column. It returns 0 if too many lack one.
func (t *Table) sketchedDistinct(index int, rows float64) float64 {
	var all hashtable.Sketch
	var covered float64
	for _, f := range t.files {
		if field := f.fields[index]; field != nil && field.Shape == column.Scalar {
			if sketch := f.footer.sketches()[field.Leaf.Index]; sketch != nil {
				all.Merge(sketch)
				covered += float64(f.footer.Rows)
			}
		}
	}
	if covered < 0.8*rows {
		return 0
	}
	return all.Distinct()
}

const (
	// A dictionary under leastWideDictionary bytes cannot make a batch large, whatever its entries are.
	leastWideDictionary = 16 << 10
	maxHeaderBytes      = 256
)

// stringBytes estimates the bytes of all of a column's values. A dictionary hides their size, and if
// the footer gives no sign that they are short, the header of its page is read.
func (f *tableFile) stringBytes(index int, as types.Type) float64 {
	field := f.fields[index]
	bytes := field.Bytes(f.footer.Footer)
	if field.Shape != column.Scalar || len(f.footer.Groups) == 0 || f.IsRemote {
		return bytes
	}
	chunk := &f.footer.Groups[0].Chunks[field.Leaf.Index]
	if !chunk.HasDictionary || chunk.Distinct > 0 || chunk.UncompressedSize < leastWideDictionary ||
		chunk.HasShortBounds() {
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
