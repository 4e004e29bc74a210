// Package number declares arithmetic, bit operators and mathematical functions.
// It is an engine part, not supported API.
package number

import (
	"math"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
)

// Family returns the operators and functions of numbers.
func Family() function.Family {
	return function.Family{
		Title: "Numbers",
		Defs: slices.Concat(arithmetic(), bitOperators(), rounding(), powers(), trigonometry(),
			discrete(), formatting()),
	}
}

func arithmetic() []function.Def {
	return []function.Def{
		{Name: "+", Traits: function.FailsRarely, Doc: "Adds numbers.", Example: "2 + 0.50", Gives: "2.50",
			Forms: slices.Concat(
				integerPairs(integerOperator(linear(1, 1), types.Int128.Add)), floatOperator('+'),
				forms(numericSum(1, types.Number.Add)),
				cheap(eachInteger("N -> N", func(types.Type) function.Maker { return function.Map1(same[int64]) })),
				unary(same[float64], same[types.Number]))},
		{Name: "-", Traits: function.FailsRarely, Doc: "Subtracts or negates numbers.", Example: "2 - 3", Gives: "-1",
			Forms: slices.Concat(
				integerPairs(integerOperator(linear(1, -1), types.Int128.Sub)), floatOperator('-'),
				forms(numericSum(-1, types.Number.Sub)),
				eachInteger("N -> N", negateInteger), unary(func(x float64) float64 { return -x }, types.Number.Neg))},
		{Name: "*", Traits: function.FailsRarely, Doc: "Multiplies numbers.", Example: "1.5 * 1.5", Gives: "2.25",
			Forms: slices.Concat(
				integerPairs(integerOperator(product, types.Int128.Mul)), floatOperator('*'),
				forms(function.Typed(numericPair, multiplyNumerics)))},
		{Name: "/", Traits: function.FailsByLaterArgs,
			Doc: "Divides numbers; a quotient of integers is rounded toward zero.", Example: "7 / 2", Gives: "3",
			Forms: slices.Concat(integerPairs(integerDivision(divideIntegers)), floatOperator('/'),
				forms(function.Typed(numericPair, divideNumerics)))},
		{Name: "%", Traits: function.FailsByLaterArgs, Aliases: []string{"mod"},
			Doc: "Gives the remainder, which has the dividend's sign.", Example: "-7 % 3", Gives: "-1",
			Forms: append(integerPairs(integerDivision(remainderIntegers)),
				function.Of(numericPair, function.Try2(types.Number.Mod)))},
		{Name: "numeric_inc", Example: "numeric_inc(1.5)", Gives: "2.5", Forms: forms(function.Of("numeric -> numeric",
			function.Try1(func(x types.Number) (types.Number, error) { return x.Add(unit).Checked() })))},
		{Name: "div", Aliases: []string{"numeric_div_trunc"}, Doc: "Divides, and rounds toward zero.",
			Example: "div(9.5, 2)", Gives: "4",
			Forms: forms(function.Typed(numericPair, truncatedQuotient))},
		{Name: "abs", Traits: function.FailsRarely, Aliases: []string{"@"}, Doc: "Gives the absolute value.",
			Example: "abs(-1.5)", Gives: "1.5",
			Forms: slices.Concat(eachInteger("N -> N", absInteger), unary(math.Abs, types.Number.Abs))},
	}
}

func bitOperators() []function.Def {
	return []function.Def{
		{Name: "&", Doc: "Gives the bitwise AND.", Example: "12 & 10", Gives: "8",
			Forms: bitwise(func(x, y int64) int64 { return x & y })},
		{Name: "|", Doc: "Gives the bitwise OR.", Example: "12 | 10", Gives: "14",
			Forms: bitwise(func(x, y int64) int64 { return x | y })},
		{Name: "#", Doc: "Gives the bitwise exclusive OR.", Example: "12 # 10", Gives: "6",
			Forms: bitwise(func(x, y int64) int64 { return x ^ y })},
		{Name: "~", Traits: function.FailsRarely, Doc: "Inverts every bit.", Example: "~1", Gives: "-2",
			Forms: cheap(eachInteger("N -> N",
				func(types.Type) function.Maker { return function.Map1(func(x int64) int64 { return ^x }) }))},
		{Name: "<<", Doc: "Shifts bits to the left.", Example: "1 << 4", Gives: "16",
			Forms: shift(func(x, n int64) int64 { return x << n })},
		{Name: ">>", Doc: "Shifts bits to the right, keeping the sign.", Example: "-8 >> 2", Gives: "-2",
			Forms: shift(func(x, n int64) int64 { return x >> n })},
	}
}

// completer is what [function.Typed] takes.
type completer = func(f *function.Scalar, args []function.Arg) error

func forms(list ...function.Form) []function.Form { return list }

func same[T any](x T) T { return x }

func signature(a, b, result types.Kind) string {
	return a.CatalogName() + ", " + b.CatalogName() + " -> " + result.CatalogName()
}

// each declares a form for each kind, which stands for N in the pattern.
func each(kinds []types.Kind, pattern string, maker func(t types.Type) function.Maker) []function.Form {
	list := make([]function.Form, len(kinds))
	for i, kind := range kinds {
		list[i] = function.Of(strings.ReplaceAll(pattern, "N", kind.CatalogName()), maker(types.Of(kind)))
	}
	return list
}

// cheap marks forms that cannot fail and can run over NULL rows.
func cheap(list []function.Form) []function.Form {
	for i, form := range list {
		list[i] = form.Infallible().With(function.NullsIgnored)
	}
	return list
}

// unary declares a function of floats and numerics that at most changes the sign.
func unary(ofFloat func(float64) float64, ofNumeric func(types.Number) types.Number) []function.Form {
	return cheap(append(each(floatKinds, "N -> N", func(types.Type) function.Maker { return function.Map1(ofFloat) }),
		function.Of("numeric -> numeric", function.Map1(ofNumeric))))
}

func constantInt(arg function.Arg) (x int64, known bool) {
	if arg.Constant == nil || arg.Constant.Null || !arg.Type.IsInteger() {
		return 0, false
	}
	return arg.Constant.Int, true
}
