package types

import (
	"math"
	"math/big"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// WideScale is the scale at which another program's decimals are read if they declare more digits than
// numeric has, and more than these after the point. It leaves room for sums.
const WideScale = 20

// DropZeros returns x without its last n digits, as a value of a numeric type. It fails if that would change it.
func DropZeros(x *big.Int, n int, t Type) (Int128, error) {
	quotient, rest := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil), new(big.Int)
	if quotient.QuoRem(x, quotient, rest); rest.Sign() != 0 {
		return Int128{}, sqlerr.New(sqlerr.NumericValueOutOfRange,
			"a decimal has more than %d digits after the point, and cannot be read exactly", t.Scale).
			WithDetail("Its type declares more than the %d digits that numeric holds.", MaxPrecision)
	}
	low := rest.And(quotient, new(big.Int).SetUint64(math.MaxUint64)).Uint64()
	high := quotient.Rsh(quotient, 64)
	value := Int128{Lo: low, Hi: high.Int64()}
	if !high.IsInt64() || !value.Fits(t.Digits()) {
		return Int128{}, OutOfRange(t)
	}
	return value, nil
}
