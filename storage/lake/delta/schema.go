package delta

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format/parquet/column"
	"github.com/stagecut/stagecut/storage/lake"
)

// dataType is a type in the schema's JSON: a name, or an object for a nested one.
type dataType struct {
	Type              string    `json:"type"`
	Fields            []field   `json:"fields,omitempty"`
	ElementType       *dataType `json:"elementType,omitempty"`
	ContainsNull      *bool     `json:"containsNull,omitempty"`
	KeyType           *dataType `json:"keyType,omitempty"`
	ValueType         *dataType `json:"valueType,omitempty"`
	ValueContainsNull *bool     `json:"valueContainsNull,omitempty"`
}

type plainType dataType

func (t *dataType) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Type)
	}
	return json.Unmarshal(data, (*plainType)(t))
}

func (t dataType) MarshalJSON() ([]byte, error) {
	if t.Fields == nil && t.ElementType == nil && t.KeyType == nil {
		return json.Marshal(t.Type)
	}
	return json.Marshal(plainType(t))
}

type field struct {
	Name     string   `json:"name"`
	Type     dataType `json:"type"`
	Nullable bool     `json:"nullable"`
	Metadata struct {
		ID            int32           `json:"delta.columnMapping.id,omitempty"`
		PhysicalName  string          `json:"delta.columnMapping.physicalName,omitempty"`
		Invariant     string          `json:"delta.invariants,omitempty"`
		Generation    string          `json:"delta.generationExpression,omitempty"`
		Default       string          `json:"CURRENT_DEFAULT,omitempty"`
		Declared      string          `json:"__CHAR_VARCHAR_TYPE_STRING,omitempty"`
		IdentityStart json.RawMessage `json:"delta.identity.start,omitempty"`
		TypeChanges   json.RawMessage `json:"delta.typeChanges,omitempty"`
	} `json:"metadata"`
}

var kinds = map[string]types.Kind{
	"boolean": types.Bool, "byte": types.Int2, "short": types.Int2, "integer": types.Int4, "long": types.Int8,
	"float": types.Float4, "double": types.Float8, "string": types.Text, "binary": types.Bytea, "date": types.Date,
	"timestamp": types.TimestampTZ, "timestamp_ntz": types.Timestamp, "void": types.Text,
}

// schema is a table's metadata, understood.
type schema struct {
	*metadata
	fields  []field
	columns []lake.Column
	// partitions are the positions of the partition's columns.
	partitions []int
	// mode is that of column mapping: name, id or empty.
	mode string
	// zone, if not nil, is that of the partition values which name none.
	zone *time.Location
}

func parseSchema(m *metadata, p *protocol) (*schema, error) {
	s := &schema{metadata: m}
	if mode := m.Configuration["delta.columnMapping.mode"]; p.mapsColumns() && mode != "none" {
		s.mode = mode
	}
	var root dataType
	switch err := json.Unmarshal([]byte(m.SchemaString), &root); {
	case err != nil:
		return nil, err
	case cmp.Or(m.Format.Provider, "parquet") != "parquet":
		return nil, sqlerr.Unsupported("a Delta table of %s files", m.Format.Provider)
	case s.mode != "" && s.mode != "name" && s.mode != "id":
		return nil, sqlerr.Unsupported("the Delta column mapping mode %q", s.mode)
	}
	s.fields = root.Fields
	for _, f := range s.fields {
		t, mapping, err := s.ofField(f, 0)
		if err != nil {
			return nil, err
		}
		s.columns = append(s.columns, lake.Column{
			Column: storage.Column{Name: f.Name, Type: t, NotNull: !f.Nullable}, Mapping: mapping,
		})
	}
	for _, name := range m.PartitionColumns {
		at := s.position(name)
		if at < 0 || s.columns[at].Type.IsNested() {
			return nil, fmt.Errorf("it has no scalar column %q to be partitioned by", name)
		}
		s.partitions = append(s.partitions, at)
	}
	return s, nil
}

// position finds a column. Delta's names differ in more than case.
func (s *schema) position(name string) int {
	return slices.IndexFunc(s.fields, func(f field) bool { return strings.EqualFold(f.Name, name) })
}

// physicalName returns a field's in files, statistics and partition values.
func (s *schema) physicalName(f field) string {
	if s.mode == "" {
		return f.Name
	}
	return cmp.Or(f.Metadata.PhysicalName, f.Name)
}

func (s *schema) ofField(f field, depth int) (types.Type, column.Mapping, error) {
	t, mapping, err := s.ofType(&f.Type, depth)
	mapping.ID, mapping.ByID, mapping.Names = f.Metadata.ID, s.mode == "id", []string{s.physicalName(f)}
	return t, mapping, cmp.Or(err, types.CheckText(f.Name))
}

func (s *schema) ofType(d *dataType, depth int) (t types.Type, m column.Mapping, err error) {
	var precision, scale int
	switch n, _ := fmt.Sscanf(strings.ReplaceAll(d.Type, " ", ""), "decimal(%d,%d)", &precision, &scale); {
	case depth >= types.MaxNesting/2:
		return t, m, sqlerr.New(sqlerr.ProgramLimitExceeded, "a column is nested more than %d deep", types.MaxNesting/2)
	case kinds[d.Type] != 0:
		return types.Of(kinds[d.Type]), m, nil
	case n == 2:
		t, err = types.Lookup("numeric", precision, scale)
		return t, m, err
	case d.Type == "array" && d.ElementType != nil:
		t, m, err = s.ofType(d.ElementType, depth+1)
		return types.ArrayOf(t), column.Mapping{Parts: lake.OfElements(m)}, err
	case d.Type == "map" && d.KeyType != nil && d.ValueType != nil:
		key, ofKey, keyErr := s.ofType(d.KeyType, depth+1)
		t, m, err = s.ofType(d.ValueType, depth+1)
		return types.MapOf(key, t), column.Mapping{Parts: lake.OfEntries(ofKey, m)}, cmp.Or(keyErr, err)
	case d.Type != "struct" || len(d.Fields) == 0:
		return t, m, sqlerr.Unsupported("the Delta type %q", d.Type)
	}
	return lake.StructOf(len(d.Fields), func(i int) (string, types.Type, column.Mapping, error) {
		t, m, err := s.ofField(d.Fields[i], depth+1)
		return d.Fields[i].Name, t, m, err
	})
}

// typeFor returns the Delta type that holds a SQL type's values.
func typeFor(t types.Type) (d dataType, err error) {
	switch precision, scale := t.AsDecimal(); {
	case t.Kind == types.Numeric && precision <= types.MaxPrecision:
		return dataType{Type: fmt.Sprintf("decimal(%d,%d)", precision, scale)}, nil
	case t.Kind == types.Struct:
		fields, err := fieldsFor(t.Storable().Fields())
		return dataType{Type: "struct", Fields: fields}, err
	case t.Kind == types.Array:
		d, err = typeFor(t.Element())
		return dataType{Type: "array", ElementType: new(d), ContainsNull: new(true)}, err
	case t.Kind == types.Map:
		key, value := t.KeyAndValue()
		ofKey, keyErr := typeFor(key)
		d, err = typeFor(value)
		return dataType{Type: "map", KeyType: &ofKey, ValueType: new(d), ValueContainsNull: new(true)},
			cmp.Or(keyErr, err)
	case t.IsString() || t.TravelsAsText() ||
		slices.Contains([]types.Kind{types.UUID, types.JSON, types.JSONB, types.Enum, types.Unknown}, t.Kind):
		return dataType{Type: "string"}, nil
	}
	for name, kind := range kinds {
		if kind == t.Kind && name != "byte" {
			return dataType{Type: name}, nil
		}
	}
	return d, sqlerr.Unsupported("type %s in a Delta table", t).
		WithHint("Cast the column, for example to text or timestamp.")
}

func fieldsFor(columns []types.Field) ([]field, error) {
	fields, seen := make([]field, len(columns)), map[string]bool{}
	for i, c := range columns {
		t, err := typeFor(c.Type)
		if err != nil {
			return nil, err
		}
		if seen[strings.ToLower(c.Name)] {
			return nil, sqlerr.New(sqlerr.DuplicateColumn,
				"a Delta table cannot have two columns named %q in any letter case", c.Name)
		}
		fields[i], seen[strings.ToLower(c.Name)] = field{Name: c.Name, Type: t, Nullable: true}, true
	}
	return fields, nil
}
