package types

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

func cutSign(s string) (negative bool, rest string) {
	if s != "" && (s[0] == '-' || s[0] == '+') {
		return s[0] == '-', s[1:]
	}
	return false, s
}

func cutDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

// ParseInt reads an integer of the given kind.
func ParseInt(text string, kind Kind) (int64, error) {
	trimmed := trimBlanks(text)
	negative, s := cutSign(trimmed)
	var x int64
	for i := range len(s) {
		if !isDigit(s[i]) {
			return 0, invalidInput(kind, text)
		}
		x = x*10 + int64(s[i]-'0')
	}
	if negative {
		x = -x
	}
	var err error
	switch {
	case s == "":
		return 0, invalidInput(kind, text)
	case len(s) > NarrowPrecision:
		x, err = strconv.ParseInt(trimmed, 10, 64)
	}
	if err != nil || !kind.Holds(x) {
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "value \"%s\" is out of range for type %s", text, kind)
	}
	return x, nil
}

// ParseFloat reads a Float4 or a Float8, NaN and the infinities included.
func ParseFloat(text string, kind Kind) (float64, error) {
	s := trimBlanks(text)
	x, err := strconv.ParseFloat(s, kind.Bits())
	if err == nil && x != 0 && strings.IndexByte(s, '_') < 0 {
		return x, nil
	}
	number, isDecimal := scanDecimal(s)
	switch _, unsigned := cutSign(s); {
	case strings.EqualFold(unsigned, "nan"):
		return math.NaN(), nil
	case !isDecimal:
		return 0, invalidInput(kind, text)
	case errors.Is(err, strconv.ErrRange) || !number.isZero():
		return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "\"%s\" is out of range for type %s", text, kind)
	}
	return x, nil
}

// decimal is the parts of a number's text.
type decimal struct {
	negative        bool
	whole, fraction string
	exponent        int
}

func scanDecimal(s string) (d decimal, ok bool) {
	d.negative, s = cutSign(s)
	d.whole, s = cutDigits(s)
	if s != "" && s[0] == '.' {
		d.fraction, s = cutDigits(s[1:])
	}
	if s != "" && s[0]|0x20 == 'e' {
		exponent, err := strconv.ParseInt(s[1:], 10, 32)
		if err != nil && !errors.Is(err, strconv.ErrRange) {
			return d, false
		}
		d.exponent, s = int(exponent), ""
	}
	return d, s == "" && len(d.whole)+len(d.fraction) > 0
}

func (d *decimal) isZero() bool {
	return strings.TrimLeft(d.whole, "0") == "" && strings.TrimLeft(d.fraction, "0") == ""
}

// digit returns the ith digit from the left. Zeros follow the last.
func (d *decimal) digit(i int) int64 {
	switch {
	case i < len(d.whole):
		return int64(d.whole[i] - '0')
	case i-len(d.whole) < len(d.fraction):
		return int64(d.fraction[i-len(d.whole)] - '0')
	}
	return 0
}

// scaled returns the number times 10^scale, rounded, and whether it fits MaxPrecision digits.
func (d *decimal) scaled(scale int) (Int128, bool) {
	kept := len(d.whole) + d.exponent + scale
	if kept < 0 || kept > MaxPrecision && d.isZero() {
		return Int128{}, true
	}
	var narrow int64
	for i := range min(kept, NarrowPrecision) {
		narrow = narrow*10 + d.digit(i)
	}
	x := Widen(narrow)
	for i := NarrowPrecision; i < kept; i++ {
		if !x.Fits(MaxPrecision - 1) {
			return x, false
		}
		x = x.Mul(Widen(10)).Add(Widen(d.digit(i)))
	}
	x = x.Add(Widen(d.digit(kept) / 5))
	return x.negateIf(d.negative), x.Fits(MaxPrecision)
}

// ParseNumeric reads a number, rounded to the scale of t.
func ParseNumeric(text string, t Type) (Int128, error) {
	d, ok := scanDecimal(trimBlanks(text))
	if !ok {
		return Int128{}, invalidNumeric(text)
	}
	x, fits := d.scaled(int(t.Scale))
	if !fits || !x.Fits(t.Digits()) {
		return Int128{}, OutOfRange(t)
	}
	return x, nil
}

// ParseLiteral reads a numeric with the scale that it is written in, as far as
// MaxPrecision allows. The type declares no precision.
func ParseLiteral(text string) (Int128, Type, error) {
	d, ok := scanDecimal(trimBlanks(text))
	if !ok {
		return Int128{}, Type{}, invalidNumeric(text)
	}
	for scale := min(max(len(d.fraction)-d.exponent, 0), MaxPrecision); scale >= 0; scale-- {
		x, fits := d.scaled(scale)
		if x.IsZero() && !d.isZero() {
			return x, Type{}, OutOfRange(Decimal(0, scale))
		}
		if fits {
			return x, Decimal(0, scale), nil
		}
	}
	return Int128{}, Type{}, OutOfRange(Decimal(0, 0))
}

func invalidNumeric(text string) error {
	if x, err := ParseFloat(text, Float8); err == nil && (math.IsNaN(x) || math.IsInf(x, 0)) {
		return sqlerr.Unsupported("%s as a numeric", AppendFloat(nil, x, Float8))
	}
	return invalidInput(Numeric, text)
}

// FloatToNumeric converts a Float4 or Float8 as PostgreSQL does, by way of
// the 6 or 15 digits that the kind always holds.
func FloatToNumeric(x float64, kind Kind, t Type) (Int128, error) {
	digits := 15
	if kind == Float4 {
		digits = 6
	}
	var buffer [32]byte
	d, ok := scanDecimal(Borrow(strconv.AppendFloat(buffer[:0], x, 'e', digits-1, 64)))
	if !ok {
		return Int128{}, invalidNumeric(string(AppendFloat(nil, x, kind)))
	}
	n, fits := d.scaled(int(t.Scale))
	if !fits || !n.Fits(t.Digits()) {
		return n, OutOfRange(t)
	}
	return n, nil
}
