package encoding

import (
	"encoding/binary"
	"slices"
)

const (
	// packedGroup is the unit of a bit-packed run. Only the last run may end with padding.
	packedGroup = 8
	// minRun is the shortest repetition that gets a run. Shorter ones save little, and slow a reader.
	minRun = 64
)

// AppendHybrid appends integers of width bits in Parquet's mix of repeated and bit-packed runs.
func AppendHybrid(dst []byte, values []uint32, width int) []byte {
	for at := 0; at+minRun <= len(values); {
		end := at + 1
		if values[at+minRun-1] == values[at] {
			for end < len(values) && values[end] == values[at] {
				end++
			}
		}
		if end-at < minRun {
			at += packedGroup
			continue
		}
		dst = AppendRun(appendPacked(dst, values[:at], width), values[at], end-at, width)
		values, at = values[end:], 0
	}
	return appendPacked(dst, values, width)
}

// AppendRun appends one repeated run.
func AppendRun(dst []byte, value uint32, n, width int) []byte {
	dst = binary.AppendUvarint(dst, uint64(n)<<1)
	return binary.LittleEndian.AppendUint32(dst, value)[:len(dst)+(width+7)/8]
}

func appendPacked(dst []byte, values []uint32, width int) []byte {
	if len(values) == 0 {
		return dst
	}
	groups := (len(values) + packedGroup - 1) / packedGroup
	return appendBits(binary.AppendUvarint(dst, uint64(groups)<<1|1), values, width, groups*width)
}

// appendBits appends integers of width bits side by side, padded with zeros to a size in bytes.
func appendBits(dst []byte, values []uint32, width, size int) []byte {
	dst = slices.Grow(dst, size+8)
	out := dst[len(dst):][:size+8]
	var word uint64
	at, held := 0, uint(0)
	for _, value := range values {
		word |= uint64(value) << (held & 63)
		if held += uint(width); held >= 32 {
			binary.LittleEndian.PutUint32(out[at:], uint32(word))
			at, word, held = at+4, word>>32, held-32
		}
	}
	binary.LittleEndian.PutUint64(out[at:], word)
	clear(out[at+8:])
	return dst[:len(dst)+size]
}
