// Package network declares the operators and functions of inet and cidr. It is an engine part, not supported API.
package network

import (
	"encoding/binary"
	"math/bits"
	"net/netip"
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

type forms = []function.Form

// Family returns the operators and functions of network addresses.
func Family() function.Family {
	return function.Family{Title: "Network addresses", Defs: slices.Concat(containment(), arithmetic(), parts())}
}

func containment() []function.Def {
	def := func(name, doc, right, gives string, test func(a, b netip.Prefix) bool) function.Def {
		maker := function.Map2(func(a, b string) bool { return test(types.Network(a), types.Network(b)) })
		return function.Def{
			Name: name, Doc: doc, Example: "inet '10.1.0.0/16' " + name + " '" + right + "'", Gives: gives,
			Forms: forms{function.Of("inet, inet -> bool", maker).Infallible()},
		}
	}
	return []function.Def{
		def("<<", "Tests whether an address or a network lies in a larger network.", "10.0.0.0/8", "t",
			func(a, b netip.Prefix) bool { return a.Bits() > b.Bits() && b.Contains(a.Addr()) }),
		def("<<=", "Tests whether it lies in a network, or is that network.", "10.1.0.0/16", "t",
			func(a, b netip.Prefix) bool { return a.Bits() >= b.Bits() && b.Contains(a.Addr()) }),
		def(">>", "Tests whether a network contains a smaller one, or an address.", "10.1.2.3", "t",
			func(a, b netip.Prefix) bool { return a.Bits() < b.Bits() && a.Contains(b.Addr()) }),
		def(">>=", "Tests whether a network contains another, or is that network.", "10.0.0.0/8", "f",
			func(a, b netip.Prefix) bool { return a.Bits() <= b.Bits() && a.Contains(b.Addr()) }),
		def("&&", "Tests whether either network contains the other.", "10.0.0.0/8", "t", netip.Prefix.Overlaps),
	}
}

func arithmetic() []function.Def {
	moved := func(sign int64) function.Maker {
		return function.Build2(func(dst []byte, value string, n int64) ([]byte, error) {
			return move(dst, types.Network(value), types.Product(n, sign))
		})
	}
	return []function.Def{
		{Name: "+", Doc: "Adds a number to an address.", Example: "inet '10.0.0.255' + 1",
			Gives: "10.0.1.0", Forms: forms{
				function.Of("inet, int8 -> inet", moved(1)),
				function.Of("int8, inet -> inet",
					function.Build2(func(dst []byte, n int64, value string) ([]byte, error) {
						return move(dst, types.Network(value), types.Widen(n))
					})),
			}},
		{Name: "-", Doc: "Subtracts a number from an address, or gives the distance between two.",
			Example: "inet '10.0.1.0' - inet '10.0.0.0'", Gives: "256", Forms: forms{
				function.Of("inet, int8 -> inet", moved(-1)),
				function.Of("inet, inet -> int8", function.Try2(distance)),
			}},
		{Name: "~", Doc: "Inverts an address's bits.", Example: "~ inet '255.255.0.0'", Gives: "0.0.255.255",
			Forms: mapping("inet", func(p netip.Prefix) netip.Prefix { return withNumber(p, not(numberOf(p))) })},
		{Name: "&", Doc: "Keeps the bits that two addresses both have.", Example: "inet '10.1.2.3' & '255.255.0.0'",
			Gives: "10.1.0.0", Forms: bitwise("AND", and)},
		{Name: "|", Doc: "Keeps the bits that either address has.", Example: "inet '10.1.2.3' | '0.0.0.255'",
			Gives: "10.1.2.255", Forms: bitwise("OR", or)},
	}
}

func parts() []function.Def {
	def := func(name, doc, gives string, declared forms) function.Def {
		return function.Def{Name: name, Doc: doc, Example: name + "(inet '10.1.2.3/16')", Gives: gives, Forms: declared}
	}
	number := func(of func(netip.Prefix) int) forms {
		maker := function.Map1(func(value string) int64 { return int64(of(types.Network(value))) })
		return forms{function.Of("inet -> int4", maker).Infallible()}
	}
	return []function.Def{
		def("host", "Writes the address without its mask.", "10.1.2.3",
			writing("inet", func(dst []byte, p netip.Prefix) []byte { return types.AppendAddress(dst, p.Addr()) })),
		def("abbrev", "Writes an `inet` as it prints, or a `cidr` without the zeros at its end.", "10.1.2.3/16", append(
			writing("inet", func(dst []byte, p netip.Prefix) []byte { return types.AppendPrefix(dst, p, false) }),
			writing("cidr", appendAbbreviated)...)),
		def("family", "Gives 4 for IPv4 and 6 for IPv6.", "4", number(family)),
		def("masklen", "Counts the bits of the mask.", "16", number(netip.Prefix.Bits)),
		def("network", "Gives the network that an address is in.", "10.1.0.0/16", mapping("cidr", netip.Prefix.Masked)),
		def("broadcast", "Gives the network's last address.", "10.1.255.255/16",
			mapping("inet", func(p netip.Prefix) netip.Prefix { return withNumber(p, or(numberOf(p), hostBits(p))) })),
		def("netmask", "Gives the mask as an address.", "255.255.0.0",
			mapping("inet", func(p netip.Prefix) netip.Prefix { return single(withNumber(p, not(hostBits(p)))) })),
		def("hostmask", "Gives the bits outside the mask as an address.", "0.0.255.255",
			mapping("inet", func(p netip.Prefix) netip.Prefix { return single(withNumber(p, hostBits(p))) })),
		{Name: "set_masklen", Doc: "Changes the length of the mask.", Example: "set_masklen(cidr '10.1.0.0/16', 8)",
			Gives: "10.0.0.0/8", Forms: forms{
				function.Of("inet, int4 -> inet", remasking(false)), function.Of("cidr, int4 -> cidr", remasking(true)),
			}},
		{Name: "inet_merge", Doc: "Gives the smallest network that contains two others.",
			Example: "inet_merge('10.1.0.1', '10.3.0.1')", Gives: "10.0.0.0/14",
			Forms: function.Each(function.Build2(merge), "inet, inet -> cidr")},
		{Name: "inet_same_family", Doc: "Tests whether two addresses are both IPv4 or both IPv6.",
			Example: "inet_same_family('10.1.0.1', '::1')", Gives: "f",
			Forms: function.Each(function.Map2(func(a, b string) bool { return len(a) == len(b) }),
				"inet, inet -> bool")},
	}
}

func writing(from string, write func([]byte, netip.Prefix) []byte) forms {
	return forms{function.Of(from+" -> text", function.Build1(func(dst []byte, value string) ([]byte, error) {
		return write(dst, types.Network(value)), nil
	})).Infallible()}
}

func mapping(result string, change func(netip.Prefix) netip.Prefix) forms {
	return forms{function.Of("inet -> "+result, function.Build1(func(dst []byte, value string) ([]byte, error) {
		return types.AppendNetwork(dst, change(types.Network(value))), nil
	})).Infallible()}
}

func family(p netip.Prefix) int {
	if p.Addr().Is4() {
		return 4
	}
	return 6
}

func single(p netip.Prefix) netip.Prefix { return netip.PrefixFrom(p.Addr(), p.Addr().BitLen()) }

// numberOf returns an address's bits.
func numberOf(p netip.Prefix) types.Int128 {
	all := p.Addr().As16()
	if p.Addr().Is4() {
		return types.Int128{Lo: uint64(binary.BigEndian.Uint32(all[12:]))}
	}
	return types.Int128{Hi: int64(binary.BigEndian.Uint64(all[:])), Lo: binary.BigEndian.Uint64(all[8:])}
}

// withNumber returns p with as many of the last bits of x as its address has.
func withNumber(p netip.Prefix, x types.Int128) netip.Prefix {
	var all [16]byte
	binary.BigEndian.PutUint64(all[:], uint64(x.Hi))
	binary.BigEndian.PutUint64(all[8:], x.Lo)
	if p.Addr().Is4() {
		return netip.PrefixFrom(netip.AddrFrom4([4]byte(all[12:])), p.Bits())
	}
	return netip.PrefixFrom(netip.AddrFrom16(all), p.Bits())
}

func hostBits(p netip.Prefix) types.Int128 {
	n := p.Addr().BitLen() - p.Bits()
	return types.Int128{Hi: 1<<max(n-64, 0) - 1, Lo: 1<<n - 1}
}

func not(x types.Int128) types.Int128    { return types.Int128{Hi: ^x.Hi, Lo: ^x.Lo} }
func and(x, y types.Int128) types.Int128 { return types.Int128{Hi: x.Hi & y.Hi, Lo: x.Lo & y.Lo} }
func or(x, y types.Int128) types.Int128  { return types.Int128{Hi: x.Hi | y.Hi, Lo: x.Lo | y.Lo} }

func invalid(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func bitwise(name string, combine func(x, y types.Int128) types.Int128) forms {
	return function.Each(function.Build2(func(dst []byte, left, right string) ([]byte, error) {
		a, b := types.Network(left), types.Network(right)
		if family(a) != family(b) {
			return nil, invalid("cannot %s inet values of different sizes", name)
		}
		narrower := netip.PrefixFrom(a.Addr(), max(a.Bits(), b.Bits()))
		return types.AppendNetwork(dst, withNumber(narrower, combine(numberOf(a), numberOf(b)))), nil
	}), "inet, inet -> inet")
}

var errOutOfRange = sqlerr.New(sqlerr.NumericValueOutOfRange, "result is out of range")

func move(dst []byte, p netip.Prefix, by types.Int128) ([]byte, error) {
	sum := numberOf(p).Add(by)
	moved := withNumber(p, sum)
	if numberOf(moved) != sum || moved.Addr().Compare(p.Addr()) != by.Sign() {
		return nil, errOutOfRange
	}
	return types.AppendNetwork(dst, moved), nil
}

func distance(left, right string) (int64, error) {
	a, b := types.Network(left), types.Network(right)
	switch difference := numberOf(a).Sub(numberOf(b)); {
	case family(a) != family(b):
		return 0, invalid("cannot subtract inet values of different sizes")
	case !difference.IsNarrow():
		return 0, errOutOfRange
	default:
		return int64(difference.Lo), nil
	}
}

func remasking(dropsHost bool) function.Maker {
	return function.Build2(func(dst []byte, value string, length int64) ([]byte, error) {
		p := single(types.Network(value))
		if length != -1 {
			p = netip.PrefixFrom(p.Addr(), int(length))
		}
		if !p.IsValid() {
			return nil, invalid("invalid mask length: %d", length)
		}
		if dropsHost {
			p = p.Masked()
		}
		return types.AppendNetwork(dst, p), nil
	})
}

func merge(dst []byte, left, right string) ([]byte, error) {
	a, b := types.Network(left), types.Network(right)
	if family(a) != family(b) {
		return nil, invalid("cannot merge addresses from different families")
	}
	x, y := numberOf(a), numberOf(b)
	differing := bits.Len64(x.Lo ^ y.Lo)
	if x.Hi != y.Hi {
		differing = 64 + bits.Len64(uint64(x.Hi^y.Hi))
	}
	common := netip.PrefixFrom(a.Addr(), min(a.Bits(), b.Bits(), a.Addr().BitLen()-differing))
	return types.AppendNetwork(dst, common.Masked()), nil
}

// appendAbbreviated writes only the bytes or the groups of a network that its mask reaches.
func appendAbbreviated(dst []byte, p netip.Prefix) []byte {
	all := p.Addr().As16()
	switch {
	case p.Addr().Is4():
		dst = appendOctets(dst, all[12:12+max((p.Bits()+7)/8, 1)])
	case p.Bits() == 0:
		dst = append(dst, "::"...)
	default:
		dst = appendGroups(dst, p)
	}
	return strconv.AppendInt(append(dst, '/'), int64(p.Bits()), 10)
}

func appendOctets(dst, octets []byte) []byte {
	for _, octet := range octets {
		dst = append(strconv.AppendInt(dst, int64(octet), 10), '.')
	}
	return dst[:len(dst)-1]
}

// appendGroups writes the start of an IPv6 address, with the first of its longest runs of zeros left out. Like
// PostgreSQL's, a run that is not the longest so far goes on counting at the next zero.
func appendGroups(dst []byte, p netip.Prefix) []byte {
	address, groups := p.Addr().As16(), max((p.Bits()+15)/16, 2)
	var gapStart, gap, runStart, run int
	for i := range groups + 1 {
		if i < groups && address[2*i]|address[2*i+1] == 0 {
			if run++; run == 1 {
				runStart = i
			}
		} else if run > gap {
			gapStart, gap, run = runStart, run, 0
		}
	}
	endsInIPv4 := gap != groups && gapStart == 0 && (gap == 6 || gap == 5 && address[10]&address[11] == 0xff ||
		gap == 7 && address[14] != 0 && address[15] != 1)
	for i := range groups {
		switch {
		case i >= gapStart && i < gapStart+gap:
			if i == gapStart {
				dst = append(dst, ':')
			}
			if i == groups-1 {
				dst = append(dst, ':')
			}
		case endsInIPv4 && i > 5:
			return appendOctets(append(dst, ':'), address[2*i:max((p.Bits()+7)/8, 14)])
		case i > 0:
			dst = append(dst, ':')
			fallthrough
		default:
			dst = strconv.AppendUint(dst, uint64(binary.BigEndian.Uint16(address[2*i:])), 16)
		}
	}
	return dst
}
