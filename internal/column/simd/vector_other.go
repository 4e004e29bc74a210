//go:build !amd64

package simd

func selectVector(_, _ []int32, _ []uint64) (done, n int) { return 0, 0 }

func selectMembersVector(_ []int32, _ []int64, _ int64, _ []uint64) (done, n int) { return 0, 0 }

func gatherBitsVector(_, _ []uint64, _ []int32) (done int) { return 0 }

func compressVector[T any](_, _ []T, _ []uint64) (done, n int) { return 0, 0 }

func selectComparedVector(_, _ []int32, _, _ []int64, _ bool, _ uint64) (done, n int) { return 0, 0 }

func widenVector(low, high int64, _ []int64) (done int, _, _ int64) { return 0, low, high }

func stirVector(_ []uint64, _ []int64) (done int) { return 0 }

func isASCII(string) bool { panic("no vector kernels") }

func countContinuations(string) int { panic("no vector kernels") }

func index(_, _ string) int { panic("no vector kernels") }

func indexAVX2(_, _ string) int { panic("no vector kernels") }
