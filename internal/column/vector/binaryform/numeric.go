package binaryform

import (
	"bytes"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// A numeric is four 16-bit fields and then its digits in base 10,000, here called groups:
//
//	count of groups | power of the first | sign | decimal digits shown after the point | groups
const (
	base        = 10_000
	groupDigits = 4
	maxScale    = 0x3fff

	positive         = 0x0000
	negative         = 0x4000
	notANumber       = 0xc000
	infinity         = 0xd000
	negativeInfinity = 0xf000
)

func appendNumeric(dst []byte, n types.Number) []byte {
	header := func(fields ...int) []byte {
		for _, field := range fields {
			dst = order.AppendUint16(dst, uint16(field))
		}
		return dst
	}
	if !n.IsFinite() {
		return header(0, 0, [...]int{negativeInfinity, notANumber, infinity}[n.Sign()+1], 0)
	}
	var space [48]byte
	whole, fraction, _ := bytes.Cut(n.Abs().AppendText(space[:0]), []byte("."))
	var groupSpace [12]int
	groups, group := groupSpace[:0], 0
	for i, digit := range whole {
		if group = 10*group + int(digit-'0'); (len(whole)-1-i)%groupDigits == 0 {
			groups, group = append(groups, group), 0
		}
	}
	power := len(groups) - 1
	for i := 0; i < len(fraction) || i%groupDigits != 0; i++ {
		if group *= 10; i < len(fraction) {
			group += int(fraction[i] - '0')
		}
		if i%groupDigits == groupDigits-1 {
			groups, group = append(groups, group), 0
		}
	}
	for len(groups) > 0 && groups[len(groups)-1] == 0 {
		groups = groups[:len(groups)-1]
	}
	for len(groups) > 0 && groups[0] == 0 {
		groups, power = groups[1:], power-1
	}
	header(len(groups), power*vector.Count(len(groups) > 0), negative*vector.Count(n.Sign() < 0), n.Scale())
	return header(groups...)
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
	for exponent > -scale {
		dst, exponent = append(dst, '0'), exponent-1
	}
	return strconv.AppendInt(append(dst, 'e'), int64(exponent), 10), nil
}
