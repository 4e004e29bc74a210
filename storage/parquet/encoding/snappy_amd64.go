package encoding

import (
	"encoding/binary"

	"github.com/klauspost/compress/s2"
	"golang.org/x/sys/cpu"
)

// Snappy is a series of short elements, each a literal or a copy of earlier output. A scalar
// decoder spends most of its time finding where the next one begins, and mispredicting what
// it is. The vector kernel finds and checks sixteen at once, and moves them without a branch.

var hasSnappyKernel = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI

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

func decodeSnappy(dst, src []byte) error {
	if !hasSnappyKernel {
		return decodeSnappyPortable(dst, src)
	}
	size, s := binary.Uvarint(src)
	if s <= 0 || size != uint64(len(dst)) {
		return errSize
	}
	_, _ = padded(dst), padded(src)
	d := 0
	for s < len(src) {
		d, s = snappyAVX512(dst, src, d, s, periods)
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
