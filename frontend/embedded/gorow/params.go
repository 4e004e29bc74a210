package gorow

import (
	"database/sql/driver"
	"encoding/json"
	"math"
	"reflect"
	"time"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Params turns Go values into parameters. Each has the type that its literal would, so a
// string or a NULL takes the type that its place in the statement asks for.
func Params(args []any) (engine.Params, error) {
	params := engine.Params{Types: make([]types.Type, len(args)), Values: make([]types.Value, len(args))}
	for i, arg := range args {
		value, t, err := constantOf(reflect.ValueOf(arg), 0)
		if err != nil {
			return params, sqlerr.New(sqlerr.From(err).Code, "parameter $%d: %w", i+1, err)
		}
		// Functions such as substr take no bigint.
		if t.Kind == types.Int8 && types.Int4.Holds(value.Int) {
			t.Kind = types.Int4
		}
		params.Types[i], params.Values[i] = t, value
	}
	return params, nil
}

// maxDepth stops a value that leads back to itself.
const maxDepth = 16

var valuerType = reflect.TypeFor[driver.Valuer]()

func constantOf(v reflect.Value, depth int) (types.Value, types.Type, error) {
	switch {
	case !v.IsValid(), (v.Kind() == reflect.Pointer || v.Kind() == reflect.Interface) && v.IsNil():
		return types.Null, types.Type{}, nil
	case depth > maxDepth:
		return types.Null, types.Type{}, unsupportedArgument(v.Type())
	case v.Kind() == reflect.Interface:
		return constantOf(v.Elem(), depth+1)
	case v.Type().Implements(valuerType):
		value, err := v.Interface().(driver.Valuer).Value()
		if err != nil {
			return types.Null, types.Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "%w", err)
		}
		return constantOf(reflect.ValueOf(value), depth+1)
	case v.Kind() == reflect.Pointer:
		return constantOf(v.Elem(), depth+1)
	case v.Kind() == reflect.Slice && v.IsNil():
		return types.Null, types.Type{}, nil
	case v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8:
		return arrayOf(v, depth)
	}
	return scalarOf(v)
}

func scalarOf(v reflect.Value) (value types.Value, t types.Type, err error) {
	switch x := v.Interface().(type) {
	case time.Time:
		if micros := x.UnixMicro(); types.IsFiniteTimestamp(micros) && time.UnixMicro(micros).Unix() == x.Unix() {
			return types.Value{Int: micros}, types.Of(types.TimestampTZ), nil
		}
		return value, t, types.OutOfRange(types.Of(types.TimestampTZ))
	case time.Duration:
		return types.Value{Interval: types.IntervalValue{Micros: x.Microseconds()}}, types.Of(types.Interval), nil
	case json.RawMessage:
		return types.Value{Bytes: string(x)}, t, types.CheckText(string(x))
	case [16]byte:
		return types.Value{Bytes: string(x[:])}, types.Of(types.UUID), nil
	}
	switch {
	case v.Kind() == reflect.Bool:
		return types.Value{Bool: v.Bool()}, types.Of(types.Bool), nil
	case v.CanInt():
		return types.Value{Int: v.Int()}, types.Of(types.Int8), nil
	case v.CanUint() && v.Uint() <= math.MaxInt64:
		return types.Value{Int: int64(v.Uint())}, types.Of(types.Int8), nil
	case v.CanUint():
		return types.Value{Numeric: types.Int128{Lo: v.Uint()}}, types.Decimal(20, 0), nil
	case v.Kind() == reflect.Float32:
		return types.Value{Float: v.Float()}, types.Of(types.Float4), nil
	case v.Kind() == reflect.Float64:
		return types.Value{Float: v.Float()}, types.Of(types.Float8), nil
	case v.Kind() == reflect.String:
		return types.Value{Bytes: v.String()}, t, types.CheckText(v.String())
	case v.Kind() == reflect.Slice:
		return types.Value{Bytes: string(v.Bytes())}, types.Of(types.Bytea), nil
	}
	return value, t, unsupportedArgument(v.Type())
}

// arrayOf types an array by its elements. One that has only NULLs, or nothing, is a literal such as '{}'.
func arrayOf(slice reflect.Value, depth int) (types.Value, types.Type, error) {
	var element types.Type
	var encoded []byte
	for i := range slice.Len() {
		value, t, err := constantOf(slice.Index(i), depth+1)
		if t.Kind == types.Unknown {
			t.Kind = types.Text
		}
		switch {
		case err != nil:
			return value, t, err
		case value.Null:
		case t.Kind == types.Array:
			return value, t, unsupportedArgument(slice.Type())
		case element.Kind == types.Unknown:
			element = t
		case element != t:
			return value, t, mismatch("an array cannot hold both %v and %v", element, t)
		}
		encoded = types.AppendElement(encoded, t, value)
	}
	if element.Kind == types.Unknown {
		element = zeroType(slice.Type().Elem())
	}
	array := types.Value{Bytes: string(encoded)}
	if element.Kind == types.Unknown {
		return types.Value{Bytes: string(types.AppendText(nil, types.ArrayOf(types.Of(types.Text)), array, nil))},
			element, nil
	}
	return array, types.ArrayOf(element), nil
}

// zeroType returns the SQL type of every value of a Go type, or Unknown if only a value can tell.
func zeroType(of reflect.Type) (t types.Type) {
	switch {
	case of.Implements(valuerType), of.Kind() == reflect.Interface, of.Kind() == reflect.Slice:
	case of.Kind() == reflect.String:
		t.Kind = types.Text
	default:
		_, t, _ = scalarOf(reflect.Zero(of))
	}
	return t
}

func unsupportedArgument(t reflect.Type) error { return sqlerr.Unsupported("Go type %v", t) }
