package vector

import "math/bits"

// Bitmap is a set of row numbers, with Arrow's bit order. Bits past a vector's
// last row are undefined.
type Bitmap []uint64

func bitmapWords(n int) int { return (n + 63) / 64 }

// NewBitmap returns a bitmap of n clear bits.
func NewBitmap(n int) Bitmap { return make(Bitmap, bitmapWords(n)) }

// Get reports whether a bit is set.
func (b Bitmap) Get(i int) bool { return b[i>>6]>>(uint(i)&63)&1 != 0 }

// Bit returns a bit as 0 or 1, for loops that must not branch.
func (b Bitmap) Bit(i int) int { return int(b[i>>6] >> (uint(i) & 63) & 1) }

// Set sets a bit.
func (b Bitmap) Set(i int) { b[i>>6] |= 1 << (uint(i) & 63) }

// Clear clears a bit.
func (b Bitmap) Clear(i int) { b[i>>6] &^= 1 << (uint(i) & 63) }

// Count returns how many of the first n bits are set.
func (b Bitmap) Count(n int) int {
	count := 0
	for _, word := range b[:n>>6] {
		count += bits.OnesCount64(word)
	}
	if rest := uint(n) & 63; rest != 0 {
		count += bits.OnesCount64(b[n>>6] << (64 - rest))
	}
	return count
}

// extend grows a bitmap of n bits to total bits, the new ones set. It is never nil.
func (b Bitmap) extend(n, total int) Bitmap {
	b = b[:bitmapWords(n)]
	if rest := uint(n) & 63; rest != 0 {
		b[n>>6] |= ^uint64(0) << rest
	}
	for len(b) < max(bitmapWords(total), 1) {
		b = append(b, ^uint64(0))
	}
	return b
}

// ClearRange clears the bits from one up to another.
func (b Bitmap) ClearRange(from, to int) {
	for from < to {
		n := min(64-from&63, to-from)
		b[from>>6] &^= ^uint64(0) >> (64 - n) << (from & 63)
		from += n
	}
}
