package column

import (
	"math"
	"strings"

	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
	"github.com/stagecut/stagecut/storage/parquet/encoding"
	"github.com/stagecut/stagecut/storage/parquet/format"
	"github.com/stagecut/stagecut/storage/prune"
)

// The ColumnOrders that statistics may follow.
const (
	typeOrder       = 1
	totalFloatOrder = 2
)

// Bounds returns what can be trusted of a leaf's statistics in each row group, as values of a type.
func (l *Leaf) Bounds(footer *format.Footer, to types.Type) []prune.Bounds {
	decode, all := l.boundsDecoder(footer, to), make([]prune.Bounds, len(footer.Groups))
	for i, group := range footer.Groups {
		all[i] = decode(&group.Chunks[l.Index].Statistics, group.Rows)
	}
	return all
}

// boundsDecoder returns a function that reads the statistics of some rows.
func (l *Leaf) boundsDecoder(footer *format.Footer, to types.Type) func(s *format.Statistics, rows int64) prune.Bounds {
	c := newConverter(l, to)
	trusted := l.hasOrder(footer, to)
	// The older bounds are right only for numbers that are stored as signed numbers.
	signedWillDo := l.Physical < format.ByteArray && !l.Unsigned
	scratch := vector.New(to)
	return func(s *format.Statistics, rows int64) (b prune.Bounds) {
		b.NoNulls = s.Nulls == 0 || l.MaxDefinition == 0
		b.OnlyNulls = s.Nulls == rows && !b.NoNulls && s.Min == nil
		b.MayHaveNaN = to.IsFloat() && s.NaNs != 0
		if !trusted || s.Signed && !signedWillDo {
			return b
		}
		b.Min, b.Max = c.bound(scratch, s.Min), c.bound(scratch, s.Max)
		b.HasRange = !b.Min.Null && !b.Max.Null && !math.IsNaN(b.Min.Float) && !math.IsNaN(b.Max.Float) &&
			types.Compare(to, b.Min, b.Max) <= 0
		return b
	}
}

// hasOrder reports whether the writer ordered the leaf's values as SQL orders them.
func (l *Leaf) hasOrder(footer *format.Footer, to types.Type) bool {
	if l.Index < len(footer.Orders) && footer.Orders[l.Index] != typeOrder && footer.Orders[l.Index] != totalFloatOrder {
		return false
	}
	// These writers are known to get the bounds of such columns wrong.
	arrowGo, earlyCpp := strings.HasPrefix(footer.Writer, "parquet-go"), strings.HasPrefix(footer.Writer, "parquet-cpp version")
	if l.Unsigned && arrowGo || to.IsNumber() && l.Physical >= format.ByteArray && (arrowGo || earlyCpp) {
		return false
	}
	return l.Physical != format.Int96 && l.Meaning <= format.Float16 && to.Kind != types.Interval && to.Kind != types.JSONB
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
	if width := c.leaf.width(); len(raw) == 0 || width != 0 && width != len(raw) || c.to.Kind == types.Bool && raw[0] > 1 ||
		c.convert(scratch, &src, picks{offsets: vector.Sequence(1), dense: true}) != nil {
		return types.Null
	}
	return scratch.Value(0)
}

// DictionaryEntries estimates the size of a chunk's dictionary from the bytes that it takes.
func (l *Leaf) DictionaryEntries(chunk *format.Chunk) float64 {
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
func (f *Field) Bytes(footer *format.Footer) (total float64) {
	for _, group := range footer.Groups {
		for _, chunk := range group.Chunks[f.first:f.end] {
			size := float64(chunk.UncompressedSize)
			if chunk.Distinct > 0 && chunk.DictionarySize > 0 {
				// Each value is a copy of an entry. Codes hardly compress, so the rest is the dictionary.
				size = max(size, (size-float64(chunk.Size-chunk.DictionarySize))/float64(chunk.Distinct)*float64(chunk.Values))
			}
			total += size
		}
	}
	return total
}
