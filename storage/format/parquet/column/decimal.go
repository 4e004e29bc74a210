package column

import (
	"math/big"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// decimalType declares no precision where numeric has too few digits. A value that needs them is then an error.
func (l *Leaf) decimalType() types.Type {
	if l.zerosDropped > 0 {
		return types.Type{Kind: types.Numeric, Scale: uint8(int(l.Scale) - l.zerosDropped), Trimmed: true}
	}
	scale := min(max(int(l.Scale), 0), types.MaxPrecision)
	if l.Precision < 1 || l.Precision > types.MaxPrecision || scale != int(l.Scale) || l.Scale > l.Precision {
		return types.Decimal(0, scale)
	}
	return types.Decimal(int(l.Precision), scale)
}

// Limits on the decimals whose scale is lowered, at about twice those of Arrow's widest.
const (
	maxDecimalBytes = 64
	maxDecimalScale = 150
)

// chooseScale shares numeric's digits out between the two sides of the point, for a decimal that
// declares more, such as DECIMAL(76,38). The bounds only guide it: each value is checked when it is read.
func (l *Leaf) chooseScale(footer *meta.Footer) {
	if l.Meaning != meta.Decimal || l.Physical < meta.ByteArray ||
		l.Precision <= types.MaxPrecision || l.Scale <= 0 || l.Scale > maxDecimalScale {
		return
	}
	declared := int(l.Scale)
	whole, fraction := 0, types.WideScale
	for _, group := range footer.Groups {
		chunk := &group.Chunks[l.Index]
		for _, bound := range [][]byte{chunk.Min, chunk.Max} {
			if x := bigInteger(bound); x != nil && x.Sign() != 0 {
				digits := x.Abs(x).String()
				zeros := len(digits) - len(strings.TrimRight(digits, "0"))
				whole, fraction = max(whole, len(digits)-declared), max(fraction, declared-zeros)
			}
		}
	}
	l.zerosDropped = declared - max(min(declared, fraction, types.MaxPrecision-whole), 0)
}

// bigInteger reads a two's complement integer, or returns nil if it is too long.
func bigInteger(b []byte) *big.Int {
	if len(b) > maxDecimalBytes {
		return nil
	}
	x := new(big.Int).SetBytes(b)
	if len(b) > 0 && int8(b[0]) < 0 {
		x.Sub(x, new(big.Int).Lsh(big.NewInt(1), 8*uint(len(b))))
	}
	return x
}

// readShortened reads decimals without the zeros at their ends for which numeric has no room.
func (c *converter) readShortened(out *vector.Vector, src *plain, at picks) error {
	for i, offset := range at.offsets {
		long := bigInteger(src.bytes(at.first + int(offset)))
		if long == nil {
			return types.OutOfRange(c.from)
		}
		x, err := types.DropZeros(long, c.leaf.zerosDropped, c.from)
		if err != nil {
			return err
		}
		out.SetNumeric(i, x)
	}
	return nil
}
