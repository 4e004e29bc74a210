// Package simd holds the loops that many operators run for every row. Each does whole
// groups of rows in AVX-512 or AVX2 where the CPU has them, and the rest in its portable form.
// It is an engine part, not supported API.
//
// A bitmap has bit i%64 of word i/64 for row i. An index out of range panics, as in any Go loop.
package simd

// Select writes to out, which may be rows, those of rows whose bit is set.
func Select(out, rows []int32, bitmap []uint64) []int32 {
	out = out[:len(rows)]
	done, n := selectVector(out, rows, bitmap)
	for _, row := range rows[done:] {
		out[n] = row
		n += int(bitmap[row>>6] >> (row & 63) & 1)
	}
	return out[:n]
}

// SelectMembers writes to out each i for which the bitmap has bit values[i]-low, and has it set.
func SelectMembers(out []int32, values []int64, low int64, bitmap []uint64) []int32 {
	out = out[:len(values)]
	done, n := selectMembersVector(out, values, low, bitmap)
	if len(bitmap) == 0 {
		return out[:0]
	}
	last := 64*uint64(len(bitmap)) - 1
	for i := done; i < len(values); i++ {
		bit := uint64(values[i] - low)
		out[n] = int32(i)
		n += int(bitmap[min(bit, last)>>6] >> (bit & 63) & one(bit <= last))
	}
	return out[:n]
}

func one(condition bool) uint64 {
	if condition {
		return 1
	}
	return 0
}

// GatherBits sets bit i of out to the bitmap's bit rows[i]. It clears the rest of the last word.
func GatherBits(out, bitmap []uint64, rows []int32) {
	out = out[:(len(rows)+63)/64]
	for i := gatherBitsVector(out, bitmap, rows) / 64; i < len(out); i++ {
		var word uint64
		for j, row := range rows[64*i : min(64*i+64, len(rows))] {
			word |= bitmap[row>>6] >> (row & 63) & 1 << (j & 63)
		}
		out[i] = word
	}
}

// Compress writes to out the values whose bit is set. Out has room for all values.
func Compress[T any](out, values []T, bitmap []uint64) []T {
	out = out[:len(values)]
	done, n := compressVector(out, values, bitmap[:(len(values)+63)/64])
	for i := done; i < len(values); i++ {
		out[n] = values[i]
		n += int(bitmap[i>>6] >> (i & 63) & 1)
	}
	return out[:n]
}

// Order is a set of outcomes of a comparison.
type Order uint8

// The outcomes.
const (
	Less Order = 1 << iota
	Equal
	Greater
)

// SelectCompared writes to out, which may be rows, those of rows at which left compares with right
// in an accepted way. One or two ways are accepted.
func SelectCompared(out, rows []int32, left, right []int64, accepted Order) []int32 {
	out, right = out[:len(rows)], right[:len(left)]
	// Only = and < are needed: the other four exchange the operands or the outcome.
	flip := one(accepted&(accepted-1) != 0)
	if flip == 1 {
		accepted ^= Less | Equal | Greater
	}
	if accepted == Greater {
		left, right = right, left
	}
	done, n := selectComparedVector(out, rows, left, right, accepted == Equal, flip)
	if accepted == Equal {
		for _, row := range rows[done:] {
			out[n] = row
			n += int(one(left[row] == right[row]) ^ flip)
		}
		return out[:n]
	}
	for _, row := range rows[done:] {
		out[n] = row
		n += int(one(left[row] < right[row]) ^ flip)
	}
	return out[:n]
}

// Widen extends the range from low to high to take in the values.
func Widen(low, high int64, values []int64) (int64, int64) {
	done, low, high := widenVector(low, high, values)
	for _, x := range values[done:] {
		low, high = min(low, x), max(high, x)
	}
	return low, high
}

// Stir folds a word into a hash with the finalizer of SplitMix64. Stored tables depend on its values.
func Stir(hash, word uint64) uint64 {
	x := hash + word + 0x9e3779b97f4a7c15
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

// StirAll folds each value into its hash by [Stir].
func StirAll(hashes []uint64, values []int64) {
	hashes = hashes[:len(values)]
	for i := stirVector(hashes, values); i < len(values); i++ {
		hashes[i] = Stir(hashes[i], uint64(values[i]))
	}
}
