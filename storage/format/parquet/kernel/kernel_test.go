package kernel

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/internal/column/simd"
)

func random[T int32 | int64 | uint32 | uint8](r *rand.Rand, n, below int) []T {
	values := make([]T, n, n+LookupPadding)
	for i := range values {
		values[i] = T(r.IntN(below))
	}
	return values
}

func checkPick[T int64 | uint32](t *testing.T, r *rand.Rand) {
	n := 1 + r.IntN(300)
	offsets := random[int32](r, n, 1+r.IntN(2*n))
	slices.Sort(offsets)
	for i := range offsets {
		// One gap sends a group to the gather.
		offsets[i] += int32(1000 + i/100*40)
	}
	src := slices.Clip(random[T](r, int(offsets[n-1])-999, 1<<30))
	got, want := make([]T, n), make([]T, n)
	Pick(got, src, offsets, 1000)
	if pickPortable(want, src, offsets, 1000); !slices.Equal(got, want) {
		t.Fatalf("Pick differs at offsets %v", offsets)
	}
}

// checkWidening gives Rebase and Lookup one more place than they may write.
func checkWidening(t *testing.T, r *rand.Rand, n int) {
	const untouched = -7
	got := slices.Repeat([]int64{untouched}, n+1)
	offsets, base := random[uint32](r, n, 1<<32), int64(r.Uint64())>>1
	Rebase(got, offsets, base)
	if !slices.EqualFunc(got[:n], offsets, func(x int64, offset uint32) bool { return x == base+int64(offset) }) {
		t.Fatalf("Rebase of %v on %d gives %v", offsets, base, got)
	}
	table := random[int64](r, 1+r.IntN(3000), 1<<62)
	codes := random[uint32](r, n, len(table))
	Lookup(got, codes, table)
	if !slices.EqualFunc(got[:n], codes, func(x int64, code uint32) bool { return x == table[code] }) {
		t.Fatalf("Lookup of %v gives %v", codes, got)
	}
	if got[n] != untouched {
		t.Fatalf("the value after the last of %d is overwritten", n)
	}
}

func TestKernelsAgreeWithTheirPortableForms(t *testing.T) {
	for level := range simd.EachLevel() {
		t.Run(level.String(), checkKernels)
	}
}

func checkKernels(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 2000 {
		checkPick[int64](t, r)
		checkPick[uint32](t, r)

		n, table := r.IntN(200), random[uint8](r, 1+r.IntN(130), 2)
		rows, codes, want := random[int32](r, n, 1<<30), random[uint32](r, n, len(table)), make([]int32, n)
		want = want[:passingPortable(want, rows, codes, table)]
		if got := Passing(rows, rows, codes, table); !slices.Equal(got, want) {
			t.Fatalf("Passing gives %v, want %v", got, want)
		}

		shifted, by := make([]int32, n), r.Int32N(1000)
		Shift(shifted, rows, by)
		if !slices.EqualFunc(shifted, rows, func(got, row int32) bool { return got == row+by }) {
			t.Fatalf("Shift of %v by %d gives %v", rows, by, shifted)
		}

		checkWidening(t, r, n)

		values, low, high := random[int64](r, n, 100), r.Int64N(3)-1, 98+r.Int64N(3)
		if Within(values, low, high) != withinPortable(values, low, high) {
			t.Fatalf("Within differs for %v from %d to %d", values, low, high)
		}
	}
}

func BenchmarkKernels(b *testing.B) {
	const n = 2048
	r := rand.New(rand.NewPCG(1, 2))
	offsets, codes, values := random[int32](r, n, n), random[uint32](r, n, 60), random[int64](r, n, 100)
	slices.Sort(offsets)
	small, large := random[uint8](r, 60, 2), random[uint8](r, 3000, 2)
	rows, picked := make([]int32, n), make([]uint32, n)
	for _, c := range []struct {
		name string
		run  func()
	}{
		{"pick", func() { Pick(picked, codes, offsets, 0) }},
		{"passing/small", func() { Passing(rows, offsets, codes, small) }},
		{"passing/large", func() { Passing(rows, offsets, codes, large) }},
		{"shift", func() { Shift(rows, offsets, 1) }},
		{"within", func() { Within(values, 0, 100) }},
	} {
		for level := range simd.EachLevel() {
			b.Run(c.name+"/"+level.String(), func(b *testing.B) {
				for b.Loop() {
					c.run()
				}
			})
		}
	}
}
