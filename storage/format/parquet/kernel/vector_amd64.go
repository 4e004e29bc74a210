package kernel

import (
	"unsafe"

	"github.com/stagecut/stagecut/internal/column/simd"
)

// pickVector serves offsets that lie close together, so that a shuffle of two
// loaded vectors can stand in for a gather.
func pickVector[T any](dst, src []T, offsets []int32, base int32) (done int) {
	size := int(unsafe.Sizeof(dst[0]))
	hasKernel := size == 4 && simd.Level == simd.AVX2 || (size == 4 || size == 8) && simd.Level == simd.AVX512
	if !hasKernel || len(offsets) < 16 || int(offsets[len(offsets)-1]-offsets[0]) > 3*len(offsets)/2 {
		return 0
	}
	// The two vectors must lie within src.
	lanes := 64 / size
	done = len(offsets) / lanes * lanes
	for done > 0 && int(offsets[done-1]-base)+2*lanes > cap(src) {
		done -= lanes
	}
	if done == 0 {
		return 0
	}
	_ = src[offsets[0]-base]
	switch to, from := unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]); {
	case simd.Level == simd.AVX2:
		pick32AVX2(to, from, offsets[:done], int(base))
	case size == 4:
		pick32(to, from, offsets[:done], int(base))
	default:
		pick64(to, from, offsets[:done], int(base))
	}
	return done
}

func passingVector(out, rows []int32, codes []uint32, table []uint8) (done, passed int) {
	if done = len(rows) &^ 15; simd.Level == simd.Portable || done == 0 {
		return 0, 0
	}
	_ = table[:len(table)+LookupPadding]
	if simd.Level == simd.AVX2 {
		return done, passingAVX2(&out[0], &rows[0], codes[:done], table, simd.SetLanes)
	}
	return done, passing(&out[0], &rows[0], codes[:done], table)
}

func withinVector(values []int64, low, high int64) (done int, ok bool) {
	if done = len(values) &^ 7; simd.Level == simd.Portable || done == 0 {
		return 0, true
	}
	if simd.Level == simd.AVX2 {
		return done, withinAVX2(values[:done], low, high)
	}
	return done, within(values[:done], low, high-low)
}

func shiftVector(dst, offsets []int32, by int32) (done int) {
	if done = len(offsets) &^ 15; simd.Level == simd.Portable || done == 0 {
		return 0
	}
	if simd.Level == simd.AVX2 {
		shiftAVX2(&dst[0], offsets[:done], int(by))
	} else {
		shift(&dst[0], offsets[:done], int(by))
	}
	return done
}

func rebaseVector(dst []int64, offsets []uint32, base int64) (done int) {
	if done = len(offsets) &^ 7; simd.Level == simd.Portable || done == 0 {
		return 0
	}
	rebaseAVX2(&dst[0], offsets[:done], base)
	return done
}

// lookupVector leaves AVX2 out, since gathers are slower than plain loads on many CPUs that stop there.
func lookupVector(dst []int64, codes []uint32, table []int64) (done int) {
	if done = len(codes) &^ 7; simd.Level != simd.AVX512 || done == 0 {
		return 0
	}
	lookup(&dst[0], codes[:done], &table[0])
	return done
}

// The kernels whose names do not say AVX2 are in AVX-512.

//go:noescape
func shift(dst *int32, offsets []int32, by int)

//go:noescape
func pick32(dst, src unsafe.Pointer, offsets []int32, base int)

//go:noescape
func pick64(dst, src unsafe.Pointer, offsets []int32, base int)

//go:noescape
func passing(out, rows *int32, codes []uint32, table []uint8) int

//go:noescape
func within(values []int64, low, width int64) bool

//go:noescape
func pick32AVX2(dst, src unsafe.Pointer, offsets []int32, base int)

//go:noescape
func passingAVX2(out, rows *int32, codes []uint32, table []uint8, setLanes *[256][8]byte) int

//go:noescape
func withinAVX2(values []int64, low, high int64) bool

//go:noescape
func shiftAVX2(dst *int32, offsets []int32, by int)

//go:noescape
func rebaseAVX2(dst *int64, offsets []uint32, base int64)

//go:noescape
func lookup(dst *int64, codes []uint32, table *int64)
