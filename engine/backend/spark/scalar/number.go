package scalar

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Infinity is the float. Spark, like PostgreSQL, puts NaN above it.
const Infinity = "double('Infinity')"

var (
	// Overflow fails as a float does that has become too large.
	Overflow  = Fail(sqlerr.NumericValueOutOfRange, "value out of range: overflow")
	underflow = Fail(sqlerr.NumericValueOutOfRange, "value out of range: underflow")

	logarithmDomain = "CASE WHEN $1 = 0 THEN " +
		Fail(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of zero") +
		" WHEN $1 < 0 THEN " + Fail(sqlerr.InvalidArgumentForLogarithm, "cannot take logarithm of a negative number")
)

// In ANSI mode Spark checks integers and decimals for overflow, but not floats.
var numberForms = map[string]form{
	"+(int, int)": is("($1 + $2)"),
	"-(int, int)": is("($1 - $2)"),
	"*(int, int)": is("($1 * $2)"),
	"/(int, int)": is("CAST($1 div $2 AS $T)"),
	"%(int, int)": is("($1 % $2)"),
	"&(int, int)": is("($1 & $2)"),
	"|(int, int)": is("($1 | $2)"),
	"#(int, int)": is("($1 ^ $2)"),
	"~(int)":      is("(~ $1)"),

	"<<(int, int)": shift("shiftleft"),
	">>(int, int)": shift("shiftright"),

	"+(int)": is("$1"), "+(float)": is("$1"), "+(numeric)": is("$1"),
	"-(int)": is("(- $1)"), "-(float)": is("(- $1)"), "-(numeric)": negateDecimal,
	"abs(int)": is("abs($1)"), "abs(float)": is("abs($1)"),
	"abs(numeric)": is("IF($1 < 0BD, $1 * -1BD, $1)"),

	"+(numeric, numeric)": is("($1 + $2)"),
	"-(numeric, numeric)": is("($1 - $2)"),
	"%(numeric, numeric)": is("($1 % $2)"),
	"*(numeric, numeric)": func(c call) string { return product(c.decimal(0), c.decimal(1), int(c.Result.Scale)) },
	"/(numeric, numeric)": func(c call) string { return c.Quotient(c.decimal(0), c.decimal(1), int(c.Result.Scale)) },

	"round(numeric)": toPlaces, "round(numeric, int)": toPlaces, "trunc(numeric)": toPlaces,
	"trunc(numeric, int)": toPlaces,
	"ceil(numeric)":       same, "floor(numeric)": same,
	"sign(numeric)":       is("CAST(signum($1) AS $T)"),
	"trim_scale(numeric)": is("$1"),

	"+(float, float)": floatOperator("$1 + $2", false),
	"-(float, float)": floatOperator("$1 - $2", false),
	"*(float, float)": floatOperator("$1 * $2", true),
	"/(float, float)": floatOperator("$1 / IF(isnan($1) AND $2 = 0, 1D, $2)", true),

	// Spark's floor and ceil give integers. Rounding to even and then stepping keeps the float.
	"round(float)": is("rint($1)"),
	"floor(float)": is("IF(rint($1) > $1, rint($1) - 1, rint($1))"),
	"ceil(float)":  is("IF(rint($1) < $1, -(-1 - rint($1)), rint($1))"),
	"trunc(float)": is("IF(abs(rint($1)) > abs($1), (abs(rint($1)) - 1) * signum($1), rint($1))"),
	"sign(float)":  is("IF(isnan($1), 0D, signum($1) + 0D)"),

	"sqrt(float)": is("IF($1 < 0, " +
		Fail(sqlerr.InvalidArgumentForPowerFunction, "cannot take square root of a negative number") + ", sqrt($1))"),
	"ln(float)":    is(logarithmDomain + " ELSE ln($1) END"),
	"log10(float)": is(logarithmDomain + " ELSE log10($1) END"),
	"exp(float)":   func(c call) string { return c.checked("exp($1)", "abs($1) < "+Infinity, "true") },
	"power(float, float)": func(c call) string {
		return c.checked("CASE WHEN $1 = 0 AND $2 < 0 THEN "+Fail(sqlerr.InvalidArgumentForPowerFunction,
			"zero raised to a negative power is undefined")+
			" WHEN $1 < 0 AND rint($2) <> $2 THEN "+Fail(sqlerr.InvalidArgumentForPowerFunction,
			"a negative number raised to a non-integer power yields a complex result")+
			" WHEN $1 = 1 AND $2 IS NOT NULL OR $1 = -1 AND abs($2) = "+Infinity+" THEN 1D ELSE power($1, $2) END",
			bothFinite, "$1 <> 0")
	},
	"cbrt(float)": same, "atan(float)": same, "atan2(float, float)": same, "tanh(float)": same,
	"sin(float)": within("abs($1) = " + Infinity), "cos(float)": within("abs($1) = " + Infinity),
	"tan(float)":  within("abs($1) = " + Infinity),
	"asin(float)": within("abs($1) > 1 AND NOT isnan($1)"), "acos(float)": within("abs($1) > 1 AND NOT isnan($1)"),
	"random()": is("rand()"),

	"greatest": extreme, "least": extreme,
	"num_nulls": func(c call) string { return "(int(" + strings.Join(c.args, " IS NULL) + int(") + " IS NULL))" },
	"num_nonnulls": func(c call) string {
		return "(int(" + strings.Join(c.args, " IS NOT NULL) + int(") + " IS NOT NULL))"
	},
}

// negateDecimal multiplies, because Spark's own negation rounds to 34 digits.
func negateDecimal(c call) string { return c.fill("($1 * -1BD)") }

func shift(function string) form {
	return func(c call) string {
		if c.Result.Kind == types.Int2 {
			return ""
		}
		return apply(function, c.args...)
	}
}

const bothFinite = "abs($1) < " + Infinity + " AND abs($2) < " + Infinity

func floatOperator(template string, underflows bool) form {
	return func(c call) string {
		nonzero := "false"
		if underflows {
			nonzero = "$1 <> 0 AND $2 <> 0"
		}
		return c.checked("CAST("+template+" AS "+c.Type(c.Result)+")", bothFinite, nonzero)
	}
}

// checked fails if finite arguments give an infinite result, or give 0 although nonzero holds.
func (c call) checked(result, finite, nonzero string) string {
	return c.fill("CASE WHEN abs(" + result + ") = " + Infinity + " AND " + finite + " THEN " + Overflow +
		" WHEN " + nonzero + " AND " + result + " = 0 AND " + finite + " THEN " + underflow +
		" ELSE " + result + " END")
}

func within(outside string) form {
	return func(c call) string {
		return c.fill("IF(" + outside + ", " + Fail(sqlerr.NumericValueOutOfRange, "input is out of range") +
			", " + c.Name + "($1))")
	}
}

func extreme(c call) string {
	switch {
	case len(c.args) == 1:
		return c.args[0]
	case Key("x", c.Result) != "x" || c.Result.Kind == types.JSONB:
		return ""
	}
	return apply(c.Name, c.args...)
}
