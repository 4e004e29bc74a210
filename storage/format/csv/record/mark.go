package record

import (
	"encoding/binary"
	"math/bits"
	"slices"
)

// mark writes to out the position, counted from base, of each special byte in data,
// and returns how many there are. Out has room for len(data)+Slack.
func mark(out []uint32, data []byte, base int, special *[5]byte) int {
	done, n := markVector(out, data, base, special)
	return n + markWords(out[n:], data[done:], base+done, special)
}

func markWords(out []uint32, data []byte, base int, special *[5]byte) int {
	const ones, low = 0x0101010101010101, 0x7f7f7f7f7f7f7f7f
	// differs sets the high bit of each byte of word that is not c.
	differs := func(word uint64, c byte) uint64 {
		x := word ^ ones*uint64(c)
		return (x&low + low) | x
	}
	n, at := 0, 0
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		others := differs(word, special[0]) & differs(word, special[1]) & differs(word, special[2]) &
			differs(word, special[3]) & differs(word, special[4])
		for found := ^(others | low); found != 0; found &= found - 1 {
			out[n] = uint32(base + at + bits.TrailingZeros64(found)/8)
			n++
		}
	}
	for ; at < len(data); at++ {
		if slices.Contains(special[:], data[at]) {
			out[n] = uint32(base + at)
			n++
		}
	}
	return n
}
