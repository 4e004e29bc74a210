package json

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/csv/field"
)

const (
	// An object with more different keys than maxFields is taken for a map, and so is a row with maxColumns.
	maxFields  = 200
	maxColumns = 1600
	// wholeRow names the one column of rows that are not objects with a few keys.
	wholeRow = "json"
)

// kinds is a set of the kinds of JSON value, other than null.
type kinds uint8

const (
	booleans kinds = 1 << iota
	numbers
	texts
	arrays
	objects
)

func kindOf(first byte) kinds {
	switch first {
	case 'n':
		return 0
	case 't', 'f':
		return booleans
	case '"':
		return texts
	case '[':
		return arrays
	case '{':
		return objects
	}
	return numbers
}

var conventions = &field.Conventions{Notation: field.Notation{Decimal: '.'}}

// guess gathers what the values in one place have in common.
type guess struct {
	depth        int
	kinds        kinds
	count, bytes int
	// scalars judges numbers, and the dates in strings, as those of a CSV file are judged.
	scalars field.Guess
	// element is that of an array's elements, and value that of a map's values.
	element, value *guess
	// imposed, unless it is nil, is the type of the column that the values are loaded into.
	imposed *types.Type
	names   []string
	byName  map[string]*guess
}

func newGuess(depth int) *guess { return &guess{depth: depth, scalars: field.NewGuess(conventions)} }

// add takes in a valid value, and reports whether an object has turned out to be a map.
func (g *guess) add(text string) (foundMap bool) {
	kind := kindOf(text[0])
	g.kinds, g.count, g.bytes = g.kinds|kind, g.count+1, g.bytes+len(text)
	switch {
	case g.kinds != kind || g.isTooDeep():
	case kind == numbers:
		g.scalars.Add(text)
	case kind == texts:
		g.scalars.Add(unquoted(text))
	case kind == arrays || kind == objects:
		for key, member := range jsontext.Members(text) {
			wasMap := g.value != nil
			foundMap = g.within(key).add(member) || foundMap || wasMap != (g.value != nil)
		}
	}
	return foundMap
}

// isTooDeep leaves room in a type for the two levels of a map.
func (g *guess) isTooDeep() bool { return g.depth+2 >= types.MaxNesting }

// unquoted returns a string's characters, or as much as shows what kind of text it is.
func unquoted(text string) string {
	body := text[1 : len(text)-1]
	if strings.IndexByte(body, '\\') >= 0 {
		if plain, err := jsontext.AppendUnquoted(nil, body); err == nil {
			return string(plain)
		}
	}
	return body
}

// within returns the guess for a member, whose key is empty in an array.
func (g *guess) within(key string) *guess {
	if key == "" {
		if g.element == nil {
			g.element = newGuess(g.depth + 1)
		}
		return g.element
	}
	name := unquoted(key)
	switch {
	case g.value != nil:
		return g.value
	case g.byName[name] != nil:
	case len(g.names) == maxColumns || len(g.names) == maxFields && g.depth > 0:
		g.value, g.names, g.byName = newGuess(g.depth+2), nil, nil
		return g.value
	default:
		if name = strings.Clone(name); g.byName == nil {
			g.byName = map[string]*guess{}
		}
		g.names, g.byName[name] = append(g.names, name), newGuess(g.depth+1)
	}
	return g.byName[name]
}

// reading returns how the scalars are read.
func (g *guess) reading() field.Reading {
	readings, inferences := (&field.Sample{Columns: []field.Guess{g.scalars}, Partial: true}).Readings()
	r := readings[0]
	inferences[0].Apply(&r)
	switch isMoment := r.Type.Kind >= types.Date && r.Type.Kind <= types.TimestampTZ; {
	case g.kinds == numbers && !r.Type.IsNumber():
		r.Type = types.Decimal(0, 0)
	case g.kinds == texts && !isMoment:
		r.Type = types.Of(types.Text)
	}
	return r
}

// sqlType is json for a mixture of kinds, and where nothing was seen.
func (g *guess) sqlType() types.Type {
	switch {
	case g.imposed != nil:
		return *g.imposed
	case g == nil || g.isTooDeep():
	case g.kinds == booleans:
		return types.Of(types.Bool)
	case g.kinds == numbers, g.kinds == texts:
		return g.reading().Type
	case g.kinds == arrays:
		return types.ArrayOf(g.element.sqlType())
	case g.kinds == objects && g.value != nil:
		return types.MapOf(types.Of(types.Text), g.value.sqlType())
	case g.kinds == objects && g.names != nil:
		fields := make([]types.Field, len(g.names))
		for i, name := range g.names {
			fields[i] = types.Field{Name: name, Type: g.byName[name].sqlType()}
		}
		return types.StructOf(fields...)
	}
	return types.Of(types.JSON)
}

// impose gives the members of rows the types of the columns that have their names.
func (g *guess) impose(columns []storage.Column) {
	for _, column := range columns {
		for name, member := range g.byName {
			if strings.EqualFold(name, column.Name) && member.sqlType() != column.Type {
				member.imposed = &column.Type
			}
		}
	}
}

// columns returns those of rows of which g is the guess.
func (g *guess) columns() (columns []storage.Column) {
	t := g.sqlType()
	if t.Kind != types.Struct {
		return []storage.Column{{Name: wholeRow, Type: t}}
	}
	for _, f := range t.Fields() {
		columns = append(columns, storage.Column{Name: f.Name, Type: f.Type})
	}
	return columns
}
