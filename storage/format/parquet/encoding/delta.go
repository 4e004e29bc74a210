package encoding

import (
	"encoding/binary"
	"errors"
	"math"
	"math/bits"
	"slices"
)

var errDelta = errors.New("delta-encoded page is malformed")

// maxDeltaBlock bounds the values in a block, so that no product overflows.
const maxDeltaBlock = 1 << 28

// Delta fills dst from DELTA_BINARY_PACKED data, and returns the bytes that follow.
// Sums wrap around, as they did when they were written.
func Delta[T int32 | int64](dst []T, data []byte) (rest []byte, err error) {
	var header [3]uint64
	for i := range header {
		x, n := binary.Uvarint(data)
		if n <= 0 {
			return nil, ErrShort
		}
		header[i], data = x, data[n:]
	}
	blockSize, miniblocks, total := header[0], header[1], header[2]
	last, n := binary.Varint(data)
	if n <= 0 || total != uint64(len(dst)) {
		return nil, ErrShort
	}
	if blockSize == 0 || blockSize > maxDeltaBlock || miniblocks == 0 || miniblocks > blockSize ||
		blockSize%(8*miniblocks) != 0 {
		return nil, errDelta
	}
	data = data[n:]
	if len(dst) > 0 {
		dst[0], dst = T(last), dst[1:]
	}
	for perMiniblock := int(blockSize / miniblocks); len(dst) > 0; {
		least, n := binary.Varint(data)
		if n <= 0 || int(miniblocks) > len(data)-n {
			return nil, ErrShort
		}
		widths := data[n:][:miniblocks]
		data = data[n+len(widths):]
		for ; len(widths) > 0 && len(dst) > 0; widths = widths[1:] {
			part, width := dst[:min(len(dst), perMiniblock)], int(widths[0])
			if width > 64 || (len(part)*width+7)/8 > len(data) {
				return nil, errDelta
			}
			last = addDeltas(part, padded(data), uint(width), last, least)
			dst, data = dst[len(part):], data[min(len(data), perMiniblock/8*width):]
		}
	}
	return data, nil
}

func addDeltas[T int32 | int64](dst []T, src []byte, width uint, last, least int64) int64 {
	var unpacked [deltaMiniblock]uint32
	for width <= 32 && len(dst) >= 32 {
		deltas := unpacked[:min(len(dst)&^7, len(unpacked))]
		unpack(deltas, src, width)
		for i, delta := range deltas {
			last += least + int64(delta)
			dst[i] = T(last)
		}
		dst, src = dst[len(deltas):], src[uint(len(deltas))/8*width:]
	}
	mask := uint64(1)<<width - 1
	for i := range dst {
		bit := uint(i) * width
		delta := load(src, bit)
		if width > 57 {
			delta |= load(src, bit+32) << 32
		}
		last += least + int64(delta&mask)
		dst[i] = T(last)
	}
	return last
}

// AppendDelta's blocks have so many miniblocks of so many values.
const deltaMiniblocks, deltaMiniblock = 4, 256

// AppendDelta appends DELTA_BINARY_PACKED data. No two values may differ by 2^31 or more.
func AppendDelta(dst []byte, values []int64) []byte {
	for _, x := range []int{deltaMiniblocks * deltaMiniblock, deltaMiniblocks, len(values)} {
		dst = binary.AppendUvarint(dst, uint64(x))
	}
	if len(values) == 0 {
		return append(dst, 0)
	}
	var space [deltaMiniblocks * deltaMiniblock]uint32
	for dst = binary.AppendVarint(dst, values[0]); len(values) > 1; {
		deltas, least := space[:min(len(values)-1, len(space))], int64(math.MaxInt64)
		for i := range deltas {
			least = min(least, values[i+1]-values[i])
		}
		for i := range deltas {
			deltas[i] = uint32(values[i+1] - values[i] - least)
		}
		dst = append(binary.AppendVarint(dst, least), make([]byte, deltaMiniblocks)...)
		widthAt := len(dst) - deltaMiniblocks
		for part := range slices.Chunk(deltas, deltaMiniblock) {
			width := bits.Len32(slices.Max(part))
			dst[widthAt], widthAt = byte(width), widthAt+1
			dst = appendBits(dst, part, width, deltaMiniblock/8*width)
		}
		values = values[len(deltas):]
	}
	return dst
}

// JoinStreams undoes BYTE_STREAM_SPLIT for values of width bytes. Src is as long as dst.
func JoinStreams(dst, src []byte, width int) {
	count := len(dst) / width
	// A block of dst stays in the cache while every stream adds its byte.
	const block = 1024
	for first := 0; first < count; first += block {
		for stream := range width {
			out := dst[first*width+stream:]
			for i, b := range src[stream*count+first:][:min(block, count-first)] {
				out[i*width] = b
			}
		}
	}
}
