package json

import (
	stdjson "encoding/json"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
)

// value is the text of one valid JSON value, without blanks around it. A part of a jsonb value
// is in canonical form too, so both types are read where they lie.
type value string

const null value = "null"

func valueOf(text string) value { return value(strings.TrimSpace(text)) }

func (v value) isObject() bool { return v[0] == '{' }
func (v value) isArray() bool  { return v[0] == '[' }
func (v value) isString() bool { return v[0] == '"' }
func (v value) isScalar() bool { return !v.isObject() && !v.isArray() }

func (v value) kind() string {
	switch v[0] {
	case '{':
		return "object"
	case '[':
		return "array"
	case '"':
		return "string"
	case 't', 'f':
		return "boolean"
	case 'n':
		return "null"
	}
	return "number"
}

// members yields an object's keys, still in quotes, with their values, or an array's elements
// with empty keys.
func (v value) members(yield func(key, member value) bool) {
	for key, member := range jsontext.Members(string(v)) {
		if !yield(value(key), value(member)) {
			return
		}
	}
}

func (v value) length() (n int64) {
	for range v.members {
		n++
	}
	return n
}

// text returns a string's contents, and any other value as it is written.
func (v value) text() string {
	if !v.isString() {
		return string(v)
	}
	if strings.IndexByte(string(v), '\\') < 0 {
		return string(v[1 : len(v)-1])
	}
	var s string
	_ = stdjson.Unmarshal([]byte(v), &s) // it is valid
	return s
}

// checkEscapes refuses a string that text cannot hold, as json may have.
func (v value) checkEscapes() (err error) {
	if v != "" && v.isString() && strings.Contains(string(v), `\u`) {
		var space [128]byte
		_, err = jsontext.AppendUnquoted(space[:0], string(v[1:len(v)-1]))
	}
	return err
}

// sqlText is text for a result: JSON's null becomes NULL.
func (v value) sqlText() types.Value {
	if v == "" || v == null {
		return types.Null
	}
	return types.Value{Bytes: v.text()}
}

// field returns an object's last member of a name, or "".
func (v value) field(name string) (found value) {
	if v.isObject() {
		for key, member := range v.members {
			if key.text() == name {
				found = member
			}
		}
	}
	return found
}

// element returns an array's element at an index, which counts from the end if it is negative, or "".
func (v value) element(index int64) value {
	if !v.isArray() {
		return ""
	}
	if index < 0 {
		index += v.length()
	}
	for _, member := range v.members {
		if index == 0 {
			return member
		}
		index--
	}
	return ""
}

// step follows one part of a path, or returns "".
func (v value) step(part types.Value) value {
	if v == "" || part.Null {
		return ""
	}
	if !v.isArray() {
		return v.field(part.Bytes)
	}
	index, err := strconv.ParseInt(strings.TrimLeft(part.Bytes, " \t\n\v\f\r"), 10, 32)
	if err != nil {
		return ""
	}
	return v.element(index)
}
