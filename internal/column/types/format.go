package types

import (
	"bytes"
	"encoding/hex"
	"math"
	"math/bits"
	"strconv"
	"time"
	"unicode/utf8"
	"unsafe"
)

// AppendText appends PostgreSQL's output form of a value that is not NULL. A nil zone is UTC. Dates and
// intervals are in the default styles, which read back alike under every setting.
func AppendText(dst []byte, t Type, v Value, zone *time.Location) []byte {
	return Locale{Zone: zone}.AppendText(dst, t, v)
}

// AppendText appends a value that is not NULL, in the locale's zone and styles.
func (l Locale) AppendText(dst []byte, t Type, v Value) []byte {
	if l.DateFormat != ISODates && (t.Kind == Date || t.Kind == Timestamp || t.Kind == TimestampTZ) {
		return l.appendMoment(dst, t.Kind, v.Int)
	}
	switch t.Kind {
	case Bool:
		return AppendBool(dst, v.Bool)
	case Int2, Int4, Int8, OID:
		return strconv.AppendInt(dst, v.Int, 10)
	case Float4, Float8:
		return AppendFloat(dst, v.Float, t.Kind)
	case Numeric:
		return v.Number(t).AppendText(dst)
	case TimestampNanos, TimestampTZNanos:
		return appendNanos(dst, t, v.Numeric, l)
	case Array, Struct, Map:
		return appendNested(dst, t, v, l)
	case Enum:
		return append(dst, t.Labels.Text(v.Int)...)
	case Date:
		return AppendDate(dst, v.Int)
	case Time:
		return AppendTime(dst, v.Int)
	case TimeTZ:
		return appendTimeTZ(dst, v.Int)
	case Timestamp:
		return AppendTimestamp(dst, v.Int)
	case TimestampTZ:
		return AppendTimestampTZ(dst, v.Int, l.Zone)
	case Interval:
		return l.appendSpan(dst, v.Interval)
	default:
		return AppendBytes(dst, t, bytesOf(v.Bytes))
	}
}

func appendNested(dst []byte, t Type, v Value, l Locale) []byte {
	switch {
	case t.Vector:
		return appendVector(dst, t, v.Bytes)
	case t.Record:
		return appendRecord(dst, t, v.Bytes, l)
	case t.ShowsAsJSON():
		return l.AppendJSON(dst, t, v)
	}
	return appendArray(dst, t, v.Bytes, l)
}

// bytesOf views a string as bytes, which must not be changed.
func bytesOf(s string) []byte { return unsafe.Slice(unsafe.StringData(s), len(s)) }

// AppendBytes is AppendText for a value in the Bytes layout.
func AppendBytes(dst []byte, t Type, value []byte) []byte {
	switch t.Kind {
	case Char:
		dst = append(dst, value...)
		for range int(t.Length) - utf8.RuneCount(value) {
			dst = append(dst, ' ')
		}
		return dst
	case Bytea:
		return hex.AppendEncode(append(dst, `\x`...), value)
	case Inet, Cidr:
		return AppendPrefix(dst, Network(Borrow(value)), t.Kind == Cidr)
	case UUID:
		for i := range value {
			if i == 4 || i == 6 || i == 8 || i == 10 {
				dst = append(dst, '-')
			}
			dst = hex.AppendEncode(dst, value[i:i+1])
		}
		return dst
	case RegClass, RegType, RegNamespace, RegProc, RegProcedure, RegRole:
		return append(dst, value[oidBytes:]...)
	default:
		return append(dst, value...)
	}
}

// AppendBool appends t or f.
func AppendBool(dst []byte, b bool) []byte {
	if b {
		return append(dst, 't')
	}
	return append(dst, 'f')
}

// AppendFloat appends the shortest text that reads back as x, a Float4 or a Float8.
func AppendFloat(dst []byte, x float64, kind Kind) []byte {
	plainBelow, plainFrom := 1e15, 1e-4
	if kind == Float4 {
		plainBelow, plainFrom = 1e6, float64(float32(1e-4))
	}
	switch size := math.Abs(x); {
	case size == 0 || size >= plainFrom && size < plainBelow:
		return strconv.AppendFloat(dst, x, 'f', -1, kind.Bits())
	case math.IsInf(x, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(x, -1):
		return append(dst, "-Infinity"...)
	}
	text := strconv.AppendFloat(dst, x, 'e', -1, kind.Bits())
	for {
		d, _ := scanDecimal(Borrow(text[len(dst):]))
		if !isHalfway(d, x, kind) {
			return text
		}
		text = strconv.AppendFloat(dst, x, 'e', len(d.fraction)+1, kind.Bits())
	}
}

// isHalfway reports whether d lies just between x and the next float. Such a text
// reads back as x only by the rule for ties, and PostgreSQL does not print it.
func isHalfway(d decimal, x float64, kind Kind) bool {
	mantissaBits := 53
	if kind == Float4 {
		mantissaBits = 24
	}
	tens := d.exponent - len(d.fraction)
	if tens < 0 || d.whole == "" {
		return false
	}
	_, exponent := math.Frexp(x)
	digits, _ := d.scaled(-tens)
	return bits.TrailingZeros64(digits.Lo)+tens == exponent-mantissaBits-1
}

func appendPair(dst []byte, separator byte, n int) []byte {
	return append(dst, separator, byte('0'+uint(n)/10), byte('0'+uint(n)%10))
}

func appendInfinity(dst []byte, sign int64) []byte {
	if sign < 0 {
		dst = append(dst, '-')
	}
	return append(dst, "infinity"...)
}

// appendDay appends a date, and returns the era that must end the text.
func appendDay(dst []byte, days int64) (_ []byte, era string) {
	year, month, day := Civil(days)
	if year < 1 {
		year, era = 1-year, " BC"
	}
	return appendPair(appendPair(AppendPadded(dst, uint64(year), 4), '-', month), '-', day), era
}

// AppendDate appends a date in ISO form.
func AppendDate(dst []byte, days int64) []byte {
	if !IsFiniteDate(days) {
		return appendInfinity(dst, days)
	}
	dst, era := appendDay(dst, days)
	return append(dst, era...)
}

// AppendTime appends a time of day, or the magnitude of any length of time.
func AppendTime(dst []byte, micros int64) []byte {
	size := uint64(max(micros, -micros))
	seconds := size / MicrosPerSecond
	dst = AppendPadded(dst, seconds/3600, 2)
	dst = appendPair(appendPair(dst, ':', int(seconds/60%60)), ':', int(seconds%60))
	if fraction := size % MicrosPerSecond; fraction != 0 {
		dst = bytes.TrimRight(AppendPadded(append(dst, '.'), fraction, 6), "0")
	}
	return dst
}

func appendDayAndTime(dst []byte, micros int64) (_ []byte, era string) {
	days, clock := SplitTimestamp(micros)
	dst, era = appendDay(dst, days)
	return AppendTime(append(dst, ' '), clock), era
}

// AppendTimestamp appends a timestamp in ISO form.
func AppendTimestamp(dst []byte, micros int64) []byte {
	if !IsFiniteTimestamp(micros) {
		return appendInfinity(dst, micros)
	}
	dst, era := appendDayAndTime(dst, micros)
	return append(dst, era...)
}

// AppendTimestampTZ appends an instant as a zone's clocks show it, with the zone's offset.
func AppendTimestampTZ(dst []byte, micros int64, zone *time.Location) []byte {
	if !IsFiniteTimestamp(micros) {
		return appendInfinity(dst, micros)
	}
	offset := ZoneOffset(micros, zone)
	dst, era := appendDayAndTime(dst, micros+offset)
	return append(AppendOffset(dst, offset), era...)
}

// AppendOffset appends a zone's offset as +HH, with minutes and seconds if it has any.
func AppendOffset(dst []byte, micros int64) []byte {
	sign := byte('+')
	if micros < 0 {
		sign = '-'
	}
	dst = AppendTime(append(dst, sign), micros)
	for range 2 {
		dst = bytes.TrimSuffix(dst, []byte(":00"))
	}
	return dst
}

// AppendInterval appends a span in PostgreSQL's default style.
func AppendInterval(dst []byte, s IntervalValue) []byte {
	start, afterNegative := len(dst), false
	// A positive field shows its sign if it follows a negative one.
	begin := func(negative bool) {
		if len(dst) > start {
			dst = append(dst, ' ')
		}
		if negative {
			dst = append(dst, '-')
		} else if afterNegative {
			dst = append(dst, '+')
		}
		afterNegative = negative
	}
	for i, n := range [...]int64{int64(s.Months / 12), int64(s.Months % 12), int64(s.Days)} {
		if n == 0 {
			continue
		}
		begin(n < 0)
		dst = append(strconv.AppendInt(dst, max(n, -n), 10), [...]string{" year", " mon", " day"}[i]...)
		if n != 1 {
			dst = append(dst, 's')
		}
	}
	if s.Micros != 0 || len(dst) == start {
		begin(s.Micros < 0)
		dst = AppendTime(dst, s.Micros)
	}
	return dst
}
