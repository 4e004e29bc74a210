package column

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Mapping says where files keep a column of a lake table, or a field within one, whatever it is called now.
type Mapping struct {
	// ID counts if it is ByID, and the file has IDs. Otherwise any of Names does.
	ID    int32
	ByID  bool
	Names []string
	// Parts has an entry for each of the type's fields: a struct's, a list's element or a map's entry.
	Parts []Mapping
}

// HasIDs reports whether a file numbers its columns.
func (s *Schema) HasIDs() bool { return haveIDs(s.Fields) }

func haveIDs(fields []*Field) bool {
	return slices.ContainsFunc(fields, func(f *Field) bool { return f.hasID })
}

// Mapped returns the column that a mapping means, with the names that a type has for its fields, or nil.
func (s *Schema) Mapped(m Mapping, as types.Type) *Field { return m.find(s.Fields).renamed(m, as) }

func (m Mapping) find(among []*Field) *Field {
	tests := []func(*Field) bool{
		func(f *Field) bool { return slices.Contains(m.Names, f.Name) },
		func(f *Field) bool {
			return slices.ContainsFunc(m.Names, func(name string) bool { return strings.EqualFold(name, f.Name) })
		},
	}
	if m.ByID && haveIDs(among) {
		tests = []func(*Field) bool{func(f *Field) bool { return f.hasID && f.id == m.ID }}
	}
	for _, test := range tests {
		if at := slices.IndexFunc(among, test); at >= 0 {
			return among[at]
		}
	}
	return nil
}

// renamed leaves a field of another shape than the type's as it is, for the caller to refuse.
func (f *Field) renamed(m Mapping, as types.Type) *Field {
	if f == nil || f.Shape == Scalar || len(m.Parts) == 0 || (f.Shape == Struct) != (as.Kind == types.Struct) {
		return f
	}
	own := *f
	own.children = nil
	for i, part := range as.Fields() {
		child := f.children[0]
		if f.Shape == Struct {
			child = m.Parts[i].find(f.children)
		}
		if child != nil {
			named := *child.renamed(m.Parts[i], part.Type)
			named.Name, own.children = part.Name, append(own.children, &named)
		}
	}
	return &own
}

// EachLeaf visits the leaves that reading a field may take. The field may be nil.
func (f *Field) EachLeaf(visit func(*Leaf)) {
	switch {
	case f == nil || f.Shape == Sequence:
	case !slices.ContainsFunc(f.children, func(child *Field) bool { return child != nil }):
		visit(f.firstLeaf)
	default:
		for _, child := range f.children {
			child.EachLeaf(visit)
		}
	}
}
