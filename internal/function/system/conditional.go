package system

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Conditionals returns the functions that choose among their arguments, or count the NULL ones.
func Conditionals() function.Family {
	return function.Family{Title: "Choices and NULLs", Defs: []function.Def{
		{Name: "coalesce", Doc: "Gives the first argument that is not NULL.",
			Example: "coalesce(NULL, 2, 3)", Gives: "2",
			Forms: forms{function.Described("T... -> T")}},
		{Name: "nullif", Doc: "Gives the first argument, or NULL if it equals the second.",
			Example: "nullif(0, 0)", Gives: "NULL",
			Forms: forms{function.Described("T, T -> T")}},
		{Name: "greatest", Doc: "Gives the greatest argument that is not NULL.", Example: "greatest(1, NULL, 3)",
			Gives: "3", Forms: extreme(1)},
		{Name: "least", Doc: "Gives the least argument that is not NULL.", Example: "least('b', 'a')", Gives: "a",
			Forms: extreme(-1)},
		{Name: "error", Doc: "Fails with a message, unless that is NULL. It fits a branch of any type.",
			Example: "CASE WHEN 2 > 1 THEN 7 ELSE error('impossible') END", Gives: "7",
			Forms: forms{function.Of("text -> text", function.Stateless(raise)).Volatile()}},
		{Name: "num_nulls", Doc: "Counts the arguments that are NULL.", Example: "num_nulls(1, NULL, 2)", Gives: "1",
			Forms: counting(true)},
		{Name: "num_nonnulls", Doc: "Counts the arguments that are not NULL.", Example: "num_nonnulls(1, NULL, 2)",
			Gives: "2", Forms: counting(false)},
	}}
}

// extreme picks the argument whose comparison with the others has a sign.
func extreme(sign int) forms {
	kernel := func(meter *function.Meter, out *vector.Vector, args []*vector.Vector) error {
		if out.Layout() == types.Ints && !slices.ContainsFunc(args, hasNullsOrWides) {
			extremeInts(out.Ints(), args, sign)
			return nil
		}
		for row := range out.Len {
			meter.Row(row)
			best := types.Null
			for _, arg := range args {
				if x := arg.Borrow(row); best.Null || !x.Null && types.Compare(out.Type, x, best) == sign {
					best = x
				}
			}
			out.SetValue(row, best)
		}
		return nil
	}
	return function.SeeingNulls(function.Typed("T... -> T", func(f *function.Scalar, _ []function.Arg) error {
		if !function.HasEquality(f.Result) {
			return sqlerr.New(sqlerr.UndefinedFunction, "could not identify a comparison function for type json")
		}
		f.New = function.Metered(kernel)
		return nil
	}).Infallible())
}

func hasNullsOrWides(v *vector.Vector) bool { return v.Valid != nil || v.Layout() != types.Ints }

func extremeInts(results []int64, args []*vector.Vector, sign int) {
	// Inverting all bits reverses the order.
	flip := int64(min(sign, 0))
	copy(results, args[0].Ints())
	for _, arg := range args[1:] {
		for row, x := range arg.Ints()[:len(results)] {
			results[row] = max(results[row]^flip, x^flip) ^ flip
		}
	}
}

func counting(nulls bool) forms {
	return function.SeeingNulls(function.Of("any... -> int4",
		function.TryRows(func(args []*vector.Vector, row int) (n int64, _ error) {
			for _, arg := range args {
				n += int64(vector.Count(arg.IsNull(row) == nulls))
			}
			return n, nil
		})).Infallible())
}

func raise(out *vector.Vector, args []*vector.Vector) error {
	if out.Len == 0 {
		return nil
	}
	return sqlerr.New(sqlerr.RaiseException, "%s", args[0].Text(0))
}
