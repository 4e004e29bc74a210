package aggregate

import (
	"math/big"
	"math/rand/v2"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

func TestSmallSumsRoundExactly(t *testing.T) {
	r, answered := rand.New(rand.NewPCG(1, 1)), 0
	for range 20_000 {
		s, scale := spread{root: r.IntN(2) == 0}, r.IntN(4)
		f := &function.Aggregate{
			Args: []types.Type{types.Decimal(18, scale)}, Result: types.Decimal(0, types.DivisionScale),
		}
		var sums powerSums
		values, limit := vector.New(f.Args[0]), int64(1)<<(1+r.IntN(26))
		for row := range 1 + r.IntN(9) {
			values.AppendValue(types.Value{Numeric: types.Widen(r.Int64N(limit))})
			sums.add([]*vector.Vector{values}, row)
		}
		got, ok := s.ofSmallSums(&sums, sums.sum, sums.n, f)
		if !ok {
			continue
		}
		answered++
		number := func(x uint64) *big.Float { return new(big.Float).SetPrec(300).SetUint64(x) }
		want := number(uint64(sums.n)*sums.squares[0] - sums.sum[0]*sums.sum[0])
		if want.Quo(want, number(uint64(sums.n*sums.n*types.NarrowPow10(2*scale)))); s.root {
			want.Sqrt(want)
		}
		rounded, _ := want.Mul(want, number(1e16)).Add(want, big.NewFloat(0.5)).Int(nil)
		if rounded.Cmp(bigOf(got.Lo, uint64(got.Hi))) != 0 {
			t.Fatalf("%+v of %+v at scale %d: got %v, want %v", s, sums, scale, got, rounded)
		}
	}
	if answered < 10_000 {
		t.Errorf("only %d cases were small", answered)
	}
}
