package encoding

import (
	"encoding/binary"
	"math"

	"github.com/klauspost/compress/s2"

	"github.com/stagecut/stagecut/internal/column/simd"
)

// Snappy is a series of short elements, each a literal or a copy of earlier output. A scalar
// decoder spends most of its time finding where the next one begins, and mispredicting what
// it is. The AVX-512 kernel finds and checks sixteen at once, and moves them without a branch.
// The AVX2 kernel finds where each would end, and then treats literals and copies alike.

// periods[n] repeats the numbers below n. It spreads a copy that overlaps its own output.
var periods = func() *[65][64]byte {
	table := new([65][64]byte)
	for n := 1; n < len(table); n++ {
		for i := range table[n] {
			table[n][i] = byte(i % n)
		}
	}
	return table
}()

// snappyAVX512 decodes from src[s:] to dst[d:], both padded, and returns how far it got. It stops
// before a long literal, near the end of src, and at most sixteen elements before a bad one.
//
//go:noescape
func snappyAVX512(dst, src []byte, d, s int, periods *[65][64]byte) (dEnd, sEnd int)

// snappyAVX2 is like snappyAVX512, but also stops near either end of dst.
//
//go:noescape
func snappyAVX2(dst, src []byte, d, s int, periods *[65][64]byte, tags *snappyTags) (dEnd, sEnd int)

// snappyTags says what each tag means to snappyAVX2.
type snappyTags struct {
	length [256]uint64
	// An offset is the base plus the masked bytes after the tag. A literal has one that passes every
	// check, and what the kernel leaves to snappyElement has one that no page is large enough for.
	offsetMask, offsetBase [256]uint32
	// From this offset on, one move of 32 bytes does the element.
	leastPlainOffset [256]uint32
}

var tags = func() *snappyTags {
	t := new(snappyTags)
	for tag := range uint32(256) {
		length := tag>>2 + 1
		switch kind := tag & 3; {
		case kind == 0 && length <= 60:
			t.offsetBase[tag] = 32
		case kind == 1:
			length, t.offsetMask[tag], t.offsetBase[tag] = tag>>2&7+4, 0xff, tag>>5<<8
		case kind == 2:
			t.offsetMask[tag] = 0xffff
		default:
			t.offsetBase[tag] = math.MaxUint32
		}
		t.length[tag], t.leastPlainOffset[tag] = uint64(length), length
		if length > 32 {
			t.leastPlainOffset[tag] = math.MaxUint32
		}
	}
	return t
}()

func decodeSnappy(dst, src []byte) error {
	if simd.Level == simd.Portable {
		return decodeSnappyPortable(dst, src)
	}
	size, s := binary.Uvarint(src)
	if s <= 0 || size != uint64(len(dst)) {
		return errSize
	}
	_, _ = padded(dst), padded(src)
	d := 0
	for s < len(src) {
		if simd.Level == simd.AVX512 {
			d, s = snappyAVX512(dst, src, d, s, periods)
		} else {
			d, s = snappyAVX2(dst, src, d, s, periods, tags)
		}
		var ok bool
		if d, s, ok = snappyElement(dst, src, d, s); !ok {
			return s2.ErrCorrupt
		}
	}
	return checkSize(d, dst, nil)
}

// snappyElement decodes the one element at src[s].
func snappyElement(dst, src []byte, d, s int) (dEnd, sEnd int, ok bool) {
	tag, operand := int(src[s]), int(binary.LittleEndian.Uint32(padded(src)[s+1:]))
	length, offset := tag>>2+1, operand
	switch tag & 3 {
	case 0:
		if extra := length - 60; extra > 0 {
			length, s = operand&(1<<(8*extra)-1)+1, s+extra
		}
		if s++; length > len(src)-s || length > len(dst)-d {
			return d, s, false
		}
		return d + copy(dst[d:], src[s:s+length]), s + length, true
	case 1:
		length, offset, s = tag>>2&7+4, tag>>5<<8|operand&0xff, s+2
	case 2:
		offset, s = operand&0xffff, s+3
	default:
		s += 5
	}
	if s > len(src) || offset == 0 || offset > d || length > len(dst)-d {
		return d, s, false
	}
	for i := range length {
		dst[d+i] = dst[d+i-offset]
	}
	return d + length, s, true
}
