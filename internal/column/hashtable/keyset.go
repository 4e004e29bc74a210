package hashtable

import (
	"math/bits"
	"slices"
	"sync/atomic"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

const (
	// An exact bitmap is used up to this many bits, or keySetSpread bits per key if that is more.
	keySetBits   = 1 << 23
	keySetSpread = 512
	// Few keys get a roomy filter, up to 2^smallBloomWidth words, since one stray row can cost a scan whole pages.
	smallBloomWidth = 12
	// bloomChunk is how many hashes Select computes at a time, on its stack.
	bloomChunk = 256
	// maxListedKeys is how many keys are worth looking up one by one in a file's indexes.
	maxListedKeys = 32
)

// KeySet is the set of a column's values other than NULL. For integers that lie
// close together it is an exact bitmap, and otherwise a Bloom filter, which lets a
// few other values through. It never changes, so it is safe for concurrent use.
type KeySet struct {
	keyType types.Type
	// seen is empty unless the keys are in the Ints layout.
	seen  bounds
	exact bool
	bits  vector.Bitmap
	// shift takes a hash to its word of the Bloom filter.
	shift   uint
	sawNull bool
	listed  []types.Value
}

// NewKeySet returns the set of the values in parts, which have the given type.
func NewKeySet(keyType types.Type, parts []*vector.Vector, parallel Parallel) (*KeySet, error) {
	s := &KeySet{keyType: keyType, seen: noBounds}
	rows, integers := 0, keyType.Layout() == types.Ints
	for _, part := range parts {
		rows, s.sawNull = rows+part.Len, s.sawNull || part.HasNulls()
		integers = integers && part.Layout() == types.Ints
	}
	if rows <= maxListedKeys && !keyType.IsNested() && !keyType.IsFloat() {
		s.listed = valuesOf(parts)
	}
	units := slices.Collect(slices.Chunk(parts, max(len(parts)*partitionRows/max(rows, 1), 1)))
	if integers {
		seen := slices.Repeat([]bounds{noBounds}, len(units))
		err := parallel(len(units), func(i int) error {
			for _, part := range units[i] {
				seen[i] = seen[i].including(part)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		for _, b := range seen {
			s.seen = bounds{min(s.seen.low, b.low), max(s.seen.high, b.high)}
		}
		s.exact = s.seen.size() <= max(keySetBits, keySetSpread*rows)
	}
	fill := s.fillBitmap
	if s.exact {
		s.bits = vector.NewBitmap(s.seen.size() + 1)
	} else {
		width := max(bits.Len(uint(rows))-2, min(bits.Len(uint(rows))+8, smallBloomWidth))
		s.bits, s.shift, fill = make(vector.Bitmap, 1<<width), uint(64-width), s.fillBloom
	}
	return s, parallel(len(units), func(i int) error {
		for _, part := range units[i] {
			fill(part)
		}
		return nil
	})
}

func valuesOf(parts []*vector.Vector) (values []types.Value) {
	for _, part := range parts {
		for row := range part.Len {
			if !part.IsNull(row) {
				values = append(values, part.Value(row))
			}
		}
	}
	return values
}

// set sets bits of a word. Many goroutines may do so at once.
func (s *KeySet) set(word, bits uint64) {
	if bits&^atomic.LoadUint64(&s.bits[word]) != 0 {
		atomic.OrUint64(&s.bits[word], bits)
	}
}

// fillBitmap sets a word once for neighbouring keys that share it.
func (s *KeySet) fillBitmap(part *vector.Vector) {
	var word, bits uint64
	for row, x := range part.Ints() {
		if part.IsNull(row) {
			continue
		}
		at := uint64(x - s.seen.low)
		if at>>6 != word {
			s.set(word, bits)
			word, bits = at>>6, 0
		}
		bits |= 1 << (at & 63)
	}
	s.set(word, bits)
}

func (s *KeySet) fillBloom(part *vector.Vector) {
	var chunk [bloomChunk]uint64
	for first := 0; first < part.Len; first += bloomChunk {
		hashes := chunk[:min(bloomChunk, part.Len-first)]
		hashRows(hashes, []*vector.Vector{part}, first, 0)
		for _, hash := range hashes {
			s.set(hash>>s.shift, bloomBits(hash))
		}
	}
}

// bloomBits picks a key's four bits within one word, so that a test is one load.
func bloomBits(hash uint64) uint64 {
	return 1<<(hash>>14&63) | 1<<(hash>>20&63) | 1<<(hash>>26&63) | 1<<(hash>>32&63)
}

// SawNull reports whether the column had a NULL, which the set leaves out.
func (s *KeySet) SawNull() bool { return s.sawNull }

// Size returns the bytes that the set holds.
func (s *KeySet) Size() int64 { return int64(8 * len(s.bits)) }

// Range returns the least and the greatest value, if the keys are held as integers and there is one.
func (s *KeySet) Range() (low, high types.Value, known bool) { return s.seen.values(s.keyType) }

// Values returns all of them if they are few, and else nil.
func (s *KeySet) Values() []types.Value { return s.listed }

// RangeOf returns the least and the greatest value of a vector in the Ints layout, if it has any.
func RangeOf(v *vector.Vector) (low, high types.Value, known bool) {
	return noBounds.including(v).values(v.Type)
}

func (b bounds) values(t types.Type) (low, high types.Value, known bool) {
	if t.IsFixedPoint() {
		low.Numeric, high.Numeric = types.Widen(b.low), types.Widen(b.high)
	} else {
		low.Int, high.Int = b.low, b.high
	}
	return low, high, b.size() > 0
}

// Select writes to out, which has room for v.Len rows, the rows of v that may be in the set.
func (s *KeySet) Select(out []int32, v *vector.Vector) []int32 {
	if s.exact {
		var scratch *vector.Vector
		v = narrowed(v, &scratch)
		out = simd.SelectMembers(out, v.Ints(), s.seen.low, s.bits)
	} else {
		out = s.selectBloom(out[:v.Len], v)
	}
	if v.Valid == nil {
		return out
	}
	return vector.SelectValid(out, v, out)
}

func (s *KeySet) selectBloom(out []int32, v *vector.Vector) []int32 {
	var chunk [bloomChunk]uint64
	n := 0
	for first := 0; first < v.Len; first += bloomChunk {
		hashes := chunk[:min(bloomChunk, v.Len-first)]
		hashRows(hashes, []*vector.Vector{v}, first, 0)
		for i, hash := range hashes {
			out[n] = int32(first + i)
			n += vector.Count(bloomBits(hash)&^s.bits[hash>>s.shift] == 0)
		}
	}
	return out[:n]
}
