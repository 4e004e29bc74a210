//go:build !amd64

package encoding

func unpack(dst []uint32, src []byte, width uint) uint32 { return unpackPortable(dst, src, width) }

func decodeSnappy(dst, src []byte) error { return decodeSnappyPortable(dst, src) }

func decodeZstd(dst, src []byte) error { return decodeZstdPortable(dst, src) }
