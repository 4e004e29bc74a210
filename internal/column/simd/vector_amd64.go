package simd

import (
	"math/bits"
	"unsafe"
)

// maxBitmapWords keeps the numbers of bits within 31.
const maxBitmapWords = 1 << 25

func canProbe(bitmap []uint64) bool {
	return Level != Portable && 0 < len(bitmap) && len(bitmap) < maxBitmapWords
}

// Each function below returns how many rows it has done. It stops before a group with a bad index.

func selectVector(out, rows []int32, bitmap []uint64) (done, n int) {
	if len(rows) < 16 || !canProbe(bitmap) {
		return 0, 0
	}
	return selectBelow(out, rows, bitmap, 64*len(bitmap))
}

func selectBelow(out, rows []int32, bitmap []uint64, size int) (done, n int) {
	if Level == AVX2 {
		return selectRowsAVX2(&out[0], rows[:len(rows)&^7], bitmap, size)
	}
	return selectRows(&out[0], rows[:len(rows)&^15], bitmap, size)
}

func selectMembersVector(out []int32, values []int64, low int64, bitmap []uint64) (done, n int) {
	if done = len(values) &^ 15; done == 0 || !canProbe(bitmap) {
		return 0, 0
	}
	if Level == AVX2 {
		return done, selectMembersAVX2(&out[0], values[:done], bitmap, low)
	}
	return done, selectMembers(&out[0], values[:done], bitmap, low)
}

func gatherBitsVector(out, bitmap []uint64, rows []int32) (done int) {
	if len(rows) < 64 || !canProbe(bitmap) {
		return 0
	}
	if Level == AVX2 {
		return gatherBitsAVX2(&out[0], rows[:len(rows)&^63], bitmap)
	}
	return gatherBits(&out[0], rows[:len(rows)&^63], bitmap)
}

func compressVector[T any](out, values []T, bitmap []uint64) (done, n int) {
	if done = len(values) &^ 15; Level == Portable || done == 0 {
		return 0, 0
	}
	to, from := unsafe.Pointer(&out[0]), unsafe.Pointer(&values[0])
	switch any(out).(type) {
	case []int32:
		if Level == AVX2 {
			return done, compress32AVX2(to, from, &bitmap[0], done)
		}
		return done, compress32(to, from, &bitmap[0], done)
	case []int64, []float64:
		if Level == AVX2 {
			return done, compress64AVX2(to, from, &bitmap[0], done)
		}
		return done, compress64(to, from, &bitmap[0], done)
	}
	return 0, 0
}

// selectComparedVector compares all values, which pays unless few are wanted.
func selectComparedVector(out, rows []int32, left, right []int64, equal bool, flip uint64) (done, n int) {
	var outcomes [64]uint64
	size := min(len(left), 64*len(outcomes)) &^ 63
	if Level == Portable || size == 0 || len(rows) < max(size/4, 16) {
		return 0, 0
	}
	if Level == AVX2 {
		compareAVX2(&outcomes[0], &left[0], &right[0], size, -one(equal), -flip)
	} else {
		compare(&outcomes[0], &left[0], &right[0], size, -one(equal), -flip)
	}
	return selectBelow(out, rows, outcomes[:], size)
}

// AVX2 has no minimum or product of 64 bits, so the next two leave it out.

func widenVector(low, high int64, values []int64) (done int, _, _ int64) {
	if done = len(values) &^ 15; Level != AVX512 || done == 0 {
		return 0, low, high
	}
	least, greatest := extremes(values[:done])
	return done, min(low, least), max(high, greatest)
}

func stirVector(hashes []uint64, values []int64) (done int) {
	if done = len(values) &^ 7; Level != AVX512 || done == 0 {
		return 0
	}
	stir(&hashes[0], values[:done])
	return done
}

// indexAVX2 needs 32 places at which the needle could begin.
func indexAVX2(s, needle string) int {
	end := len(s) - len(needle) - 31
	for i := 0; ; i += 32 {
		var hits uint64
		for i, hits = candidatesAVX2(s, needle, min(i, end), end); hits != 0; hits &= hits - 1 {
			if at := i + bits.TrailingZeros64(hits); s[at:at+len(needle)] == needle {
				return at
			}
		}
		if i == end {
			return -1
		}
	}
}

// The kernels whose names do not say AVX2 are in AVX-512.

//go:noescape
func selectRows(out *int32, rows []int32, bitmap []uint64, size int) (done, n int)

//go:noescape
func selectMembers(out *int32, values []int64, bitmap []uint64, low int64) int

//go:noescape
func gatherBits(out *uint64, rows []int32, bitmap []uint64) int

//go:noescape
func compress32(out, values unsafe.Pointer, bitmap *uint64, n int) int

//go:noescape
func compress64(out, values unsafe.Pointer, bitmap *uint64, n int) int

//go:noescape
func compare(out *uint64, left, right *int64, n int, equal, flip uint64)

//go:noescape
func extremes(values []int64) (least, greatest int64)

//go:noescape
func stir(hashes *uint64, values []int64)

//go:noescape
func isASCII(s string) bool

//go:noescape
func countContinuations(s string) int

//go:noescape
func index(s, needle string) int

//go:noescape
func selectRowsAVX2(out *int32, rows []int32, bitmap []uint64, size int) (done, n int)

//go:noescape
func gatherBitsAVX2(out *uint64, rows []int32, bitmap []uint64) int

//go:noescape
func selectMembersAVX2(out *int32, values []int64, bitmap []uint64, low int64) int

//go:noescape
func compress32AVX2(out, values unsafe.Pointer, bitmap *uint64, n int) int

//go:noescape
func compress64AVX2(out, values unsafe.Pointer, bitmap *uint64, n int) int

//go:noescape
func compareAVX2(out *uint64, left, right *int64, n int, equal, flip uint64)

//go:noescape
func candidatesAVX2(s, needle string, i, end int) (offset int, hits uint64)
