//go:build unix

package encoding

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"runtime/debug"
	"slices"
	"testing"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
	"golang.org/x/sys/unix"

	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// fenced is memory between two pages that cannot be touched, so that assembly faults if it strays.
type fenced []byte

func newFenced(f *testing.F) fenced {
	const size = 1 << 20
	page := os.Getpagesize()
	all, err := unix.Mmap(-1, 0, size+2*page, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err == nil {
		err = unix.Mprotect(all[page:][:size], unix.PROT_READ|unix.PROT_WRITE)
	}
	if err != nil {
		f.Fatal(err)
	}
	f.Cleanup(func() { _ = unix.Munmap(all) })
	return all[page:][:size]
}

// buffer returns n bytes and their padding, hard against one fence or the other.
func (m fenced) buffer(n int, atEnd bool) []byte {
	if atEnd {
		m = m[len(m)-n-Padding:]
	}
	return m[: n : n+Padding]
}

// What FuzzPage takes its bytes for, beside the codecs.
const (
	asHybrid = iota + 8
	asDelta
	pageKinds
)

// FuzzPage gives any bytes to each decoder of a page's body. None may leave its buffers, and
// what a vector kernel accepts must be what its portable twin makes of the same bytes.
func FuzzPage(f *testing.F) {
	addPages(f)
	input, output := newFenced(f), newFenced(f)
	f.Fuzz(func(t *testing.T, kind, width uint8, size uint32, data []byte) {
		defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
		count, data := int(size%(1<<18)), data[:min(len(data), 1<<18)]
		for _, atEnd := range []bool{false, true} {
			src := input.buffer(len(data), atEnd)
			copy(src, data)
			switch kind %= pageKinds; kind {
			case asHybrid:
				checkHybrid(t, src, int(width%34), count%(1<<13))
			case asDelta:
				checkDelta(t, src, count%(1<<13))
			default:
				checkCodec(t, meta.Codec(kind), output.buffer(count, atEnd), src)
			}
		}
	})
}

func addPages(f *testing.F) {
	r := rand.New(rand.NewPCG(1, 5))
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithEncoderConcurrency(1))
	if err != nil {
		f.Fatal(err)
	}
	for _, n := range []int{20, 300, 3000} {
		plain := repetitive(r, n, n/10)
		text := bytes.Map(func(c rune) rune { return 'a' + c%7 }, plain)
		var gzipped, brotlied bytes.Buffer
		g, b := gzip.NewWriter(&gzipped), brotli.NewWriter(&brotlied)
		_, _ = g.Write(plain) // A buffer takes everything.
		_, _ = b.Write(plain)
		_, _ = g.Close(), b.Close()
		block := make([]byte, lz4.CompressBlockBound(len(plain)))
		stored, _ := lz4.CompressBlock(plain, block, nil)
		frame := binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint32(nil, uint32(len(plain))), uint32(stored))
		for codec, data := range map[meta.Codec][]byte{
			meta.Snappy: s2.EncodeSnappy(nil, plain), meta.Zstd: encoder.EncodeAll(plain, nil),
			meta.Gzip: gzipped.Bytes(), meta.Brotli: brotlied.Bytes(),
			meta.RawLZ4: block[:stored], meta.HadoopLZ4: append(frame, block[:stored]...),
		} {
			f.Add(uint8(codec), uint8(0), uint32(len(plain)), data)
		}
		// Few letters make Zstandard code its literals too.
		f.Add(uint8(meta.Zstd), uint8(0), uint32(len(text)), encoder.EncodeAll(text, nil))
	}
	for _, width := range []int{0, 1, 7, 25, 32} {
		values, data := randomRuns(r, width, 100)
		f.Add(uint8(asHybrid), uint8(width), uint32(len(values)), data)
	}
	// One block of 128 in four miniblocks holds 40 values, with deltas of 3 and then 60 bits.
	f.Add(uint8(asDelta), uint8(0), uint32(40),
		append([]byte{0x80, 1, 4, 40, 2, 1, 3, 60, 0, 0}, repetitive(r, 300, 8)...))
}

func checkCodec(t *testing.T, codec meta.Codec, dst, src []byte) {
	portable := map[meta.Codec]func(dst, src []byte) error{
		meta.Snappy: decodeSnappyPortable,
	}[codec]
	if Decompress(codec, dst, src) != nil || portable == nil || len(dst) == 0 {
		return
	}
	want := withPadding(make([]byte, len(dst)))
	if err := portable(want, src); err != nil || !bytes.Equal(dst, want) {
		t.Fatalf("codec %d accepted what its portable form reads otherwise: %v", codec, err)
	}
}

func checkHybrid(t *testing.T, src []byte, width, count int) {
	var h Hybrid
	if h.Reset(src, width, count) != nil || count == 0 {
		return
	}
	read, picked, picks := make([]uint32, count), make([]uint32, count), make([]int32, count)
	for i := range picks {
		picks[i] = int32(i)
	}
	if largest := h.Read(read, 0); largest != slices.Max(read) || largest != h.Pick(picked, 0, picks) ||
		!slices.Equal(read, picked) {
		t.Fatal("reading all differs from picking each")
	}
	if bits := make([]uint64, count/64+2); width == 1 && h.Bits(bits) == nil {
		for i, bit := range read {
			if uint32(bits[i/64]>>(i%64)&1) != bit {
				t.Fatalf("bit %d differs", i)
			}
		}
	}
}

func checkDelta(t *testing.T, src []byte, count int) {
	narrow, wide := make([]int32, count), make([]int64, count)
	_, narrowErr := Delta(narrow, src)
	_, wideErr := Delta(wide, src)
	same := func(a int32, b int64) bool { return a == int32(b) }
	if (narrowErr == nil) != (wideErr == nil) || !slices.EqualFunc(narrow, wide, same) {
		t.Fatalf("32 and 64 bits differ: %v, %v", narrowErr, wideErr)
	}
}
