package simd

import (
	"encoding/binary"
	"math/bits"
	"strings"
	"unicode/utf8"
	"unsafe"
)

// A word of eight bytes, with the lowest or the highest bit of each set.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// wordAt reads eight bytes, which the caller knows to lie within s.
func wordAt(s string, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
}

// IsASCII reports whether no byte of s has its high bit set.
func IsASCII(s string) bool {
	if Level == AVX512 {
		return isASCII(s)
	}
	var seen uint64
	for ; len(s) >= 32; s = s[32:] {
		seen |= wordAt(s, 0) | wordAt(s, 8) | (wordAt(s, 16) | wordAt(s, 24))
	}
	for i := range len(s) {
		seen |= uint64(s[i])
	}
	return seen&highBits == 0
}

// CountChars counts the bytes that do not continue a character.
func CountChars(s string) int {
	if Level == AVX512 {
		return len(s) - countContinuations(s)
	}
	n := len(s)
	for ; len(s) >= 8; s = s[8:] {
		word := wordAt(s, 0)
		n -= bits.OnesCount64(word &^ (word << 1) & highBits)
	}
	for i := range len(s) {
		if !utf8.RuneStart(s[i]) {
			n--
		}
	}
	return n
}

// longNeedle is the length past which checking each candidate could cost more than strings.Index.
const longNeedle = 32

// Index is strings.Index, faster on words: it looks for the needle's first, middle and last bytes
// at many places at once.
func Index(s, needle string) int {
	last := len(needle) - 1
	end := len(s) - last - 8
	switch {
	case last < 1 || len(needle) > longNeedle:
		return strings.Index(s, needle)
	case Level == AVX512:
		return index(s, needle)
	case Level == AVX2 && len(s)-last >= 32:
		return indexAVX2(s, needle)
	case end < 0:
		return strings.Index(s, needle)
	}
	for i := 0; ; i += 8 {
		var hits uint64
		for i, hits = candidates(s, needle, min(i, end), end); hits != 0; hits &= hits - 1 {
			if at := i + bits.TrailingZeros64(hits)/8; s[at:at+len(needle)] == needle {
				return at
			}
		}
		if i == end {
			return -1
		}
	}
}

// candidates finds the first word from offset i to end in which the needle may begin, and sets the
// high bit of those bytes. With no call in it, its loop stays in registers.
func candidates(s, needle string, i, end int) (offset int, hits uint64) {
	middle, last := len(needle)/2, len(needle)-1
	firsts, middles, lasts := uint64(needle[0])*lowBits, uint64(needle[middle])*lowBits, uint64(needle[last])*lowBits
	for ; ; i += 8 {
		at := min(i, end)
		differ := (wordAt(s, at) ^ firsts) | (wordAt(s, at+middle) ^ middles) | (wordAt(s, at+last) ^ lasts)
		if hits = (differ - lowBits) &^ differ & highBits; hits != 0 || i >= end {
			return at, hits
		}
	}
}
