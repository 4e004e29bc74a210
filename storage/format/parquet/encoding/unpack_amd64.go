package encoding

import "github.com/stagecut/stagecut/internal/column/simd"

// maxVectorWidth is the widest value that lies within four bytes wherever it starts.
const maxVectorWidth = 25

// lanes tells the vector kernel how to spread a group of eight values over eight lanes.
type lanes struct {
	// bytes picks each lane's four bytes. The upper four lanes pick from width/2 bytes further on.
	bytes  [32]byte
	shifts [8]uint32
}

var lanesByWidth = func() (table [maxVectorWidth + 1]lanes) {
	for width := range table {
		for lane := range 8 {
			bit := lane*width - lane/4*(width/2)*8
			table[width].shifts[lane] = uint32(bit % 8)
			for i := range 4 {
				table[width].bytes[4*lane+i] = byte(bit/8 + i)
			}
		}
	}
	return table
}()

func unpack(dst []uint32, src []byte, width uint) uint32 {
	if simd.Level == simd.Portable || width > maxVectorWidth || len(dst) == 0 {
		return unpackPortable(dst, src, width)
	}
	groups := uint(len(dst) / 8)
	_ = src[groups*width+16]
	return unpackAVX2(&dst[0], &src[0], groups, width, &lanesByWidth[width])
}

//go:noescape
func unpackAVX2(dst *uint32, src *byte, groups, width uint, layout *lanes) uint32
