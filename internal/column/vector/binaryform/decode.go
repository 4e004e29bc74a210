package binaryform

import (
	"math"
	"net/netip"
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Decoder reads values. The zero value is ready, and serves one goroutine.
type Decoder struct {
	scratch, array []byte
}

// Value reads a value that is not NULL. Its Bytes last only as long as data, and until the next call.
func (d *Decoder) Value(t types.Type, data []byte) (v types.Value, err error) {
	if t.Kind == types.Enum {
		return types.Parse(t, types.Borrow(data), types.Locale{})
	}
	if (t.Layout() < types.Bytes || t.Kind == types.UUID || t.IsReg()) && t.Kind != types.Numeric &&
		len(data) != int(t.WireLength()) {
		return v, malformed(t)
	}
	if t.ShowsAsJSON() {
		return types.Parse(t, types.Borrow(data), types.Locale{})
	}
	switch t.Kind {
	case types.Struct:
		return v, sqlerr.Unsupported("a record in binary form")
	case types.TimestampNanos, types.TimestampTZNanos:
		micros, err := readInt(t.InMicros(), data)
		return types.Value{Numeric: types.JoinNanos(micros, 0)}, err
	case types.Bool:
		v.Bool = data[0] != 0
	case types.Float4:
		v.Float = float64(math.Float32frombits(order.Uint32(data)))
	case types.Float8:
		v.Float = math.Float64frombits(order.Uint64(data))
	case types.Numeric:
		if d.scratch, err = numericText(d.scratch[:0], data); err == nil {
			v, err = types.Parse(t, types.Borrow(d.scratch), types.Locale{})
		}
	case types.Interval:
		v.Interval = types.IntervalValue{Micros: int64(order.Uint64(data)), Days: int32(order.Uint32(data[8:])),
			Months: int32(order.Uint32(data[12:]))}
	case types.Bytea, types.UUID:
		v.Bytes = types.Borrow(data)
	case types.Inet, types.Cidr:
		v.Bytes, err = d.network(t, data)
	case types.Array:
		return d.arrayValue(t, data)
	default:
		if t.Layout() == types.Ints {
			v.Int, err = readInt(t, data)
		} else {
			v.Bytes, err = d.text(t, data)
		}
	}
	if err == nil && t.Rounded > 0 {
		return t.RoundValue(v)
	}
	return v, err
}

// network reads a family, the bits of the mask, a flag that tells nothing, and an address after its length.
func (d *Decoder) network(t types.Type, data []byte) (string, error) {
	const header = 4
	if len(data) < header || int(data[3]) != len(data)-header {
		return "", malformed(t)
	}
	address, _ := netip.AddrFromSlice(data[header:])
	p := netip.PrefixFrom(address, int(data[1]))
	if !p.IsValid() || data[0] != ipv4Family+byte(vector.Count(address.Is6())) ||
		t.Kind == types.Cidr && p != p.Masked() {
		return "", malformed(t)
	}
	d.scratch = types.AppendNetwork(d.scratch[:0], p)
	return types.Borrow(d.scratch), nil
}

// text reads the types whose binary form is their text, or nearly.
func (d *Decoder) text(t types.Type, data []byte) (_ string, err error) {
	switch {
	case t.IsReg():
		data = strconv.AppendUint(nil, uint64(order.Uint32(data)), 10)
	case t.Kind == types.QuotedChar && len(data) == 1:
		return types.QuotedCharOf(data[0]), nil
	case t.Kind == types.JSONB, t.Kind == types.JSONPath:
		if len(data) == 0 || data[0] != jsonbVersion {
			return "", invalid("unsupported jsonb version number")
		}
		data = data[1:]
	}
	if t.Kind != types.JSON && t.Kind != types.JSONB {
		v, err := types.Parse(t, types.Borrow(data), types.Locale{})
		return v.Bytes, err
	}
	if err = types.CheckText(types.Borrow(data)); err == nil {
		d.scratch, err = types.ParseBytes(d.scratch[:0], t, types.Borrow(data), types.Locale{})
	}
	return types.Borrow(d.scratch), err
}

func readInt(t types.Type, data []byte) (x int64, err error) {
	valid := true
	switch t.Kind {
	case types.Int2:
		x = int64(int16(order.Uint16(data)))
	case types.Int4:
		x = int64(int32(order.Uint32(data)))
	case types.Int8:
		x = int64(order.Uint64(data))
	case types.Time:
		x = int64(order.Uint64(data))
		valid = x >= 0 && x <= types.MicrosPerDay
	case types.TimeTZ:
		clock, offset := int64(order.Uint64(data)), -int64(int32(order.Uint32(data[8:])))*types.MicrosPerSecond
		if valid = clock >= 0 && clock <= types.MicrosPerDay; valid {
			return types.NewTimeTZ(clock, offset)
		}
	case types.Date:
		if x = int64(int32(order.Uint32(data))); x == math.MinInt32 || x == math.MaxInt32 {
			return max(x, -types.InfiniteDate), nil
		}
		x += epochDays
		valid = types.IsFiniteDate(x)
	case types.Timestamp, types.TimestampTZ:
		if x = int64(order.Uint64(data)); x == math.MinInt64 || x == math.MaxInt64 {
			return max(x, -types.InfiniteTimestamp), nil
		}
		x += epochMicros // A sum that wraps is far below the range.
		valid = types.IsFiniteTimestamp(x)
	case types.OID:
		x = int64(order.Uint32(data))
	}
	if !valid {
		return 0, types.OutOfRange(t)
	}
	return x, nil
}

func (d *Decoder) arrayValue(t types.Type, data []byte) (types.Value, error) {
	element := t.Element()
	d.array = d.array[:0]
	err := eachElement(t, data, func(dimensions, firsts []int) {
		if !t.Vector {
			d.array = types.AppendShape(d.array, types.ShapeOf(dimensions, firsts...))
		}
	},
		func(field []byte) (err error) {
			v := types.Null
			if field != nil {
				v, err = d.Value(element, field)
			}
			d.array = types.AppendElement(d.array, element, v)
			return err
		})
	return types.Value{Bytes: types.Borrow(d.array)}, err
}

// eachElement shows an array's dimensions to begin, and then visits the binary form of each element, which is nil for
// NULL.
func eachElement(t types.Type, data []byte, begin func(lengths, firsts []int), visit func([]byte) error) (err error) {
	defer sqlerr.Catch(&err)
	element, short := t.Element(), false
	next := func() int {
		if short = short || len(data) < 4; short {
			return 0
		}
		field := int32(order.Uint32(data))
		data = data[4:]
		return int(field)
	}
	dimensions, flags, oid := next(), next(), uint32(next())
	var lengths, firsts []int
	length := min(dimensions, 1)
	for i := 0; i < dimensions && !short; i++ {
		lengths = append(lengths, next())
		length, firsts = min(length*lengths[i], len(data)), append(firsts, next())
		short = short || lengths[i] < 0
	}
	switch {
	case short || dimensions < 0 || flags&^1 != 0 || length < 0 || length > len(data)/4,
		t.Vector && length > 0 && !slices.Equal(firsts, []int{0}):
		return malformed(t)
	case oid != element.OID():
		return sqlerr.New(sqlerr.DatatypeMismatch, "binary data has array element type %d instead of expected %d (%s)",
			oid, element.OID(), element.Name())
	}
	begin(lengths, firsts)
	for range length {
		var field []byte
		switch size := next(); {
		case short || size < -1 || size > len(data):
			return malformed(t)
		case size >= 0:
			field, data = data[:size], data[size:]
		}
		if err := visit(field); err != nil {
			return err
		}
	}
	if len(data) > 0 {
		return malformed(t)
	}
	return nil
}

func invalid(message string) error {
	return sqlerr.New(sqlerr.InvalidBinaryRepresentation, "%s", message)
}

func malformed(t types.Type) error {
	return invalid("incorrect binary data format for type " + t.Name())
}
