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
		if key.layout == types.Ints && key.Valid == nil {
			simd.StirAll(hashes, key.Ints())
			continue
		}
		for row := range hashes {
			hashes[row] = simd.Stir(hashes[row], partitionWord(key, row))
		}
	}
	for row, hash := range hashes {
		out[row] = int32((hash >> 32) * uint64(n) >> 32)
	}
}

func partitionWord(v *Vector, row int) uint64 {
	if v.IsNull(row) {
		return nullWord
	}
	var wide types.Int128
	switch v.layout {
	case types.Bools:
		return uint64(Count(v.Bools()[row]))
	case types.Ints:
		return uint64(v.Ints()[row])
	case types.Floats:
		return FloatKey(v.Floats()[row])
	case types.Bytes:
		flat, entry := v.Entry(row)
		return xxh3.Hash(flat.Bytes(entry))
	case types.Wides:
		wide = v.Wides()[row]
	case types.Intervals:
		wide = v.Intervals()[row].Length()
	}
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
