package text

import (
	"encoding/binary"
	"unicode"
	"unicode/utf8"
	"unsafe"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
)

// A word of eight bytes, with the lowest or the highest bit of each set.
const (
	lowBits  = 0x0101010101010101
	highBits = 0x8080808080808080
)

// bytesOf shares the memory of s, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// wordAt reads eight bytes, which the caller knows to lie within s.
func wordAt(s string, i int) uint64 {
	return binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
}

func countChars(s string) int64 { return int64(simd.CountChars(s)) }

// skipChars returns the offset of the character after the first n, or len(s).
func skipChars(s string, n int64) int {
	if n >= int64(len(s)) {
		return len(s)
	}
	i := 0
	for ; n >= 8 && i+8 <= len(s) && wordAt(s, i)&highBits == 0; n -= 8 {
		i += 8
	}
	for ; n > 0 && i < len(s); n-- {
		for i++; i < len(s) && !utf8.RuneStart(s[i]); {
			i++
		}
	}
	return i
}

func appendUpper(dst []byte, s string) ([]byte, error) {
	return appendCased(dst, s, 'a', unicode.UpperCase), nil
}

func appendLower(dst []byte, s string) ([]byte, error) {
	return appendCased(dst, s, 'A', unicode.LowerCase), nil
}

// appendCased converts s to a case. The ASCII letters that change are the 26 from firstLetter on.
func appendCased(dst []byte, s string, firstLetter byte, toCase int) []byte {
	from, past := uint64(0x80-firstLetter)*lowBits, uint64(0x80-firstLetter-26)*lowBits
	for ; len(s) >= 8 && wordAt(s, 0)&highBits == 0; s = s[8:] {
		word := wordAt(s, 0)
		isLetter := (word + from) &^ (word + past) & highBits
		dst = binary.LittleEndian.AppendUint64(dst, word^isLetter>>2)
	}
	for _, r := range s {
		switch {
		case r >= utf8.RuneSelf:
			dst = utf8.AppendRune(dst, unicode.To(toCase, r))
		case byte(r)-firstLetter < 26:
			dst = append(dst, byte(r)^0x20)
		default:
			dst = append(dst, byte(r))
		}
	}
	return dst
}

// padding returns how many trailing blanks a value of type t has lost.
func padding(t types.Type, s string) int {
	if t.Kind != types.Char {
		return 0
	}
	return max(int(t.Length)-int(countChars(s)), 0)
}

// withPadding returns s with its trailing blanks, in buffer if it needs any.
func withPadding(buffer *[]byte, t types.Type, s string) string {
	blanks := padding(t, s)
	if blanks == 0 {
		return s
	}
	*buffer = append((*buffer)[:0], s...)
	for range blanks {
		*buffer = append(*buffer, ' ')
	}
	return types.Borrow(*buffer)
}
