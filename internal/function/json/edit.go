package json

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// editor has the functions that read a value many times: once for each level of it, or for each of some names.
type editor struct{ meter *function.Meter }

func editing(edit func(editor, []byte, []*vector.Vector, int) ([]byte, error)) function.Maker {
	return function.WithMeter(func(meter *function.Meter) function.Maker {
		return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
			return edit(editor{meter}, dst, args, row)
		})
	})
}

// descending is editing for a function of one value that cannot fail.
func descending(edit func(editor, []byte, value) []byte) function.Maker {
	return editing(func(e editor, dst []byte, args []*vector.Vector, row int) ([]byte, error) {
		return edit(e, dst, valueOf(args[0].Text(row))), nil
	})
}

// rewrite appends an array or an object with each member as edit appends it. A member for which
// edit appends nothing is left out.
func (v value) rewrite(dst []byte, style Style, edit func(dst []byte, key, member value) []byte) []byte {
	dst = append(dst, v[0])
	before := ""
	for key, member := range v.members {
		start := len(dst)
		if dst = append(dst, before...); v.isObject() {
			dst = append(append(dst, key...), style.Colon...)
		}
		lead := len(dst)
		if dst = edit(dst, key, member); len(dst) == lead {
			dst = dst[:start]
		} else {
			before = style.Comma
		}
	}
	return append(dst, v[len(v)-1])
}

// without appends a jsonb array or object without some members.
func (v value) without(dst []byte, drop func(key, member value) bool) ([]byte, error) {
	if v.isScalar() {
		return nil, wrongKind("cannot delete from scalar")
	}
	return v.rewrite(dst, jsonbStyle, func(dst []byte, key, member value) []byte {
		if drop(key, member) {
			return dst
		}
		return append(dst, member...)
	}), nil
}

func isNamed(key, member value, name string) bool {
	if key == "" {
		key = member
	}
	return key.isString() && key.text() == name
}

func deleteName(dst []byte, text, name string) ([]byte, error) {
	return value(text).without(dst, func(key, member value) bool { return isNamed(key, member, name) })
}

func (e editor) deleteNames(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	if err := checkFlat(args[1], row); err != nil {
		return nil, err
	}
	return value(args[0].Text(row)).without(dst, func(key, member value) bool {
		for name := range texts(args[1], row) {
			if e.meter.Spend(len(key) + len(member)); !name.Null && isNamed(key, member, name.Bytes) {
				return true
			}
		}
		return false
	})
}

func deleteIndex(dst []byte, text string, index int64) ([]byte, error) {
	v := value(text)
	if v.isObject() {
		return nil, wrongKind("cannot delete from object using integer index")
	}
	if index < 0 {
		index += v.length()
	}
	return v.without(dst, func(_, _ value) bool {
		index--
		return index == -1
	})
}

// concatenate merges two objects, and otherwise joins arrays, taking anything else as an array of one.
func concatenate(dst []byte, left, right string) ([]byte, error) {
	if err := function.CheckSize(int64(len(left) + len(right))); err != nil {
		return nil, err
	}
	brackets := "[]"
	if value(left).isObject() && value(right).isObject() {
		brackets = "{}"
	}
	var parts []string
	for _, part := range [...]string{left, right} {
		if part[0] == brackets[0] {
			part = part[1 : len(part)-1]
		}
		if part != "" {
			parts = append(parts, part)
		}
	}
	return types.AppendJSONB(dst, brackets[:1]+strings.Join(parts, ",")+brackets[1:])
}

func (e editor) stripNulls(dst []byte, v value, style Style) []byte {
	if e.meter.Spend(len(v)); v.isScalar() {
		return append(dst, v...)
	}
	return v.rewrite(dst, style, func(dst []byte, key, member value) []byte {
		if key != "" && member == null {
			return dst
		}
		return e.stripNulls(dst, member, style)
	})
}

func (e editor) pretty(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	const indent = "    "
	text, depth := args[0].Text(row), 0
	// One pass over the canonical form will do: every bracket and comma outside a string ends a line.
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == '"' {
			end, _ := jsontext.SkipString(text, i)
			dst, i = append(dst, text[i:end]...), end-1
			continue
		}
		opens, closes := c == '{' || c == '[', c == '}' || c == ']'
		if !closes {
			dst = append(dst, c)
		}
		if !opens && !closes && c != ',' {
			continue
		}
		depth, i = depth+vector.Count(opens)-vector.Count(closes), i+vector.Count(c == ',')
		if opens && text[i+1] == c+2 {
			continue
		}
		e.meter.Spend(len(indent) * depth)
		if err := function.CheckRoom(dst, int64(len(indent)*depth)); err != nil {
			return nil, err
		}
		dst = append(dst, '\n')
		for range depth {
			dst = append(dst, indent...)
		}
		if closes {
			dst = append(dst, c)
		}
	}
	return dst, nil
}
