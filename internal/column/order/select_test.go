package order_test

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

func TestSelectAgreesWithSorting(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 1))
	for name, word := range map[string]func(i, n int) uint64{
		"random":     func(_, _ int) uint64 { return r.Uint64() },
		"few":        func(_, _ int) uint64 { return r.Uint64N(3) },
		"greatest":   func(_, _ int) uint64 { return math.MaxUint64 - r.Uint64N(50)/49 },
		"ascending":  func(i, _ int) uint64 { return uint64(i) },
		"organ pipe": func(i, n int) uint64 { return uint64(min(i, n-i)) },
	} {
		for _, n := range []int{1, 2, 17, 100, 1000, 30_000} {
			words, ranks := make([]uint64, n), []int64{0, int64(n - 1), r.Int64N(int64(n)), int64(n / 2), int64(n / 2)}
			for i := range words {
				words[i] = word(i, n)
			}
			ranks = slices.Sorted(slices.Values(ranks[r.IntN(3):]))
			want := slices.Sorted(slices.Values(words))
			if err := order.Select(words, ranks, t.Context().Err); err != nil {
				t.Fatal(err)
			}
			if slices.ContainsFunc(ranks, func(rank int64) bool { return words[rank] != want[rank] }) {
				t.Errorf("%d %s words: one of the ranks %v is wrong", n, name, ranks)
			}
			if slices.Sort(words); !slices.Equal(words, want) {
				t.Errorf("%d %s words: some are lost", n, name)
			}
		}
	}
}

func TestSelectCanBeCancelled(t *testing.T) {
	err := order.Select(make([]uint64, 1<<20), []int64{5}, func() error { return context.Canceled })
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestWordsAscendAndGiveTheirValuesBack(t *testing.T) {
	ints, floats := vector.New(types.Of(types.Int8)), vector.New(types.Of(types.Float8))
	for _, x := range []int64{math.MinInt64, -1, 0, 1, math.MaxInt64} {
		ints.AppendValue(types.Value{Int: x})
	}
	for _, x := range []float64{math.Inf(-1), -1.5, math.Copysign(0, -1), 0, 5e-324, math.Inf(1), -math.NaN()} {
		floats.AppendValue(types.Value{Float: x})
	}
	for _, values := range []*vector.Vector{ints, floats} {
		for _, key := range []order.Key{{}, {Descending: true}} {
			words, back := key.AppendWords(nil, values, vector.Sequence(values.Len)), vector.New(values.Type)
			back.Reset(values.Len)
			for row, word := range words {
				key.SetWord(back, row, word)
				got, want := types.AppendText(nil, back.Type, back.Value(row), nil),
					types.AppendText(nil, back.Type, values.Value(row), nil)
				if !slices.Equal(got, want) || row > 0 && (words[row-1] > word) != key.Descending {
					t.Errorf("%+v: %s has the word %x, and comes back as %s", key, want, word, got)
				}
			}
		}
	}
}
