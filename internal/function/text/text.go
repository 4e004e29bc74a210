// Package text declares the functions of strings: text, bytea, patterns and regular expressions.
// It is an engine part, not supported API.
package text

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

type forms = []function.Form

// total declares a form that has a result for all arguments.
func total(signature string, maker function.Maker) function.Form {
	return function.Of(signature, maker).Infallible()
}

func (u unit) substringForms(t string) forms {
	return forms{
		total(t+", int4 -> "+t, function.Map2(u.suffix)),
		function.Typed(t+", int4, int4 -> "+t, func(f *function.Scalar, args []function.Arg) error {
			count := args[2]
			f.Infallible = count.Constant != nil && count.Type.IsInteger() && count.Constant.Int >= 0
			f.New = function.Metered(u.substringKernel)
			return nil
		}),
	}
}

func (u unit) overlayForms(t string) forms {
	return function.Each(function.BuildRows(u.overlay), t+", "+t+", int4 -> "+t, t+", "+t+", int4, int4 -> "+t)
}

func charLengths(meter *function.Meter, out *vector.Vector, args []*vector.Vector) error {
	for row := range out.Ints() {
		meter.Row(row)
		out.Ints()[row] = countChars(args[0].Text(row))
	}
	return nil
}

// byteLengths reads the views alone, except for char(n), whose padding counts.
func byteLengths(meter *function.Meter, out *vector.Vector, args []*vector.Vector) error {
	lengths := out.Ints()
	for row, view := range args[0].Views() {
		lengths[row] = int64(view.Len())
		if args[0].Type.Kind == types.Char {
			meter.Row(row)
			lengths[row] += int64(padding(args[0].Type, args[0].Text(row)))
		}
	}
	return nil
}

// Strings returns the functions of text.
func Strings() function.Family {
	octets := function.Metered(byteLengths)
	bitCount := function.Map1(func(s string) int64 { return 8 * int64(len(s)) })
	startsWith := forms{total("text, text -> bool", function.Map2(strings.HasPrefix))}
	return function.Family{Title: "Strings", Defs: append([]function.Def{
		{Name: "length", Aliases: []string{"char_length", "character_length"}, Doc: "Counts characters.",
			Example: "length('Zürich')", Gives: "6",
			Forms: forms{total("text -> int4", function.Metered(charLengths)).With(function.NullsIgnored)}},
		{Name: "octet_length", Doc: "Counts bytes.", Example: "octet_length('Zürich')", Gives: "7",
			Forms: forms{total("text -> int4", octets).With(function.NullsIgnored), total("bytea -> int4", octets)}},
		{Name: "bit_length", Doc: "Counts bits.", Example: "bit_length('ab')", Gives: "16",
			Forms: function.Each(bitCount, "text -> int4", "bytea -> int4")},
		{Name: "upper", Doc: "Converts to upper case.", Example: "upper('Zürich')", Gives: "ZÜRICH",
			Forms: forms{total("text -> text", function.Build1(appendUpper)).With(function.NullsIgnored)}},
		{Name: "lower", Doc: "Converts to lower case.", Example: "lower('OSLO')", Gives: "oslo",
			Forms: forms{total("text -> text", function.Build1(appendLower)).With(function.NullsIgnored)}},
		{Name: "initcap", Doc: "Capitalizes each word.", Example: "initcap('one TWO')", Gives: "One Two",
			Forms: forms{total("text -> text", function.Build1(initcap))}},
		{Name: "substring", Traits: function.FailsByLaterArgs, Aliases: []string{"substr"},
			Doc:     "Takes the characters from a position on, or so many of them.",
			Example: "substring('hello' FROM 2 FOR 3)", Gives: "ell", Forms: inChars.substringForms("text")},
		{Name: "left", Doc: "Takes the first n characters, or all but the last -n.",
			Example: "left('hello', 2)", Gives: "he",
			Forms: forms{total("text, int4 -> text", function.Map2(left))}},
		{Name: "right", Doc: "Takes the last n characters, or all but the first -n.",
			Example: "right('hello', -1)", Gives: "ello",
			Forms: forms{total("text, int4 -> text", function.Map2(right))}},
		{Name: "split_part", Traits: function.FailsByLaterArgs,
			Doc:     "Takes the nth field, counting from the end if n is negative.",
			Example: "split_part('a,b,c', ',', 2)", Gives: "b",
			Forms: function.Each(function.Try3(splitPart), "text, text, int4 -> text")},
		{Name: "strpos", Aliases: []string{"position"}, Doc: "Finds where a substring first occurs, or gives 0.",
			Example: "strpos('hello', 'l')", Gives: "3", Forms: forms{
				total("text, text -> int4", function.Map2(inChars.position)),
			}},
		{Name: "starts_with", Traits: function.Matches, Doc: "Tests for a prefix.",
			Example: "starts_with('hello', 'he')", Gives: "t", Forms: startsWith},
		{Name: "^@", Doc: "Tests for a prefix.", Example: "'hello' ^@ 'lo'", Gives: "f", Forms: startsWith},
		{Name: "btrim", Doc: "Removes blanks, or the given characters, from both ends; also written `trim`.",
			Example: "btrim('xyaxy', 'xy')", Gives: "a", Forms: sides{left: true, right: true}.trimForms()},
		{Name: "ltrim", Doc: "Trims the start.", Example: "ltrim('007', '0')", Gives: "7",
			Forms: sides{left: true}.trimForms()},
		{Name: "rtrim", Doc: "Trims the end.", Example: "rtrim('1.50', '0')", Gives: "1.5",
			Forms: sides{right: true}.trimForms()},
		{Name: "lpad", Doc: "Fills the start up to a length, or cuts the string to it.",
			Example: "lpad('7', 3, '0')", Gives: "007",
			Forms: sides{left: true}.padForms()},
		{Name: "rpad", Doc: "Fills the end up to a length, or cuts the string to it.",
			Example: "rpad('a', 4, 'xy')", Gives: "axyx",
			Forms: sides{right: true}.padForms()},
		{Name: "overlay", Doc: "Replaces the characters at a position.",
			Example: "overlay('hello' PLACING 'ipp' FROM 2 FOR 3)",
			Gives:   "hippo", Forms: inChars.overlayForms("text")},
		{Name: "replace", Doc: "Replaces each occurrence of a substring.",
			Example: "replace('banana', 'an', '_')", Gives: "b__a",
			Forms: function.Each(function.Build3(replace), "text, text, text -> text")},
		{Name: "translate", Doc: "Replaces each character of one list by its counterpart in another, or drops it.",
			Example: "translate('abc', 'ab', 'x')", Gives: "xc",
			Forms: function.Each(function.WithMeter(translating), "text, text, text -> text")},
		{Name: "repeat", Doc: "Repeats a string.", Example: "repeat('ab', 2)", Gives: "abab",
			Forms: function.Each(function.Build2(repeat), "text, int4 -> text")},
		{Name: "reverse", Doc: "Reverses the characters.", Example: "reverse('abc')", Gives: "cba",
			Forms: forms{total("text -> text", function.Build1(reverse))}},
		{Name: "ascii", Doc: "Gives the first character's code point.", Example: "ascii('a')", Gives: "97",
			Forms: forms{total("text -> int4", function.Map1(codePoint))}},
		{Name: "chr", Doc: "Gives the character with a code point.", Example: "chr(98)", Gives: "b",
			Forms: function.Each(function.Build1(chr), "int4 -> text")},
	}, append(formatting(), unicodeFunctions()...)...)}
}

// Patterns returns the LIKE operators and the functions of regular expressions.
func Patterns() function.Family {
	return function.Family{Title: "Patterns", Defs: append([]function.Def{
		{Name: "~~", Traits: function.FailsByLaterArgs | function.Matches,
			Doc: "Is LIKE: `%` matches any characters and `_` one.", Example: "'hello' LIKE 'h_l%'", Gives: "t",
			Forms: forms{like{}.form(), likeBytes(true)}},
		{Name: "!~~", Traits: function.FailsByLaterArgs | function.Mismatches, Doc: "Is NOT LIKE.",
			Example: "'hello' NOT LIKE '%lo'", Gives: "f", Forms: forms{like{negated: true}.form(), likeBytes(false)}},
		{Name: "~~*", Traits: function.FailsByLaterArgs | function.Matches, Doc: "Is ILIKE, which ignores case.",
			Example: "'Hello' ILIKE 'hE%'", Gives: "t",
			Forms: forms{like{folded: true}.form()}},
		{Name: "!~~*", Traits: function.FailsByLaterArgs | function.Mismatches, Doc: "Is NOT ILIKE.",
			Example: "'Hello' NOT ILIKE '%x%'", Gives: "t",
			Forms: forms{like{negated: true, folded: true}.form()}},
		{Name: "like_escape", Example: "'5%' LIKE '_#%' ESCAPE '#'", Gives: "t",
			Forms: forms{
				function.Of("text, text -> text", function.Build2(likeEscape)),
				function.Of("bytea, bytea -> bytea", function.Build2(likeEscapeBytes)),
			}},
	}, regularExpressions()...)}
}
