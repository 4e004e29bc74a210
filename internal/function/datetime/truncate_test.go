package datetime

import (
	"math/rand/v2"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
)

func TestTruncatingBatchesAgreesWithRows(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	instants, results := make([]int64, 2000), make([]int64, 2000)
	var instant int64
	for i := range instants {
		instant += (r.Int64N(200) - 100) << r.IntN(40)
		if instants[i] = instant; r.IntN(20) == 0 {
			instants[i] = []int64{types.InfiniteTimestamp, -types.InfiniteTimestamp,
				types.MaxTimestamp, 0, -1}[r.IntN(5)]
		}
	}
	for unit := types.Microseconds; unit <= types.Millennia; unit++ {
		if err := truncateAll(results, instants, unit); err != nil {
			t.Fatal(err)
		}
		for i, instant := range instants {
			if want, err := truncate(instant, unit, nil); results[i] != want || err != nil {
				t.Fatalf("unit %d of %d: got %d, want %d (%v)", unit, instant, results[i], want, err)
			}
		}
	}
}
