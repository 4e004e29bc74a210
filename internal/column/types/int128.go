package types

import "math/bits"

// Product returns x * y exactly.
func Product(x, y int64) Int128 {
	hi, lo := bits.Mul64(uint64(x), uint64(y))
	return Int128{Lo: lo, Hi: int64(hi) - (x>>63)&y - (y>>63)&x}
}

// Sub returns x - y, wrapping on overflow.
func (x Int128) Sub(y Int128) Int128 {
	lo, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	hi, _ := bits.Sub64(uint64(x.Hi), uint64(y.Hi), borrow)
	return Int128{Lo: lo, Hi: int64(hi)}
}

// Mul returns x * y, wrapping on overflow.
func (x Int128) Mul(y Int128) Int128 {
	hi, lo := bits.Mul64(x.Lo, y.Lo)
	return Int128{Lo: lo, Hi: int64(hi) + x.Hi*int64(y.Lo) + y.Hi*int64(x.Lo)}
}

// Neg returns -x.
func (x Int128) Neg() Int128 { return Int128{}.Sub(x) }

// Abs returns the magnitude of x.
func (x Int128) Abs() Int128 { return x.negateIf(x.Hi < 0) }

func (x Int128) negateIf(negate bool) Int128 {
	if negate {
		return x.Neg()
	}
	return x
}

// IsZero reports whether x is 0.
func (x Int128) IsZero() bool { return x == Int128{} }

// Sign returns -1, 0 or 1.
func (x Int128) Sign() int { return x.Compare(Int128{}) }

// below compares x and y as unsigned numbers.
func (x Int128) below(y Int128) bool {
	_, borrow := bits.Sub64(x.Lo, y.Lo, 0)
	_, borrow = bits.Sub64(uint64(x.Hi), uint64(y.Hi), borrow)
	return borrow != 0
}

// QuoRem returns x / y rounded toward zero, and the remainder. Y is not 0.
func (x Int128) QuoRem(y Int128) (quotient, remainder Int128) {
	if a, b := int64(x.Lo), int64(y.Lo); x.IsNarrow() && y.IsNarrow() && b > 0 {
		return Widen(a / b), Widen(a % b)
	}
	a := x.Abs()
	q, r := uint256{a.Lo, uint64(a.Hi)}.divide(y.Abs())
	return q.low().negateIf(x.Hi^y.Hi < 0), r.negateIf(x.Hi < 0)
}

// MulDiv returns x * y / divisor, rounded half away from zero, and whether that
// fits MaxPrecision digits. The product is exact, and divisor is not 0.
func MulDiv(x, y, divisor Int128) (Int128, bool) {
	a, b, d := x.Abs(), y.Abs(), divisor.Abs()
	if a.Hi|b.Hi|d.Hi == 0 {
		// Most quotients take one multiplication and one division.
		if hi, lo := bits.Mul64(a.Lo, b.Lo); hi < d.Lo/2 {
			q, r := bits.Div64(hi, lo, d.Lo)
			_, roundsDown := bits.Sub64(r, d.Lo-r, 0)
			return Int128{Lo: q + 1 - roundsDown}.negateIf(x.Hi^y.Hi^divisor.Hi < 0), true
		}
	}
	q, r := multiply(a, b).divide(d)
	result := q.low()
	if q[2]|q[3] != 0 || result.Hi < 0 {
		return Int128{}, false
	}
	if !r.below(d.Sub(r)) {
		result = result.Add(Int128{Lo: 1})
	}
	return result.negateIf(x.Hi^y.Hi^divisor.Hi < 0), result.Fits(MaxPrecision)
}

// MulMod returns the remainder of x * y / divisor, which has the product's sign.
func MulMod(x, y, divisor Int128) Int128 {
	_, r := multiply(x.Abs(), y.Abs()).divide(divisor.Abs())
	return r.negateIf(x.Hi^y.Hi < 0)
}

// MulChecked returns x * y, and whether it fits an Int128.
func MulChecked(x, y Int128) (Int128, bool) {
	p := multiply(x.Abs(), y.Abs())
	return p.low().negateIf(x.Hi^y.Hi < 0), p[2]|p[3]|p[1]>>63 == 0
}

// uint256 is an intermediate magnitude, least significant word first.
type uint256 [4]uint64

func (u uint256) low() Int128 { return Int128{Lo: u[0], Hi: int64(u[1])} }

// multiply returns the product of two magnitudes.
func multiply(x, y Int128) (p uint256) {
	p[1], p[0] = bits.Mul64(x.Lo, y.Lo)
	p[3], p[2] = bits.Mul64(uint64(x.Hi), uint64(y.Hi))
	p.addMiddle(bits.Mul64(x.Lo, uint64(y.Hi)))
	p.addMiddle(bits.Mul64(uint64(x.Hi), y.Lo))
	return p
}

func (u *uint256) addMiddle(hi, lo uint64) {
	var carry uint64
	u[1], carry = bits.Add64(u[1], lo, 0)
	u[2], carry = bits.Add64(u[2], hi, carry)
	u[3] += carry
}

// divide is long division by a magnitude, in digits of 64 bits.
func (u uint256) divide(d Int128) (q uint256, r Int128) {
	if d.Hi == 0 {
		for i := 3; i >= 0; i-- {
			if r.Lo|u[i] != 0 {
				q[i], r.Lo = bits.Div64(r.Lo, u[i], d.Lo)
			}
		}
		return q, r
	}
	// With the divisor's top bit set, a digit guessed from the top words is at most 2 too large.
	shift := uint(bits.LeadingZeros64(uint64(d.Hi)))
	d1, d0 := uint64(d.Hi)<<shift|d.Lo>>(64-shift), d.Lo<<shift
	r1, r0 := u[3]>>(64-shift), u[3]<<shift|u[2]>>(64-shift)
	next := [3]uint64{u[0] << shift, u[1]<<shift | u[0]>>(64-shift), u[2]<<shift | u[1]>>(64-shift)}
	for i := 2; i >= 0; i-- {
		q[i], r1, r0 = divideStep(r1, r0, next[i], d1, d0)
	}
	return q, Int128{Lo: r0>>shift | r1<<(64-shift), Hi: int64(r1 >> shift)}
}

// divideStep divides three words by two, where the quotient fits one.
func divideStep(u2, u1, u0, d1, d0 uint64) (q, r1, r0 uint64) {
	q = ^uint64(0)
	if u2 < d1 {
		q, _ = bits.Div64(u2, u1, d1)
	}
	p := multiply(Int128{Lo: d0, Hi: int64(d1)}, Int128{Lo: q})
	r0, borrow := bits.Sub64(u0, p[0], 0)
	r1, borrow = bits.Sub64(u1, p[1], borrow)
	for r2 := u2 - p[2] - borrow; r2 != 0; q-- {
		var carry uint64
		r0, carry = bits.Add64(r0, d0, 0)
		r1, carry = bits.Add64(r1, d1, carry)
		r2 += carry
	}
	return q, r1, r0
}
