package number

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
)

// precise is the unevaluated sum of two floats, which carries about 31 digits without
// allocating. Powers and logarithms of floats are computed in it, and those of numerics that need few digits.
type precise struct{ hi, lo float64 }

// quickDigits is the most digits that are taken from a result. Those beyond settle how to round.
const quickDigits = 22

var (
	ln2  = precise{math.Ln2, 2.3190468138462996e-17}
	ln10 = precise{math.Ln10, -2.1707562233822494e-16}
)

// exactSum returns a + b with its rounding error.
func exactSum(a, b float64) precise {
	sum := a + b
	part := sum - a
	return precise{sum, (a - (sum - part)) + (b - part)}
}

func (x precise) add(y precise) precise {
	high, low := exactSum(x.hi, y.hi), exactSum(x.lo, y.lo)
	high = exactSum(high.hi, high.lo+low.hi)
	return exactSum(high.hi, high.lo+low.lo)
}

func (x precise) neg() precise { return precise{-x.hi, -x.lo} }

func (x precise) mul(y precise) precise {
	p := float64(x.hi * y.hi) // The conversion forbids fusing.
	return exactSum(p, math.FMA(x.hi, y.hi, -p)+(x.hi*y.lo+x.lo*y.hi))
}

func (x precise) div(y precise) precise {
	q := x.hi / y.hi
	rest := x.add(y.mul(precise{hi: -q}))
	return exactSum(q, rest.hi/y.hi)
}

func (x precise) ldexp(n int) precise { return precise{math.Ldexp(x.hi, n), math.Ldexp(x.lo, n)} }

func (x precise) ln() precise { return x.lnBy(precise.exp) }

// lnBy improves the float result by one step of Newton's method.
func (x precise) lnBy(exp func(precise) precise) precise {
	guess := precise{hi: math.Log(x.hi)}
	excess := x.mul(exp(guess.neg())).add(precise{hi: -1})
	return guess.add(excess).add(precise{hi: -excess.hi * excess.hi / 2})
}

// exp sums the series of e^r - 1 for a tiny r, and squares its way back.
func (x precise) exp() precise {
	const limit, halvings, terms = 700, 6, 12
	if math.Abs(x.hi) > limit {
		return precise{hi: math.Exp(math.Copysign(limit, x.hi))}
	}
	twos := math.Round(x.hi / math.Ln2)
	r := x.add(ln2.mul(precise{hi: -twos})).ldexp(-halvings)
	var sum precise
	for n := terms; n > 0; n-- {
		sum = sum.add(precise{hi: 1}).mul(r).div(precise{hi: float64(n)})
	}
	for range halvings {
		sum = sum.mul(sum.add(precise{hi: 2}))
	}
	return sum.add(precise{hi: 1}).ldexp(int(twos))
}

// preciseOf converts an integer, in three parts that floats hold exactly.
func preciseOf(x types.Int128) precise {
	const part = 43
	top := float64(x.Hi >> (2*part - 64))
	middle := float64((uint64(x.Hi)<<(64-part) | x.Lo>>part) & (1<<part - 1))
	return exactSum(top*(1<<(2*part)), middle*(1<<part)).add(precise{hi: float64(x.Lo & (1<<part - 1))})
}

func preciseNumber(n types.Number) (_ precise, ok bool) {
	x, ok := n.Fixed(n.Scale())
	if !ok || n.Scale() > types.MaxPrecision {
		return precise{}, false
	}
	return preciseOf(x).div(preciseOf(types.Pow10(n.Scale()))), true
}

// wholeOf converts a whole float of less than 2^127.
func wholeOf(x float64) types.Int128 {
	if x < 0 {
		return wholeOf(-x).Neg()
	}
	high := math.Floor(x / (1 << 64))
	return types.Int128{Hi: int64(high), Lo: uint64(x - high*(1<<64))}
}

// number rounds a value that has at most quickDigits at a scale.
func (x precise) number(scale int) types.Number {
	const extra = 6
	x = x.mul(preciseOf(types.Pow10(scale + extra)))
	whole := math.Round(x.hi)
	unscaled := wholeOf(whole).Add(wholeOf(math.Round(x.hi - whole + x.lo)))
	return types.NumberOf(unscaled, scale+extra).Round(scale, types.Nearest)
}
