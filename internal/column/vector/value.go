package vector

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Value returns a copy of one row. It is too slow for a loop over a batch.
func (v *Vector) Value(row int) types.Value {
	value := v.Borrow(row)
	if v.layout < types.Lists {
		value.Bytes = strings.Clone(value.Bytes)
	}
	return value
}

// Borrow is Value without the copy of a string, which is valid only as long as the vector's rows are.
func (v *Vector) Borrow(row int) types.Value {
	switch {
	case v.IsNull(row):
		return types.Null
	case v.layout == types.Numbers && v.Views()[row].Len() == 0:
		return types.Value{}
	case v.Type.IsFixedPoint() && v.layout != types.Numbers:
		return types.Value{Numeric: v.Numeric(row)}
	}
	switch v.layout {
	case types.Bools:
		return types.Value{Bool: v.Bools()[row]}
	case types.Ints:
		return types.Value{Int: v.Ints()[row]}
	case types.Floats:
		return types.Value{Float: v.Floats()[row]}
	case types.Intervals:
		return types.Value{Interval: v.Intervals()[row]}
	case types.Lists, types.Structs:
		return types.Value{Bytes: types.Borrow(v.Pack(nil, row))}
	default:
		flat, entry := v.Entry(row)
		return types.Value{Bytes: flat.Text(entry)}
	}
}

// SetValue sets one row of a flat vector.
func (v *Vector) SetValue(row int, value types.Value) {
	if value.Null {
		v.SetNull(row)
		return
	}
	if v.Valid != nil {
		v.Valid.Set(row)
	}
	switch {
	case v.Type.IsFixedPoint() && value.Bytes == "":
		v.SetNumeric(row, value.Numeric)
		return
	case v.Type.Kind == types.Numeric:
		v.SetNumber(row, value.Number(v.Type))
		return
	}
	switch v.layout {
	case types.Bools:
		v.Bools()[row] = value.Bool
	case types.Ints:
		v.Ints()[row] = value.Int
	case types.Floats:
		v.Floats()[row] = value.Float
	case types.Intervals:
		v.Intervals()[row] = value.Interval
	case types.Lists, types.Structs:
		v.unpack(row, value.Bytes)
	default:
		v.SetText(row, value.Bytes)
	}
}

// AppendValue adds one row to a flat vector.
func (v *Vector) AppendValue(value types.Value) {
	v.Extend(1)
	v.SetValue(v.Len-1, value)
}

// Fill makes v a constant vector of n rows.
func (v *Vector) Fill(value types.Value, n int) {
	v.Reset(1)
	v.Zero()
	v.SetValue(0, value)
	v.repeatFirst(n)
}

// repeatFirst makes n rows of a vector's one.
func (v *Vector) repeatFirst(n int) {
	if v.layout == types.Structs {
		for _, field := range v.ownChildren() {
			field.repeatFirst(n)
		}
	}
	v.lengthen(max(n-1, 0))
	bytes, width := v.raw(), layoutWidths[v.layout]
	for filled := width; filled < len(bytes); filled *= 2 {
		copy(bytes[filled:], bytes[:filled])
	}
	clear(v.Valid)
	v.Len, v.Const = n, true
}
