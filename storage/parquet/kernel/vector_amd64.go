package kernel

import (
	"unsafe"

	"golang.org/x/sys/cpu"
)

// VBMI marks the CPUs that run AVX-512 without slowing down.
var hasAVX512 = cpu.X86.HasAVX512F && cpu.X86.HasAVX512BW && cpu.X86.HasAVX512VBMI

// pickVector serves offsets that lie close together, so that a shuffle of two
// loaded vectors can stand in for a gather.
func pickVector[T any](dst, src []T, offsets []int32, base int32) (done int) {
	size := int(unsafe.Sizeof(dst[0]))
	if !hasAVX512 || size != 4 && size != 8 || len(offsets) < 16 || int(offsets[len(offsets)-1]-offsets[0]) > 3*len(offsets)/2 {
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
	if size == 4 {
		pick32(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), offsets[:done], int(base))
	} else {
		pick64(unsafe.Pointer(&dst[0]), unsafe.Pointer(&src[0]), offsets[:done], int(base))
	}
	return done
}

func passingVector(out, rows []int32, codes []uint32, table []uint8) (done, passed int) {
	if done = len(rows) &^ 15; !hasAVX512 || done == 0 {
		return 0, 0
	}
	_ = table[:len(table)+LookupPadding]
	return done, passing(&out[0], &rows[0], codes[:done], table)
}

func withinVector(values []int64, low, high int64) (done int, ok bool) {
	if done = len(values) &^ 7; !hasAVX512 || done == 0 {
		return 0, true
	}
	return done, within(values[:done], low, high-low)
}

func shiftVector(dst, offsets []int32, by int32) (done int) {
	if done = len(offsets) &^ 15; !hasAVX512 || done == 0 {
		return 0
	}
	shift(&dst[0], offsets[:done], int(by))
	return done
}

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
