package aggregate

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

var registry = function.NewRegistry([]function.Family{General(), Statistics()})

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// run aggregates values in batches, each by a reused accumulator whose partial results are merged.
// Value i is in group i modulo groupCount.
func run(t *testing.T, name string, of types.Type, values []types.Value, groupCount int) *vector.Vector {
	t.Helper()
	resolved, err := registry.Resolve(name, function.Arg{Type: of})
	check(t, err)
	f, env := resolved.Aggregate, &function.Env{}
	partial, total, state := f.New(env), f.New(env), vector.NewBatch(f.State).Columns
	total.Grow(groupCount)
	for batch := range slices.Chunk(values, 300*groupCount) {
		arg, groups := vector.New(of), make([]int32, len(batch))
		for i, value := range batch {
			arg.AppendValue(value)
			groups[i] = int32(i % groupCount)
		}
		partial.Reset()
		partial.Grow(groupCount)
		check(t, partial.Update(groups, []*vector.Vector{arg}))
		for group := range groupCount {
			for _, column := range state {
				column.Reset(1)
			}
			partial.State(state, group)
			check(t, total.Merge([]int32{int32(group)}, state))
		}
	}
	out := vector.New(f.Result)
	out.Reset(groupCount)
	check(t, total.Final(out, 0))
	return out
}

func bigNumeric(x types.Int128) *big.Int {
	value, _ := new(big.Int).SetString(string(types.AppendNumeric(nil, x, 0)), 10)
	return value
}

func TestExactSumsAgreeWithBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 200 {
		groupCount := 1 + round%3
		values, sums, counts := make([]types.Value, 1000), make([]big.Int, groupCount), make([]int64, groupCount)
		for i := range values {
			x := types.Widen(int64(random.Uint64()) >> (round % 4 * 8))
			if round%5 == 0 && i > 500 {
				x.Hi = int64(random.Uint64()) >> 12
			}
			if values[i] = (types.Value{Numeric: x, Null: round%2 == 0 && random.IntN(4) == 0}); !values[i].Null {
				sums[i%groupCount].Add(&sums[i%groupCount], bigNumeric(x))
				counts[i%groupCount]++
			}
		}
		of := types.Decimal(0, 15)
		gotSums, gotMeans := run(t, "sum", of, values, groupCount), run(t, "avg", of, values, groupCount)
		for group := range groupCount {
			sum := new(big.Rat).SetFrac(&sums[group], big.NewInt(1e15))
			mean := new(big.Rat).Quo(sum, big.NewRat(counts[group], 1))
			gotSum, gotMean := gotSums.Number(group), gotMeans.Number(group)
			if gotSum.String() != sum.FloatString(15) || gotMean.Scale() < 15 ||
				gotMean.String() != mean.FloatString(gotMean.Scale()) {
				t.Fatalf("round %d: got %v and %v, want %v and %v", round, gotSum, gotMean, sum, mean)
			}
		}
	}
}

func TestExtremesAgreeWithCompare(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for kind, draw := range map[types.Kind]func() types.Value{
		types.Int8:     func() types.Value { return types.Value{Int: int64(random.Uint64())} },
		types.Float8:   func() types.Value { return types.Value{Float: math.Float64frombits(random.Uint64())} },
		types.Numeric:  func() types.Value { return types.Value{Numeric: types.Product(int64(random.Uint64()), 3)} },
		types.Interval: func() types.Value { return types.Value{Interval: types.IntervalValue{Days: random.Int32()}} },
		types.Text:     func() types.Value { return types.Value{Bytes: strings.Repeat("ab", random.IntN(400))} },
	} {
		for _, groupCount := range []int{1, 7} {
			of, values, byGroup := types.Of(kind), make([]types.Value, 5000), make([][]types.Value, groupCount)
			for i := range values {
				if values[i] = types.Null; random.IntN(9) > 0 {
					values[i] = draw()
					byGroup[i%groupCount] = append(byGroup[i%groupCount], values[i])
				}
			}
			compare := func(a, b types.Value) int { return types.Compare(of, a, b) }
			mins, maxes := run(t, "min", of, values, groupCount), run(t, "max", of, values, groupCount)
			for group, own := range byGroup {
				if compare(mins.Value(group), slices.MinFunc(own, compare)) != 0 ||
					compare(maxes.Value(group), slices.MaxFunc(own, compare)) != 0 {
					t.Errorf("%s, group %d of %d: wrong min or max", of, group, groupCount)
				}
			}
		}
	}
}

func TestApproximateCountsAreNear(t *testing.T) {
	for _, distinct := range []int{1, maxListed, maxListed + 1, 3000, 10_000, 100_000} {
		values := make([]types.Value, 2*distinct)
		for i := range values {
			values[i].Int = int64(i % distinct)
		}
		got := run(t, "approx_count_distinct", bigint, values, 1).Ints()[0]
		if off := math.Abs(float64(got)/float64(distinct) - 1); off > 0.05 || distinct <= maxListed && off > 0 {
			t.Errorf("counted %d of %d", got, distinct)
		}
	}
}
