package iceberg

import (
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"math/big"
	"reflect"
	"time"

	"github.com/hamba/avro/v2"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// decode reads a value in the specification's binary form for single values. A column whose type was widened has
// the older type's in older files.
func decode(t types.Type, data []byte) (value types.Value, ok bool) {
	switch {
	case t.Kind == types.Numeric:
		x := new(big.Int).SetBytes(data)
		if len(data) > 0 && data[0] >= 0x80 {
			x.Sub(x, new(big.Int).Lsh(big.NewInt(1), uint(8*len(data))))
		}
		value, err := types.Parse(t, types.BigNumber(x, int(t.Scale)).String(), types.Locale{})
		return value, err == nil && len(data) > 0
	case t.Layout() == types.Bytes:
		return types.Value{Bytes: string(data)}, true
	case t.Kind == types.Bool && len(data) == 1:
		return types.Value{Bool: data[0] != 0}, true
	case t.IsNested() || len(data) != 4 && len(data) != 8:
		return value, false
	}
	x := int64(int32(binary.LittleEndian.Uint32(data)))
	if len(data) == 8 {
		x = int64(binary.LittleEndian.Uint64(data))
	}
	switch isNarrow := len(data) == 4; {
	case t.IsFloat() && isNarrow:
		return types.Value{Float: float64(math.Float32frombits(uint32(x)))}, true
	case t.IsFloat():
		return types.Value{Float: math.Float64frombits(uint64(x))}, true
	case isTimestamp(t) && isNarrow:
		micros, ok := types.DateToTimestamp(x)
		return atMicros(t, micros, 0), ok
	case t.HasNanos():
		return types.Value{Numeric: types.Widen(x)}, true
	}
	return types.Value{Int: x}, true
}

func isTimestamp(t types.Type) bool {
	return t.InMicros().Kind == types.Timestamp || t.InMicros().Kind == types.TimestampTZ
}

func atMicros(t types.Type, micros, nanos int64) types.Value {
	if t.HasNanos() {
		return types.Value{Numeric: types.JoinNanos(micros, nanos)}
	}
	return types.Value{Int: micros}
}

// hashed returns the bytes by which a value is put in a bucket, or false if they are not known here.
func hashed(t types.Type, value types.Value) ([]byte, bool) {
	switch {
	case t.IsInteger() || t.Kind == types.Date || t.Kind == types.Time || isTimestamp(t) && !t.HasNanos():
		return binary.LittleEndian.AppendUint64(nil, uint64(value.Int)), true
	case t.Kind == types.Text || t.Kind == types.Bytea || t.Kind == types.UUID:
		return []byte(value.Bytes), true
	}
	return nil, false
}

// encode gives the binary form of a value that Avro has decoded, or nil for NULL.
func encode(value any, schema avro.Schema) ([]byte, error) {
	if union, ok := schema.(*avro.UnionSchema); ok {
		_, at := union.Indices()
		schema = union.Types()[at]
	}
	var logical avro.LogicalSchema
	if annotated, ok := schema.(avro.LogicalTypeSchema); ok {
		logical = annotated.Logical()
	}
	isNarrow := schema.Type() == avro.Int
	whole := func(x int64) ([]byte, error) {
		return binary.LittleEndian.AppendUint64(nil, uint64(x))[:8-4*vector.Count(isNarrow)], nil
	}
	switch v := value.(type) {
	case nil:
		return nil, nil
	case map[string]any: // A union's value stands under its type's name.
		for _, inner := range v {
			return encode(inner, schema)
		}
		return nil, nil
	case bool:
		return []byte{byte(vector.Count(v))}, nil
	case int:
		return whole(int64(v))
	case int64:
		return whole(v)
	case time.Duration:
		return whole(v.Microseconds())
	case time.Time:
		if isNarrow {
			return whole(v.Unix() / (24 * 60 * 60))
		}
		return whole(v.UnixMicro())
	case float32, float64:
		return binary.Append(nil, binary.LittleEndian, v)
	case *big.Rat:
		return encodeDecimal(v, logical)
	case string:
		return append([]byte{}, v...), nil
	case []byte:
		return append([]byte{}, v...), nil
	}
	return encodeFixed(reflect.ValueOf(value))
}

func encodeDecimal(x *big.Rat, logical avro.LogicalSchema) ([]byte, error) {
	const width = 17
	decimal, ok := logical.(*avro.DecimalLogicalSchema)
	if !ok {
		return nil, errors.New("a partition's value is a decimal without a scale")
	}
	unscaled := new(big.Int).Mul(x.Num(), types.BigPow10(decimal.Scale()))
	unscaled.Quo(unscaled, x.Denom())
	return unscaled.Mod(unscaled, new(big.Int).Lsh(big.NewInt(1), 8*width)).FillBytes(make([]byte, width)), nil
}

// encodeFixed takes an array of bytes, of any length.
func encodeFixed(value reflect.Value) ([]byte, error) {
	if value.Kind() != reflect.Array || value.Type().Elem().Kind() != reflect.Uint8 {
		return nil, fmt.Errorf("a partition's value is a %s", value.Type())
	}
	data := make([]byte, value.Len())
	reflect.Copy(reflect.ValueOf(data), value)
	return data, nil
}
