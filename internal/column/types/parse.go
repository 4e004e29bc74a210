package types

import (
	"encoding/hex"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Parse reads PostgreSQL's input form of a value of type t. A string that is too long for
// t is an error, as in an assignment. The result's Bytes may be part of text.
func Parse(t Type, text string, locale Locale) (v Value, err error) {
	switch t.Kind {
	case Bool:
		v.Bool, err = ParseBool(text)
	case Int2, Int4, Int8:
		v.Int, err = ParseInt(text, t.Kind)
	case Float4, Float8:
		v.Float, err = ParseFloat(text, t.Kind)
	case Numeric:
		var n Number
		n, err = ParseNumeric(text, t)
		v = n.Value(t)
	case TimestampNanos, TimestampTZNanos:
		v.Numeric, err = parseNanos(t, text, locale)
	case Array, Struct, Map:
		defer sqlerr.Catch(&err)
		return parseNested(t, text, locale)
	case Date:
		v.Int, err = ParseDate(text, locale.DateOrder)
	case Time:
		v.Int, err = ParseTime(text, locale.DateOrder)
	case TimeTZ:
		v.Int, err = parseTimeTZ(text, locale)
	case Timestamp:
		v.Int, err = ParseTimestamp(text, locale.DateOrder)
	case TimestampTZ:
		v.Int, err = ParseTimestampTZ(text, locale)
	case Interval:
		v.Interval, err = ParseIntervalFields(text, NoUnit, NoUnit, locale.IntervalStyle)
	case Enum:
		v.Int, err = t.Labels.Key(text)
	case OID:
		v.Int, err = ParseOID(text)
	case Unknown, Text, Varchar, Name, QuotedChar, Char:
		if err = CheckText(text); err == nil {
			v.Bytes, err = FitString(t, text, false)
		}
	default:
		var parsed []byte
		parsed, err = ParseBytes(nil, t, text, locale)
		v.Bytes = Borrow(parsed)
	}
	if err == nil && t.Rounded > 0 {
		return t.RoundValue(v)
	}
	return v, err
}

// ParseBytes is Parse for the Bytes layout. It appends the value to dst.
func ParseBytes(dst []byte, t Type, text string, locale Locale) ([]byte, error) {
	switch t.Kind {
	case Bytea:
		return parseBytea(dst, text)
	case UUID:
		return parseUUID(dst, text)
	case Inet, Cidr:
		return parseNetwork(dst, t.Kind, text)
	case JSON:
		return append(dst, text...), CheckJSON(text)
	case JSONB:
		return AppendJSONB(dst, text)
	case RegClass, RegType, RegNamespace, RegProc, RegProcedure, RegRole:
		return parseReg(dst, text)
	case JSONPath:
		path, err := ParseJSONPath(text)
		if err != nil {
			return nil, err
		}
		return append(dst, path.String()...), nil
	default:
		v, err := Parse(t, text, locale)
		return append(dst, v.Bytes...), err
	}
}

// CheckText fails unless text is UTF-8 without a zero byte.
func CheckText(text string) error {
	if utf8.ValidString(text) && strings.IndexByte(text, 0) < 0 {
		return nil
	}
	for {
		r, size := utf8.DecodeRuneInString(text)
		if r == 0 || r == utf8.RuneError && size == 1 {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire,
				"invalid byte sequence for encoding \"UTF8\": 0x%02x", text[0])
		}
		text = text[size:]
	}
}

// FitString returns as much of s as a string type holds. Cutting off more than
// blanks is an error, unless truncate is set as it is in an explicit cast.
func FitString(t Type, s string, truncate bool) (string, error) {
	switch t.Kind {
	case QuotedChar:
		return QuotedCharOf(QuotedCharByte(s)), nil
	case Name:
		end := min(len(s), maxNameBytes)
		for end < len(s) && !utf8.RuneStart(s[end]) {
			end--
		}
		return s[:end], nil
	}
	if room := int(t.Length); room > 0 && len(s) > room {
		for at := range s {
			if room--; room >= 0 {
				continue
			}
			if !truncate && strings.TrimLeft(s[at:], " ") != "" {
				return "", sqlerr.New(sqlerr.StringDataRightTruncation, "value too long for type %s", t)
			}
			s = s[:at]
			break
		}
	}
	if t.Kind == Char {
		s = strings.TrimRight(s, " ")
	}
	return s, nil
}

const maxNameBytes = 63

// QuotedCharByte returns the byte of a "char" that a text stands for: its first, or the one of an octal escape.
func QuotedCharByte(s string) byte {
	switch {
	case s == "":
		return 0
	case len(s) == 4 && s[0] == '\\' && max(s[1]-'0', s[2]-'0', s[3]-'0') < 8:
		return s[1]&7<<6 | s[2]&7<<3 | s[3]&7
	}
	return s[0]
}

// QuotedCharOf returns the value of the "char" that holds a byte.
func QuotedCharOf(c byte) string {
	switch {
	case c == 0:
		return ""
	case c >= utf8.RuneSelf:
		return `\` + strconv.FormatUint(uint64(c), 8)
	}
	return string(rune(c))
}

const blanks = " \t\n\v\f\r"

func isBlank(c byte) bool { return c == ' ' || c-'\t' <= '\r'-'\t' }

func isDigit(c byte) bool { return c-'0' <= 9 }

func isLetter(c byte) bool { return (c|0x20)-'a' < 26 }

func trimBlanks(s string) string {
	for s != "" && isBlank(s[0]) {
		s = s[1:]
	}
	for s != "" && isBlank(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return s
}

func invalidInput(kind Kind, text string) error {
	code, name := sqlerr.InvalidTextRepresentation, kind.briefName()
	if kind >= Date && kind <= Interval {
		code = sqlerr.InvalidDatetimeFormat
	}
	if kind == TimestampTZ || kind == TimeTZ {
		name = kind.String()
	}
	return sqlerr.New(code, "invalid input syntax for type %s: \"%s\"", name, text)
}

// ParseBool reads true, yes, on, 1, their opposites, or a clear abbreviation of one.
func ParseBool(text string) (bool, error) {
	s := trimBlanks(text)
	for i, word := range [...]string{"true", "false", "1", "0", "yes", "no", "on", "off"} {
		if s != "" && len(s) <= len(word) && strings.EqualFold(s, word[:len(s)]) && (len(s) > 1 || word[0] != 'o') {
			return i%2 == 0, nil
		}
	}
	return false, invalidInput(Bool, text)
}

func parseBytea(dst []byte, text string) ([]byte, error) {
	if digits, isHex := strings.CutPrefix(text, `\x`); isHex {
		for _, run := range strings.Fields(digits) {
			var err error
			if dst, err = hex.AppendDecode(dst, bytesOf(run)); err != nil {
				return nil, invalidHex(run)
			}
		}
		return dst, nil
	}
	for text != "" {
		switch {
		case text[0] != '\\':
			dst, text = append(dst, text[0]), text[1:]
		case strings.HasPrefix(text, `\\`):
			dst, text = append(dst, '\\'), text[2:]
		case len(text) >= 4 && text[1]-'0' < 4 && text[2]-'0' < 8 && text[3]-'0' < 8:
			dst, text = append(dst, text[1]&7<<6|text[2]&7<<3|text[3]&7), text[4:]
		default:
			return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type bytea")
		}
	}
	return dst, nil
}

func invalidHex(run string) error {
	for _, r := range strings.TrimLeft(run, "0123456789abcdefABCDEF") {
		return sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal digit: \"%c\"", r)
	}
	return sqlerr.New(sqlerr.InvalidParameterValue, "invalid hexadecimal data: odd number of digits")
}

// parseUUID reads 8 groups of 4 digits, with optional hyphens between and braces around them.
func parseUUID(dst []byte, text string) ([]byte, error) {
	s := text
	if len(s) > 2 && s[0] == '{' && s[len(s)-1] == '}' {
		s = s[1 : len(s)-1]
	}
	for group := 0; len(s) >= 4; group++ {
		var err error
		if dst, err = hex.AppendDecode(dst, bytesOf(s[:4])); err != nil {
			break
		}
		if group == 7 && len(s) == 4 {
			return dst, nil
		}
		s = strings.TrimPrefix(s[4:], "-")
	}
	return nil, invalidInput(UUID, text)
}
