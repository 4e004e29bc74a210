package types

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// A Number is encoded, in vectors and in stored tables, in one of two forms. The short one fits a string view.
//
//	short  | inexact<<7 + scale | bits 64 to 87 | bits 0 to 63 |, little-endian: 12 bytes
//	long   | inexact<<7 + negative<<6 + class+1 | scale: 2 bytes | magnitude, big-endian: 16 bytes or more |
const (
	ShortNumberBytes = 12
	inexactBit       = 1 << 7
	negativeBit      = 1 << 6
	longHeaderBytes  = 3
)

// Short returns the first 4 and the last 8 bytes of the short form, if n has one.
func (n *Number) Short() (head uint32, tail uint64, ok bool) {
	head = uint32(n.small.Hi)<<8 | uint32(n.scale)
	if n.Inexact {
		head |= inexactBit
	}
	return head, n.small.Lo, n.large == nil && n.class == finite && n.scale < inexactBit &&
		n.small.Hi>>23 == n.small.Hi>>63
}

// ShortNumber is the inverse of Short.
func ShortNumber(head uint32, tail uint64) Number {
	return Number{
		small: Int128{Lo: tail, Hi: int64(int32(head) >> 8)}, scale: int32(head % inexactBit),
		Inexact: head&inexactBit != 0,
	}
}

// Encode appends the encoded form.
func (n Number) Encode(dst []byte) []byte {
	if head, tail, ok := n.Short(); ok {
		return packing.AppendUint64(packing.AppendUint32(dst, head), tail)
	}
	flags := byte(n.class + 1)
	if n.Inexact {
		flags |= inexactBit
	}
	if n.Sign() < 0 {
		flags |= negativeBit
	}
	if dst = packing.AppendUint16(append(dst, flags), uint16(n.scale)); n.large != nil {
		return append(dst, n.large.Bytes()...)
	}
	magnitude := n.small.Abs()
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, uint64(magnitude.Hi)), magnitude.Lo)
}

// DecodeNumber is the inverse of Encode. No bytes stand for 0.
func DecodeNumber(data []byte) (n Number) {
	switch {
	case len(data) == ShortNumberBytes:
		return ShortNumber(packing.Uint32(data), packing.Uint64(data[4:]))
	case len(data) < ShortNumberBytes:
		return n
	}
	scale, magnitude := int(packing.Uint16(data[1:])), data[longHeaderBytes:]
	if len(magnitude) == 16 && magnitude[0] < 1<<6 {
		n = NumberOf(Int128{Hi: int64(binary.BigEndian.Uint64(magnitude)), Lo: binary.BigEndian.Uint64(magnitude[8:])},
			scale)
	} else {
		n = BigNumber(new(big.Int).SetBytes(magnitude), scale)
	}
	if data[0]&negativeBit != 0 {
		n = n.Neg()
	}
	n.class, n.Inexact = numberClass(data[0]&3)-1, data[0]&inexactBit != 0
	return n
}

// Number returns a value of a numeric or an integer type.
func (v Value) Number(t Type) Number {
	switch {
	case v.Bytes != "":
		return DecodeNumber(bytesOf(v.Bytes))
	case t.IsInteger():
		return WholeNumber(v.Int)
	}
	return NumberOf(v.Numeric, int(t.Scale))
}

// Value returns n as a value of a numeric type.
func (n Number) Value(t Type) Value {
	if x, ok := n.Fixed(int(t.Scale)); ok {
		return Value{Numeric: x}
	}
	return Value{Bytes: Borrow(n.Encode(nil))}
}

// AppendText appends PostgreSQL's output form.
func (n Number) AppendText(dst []byte) []byte {
	switch {
	case n.class != finite:
		return append(dst, [...]string{"-Infinity", "", "Infinity", "NaN"}[n.class+1]...)
	case n.large == nil:
		return AppendNumeric(dst, n.small, n.Scale())
	case n.Sign() < 0:
		dst = append(dst, '-')
	}
	digits := new(big.Int).Abs(n.large).String()
	dst = append(append(dst, strings.Repeat("0", max(n.Scale()+1-len(digits), 0))...), digits...)
	if n.scale == 0 {
		return dst
	}
	return slices.Insert(dst, len(dst)-n.Scale(), '.')
}

func (n Number) String() string { return string(n.AppendText(nil)) }

// AppendKey appends bytes that compare as numbers do.
func (n Number) AppendKey(dst []byte) []byte {
	if dst = append(dst, byte(n.class+1), byte(n.Sign()+1)); n.class != finite || n.IsZero() {
		return dst
	}
	start := len(dst)
	dst = appendIntKey(dst, int64(n.WholeDigits()))
	if dst = append(append(dst, strings.Trim(n.Unscaled().String(), "-0")...), 0); n.Sign() < 0 {
		invert(dst[start:])
	}
	return dst
}

// Float returns the nearest float64, or an infinity.
func (n Number) Float() float64 {
	if n.class == finite && n.large == nil {
		return NumericToFloat(n.small, n.Scale())
	}
	x, _ := strconv.ParseFloat(n.String(), 64)
	return x
}

// Int rounds to an integer of type t.
func (n Number) Int(t Type) (int64, error) {
	x, ok := n.Round(0, Nearest).Fixed(0)
	switch {
	case n.IsNaN():
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert NaN to %s", t)
	case n.class != finite:
		return 0, sqlerr.New(sqlerr.FeatureNotSupported, "cannot convert infinity to %s", t)
	case !ok || !x.IsNarrow() || !t.Kind.Holds(int64(x.Lo)):
		return 0, OutOfRange(t)
	}
	return int64(x.Lo), nil
}

// ParseNumber reads a numeric with the scale that it is written in.
func ParseNumber(text string) (Number, error) {
	trimmed := trimBlanks(text)
	d, ok := scanDecimal(trimmed)
	if !ok {
		switch negative, word := cutSign(strings.ToLower(trimmed)); {
		case strings.EqualFold(trimmed, "nan"):
			return NaN, nil
		case word == "inf" || word == "infinity":
			return Infinity(CompareBools(!negative, negative)), nil
		}
		return Number{}, invalidInput(Numeric, text)
	}
	scale := len(d.fraction) - d.exponent
	if scale > MaxScale || len(strings.TrimLeft(d.whole, "0"))+d.exponent > MaxWholeDigits+len(d.fraction) {
		return Number{}, ErrNumericOverflow
	}
	if x, fits := d.scaled(max(scale, 0)); fits {
		return NumberOf(x, max(scale, 0)), nil
	}
	x, _ := new(big.Int).SetString(d.whole+d.fraction, 10)
	if d.negative {
		x.Neg(x)
	}
	return BigNumber(x, scale).Checked()
}

// FloatNumber converts a Float4 or Float8 as PostgreSQL does, by way of the 6 or 15 digits that it always holds.
func FloatNumber(x float64, kind Kind) Number {
	digits := 15
	if kind == Float4 {
		digits = 6
	}
	if math.IsNaN(x) {
		return NaN
	}
	var buffer [32]byte
	n, _ := ParseNumber(Borrow(strconv.AppendFloat(buffer[:0], x, 'g', digits, 64))) // Every float is in range.
	n.Inexact = n.Scale() > DivisionScale
	return n
}

// Declared returns the precision and the scale of a numeric type. The precision is 0 if it declares none.
func (t Type) Declared() (precision, scale int) {
	if t.Wide.Precision > 0 {
		return int(t.Wide.Precision), int(t.Wide.Scale)
	}
	return int(t.Precision), int(t.Scale)
}

// IsBare reports whether t is a numeric that declares no precision, and so takes every value as it is.
func (t Type) IsBare() bool { return t.Kind == Numeric && t.Precision == 0 && t.Wide.Precision == 0 }

// Fit rounds a number to a type's declared scale, and checks it against the precision.
func (t Type) Fit(n Number) (Number, error) {
	precision, scale := t.Declared()
	if precision == 0 || n.IsNaN() {
		return n, nil
	}
	if n = n.Round(scale, Nearest); !n.IsFinite() || !n.IsZero() && n.WholeDigits() > precision-scale {
		return n, OutOfRange(t)
	}
	return n, nil
}

// maxDecimalDigits is the precision of Arrow's widest decimal.
const maxDecimalDigits = 76

// AsDecimal returns the precision and the scale of the decimal that other programs get for a numeric type.
func (t Type) AsDecimal() (precision, scale int) {
	if precision, scale = t.Declared(); precision > 0 && scale >= 0 && max(precision, scale) <= maxDecimalDigits {
		return max(precision, scale), scale
	}
	return MaxPrecision, int(t.Scale)
}

// ToDecimal rounds a number for the decimal of AsDecimal. It fails if that would lose digits of the data.
func (t Type) ToDecimal(n Number) (Number, error) {
	precision, scale := t.AsDecimal()
	rounded := n.Round(scale, Nearest)
	if n.IsFinite() && (rounded.IsZero() || rounded.WholeDigits() <= precision-scale) &&
		(n.Scale() <= scale || n.Inexact && !rounded.IsZero() || rounded.Compare(n) == 0) {
		return rounded, nil
	}
	text, cast := n.String(), "double precision or text"
	if digits := max(n.WholeDigits(), 0) + n.Scale(); n.IsFinite() && digits <= maxDecimalDigits {
		cast = "numeric(" + strconv.Itoa(max(digits, MaxPrecision)) + "," + strconv.Itoa(n.Scale()) + ")"
	}
	return n, sqlerr.New(sqlerr.NumericValueOutOfRange,
		"numeric value %.100s does not fit decimal(%d,%d) without a cast, such as to %s", text, precision, scale, cast)
}

// FromDecimal returns another program's decimal as a number of type t.
func (t Type) FromDecimal(n Number) Number {
	if t.Trimmed {
		return n.Trimmed()
	}
	return n
}
