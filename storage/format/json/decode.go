package json

import (
	"cmp"
	"errors"
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/csv/field"
)

// decoder fills the vector of one place in a row. Its methods take the offset of a value, and return the one
// after it or a fault of package jsontext. They raise any other error.
type decoder struct {
	// path names the place in errors.
	path string
	of   types.Type
	v    *vector.Vector
	// isUsed says that the query reads something here, and isWhole that it reads everything.
	isUsed, isWhole bool

	// children are a struct's members, or the one of a list's elements or a map's values. Used are among them.
	children, used []*decoder
	byName         map[string]*decoder
	// prefix is a member's key and colon as they are usually written. Next is the member that came after
	// this one the last time, and first the one that began the object.
	prefix      string
	next, first *decoder
	// A member has been seen in an object if its stamp is the object's count.
	stamp, count int

	// imposed, unless it is nil, reads whole values as a type that was not inferred from them.
	imposed   func(text string) (types.Value, error)
	converter *field.Converter
	block     []byte
	scratch   []byte
}

func newDecoder(path string, of types.Type, g *guess, locale types.Locale) *decoder {
	d := &decoder{path: path, of: of}
	if g != nil && g.imposed != nil {
		d.imposed = func(text string) (types.Value, error) { return types.FromJSON(of, text, locale) }
		return d
	}
	switch of.Kind {
	case types.Struct:
		d.byName = map[string]*decoder{}
		for _, f := range of.Fields() {
			child := newDecoder(strings.TrimPrefix(path+"."+f.Name, "."), f.Type, g.byName[f.Name], locale)
			child.prefix = string(jsontext.AppendQuoted(nil, f.Name)) + ":"
			d.children, d.byName[f.Name] = append(d.children, child), child
		}
	case types.Array:
		d.children = []*decoder{newDecoder(path+"[]", of.Element(), g.element, locale)}
	case types.Map:
		_, value := of.KeyAndValue()
		d.children = []*decoder{newDecoder(path+"[]", value, g.value, locale)}
	case types.Bool, types.Text, types.JSON:
	default:
		d.converter = field.NewConverter(g.reading(), locale)
	}
	return d
}

// use marks what a [storage.Part]'s Used type names.
func (d *decoder) use(used types.Type) {
	if used.Kind == types.Unknown {
		return
	}
	d.isUsed, d.isWhole = true, d.isWhole || used == d.of
	if d.imposed != nil {
		return
	}
	switch used.Kind {
	case types.Struct:
		for _, f := range used.Fields() {
			d.byName[f.Name].use(f.Type)
		}
	case types.Array:
		d.children[0].use(used.Element())
	case types.Map:
		d.children[0].use(d.children[0].of)
	}
}

// begin starts on a vector that has been Reset, for rows within a block.
func (d *decoder) begin(v *vector.Vector, block []byte) {
	d.v, d.block, d.used = v, block, d.used[:0]
	if d.of.Layout() == types.Bytes {
		v.AddBuffer(block)
	}
	vectors := v.Children()
	if d.of.Kind == types.Map {
		vectors = vectors[0].Children()[1:]
	}
	for i, child := range d.children {
		if child.v = vectors[i]; child.isUsed {
			child.begin(vectors[i], block)
			d.used = append(d.used, child)
		}
	}
}

// finish cuts the vector to its rows, and makes NULL of what was not read.
func (d *decoder) finish(rows int) {
	if !d.isUsed {
		d.v.Fill(types.Null, rows)
		return
	}
	d.v.Len = rows
	if d.imposed != nil && d.of.Kind == types.Struct {
		cutFields(d.v)
	}
	for _, child := range d.children {
		if d.of.Kind == types.Struct {
			child.finish(rows)
		} else {
			child.finish(d.v.Elements().Len)
		}
	}
}

func cutFields(v *vector.Vector) {
	for _, child := range v.Children() {
		if child.Len = v.Len; child.Type.Kind == types.Struct {
			cutFields(child)
		}
	}
}

func (d *decoder) value(s string, i, row int) int {
	if i >= len(s) {
		return jsontext.Invalid
	}
	if !d.isUsed {
		return jsontext.SkipValue(s, i)
	}
	first := s[i]
	if first == 'n' {
		d.v.SetNull(row)
		return jsontext.SkipValue(s, i)
	}
	if d.v.Valid != nil { // A key may come twice.
		d.v.Valid.Set(row)
	}
	switch kind := d.of.Kind; {
	case d.imposed != nil:
		return d.whole(s, i, row)
	case first == '"' && kind == types.Text:
		return d.text(s, i, row)
	case first == '{' && kind == types.Struct:
		return d.object(s, i, row)
	case first == '[' && kind == types.Array, first == '{' && kind == types.Map:
		return d.list(s, i, row)
	case (first-'0' <= 9 || first == '-') && d.of.IsNumber():
		return d.number(s, i, row)
	}
	end := jsontext.SkipValue(s, i)
	switch {
	case end < 0:
	case d.of.Kind == types.JSON:
		d.v.Views()[row] = vector.ViewOf(d.block[i:end], 0, i)
	case d.of.Kind == types.Bool && kindOf(first) == booleans:
		d.v.Bools()[row] = first == 't'
	case first == '"' && d.converter != nil && !d.of.IsNumber():
		d.convert(unquoted(s[i:end]), row)
	default:
		d.misfit(s[i:end])
	}
	return end
}

func (d *decoder) whole(s string, i, row int) int {
	end := jsontext.SkipValue(s, i)
	if end >= 0 {
		value, err := d.imposed(s[i:end])
		d.check(err)
		d.v.SetValue(row, value)
	}
	return end
}

func (d *decoder) check(err error) {
	if err != nil {
		cause := sqlerr.From(err)
		sqlerr.Raise(sqlerr.New(cause.Code, "in %q, %s", d.path, cause.Message))
	}
}

const sampleHint = "Give read_json the option sample_size => -1, so that it infers the types from all rows."

func (d *decoder) misfit(text string) {
	sqlerr.Raise(sqlerr.New(sqlerr.InvalidTextRepresentation,
		"the value %.60s of %q does not fit %s, the type that was inferred from a sample",
		text, cmp.Or(d.path, wholeRow), d.of.Name()).WithHint(sampleHint))
}

func (d *decoder) convert(text string, row int) {
	err := d.converter.ConvertText(d.v, row, text)
	if errors.Is(err, field.ErrMisfit) {
		d.misfit(text)
	}
	d.check(err)
}

func (d *decoder) text(s string, i, row int) int {
	end, isEscaped := jsontext.SkipString(s, i)
	switch {
	case end < 0:
	case isEscaped:
		d.v.SetBytes(row, d.unquote(s[i+1:end-1]))
	default:
		d.v.Views()[row] = vector.ViewOf(d.block[i+1:end-1], 0, i+1)
	}
	return end
}

func (d *decoder) unquote(body string) []byte {
	var err error
	if d.scratch, err = jsontext.AppendUnquoted(d.scratch[:0], body); err != nil {
		sqlerr.Raise(err)
	}
	return d.scratch
}

// number reads those of a few digits itself.
func (d *decoder) number(s string, i, row int) int {
	end := jsontext.SkipNumber(s, i)
	if end < 0 {
		return end
	}
	digits, isNegative := strings.CutPrefix(s[i:end], "-")
	x, scale, isPlain := int64(0), 0, len(digits) <= types.NarrowPrecision
	for at := 0; at < len(digits) && isPlain; at++ {
		if digit := digits[at] - '0'; digit <= 9 {
			x = 10*x + int64(digit)
		} else {
			scale, isPlain = len(digits)-at-1, digits[at] == '.'
		}
	}
	if isNegative {
		x, isPlain = -x, isPlain && x != 0
	}
	switch kind := d.of.Kind; {
	case isPlain && kind == types.Int8 && scale == 0:
		d.v.Ints()[row] = x
	case isPlain && kind == types.Numeric:
		d.v.SetNumber(row, types.NumberOf(types.Widen(x), scale))
	case isPlain && kind == types.Float8 && max(x, -x) < types.ExactFloatInt:
		d.v.Floats()[row] = float64(x) / float64(types.NarrowPow10(scale))
	case kind == types.Numeric:
		n, err := types.ParseNumber(s[i:end])
		if d.v.SetNumber(row, n); err != nil {
			sqlerr.Raise(err)
		}
	default:
		d.convert(s[i:end], row)
	}
	return end
}

func (d *decoder) object(s string, i, row int) int {
	d.count++
	expected := &d.first
	i, isOver := jsontext.First(s, i)
	for !isOver && i >= 0 {
		member := *expected
		if member != nil && strings.HasPrefix(s[i:], member.prefix) {
			i = jsontext.SkipSpace(s, i+len(member.prefix))
		} else if member, i = d.member(s, i); i < 0 {
			break
		}
		if member == nil {
			i = jsontext.SkipValue(s, i)
		} else {
			*expected, expected, member.stamp = member, &member.next, d.count
			i = member.value(s, i, row)
		}
		if i >= 0 {
			i, isOver = jsontext.Next(s, i, '}')
		}
	}
	for _, member := range d.used {
		if member.stamp != d.count {
			member.v.SetNull(row)
		}
	}
	return i
}

// member passes a key. It returns nil for one that the sample did not have, if leaving it out changes nothing.
func (d *decoder) member(s string, i int) (_ *decoder, next int) {
	key, isEscaped, next := jsontext.Key(s, i)
	if isEscaped {
		key = types.Borrow(d.unquote(key))
	}
	member := d.byName[key]
	if member == nil && d.isWhole && next >= 0 && jsontext.SkipValue(s, next) >= 0 && s[next] != 'n' {
		sqlerr.Raise(sqlerr.New(sqlerr.UndefinedColumn,
			"the key %q was not in the sample from which the columns were inferred",
			strings.TrimPrefix(d.path+"."+key, ".")).WithHint(sampleHint))
	}
	return member, next
}

// list reads an array, or an object as a map.
func (d *decoder) list(s string, i, row int) int {
	elements, closing := d.v.Elements(), s[i]+2
	first := elements.Len
	i, isOver := jsontext.First(s, i)
	for !isOver && i >= 0 {
		elements.Extend(1)
		if closing == '}' {
			var key string
			if key, _, i = jsontext.Key(s, i); i < 0 {
				break
			}
			elements.Children()[0].SetBytes(elements.Len-1, d.unquote(key))
		}
		if i = d.children[0].value(s, i, elements.Len-1); i >= 0 {
			i, isOver = jsontext.Next(s, i, closing)
		}
	}
	d.v.Ranges()[row] = vector.Range{First: int32(first), Len: int32(elements.Len - first)}
	return i
}
