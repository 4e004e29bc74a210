package number

import "math"

// The standard library's exp, log and pow are often off in the last digit, which shows
// beside PostgreSQL's. The functions here compute some 70 bits, and round once.

// Arguments and results outside these bounds would overflow on the way, and are left to package math.
const (
	maxExponent       = 650
	tiniest, greatest = 1e-280, 1e280
)

// rootsOfTwo holds 2^(i/128).
var rootsOfTwo = func() (roots [128]precise) {
	for i := range roots {
		roots[i] = ln2.mul(precise{hi: float64(i) / float64(len(roots))}).exp()
	}
	return roots
}()

// quickExp takes most of e^x from the table, and needs only floats for the series of the rest.
func quickExp(x precise) precise {
	steps := math.RoundToEven(x.hi * (128 / math.Ln2))
	r := x.add(ln2.mul(precise{hi: -steps / 128}))
	t := r.hi
	rest := exactSum(t, r.lo+t*t*(1.0/2+t*(1.0/6+t*(1.0/24+t*(1.0/120+t*(1.0/720))))))
	root := rootsOfTwo[int(steps)&127]
	result, power := root.add(root.mul(rest)), math.Float64frombits(uint64(1023+int(steps)>>7)<<52)
	return precise{result.hi * power, result.lo * power}
}

func isOrdinary(x float64) bool { return x > tiniest && x < greatest }

func roundedExp(x float64) float64 {
	if math.Abs(x) < maxExponent {
		return quickExp(precise{hi: x}).hi
	}
	return math.Exp(x)
}

func roundedLn(x float64) float64 {
	if isOrdinary(x) {
		return precise{hi: x}.lnBy(quickExp).hi
	}
	return math.Log(x)
}

func roundedLog10(x float64) float64 {
	if isOrdinary(x) {
		return precise{hi: x}.lnBy(quickExp).div(ln10).hi
	}
	return math.Log10(x)
}

func roundedPower(x, y float64) float64 {
	if y == 2 {
		return x * x
	}
	if size := math.Abs(x); isOrdinary(size) {
		if exponent := (precise{hi: size}).lnBy(quickExp).mul(precise{hi: y}); math.Abs(exponent.hi) < maxExponent {
			if x < 0 && math.Mod(y, 2) != 0 {
				return -quickExp(exponent).hi
			}
			return quickExp(exponent).hi
		}
	}
	return math.Pow(x, y)
}
