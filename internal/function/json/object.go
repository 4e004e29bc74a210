package json

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// objectForms declares json_object or jsonb_object, which make an object of arrays of text.
func objectForms(t string, style Style) forms {
	return function.Each(function.PerTask(func(*function.Env) function.Maker {
		w := &Writer{Style: style}
		return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
			if err := checkPairs(args, row); err != nil {
				return nil, err
			}
			w.Begin()
			for i := range args[0].Ranges()[row].Len {
				for _, arg := range args {
					w.Add(arg.Elements(), int(arg.Ranges()[row].First+i))
				}
			}
			text, err := w.Finish(types.JSON)
			if err != nil || t == "json" {
				return append(dst, text...), err
			}
			return types.AppendJSONB(dst, types.Borrow(text))
		})
	}), "text[] -> "+t, "text[], text[] -> "+t)
}

// checkPairs takes one array of keys and values by turns or in rows, or else an array of each.
func checkPairs(args []*vector.Vector, row int) error {
	dimensions := func(v *vector.Vector) []int {
		r := v.Ranges()[row]
		return r.Shape.Dimensions(nil, int(r.Len))
	}
	fault := ""
	switch first, last := dimensions(args[0]), dimensions(args[len(args)-1]); {
	case len(first) > 3-len(args), len(first) != len(last):
		fault = "wrong number of array subscripts"
	case !slices.Equal(first, last):
		fault = "mismatched array dimensions"
	case len(first) == 2 && first[1] != 2:
		fault = "array must have two columns"
	case len(args) == 1 && len(first) == 1 && first[0]%2 != 0:
		fault = "array must have even number of elements"
	default:
		return nil
	}
	return sqlerr.New(sqlerr.ArraySubscriptError, "%s", fault)
}

// onLines declares the form of array_to_json or row_to_json that can start a line for each member.
func onLines(parameter string) function.Form {
	return function.Of(parameter+", bool -> json", function.PerTask(func(env *function.Env) function.Maker {
		w := &Writer{Locale: env.Locale}
		return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
			w.Begin()
			w.Add(args[0], row)
			text, err := w.Finish(types.JSON)
			if err != nil || !args[1].Bools()[row] {
				return append(dst, text...), err
			}
			return value(types.Borrow(text)).rewrite(dst, Style{Colon: ":", Comma: ",\n "},
				func(dst []byte, _, member value) []byte { return append(dst, member...) }), nil
		})
	}))
}
