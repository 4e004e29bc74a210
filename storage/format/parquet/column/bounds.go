package column

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/encoding"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/prune"
)

// Bounds returns a leaf's statistics in each row group, as values of a type: the part that is
// certain, and all that the file claims, which is still good for estimates.
func (l *Leaf) Bounds(footer *meta.Footer, to types.Type) (certain, claimed []prune.Bounds) {
	trust := l.trustIn(footer, to)
	decode := l.boundsDecoder(trust, to)
	claimed = make([]prune.Bounds, len(footer.Groups))
	for i, group := range footer.Groups {
		claimed[i] = decode(&group.Chunks[l.Index].Statistics, group.Rows)
	}
	if trust.chunkBounds {
		return claimed, claimed
	}
	certain = slices.Clone(claimed)
	for i := range certain {
		certain[i].HasRange = false
	}
	return certain, claimed
}

// boundsDecoder returns a function that reads the statistics of some rows.
func (l *Leaf) boundsDecoder(trust trust, to types.Type) func(s *meta.Statistics, rows int64) prune.Bounds {
	c, scratch := newConverter(l, to), vector.New(to)
	return func(s *meta.Statistics, rows int64) (b prune.Bounds) {
		b.NoNulls = s.Nulls == 0 && trust.nullCounts || l.MaxDefinition == 0
		b.OnlyNulls = l.hasOnlyNulls(s, rows) && !b.NoNulls
		b.MayHaveNaN = to.IsFloat() && s.NaNs != 0
		if !trust.pageBounds || s.Signed && !trust.signedBounds {
			return b
		}
		b.Min, b.Max = c.bound(scratch, s.Min), c.bound(scratch, s.Max)
		b.HasRange = !b.Min.Null && !b.Max.Null && !math.IsNaN(b.Min.Float) && !math.IsNaN(b.Max.Float) &&
			types.Compare(to, b.Min, b.Max) <= 0
		// Rebasing can put two days on one, whose times of day are then out of order.
		if l.hybrid != nil && b.Min.Int < reformMicros {
			b.HasRange = false
		}
		return b
	}
}

func (l *Leaf) hasOnlyNulls(s *meta.Statistics, rows int64) bool {
	return s.Nulls == rows && s.Min == nil && l.MaxDefinition > 0
}

// IsBlank reports whether the footer shows that a field has no value in any row.
func (f *Field) IsBlank(footer *meta.Footer) bool {
	if f.Shape != Scalar {
		return footer.Rows == 0
	}
	return !f.IsTyped() || !slices.ContainsFunc(footer.Groups, func(group meta.RowGroup) bool {
		return group.Rows > 0 && !f.Leaf.hasOnlyNulls(&group.Chunks[f.Leaf.Index].Statistics, group.Rows)
	})
}

// Bound returns a minimum or a maximum as the file claims it, or NULL, with the leaf's own type.
func (l *Leaf) Bound(raw []byte) (types.Value, types.Type) {
	of := l.sqlType()
	if raw == nil {
		return types.Null, of
	}
	c := newConverter(l, of)
	return c.bound(vector.New(of), raw), of
}

// bound decodes a minimum or a maximum. It gives NULL for one that is missing or makes no sense.
func (c *converter) bound(scratch *vector.Vector, raw []byte) types.Value {
	if raw == nil {
		return types.Null
	}
	if c.to.Layout() == types.Bytes {
		return types.Value{Bytes: string(raw)}
	}
	src := plain{data: append(make([]byte, 0, len(raw)+encoding.Padding), raw...), width: len(raw)}
	if width := c.leaf.width(); len(raw) == 0 || width != 0 && width != len(raw) ||
		c.to.Kind == types.Bool && raw[0] > 1 ||
		c.convert(scratch, &src, picks{offsets: vector.Sequence(1), dense: true}) != nil {
		return types.Null
	}
	return scratch.Value(0)
}

// DictionaryEntries estimates the size of a chunk's dictionary from the bytes that it takes.
func (l *Leaf) DictionaryEntries(chunk *meta.Chunk) float64 {
	// A page header takes about this many bytes.
	const header = 14
	width := float64(l.width())
	if width == 0 {
		width = 4 + float64(max(len(chunk.Min)+len(chunk.Max), 16))/2
	}
	// Codes hardly compress, so what compression saved is put down to the dictionary, up to a point.
	stored := float64(chunk.DictionarySize - header)
	size := stored + min(max(float64(chunk.UncompressedSize-chunk.Size), 0), 2*stored)
	return max(size/width, 1)
}

// Bytes estimates the size of all of a field's values once they are decoded.
func (f *Field) Bytes(footer *meta.Footer) (total float64) {
	for _, group := range footer.Groups {
		for _, chunk := range group.Chunks[f.first:f.end] {
			size := float64(chunk.UncompressedSize)
			if chunk.Distinct > 0 && chunk.DictionarySize > 0 {
				// Each value is a copy of an entry. Codes hardly compress, so the rest is the dictionary.
				dictionary := size - float64(chunk.Size-chunk.DictionarySize)
				if chunk.HasShortBounds() {
					// Codes that follow a pattern do compress, and would pass for entries.
					dictionary = min(dictionary, 3*float64(chunk.DictionarySize))
				}
				size = max(size, dictionary/float64(chunk.Distinct)*float64(chunk.Values))
			}
			total += size
		}
	}
	return total
}
