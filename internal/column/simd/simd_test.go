package simd

import (
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
)

// sample is input for every kernel.
type sample struct {
	rows            []int32
	values, others  []int64
	bitmap, members []uint64
	low             int64
	accepted        Order
	text, needle    string

	outRows   []int32
	outValues []int64
	outWords  []uint64
}

// newSample has n values, and n rows that each lie within spread of their place.
func newSample(r *rand.Rand, n, spread int) *sample {
	s := &sample{
		low: r.Int64N(100) - 50, accepted: Order(1 + r.IntN(6)),
		outRows: make([]int32, n), outValues: make([]int64, n), outWords: make([]uint64, n),
	}
	text := make([]byte, n)
	for i := range n {
		s.rows = append(s.rows, int32((i+r.IntN(spread))%n))
		s.values, s.others = append(s.values, int64(i+r.IntN(spread)-40)), append(s.others, int64(i+r.IntN(spread)-40))
		if r.IntN(50) == 0 {
			s.values[i] += []int64{math.MinInt64, 1 << 32, 1 << 31, -1 << 32}[r.IntN(4)]
		}
		if text[i] = "abcdefg\x00"[r.IntN(min(spread+1, 8))]; r.IntN(n) == 0 {
			text[i] = byte(r.Uint32())
		}
	}
	for range (n + 63) / 64 {
		s.bitmap = append(s.bitmap, r.Uint64())
	}
	s.members = s.bitmap[:len(s.bitmap)-r.IntN(len(s.bitmap)/4+1)]
	s.text = string(text)
	s.needle = s.text[r.IntN(n+1):]
	s.needle = s.needle[:min(len(s.needle), r.IntN(36))] + "a"[r.IntN(2):]
	return s
}

var kernels = map[string]func(s *sample) any{
	"Select":         func(s *sample) any { return Select(s.outRows, s.rows, s.bitmap) },
	"SelectMembers":  func(s *sample) any { return SelectMembers(s.outRows, s.values, s.low, s.members) },
	"GatherBits":     func(s *sample) any { GatherBits(s.outWords, s.bitmap, s.rows); return s.outWords },
	"Compress32":     func(s *sample) any { return Compress(s.outRows, s.rows, s.bitmap) },
	"Compress64":     func(s *sample) any { return Compress(s.outValues, s.values, s.bitmap) },
	"SelectCompared": func(s *sample) any { return SelectCompared(s.outRows, s.rows, s.values, s.others, s.accepted) },
	"Widen":          func(s *sample) any { low, high := Widen(s.low, s.low, s.values); return [2]int64{low, high} },
	"StirAll": func(s *sample) any {
		StirAll(s.outWords, s.values)
		StirAll(s.outWords, s.others)
		return s.outWords
	},
	"IsASCII":    func(s *sample) any { return IsASCII(s.text) },
	"CountChars": func(s *sample) any { return CountChars(s.text) },
	"Index":      func(s *sample) any { return Index(s.text, s.needle) },
}

func TestVectorAndPortableFormsAgree(t *testing.T) {
	for name, kernel := range kernels {
		for seed := range uint64(400) {
			run := func() (result any) {
				r := rand.New(rand.NewPCG(seed, 1))
				s := newSample(r, r.IntN(1<<r.IntN(13)), 1<<r.IntN(12))
				if seed%8 == 0 && len(s.rows) > 0 {
					s.rows[r.IntN(len(s.rows))] = []int32{-1, int32(len(s.rows)), int32(64 * len(s.bitmap)),
						math.MaxInt32, math.MinInt32}[r.IntN(5)]
				}
				defer func() {
					if recover() != nil {
						result = "out of range"
					}
				}()
				return kernel(s)
			}
			var want any
			for level := range EachLevel() {
				got := run()
				if level == Portable {
					want = got
				}
				if !reflect.DeepEqual(got, want) || seed%8 != 0 && want == "out of range" {
					t.Fatalf("%s in %v, seed %d: got %v, want %v", name, level, seed, got, want)
				}
			}
		}
	}
}

func TestIndex(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 3000 {
		s := newSample(r, r.IntN(200), 1+r.IntN(4))
		for level := range EachLevel() {
			if got, want := Index(s.text, s.needle), strings.Index(s.text, s.needle); got != want {
				t.Fatalf("%q in %q, in %v: got %d, want %d", s.needle, s.text, level, got, want)
			}
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	for name, kernel := range kernels {
		for _, spread := range []int{4, 4096} {
			s := newSample(rand.New(rand.NewPCG(1, 2)), 4096, spread)
			s.needle = "absent"
			run := func(b *testing.B) {
				for b.Loop() {
					kernel(s)
				}
			}
			for level := range EachLevel() {
				b.Run(fmt.Sprint(name, "/spread=", spread, "/", level), run)
			}
		}
	}
}
