package writer

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

const (
	// leastBloomValues is the size below which reading a chunk is about as quick as asking its filter.
	leastBloomValues = 1 << 14
	// With so many bits for each value, about one absent value in a hundred seems present.
	bloomBitsPerValue = 10
	// The first so many values of a chunk tell whether it holds keys, which are at most so long.
	keySample, maxKeyBytes = 256, 128
)

// holdsKeys reports whether a chunk without a dictionary is likely to be searched for single values that its bounds
// say nothing of: integers or strings without a blank, such as identifiers and addresses, in no order.
// The strings of an indexed column are, whatever they look like.
func (l *leaf) holdsKeys(values *vector.Vector, isIndexed bool) bool {
	if values.Len < leastBloomValues || l.maxRepetition > 0 {
		return false
	}
	switch l.kind {
	case types.Int4, types.Int8:
		// Rows that are nearly in order cover a small part of the chunk's range at a time.
		all := values.Ints()
		low, high := simd.Widen(all[0], all[0], all)
		return uint64(slices.Max(all[:keySample])-slices.Min(all[:keySample])) > uint64(high-low)/8
	case types.Text, types.Varchar, types.UUID:
		for row := 0; row < keySample && !isIndexed; row++ {
			if s := values.Bytes(row); len(s) > maxKeyBytes || l.kind != types.UUID && bytes.IndexByte(s, ' ') >= 0 {
				return false
			}
		}
		return true
	}
	return false
}

// addBloom gives a chunk a Bloom filter, if that pays.
func (e *Encoder) addBloom(c *chunk, l *leaf, values *vector.Vector, isIndexed bool) {
	if !l.holdsKeys(values, isIndexed) {
		return
	}
	// Some readers take only a power of two, so this is the nearest.
	size := 1 << (bits.Len(uint(values.Len*bloomBitsPerValue/8*3/2)) - 1)
	if isIndexed {
		size *= 2 // A lookup asks the filter of every row group, so it must be misled far less often.
	}
	t := thrift{data: e.blooms}
	t.object(func() {
		t.int32(1, int32(size))
		for id := range byte(3) {
			t.choice(2+id, 1) // split blocks, XXH64, and no compression
		}
	})
	c.bloom = meta.Extent{Offset: int64(len(e.blooms)), Size: int64(len(t.data) - len(e.blooms) + size)}
	e.blooms = append(t.data, make([]byte, size)...)
	filter := e.blooms[len(t.data):]
	var number [8]byte
	for row := range values.Len {
		var plain []byte
		if values.Layout() == types.Ints {
			binary.LittleEndian.PutUint64(number[:], uint64(values.Ints()[row]))
			plain = number[:4+4*vector.Count(l.Physical == meta.Int64)]
		} else {
			plain = values.Bytes(row)
		}
		hash := xxhash.Sum64(plain)
		block := (*[meta.BloomBlockBytes]byte)(filter[meta.BloomBlock(hash, int64(size/meta.BloomBlockBytes)):])
		for word := range meta.BloomBlockBytes / 4 {
			bit := meta.BloomBit(hash, word)
			block[bit/8%meta.BloomBlockBytes] |= 1 << (bit % 8)
		}
	}
}
