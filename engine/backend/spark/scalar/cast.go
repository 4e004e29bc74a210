package scalar

import (
	"fmt"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Cast converts a value as PostgreSQL does. An explicit cast cuts a string that is too long.
func (w *Writer) Cast(value string, from, to types.Type, explicit bool) string {
	if written := w.cast(value, from, to, explicit); written != "" {
		return written
	}
	return w.Refuse("a cast from %s to %s", from.Name(), to)
}

func (w *Writer) cast(value string, from, to types.Type, explicit bool) string {
	switch pair := Class(from) + " " + Class(to); {
	case from == to, from.Kind == types.JSONB && to.Kind == types.JSON:
		return value
	case pair == "array array" && !function.ChangesDepth(from, to):
		return "transform(" + value + ", e -> " + w.Cast("e", from.Element(), to.Element(), explicit) + ")"
	case from.HasNanos() && !to.IsString():
		micros := Fill("timestamp_micros(($1 - pmod($1, 1000)) div 1000)", value)
		if to.HasNanos() {
			return ""
		}
		return w.cast(micros, from.InMicros(), to, explicit)
	case to.HasNanos():
		if micros := w.cast(value, from, to.InMicros(), explicit); micros != "" && !from.IsString() {
			return w.As("CAST(unix_micros("+micros+") AS decimal(20,0)) * 1000", to)
		}
		return ""
	case from.IsNested(), to.IsNested(), from.HasNanos(), to.Rounded > 0, from.Kind == types.QuotedChar,
		to.Kind == types.QuotedChar, to.Kind == types.Name:
		return ""
	case to.IsString():
		return fitted(w.text(value, from), from, to, explicit)
	case Class(from) == "text":
		return w.parse(value, to)
	case from.IsNumber() && to.IsNumber():
		return w.betweenNumbers(value, from, to)
	case pair == "bool int", pair == "int bool":
		return w.As(value, to)
	case from.Kind == to.Kind:
		return value
	}
	return w.betweenTimes(value, from.Kind, to.Kind)
}

func (w *Writer) betweenNumbers(value string, from, to types.Type) string {
	switch {
	case from.IsFloat() && to.IsInteger():
		// Spark takes 2^63 for the largest bigint.
		return Fill("IF($1 >= 9223372036854775808D, "+outOfRange(to)+", "+w.As("rint($1)", to)+")", value)
	case from.IsFloat() && to.Kind == types.Numeric:
		return w.floatToDecimal(value, from, to)
	case from.Kind == types.Numeric && to.IsInteger():
		return w.As(Decimal{value, 0}.Wide(), to)
	case to.Kind == types.Float4:
		return Fill("CASE WHEN abs(float($1)) = "+Infinity+" AND abs($1) < "+Infinity+" THEN "+Overflow+
			" WHEN float($1) = 0 AND $1 <> 0 THEN "+underflow+" ELSE float($1) END", "double("+value+")")
	case to.Kind == types.Numeric && to.Precision == 0 && !from.MayBeWide():
		// Spark is faster with fewer digits.
		whole := from.Digits() - int(from.Scale) + 1
		if from.IsInteger() {
			whole = types.NarrowPrecision + 1
		}
		return w.As(value, types.Decimal(min(whole+int(to.Scale), types.MaxPrecision), int(to.Scale)))
	}
	return w.As(value, to)
}

func outOfRange(t types.Type) string {
	failure := sqlerr.From(types.OutOfRange(t))
	return Fail(failure.Code, failure.Message)
}

// floatToDecimal rounds to 15 significant digits, or 6 for a real, and then to the scale. Java rounds a
// float's shortest decimal form, not its value, which matters if that form ends in a 5 just after those
// digits. Then the neighbouring floats give the two candidates, and the bits of the fraction choose.
func (w *Writer) floatToDecimal(value string, from, to types.Type) string {
	digits := 15
	if from.Kind == types.Float4 {
		digits = 6
	}
	rounded := func(x string) string { return w.As(fmt.Sprintf("format_string('%%.%de', %s)", digits-1, x), to) }
	down, up := rounded("$1 * 0.9999999999999998D"), rounded("$1 * 1.0000000000000002D")
	const (
		long     = "format_string('%.17e', abs($1))"
		exact    = "bigint(abs($1) % 1 * 4611686018427387904D)"
		shortest = "CAST(CAST(" + long + " AS decimal(38,19)) % 1BD AS decimal(19,19)) * 4611686018427387904BD"
	)
	return Fill(fmt.Sprintf("CASE WHEN $1 IS NULL THEN NULL WHEN abs($1) >= %s THEN %s", Infinity,
		refuseRow("NaN or Infinity as a numeric"))+
		fmt.Sprintf(" WHEN rtrim('0', substr(%s, %d, %d)) <> '5' OR %s = %s THEN %s", long, digits+2, 18-digits, down,
			up, rounded("$1"))+
		" WHEN abs($1) < 1e-3 OR abs($1) >= 1e15 THEN "+refuseRow(
		"rounding a very large or small float that is close to a tie")+
		" WHEN "+exact+" > "+shortest+" THEN "+up+" WHEN "+exact+" < "+shortest+" THEN "+down+
		fmt.Sprintf(" ELSE IF(int(substr(%s, %d, 1)) %% 2 = 1, %s, %s) END", long, digits+1, up, down),
		"double("+value+")")
}

// text returns a value's text as a cast gives it, or "".
func (w *Writer) text(value string, t types.Type) string {
	switch Class(t) {
	case "text", "json", "jsonb":
		return value
	case "numeric":
		if t.Trimmed && t.Scale > 0 {
			return "rtrim('.', rtrim('0', string(" + value + ")))"
		}
		fallthrough
	case "int", "bool":
		return "string(" + value + ")"
	case "date", "timestamp":
		return Fill(inCommonYears("string($1)", "0001-01-01", "+10000-01-01"), value)
	}
	return ""
}

// fitted applies the length of varchar(n) or char(n).
func fitted(text string, from, to types.Type, explicit bool) string {
	if text == "" {
		return ""
	}
	if to.Length > 0 {
		template := fmt.Sprintf("left($1, %d)", to.Length)
		if !explicit {
			template = fmt.Sprintf("IF(length(rtrim($1)) > %d, %s, %s)", to.Length,
				Fail(sqlerr.StringDataRightTruncation, "value too long for type "+to.String()), template)
		}
		text = Fill(template, text)
	}
	if to.Kind == types.Char && (from.Kind != types.Char || to.Length > 0) {
		return "rtrim(" + text + ")"
	}
	return text
}

// spelling says which strings Spark reads as PostgreSQL does, and which others may be valid. The rest are not.
type spelling struct{ alike, perhaps string }

const (
	decimalDigits = `[+-]?(\d{1,38}(\.\d{0,38})?|\.\d{1,38})`
	anyNumber     = `(?i)[+-]?([\d.]+(e[+-]?\d+)?|0x.*|nan|inf|infinity)`
	isoDate       = `(?!0000)\d{4}-\d\d-\d\d`
)

var spellings = map[string]spelling{
	"int":       {`[+-]?\d+`, `(?!)`},
	"numeric":   {decimalDigits, anyNumber},
	"float8":    {decimalDigits + `([eE][+-]?\d\d?)?|NaN|-?Infinity`, anyNumber},
	"bool":      {`(?i)t|true|y|yes|1|f|false|n|no|0`, `(?i)tru?|fa|fal|fals|ye|on|off?`},
	"date":      {isoDate, `.*`},
	"timestamp": {isoDate + `([ T]([01]\d|2[0-3]):[0-5]\d(:[0-5]\d(\.\d{1,6})?)?)?`, `.*`},
}

func (w *Writer) parse(text string, to types.Type) string {
	class, invalid := Class(to), outOfRange(to)
	switch to.Kind {
	case types.Float8:
		class = "float8"
	case types.Date, types.Timestamp:
		invalid = Fail(sqlerr.DatetimeFieldOverflow, "date/time field value out of range")
	}
	s, known := spellings[class]
	if !known {
		return ""
	}
	matches := func(pattern string) string { return "$1 RLIKE " + Text(`(?s)\A\s*(?:`+pattern+`)\s*\z`) }
	return Fill("CASE WHEN "+matches(s.alike)+" THEN coalesce(try_cast($1 AS "+w.Type(to)+"), "+invalid+")"+
		" WHEN "+matches(s.perhaps)+" THEN "+refuseRow("a cast to "+to.Name()+" of text in an unusual form")+
		" WHEN $1 IS NOT NULL THEN "+Fail(sqlerr.InvalidTextRepresentation,
		"invalid input syntax for type "+to.Name())+" END", text)
}
