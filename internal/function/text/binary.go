package text

import (
	"crypto/md5"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"hash"
	"math/bits"
	"strconv"
	"strings"
	"unicode"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Binary returns the functions of bytea, encodings and digests.
func Binary() function.Family {
	return function.Family{Title: "Binary strings", Defs: []function.Def{
		{Name: "||", Traits: function.FailsRarely, Doc: "Joins two binary strings.",
			Example: `'\xde'::bytea || '\xad'`, Gives: `\xdead`,
			Forms: function.Each(function.BuildRows(joinPair), "bytea, bytea -> bytea")},
		{Name: "length", Doc: "Counts bytes.", Example: `length('\xdead'::bytea)`, Gives: "2",
			Forms: forms{total("bytea -> int4", function.Metered(byteLengths))}},
		{Name: "substring", Traits: function.FailsByLaterArgs, Aliases: []string{"substr"},
			Doc:     "Takes the bytes from a position on, or so many of them.",
			Example: `substring('\xdead'::bytea FROM 2)`, Gives: `\xad`, Forms: inBytes.substringForms("bytea")},
		{Name: "position", Doc: "Finds where some bytes first occur, or gives 0.",
			Example: `position('\xad'::bytea IN '\xdead'::bytea)`, Gives: "2",
			Forms: forms{total("bytea, bytea -> int4", function.Map2(inBytes.position))}},
		{Name: "overlay", Doc: "Replaces the bytes at a position.",
			Example: `overlay('\xdead'::bytea PLACING '\x00' FROM 1)`,
			Gives:   `\x00ad`, Forms: inBytes.overlayForms("bytea")},
		{Name: "get_byte", Doc: "Takes the byte at an offset from 0.", Example: `get_byte('\xdead', 1)`, Gives: "173",
			Forms: function.Each(function.Try2(getByte), "bytea, int4 -> int4")},
		{Name: "set_byte", Doc: "Changes the byte at an offset.", Example: `set_byte('\xdead', 1, 0)`, Gives: `\xde00`,
			Forms: function.Each(function.Build3(setByte), "bytea, int4, int4 -> bytea")},
		{Name: "get_bit", Doc: "Takes a bit, counted from the lowest of the first byte.", Example: `get_bit('\x02', 1)`,
			Gives: "1", Forms: function.Each(function.Try2(getBit), "bytea, int8 -> int4")},
		{Name: "set_bit", Doc: "Changes a bit.", Example: `set_bit('\x02', 0, 1)`, Gives: `\x03`,
			Forms: function.Each(function.Build3(setBit), "bytea, int8, int4 -> bytea")},
		{Name: "bit_count", Doc: "Counts the bits that are set.", Example: `bit_count('\x07'::bytea)`, Gives: "3",
			Forms: forms{total("bytea -> int8", function.Map1(countBits))}},
		{Name: "encode", Doc: "Writes bytes as `hex`, `base64` or `escape`.",
			Example: "encode('abc', 'base64')", Gives: "YWJj",
			Forms: function.Each(function.Build2(encode), "bytea, text -> text")},
		{Name: "decode", Doc: "Reads what encode writes.", Example: "decode('YWJj', 'base64')", Gives: `\x616263`,
			Forms: function.Each(function.Build2(decode), "text, text -> bytea")},
		{Name: "convert_to", Doc: "Gives the bytes of a text in `UTF8`.",
			Example: "convert_to('ü', 'UTF8')", Gives: `\xc3bc`,
			Forms: function.Each(function.Try2(convert), "text, text -> bytea")},
		{Name: "convert_from", Doc: "Reads bytes as a text in `UTF8`.",
			Example: `convert_from('\xc3bc', 'UTF8')`, Gives: "ü",
			Forms: function.Each(function.Try2(convert), "bytea, text -> text")},
		{Name: "to_hex", Doc: "Writes an integer in hexadecimal.", Example: "to_hex(255)", Gives: "ff",
			Forms: forms{total("int4 -> text", toHex(1<<32-1)), total("int8 -> text", toHex(1<<64-1))}},
		{Name: "md5", Doc: "Gives the MD5 digest in hexadecimal.", Example: "md5('a')",
			Gives: "0cc175b9c0f1b6a831c399e269772661",
			Forms: function.Each(function.Build1(appendMD5), "text -> text", "bytea -> text")},
		digest("224", sha256.New224, "abd37534"), digest("256", sha256.New, "ca978112"),
		digest("384", sha512.New384, "54a59b9f"), digest("512", sha512.New, "1f40fc92"),
	}}
}

// digest declares a function of the SHA-2 family. The digest of "a" begins with start.
func digest(size string, newHash func() hash.Hash, start string) function.Def {
	maker := function.PerTask(func(*function.Env) function.Maker {
		h := newHash()
		return function.Build1(func(dst []byte, s string) ([]byte, error) {
			h.Reset()
			h.Write(bytesOf(s))
			return h.Sum(dst), nil
		})
	})
	return function.Def{
		Name: "sha" + size, Doc: "Gives the SHA-" + size + " digest.",
		Example: "substr(sha" + size + "('a'), 1, 4)", Gives: `\x` + start,
		Forms: forms{total("bytea -> bytea", maker)},
	}
}

func appendMD5(dst []byte, s string) ([]byte, error) {
	sum := md5.Sum(bytesOf(s))
	return hex.AppendEncode(dst, sum[:]), nil
}

func toHex(mask uint64) function.Maker {
	return function.Build1(func(dst []byte, x int64) ([]byte, error) {
		return strconv.AppendUint(dst, uint64(x)&mask, 16), nil
	})
}

func checkIndex(index int64, count int) error {
	if index < 0 || index >= int64(count) {
		return sqlerr.New(sqlerr.ArraySubscriptError, "index %d out of valid range, 0..%d", index, count-1)
	}
	return nil
}

func getByte(s string, offset int64) (int64, error) {
	if err := checkIndex(offset, len(s)); err != nil {
		return 0, err
	}
	return int64(s[offset]), nil
}

func setByte(dst []byte, s string, offset, value int64) ([]byte, error) {
	if err := checkIndex(offset, len(s)); err != nil {
		return nil, err
	}
	return append(append(append(dst, s[:offset]...), byte(value)), s[offset+1:]...), nil
}

func getBit(s string, index int64) (int64, error) {
	if err := checkIndex(index, 8*len(s)); err != nil {
		return 0, err
	}
	return int64(s[index/8] >> (index % 8) & 1), nil
}

func setBit(dst []byte, s string, index, bit int64) ([]byte, error) {
	switch old, err := getBit(s, index); {
	case err != nil:
		return nil, err
	case bit != 0 && bit != 1:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "new bit must be 0 or 1")
	default:
		return setByte(dst, s, index/8, int64(s[index/8])^(old^bit)<<(index%8))
	}
}

func countBits(s string) (n int64) {
	for _, c := range bytesOf(s) {
		n += int64(bits.OnesCount8(c))
	}
	return n
}

func convert(s, encoding string) (string, error) {
	if !strings.EqualFold(encoding, "utf8") && !strings.EqualFold(encoding, "utf-8") {
		return "", sqlerr.Unsupported("encoding %q", encoding)
	}
	return s, types.CheckText(s)
}

// base64Line is how many bytes make a line of 76 characters.
const base64Line = 57

func encode(dst []byte, s, format string) ([]byte, error) {
	data := bytesOf(s)
	switch strings.ToLower(format) {
	case "hex":
		if err := function.CheckSize(2 * int64(len(s))); err != nil {
			return nil, err
		}
		return hex.AppendEncode(dst, data), nil
	case "base64":
		if err := function.CheckSize(int64(base64.StdEncoding.EncodedLen(len(s)) + len(s)/base64Line)); err != nil {
			return nil, err
		}
		for ; len(data) >= base64Line; data = data[base64Line:] {
			dst = append(base64.StdEncoding.AppendEncode(dst, data[:base64Line]), '\n')
		}
		return base64.StdEncoding.AppendEncode(dst, data), nil
	case "escape":
		return appendEscaped(dst, data)
	}
	return nil, unknownEncoding(format)
}

func appendEscaped(dst, data []byte) ([]byte, error) {
	for _, c := range data {
		switch {
		case len(dst) > function.MaxValueBytes:
			return nil, function.CheckSize(int64(len(dst)))
		case c == 0 || c > unicode.MaxASCII:
			dst = append(dst, '\\', '0'+c>>6, '0'+c>>3&7, '0'+c&7)
		case c == '\\':
			dst = append(dst, c, c)
		default:
			dst = append(dst, c)
		}
	}
	return dst, nil
}

func decode(dst []byte, s, format string) (_ []byte, err error) {
	switch format = strings.ToLower(format); format {
	case "hex":
		dst, err = hex.AppendDecode(dst, bytesOf(dropSpaces.Replace(s)))
	case "base64":
		dst, err = base64.StdEncoding.AppendDecode(dst, bytesOf(dropSpaces.Replace(s)))
	case "escape":
		if strings.HasPrefix(s, `\x`) {
			return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
		return types.ParseBytes(dst, types.Of(types.Bytea), s, types.Locale{})
	default:
		return nil, unknownEncoding(format)
	}
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "invalid %s data", format)
	}
	return dst, nil
}

var dropSpaces = strings.NewReplacer(" ", "", "\t", "", "\n", "", "\r", "")

func unknownEncoding(format string) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, "unrecognized encoding: %q", format)
}
