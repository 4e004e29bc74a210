// Package array declares the functions of arrays and lists. It is an engine part, not supported API.
package array

import (
	"errors"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

type forms = []function.Form

// Family returns the functions of arrays.
func Family() function.Family {
	var (
		cat     = making("T[], T[] -> T[]", (*call).concatenate)
		push    = making("T[], T -> T[]", (*call).join)
		prepend = making("T, T[] -> T[]", (*call).join)
	)
	return function.Family{Title: "Arrays", Defs: []function.Def{
		{Name: "array_of", Example: "ARRAY[1, NULL, 2.5]", Gives: "{1,NULL,2.5}",
			Forms: function.SeeingNulls(function.Typed("T... -> T[]", arrayOf))},
		{Name: "array_get", Traits: function.TakesElement, Example: "(ARRAY['a', 'b'])[2]", Gives: "b",
			Forms: forms{function.Of("T[], int4... -> T", subscript).Infallible()}},
		{Name: "array_slice", Example: "(ARRAY[1, 2, 3])[2:5]", Gives: "{2,3}",
			Forms: forms{making("T[], int4... -> T[]", (*call).slice).Infallible()}},
		{Name: "||", Traits: function.FailsRarely, Doc: "Joins arrays and elements.",
			Example: "ARRAY[1, 2] || 3", Gives: "{1,2,3}",
			Forms: function.SeeingNulls(cat, push, prepend)},
		{Name: "array_cat", Doc: "Joins two arrays.", Example: "array_cat(ARRAY[1], ARRAY[2])", Gives: "{1,2}",
			Forms: function.SeeingNulls(cat)},
		{Name: "array_append", Doc: "Adds a last element.", Example: "array_append(ARRAY[1], 2)", Gives: "{1,2}",
			Forms: function.SeeingNulls(push)},
		{Name: "array_prepend", Doc: "Adds a first element.", Example: "array_prepend(0, ARRAY[1])", Gives: "{0,1}",
			Forms: function.SeeingNulls(prepend)},
		{Name: "@>", Doc: "Tests whether the first array has all the elements of the second.",
			Example: "ARRAY[1, 2] @> ARRAY[2]", Gives: "t",
			Forms: forms{
				trying("T[], T[] -> bool", func(c *call) (bool, error) { return !c.hasElement(1, false, 0), nil }),
			}},
		{Name: "<@", Doc: "Tests whether the second array has all the elements of the first.",
			Example: "ARRAY[1, 2] <@ ARRAY[2]", Gives: "f",
			Forms: forms{
				trying("T[], T[] -> bool", func(c *call) (bool, error) { return !c.hasElement(0, false, 1), nil }),
			}},
		{Name: "&&", Doc: "Tests for a common element.", Example: "ARRAY[1, 2] && ARRAY[2, 3]", Gives: "t",
			Forms: forms{
				trying("T[], T[] -> bool", func(c *call) (bool, error) { return c.hasElement(0, true, 1), nil }),
			}},
		{Name: "cardinality", Traits: function.SeesLength,
			Doc: "Counts the elements.", Example: "cardinality(ARRAY[1, 2, 3])", Gives: "3",
			Forms: forms{trying("T[] -> int4", (*call).cardinality).Infallible()}},
		{Name: "array_length", Traits: function.SeesLength,
			Doc:     "Gives the length of a dimension, or NULL if the array is empty.",
			Example: "array_length(ARRAY[5, 6], 1)", Gives: "2",
			Forms: forms{trying("T[], int4 -> int4", (*call).extent)}},
		{Name: "array_upper", Traits: function.SeesLength,
			Doc: "Gives the last subscript.", Example: "array_upper(ARRAY[5, 6], 1)", Gives: "2",
			Forms: forms{trying("T[], int4 -> int4", (*call).upperBound)}},
		{Name: "array_lower", Doc: "Gives the first subscript.", Example: "array_lower(ARRAY[5, 6], 1)", Gives: "1",
			Forms: forms{trying("T[], int4 -> int4", (*call).lowerBound)}},
		{Name: "array_ndims", Doc: "Counts the dimensions.", Example: "array_ndims(ARRAY[5, 6])", Gives: "1",
			Forms: forms{trying("T[] -> int4", (*call).dimensionCount)}},
		{Name: "array_dims", Doc: "Writes the bounds of each dimension.", Example: "array_dims(ARRAY[[1, 2, 3]])",
			Gives: "[1:1][1:3]", Forms: forms{building("T[] -> text", (*call).boundsText)}},
		{Name: "array_fill", Doc: "Makes an array of one value, with the given lengths and any first subscripts.",
			Example: "array_fill(7, ARRAY[2, 1])", Gives: "{{7},{7}}",
			Forms: function.SeeingNulls(making("T, int4[] -> T[]", (*call).fill),
				making("T, int4[], int4[] -> T[]", (*call).fill))},
		{Name: "array_position", Doc: "Finds an element's first subscript, from a start on.",
			Example: "array_position(ARRAY['a', 'b'], 'b')",
			Gives:   "2", Forms: function.SeeingNulls(trying("T[], T -> int4", (*call).position),
				trying("T[], T, int4 -> int4", (*call).position))},
		{Name: "array_positions", Doc: "Finds all of an element's subscripts.",
			Example: "array_positions(ARRAY[7, 8, 7], 7)", Gives: "{1,3}",
			Forms: function.SeeingNulls(building("T[], T -> int4[]", (*call).positions))},
		{Name: "array_remove", Doc: "Removes each element that equals a value.",
			Example: "array_remove(ARRAY[1, NULL], NULL)", Gives: "{1}",
			Forms: function.SeeingNulls(making("T[], T -> T[]", (*call).replace))},
		{Name: "array_replace", Doc: "Replaces each element that equals a value.",
			Example: "array_replace(ARRAY[1, 2], 2, 3)", Gives: "{1,3}",
			Forms: function.SeeingNulls(making("T[], T, T -> T[]", (*call).replace))},
		{Name: "trim_array", Doc: "Removes the last n elements.",
			Example: "trim_array(ARRAY[1, 2, 3], 2)", Gives: "{1}",
			Forms: forms{making("T[], int4 -> T[]", (*call).trim)}},
		{Name: "array_to_string", Doc: "Joins the elements' texts, leaving out NULLs unless a text is given for them.",
			Example: "array_to_string(ARRAY['a', NULL, 'b'], '-')", Gives: "a-b",
			Forms: function.SeeingNulls(building("T[], text -> text", (*call).toString),
				building("T[], text, text -> text", (*call).toString))},
		{Name: "string_to_array", Doc: "Splits at a delimiter; a third argument is the text that stands for NULL.",
			Example: "string_to_array('a,b', ',')", Gives: "{a,b}",
			Forms: function.SeeingNulls(function.Each(stringToArray, "text, text -> text[]",
				"text, text, text -> text[]")...)},
		{Name: "string_to_table", Doc: "Splits at a delimiter into rows.",
			Example: "string_to_table('a,b', ',')", Gives: "a, b",
			Forms: forms{function.Listing("text, text -> text", 1, listFields),
				function.Listing("text, text, text -> text", 1, listFields)}},
		{Name: "unnest", Traits: function.Unnests,
			Doc: "Gives a row for each element.", Example: "unnest(ARRAY[2, 1])", Gives: "2, 1",
			Forms: forms{function.Generating("T[] -> T", unnest)}},
		{Name: "generate_subscripts", Doc: "Gives a row for each subscript, in reverse if asked.",
			Example: "generate_subscripts(ARRAY['a', 'b'], 1)", Gives: "1, 2",
			Forms: forms{function.Listing("T[], int4 -> int4", 2, listSubscripts),
				function.Listing("T[], int4, bool -> int4", 3, listSubscripts)}},
	}}
}

// call is one call in one task, at one row.
type call struct {
	meter  function.Meter
	args   []*vector.Vector
	row    int
	sorted sorted

	// made is the elements of out that the row's result has so far.
	out  *vector.Vector
	made vector.Range
	rows []int32
}

func trying[R function.Datum](signature string, f func(*call) (R, error)) function.Form {
	return function.Of(signature, function.PerTask(func(env *function.Env) function.Maker {
		c := &call{meter: function.Meter{Env: env}}
		return function.TryRows(func(args []*vector.Vector, row int) (R, error) {
			c.args, c.row = args, row
			return f(c)
		})
	}))
}

func building(signature string, f func(*call, []byte) ([]byte, error)) function.Form {
	return function.Of(signature, function.PerTask(func(env *function.Env) function.Maker {
		c := &call{meter: function.Meter{Env: env}}
		return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
			c.args, c.row = args, row
			return f(c, dst)
		})
	}))
}

// making declares a function whose result is made of its arguments or their elements.
func making(signature string, f func(*call) error) function.Form {
	return function.Of(signature, maker(f))
}

func maker(f func(*call) error) function.Maker {
	return func(env *function.Env) function.Kernel {
		c := &call{meter: function.Meter{Env: env}}
		return func(out *vector.Vector, args []*vector.Vector) error {
			for c.out, c.args, c.row = out, args, 0; c.row < out.Len; c.row++ {
				c.made = vector.Range{}
				err := f(c)
				if out.Ranges()[c.row] = c.made; errors.Is(err, function.ErrNull) {
					out.SetNull(c.row)
				} else if err != nil {
					return err
				}
			}
			return nil
		}
	}
}
