package encoding

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/klauspost/compress/s2"

	"github.com/stagecut/stagecut/internal/column/simd"
)

func withPadding(data []byte) []byte {
	return append(slices.Clip(data), bytes.Repeat([]byte{0xa5}, Padding)...)[: len(data) : len(data)+Padding]
}

// randomRuns returns n or a few more integers, and their encoding.
func randomRuns(r *rand.Rand, width, n int) (values []uint32, data []byte) {
	random := func() uint32 { return uint32(r.Uint64() & (1<<width - 1)) }
	for len(values) < n {
		length := 1 + r.IntN(40)
		if r.IntN(2) == 0 {
			values = append(values, slices.Repeat([]uint32{random()}, length)...)
			data = binary.AppendUvarint(data, uint64(length)<<1)
			data = append(data, binary.LittleEndian.AppendUint32(nil, values[len(values)-1])[:(width+7)/8]...)
			continue
		}
		packed := make([]byte, length*width)
		for i := range 8 * length {
			values = append(values, random())
			for bit := range width {
				packed[(i*width+bit)/8] |= byte(values[len(values)-1]>>bit&1) << ((i*width + bit) % 8)
			}
		}
		data = append(binary.AppendUvarint(data, uint64(length)<<1|1), packed...)
	}
	return values, withPadding(data)
}

func TestHybrid(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for width := range 33 {
		values, data := randomRuns(r, width, 2000)
		var h Hybrid
		if h.Reset(data, width, len(values)+8) == nil {
			t.Fatalf("width %d: missing values go unnoticed", width)
		}
		if err := h.Reset(data, width, len(values)); err != nil {
			t.Fatal(err)
		}
		for range 50 {
			first := r.IntN(len(values))
			want := values[first:][:1+r.IntN(len(values)-first)]
			got := make([]uint32, len(want))
			if largest := h.Read(got, first); !slices.Equal(got, want) || largest != slices.Max(want) {
				t.Fatalf("width %d: wrong values from %d on", width, first)
			}
			picks := []int32{0, int32(len(want) / 2), int32(len(want) - 1)}
			got = make([]uint32, len(picks))
			if h.Pick(got, first, picks); !slices.Equal(got, []uint32{want[0], want[picks[1]], want[picks[2]]}) {
				t.Fatalf("width %d: wrong picks from %d on", width, first)
			}
		}
	}
}

func TestUnpackAgreesWithItsPortableForm(t *testing.T) {
	src := make([]byte, 1024+Padding)
	_, _ = rand.NewChaCha8([32]byte{}).Read(src)
	for width := range uint(33) {
		got, want := make([]uint32, 256), make([]uint32, 256)
		if unpack(got, src, width) != unpackPortable(want, src, width) || !slices.Equal(got, want) {
			t.Errorf("width %d differs", width)
		}
	}
}

func TestFromBitPacked(t *testing.T) {
	// These are the numbers 0 to 7 in three bits each, highest bit first.
	runs, rest, err := FromBitPacked([]byte{0b00000101, 0b00111001, 0b01110111, 9}, 3, 8)
	var h Hybrid
	if err != nil || len(rest) != 1 || h.Reset(runs, 3, 8) != nil {
		t.Fatal(rest, err)
	}
	got := make([]uint32, 8)
	if h.Read(got, 0); !slices.Equal(got, []uint32{0, 1, 2, 3, 4, 5, 6, 7}) {
		t.Error(got)
	}
}

// repetitive returns bytes that compress to literals and copies of up to that length.
func repetitive(r *rand.Rand, n, longest int) []byte {
	data := []byte{0}
	for len(data) < n {
		length, offset := 1+r.IntN(longest), 1+r.IntN(min(len(data), 1<<r.IntN(18)))
		isCopy := r.IntN(3) > 0
		for range length {
			if data = append(data, byte(r.Uint32())); isCopy {
				data[len(data)-1] = data[len(data)-1-offset]
			}
		}
	}
	return data
}

func TestSnappyAgreesWithItsPortableForm(t *testing.T) {
	for level := range simd.EachLevel() {
		t.Run(level.String(), checkSnappy)
	}
}

func checkSnappy(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		want := repetitive(r, 1<<r.IntN(18), 4<<r.IntN(7))
		src, got := withPadding(s2.EncodeSnappyBetter(nil, want)), withPadding(make([]byte, len(want)))
		if err := decodeSnappy(got, src); err != nil || !bytes.Equal(got, want) {
			t.Fatalf("%d bytes: wrong output, or %v", len(want), err)
		}
		for range 5 {
			src[r.IntN(len(src))] = byte(r.Uint32())
			if decodeSnappy(got, src) == nil && (decodeSnappyPortable(want, src) != nil || !bytes.Equal(got, want)) {
				t.Fatal("damaged input is accepted with another result")
			}
		}
	}
}

func BenchmarkUnpack(b *testing.B) {
	src, dst := make([]byte, 4*2048+Padding), make([]uint32, 2048)
	for name, f := range map[string]func([]uint32, []byte, uint) uint32{"best": unpack, "portable": unpackPortable} {
		for _, width := range []uint{3, 12, 20} {
			b.Run(fmt.Sprint(name, "/", width), func(b *testing.B) {
				for b.Loop() {
					f(dst, src, width)
				}
			})
		}
	}
}

func BenchmarkSnappy(b *testing.B) {
	r := rand.New(rand.NewPCG(1, 3))
	inputs := map[string][]byte{"short": repetitive(r, 1<<20, 16), "long": repetitive(r, 1<<20, 200)}
	for i := range 1 << 17 {
		inputs["random"] = binary.LittleEndian.AppendUint64(inputs["random"], r.Uint64N(1e7))
		inputs["sorted"] = binary.LittleEndian.AppendUint64(inputs["sorted"], uint64(i+r.IntN(2))/4)
		inputs["digits"] = fmt.Appendf(inputs["digits"], "%08x", r.Uint32())
	}
	for input, data := range inputs {
		src, dst := withPadding(s2.EncodeSnappy(nil, data)), withPadding(data)
		for level := range simd.EachLevel() {
			b.Run(input+"/"+level.String(), func(b *testing.B) {
				b.SetBytes(int64(len(dst)))
				for b.Loop() {
					if err := decodeSnappy(dst, src); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}
