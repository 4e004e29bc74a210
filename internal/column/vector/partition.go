package vector

import (
	"math"

	"github.com/zeebo/xxh3"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
)

// PartitionHash names the function below in stored tables. Bucketed tables
// depend on its exact values, so it can never change; hash tables have their own.
const PartitionHash = "stagecut-1"

const nullWord = 0x6e756c6c6e756c6c

// Partition writes to out the partition, of n, that each row's keys hash to. Equal
// keys agree whatever their encoding or width. Hashes is scratch, as long as out.
func Partition(out []int32, hashes []uint64, keys []*Vector, n int) {
	clear(hashes)
	for _, key := range keys {
		switch {
		case key.layout == types.Ints && key.Valid == nil:
			simd.StirAll(hashes, key.Ints())
		case key.layout == types.Ints:
			for row, x := range key.Ints()[:len(hashes)] {
				hashes[row] = simd.Stir(hashes[row], nullWord^(uint64(x)^nullWord)&-uint64(key.Valid.Bit(row)))
			}
		case key.layout == types.Bytes && !key.NeedsKey():
			stirStrings(hashes, key)
		default:
			for row := range hashes {
				hashes[row] = simd.Stir(hashes[row], partitionWord(key, row))
			}
		}
	}
	for row, hash := range hashes {
		out[row] = int32((hash >> 32) * uint64(n) >> 32)
	}
}

// stirStrings hashes each entry of a small dictionary once.
func stirStrings(hashes []uint64, key *Vector) {
	var words [256]uint64
	hasWords := key.Dict != nil && key.Dict.Len <= min(len(words), len(hashes))
	for entry := 0; hasWords && entry < key.Dict.Len; entry++ {
		words[entry] = xxh3.Hash(key.Dict.Bytes(entry))
	}
	for row := range hashes {
		word := uint64(nullWord)
		switch flat, entry := key.Entry(row); {
		case key.IsNull(row):
		case hasWords:
			word = words[entry]
		default:
			word = xxh3.Hash(flat.Bytes(entry))
		}
		hashes[row] = simd.Stir(hashes[row], word)
	}
}

func partitionWord(v *Vector, row int) uint64 {
	if v.IsNull(row) {
		return nullWord
	}
	if v.NeedsKey() {
		wide, key := v.Canonical(row)
		if key != nil {
			return xxh3.Hash(key)
		}
		return foldWide(wide)
	}
	var wide types.Int128
	switch v.layout {
	case types.Bools:
		return uint64(Count(v.Bools()[row]))
	case types.Floats:
		return FloatKey(v.Floats()[row])
	case types.Wides:
		wide = v.Wides()[row]
	case types.Intervals:
		wide = v.Intervals()[row].Length()
	}
	return foldWide(wide)
}

func foldWide(wide types.Int128) uint64 {
	if wide.IsNarrow() {
		return wide.Lo
	}
	return simd.Stir(uint64(wide.Hi), 0) ^ wide.Lo
}

// FloatKey returns bits that are equal for floats that SQL calls equal: both zeros, and all NaNs.
func FloatKey(x float64) uint64 {
	switch {
	case x == 0:
		return 0
	case math.IsNaN(x):
		return 0x7ff8000000000000
	}
	return math.Float64bits(x)
}

// NeedsKey reports whether equal values can lie in v in different forms, so that only Canonical may be hashed.
func (v *Vector) NeedsKey() bool { return v.layout == types.Numbers || v.Type.HasKey() }

// Canonical returns what equal values of such a vector have in common: a numeric as the fixed-point
// layouts would hold it, or else bytes, which are not nil.
func (v *Vector) Canonical(row int) (wide types.Int128, key []byte) {
	switch {
	case v.layout == types.Numbers:
		n := v.Number(row)
		if wide, isExact := n.Floor(int(v.Type.Scale)); isExact {
			return wide, nil
		}
		n = n.Trimmed()
		n.Inexact = false
		return wide, n.Encode(nil)
	case v.Type.Kind == types.JSONB:
		flat, entry := v.Entry(row)
		return wide, types.TrimJSONB(flat.Bytes(entry))
	}
	return wide, types.AppendKey(make([]byte, 0, 64), v.Type, v.Borrow(row))
}
