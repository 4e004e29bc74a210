//go:build !amd64

package kernel

func pickVector[T any](_, _ []T, _ []int32, _ int32) (done int) { return 0 }

func passingVector(_, _ []int32, _ []uint32, _ []uint8) (done, passed int) { return 0, 0 }

func withinVector(_ []int64, _, _ int64) (done int, ok bool) { return 0, true }

func shiftVector(_, _ []int32, _ int32) (done int) { return 0 }

func rebaseVector(_ []int64, _ []uint32, _ int64) (done int) { return 0 }

func lookupVector(_ []int64, _ []uint32, _ []int64) (done int) { return 0 }
