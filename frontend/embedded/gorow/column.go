package gorow

import (
	"database/sql"
	"reflect"
	"strings"
	"time"
	"unsafe"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/textform"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/rdd"
)

// places are one field of each element of an array.
type places struct {
	first  unsafe.Pointer
	stride uintptr
}

func (p places) field(offset uintptr) places { return places{unsafe.Add(p.first, offset), p.stride} }
func (p places) at(row int) unsafe.Pointer   { return unsafe.Add(p.first, uintptr(row)*p.stride) }

// filler copies the rows of a vector that are not NULL to places that are zero.
type filler func(v *vector.Vector, to places) error

var (
	timeType     = reflect.TypeFor[time.Time]()
	scannerType  = reflect.TypeFor[sql.Scanner]()
	optionalType = reflect.TypeFor[rdd.Optional[bool]]()
)

// isNullable reports whether t is a library's struct of a value and then Valid.
func isNullable(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && (t.PkgPath() == scannerType.PkgPath() && strings.HasPrefix(t.Name(), "Null") ||
		t.PkgPath() == optionalType.PkgPath() && strings.HasPrefix(t.Name(), "Optional["))
}

// newFiller returns nil if t cannot hold the column.
func newFiller(t reflect.Type, column engine.Column, zone *time.Location) filler {
	value := t
	if t.Kind() == reflect.Pointer {
		value = t.Elem()
	} else if isNullable(t) {
		value = t.Field(0).Type
	}
	fill := valueFiller(value, column, zone)
	switch {
	case fill == nil || t.Kind() == reflect.Slice || t.Kind() == reflect.Map:
		return fill
	case t.Kind() == reflect.Pointer:
		return pointers(value, fill)
	case isNullable(t):
		validAt, valid := t.Field(1).Offset, each(func(*vector.Vector, int) (bool, error) { return true, nil })
		return func(v *vector.Vector, to places) error {
			_ = valid(v, to.field(validAt))
			return fill(v, to)
		}
	}
	return func(v *vector.Vector, to places) error {
		if v.HasNulls() {
			return sqlerr.New(sqlerr.NullValueNotAllowed,
				"column %q has a NULL, which %v cannot hold; use a pointer or sql.Null", column.Name, t)
		}
		return fill(v, to)
	}
}

// pointers gives all the values of a batch one allocation.
func pointers(value reflect.Type, fill filler) filler {
	slice := reflect.SliceOf(value)
	return func(v *vector.Vector, to places) error {
		values := places{reflect.MakeSlice(slice, v.Len, v.Len).UnsafePointer(), value.Size()}
		_ = each(func(_ *vector.Vector, row int) (unsafe.Pointer, error) { return values.at(row), nil })(v, to)
		return fill(v, values)
	}
}

func each[V any](read func(v *vector.Vector, row int) (V, error)) filler {
	return func(v *vector.Vector, to places) (err error) {
		for row := 0; err == nil && row < v.Len; row++ {
			if !v.IsNull(row) {
				*(*V)(to.at(row)), err = read(v, row)
			}
		}
		return err
	}
}

func valueFiller(t reflect.Type, column engine.Column, zone *time.Location) filler {
	from, kind := column.Type, t.Kind()
	switch {
	case reflect.PointerTo(t).Implements(scannerType):
		return nil // It expects its Scan method to be called.
	case kind == reflect.Bool && from.Kind == types.Bool:
		return each(func(v *vector.Vector, row int) (bool, error) { return v.Bools()[row], nil })
	case integerFillers[kind] != nil && (from.IsInteger() || from.Kind == types.Numeric && from.Scale == 0):
		return integerFillers[kind](column)
	case kind == reflect.Float32 && from.Kind == types.Float4:
		return each(func(v *vector.Vector, row int) (float32, error) { return float32(v.Floats()[row]), nil })
	case kind == reflect.Float64 && from.IsFloat():
		return each(func(v *vector.Vector, row int) (float64, error) { return v.Floats()[row], nil })
	case kind == reflect.Float64 && from.IsNumber():
		return each(func(v *vector.Vector, row int) (float64, error) {
			return v.Number(row).Float(), nil
		})
	case t == timeType && (from.Kind == types.Date || from.Kind == types.Timestamp || from.Kind == types.TimestampTZ ||
		from.HasNanos()):
		return times(column)
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && from.Kind == types.Bytea:
		return each(func(v *vector.Vector, row int) ([]byte, error) {
			flat, entry := v.Entry(row)
			return append([]byte{}, flat.Bytes(entry)...), nil
		})
	case kind == reflect.Slice && from.Kind == types.Array, kind == reflect.Map && from.Kind == types.Map:
		return lists(t, column, zone)
	case kind == reflect.Struct && from.Kind == types.Struct:
		return structs(t, column, zone)
	case kind == reflect.String && from.Kind != types.Bool && !from.IsInteger() && !from.IsFloat():
		return texts(textform.NewEncoder(from, zone))
	}
	return nil
}

var integerFillers = map[reflect.Kind]func(engine.Column) filler{
	reflect.Int: integers[int], reflect.Int8: integers[int8], reflect.Int16: integers[int16],
	reflect.Int32: integers[int32], reflect.Int64: integers[int64],
	reflect.Uint: integers[uint], reflect.Uint8: integers[uint8], reflect.Uint16: integers[uint16],
	reflect.Uint32: integers[uint32], reflect.Uint64: integers[uint64],
}

func integers[I int | int8 | int16 | int32 | int64 | uint | uint8 | uint16 | uint32 | uint64](
	column engine.Column,
) filler {
	return each(func(v *vector.Vector, row int) (I, error) {
		number := v.Number(row)
		wide, isWhole := number.Floor(0)
		n := I(wide.Lo)
		if back := (types.Int128{Lo: uint64(n), Hi: -int64(vector.Count(n < 0))}); back != wide || !isWhole {
			return 0, sqlerr.New(sqlerr.NumericValueOutOfRange, "column %q has %s, which is out of range for %T",
				column.Name, number, n)
		}
		return n, nil
	})
}

// Time returns a date or a timestamp in UTC, and whether it is finite.
func Time(v *vector.Vector, row int) (instant time.Time, finite bool) {
	if v.Type.HasNanos() {
		micros, nanos := types.SplitNanos(v.Numeric(row))
		return time.UnixMicro(micros).Add(time.Duration(nanos)).UTC(), types.IsFiniteTimestamp(micros)
	}
	n := v.Ints()[row]
	if v.Type.Kind == types.Date {
		return time.Unix(n*(types.MicrosPerDay/types.MicrosPerSecond), 0).UTC(), types.IsFiniteDate(n)
	}
	return time.UnixMicro(n).UTC(), types.IsFiniteTimestamp(n)
}

func times(column engine.Column) filler {
	return each(func(v *vector.Vector, row int) (time.Time, error) {
		if instant, finite := Time(v, row); finite {
			return instant, nil
		}
		return time.Time{}, sqlerr.New(sqlerr.DatetimeFieldOverflow,
			"column %q has an infinity, which time.Time cannot hold", column.Name)
	})
}

// texts cuts strings from chunks that are only ever appended to. A string that is kept holds on to one small chunk.
func texts(encode textform.Encoder) filler {
	const chunkBytes = 4 << 10
	return func(v *vector.Vector, to places) error {
		var scratch, chunk []byte
		return each(func(v *vector.Vector, row int) (string, error) {
			if scratch = encode(scratch[:0], v, row); len(scratch) > cap(chunk) {
				chunk = make([]byte, 0, max(len(scratch), min(chunkBytes, len(scratch)*(v.Len-row))))
			}
			text := append(chunk, scratch...)
			chunk = text[len(text):]
			return types.Borrow(text), nil
		})(v, to)
	}
}
