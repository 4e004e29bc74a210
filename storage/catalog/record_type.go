package catalog

import (
	"slices"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
)

// storedType is a type in the manifest. Every name in this file is part of the stored format, and can never change.
type storedType struct {
	Type string `json:"type"`
	// Array makes it an array of what the rest describes.
	Array     bool  `json:"array,omitempty"`
	Precision int   `json:"precision,omitempty"`
	Scale     int   `json:"scale,omitempty"`
	Trimmed   bool  `json:"trimmed,omitempty"`
	Length    int32 `json:"length,omitempty"`
	Rounded   uint8 `json:"rounded,omitempty"`
	Record    bool  `json:"record,omitempty"`
	// Enum is the ID of one.
	Enum uint64 `json:"enum,omitempty"`
	// Composite is the ID of the relation whose rows a record is, and CompositeName its name.
	Composite     uint64 `json:"composite,omitempty"`
	CompositeName string `json:"composite_name,omitempty"`
	// Parts are a struct's fields, or the one of a list's elements or a map's entries.
	Parts []storedPart `json:"parts,omitempty"`
}

type storedPart struct {
	Name string `json:"name"`
	storedType
}

var storedKinds = [...]string{
	types.Bool: "bool", types.Int2: "int2", types.Int4: "int4", types.Int8: "int8",
	types.Float4: "float4", types.Float8: "float8", types.Numeric: "numeric",
	types.Text: "text", types.Varchar: "varchar", types.Char: "bpchar",
	types.Bytea: "bytea", types.UUID: "uuid", types.JSON: "json", types.JSONB: "jsonb",
	types.Name: "name", types.QuotedChar: "char", types.TimeTZ: "timetz", types.Inet: "inet", types.Cidr: "cidr",
	types.Date: "date", types.Time: "time", types.Timestamp: "timestamp",
	types.TimestampTZ: "timestamptz", types.Interval: "interval",
	types.Enum: "enum", types.Array: "list", types.Struct: "struct", types.Map: "map",
	types.TimestampNanos: "timestamp_ns", types.TimestampTZNanos: "timestamptz_ns",
}

func storeType(t types.Type) storedType {
	if t.Kind == types.Array && !t.Element().IsNested() {
		stored := storeType(t.Element())
		stored.Array = true
		return stored
	}
	stored := storedType{
		Type: storedKinds[t.Kind], Trimmed: t.Trimmed, Length: t.Length, Rounded: t.Rounded, Record: t.Record,
	}
	stored.Precision, stored.Scale = t.Declared()
	if t.Kind == types.Enum {
		stored.Enum = IDOf(t.OID())
	}
	if name := t.RowName(); name.OID != 0 {
		stored.Composite, stored.CompositeName = IDOf(name.OID), name.Name
	}
	for _, field := range t.Fields() {
		stored.Parts = append(stored.Parts, storedPart{field.Name, storeType(field.Type)})
	}
	return stored
}

// sqlType checks a type that lies within so many others.
func (s storedType) sqlType(state *State, depth int) (t types.Type, ok bool) {
	if s.Array {
		depth++
	}
	kind := slices.Index(storedKinds[:], s.Type)
	if kind <= 0 || depth > types.MaxNesting || s.Precision < 0 || s.Length < 0 ||
		max(s.Precision, s.Scale, -s.Scale) > types.MaxDeclared || s.Rounded > types.MaxSecondDecimals {
		return t, false
	}
	fields := make([]types.Field, len(s.Parts))
	for i, part := range s.Parts {
		fields[i].Name = part.Name
		if fields[i].Type, ok = part.sqlType(state, depth+1); !ok {
			return t, false
		}
	}
	switch t.Kind = types.Kind(kind); {
	case t.Kind == types.Numeric:
		t = types.Decimal(s.Precision, s.Scale)
	case t.Kind == types.Enum:
		enum, found := state.Object(s.Enum).(*Enum)
		if !found {
			return t, false
		}
		t = enum.Labels.Type()
	case t.Kind == types.Struct && len(fields) > 0 && s.Composite != 0:
		t = types.CompositeOf(types.RowName{OID: OID(s.Composite), Name: s.CompositeName}, fields...)
	case t.Kind == types.Struct && len(fields) > 0, t.Kind == types.Array && len(fields) == 1,
		t.Kind == types.Map && len(fields) == 1 && len(fields[0].Type.Fields()) == 2:
		t = t.WithFields(fields...)
	case t.Layout() >= types.Lists:
		return t, false
	}
	t.Trimmed, t.Length, t.Rounded, t.Record = s.Trimmed, s.Length, s.Rounded, s.Record
	if s.Array {
		t = types.ArrayOf(t)
	}
	return t, true
}

// storeValue returns the text of a scalar, or nil for none.
func storeValue(t types.Type, value *types.Value) *string {
	if value == nil {
		return nil
	}
	return new(string(types.AppendText(nil, t, *value, time.UTC)))
}

func loadValue(t types.Type, text *string) (*types.Value, error) {
	if text == nil {
		return nil, nil
	}
	value, err := types.Parse(t, *text, types.Locale{Zone: time.UTC})
	return &value, err
}
