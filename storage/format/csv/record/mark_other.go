//go:build !amd64

package record

func markVector(_ []uint32, _ []byte, _ int, _ *[5]byte) (done, n int) { return 0, 0 }
