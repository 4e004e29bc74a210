package simplify

import (
	"math"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
)

// A cast that only multiplies the stored number moves from the column to the constant,
// where it costs nothing and lets a scan use the column's statistics:
//
//	day::timestamp < '2001-02-03 12:00'   becomes   day <= '2001-02-03'

// castArg returns the operand of a cast, or nil.
func castArg(e expr.Expr) expr.Expr {
	if call, ok := e.(*expr.Call); ok && call.Func.Notation == function.CastNotation && len(call.Args) == 1 {
		return call.Args[0]
	}
	return nil
}

// withoutRelabeling removes a cast that changes neither a value nor how it is held.
func withoutRelabeling(e expr.Expr) expr.Expr {
	arg := castArg(e)
	if arg == nil {
		return e
	}
	from, to := arg.Type(), e.Type()
	if from.IsInteger() && to.IsInteger() && from.Kind <= to.Kind ||
		from.IsString() && to == types.Of(types.Text) ||
		from.Kind == types.Numeric && widens(from, to) && from.Scale == to.Scale {
		return withoutRelabeling(arg)
	}
	return e
}

// widens reports whether to is a numeric that holds every value of an integer or numeric type.
func widens(from, to types.Type) bool {
	if to.Kind != types.Numeric || to.Scale < from.Scale || to.Wide.Precision > 0 {
		return false
	}
	whole := int(to.Precision) - int(to.Scale)
	switch from.Kind {
	case types.Int2, types.Int4, types.Int8:
		return to.Precision == 0 || whole >= [...]int{5, 10, 19}[from.Kind-types.Int2]
	case types.Numeric:
		return to.Precision == 0 || from.Precision > 0 && whole >= int(from.Precision)-int(from.Scale)
	}
	return false
}

// scaling returns the operand of a cast and the factor by which it multiplies the stored number.
// The factor is 0 if e is anything else.
func (s Simplifier) scaling(e expr.Expr) (arg expr.Expr, factor int64) {
	if arg = castArg(e); arg == nil {
		return nil, 0
	}
	from, to := arg.Type(), e.Type()
	switch {
	case from.Kind == types.Date &&
		(to.Kind == types.Timestamp || to.Kind == types.TimestampTZ && s.Env.Zone == time.UTC):
		return arg, types.MicrosPerDay
	case widens(from, to) && to.Scale-from.Scale <= types.NarrowPrecision:
		return arg, int64(math.Pow10(int(to.Scale - from.Scale)))
	}
	return nil, 0
}

// divide takes a value of a cast's result back to its operand's type, rounding down.
func divide(v types.Value, of types.Type, factor int64, to types.Type) (quotient types.Value, exact, ok bool) {
	n := v.Int
	if of.Kind == types.Numeric {
		n = int64(v.Numeric.Lo)
	}
	// The extreme numbers stand for infinities.
	if v.Bytes != "" || !v.Numeric.IsNarrow() || n == math.MaxInt64 || n <= -math.MaxInt64 {
		return v, false, false
	}
	q, remainder := n/factor, n%factor
	if remainder < 0 {
		q--
	}
	if to.Kind == types.Numeric {
		return types.Value{Null: v.Null, Numeric: types.Widen(q)}, remainder == 0, true
	}
	return types.Value{Null: v.Null, Int: q}, remainder == 0, true
}

// unwrapComparison returns nil unless it can remove a cast from left.
func (s Simplifier) unwrapComparison(op expr.Op, left expr.Expr, right *expr.Constant) *expr.Compare {
	if arg := withoutRelabeling(left); arg != left {
		return &expr.Compare{Op: op, Left: arg, Right: right}
	}
	arg, factor := s.scaling(left)
	if factor == 0 {
		return nil
	}
	of := arg.Type()
	value, exact, ok := divide(right.Value, right.Of, factor, of)
	switch {
	case !ok:
		return nil
	case exact:
	case of.Kind == types.Numeric && of.Precision == 0: // Its values may have further digits.
		return nil
	case op == expr.Lt || op == expr.Le:
		op = expr.Le
	case op == expr.Gt || op == expr.Ge:
		op = expr.Gt
	default:
		return nil
	}
	// The constant need not fit the operand's declared width.
	if of.Precision = 0; of.IsInteger() {
		of = types.Of(types.Int8)
	}
	return &expr.Compare{Op: op, Left: arg, Right: &expr.Constant{Value: value, Of: of}}
}

// unwrapList returns nil unless it can remove a cast from the expression that is tested.
func (s Simplifier) unwrapList(in *expr.In) *expr.In {
	if arg := withoutRelabeling(in.Arg); arg != in.Arg {
		return &expr.In{Arg: arg, Values: in.Values}
	}
	arg, factor := s.scaling(in.Arg)
	if factor == 0 {
		return nil
	}
	values := make([]types.Value, len(in.Values))
	for i, v := range in.Values {
		value, exact, ok := divide(v, in.Arg.Type(), factor, arg.Type())
		if !ok || !exact {
			return nil
		}
		values[i] = value
	}
	return &expr.In{Arg: arg, Values: values}
}
