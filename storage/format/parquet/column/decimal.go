package column

import (
	"math/big"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// maxDecimalBytes holds the most digits that a numeric can declare.
const maxDecimalBytes = 416

// decimalType declares no precision where the file's makes no sense.
func (l *Leaf) decimalType() types.Type {
	if l.Precision < 1 || l.Precision > types.MaxDeclared || l.Scale < 0 || l.Scale > l.Precision {
		return types.Decimal(0, int(l.Scale))
	}
	return types.Decimal(int(l.Precision), int(l.Scale))
}

// holdsNumbers reports whether a leaf has numerics as a stored table keeps those that fixed point cannot hold.
func (l *Leaf) holdsNumbers(to types.Type) bool {
	return to.Kind == types.Numeric && l.Physical == meta.ByteArray && l.Meaning == meta.Unannotated
}

// readDecimals reads those that lie in byte strings.
func (c *converter) readDecimals(out *vector.Vector, src *plain, at picks) error {
	if c.leaf.holdsNumbers(c.from) {
		out.ResetNumbers(out.Len)
		readStrings(out, src, at)
		out.TryFixedPoint()
		return nil
	}
	scale := int(c.leaf.Scale)
	if scale < 0 || scale > types.MaxDeclared {
		return sqlerr.Unsupported("a decimal with a scale of %d", scale)
	}
	for i, offset := range at.offsets {
		b := src.bytes(at.first + int(offset))
		x, fits := bigEndian(b)
		switch {
		case fits && scale == int(c.from.Scale) && (c.from.Precision > 0 || x.Fits(types.MaxPrecision)):
			out.SetNumeric(i, x)
		case c.from.Precision > 0 || len(b) > maxDecimalBytes:
			return types.OutOfRange(c.from)
		default:
			out.SetNumber(i, types.BigNumber(bigInteger(b), scale))
		}
	}
	if out.Layout() == types.Numbers {
		return nil
	}
	return c.finishDecimals(out)
}

// bigInteger reads a two's complement integer.
func bigInteger(b []byte) *big.Int {
	x := new(big.Int).SetBytes(b)
	if len(b) > 0 && int8(b[0]) < 0 {
		x.Sub(x, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(b))))
	}
	return x
}

// finishDecimals checks values in fixed point against their precision, on which kernels rely.
func (c *converter) finishDecimals(out *vector.Vector) error {
	if c.leaf.Meaning == meta.Decimal && int(c.leaf.Scale) != int(c.from.Scale) {
		return sqlerr.Unsupported("a decimal with a scale of %d", c.leaf.Scale)
	}
	digits := c.from.Digits()
	most := types.NarrowPow10(min(digits, types.NarrowPrecision)) - 1
	if out.Layout() == types.Ints && !c.from.Trimmed &&
		(digits > types.NarrowPrecision || within(out.Ints(), -most, most, 0)) {
		return nil
	}
	for row := range out.Len {
		n := out.Number(row)
		switch x, _ := n.Fixed(n.Scale()); {
		case c.trusted && x == c.leaf.NaN():
			out.SetNumber(row, types.NaN)
		case !x.Fits(digits):
			return types.OutOfRange(c.from)
		case c.from.Trimmed:
			out.SetNumber(row, n.Trimmed())
		}
	}
	return nil
}
