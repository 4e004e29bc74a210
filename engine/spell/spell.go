// Package spell writes stored SQL with the names that things have now, and the definitions that the system catalog
// shows. It is an engine part, not supported API.
package spell

import (
	"cmp"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/sql/parse"
	"github.com/stagecut/stagecut/storage/catalog"
)

// Speller knows a transaction's objects.
type Speller struct {
	Stored, Temp *catalog.State
	// IsVisible, if not nil, says which objects are named without their schema.
	IsVisible func(catalog.Object) bool
}

// Object returns what has an ID, or nil.
func (s Speller) Object(id uint64) catalog.Object {
	return cmp.Or(s.Stored.Object(id), s.Temp.Object(id))
}

// Name returns an object's, as SQL.
func (s Speller) Name(object catalog.Object) string {
	name := catalog.NameOf(object)
	if s.IsVisible != nil && s.IsVisible(object) {
		return parse.QuoteIdent(name.Name)
	}
	return parse.QuoteIdent(name.Schema) + "." + parse.QuoteIdent(name.Name)
}

// SQL returns a text that belongs to a relation. What has been dropped, as by another session under a temporary table,
// keeps the name that it was written with.
func (s Speller) SQL(sql catalog.SQL, owner *catalog.Definition) string {
	return sql.Spell(func(m catalog.Mention) string {
		switch object := s.Object(m.Object); {
		case m.Kind == catalog.ColumnMention:
			return Column(owner, m.Field)
		case m.Kind == catalog.InstantMention:
			return parse.QuoteLiteral(m.Instant)
		case object == nil:
			return ""
		case m.Kind == catalog.TypeMention, m.Kind == catalog.FunctionMention:
			return s.Name(object)
		case m.Kind == catalog.RelationMention:
			return parse.QuoteLiteral(s.Name(object))
		default:
			enum, ok := object.(*catalog.Enum)
			if !ok {
				return ""
			}
			return parse.QuoteLiteral(labelsOf(m, enum.Labels.Type()))
		}
	})
}

func labelsOf(m catalog.Mention, enum types.Type) string {
	if m.Labels == nil {
		return enum.Labels.Text(m.Label)
	}
	var packed []byte
	for _, key := range m.Labels {
		element := types.Null
		if key != nil {
			element = types.Value{Int: *key}
		}
		packed = types.AppendElement(packed, enum, element)
	}
	return string(types.AppendText(nil, types.ArrayOf(enum), types.Value{Bytes: string(packed)}, nil))
}

// Column returns the name of the column that has a field, as SQL.
func Column(table *catalog.Definition, field string) string {
	return parse.QuoteIdent(table.Columns[table.Position(field)].Name)
}

// Columns is Column of several fields.
func Columns(table *catalog.Definition, fields []string) []string {
	names := make([]string, len(fields))
	for i, field := range fields {
		names[i] = Column(table, field)
	}
	return names
}

// Keys returns the columns and expressions of an index.
func (s Speller) Keys(table *catalog.Definition, index *catalog.Index) []string {
	keys := make([]string, len(index.Keys))
	for i, key := range index.Keys {
		if keys[i] = s.SQL(key.Expr, table); key.Field != "" {
			keys[i] = Column(table, key.Field)
		}
	}
	return keys
}
