package scalar

import (
	"fmt"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Spark chooses the scale of a product or a quotient from its operands' types, and rounding that again to
// ours would sometimes change the last digit. So the decimal point of an operand is moved until Spark's
// one rounding falls on the right digit, and is then moved back. Neither move loses anything.

// Decimal is an exact number with its scale.
type Decimal struct {
	SQL   string
	Scale int
}

func (c call) decimal(i int) Decimal { return Decimal{c.args[i], int(c.Args[i].Scale)} }

// Wide gives a decimal all 38 digits.
func (d Decimal) Wide() string { return fmt.Sprintf("CAST(%s AS decimal(38,%d))", d.SQL, d.Scale) }

// shifted multiplies by a power of ten, and takes as much off the scale.
func shifted(value string, power int) string {
	switch {
	case power > 0:
		return fmt.Sprintf("(%s * 1E%dBD)", value, power)
	case power < 0:
		return "(" + value + " * 0." + strings.Repeat("0", -power-1) + "1BD)"
	}
	return value
}

// product rounds once, since Spark cuts a product's scale to 38.
func product(x, y Decimal, scale int) string {
	if x.Scale+y.Scale == scale {
		return "(" + x.SQL + " * " + y.SQL + ")"
	}
	shift := types.MaxPrecision - scale
	return shifted("("+shifted(x.SQL, -shift)+" * "+y.SQL+")", shift)
}

// quotientScale is the scale that Spark gives a quotient of two decimals of 38 digits.
func quotientScale(dividend, divisor int) int {
	return types.MaxPrecision - 1 - min(types.MaxPrecision, types.MaxPrecision-dividend+divisor)/2
}

// Quotient divides, and rounds half away from zero at a scale.
func (w *Writer) Quotient(x, y Decimal, scale int) string {
	for shift := -types.MaxPrecision; shift <= types.MaxPrecision; shift++ {
		ofX, ofY := max(shift, 0), max(-shift, 0)
		if max(x.Scale+ofX, y.Scale+ofY) <= types.MaxPrecision &&
			quotientScale(x.Scale+ofX, y.Scale+ofY) == scale+shift {
			return shifted("("+shifted(x.Wide(), -ofX)+" / "+shifted(y.Wide(), -ofY)+")", shift)
		}
	}
	return w.Refuse("division of numerics with scales %d and %d", x.Scale, y.Scale)
}

// truncated drops the digits after a number of places, which may be negative.
func truncated(x Decimal, places int) string {
	if places >= x.Scale {
		return x.SQL
	}
	return Fill("($1 - $1 % "+shifted("1BD", -places)+")", x.SQL)
}

// toPlaces is round or trunc.
func toPlaces(c call) string {
	var places int64
	if len(c.args) > 1 {
		value, known := c.constant(1)
		if places = value.Int; !known || max(places, -places) >= types.MaxPrecision {
			return ""
		}
	}
	x := c.decimal(0)
	if c.Name == "trunc" {
		return c.As(truncated(x, int(places)), c.Result)
	}
	if places < 0 {
		return c.As(shifted(Decimal{shifted(x.Wide(), int(places)), 0}.Wide(), int(-places)), c.Result)
	}
	// A cast rounds half away from zero.
	return c.As(Decimal{x.SQL, min(int(places), x.Scale)}.Wide(), c.Result)
}
