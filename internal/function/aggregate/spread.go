package aggregate

import (
	"math"
	"math/big"
	"math/bits"
	"slices"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// spread is a variance or, as its root, a standard deviation, of a sample or a population.
type spread struct{ sample, root bool }

func (s spread) forms() forms {
	return slices.Concat(
		each(s.exact, "int2 -> numeric", "int4 -> numeric", "int8 -> numeric", "numeric -> numeric"),
		each(statistic(s.ofMoments).complete, "float4 -> float8", "float8 -> float8"),
	)
}

func (s spread) ofMoments(m *moments) (float64, bool) {
	freedom := m.n - float64(vector.Count(s.sample))
	if s.root {
		return math.Sqrt(m.xx / freedom), freedom > 0
	}
	return m.xx / freedom, freedom > 0
}

func (s spread) exact(f *function.Aggregate) {
	f.Result.Scale = max(f.Result.Scale, types.DivisionScale)
	fold[powerSums]{add: (*powerSums).add, merge: (*powerSums).merge, final: s.ofPowerSums}.complete(f)
}

// powerSums holds integers of several words, least first, that no number of rows can overflow.
type powerSums struct {
	n       int64
	sum     [3]uint64 // two's complement
	squares [5]uint64
}

// addWords adds the words of x to those of sum, which has at least as many.
func addWords(sum []uint64, x ...uint64) {
	var carry uint64
	for i := range sum {
		var word uint64
		if i < len(x) {
			word = x[i]
		}
		sum[i], carry = bits.Add64(sum[i], word, carry)
	}
}

func (p *powerSums) add(args []*vector.Vector, row int) {
	x := args[0].Numeric(row)
	p.n++
	addWords(p.sum[:], x.Lo, uint64(x.Hi), uint64(x.Hi>>63))
	x = x.Abs()
	hi, lo := bits.Mul64(x.Lo, x.Lo)
	addWords(p.squares[:], lo, hi)
	if upper := uint64(x.Hi); upper != 0 {
		hi, lo = bits.Mul64(x.Lo, 2*upper)
		addWords(p.squares[1:], lo, hi)
		hi, lo = bits.Mul64(upper, upper)
		addWords(p.squares[2:], lo, hi)
	}
}

func (p *powerSums) merge(other *powerSums) {
	p.n += other.n
	addWords(p.sum[:], other.sum[:]...)
	addWords(p.squares[:], other.squares[:]...)
}

func bigOf(words ...uint64) *big.Int {
	// Every supported platform has 64-bit words. The spare room saves growing for each product.
	digits := make([]big.Word, len(words), 16)
	for i, word := range words {
		digits[i] = big.Word(word)
	}
	return new(big.Int).SetBits(digits)
}

var bigPowersOf10 = sync.OnceValue(func() (powers [2*types.MaxPrecision + 1]*big.Int) {
	for n := range powers {
		powers[n] = new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil)
	}
	return powers
})

// floorSqrt is big.Int's Sqrt, but Newton's method starts from the root as a float, and so takes two steps or three.
func floorSqrt(x *big.Int) *big.Int {
	if x.Sign() == 0 {
		return x
	}
	approximation, _ := x.Float64()
	root, _ := big.NewFloat(math.Sqrt(approximation)*(1+0x1p-50) + 1).Int(nil)
	for next, rest := bigOf(), bigOf(); ; root, next = next, root {
		next.QuoRem(x, root, rest)
		if next.Add(next, root).Rsh(next, 1).Cmp(root) >= 0 {
			return root
		}
	}
}

// ofPowerSums rounds (n·Σx² − (Σx)²) / (n·freedom), or its root, once. It finds twice the result,
// rounded down, and halves that upward.
func (s spread) ofPowerSums(p *powerSums, f *function.Aggregate) (types.Value, error) {
	freedom := p.n - int64(vector.Count(s.sample))
	if freedom <= 0 {
		return types.Null, nil
	}
	magnitude := p.sum
	if int64(magnitude[2]) < 0 {
		negate(magnitude[:])
	}
	if result, ok := s.ofSmallSums(p, magnitude, freedom, f); ok {
		return types.Value{Numeric: result}, nil
	}
	n, sum, x := big.NewInt(p.n), bigOf(magnitude[:]...), bigOf(p.squares[:]...)
	x.Mul(x, n).Sub(x, sum.Mul(sum, sum))
	powers, degree := bigPowersOf10(), 1+vector.Count(s.root)
	divisor := sum.Mul(powers[2*f.Args[0].Scale], n.Mul(n, big.NewInt(freedom)))
	x.Mul(x, powers[degree*int(f.Result.Scale)]).Lsh(x, uint(degree))
	if x.Quo(x, divisor); s.root {
		x = floorSqrt(x)
	}
	x.Add(x, big.NewInt(1)).Rsh(x, 1)
	low := new(big.Int).And(x, bigOf(math.MaxUint64))
	result := types.Int128{Lo: low.Uint64(), Hi: x.Rsh(x, 64).Int64()}
	if !x.IsInt64() || !result.Fits(types.MaxPrecision) {
		return types.Null, types.OutOfRange(f.Result)
	}
	return types.Value{Numeric: result}, nil
}

// ofSmallSums is ofPowerSums for sums that floats hold exactly. It carries each step's rounding
// error in a second float, which leaves some 100 good bits, and gives up if they cannot settle the last digit.
func (s spread) ofSmallSums(
	p *powerSums, magnitude [3]uint64, freedom int64, f *function.Aggregate,
) (types.Int128, bool) {
	const exact = 1 << 53
	if magnitude[1]|magnitude[2]|p.squares[1]|p.squares[2]|p.squares[3]|p.squares[4] != 0 ||
		f.Result.Scale != types.DivisionScale {
		return types.Int128{}, false
	}
	n, sum := float64(p.n), float64(magnitude[0])
	scaled, divisor := n*float64(p.squares[0]), n*float64(freedom)*math.Pow10(2*int(f.Args[0].Scale))
	if scaled >= exact || divisor >= exact {
		return types.Int128{}, false
	}
	dividend := scaled - sum*sum
	high := dividend / divisor
	low := math.FMA(-high, divisor, dividend) / divisor
	if s.root && high > 0 {
		root := math.Sqrt(high)
		high, low = root, (math.FMA(-root, root, high)+low)/(2*root)
	}
	unit := math.Pow10(types.DivisionScale)
	product := float64(high * unit) // The conversion keeps the compiler from fusing it into what follows.
	// Splitting at 2³² keeps both parts within an int64.
	upper := math.Floor(product / (1 << 32))
	lower := math.Floor(product - upper*(1<<32))
	rest := product - upper*(1<<32) - lower + math.FMA(high, unit, -product) + low*unit
	rounded := math.Round(rest)
	if product >= 1<<80 || math.Abs(rest-rounded) > 0.4999 {
		return types.Int128{}, false
	}
	return types.Widen(int64(upper)).Mul(types.Widen(1 << 32)).Add(types.Widen(int64(lower + rounded))), true
}
