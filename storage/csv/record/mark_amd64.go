package record

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

// markVector marks the first done bytes of data, 64 at a time.
func markVector(out []uint32, data []byte, base int, special *[5]byte) (done, n int) {
	if done = len(data) &^ 63; !hasAVX2 || done == 0 {
		return 0, 0
	}
	_ = out[done+Slack-1]
	return done, markAVX2(&out[0], data[:done], base, special)
}

//go:noescape
func markAVX2(out *uint32, data []byte, base int, special *[5]byte) int
