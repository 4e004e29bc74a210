package binaryform

import (
	"math/bits"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
)

// A numeric is four 16-bit fields and then its digits in base 10,000, here called groups:
//
//	count of groups | power of the first | sign | decimal digits shown after the point | groups
const (
	base        = 10_000
	groupDigits = 4
	// maxGroups holds MaxPrecision digits, wherever the point is.
	maxGroups = types.MaxPrecision/groupDigits + 2
	maxScale  = 0x3fff

	positive         = 0x0000
	negative         = 0x4000
	notANumber       = 0xc000
	infinity         = 0xd000
	negativeInfinity = 0xf000
)

func appendNumeric(dst []byte, t types.Type, x types.Int128) []byte {
	var sign uint16 = positive
	if x.Hi < 0 {
		sign, x = negative, x.Neg()
	}
	hi, lo := uint64(x.Hi), x.Lo
	divide := func(by uint64) (remainder uint64) {
		if hi == 0 {
			lo, remainder = lo/by, lo%by
			return remainder
		}
		lo, remainder = bits.Div64(hi%by, lo, by)
		hi /= by
		return remainder
	}
	scale := int(t.Scale)
	for t.Trimmed && scale > 0 && bits.Rem64(hi, lo, 10) == 0 {
		divide(10)
		scale--
	}

	var space [maxGroups]uint16
	groups := space[:0] // The least first.
	if odd := scale % groupDigits; odd > 0 {
		groups = append(groups,
			uint16(divide(uint64(types.NarrowPow10(odd)))*uint64(types.NarrowPow10(groupDigits-odd))))
	}
	for hi|lo != 0 {
		groups = append(groups, uint16(divide(base)))
	}
	power := len(groups) - 1 - (scale+groupDigits-1)/groupDigits
	for len(groups) > 0 && groups[0] == 0 {
		groups = groups[1:]
	}
	if len(groups) == 0 {
		power = 0
	}
	for _, field := range [...]uint16{uint16(len(groups)), uint16(power), sign, uint16(scale)} {
		dst = order.AppendUint16(dst, field)
	}
	for i := len(groups) - 1; i >= 0; i-- {
		dst = order.AppendUint16(dst, groups[i])
	}
	return dst
}

// numericText turns a binary numeric into text with the same scale, so that one parser rounds and checks all.
func numericText(dst, data []byte) ([]byte, error) {
	const headerBytes = 8
	if len(data) < headerBytes || len(data) != headerBytes+2*int(order.Uint16(data)) {
		return nil, malformed(types.Of(types.Numeric))
	}
	power, scale, groups := int(int16(order.Uint16(data[2:]))), int(order.Uint16(data[6:])), data[headerBytes:]
	switch order.Uint16(data[4:]) {
	case positive:
	case negative:
		dst = append(dst, '-')
	case notANumber:
		return append(dst, "NaN"...), nil
	case infinity:
		return append(dst, "Infinity"...), nil
	case negativeInfinity:
		return append(dst, "-Infinity"...), nil
	default:
		return nil, invalid("invalid sign in external \"numeric\" value")
	}
	if scale > maxScale {
		return nil, invalid("invalid scale in external \"numeric\" value")
	}
	dst = append(dst, '0')
	start, exponent := len(dst), groupDigits*(power+1-len(groups)/2)
	for ; len(groups) > 0; groups = groups[2:] {
		group := order.Uint16(groups)
		if group >= base {
			return nil, invalid("invalid digit in external \"numeric\" value")
		}
		dst = types.AppendPadded(dst, uint64(group), groupDigits)
	}
	if hidden := -scale - exponent; hidden > 0 {
		dst, exponent = dst[:max(start, len(dst)-hidden)], -scale
	}
	for padded := 0; exponent > -scale && padded < 2*types.MaxPrecision; padded++ {
		dst, exponent = append(dst, '0'), exponent-1
	}
	return strconv.AppendInt(append(dst, 'e'), int64(exponent), 10), nil
}
