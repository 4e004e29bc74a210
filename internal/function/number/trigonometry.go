package number

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const radiansPerDegree = math.Pi / 180

var errInputOutOfRange = sqlerr.New(sqlerr.NumericValueOutOfRange, "input is out of range")

// between is the domain of a closed range, and NaN.
func between(least, most float64) domain {
	return func(x float64) error {
		if x < least || x > most {
			return errInputOutOfRange
		}
		return nil
	}
}

func trigonometry() []function.Def {
	finite, unit, all := between(-math.MaxFloat64, math.MaxFloat64), between(-1, 1), between(math.Inf(-1), math.Inf(1))
	def := func(name, doc, arg, gives string, check domain, compute func(float64) float64) function.Def {
		return function.Def{Name: name, Doc: "Gives the " + doc + ".", Example: name + "(" + arg + ")", Gives: gives,
			Forms: forms(check.ofFloat(compute))}
	}
	return []function.Def{
		{Name: "pi", Doc: "Gives π.", Example: "pi()", Gives: "3.141592653589793",
			Forms: forms(function.Of("-> float8", function.TryRows(pi)).Infallible())},
		def("degrees", "degrees in an angle of radians", "pi()", "180", all, func(x float64) float64 {
			return x / radiansPerDegree
		}),
		def("radians", "radians in an angle of degrees", "180", "3.141592653589793", all, func(x float64) float64 {
			return x * radiansPerDegree
		}),
		def("sin", "sine of radians", "0", "0", finite, math.Sin),
		def("cos", "cosine of radians", "0", "1", finite, math.Cos),
		def("tan", "tangent of radians", "0", "0", finite, math.Tan),
		def("cot", "cotangent of radians", "0", "Infinity", finite, func(x float64) float64 { return 1 / math.Tan(x) }),
		def("asin", "inverse sine in radians", "1", "1.5707963267948966", unit, math.Asin),
		def("acos", "inverse cosine in radians", "1", "0", unit, acos),
		def("atan", "inverse tangent in radians", "1", "0.7853981633974483", all, math.Atan),
		{Name: "atan2", Doc: "Gives the inverse tangent of y/x in radians.", Example: "atan2(1, 0)",
			Gives: "1.5707963267948966",
			Forms: forms(function.Of("float8, float8 -> float8", function.Map2(math.Atan2)).Infallible())},
		def("sind", "sine of degrees", "30", "0.5", finite, sind),
		def("cosd", "cosine of degrees", "60", "0.5", finite, cosd),
		def("tand", "tangent of degrees", "45", "1", finite, func(x float64) float64 { return sind(x)/cosd(x) + 0 }),
		def("cotd", "cotangent of degrees", "45", "1", finite, func(x float64) float64 { return cosd(x)/sind(x) + 0 }),
		def("asind", "inverse sine in degrees", "0.5", "30", unit, func(x float64) float64 {
			return inDegrees(math.Asin(x))
		}),
		def("acosd", "inverse cosine in degrees", "0.5", "60", unit, func(x float64) float64 {
			return inDegrees(acos(x))
		}),
		def("atand", "inverse tangent in degrees", "1", "45", all, func(x float64) float64 {
			return inDegrees(math.Atan(x))
		}),
		{Name: "atan2d", Doc: "Gives the inverse tangent of y/x in degrees.", Example: "atan2d(1, 0)", Gives: "90",
			Forms: forms(function.Of("float8, float8 -> float8",
				function.Map2(func(y, x float64) float64 { return inDegrees(math.Atan2(y, x)) })).Infallible())},
		def("sinh", "hyperbolic sine", "0", "0", all, math.Sinh),
		def("cosh", "hyperbolic cosine", "0", "1", all, math.Cosh),
		def("tanh", "hyperbolic tangent", "0", "0", all, math.Tanh),
		def("asinh", "inverse hyperbolic sine", "0", "0", all, math.Asinh),
		def("acosh", "inverse hyperbolic cosine", "1", "0", between(1, math.Inf(1)), math.Acosh),
		def("atanh", "inverse hyperbolic tangent", "0", "0", unit, math.Atanh),
	}
}

func pi([]*vector.Vector, int) (float64, error) { return math.Pi, nil }

// acos keeps its digits near 1, where the standard library's loses them.
func acos(x float64) float64 { return 2 * math.Atan2(math.Sqrt(1-x), math.Sqrt(1+x)) }

// sind is exact where the sine is 0, a half or 1.
func sind(x float64) float64 {
	x = math.Remainder(x, 360)
	if math.Abs(x) > 90 {
		x = math.Copysign(180, x) - x
	}
	if math.Abs(x) == 30 {
		return math.Copysign(0.5, x)
	}
	return math.Sin(x * radiansPerDegree)
}

func cosd(x float64) float64 { return sind(90 - math.Abs(math.Remainder(x, 360))) }

// inDegrees is exact for the multiples of 15 degrees.
func inDegrees(radians float64) float64 {
	degrees := radians / radiansPerDegree
	if round := 15 * math.Round(degrees/15); math.Abs(degrees-round) < math.Abs(round)*4e-16 {
		return round
	}
	return degrees
}
