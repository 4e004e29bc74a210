package column

import (
	"errors"
	"fmt"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// maxDepth bounds the nesting of a schema, in which a stored array takes three levels.
const maxDepth = 3 * types.MaxNesting

// Leaf is a column of scalars as a file stores it.
type Leaf struct {
	meta.Element
	// Index is its place among a row group's chunks.
	Index                        int
	MaxDefinition, MaxRepetition uint32

	// These two come from the writer's own metadata, and are nil for most leaves.
	counts *counting
	hybrid *hybridCalendar
	// hasNanos says that INT96 timestamps may have digits past microseconds.
	hasNanos bool
}

// NeedsMetadata reports whether a reader that knows only Parquet's annotations, and the calendar that a
// version of Spark implies, would take the leaf's values for others.
func (l *Leaf) NeedsMetadata() bool {
	return l.counts != nil || l.hybrid != nil && !l.hybrid.isDeclared
}

// Shape is the form of a field's values.
type Shape uint8

// The shapes.
const (
	Scalar Shape = iota
	Struct
	List
	Map
	// Sequence is a column of evenly spaced integers that takes no pages.
	Sequence
)

// Field is a column or a part of one, with Parquet's many ways to write a list reduced to one.
type Field struct {
	Name  string
	Shape Shape
	// id is the field's in a lake table, if hasID.
	id    int32
	hasID bool
	// Leaf is a Scalar's leaf.
	Leaf *Leaf
	// IsInner says that the field is a member of a struct.
	IsInner bool
	// children are a Struct's members, a List's element, or the struct that is a Map's entry.
	children []*Field
	// The field spans the leaves from first up to end.
	first, end int
	firstLeaf  *Leaf
	// Below the definition level present it is NULL. At that level a List or a Map is
	// empty, and at the repetition level repeats it goes on.
	present, repeats uint32
	// start and step give a Sequence's values.
	start, step int64
}

// Schema is the columns of a file.
type Schema struct {
	Fields []*Field
	Leaves []*Leaf

	byName   map[string]*Field
	elements []meta.Element // those not yet read
}

// Field returns the column with a name, or nil.
func (s *Schema) Field(name string) *Field { return s.byName[name] }

// nameFields numbers the columns that have an earlier one's name, so that each can be selected.
func (s *Schema) nameFields() {
	s.byName = make(map[string]*Field, len(s.Fields))
	repeats := map[string]int{}
	for _, field := range s.Fields {
		for name := field.Name; s.byName[field.Name] != nil; {
			repeats[name]++
			field.Name = fmt.Sprintf("%s_%d", name, repeats[name])
		}
		s.byName[field.Name] = field
	}
}

// NewSchema builds the tree that a footer lists, and checks the row groups against it.
func NewSchema(footer *meta.Footer) (_ *Schema, err error) {
	defer sqlerr.Catch(&err)
	s := &Schema{elements: footer.Schema[1:]}
	if s.Fields, err = s.fields(&footer.Schema[0], 0, 0, 0); err != nil {
		return nil, err
	}
	if len(s.elements) > 0 {
		return nil, errors.New("schema has elements that belong to no column")
	}
	s.nameFields()
	for _, group := range footer.Groups {
		if len(group.Chunks) != len(s.Leaves) {
			return nil, fmt.Errorf("a row group has %d columns, but the schema has %d",
				len(group.Chunks), len(s.Leaves))
		}
		for i, leaf := range s.Leaves {
			if chunk := &group.Chunks[i]; chunk.Physical != leaf.Physical && !chunk.Elsewhere {
				return nil, fmt.Errorf("column %q is not stored as the type that the schema gives it", leaf.Name)
			}
		}
	}
	s.useArrowSchema(footer)
	s.usePandasMetadata(footer)
	s.useSparkMetadata(footer)
	for _, leaf := range s.Leaves {
		// Spark, Hive and their kin write no more than microseconds.
		leaf.hasNanos = leaf.Physical == meta.Int96 && !strings.HasPrefix(footer.Writer, "parquet-mr")
	}
	for _, field := range s.Fields {
		field.Type() // It raises an error if the type is too deep.
	}
	return s, nil
}

// fields reads the children of a group that has the given levels.
func (s *Schema) fields(group *meta.Element, definition, repetition uint32, depth int) ([]*Field, error) {
	if depth > maxDepth {
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "schema is nested deeper than the limit of %d", maxDepth)
	}
	var fields []*Field
	for range group.Children {
		if len(s.elements) == 0 {
			return nil, errors.New("schema ends too early")
		}
		field, err := s.field(definition, repetition, depth)
		if err != nil {
			return nil, err
		}
		fields = append(fields, field)
	}
	return fields, nil
}

func (s *Schema) field(definition, repetition uint32, depth int) (field *Field, err error) {
	e := &s.elements[0]
	s.elements = s.elements[1:]
	if err := types.CheckText(e.Name); err != nil {
		return nil, fmt.Errorf("the name %q is not text: %w", e.Name, err)
	}
	if e.Repetition != meta.Required {
		definition++
	}
	if e.Repetition == meta.Repeated {
		repetition++
	}
	field = &Field{Name: e.Name, id: e.ID, hasID: e.HasID, first: len(s.Leaves), present: definition}
	switch {
	case e.Physical != meta.Group:
		field.Leaf = &Leaf{Element: *e, Index: len(s.Leaves), MaxDefinition: definition, MaxRepetition: repetition}
		s.Leaves = append(s.Leaves, field.Leaf)
	case e.Children <= 0:
		return nil, fmt.Errorf("group %q has no columns", e.Name)
	default:
		field.Shape = Struct
		if field.children, err = s.fields(e, definition, repetition, depth+1); err != nil {
			return nil, err
		}
		field.unwrap(e.Meaning)
	}
	field.end, field.firstLeaf = len(s.Leaves), s.Leaves[field.first]
	if e.Repetition == meta.Repeated {
		return &Field{
			Name: e.Name, id: e.ID, hasID: e.HasID, Shape: List, children: []*Field{field},
			first: field.first, end: field.end, firstLeaf: field.firstLeaf,
			present: definition - 1, repeats: repetition,
		}, nil
	}
	return field, nil
}

// unwrap turns a group around one repeated child into the list or the map that it is marked as.
func (f *Field) unwrap(meaning meta.Meaning) {
	inner := f.children[0]
	if len(f.children) > 1 || inner.Shape != List || inner.present != f.present ||
		meaning != meta.List && meaning != meta.Map {
		return
	}
	f.Shape, f.children, f.repeats = List, inner.children, inner.repeats
	switch entry := inner.children[0]; {
	case entry.Shape != Struct:
	case meaning == meta.Map && len(entry.children) == 2:
		f.Shape, entry.children[0].Name, entry.children[1].Name = Map, "key", "value"
	case len(entry.children) == 1 && entry.Name != "array" && entry.Name != f.Name+"_tuple":
		// The repeated group is only a wrapper, unless it has a name that older writers gave to the element.
		f.children = entry.children
	}
}
