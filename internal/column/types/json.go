package types

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

func invalidJSON() *sqlerr.Error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type json")
}

// hasLoneSurrogate finds the escapes in valid JSON that the decoder would silently replace.
func hasLoneSurrogate(text string) bool {
	const high, low = 0xd800, 0xdc00
	for open := false; ; {
		before, after, found := strings.Cut(text, `\`)
		if !found || open && before != "" {
			return open
		}
		var code uint64
		if text = after[1:]; after[0] == 'u' {
			code, _ = strconv.ParseUint(text[:4], 16, 16)
			text = text[4:]
		}
		if open != (code&^0x3ff == low) {
			return true
		}
		open = code&^0x3ff == high
	}
}

// CheckJSON refuses text that is not a value of the type json.
func CheckJSON(text string) error {
	if !json.Valid(bytesOf(text)) {
		return cmp.Or(CheckJSONDepth(text), error(invalidJSON()))
	}
	return CheckText(text)
}

// maxJSONDepth is where encoding/json stops too. It keeps the functions that recurse into a value within their stack.
const maxJSONDepth = 10_000

// CheckJSONDepth refuses JSON text whose arrays and objects nest past the limit.
func CheckJSONDepth(text string) error {
	if len(text) <= maxJSONDepth {
		return nil
	}
	for i, depth, quoted := 0, 0, false; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\':
			i++
		case c == '"':
			quoted = !quoted
		case quoted:
		case c == ']', c == '}':
			depth--
		case c == '[', c == '{':
			if depth++; depth > maxJSONDepth {
				return sqlerr.New(sqlerr.StatementTooComplex, "JSON is nested more than %d levels deep", maxJSONDepth)
			}
		}
	}
	return nil
}

// AppendJSONB appends the canonical form of a JSON text: numbers without exponents, and
// each object's keys once, shorter ones first.
func AppendJSONB(dst []byte, text string) ([]byte, error) {
	if err := CheckJSON(text); err != nil {
		return nil, err
	}
	if hasLoneSurrogate(text) {
		return nil, invalidJSON().WithDetail("A Unicode surrogate must be one of a pair.")
	}
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	var tree any
	if err := decoder.Decode(&tree); err != nil {
		return nil, err
	}
	w := jsonbWriter{text: dst}
	w.write(tree)
	return w.text, w.err
}

type jsonbWriter struct {
	text []byte
	err  error
}

func (w *jsonbWriter) put(s string) { w.text = append(w.text, s...) }

func (w *jsonbWriter) write(node any) {
	switch node := node.(type) {
	case map[string]any:
		w.put("{")
		for i, key := range slices.SortedFunc(maps.Keys(node), CompareJSONKeys) {
			if i > 0 {
				w.put(", ")
			}
			w.write(key)
			w.put(": ")
			w.write(node[key])
		}
		w.put("}")
	case []any:
		w.put("[")
		for i, element := range node {
			if i > 0 {
				w.put(", ")
			}
			w.write(element)
		}
		w.put("]")
	case string:
		if strings.IndexByte(node, 0) >= 0 {
			w.err = sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence")
		}
		w.text = AppendJSONString(w.text, node)
	case json.Number:
		w.number(string(node))
	case bool:
		if node {
			w.put("true")
		} else {
			w.put("false")
		}
	default:
		w.put("null")
	}
}

// maxJSONExponent keeps a short text from growing into a huge one, and admits every float.
const maxJSONExponent = 1000

func (w *jsonbWriter) number(text string) {
	d, _ := scanDecimal(text)
	if max(d.exponent, -d.exponent) > maxJSONExponent {
		w.err = sqlerr.New(sqlerr.NumericValueOutOfRange, "value overflows numeric format")
		return
	}
	if d.negative && !d.isZero() {
		w.put("-")
	}
	digits, point := d.whole+d.fraction, len(d.whole)+d.exponent
	digits = strings.Repeat("0", max(1-point, 0)) + digits + strings.Repeat("0", max(point-len(digits), 0))
	point = max(point, 1)
	w.put(strings.TrimLeft(digits[:point-1], "0"))
	w.put(digits[point-1 : point])
	if point < len(digits) {
		w.put(".")
		w.put(digits[point:])
	}
}

// CompareJSONKeys orders the keys of a jsonb object.
func CompareJSONKeys(a, b string) int {
	if len(a) != len(b) {
		return len(a) - len(b)
	}
	return strings.Compare(a, b)
}

// AppendJSONString appends s in quotes, escaped as PostgreSQL does it.
func AppendJSONString(dst []byte, s string) []byte {
	dst = append(dst, '"')
	for _, c := range bytesOf(s) {
		if c >= ' ' && c != '"' && c != '\\' {
			dst = append(dst, c)
		} else if i := strings.IndexByte("\"\\\b\f\n\r\t", c); i >= 0 {
			dst = append(dst, '\\', `"\bfnrt`[i])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
	}
	return append(dst, '"')
}
