package types

import (
	"cmp"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"weak"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// MaxNesting is how deeply arrays, structs and maps may lie within each other.
const MaxNesting = 100

// Field is one member of a struct.
type Field struct {
	Name string
	Type Type
}

// parts is what a nested type is made of. Equal parts are one object, so that types still compare with ==.
type parts struct {
	fields []Field
	depth  int
	name   RowName
}

// RowName tells a composite type, or a table's row type, from other records. It is zero for those.
type RowName struct {
	OID  uint32
	Name string
}

var interned = struct {
	sync.Mutex
	byKey map[string]weak.Pointer[parts]
}{byKey: map[string]weak.Pointer[parts]{}}

// intern raises an error for a type that is nested too deeply.
func intern(fields ...Field) *parts { return internAs(RowName{}, fields) }

func internAs(name RowName, fields []Field) *parts {
	var spelling []byte
	if name.OID != 0 {
		spelling = fmt.Appendf(spelling, "%d%q", name.OID, name.Name)
	}
	depth := 1
	for _, f := range fields {
		t := f.Type
		spelling = strconv.AppendQuote(spelling, f.Name)
		if t.parts != nil {
			depth, spelling = max(depth, t.parts.depth+1), fmt.Appendf(spelling, "%p", t.parts)
		}
		t.parts = nil
		spelling = fmt.Appendf(spelling, "%v", plainType(t))
	}
	if depth > MaxNesting {
		sqlerr.Raise(sqlerr.New(sqlerr.ProgramLimitExceeded, "a type is nested more than %d levels deep", MaxNesting))
	}
	interned.Lock()
	defer interned.Unlock()
	key := string(spelling)
	known := interned.byKey[key].Value()
	if known == nil {
		known = &parts{fields: slices.Clone(fields), depth: depth, name: name}
		interned.byKey[key] = weak.Make(known)
		runtime.AddCleanup(known, forget, key)
	}
	return known
}

// plainType prints all of a Type's fields.
type plainType Type

func forget(key string) {
	interned.Lock()
	defer interned.Unlock()
	if interned.byKey[key].Value() == nil {
		delete(interned.byKey, key)
	}
}

// ArrayOf returns the type of arrays of element. If that is an array itself the result is a list of lists,
// whose lengths may differ. An array of several dimensions has the same type as one of one.
func ArrayOf(element Type) Type { return Type{Kind: Array, parts: intern(Field{"element", element})} }

// StructOf returns the type of structs with some fields.
func StructOf(fields ...Field) Type { return Type{Kind: Struct, parts: intern(fields...)} }

// RecordOf returns the type of rows with some fields.
func RecordOf(fields ...Field) Type {
	return Type{Kind: Struct, Record: true, parts: intern(fields...)}
}

// CompositeOf returns a type of rows that has a name.
func CompositeOf(name RowName, fields ...Field) Type {
	return Type{Kind: Struct, Record: true, parts: internAs(name, fields)}
}

// RowName returns that of a composite type.
func (t Type) RowName() RowName {
	if t.parts == nil {
		return RowName{}
	}
	return t.parts.name
}

// CreatedOID returns the OID of an enum or a composite type, and 0 for any other.
func (t Type) CreatedOID() uint32 {
	if t.Labels != nil {
		return t.Labels.oid
	}
	return t.RowName().OID
}

// MapOf returns the type of maps. A map is held as a list of its entries.
func MapOf(key, value Type) Type {
	return Type{Kind: Map, parts: intern(Field{"entries", StructOf(Field{"key", key}, Field{"value", value})})}
}

// IsNested reports whether t is an array, a struct or a map.
func (t Type) IsNested() bool { return t.parts != nil }

// Fields returns a struct's fields, or else the one that holds the elements. They must not be changed.
func (t Type) Fields() []Field {
	if t.parts == nil {
		return nil
	}
	return t.parts.fields
}

// Element returns the type of an array's elements or a map's entries. For other types it is Unknown.
func (t Type) Element() Type {
	if t.parts == nil || t.Kind == Struct {
		return Type{}
	}
	return t.parts.fields[0].Type
}

// KeyAndValue returns the types of a map's entries.
func (t Type) KeyAndValue() (key, value Type) {
	entry := t.Element().Fields()
	return entry[0].Type, entry[1].Type
}

// FieldIndex finds a field by its name or, failing that, by its name in another case. It is -1 if there is none.
func (t Type) FieldIndex(name string) int {
	if i := slices.IndexFunc(t.Fields(), func(f Field) bool { return f.Name == name }); i >= 0 {
		return i
	}
	return slices.IndexFunc(t.Fields(), func(f Field) bool { return strings.EqualFold(f.Name, name) })
}

// WithFields returns a nested type of t's kind with other fields. A composite type keeps its name only with its own.
func (t Type) WithFields(fields ...Field) Type {
	if t.parts == nil || !slices.Equal(fields, t.parts.fields) {
		t.parts = intern(fields...)
	}
	return t
}

// Mapped returns a nested type with change applied to the type of each field.
func (t Type) Mapped(change func(Type) Type) Type {
	fields := slices.Clone(t.Fields())
	for i := range fields {
		fields[i].Type = change(fields[i].Type)
	}
	return t.WithFields(fields...)
}

// Contains reports whether test holds for t or for a type inside it.
func (t Type) Contains(test func(Type) bool) bool {
	return test(t) || slices.ContainsFunc(t.Fields(), func(f Field) bool { return f.Type.Contains(test) })
}

// ShowsAsJSON reports whether t is a nested type that PostgreSQL lacks, and its clients see as json.
func (t Type) ShowsAsJSON() bool {
	element := t.Element()
	return t.Kind == Map || t.Kind == Struct && !t.Record ||
		t.Kind == Array && (element.Kind == Array || element.ShowsAsJSON())
}

// spell writes a nested type, with the types inside it as name writes them.
func (t Type) spell(name func(Type) string) string {
	switch {
	case t.Vector:
		return t.CatalogName()
	case t.Record:
		return cmp.Or(t.RowName().Name, "record")
	case t.Kind == Map:
		key, value := t.KeyAndValue()
		return "map(" + name(key) + ", " + name(value) + ")"
	case t.Element().Kind == Array:
		return "list(" + name(t.Element()) + ")"
	case t.Kind == Array:
		return name(t.Element()) + "[]"
	}
	fields := make([]string, len(t.Fields()))
	for i, f := range t.Fields() {
		if f.Name == "" || isDigit(f.Name[0]) || strings.Trim(f.Name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			f.Name = `"` + strings.ReplaceAll(f.Name, `"`, `""`) + `"`
		}
		fields[i] = f.Name + " " + name(f.Type)
	}
	return "struct(" + strings.Join(fields, ", ") + ")"
}

// withDistinctNames numbers the fields that have an earlier one's name, since files find them by name.
func (t Type) withDistinctNames() Type {
	if len(t.Fields()) == 0 {
		sqlerr.Raise(sqlerr.Unsupported("storing a row without fields"))
	}
	fields, taken := slices.Clone(t.Fields()), map[string]bool{}
	for i, f := range fields {
		for n := 1; taken[fields[i].Name]; n++ {
			fields[i].Name = f.Name + "_" + strconv.Itoa(n)
		}
		taken[fields[i].Name] = true
	}
	return t.WithFields(fields...)
}
