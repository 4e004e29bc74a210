package types

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Label is one value of an enum. Its key is what rows hold and sort by, and it never changes, so labels can be added
// and renamed without touching a row.
type Label struct {
	Key  int64  `json:"key"`
	Text string `json:"text"`
}

// Labels is an enum type as it is at one time. It never changes.
type Labels struct {
	Schema, Name string
	oid          uint32
	inOrder      []Label
	byText       map[string]int64
}

// arrayOIDs is how far the OID of a created type's array lies from its own.
const arrayOIDs = 1 << 29

// ArrayOID returns that of a created type's array.
func ArrayOID(created uint32) uint32 { return created | arrayOIDs }

// ElementOID returns a created type's OID, given that or its array's.
func ElementOID(oid uint32) uint32 { return oid &^ arrayOIDs }

// NewLabels returns an enum type. The labels are in order of key.
func NewLabels(oid uint32, schema, name string, labels []Label) *Labels {
	l := &Labels{Schema: schema, Name: name, oid: oid, inOrder: labels, byText: make(map[string]int64, len(labels))}
	for _, label := range labels {
		l.byText[label.Text] = label.Key
	}
	return l
}

// Type returns the type of the values.
func (l *Labels) Type() Type { return Type{Kind: Enum, Labels: l} }

// All returns the labels in order. They must not be changed.
func (l *Labels) All() []Label { return l.inOrder }

// Text returns the label that has a key. It is empty for one that was added later.
func (l *Labels) Text(key int64) string {
	i, found := slices.BinarySearchFunc(l.inOrder, key, func(l Label, key int64) int { return cmp.Compare(l.Key, key) })
	if !found {
		return ""
	}
	return l.inOrder[i].Text
}

// Key returns the key of a label.
func (l *Labels) Key(text string) (int64, error) {
	key, found := l.byText[text]
	if !found {
		return 0, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input value for enum %s: \"%s\"", l.Name, text)
	}
	return key, nil
}

// WithoutEnums returns t with text in the place of each enum, as a file has it.
func (t Type) WithoutEnums() Type {
	switch {
	case t.Kind == Enum:
		return Of(Text)
	case t.IsNested():
		return t.Mapped(Type.WithoutEnums)
	}
	return t
}
