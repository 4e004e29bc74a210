package column

import (
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
	"github.com/stagecut/stagecut/storage/prune"
)

// floatDigits is how many decimal digits always survive in a float64.
const floatDigits = 15

// widen converts numbers or dates to the wider type that another file gave their column. It changes no value.
func widen(out, src *vector.Vector) error {
	out.Reset(src.Len)
	for i := range src.Len {
		ok := true
		switch {
		case out.Type.HasNanos():
			micros := src.Ints()[i]
			if src.Type.Kind == types.Date {
				micros, ok = types.DateToTimestamp(micros)
			}
			out.SetNumeric(i, types.JoinNanos(micros, 0))
		case out.Type.Kind == types.Timestamp:
			out.Ints()[i], ok = types.DateToTimestamp(src.Ints()[i])
		case out.Type.Kind == types.Numeric:
			n, err := out.Type.Fit(src.Number(i))
			ok = err == nil
			out.SetNumber(i, n)
		default:
			n := src.Number(i)
			if out.Floats()[i] = n.Float(); n.WholeDigits()+n.Scale() > floatDigits &&
				!printsAlike(n, out.Floats()[i]) {
				return sqlerr.New(sqlerr.NumericValueOutOfRange,
					"%s has no exact value in double precision, the type that another file gives the column",
					n.Trimmed()).WithHint("Read the files of each type separately, and cast the column.")
			}
		}
		if !ok {
			return types.OutOfRange(out.Type)
		}
	}
	return nil
}

// printsAlike reports whether a float has all the digits of a numeric. No two numerics pass for the same float.
func printsAlike(n types.Number, f float64) bool {
	return n.Trimmed().String() == strconv.FormatFloat(f, 'f', -1, 64)
}

// MayNotFit reports whether some of a field's values could be refused as floats of a type.
func (f *Field) MayNotFit(footer *meta.Footer, to types.Type) bool {
	leaf := f.Values()
	if leaf == nil || !to.IsFloat() && to.Element().Kind != types.Float8 {
		return false
	}
	stored := leaf.sqlType()
	if stored.IsFloat() || wholeDigits(stored)+int(stored.Scale) <= floatDigits {
		return false
	}
	fits := func(v types.Value) bool { return types.Widen(v.Int).Fits(floatDigits) && v.Numeric.Fits(floatDigits) }
	bounds, _ := leaf.Bounds(footer, stored)
	return slices.ContainsFunc(bounds, func(b prune.Bounds) bool { return !b.HasRange || !fits(b.Min) || !fits(b.Max) })
}

// Widen returns the type of a column that two files give different types, if there is one.
func Widen(a, b types.Type) (types.Type, bool) {
	if a.Kind > b.Kind {
		a, b = b, a
	}
	switch {
	case a == b, a.Kind == types.Unknown, a.IsInteger() && b.IsInteger(), a.InNanos() == b,
		a.Kind == types.Date && b.InMicros().Kind == types.Timestamp:
		return b, true
	case a.IsNested() && a.Kind == b.Kind:
		return function.MergeNested(a, b, Widen)
	case a.IsNumber() && b.IsNumber() && (a.IsFloat() || b.IsFloat()):
		return types.Of(types.Float8), true
	case a.IsNumber() && b.Kind == types.Numeric:
		scale := int(max(a.Scale, b.Scale))
		if digits := max(wholeDigits(a), wholeDigits(b)) + scale; digits <= types.MaxPrecision && a.Wide == b.Wide {
			return types.Decimal(digits, scale), true
		}
		return types.Decimal(0, scale), true
	}
	return a, a.Kind == types.Text && b.Kind == types.JSON
}

// wholeDigits returns how many digits an exact number can have before the point.
func wholeDigits(t types.Type) int {
	if t.IsInteger() {
		return [...]int{types.Int2: 5, types.Int4: 10, types.Int8: 19}[t.Kind]
	}
	return t.Digits() - int(t.Scale)
}
