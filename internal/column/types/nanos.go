package types

import (
	"bytes"
	"math"
	"regexp"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// NanosPerMicro relates the two kinds of each timestamp. One of nanoseconds has the other's range and
// infinities, times this, and so needs 128 bits before the year 1678 and after 2261.
const NanosPerMicro = 1000

// HasNanos reports whether t is a timestamp of nanoseconds.
func (t Type) HasNanos() bool { return t.Kind == TimestampNanos || t.Kind == TimestampTZNanos }

// InMicros returns PostgreSQL's timestamp for one of nanoseconds, and any other type as it is.
func (t Type) InMicros() Type {
	if t.HasNanos() {
		return Of(t.Kind - TimestampNanos + Timestamp)
	}
	return t
}

// InNanos is the inverse of InMicros.
func (t Type) InNanos() Type {
	if t.Kind == Timestamp || t.Kind == TimestampTZ {
		return Of(t.Kind - Timestamp + TimestampNanos)
	}
	return t
}

// SplitNanos returns a timestamp's whole microseconds, and the nanoseconds after them.
func SplitNanos(x Int128) (micros, nanos int64) {
	if x.IsNarrow() {
		return FloorDiv(int64(x.Lo), NanosPerMicro)
	}
	quotient, rest := x.QuoRem(Widen(NanosPerMicro))
	micros, nanos = FloorDiv(int64(rest.Lo), NanosPerMicro)
	return micros + int64(quotient.Lo), nanos
}

// JoinNanos is the inverse of SplitNanos.
func JoinNanos(micros, nanos int64) Int128 { return Product(micros, NanosPerMicro).Add(Widen(nanos)) }

// NanosFromFile reads the 64 bits in which files keep nanoseconds. The extremes stand for the infinities.
func NanosFromFile(x int64) Int128 {
	if x == math.MaxInt64 || x == -math.MaxInt64 {
		return JoinNanos(x, 0)
	}
	return Widen(x)
}

// NanosForFile is the inverse of NanosFromFile.
func NanosForFile(x Int128) (int64, error) {
	if x.IsNarrow() {
		return int64(x.Lo), nil
	}
	if micros, _ := SplitNanos(x); !IsFiniteTimestamp(micros) {
		return micros, nil
	}
	return 0, sqlerr.New(sqlerr.DatetimeFieldOverflow, "timestamp %s is out of range for 64 bits of nanoseconds",
		appendNanos(nil, Of(TimestampNanos), x, Locale{})).
		WithHint("Cast the column to timestamp or timestamptz, which count microseconds.")
}

func appendNanos(dst []byte, t Type, x Int128, l Locale) []byte {
	micros, nanos := SplitNanos(x)
	if nanos == 0 || !IsFiniteTimestamp(micros) {
		return l.AppendText(dst, t.InMicros(), Value{Int: micros})
	}
	// The whole second is written first, and the fraction goes in after it.
	seconds, fraction := FloorDiv(micros, MicrosPerSecond)
	var space [64]byte
	text := l.AppendText(space[:0], t.InMicros(), Value{Int: seconds * MicrosPerSecond})
	end := bytes.IndexByte(text, ':') + len(":00:00")
	dst = AppendPadded(append(append(dst, text[:end]...), '.'), uint64(fraction*NanosPerMicro+nanos), 9)
	return append(bytes.TrimRight(dst, "0"), text[end:]...)
}

var pastMicros = regexp.MustCompile(`:\d\d\.\d{6}(\d+)`)

func parseNanos(t Type, text string, locale Locale) (Int128, error) {
	var nanos int64
	if at := pastMicros.FindStringSubmatchIndex(text); at != nil {
		rounded, _ := (&decimal{fraction: text[at[2]:at[3]]}).scaled(3)
		text, nanos = text[:at[2]]+text[at[3]:], int64(rounded.Lo)
	}
	v, err := Parse(t.InMicros(), text, locale)
	return JoinNanos(v.Int, nanos), err
}

// ForWire returns t with microseconds in place of nanoseconds, in its arrays and records too.
func (t Type) ForWire() Type {
	if t.parts != nil {
		return t.Mapped(Type.ForWire)
	}
	return t.InMicros()
}

// ValueForWire converts a value of type t to t.ForWire().
func (t Type) ValueForWire(v Value) Value {
	switch {
	case v.Null || !t.Contains(Type.HasNanos):
		return v
	case t.HasNanos():
		micros, _ := SplitNanos(v.Numeric)
		return Value{Int: micros}
	}
	shape, _ := CutShape(v.Bytes)
	packed := AppendShape(nil, shape)
	for i, element := range Elements(t, v.Bytes) {
		packed = AppendElement(packed, t.partAt(i).InMicros(), t.partAt(i).ValueForWire(element))
	}
	return Value{Bytes: Borrow(packed)}
}
