// Package encoding undoes Parquet's compression and its encodings of integers
// and strings. It is an engine part, not supported API.
//
// Decoders load whole words, so their input must be followed by [Padding] bytes
// of spare capacity. What those bytes hold does not matter.
package encoding

import "encoding/binary"

// Padding is the capacity that input needs beyond its length.
const Padding = 64

func padded(data []byte) []byte { return data[:len(data)+Padding] }

// load returns at least 57 bits of data, from a bit on.
func load(data []byte, bit uint) uint64 {
	return binary.LittleEndian.Uint64(data[bit>>3:]) >> (bit & 7)
}

// unpackPortable fills dst, whose length is a multiple of 8, with the integers
// of width bits that padded src begins with. It returns the largest.
func unpackPortable(dst []uint32, src []byte, width uint) (largest uint32) {
	mask := uint64(1)<<width - 1
	if width > 14 {
		for i := range dst {
			dst[i] = uint32(load(src, uint(i)*width) & mask)
			largest = max(largest, dst[i])
		}
		return largest
	}
	// One load holds four values.
	for bit, shift := uint(0), width&15; len(dst) >= 4; bit, dst = bit+4*width, dst[4:] {
		word := load(src, bit)
		a, b := uint32(word&mask), uint32(word>>shift&mask)
		c, d := uint32(word>>(2*shift)&mask), uint32(word>>(3*shift)&mask)
		dst[0], dst[1], dst[2], dst[3] = a, b, c, d
		largest = max(largest, max(a, b), max(c, d))
	}
	return largest
}
