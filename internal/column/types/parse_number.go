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

// ParseNumeric reads a number, rounded to the scale that t declares, if any.
func ParseNumeric(text string, t Type) (Number, error) {
	if d, ok := scanDecimal(text); ok && t.Precision > 0 {
		if x, fits := d.scaled(int(t.Scale)); fits && x.Fits(t.Digits()) {
			return NumberOf(x, int(t.Scale)), nil
		}
	}
	n, err := ParseNumber(text)
	if err != nil {
		return n, err
	}
	return t.Fit(n)
}

// TypeOfLiteral returns the type in which a number is in fixed point, if any is. It declares no precision.
func TypeOfLiteral(n Number) Type { return Decimal(0, n.Scale()) }
