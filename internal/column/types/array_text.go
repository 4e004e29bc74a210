package types

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// appendElements writes an array between a pair of brackets, with more of them for each dimension.
func appendElements(dst []byte, t Type, packed, brackets string, appendElement func([]byte, Value) []byte) []byte {
	var rowLengths []int
	if shape, _ := CutShape(packed); shape != 0 {
		length := 1
		for _, dimension := range slices.Backward(shape.Dimensions(nil, 1)[1:]) {
			length *= dimension
			rowLengths = append(rowLengths, length)
		}
	}
	edges := func(dst []byte, i int, bracket byte) []byte {
		for _, length := range rowLengths {
			if i%length == 0 {
				dst = append(dst, bracket)
			}
		}
		return dst
	}
	dst = append(dst, brackets[0])
	for i, element := range Elements(t, packed) {
		if i > 0 {
			dst = append(dst, ',')
		}
		dst = edges(appendElement(edges(dst, i, brackets[0]), element), i+1, brackets[1])
	}
	return append(dst, brackets[1])
}

func appendArray(dst []byte, t Type, packed string, l Locale) []byte {
	if shape, _ := CutShape(packed); shape != 0 && shape.Firsts() != Shape(0).Firsts() {
		dst = append(AppendBounds(dst, dimensionsOf(t, packed), shape.Firsts()), '=')
	}
	return appendElements(dst, t, packed, "{}", func(dst []byte, element Value) []byte {
		if element.Null {
			return append(dst, "NULL"...)
		}
		start := len(dst)
		dst = l.AppendText(dst, t.Element(), element)
		text := dst[start:]
		if len(text) > 0 && !bytes.ContainsAny(text, `{},"\`+blanks) && !strings.EqualFold(Borrow(text), "null") {
			return dst
		}
		return quoteFrom(dst, start, false)
	})
}

// maxQuotedBytes stops the quotes of records within records, which double at each level.
const maxQuotedBytes = 1 << 30

// quoteFrom puts dst[start:] in quotes. A quote inside gets a backslash before it, or is doubled.
func quoteFrom(dst []byte, start int, doubles bool) []byte {
	text := dst[start:]
	if len(text) > maxQuotedBytes/2 {
		sqlerr.Raise(sqlerr.New(sqlerr.ProgramLimitExceeded, "the text of a nested value exceeds 1 GB"))
	}
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' && doubles {
			dst = append(dst, c)
		} else if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	dst = append(dst, '"')
	return append(dst[:start], dst[start+len(text):]...)
}

// Stack makes an array of one more dimension from arrays that have the same ones.
type Stack struct {
	rows       int
	dimensions []int
	shape      Shape
	elements   []byte
}

// Add adds an array of type t. NULL counts as empty.
func (s *Stack) Add(t Type, array Value) error {
	dimensions := dimensionsOf(t, array.Bytes)
	shape, elements := CutShape(array.Bytes)
	if s.rows++; s.rows > 1 && (shape != s.shape || !slices.Equal(dimensions, s.dimensions)) {
		return ErrRaggedArray
	}
	s.dimensions, s.shape, s.elements = dimensions, shape, append(s.elements, elements...)
	return nil
}

// Value returns the arrays so far as one.
func (s *Stack) Value() Value {
	shape := s.shape.Stacked(s.rows, s.dimensions)
	return Value{Bytes: Borrow(append(AppendShape(nil, shape), s.elements...))}
}

// arrayParser reads a literal such as {1,NULL,"a b"} or {{1,2},{3,4}}.
type arrayParser struct {
	of         Type
	locale     Locale
	text, rest string
	item       []byte
}

func parseArray(t Type, text string, locale Locale) (Value, error) {
	p := arrayParser{of: t, locale: locale, text: text, rest: trimBlanks(text)}
	dimensions, firsts, err := p.bounds()
	if err != nil {
		return Null, err
	}
	v, err := p.array(1)
	switch {
	case err != nil:
		return Null, err
	case p.rest != "", dimensions != nil && !slices.Equal(dimensions, dimensionsOf(t, v.Bytes)):
		return Null, p.malformed()
	case dimensions != nil:
		_, elements := CutShape(v.Bytes)
		v.Bytes = Borrow(append(AppendShape(nil, ShapeOf(dimensions, firsts...)), elements...))
	}
	return v, nil
}

// bounds reads what may come before the braces, such as [0:2][3]=.
func (p *arrayParser) bounds() (dimensions, firsts []int, _ error) {
	for len(dimensions) <= MaxDimensions && p.accept("[") {
		var pair string
		pair, p.rest, _ = strings.Cut(p.rest, "]")
		low, high, hasLow := strings.Cut(pair, ":")
		if !hasLow {
			low, high = "1", low
		}
		first, firstErr := strconv.ParseInt(low, 10, 32)
		last, lastErr := strconv.ParseInt(high, 10, 32)
		if firstErr != nil || lastErr != nil {
			return nil, nil, p.malformed()
		}
		if last < first {
			return nil, nil, sqlerr.New(sqlerr.ArraySubscriptError, "upper bound cannot be less than lower bound")
		}
		dimensions, firsts = append(dimensions, int(last-first+1)), append(firsts, int(first))
	}
	if dimensions != nil && !p.accept("=") {
		return nil, nil, p.malformed()
	}
	return dimensions, firsts, nil
}

func (p *arrayParser) malformed() error {
	return sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed array literal: \"%s\"", p.text)
}

func (p *arrayParser) accept(mark string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimLeft(p.rest, blanks), mark)
	return found
}

func (p *arrayParser) array(depth int) (Value, error) {
	switch {
	case depth > MaxNesting:
		return Null, sqlerr.New(sqlerr.ProgramLimitExceeded,
			"number of array dimensions exceeds the maximum allowed (%d)", MaxDimensions)
	case !p.accept("{"):
		return Null, p.malformed()
	case p.accept("}"):
		return Value{}, nil
	}
	var stack Stack
	var packed []byte
	element, hasRows := p.of.Element(), strings.HasPrefix(p.rest, "{")
	for more := true; more; more = p.accept(",") {
		var v Value
		var err error
		switch {
		case !hasRows:
			v, err = p.element()
		case element.Kind == Array:
			outer := p.of
			p.of = element
			v, err = p.array(depth + 1)
			p.of = outer
		default:
			if v, err = p.array(depth + 1); err == nil && stack.Add(p.of, v) != nil {
				err = p.malformed()
			}
		}
		if err != nil {
			return Null, err
		}
		if stack.rows == 0 {
			packed = AppendElement(packed, element, v)
		}
	}
	switch {
	case !p.accept("}"):
		return Null, p.malformed()
	case stack.rows > 0:
		return stack.Value(), nil
	}
	return Value{Bytes: Borrow(packed)}, nil
}

func (p *arrayParser) element() (Value, error) {
	var quoted bool
	p.item, quoted, p.rest = scanElement(p.item[:0], p.rest)
	switch {
	case p.rest == "" || p.rest[0] != ',' && p.rest[0] != '}' || len(p.item) == 0 && !quoted:
		return Null, p.malformed()
	case !quoted && strings.EqualFold(Borrow(p.item), "null"):
		return Null, nil
	}
	return Parse(p.of.Element(), Borrow(p.item), p.locale)
}

// scanElement appends one element's text to item. Quoted says whether it had quotes or escapes.
func scanElement(item []byte, text string) (_ []byte, quoted bool, rest string) {
	text, quoted = strings.CutPrefix(strings.TrimLeft(text, blanks), `"`)
	inQuotes, kept := quoted, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			item, quoted = append(item, text[i]), true
			kept = len(item)
		case c == '"' && inQuotes:
			return item, true, strings.TrimLeft(text[i+1:], blanks)
		case !inQuotes && strings.IndexByte(`{},"`, c) >= 0:
			return item[:kept], quoted, text[i:]
		default:
			if item = append(item, c); !isBlank(c) {
				kept = len(item)
			}
		}
	}
	return item, quoted, ""
}
