package record

import "github.com/stagecut/stagecut/internal/column/simd"

// markVector marks the first done bytes of data, 64 at a time.
func markVector(out []uint32, data []byte, base int, special *[5]byte) (done, n int) {
	if done = len(data) &^ 63; simd.Level == simd.Portable || done == 0 {
		return 0, 0
	}
	_ = out[done+Slack-1]
	return done, markAVX2(&out[0], data[:done], base, special)
}

//go:noescape
func markAVX2(out *uint32, data []byte, base int, special *[5]byte) int
