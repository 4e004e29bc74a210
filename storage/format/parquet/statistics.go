package parquet

import (
	"cmp"
	"math"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/prune"
)

// summary is what a footer tells of one column.
type summary struct {
	// bounds has an entry for each row group.
	bounds []prune.Bounds
	whole  part
	// These come from the data, when they are first needed.
	sample           sampled
	entryBytes       float64
	counted, sampled sync.Once
}

// part estimates a column in some rows: a row group, a file or a table.
type part struct {
	values, nulls float64
	// distinct is 0 if it is unknown.
	distinct float64
	// isGuessed says that distinct rests on the lack of a dictionary.
	isGuessed bool
	hasRange  bool
	min, max  types.Value
}

func summarize(footer *meta.Footer, leaf *column.Leaf, as types.Type) *summary {
	certain, claimed := leaf.Bounds(footer, as)
	s := &summary{bounds: certain}
	parts := make([]part, len(footer.Groups))
	for i, group := range footer.Groups {
		chunk, bounds := &group.Chunks[leaf.Index], &claimed[i]
		nulls := min(max(chunk.Nulls, 0), group.Rows)
		p := part{values: float64(group.Rows - nulls), nulls: float64(nulls), hasRange: bounds.HasRange,
			min: bounds.Min, max: bounds.Max}
		switch {
		case chunk.Distinct > 0:
			p.distinct = float64(chunk.Distinct)
		case chunk.DictionarySize > 0 && !overflowed(chunk, leaf.DictionaryEntries(chunk)):
			p.distinct = leaf.DictionaryEntries(chunk)
		case chunk.HasDictionary && chunk.DictionarySize == 0:
		case footer.HasDictionaries:
			// A writer that uses dictionaries gives one up only for values that seldom repeat.
			p.distinct, p.isGuessed = p.values, true
		}
		parts[i] = p.capped(as)
	}
	s.whole = combine(parts, as)
	return s
}

// overflowed reports whether a chunk's pages are too large to hold only codes, so that its dictionary is partial.
func overflowed(chunk *meta.Chunk, entries float64) bool {
	codeBytes := float64(chunk.Values) * (math.Log2(entries) + 4) / 8
	return entries > 4096 && float64(chunk.Size-chunk.DictionarySize) > codeBytes
}

// capped limits the distinct count to the rows and, for whole numbers, to the range.
func (p part) capped(t types.Type) part {
	most := p.values
	switch {
	case t.Kind == types.Bool:
		most = min(most, 2)
	case p.hasRange && types.Compare(t, p.min, p.max) == 0:
		most = 1
	case p.hasRange && t.Layout() == types.Ints:
		most = min(most, position(t, p.max)-position(t, p.min)+1)
	case p.distinct == 0:
		return p
	}
	if p.distinct == 0 || p.distinct > most {
		p.distinct = most
	}
	return p
}

// position places a value in the Ints layout on a line where neighbours are 1 apart.
func position(t types.Type, v types.Value) float64 {
	if t.IsFixedPoint() {
		x, _ := v.Number(t).Floor(int(t.Scale))
		return types.NumericToFloat(x, 0)
	}
	return float64(v.Int)
}

// combine estimates the union of parts.
func combine(parts []part, t types.Type) part {
	if len(parts) == 1 {
		return parts[0]
	}
	var whole part
	for _, p := range parts {
		whole.nulls, whole.isGuessed = whole.nulls+p.nulls, whole.isGuessed || p.isGuessed
	}
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.values == 0 })
	if len(parts) == 0 {
		return whole
	}
	whole.hasRange, whole.min, whole.max = true, parts[0].min, parts[0].max
	var sum float64
	isKnown := true
	for _, p := range parts {
		whole.values, sum, isKnown = whole.values+p.values, sum+p.distinct, isKnown && p.distinct > 0
		if whole.hasRange = whole.hasRange && p.hasRange; whole.hasRange && types.Compare(t, p.min, whole.min) < 0 {
			whole.min = p.min
		}
		if whole.hasRange && types.Compare(t, p.max, whole.max) > 0 {
			whole.max = p.max
		}
	}
	if isKnown {
		// Parts whose ranges overlap are taken as samples of one population, and others as separate ones.
		largest := slices.MaxFunc(parts, func(a, b part) int { return cmp.Compare(a.distinct, b.distinct) })
		layers, least := float64(len(parts)), 1.0
		if whole.hasRange {
			layers, least = overlap(parts, t), 1/recurrence(parts, whole, t)
		}
		whole.distinct = max(largest.distinct, min(sum, sum/layers*max(least, growth(largest, layers))))
	}
	return whole.capped(t)
}

// overlap returns about how many of the parts' ranges a typical value lies in.
func overlap(parts []part, t types.Type) float64 {
	slices.SortFunc(parts, func(a, b part) int { return types.Compare(t, a.min, b.min) })
	pairs := 0
	for i, p := range parts {
		// Ranges that only touch, as those of a sorted column do, do not count.
		later, _ := slices.BinarySearchFunc(parts[i+1:], p, func(q, p part) int {
			if types.Compare(t, q.min, p.max) < 0 ||
				types.Compare(t, q.max, p.max) <= 0 && types.Compare(t, q.min, p.min) == 0 {
				return -1
			}
			return 1
		})
		pairs += later
	}
	return 1 + 2*float64(pairs)/float64(len(parts))
}

// recurrence returns how often the smallest and the largest value of one part occur in another.
// It estimates the share of the population that a part has, even if rows repeat in runs.
func recurrence(parts []part, whole part, t types.Type) float64 {
	found := 0
	for _, p := range parts {
		found += vector.Count(types.Compare(t, p.min, whole.min) == 0) +
			vector.Count(types.Compare(t, p.max, whole.max) == 0)
	}
	return max(float64(found-2), 1) / max(float64(2*len(parts)-2), 1)
}

// growth returns how many times more distinct values there are in that many samples like p than in one.
// Drawing n rows from a population of D gives about D(1 - e^(-n/D)) of them.
func growth(p part, samples float64) float64 {
	seen := func(draws float64) float64 { return -math.Expm1(-draws) }
	low, high := 1e-9, p.values/p.distinct // bounds on n/D
	for range 40 {
		if middle := (low + high) / 2; seen(middle)/middle > p.distinct/p.values {
			low = middle
		} else {
			high = middle
		}
	}
	return seen(low*samples) / seen(low)
}

func (t *Table) estimate() storage.Statistics {
	s := storage.Statistics{Columnar: true, Columns: make([]storage.ColumnStatistics, len(t.columns)),
		Widths: make([]float64, len(t.columns))}
	for _, f := range t.files {
		s.Rows += float64(f.footer.Rows)
	}
	parts := make([]part, len(t.files))
	for index, c := range t.columns {
		for i, f := range t.files {
			rows := float64(f.footer.Rows)
			if _, isConstant := f.constant(index); !isConstant && c.Type.Layout() >= types.Bytes {
				s.Widths[index] += f.stringBytes(index, c.Type) / max(s.Rows, 1)
			}
			switch value, isConstant := f.constant(index); {
			case isConstant && value.Null:
				parts[i] = part{nulls: rows}
			case isConstant:
				parts[i] = part{values: rows, distinct: 1, hasRange: true, min: value, max: value}
			case f.fields[index].Shape == column.Scalar:
				parts[i] = f.footer.summary(f.fields[index].Leaf, c.Type).whole
			case f.fields[index].Shape == column.Sequence:
				parts[i] = part{values: rows, distinct: rows}
			default:
				parts[i] = part{values: rows}
			}
		}
		whole := combine(parts, c.Type)
		s.Columns[index] = storage.ColumnStatistics{
			Distinct: math.Round(whole.distinct), NullFraction: whole.nulls / max(s.Rows, 1),
			HasRange: whole.hasRange, Min: whole.min, Max: whole.max,
		}
		if whole.values >= minSampledRows {
			s.Columns[index].Counted = sync.OnceValue(func() float64 { return t.count(index, whole, s.Widths[index]) })
		}
	}
	for _, f := range t.files {
		s.Rows -= float64(storage.CountDeleted(f.Deleted, 0, f.footer.Rows))
	}
	return s
}

// count improves on the footers' estimate of a column's distinct values, or returns 0.
func (t *Table) count(index int, whole part, width float64) float64 {
	distinct := t.sketchedDistinct(index, whole.values+whole.nulls)
	isVague := whole.distinct == 0 || whole.distinct > whole.values/2 || whole.isGuessed
	if distinct == 0 && isVague && width <= maxSampledWidth && !t.columns[index].Type.IsNested() {
		distinct = t.sampledDistinct(index, whole.values)
	}
	if whole.distinct = distinct; distinct == 0 {
		return 0
	}
	return math.Round(whole.capped(t.columns[index].Type).distinct)
}
