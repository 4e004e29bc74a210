package vector

import "github.com/stagecut/stagecut/internal/column/types"

// A numeric vector starts in the Ints layout, and leaves it only when a value makes it:
//
//	Ints ──more than 64 bits──▶ Wides ──another scale, more than 38 digits, NaN or infinity──▶ Numbers

// Numeric returns one row of a vector in the Ints or the Wides layout.
func (v *Vector) Numeric(row int) types.Int128 {
	switch v.layout {
	case types.Ints:
		return types.Widen(v.Ints()[row])
	case types.Wides:
		return v.Wides()[row]
	}
	panic("vector: the rows are not in fixed point")
}

// Number returns one row of an integer vector, or of a numeric one in any layout.
func (v *Vector) Number(row int) types.Number {
	if v.layout != types.Numbers {
		return types.NumberOf(v.Numeric(row), int(v.Type.Scale))
	}
	view := &v.Views()[row]
	if view.Len() == types.ShortNumberBytes {
		return types.ShortNumber(uint32(view.Head>>32), view.Tail)
	}
	return types.DecodeNumber(v.Deref(view))
}

// SetNumeric sets one row to a value at the type's scale.
func (v *Vector) SetNumeric(row int, x types.Int128) {
	switch {
	case v.layout == types.Ints && x.IsNarrow():
		v.Ints()[row] = int64(x.Lo)
	case v.layout == types.Numbers:
		v.SetNumber(row, types.NumberOf(x, int(v.Type.Scale)))
	default:
		v.Widen()
		v.Wides()[row] = x
	}
}

// SetNumber sets one row to any numeric.
func (v *Vector) SetNumber(row int, n types.Number) {
	if v.layout != types.Numbers {
		if x, ok := n.Fixed(int(v.Type.Scale)); ok {
			v.SetNumeric(row, x)
			return
		}
		v.LeaveFixedPoint()
	}
	if head, tail, ok := n.Short(); ok {
		v.Views()[row] = ShortView(head, tail)
		return
	}
	var space [32]byte
	v.SetBytes(row, n.Encode(space[:0]))
}

// NumberView returns a fixed-point value as the Numbers layout holds it.
func NumberView(x int64, scale uint8) View {
	head, _ := types.ShortHead(types.Widen(x), scale)
	return ShortView(head, uint64(x))
}

// ShortView returns the view of a numeric's short encoding.
func ShortView(head uint32, tail uint64) View {
	return View{types.ShortNumberBytes | uint64(head)<<32, tail}
}

// Narrow returns one row of a numeric vector, and whether it is narrow.
func (v *Vector) Narrow(row int) (_ types.Narrow, ok bool) {
	if v.layout == types.Numbers {
		return v.Views()[row].narrow()
	}
	if v.layout == types.Ints {
		return types.Narrow{Digits: v.Ints()[row], Form: v.Type.Scale}, true
	}
	x := v.Wides()[row]
	return types.Narrow{Digits: int64(x.Lo), Form: v.Type.Scale}, x.IsNarrow()
}

func (w View) narrow() (n types.Narrow, ok bool) {
	n = types.Narrow{Digits: int64(w.Tail), Form: uint8(w.Head >> 32)}
	return n, w == NumberView(n.Digits, n.Form)
}

// Narrows returns a numeric vector's values in scratch, and whether all of them are narrow. A NULL need not be.
func (v *Vector) Narrows(scratch []types.Narrow) (_ []types.Narrow, ok bool) {
	values := Resize(scratch, v.Len)
	switch v.layout {
	case types.Ints:
		for row, x := range v.Ints() {
			values[row] = types.Narrow{Digits: x, Form: v.Type.Scale}
		}
	case types.Numbers:
		for row, view := range v.Views() {
			if values[row], ok = view.narrow(); !ok && !v.IsNull(row) {
				return values, false
			}
		}
	default:
		return values, false
	}
	return values, true
}

// Widen converts a vector in the Ints layout to Wides in place.
func (v *Vector) Widen() {
	if v.layout != types.Ints {
		return
	}
	v.layout = types.Wides
	v.Reserve(v.Len)
	narrow, wide := v.Ints(), v.Wides()
	for row := v.Len - 1; row >= 0; row-- {
		wide[row] = types.Widen(narrow[row])
	}
}

// LeaveFixedPoint converts a numeric vector to the Numbers layout in place.
func (v *Vector) LeaveFixedPoint() {
	if v.layout == types.Numbers {
		return
	}
	if v.layout == types.Ints {
		v.layout = types.Numbers
		v.Reserve(v.Len)
		narrow, views := v.Ints(), v.Views()
		for row := v.Len - 1; row >= 0; row-- {
			views[row] = NumberView(narrow[row], v.Type.Scale)
		}
		return
	}
	v.layout = types.Numbers
	for row, x := range v.Wides() {
		v.SetNumber(row, types.NumberOf(x, int(v.Type.Scale)))
	}
}

// TryFixedPoint converts a vector in the Numbers layout to Ints in place, if all of its values allow it.
func (v *Vector) TryFixedPoint() {
	for row, view := range v.Views() {
		if view == NumberView(int64(view.Tail), v.Type.Scale) || v.IsNull(row) {
			continue
		}
		if x, ok := v.Number(row).Fixed(int(v.Type.Scale)); !ok || !x.IsNarrow() {
			return
		}
	}
	ints := v.Ints()
	for row, view := range v.Views() {
		ints[row] = int64(view.Tail)
	}
	v.layout = types.Ints
}

// makeRoomFor moves v to a layout that can hold the values of src.
func (v *Vector) makeRoomFor(src *Vector) {
	switch src.layout {
	case types.Wides:
		v.Widen()
	case types.Numbers:
		v.LeaveFixedPoint()
	}
}

// AsDecimals returns a flat numeric vector as [types.Type.ToDecimal] has it: v itself, or else scratch.
func (v *Vector) AsDecimals(scratch *Vector) (*Vector, error) {
	if v.layout != types.Numbers {
		return v, nil
	}
	scratch.Type = v.Type
	scratch.Reset(v.Len)
	scratch.Zero()
	scratch.AddNulls(v)
	for row := range v.Len {
		if v.IsNull(row) {
			continue
		}
		n, err := v.Type.ToDecimal(v.Number(row))
		if err != nil {
			return nil, err
		}
		scratch.SetNumber(row, n)
	}
	return scratch, nil
}
