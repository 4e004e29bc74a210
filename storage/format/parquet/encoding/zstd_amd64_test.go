package encoding

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/zstd"

	"github.com/stagecut/stagecut/internal/column/simd"
)

// pageLike mixes noise, numbers, words, runs and copies from near and far.
func pageLike(r *rand.Rand, size int) []byte {
	var data []byte
	for kinds, longest := 1+r.IntN(5), 1<<(2+r.IntN(16)); len(data) < size; {
		switch n := 1 + r.IntN(longest); r.IntN(kinds) {
		case 0:
			data = fmt.Appendf(data, "%s/%d", []string{"north", "east", "south-west"}[r.IntN(3)], r.IntN(1000))
		case 1:
			data = binary.LittleEndian.AppendUint64(data, uint64(len(data)+r.IntN(100)))
		case 2:
			for back := 1 + r.IntN(1<<r.IntN(20)); n > 0 && back <= len(data); n-- {
				data = append(data, data[len(data)-back])
			}
		case 3:
			data = append(data, bytes.Repeat([]byte{byte(n)}, n)...)
		default:
			for range n {
				data = append(data, byte(r.Uint32()))
			}
		}
	}
	return data[:size]
}

func zstdEncoder(t testing.TB, options ...zstd.EOption) *zstd.Encoder {
	t.Helper()
	encoder, err := zstd.NewWriter(nil, append(options, zstd.WithEncoderConcurrency(1))...)
	if err != nil {
		t.Fatal(err)
	}
	return encoder
}

func TestZstdKernelsAgreeWithLibrary(t *testing.T) {
	for level := range simd.EachLevel() {
		if level != simd.Portable {
			t.Run(level.String(), checkZstdKernel)
		}
	}
}

func checkZstdKernel(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 9))
	for level := zstd.SpeedFastest; level <= zstd.SpeedBestCompression; level++ {
		encoder := zstdEncoder(t, zstd.WithEncoderLevel(level),
			zstd.WithEncoderCRC(level == zstd.SpeedBetterCompression))
		for range 150 {
			data := pageLike(r, 1+r.IntN(1<<r.IntN(20)))
			src, got, want := withPadding(encoder.EncodeAll(data, nil)),
				withPadding(make([]byte, len(data))), withPadding(data)
			if !decodeZstdFrame(got, src) || !bytes.Equal(got, data) {
				t.Fatalf("%d bytes at level %v are decoded wrongly", len(data), level)
			}
			for range min(1<<18/len(data), 200) {
				damaged := withPadding(src[:len(src)-r.IntN(20)/19])
				// The header's window size only tells a stream's reader how much to keep.
				damaged[6+r.IntN(len(damaged)-6)] ^= 1 << r.IntN(8)
				if decodeZstdFrame(got, damaged) &&
					(decodeZstdPortable(want, damaged) != nil || !bytes.Equal(got, want)) {
					t.Fatalf("damaged frame %x is read differently: %v", damaged[:min(len(damaged), 200)],
						decodeZstdPortable(want, damaged))
				}
			}
		}
	}
}

func BenchmarkZstd(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 2))
	var data []byte
	for len(data) < 1<<20 {
		data = fmt.Appendf(data, "%s %d at station %d;", []string{"wind", "rainfall", "temperature"}[r.IntN(3)],
			r.IntN(100), r.IntN(1000))
	}
	src, dst := withPadding(zstdEncoder(b, zstd.WithEncoderCRC(false)).EncodeAll(data, nil)), withPadding(data)
	for level := range simd.EachLevel() {
		b.Run(level.String(), func(b *testing.B) {
			b.SetBytes(int64(len(dst)))
			for b.Loop() {
				if err := decodeZstd(dst, src); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
