// Package jsontext scans JSON text where it lies, and builds no tree of it. It is an engine part, not
// supported API.
//
// Each function takes a text and an offset in it, and returns the offset after what begins there. A negative
// result says that the text is at fault.
package jsontext

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"strconv"
	"strings"
	"unsafe"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// The faults.
const (
	Invalid = -1
	TooDeep = -2
)

// MaxDepth keeps the functions that recurse into a value within their stack.
const MaxDepth = 10_000

// SkipSpace passes any blanks.
func SkipSpace(s string, i int) int {
	for i < len(s) && isSpace(s[i]) {
		i++
	}
	return i
}

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\r' || c == '\t') }

const (
	ones  = 0x0101010101010101
	highs = 0x8080808080808080
)

// nextStop searches eight bytes at a time for a quote, a backslash or a control character. It stops short of the
// text's last few bytes.
func nextStop(s string, i int) int {
	for ; i+8 <= len(s); i += 8 {
		w := binary.LittleEndian.Uint64((*[8]byte)(unsafe.Add(unsafe.Pointer(unsafe.StringData(s)), i))[:])
		// Flipping one bit brings the quote next to the control characters.
		if found := ((w ^ 2*ones - '!'*ones) | (w ^ '\\'*ones - ones)) &^ w & highs; found != 0 {
			return i + bits.TrailingZeros64(found)>>3
		}
	}
	return i
}

// SkipString passes a string from its opening quote, and reports whether it has an escape.
func SkipString(s string, i int) (end int, isEscaped bool) {
	for i++; ; {
		i = nextStop(s, i)
		switch {
		case i >= len(s) || s[i] < ' ':
			return Invalid, false
		case s[i] == '"':
			return i + 1, isEscaped
		case s[i] != '\\':
			i++
		default:
			if i, isEscaped = skipEscape(s, i), true; i < 0 {
				return Invalid, false
			}
		}
	}
}

func skipEscape(s string, i int) int {
	switch {
	case i+1 >= len(s):
	case s[i+1] == 'u':
		if i+6 <= len(s) && hex4(s[i+2:]) >= 0 {
			return i + 6
		}
	case strings.IndexByte(escapes, s[i+1]) >= 0:
		return i + 2
	}
	return Invalid
}

// escapes follow a backslash, and stand for the same place in escaped.
const (
	escapes = `"\bfnrt/`
	escaped = "\"\\\b\f\n\r\t/"
)

func hex4(s string) rune {
	code, err := strconv.ParseUint(s[:4], 16, 16)
	if err != nil {
		return Invalid
	}
	return rune(code)
}

func skipDigits(s string, i int) int {
	start := i
	for i < len(s) && s[i]-'0' <= 9 {
		i++
	}
	if i == start {
		return Invalid
	}
	return i
}

// SkipNumber passes a number.
func SkipNumber(s string, i int) int {
	if s[i] == '-' {
		i++
	}
	if i < len(s) && s[i] == '0' {
		i++
	} else if i = skipDigits(s, i); i < 0 {
		return i
	}
	if i < len(s) && s[i] == '.' {
		if i = skipDigits(s, i+1); i < 0 {
			return i
		}
	}
	if i < len(s) && s[i]|0x20 == 'e' {
		if i++; i < len(s) && (s[i] == '+' || s[i] == '-') {
			i++
		}
		return skipDigits(s, i)
	}
	return i
}

func skipWord(s string, i int, literal string) int {
	if !strings.HasPrefix(s[i:], literal) {
		return Invalid
	}
	return i + len(literal)
}

// SkipValue passes a value, and checks it.
func SkipValue(s string, i int) int { return skipValue(s, i, 0) }

func skipValue(s string, i, depth int) int {
	if i >= len(s) {
		return Invalid
	}
	switch s[i] {
	case '"':
		i, _ = SkipString(s, i)
		return i
	case '{', '[':
		return skipContainer(s, i, depth+1)
	case 't':
		return skipWord(s, i, "true")
	case 'f':
		return skipWord(s, i, "false")
	case 'n':
		return skipWord(s, i, "null")
	}
	return SkipNumber(s, i)
}

// skipContainer is one loop, since calls for each member would cost more than its bytes do.
func skipContainer(s string, i, depth int) int { //nolint:gocognit // split up, it is not inlined
	// objects has a bit for each open container, the innermost lowest, that says whether it is an object.
	var objects uint64
	open, wantsKey := 0, false
	for i >= 0 && i < len(s) {
		switch c := s[i]; {
		case c == '"':
			if end := nextStop(s, i+1); end < len(s) && s[end] == '"' {
				i = end + 1
			} else if i, _ = SkipString(s, i); i < 0 {
				return i
			}
			if wantsKey {
				if i = SkipSpace(s, i); i >= len(s) || s[i] != ':' {
					return Invalid
				}
				i, wantsKey = i+1, false
				continue
			}
		case isSpace(c):
			i++
			continue
		case wantsKey:
			return Invalid
		case (c == '{' || c == '[') && open < 64:
			if depth+open > MaxDepth {
				return TooDeep
			}
			if i = SkipSpace(s, i+1); i >= len(s) || s[i] != c+2 { // as in ASCII for both brackets
				objects, open, wantsKey = objects<<1|uint64(c>>5&1), open+1, c == '{'
				continue
			}
			i++
		default:
			if i = skipValue(s, i, depth+open-1); i < 0 {
				return i
			}
		}
		for ; open > 0 && i < len(s) && s[i] != ','; i++ {
			if s[i] == ']'|byte(objects&1)<<5 {
				objects, open = objects>>1, open-1
			} else if !isSpace(s[i]) {
				return Invalid
			}
		}
		if open == 0 {
			return i
		}
		i, wantsKey = i+1, objects&1 == 1
	}
	return Invalid
}

// First passes an opening bracket. It reports whether the closing one follows, and then passes that too.
func First(s string, i int) (next int, isOver bool) {
	closing := s[i] + 2
	if i = SkipSpace(s, i+1); i < len(s) && s[i] == closing {
		return i + 1, true
	}
	return i, false
}

// Next passes what follows a member: a comma, or else the closing bracket, which it reports.
func Next(s string, i int, closing byte) (next int, isOver bool) {
	switch i = SkipSpace(s, i); {
	case i >= len(s):
	case s[i] == ',':
		return SkipSpace(s, i+1), false
	case s[i] == closing:
		return i + 1, true
	}
	return Invalid, false
}

// Key passes a key and its colon. It returns what stands between the key's quotes.
func Key(s string, i int) (key string, isEscaped bool, next int) {
	if i >= len(s) || s[i] != '"' {
		return "", false, Invalid
	}
	end, isEscaped := SkipString(s, i)
	if end < 0 {
		return "", false, end
	}
	if next = SkipSpace(s, end); next >= len(s) || s[next] != ':' {
		return "", false, Invalid
	}
	return s[i+1 : end-1], isEscaped, SkipSpace(s, next+1)
}

// Check returns nil if a text is one value.
func Check(s string) error {
	end := SkipValue(s, SkipSpace(s, 0))
	if end >= 0 && SkipSpace(s, end) == len(s) {
		return nil
	}
	return Fault(end)
}

// Fault returns the error for a negative offset.
func Fault(offset int) *sqlerr.Error {
	if offset == TooDeep {
		return sqlerr.New(sqlerr.StatementTooComplex, "JSON is nested more than %d levels deep", MaxDepth)
	}
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json")
}

// Members yields a valid object's keys, in their quotes, with their values, or an array's elements with empty keys.
func Members(s string) iter.Seq2[string, string] {
	return func(yield func(key, member string) bool) {
		if s[0] != '{' && s[0] != '[' {
			return
		}
		for i, isOver := First(s, 0); !isOver; {
			key := ""
			if s[0] == '{' {
				body, _, next := Key(s, i)
				key, i = s[i:i+len(body)+2], next
			}
			end := SkipValue(s, i)
			if !yield(key, s[i:end]) {
				return
			}
			i, isOver = Next(s, end, s[0]+2)
		}
	}
}
