package types

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// AppendJSON appends any value as to_json writes it. A map is an object, with its keys as text.
func AppendJSON(dst []byte, t Type, v Value, zone *time.Location) []byte {
	return Locale{Zone: zone}.AppendJSON(dst, t, v)
}

// AppendJSON writes intervals in the locale's style. Dates are always in ISO form.
func (l Locale) AppendJSON(dst []byte, t Type, v Value) []byte {
	l.DateFormat = ISODates
	switch {
	case v.Null:
		return append(dst, "null"...)
	case t.Kind == Bool:
		return strconv.AppendBool(dst, v.Bool)
	case t.Kind == Text:
		return jsontext.AppendQuoted(dst, v.Bytes)
	case t.Kind == JSON, t.Kind == JSONB,
		t.IsNumber() && !math.IsNaN(v.Float-v.Float) && (v.Bytes == "" || v.Number(t).IsFinite()):
		return l.AppendText(dst, t, v)
	case t.Kind == Array:
		return appendElements(dst, t, v.Bytes, "[]", func(dst []byte, element Value) []byte {
			return l.AppendJSON(dst, t.Element(), element)
		})
	case t.parts != nil:
		return appendJSONObject(dst, t, v.Bytes, l)
	}
	var space [64]byte
	text := l.AppendText(space[:0], t, v)
	if kind := t.InMicros().Kind; (kind == Timestamp || kind == TimestampTZ) && isDigit(text[0]) {
		text = isoTimestamp(text)
	}
	return jsontext.AppendQuoted(dst, Borrow(text))
}

func appendJSONObject(dst []byte, t Type, packed string, l Locale) []byte {
	dst = append(dst, '{')
	for i, member := range Elements(t, packed) {
		if i > 0 {
			dst = append(dst, ',')
		}
		of := t.partAt(i)
		if t.Kind == Struct {
			dst = jsontext.AppendQuoted(dst, t.Fields()[i].Name)
		} else {
			key, rest := CutElement(of.partAt(0), member.Bytes)
			dst = l.AppendJSONKey(dst, of.partAt(0), key)
			of = of.partAt(1)
			member, _ = CutElement(of, rest)
		}
		dst = l.AppendJSON(append(dst, ':'), of, member)
	}
	return append(dst, '}')
}

// AppendJSONKey appends a value as a JSON string.
func (l Locale) AppendJSONKey(dst []byte, t Type, v Value) []byte {
	start := len(dst)
	if dst = l.AppendJSON(dst, t, v); dst[start] == '"' {
		return dst
	}
	return jsontext.AppendQuoted(dst[:start], string(dst[start:]))
}

// isoTimestamp puts a T before the time of day, and gives a zone's offset its minutes.
func isoTimestamp(text []byte) []byte {
	text[bytes.IndexByte(text, ' ')] = 'T'
	end := len(bytes.TrimSuffix(text, []byte(" BC")))
	if sign := text[end-len("+00")]; sign == '+' || sign == '-' {
		return slices.Insert(text, end, ':', '0', '0')
	}
	return text
}

// FromJSON converts one valid JSON value to any type, as jsonb_populate_record does. A key that a struct
// lacks is passed over, and a field that an object lacks is NULL.
func FromJSON(t Type, text string, locale Locale) (Value, error) {
	switch {
	case text == "null":
		return Null, nil
	case t.Kind == JSON || t.Kind == JSONB:
	case text[0] == '"':
		unquoted, err := jsontext.AppendUnquoted(nil, text[1:len(text)-1])
		if text = Borrow(unquoted); err != nil {
			return Null, err
		}
	case t.Kind == Array && text[0] == '[':
		return arrayFromJSON(t, text, locale)
	case t.Kind == Array:
		return Null, sqlerr.New(sqlerr.InvalidTextRepresentation, "expected JSON array")
	case t.parts != nil && text[0] == '{':
		return objectFromJSON(t, text, locale)
	case t.parts != nil:
		return Null, sqlerr.New(sqlerr.InvalidParameterValue, "expected JSON object for type %s", t.Name())
	}
	return Parse(t, text, locale)
}

func arrayFromJSON(t Type, text string, locale Locale) (Value, error) {
	element := t.Element()
	takesArrays := element.Kind == Array || element.Kind == JSON || element.Kind == JSONB
	var stack Stack
	var packed []byte
	for _, member := range jsontext.Members(text) {
		isRow := member[0] == '[' && !takesArrays
		of := element
		if isRow {
			of = t
		}
		v, err := FromJSON(of, member, locale)
		if err == nil && isRow {
			err = stack.Add(t, v)
		} else {
			packed = AppendElement(packed, element, v)
		}
		if err != nil {
			return Null, err
		}
	}
	if stack.rows == 0 {
		return Value{Bytes: Borrow(packed)}, nil
	}
	if packed != nil {
		return Null, ErrRaggedArray
	}
	return stack.Value(), nil
}

func objectFromJSON(t Type, text string, locale Locale) (_ Value, err error) {
	var packed []byte
	fields := slices.Repeat([]Value{Null}, len(t.Fields()))
	for quoted, member := range jsontext.Members(text) {
		if t.Kind == Map {
			keyType, valueType := t.KeyAndValue()
			var key, value Value
			if key, err = FromJSON(keyType, quoted, locale); err == nil {
				value, err = FromJSON(valueType, member, locale)
			}
			packed = AppendBytesElement(packed, AppendElement(AppendElement(nil, keyType, key), valueType, value))
		} else if i := slices.IndexFunc(t.Fields(), isNamed(quoted)); i >= 0 {
			fields[i], err = FromJSON(t.partAt(i), member, locale)
		}
		if err != nil {
			return Null, err
		}
	}
	if t.Kind == Struct {
		for i, field := range fields {
			packed = AppendElement(packed, t.partAt(i), field)
		}
	}
	return Value{Bytes: Borrow(packed)}, nil
}

func isNamed(quoted string) func(Field) bool {
	name := quoted[1 : len(quoted)-1]
	if strings.IndexByte(name, '\\') >= 0 {
		unquoted, _ := jsontext.AppendUnquoted(nil, name) // What text cannot hold is no field's name.
		name = string(unquoted)
	}
	return func(f Field) bool { return f.Name == name }
}
