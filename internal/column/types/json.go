package types

import (
	"cmp"
	"slices"
	"strings"
	"sync"

	"github.com/stagecut/stagecut/internal/column/jsonpath"
	"github.com/stagecut/stagecut/internal/column/jsontext"
)

// CheckJSON refuses text that is not a value of the type json.
func CheckJSON(text string) error { return cmp.Or(jsontext.Check(text), CheckText(text)) }

// CheckJSONDepth refuses valid JSON text whose arrays and objects nest past the limit.
func CheckJSONDepth(text string) error {
	if len(text) <= jsontext.MaxDepth {
		return nil
	}
	return jsontext.Check(text)
}

// AppendJSONB appends the canonical form of a JSON text: numbers without exponents, and
// each object's keys once, shorter ones first.
func AppendJSONB(dst []byte, text string) ([]byte, error) {
	if err := CheckJSON(text); err != nil {
		return nil, err
	}
	w := jsonbWriters.Get().(*jsonbWriter)
	w.source, w.text, w.err, w.ends = text, dst, nil, nil
	w.value(jsontext.SkipSpace(text, 0), 0)
	dst, err := w.text, w.err
	if w.source, w.text, w.ends = "", nil, nil; cap(w.members) <= maxPooledMembers {
		clear(w.members[:cap(w.members)])
		jsonbWriters.Put(w)
	}
	return dst, err
}

const maxPooledMembers = 256

var jsonbWriters = sync.Pool{New: func() any { return new(jsonbWriter) }}

// jsonbWriter rewrites a valid text.
type jsonbWriter struct {
	source        string
	text, scratch []byte
	err           error
	// members is a stack, with those of each object that is being written.
	members []jsonMember
	// ends has, by where they start, the ends of the values that would otherwise be passed over many times.
	ends map[int]int
}

type jsonMember struct {
	key   string
	start int
}

func (w *jsonbWriter) put(s string) { w.text = append(w.text, s...) }

// value writes the value at an offset that lies within so many objects, and returns its end.
func (w *jsonbWriter) value(i, depth int) (end int) {
	switch w.source[i] {
	case '{':
		return w.object(i, depth)
	case '[':
		w.put("[")
		i, isOver := jsontext.First(w.source, i)
		for !isOver {
			if i, isOver = jsontext.Next(w.source, w.value(i, depth), ']'); !isOver {
				w.put(", ")
			}
		}
		w.put("]")
		return i
	case '"':
		end, isEscaped := jsontext.SkipString(w.source, i)
		if isEscaped {
			w.text = jsontext.AppendQuoted(w.text, Borrow(w.unquote(w.source[i+1:end-1])))
		} else {
			w.put(w.source[i:end])
		}
		return end
	}
	end = jsontext.SkipValue(w.source, i)
	if scalar := w.source[i:end]; scalar[0] > '9' || scalar[0] != '-' && !strings.ContainsAny(scalar, "eE") {
		w.put(scalar)
	} else {
		w.number(scalar)
	}
	return end
}

func (w *jsonbWriter) unquote(body string) []byte {
	var err error
	w.scratch, err = jsontext.AppendUnquoted(w.scratch[:0], body)
	w.err = cmp.Or(w.err, err)
	return w.scratch
}

func (w *jsonbWriter) object(i, depth int) (end int) {
	first := len(w.members)
	i, isOver := jsontext.First(w.source, i)
	for !isOver {
		key, isEscaped, start := jsontext.Key(w.source, i)
		if isEscaped {
			key = string(w.unquote(key))
		}
		w.members = append(w.members, jsonMember{key, start})
		i, isOver = jsontext.Next(w.source, w.skip(start, depth), '}')
	}
	last := len(w.members)
	slices.SortFunc(w.members[first:], func(a, b jsonMember) int {
		return cmp.Or(CompareJSONKeys(a.key, b.key), a.start-b.start)
	})
	w.put("{")
	for at := first; at < last; at++ {
		member, before := w.members[at], len(w.text)
		w.text = jsontext.AppendQuoted(w.text, member.key)
		w.put(": ")
		w.value(member.start, depth+1)
		// Of equal keys the last counts, but all are checked.
		if at+1 < last && w.members[at+1].key == member.key {
			w.text = w.text[:before]
		} else if at+1 < last {
			w.put(", ")
		}
	}
	w.put("}")
	w.members = w.members[:first]
	return i
}

// rescannedDepth is the depth from which ends are remembered. Each object passes over its members before it
// writes them, which would take quadratic time in a deep value.
const rescannedDepth = 16

func (w *jsonbWriter) skip(i, depth int) (end int) {
	c := w.source[i]
	if depth < rescannedDepth || c != '{' && c != '[' {
		return jsontext.SkipValue(w.source, i)
	}
	if end, isKnown := w.ends[i]; isKnown {
		return end
	}
	end, isOver := jsontext.First(w.source, i)
	for !isOver {
		if c == '{' {
			_, _, end = jsontext.Key(w.source, end)
		}
		end, isOver = jsontext.Next(w.source, w.skip(end, depth), c+2)
	}
	if w.ends == nil {
		w.ends = map[int]int{}
	}
	w.ends[i] = end
	return end
}

func (w *jsonbWriter) number(text string) {
	d, _ := scanDecimal(text)
	// A short text must not grow into a huge one.
	const maxBytes = 1 << 30
	if len(d.fraction)-d.exponent > MaxScale || len(d.whole)+d.exponent > MaxWholeDigits || len(w.text) > maxBytes {
		w.err = ErrNumericOverflow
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

// ParseJSONPath reads a value of the type jsonpath.
func ParseJSONPath(text string) (*jsonpath.Path, error) {
	return jsonpath.Parse(text, func(number string) (string, error) {
		n, err := ParseNumber(number)
		return n.String(), err
	})
}
