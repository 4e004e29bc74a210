package scalar

import (
	"strings"
	"sync"
	"unicode"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

var textForms = map[string]form{
	"length(text)": same, "length(bytea)": same, "octet_length(bytea)": same, "bit_length(text)": same,
	"bit_length(bytea)":  same,
	"octet_length(text)": func(c call) string { return apply("octet_length", c.padded(0)) },
	"upper(text)":        func(c call) string { return upperCase().convert("upper", c.args[0]) },
	"lower(text)":        func(c call) string { return lowerCase().convert("lower", c.args[0]) },

	"substring(text, int)":      is("substr($1, IF($2 < 1, 1, $2))"),
	"substring(text, int, int)": substring,
	"left(text, int)":           is("left($1, IF($2 < 0, length($1) + $2, $2))"),
	"right(text, int)":          is("IF($2 IS NULL, NULL, right($1, IF($2 < 0, length($1) + $2, $2)))"),
	"split_part(text, text, int)": is("IF($3 = 0 AND $1 || $2 IS NOT NULL, " +
		Fail(sqlerr.InvalidParameterValue, "field position must not be zero") + ", split_part($1, $2, $3))"),
	"strpos(text, text)":      is("instr($1, $2)"),
	"starts_with(text, text)": is("startswith($1, $2)"),
	"^@(text, text)":          is("startswith($1, $2)"),

	"btrim(text)": is("trim($1)"), "btrim(text, text)": is("trim(BOTH $2 FROM $1)"),
	"ltrim(text)": is("ltrim($1)"), "ltrim(text, text)": is("trim(LEADING $2 FROM $1)"),
	"rtrim(text)": is("rtrim($1)"), "rtrim(text, text)": is("trim(TRAILING $2 FROM $1)"),

	"lpad(text, int)": same, "lpad(text, int, text)": same, "rpad(text, int)": same, "rpad(text, int, text)": same,
	"replace(text, text, text)": same, "translate(text, text, text)": same, "repeat(text, int)": same,
	"reverse(text)": same, "ascii(text)": same, "md5(text)": same, "md5(bytea)": same,

	"||(bytea, bytea)": is("concat($1, $2)"),
	"||":               concatenate,
	"concat":           func(c call) string { return c.joined("''", 0) },
	"concat_ws":        func(c call) string { return c.joined(c.args[0], 1) },
}

// padded returns a string argument as it prints, which for char(n) is with its trailing blanks.
func (c call) padded(i int) string {
	if t := c.Args[i]; t.Kind == types.Char && t.Length > 0 {
		return apply("rpad", c.args[i], long(int64(t.Length)))
	}
	return c.args[i]
}

// substring counts the positions before the first, where Spark would count from the end.
func substring(c call) string {
	from, knownFrom := c.constant(1)
	if count, known := c.constant(2); known && knownFrom && from.Int > 0 && count.Int >= 0 {
		return apply("substr", c.args...)
	}
	return c.fill("CASE WHEN $1 IS NULL OR $2 IS NULL OR $3 IS NULL THEN NULL WHEN $3 < 0 THEN " +
		Fail(sqlerr.SubstringError, "negative substring length not allowed") +
		" ELSE substr($1, greatest($2, 1), int(greatest($3 + least($2 - 1L, 0), 0))) END")
}

func concatenate(c call) string {
	if !c.Result.IsString() {
		return joinArrays(c)
	}
	text := types.Of(types.Text)
	return apply("concat", c.Cast(c.args[0], c.Args[0], text, true), c.Cast(c.args[1], c.Args[1], text, true))
}

// joined joins the printed forms of the arguments from first on, leaving out NULLs.
func (c call) joined(separator string, first int) string {
	parts := []string{separator}
	for i := first; i < len(c.args); i++ {
		parts = append(parts, c.printed(c.padded(i), c.Args[i]))
	}
	return apply("concat_ws", parts...)
}

func (w *Writer) printed(value string, t types.Type) string {
	text := w.Cast(value, t, types.Of(types.Text), true)
	if t.Kind == types.Bool {
		return "left(" + text + ", 1)"
	}
	return text
}

// caseTable maps one character to one, as PostgreSQL does. Spark's own functions turn ß into SS.
type caseTable struct{ from, to string }

var (
	upperCase = sync.OnceValue(func() caseTable { return newCaseTable(unicode.ToUpper) })
	lowerCase = sync.OnceValue(func() caseTable { return newCaseTable(unicode.ToLower) })
)

func newCaseTable(convert func(rune) rune) caseTable {
	var from, to strings.Builder
	for _, span := range unicode.CaseRanges {
		for r := rune(span.Lo); r <= rune(span.Hi); r++ {
			if convert(r) != r {
				from.WriteRune(r)
				to.WriteRune(convert(r))
			}
		}
	}
	return caseTable{from.String(), to.String()}
}

func (t caseTable) convert(function, text string) string {
	return Fill("IF(length($1) = octet_length($1), "+function+"($1), "+apply("translate", "$1", Text(t.from),
		Text(t.to))+")", text)
}

// Abridge takes the tables of letters out of a plan that Spark has printed.
func Abridge(plan string) string {
	upper, lower := upperCase(), lowerCase()
	return strings.NewReplacer(upper.from, "a..z", upper.to, "A..Z", lower.from, "A..Z", lower.to, "a..z").Replace(plan)
}
