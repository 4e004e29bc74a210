package iceberg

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

type structType struct {
	ID     int     `json:"schema-id"`
	Fields []field `json:"fields"`
}

type field struct {
	ID             int32           `json:"id"`
	Name           string          `json:"name"`
	Type           dataType        `json:"type"`
	InitialDefault json.RawMessage `json:"initial-default"`
}

func (f field) hasDefault() bool {
	return f.InitialDefault != nil && string(f.InitialDefault) != "null"
}

// dataType is a name, or an object for a nested type.
type dataType struct {
	Type    string    `json:"type"`
	Fields  []field   `json:"fields"`
	Element *dataType `json:"element"`
	Key     *dataType `json:"key"`
	Value   *dataType `json:"value"`
}

func (t *dataType) UnmarshalJSON(data []byte) error {
	type plain dataType
	if data[0] == '"' {
		return json.Unmarshal(data, &t.Type)
	}
	return json.Unmarshal(data, (*plain)(t))
}

// nameMapping gives IDs to the columns of files that were written without.
type nameMapping struct {
	ID     *int32        `json:"field-id"`
	Names  []string      `json:"names"`
	Fields []nameMapping `json:"fields"`
}

// within returns the mapping of a list's element, or of a map's key or value.
func within(mappings []nameMapping, name string) []nameMapping {
	for _, m := range mappings {
		if slices.Contains(m.Names, name) {
			return m.Fields
		}
	}
	return nil
}

var kinds = map[string]types.Kind{
	"boolean": types.Bool, "int": types.Int4, "long": types.Int8, "float": types.Float4, "double": types.Float8,
	"date": types.Date, "time": types.Time, "timestamp": types.Timestamp, "timestamptz": types.TimestampTZ,
	"timestamp_ns": types.TimestampNanos, "timestamptz_ns": types.TimestampTZNanos, "string": types.Text,
	"uuid": types.UUID, "binary": types.Bytea, "fixed": types.Bytea, "unknown": types.Text,
}

func columnOf(f field, names []nameMapping) (lake.Column, error) {
	t, mapping, err := ofField(f, names, 0)
	c := lake.Column{Column: storage.Column{Name: f.Name, Type: t}, Mapping: mapping}
	if err != nil || !f.hasDefault() {
		return c, err
	}
	text := string(f.InitialDefault)
	if _ = json.Unmarshal(f.InitialDefault, &text); t.Kind == types.Bytea { // What is no string stays as it is.
		text = `\x` + text
	}
	if t.IsNested() {
		return c, sqlerr.Unsupported("the initial default of the nested Iceberg column %q", f.Name)
	}
	value, err := types.Parse(t, text, types.Locale{Zone: time.UTC})
	c.Missing = &value
	return c, err
}

func ofField(f field, names []nameMapping, depth int) (types.Type, column.Mapping, error) {
	var own nameMapping
	if at := slices.IndexFunc(names, func(m nameMapping) bool { return m.ID != nil && *m.ID == f.ID }); at >= 0 {
		own = names[at]
	}
	t, mapping, err := ofType(&f.Type, own.Fields, depth)
	mapping.ID, mapping.ByID, mapping.Names = f.ID, true, own.Names
	if depth > 0 && f.hasDefault() {
		err = sqlerr.Unsupported("the initial default of the Iceberg struct's field %q", f.Name)
	}
	return t, mapping, cmp.Or(err, types.CheckText(f.Name))
}

func ofType(d *dataType, names []nameMapping, depth int) (t types.Type, m column.Mapping, err error) {
	var precision, scale int
	name, _, _ := strings.Cut(d.Type, "[")
	switch n, _ := fmt.Sscanf(strings.ReplaceAll(d.Type, " ", ""), "decimal(%d,%d)", &precision, &scale); {
	case depth >= types.MaxNesting/2:
		return t, m, sqlerr.New(sqlerr.ProgramLimitExceeded, "a column is nested more than %d deep", types.MaxNesting/2)
	case kinds[name] != 0:
		return types.Of(kinds[name]), m, nil
	case n == 2:
		t, err = types.Lookup("numeric", precision, scale)
		return t, m, err
	case name == "list" && d.Element != nil:
		t, m, err = ofType(d.Element, within(names, "element"), depth+1)
		return types.ArrayOf(t), column.Mapping{Parts: lake.OfElements(m)}, err
	case name == "map" && d.Key != nil && d.Value != nil:
		key, ofKey, keyErr := ofType(d.Key, within(names, "key"), depth+1)
		t, m, err = ofType(d.Value, within(names, "value"), depth+1)
		return types.MapOf(key, t), column.Mapping{Parts: lake.OfEntries(ofKey, m)}, cmp.Or(keyErr, err)
	case name != "struct" || len(d.Fields) == 0:
		return t, m, sqlerr.Unsupported("the Iceberg type %q", d.Type)
	}
	return lake.StructOf(len(d.Fields), func(i int) (string, types.Type, column.Mapping, error) {
		t, m, err := ofField(d.Fields[i], names, depth+1)
		return d.Fields[i].Name, t, m, err
	})
}
