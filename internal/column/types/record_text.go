package types

import (
	"bytes"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

func appendRecord(dst []byte, t Type, packed string, l Locale) []byte {
	dst = append(dst, '(')
	for i, field := range Elements(t, packed) {
		if i > 0 {
			dst = append(dst, ',')
		}
		if field.Null {
			continue
		}
		start := len(dst)
		dst = l.AppendText(dst, t.partAt(i), field)
		if len(dst) == start || bytes.ContainsAny(dst[start:], `(),"\`+blanks) {
			dst = quoteFrom(dst, start, true)
		}
	}
	return append(dst, ')')
}

// parseNested reads PostgreSQL's literal of an array or a record, or else JSON.
func parseNested(t Type, text string, locale Locale) (Value, error) {
	switch trimmed := trimBlanks(text); {
	case t.Vector:
		return parseVector(t.Element(), text)
	case t.Kind == Array && (!t.ShowsAsJSON() || !strings.HasPrefix(trimmed, "[")):
		return parseArray(t, text, locale)
	case t.Record, t.Kind == Struct && strings.HasPrefix(trimmed, "("):
		return parseRecord(t, text, locale)
	default:
		if err := CheckJSON(text); err != nil {
			return Null, err
		}
		return FromJSON(t, trimmed, locale)
	}
}

func parseRecord(t Type, text string, locale Locale) (Value, error) {
	malformed := sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed record literal: \"%s\"", text)
	rest, before := trimBlanks(text), "("
	var packed, item []byte
	for _, f := range t.Fields() {
		var found bool
		if rest, found = strings.CutPrefix(rest, before); !found {
			return Null, malformed
		}
		v, length := Null, len(rest)
		if item, rest = scanField(item[:0], rest); len(rest) < length {
			var err error
			if v, err = Parse(f.Type, Borrow(item), locale); err != nil {
				return Null, err
			}
		}
		packed, before = AppendElement(packed, f.Type, v), ","
	}
	if rest != ")" {
		return Null, malformed
	}
	return Value{Bytes: Borrow(packed)}, nil
}

// scanField appends one field's text to item.
func scanField(item []byte, text string) (_ []byte, rest string) {
	inQuotes := false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case i+1 < len(text) && (c == '\\' || c == '"' && inQuotes && text[i+1] == '"'):
			i++
			item = append(item, text[i])
		case c == '"':
			inQuotes = !inQuotes
		case !inQuotes && (c == ',' || c == ')'):
			return item, text[i:]
		default:
			item = append(item, c)
		}
	}
	return item, ""
}
