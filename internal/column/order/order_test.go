package order_test

import (
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"github.com/stagecut/stagecut/internal/column/order"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/vectortest"
)

func TestSortAgreesWithStableComparisonSort(t *testing.T) {
	for seed := range uint64(300) {
		r := rand.New(rand.NewPCG(seed, 1))
		var columns []vectortest.Column
		var keys order.Keys
		for i := range 1 + r.IntN(3) {
			columns = append(columns, vectortest.NewColumn(r))
			keys = append(keys, order.Key{Column: i, Descending: r.IntN(2) == 0, NullsFirst: r.IntN(2) == 0})
		}
		batch := vectortest.Batch(r, columns, vectortest.Pick(r, 0, 1, 20, 1500))
		want := slices.Clone(batch.Rows())
		slices.SortStableFunc(want, func(a, b int32) int { return keys.Compare(batch, int(a), batch, int(b)) })

		got, err := keys.Sort(batch, t.Context().Err)
		if err != nil || !slices.Equal(got, want) {
			t.Fatalf("seed %d: wrong order for %+v (error %v)", seed, columns, err)
		}
		if !slices.IsSorted(keys.Prefixes(nil, batch, want)) {
			t.Fatalf("seed %d: prefixes do not follow the order for %+v", seed, columns)
		}

		batch.Sel = slices.DeleteFunc(want, func(int32) bool { return r.IntN(len(want)) > 40 })
		chosen, others := batch.Clone(), vectortest.Batch(r, columns, 100)
		bounds := keys.NewBounds(chosen)
		for _, rows := range []*vector.Batch{chosen, others} {
			for row := range rows.Len {
				want := sort.Search(chosen.Len, func(i int) bool { return keys.Compare(rows, row, chosen, i) < 0 })
				if got := bounds.Count(rows, row); got != want {
					t.Fatalf("seed %d: a row follows %d bounds, not %d, for %+v", seed, want, got, columns)
				}
			}
		}
	}
}

func TestSortStopsAtACheckpoint(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	batch := vectortest.Batch(r, []vectortest.Column{vectortest.NewColumn(r)}, 10_000)
	if _, err := (order.Keys{{}}).Sort(batch, func() error { return context.Canceled }); !errors.Is(err,
		context.Canceled) {
		t.Errorf("got %v", err)
	}
}
