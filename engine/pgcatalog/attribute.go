package pgcatalog

import (
	"maps"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/catalog"
)

// attribute is a row of pg_attribute and, if it has a default, of pg_attrdef.
type attribute struct {
	*catalog.Column
	table    *relation
	position int
}

func (a attribute) dataType() *dataType { return describeType(a.Type) }

// hasDefault is false for an identity, whose sequence PostgreSQL calls without one.
func (a attribute) hasDefault() bool { return a.Default.Text != "" && a.Identity == "" }

var attributeColumns = getters[attribute]{
	"attrelid":     func(a attribute) types.Value { return number(a.table.oid) },
	"attname":      func(a attribute) types.Value { return text(validText(a.Name)) },
	"atttypid":     func(a attribute) types.Value { return number(declaredOID(a.Column)) },
	"attlen":       func(a attribute) types.Value { return number(a.Type.WireLength()) },
	"attnum":       func(a attribute) types.Value { return number(a.position) },
	"attndims":     func(a attribute) types.Value { return number(either(a.Type.Kind == types.Array, 1, 0)) },
	"atttypmod":    func(a attribute) types.Value { return number(declaredModifier(a.Column)) },
	"attbyval":     func(a attribute) types.Value { return boolean(a.dataType().byValue()) },
	"attalign":     func(a attribute) types.Value { return text(a.dataType().alignment()) },
	"attstorage":   func(a attribute) types.Value { return text(a.dataType().storage()) },
	"attcollation": func(a attribute) types.Value { return number(a.dataType().collation()) },
	"attnotnull":   func(a attribute) types.Value { return boolean(a.NotNull) },
	"atthasdef":    func(a attribute) types.Value { return boolean(a.hasDefault()) },
	"attidentity":  func(a attribute) types.Value { return text(string(a.Identity)) },
	"attgenerated": func(a attribute) types.Value { return text(either(a.IsGenerated, "s", "")) },
}

var attributeOwner = getters[*relation]{"attrelid": func(r *relation) types.Value { return number(r.oid) }}

// attributes asks only those relations for their columns that the query can be about.
func (s *Snapshot) attributes() rows {
	// A generous guess makes this the side of a join that the other narrows.
	const columnsPerTable = 100
	return rows{columnsPerTable * len(s.relations()), func(r *reading) error {
		wanted, err := attributeOwner.narrow(r, s.relations())
		if err != nil {
			return err
		}
		var all []attribute
		for _, table := range wanted {
			if err := r.Context.Err(); err != nil {
				return err
			}
			all = append(all, table.attributes()...)
		}
		return attributeColumns.emit(r, all)
	}, maps.Keys(attributeColumns)}
}

func (r *relation) attributes() []attribute {
	columns := r.own().Columns
	if len(columns) == 0 {
		columns = catalog.ColumnsOf(r.columns())
	}
	attributes := make([]attribute, len(columns))
	for i := range columns {
		attributes[i] = attribute{&columns[i], r, i + 1}
	}
	return attributes
}

func (s *Snapshot) defaults() (defaults []attribute) {
	for _, r := range s.createdOf(tableKind) {
		defaults = append(defaults, those(r.attributes(), attribute.hasDefault)...)
	}
	return defaults
}

func (s *Snapshot) defaultOID(a attribute) uint32 {
	return s.number(defaultClass, a.table.oid, a.Field)
}

func (s *Snapshot) defaultColumns() getters[attribute] {
	return getters[attribute]{
		"oid":     func(a attribute) types.Value { return number(s.defaultOID(a)) },
		"adrelid": attributeColumns["attrelid"],
		"adnum":   attributeColumns["attnum"],
		"adbin":   func(a attribute) types.Value { return text(s.describer(false).Default(a.table.own(), a.Column)) },
	}
}

// positions gives the numbers of the columns that have some fields, or NULL if there are none.
func positions(table *catalog.Definition, fields []string) types.Value {
	return onlyIf(len(fields) > 0, array(types.Int2, fields, func(field string) types.Value {
		return number(table.Position(field) + 1)
	}))
}
