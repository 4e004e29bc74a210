package vector

import "github.com/stagecut/stagecut/internal/column/types"

// Numeric returns one row of a numeric vector of either width.
func (v *Vector) Numeric(row int) types.Int128 {
	if v.layout == types.Wides {
		return v.Wides()[row]
	}
	return types.Widen(v.Ints()[row])
}

// SetNumeric sets one row of a numeric vector, which becomes wide if x needs it.
func (v *Vector) SetNumeric(row int, x types.Int128) {
	if v.layout == types.Ints && x.IsNarrow() {
		v.Ints()[row] = int64(x.Lo)
		return
	}
	v.Widen()
	v.Wides()[row] = x
}

// Widen converts a numeric vector to the Wides layout in place.
func (v *Vector) Widen() {
	if v.layout == types.Wides {
		return
	}
	v.layout = types.Wides
	v.Reserve(v.Len)
	narrow, wide := v.Ints(), v.Wides()
	for row := v.Len - 1; row >= 0; row-- {
		wide[row] = types.Widen(narrow[row])
	}
}

// Value returns a copy of one row. It is too slow for a loop over a batch.
func (v *Vector) Value(row int) types.Value {
	switch {
	case v.IsNull(row):
		return types.Null
	case v.Type.Kind == types.Numeric:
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
	default:
		flat, entry := v.Entry(row)
		return types.Value{Bytes: string(flat.Bytes(entry))}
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
	if v.Type.Kind == types.Numeric {
		v.SetNumeric(row, value.Numeric)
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
	v.Extend(max(n-1, 0))
	bytes, width := v.raw(), layoutWidths[v.layout]
	for filled := width; filled < len(bytes); filled *= 2 {
		copy(bytes[filled:], bytes[:filled])
	}
	clear(v.Valid)
	v.Len, v.Const = n, true
}
