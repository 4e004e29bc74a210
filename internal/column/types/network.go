package types

import (
	"net/netip"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// A value of inet or cidr is bytes that sort as PostgreSQL's do. They are part of the stored format.
//
//	| 4 or 16, the bytes of an address | the network's address | the bits of the mask | the whole address |

// IsNetwork reports whether t is inet or cidr.
func (t Type) IsNetwork() bool { return t.Kind == Inet || t.Kind == Cidr }

// AppendNetwork appends a value of inet or cidr.
func AppendNetwork(dst []byte, p netip.Prefix) []byte {
	size := p.Addr().BitLen() / 8
	network, whole := p.Masked().Addr().As16(), p.Addr().As16()
	dst = append(append(dst, byte(size)), network[len(network)-size:]...)
	return append(append(dst, byte(p.Bits())), whole[len(whole)-size:]...)
}

// Network is the inverse of AppendNetwork. The result is not valid for bytes that are no such value.
func Network(value string) netip.Prefix {
	if len(value) < 2 {
		return netip.Prefix{}
	}
	address, _ := netip.AddrFromSlice(bytesOf(value[len(value)/2+1:]))
	return netip.PrefixFrom(address, int(value[len(value)/2]))
}

// AppendAddress appends an address alone.
func AppendAddress(dst []byte, address netip.Addr) []byte {
	// Unlike Go, PostgreSQL also writes the end of ::1.2.3.4 in decimal.
	if all := address.As16(); address.Is6() && [12]byte(all[:]) == [12]byte{} && all[12]|all[13] != 0 {
		return netip.AddrFrom4([4]byte(all[12:])).AppendTo(append(dst, "::"...))
	}
	return address.AppendTo(dst)
}

// AppendPrefix appends an address and the length of its mask. That of a single host may be left out.
func AppendPrefix(dst []byte, p netip.Prefix, withEveryMask bool) []byte {
	if dst = AppendAddress(dst, p.Addr()); p.IsSingleIP() && !withEveryMask {
		return dst
	}
	return strconv.AppendInt(append(dst, '/'), int64(p.Bits()), 10)
}

func parseNetwork(dst []byte, kind Kind, text string) ([]byte, error) {
	written, mask, hasMask := strings.Cut(text, "/")
	bits := -1
	if digits, rest := cutDigits(mask); hasMask {
		if bits = smallNumber(digits); digits == "" || rest != "" {
			return nil, invalidInput(kind, text)
		}
	}
	var p netip.Prefix
	if !strings.Contains(written, ":") {
		p = parseIPv4(written, bits, kind)
	} else if address, err := netip.ParseAddr(written); err == nil && address.Zone() == "" &&
		(len(mask) < 2 || mask[0] != '0') {
		if !hasMask {
			bits = address.BitLen()
		}
		p = netip.PrefixFrom(address, bits)
	}
	switch {
	case !p.IsValid():
		return nil, invalidInput(kind, text)
	case kind == Cidr && p != p.Masked():
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid cidr value: \"%s\"", text).
			WithDetail("Value has bits set to right of mask.")
	}
	return AppendNetwork(dst, p), nil
}

// parseIPv4 takes -1 for no mask. An address may leave out the bytes that its mask does, and a network any.
func parseIPv4(s string, bits int, kind Kind) netip.Prefix {
	var octets [4]byte
	var count int
	if digits, isHex := strings.CutPrefix(strings.ToLower(s), "0x"); isHex && kind == Cidr && len(digits) <= 8 {
		x, err := strconv.ParseUint(digits, 16, 32)
		if x <<= 32 - 4*len(digits); err == nil {
			octets, count = [4]byte{byte(x >> 24), byte(x >> 16), byte(x >> 8), byte(x)}, (len(digits)+1)/2
		}
	} else if kind == Inet {
		octets, count = dottedOctets(strings.TrimSuffix(s, "."))
	} else {
		octets, count = dottedOctets(s)
	}
	switch {
	case bits >= 0:
	case kind == Inet:
		bits = 32
	default:
		bits = classfulBits(octets[0], count)
	}
	if count == 0 || kind == Inet && bits/8 > count {
		return netip.Prefix{}
	}
	return netip.PrefixFrom(netip.AddrFrom4(octets), bits)
}

// dottedOctets counts none if s is not one to four of them.
func dottedOctets(s string) (octets [4]byte, count int) {
	for part := range strings.SplitSeq(s, ".") {
		digits, rest := cutDigits(part)
		if digits == "" || rest != "" || smallNumber(digits) > 255 || count == len(octets) {
			return octets, 0
		}
		octets[count] = byte(smallNumber(digits))
		count++
	}
	return octets, count
}

// classfulBits returns the mask of a network that names none: that of its old class, or all the bytes that it has.
func classfulBits(first byte, count int) int {
	switch {
	case first >= 240:
		return 32
	case first == 224 && count == 1:
		return 4
	case first >= 224, first < 128:
		return 8 * count
	case first >= 192:
		return 8 * max(count, 3)
	}
	return 8 * max(count, 2)
}
