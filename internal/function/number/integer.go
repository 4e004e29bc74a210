package number

import (
	"math"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

var integerKinds = []types.Kind{types.Int2, types.Int4, types.Int8}

// integerPairs declares an operator for every two integer types, so that neither needs a cast.
func integerPairs(complete completer) []function.Form {
	var forms []function.Form
	for _, a := range integerKinds {
		for _, b := range integerKinds {
			forms = append(forms, function.Typed(signature(a, b, max(a, b)), complete))
		}
	}
	return forms
}

// eachInteger declares a form for each integer type, which stands for N in the pattern.
func eachInteger(pattern string, maker func(t types.Type) function.Maker) []function.Form {
	return each(integerKinds, pattern, maker)
}

func checked(x types.Int128, t types.Type) (int64, error) {
	if !x.IsNarrow() || !t.Kind.Holds(int64(x.Lo)) {
		return 0, types.OutOfRange(t)
	}
	return int64(x.Lo), nil
}

func integerOperator(loop narrowLoop, exact func(x, y types.Int128) types.Int128) completer {
	return func(f *function.Scalar, _ []function.Arg) error {
		t := f.Result
		f.Nulls = function.NullsIgnored
		f.New = optimistic(t.Kind, loop,
			function.Stateless(func(out *vector.Vector, args []*vector.Vector) (err error) {
				results, ys := out.Ints(), args[1].Ints()
				for row, x := range args[0].Ints() {
					if results[row], err = checked(exact(types.Widen(x), types.Widen(ys[row])), t); err != nil {
						return err
					}
				}
				return nil
			}))
		return nil
	}
}

// integerDivision completes / or %. Neither can fail for most constant divisors.
func integerDivision(kernel function.Kernel) completer {
	return func(f *function.Scalar, args []function.Arg) error {
		if divisor, known := constantInt(args[1]); known && divisor != 0 && divisor != -1 {
			f.Nulls, f.Infallible = function.NullsIgnored, true
		}
		f.New = function.Stateless(kernel)
		return nil
	}
}

func divideIntegers(out *vector.Vector, args []*vector.Vector) error {
	results, xs, ys := out.Ints(), args[0].Ints(), args[1].Ints()
	least := int64(math.MinInt64) >> (64 - out.Type.Kind.Bits())
	for row, y := range ys {
		switch x := xs[row]; {
		case y == 0:
			return types.ErrDivisionByZero
		case y == -1 && x == least:
			return types.OutOfRange(out.Type)
		default:
			results[row] = x / y
		}
	}
	return nil
}

func remainderIntegers(out *vector.Vector, args []*vector.Vector) error {
	results, xs, ys := out.Ints(), args[0].Ints(), args[1].Ints()
	for row, y := range ys {
		if y == 0 {
			return types.ErrDivisionByZero
		}
		results[row] = xs[row] % y
	}
	return nil
}

func negateInteger(t types.Type) function.Maker {
	return function.Try1(func(x int64) (int64, error) { return checked(types.Widen(x).Neg(), t) })
}

func absInteger(t types.Type) function.Maker {
	return function.Try1(func(x int64) (int64, error) { return checked(types.Widen(x).Abs(), t) })
}

func bitwise(op func(x, y int64) int64) []function.Form {
	return cheap(eachInteger("N, N -> N", func(types.Type) function.Maker { return function.Map2(op) }))
}

// shift takes the count modulo the width, at least 32, and drops the bits that leave the type.
func shift(op func(x, count int64) int64) []function.Form {
	return cheap(eachInteger("N, int4 -> N", func(t types.Type) function.Maker {
		mask, spare := int64(max(t.Kind.Bits(), 32)-1), 64-t.Kind.Bits()
		return function.Map2(func(x, count int64) int64 { return op(x, count&mask) << spare >> spare })
	}))
}
