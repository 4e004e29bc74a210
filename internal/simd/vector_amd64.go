package simd

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// VBMI marks the CPUs that run AVX-512 without slowing down.
var enabled = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512DQ && cpu.X86.HasAVX512VL &&
	cpu.X86.HasAVX512VBMI && cpu.X86.HasBMI2

// maxBitmapWords keeps the numbers of bits within 31.
const maxBitmapWords = 1 << 25

// Each function below returns how many rows it has done. It stops before a group with a bad index.

func selectVector(out, rows []int32, bitmap []uint64) (done, n int) {
	if !enabled || len(rows) < 16 || len(bitmap) >= maxBitmapWords {
		return 0, 0
	}
	return selectRows(&out[0], rows[:len(rows)&^15], bitmap, 64*len(bitmap))
}

func selectMembersVector(out []int32, values []int64, low int64, bitmap []uint64) (done, n int) {
	if done = len(values) &^ 15; !enabled || done == 0 || len(bitmap) >= maxBitmapWords {
		return 0, 0
	}
	return done, selectMembers(&out[0], values[:done], bitmap, low)
}

func gatherBitsVector(out, bitmap []uint64, rows []int32) (done int) {
	if !enabled || len(rows) < 64 || len(bitmap) >= maxBitmapWords {
		return 0
	}
	return gatherBits(&out[0], rows[:len(rows)&^63], bitmap)
}

func compressVector[T any](out, values []T, bitmap []uint64) (done, n int) {
	if done = len(values) &^ 15; !enabled || done == 0 {
		return 0, 0
	}
	switch any(out).(type) {
	case []int32:
		return done, compress32(unsafe.Pointer(&out[0]), unsafe.Pointer(&values[0]), &bitmap[0], done)
	case []int64, []float64:
		return done, compress64(unsafe.Pointer(&out[0]), unsafe.Pointer(&values[0]), &bitmap[0], done)
	}
	return 0, 0
}

// selectComparedVector compares all values, which pays unless few are wanted.
func selectComparedVector(out, rows []int32, left, right []int64, equal bool, flip uint64) (done, n int) {
	var outcomes [64]uint64
	size := min(len(left), 64*len(outcomes)) &^ 63
	if !enabled || size == 0 || len(rows) < max(size/4, 16) {
		return 0, 0
	}
	compare(&outcomes[0], &left[0], &right[0], size, -one(equal), -flip)
	return selectRows(&out[0], rows[:len(rows)&^15], outcomes[:], size)
}

func widenVector(low, high int64, values []int64) (done int, _, _ int64) {
	if done = len(values) &^ 15; !enabled || done == 0 {
		return 0, low, high
	}
	least, greatest := extremes(values[:done])
	return done, min(low, least), max(high, greatest)
}

func stirVector(hashes []uint64, values []int64) (done int) {
	if done = len(values) &^ 7; !enabled || done == 0 {
		return 0
	}
	stir(&hashes[0], values[:done])
	return done
}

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
