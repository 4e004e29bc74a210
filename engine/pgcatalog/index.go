package pgcatalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/engine/spell"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
)

func (s *Snapshot) indexRelation(table *catalog.Relation, index *catalog.Index) *relation {
	r := &relation{
		oid: catalog.OID(index.ID), schema: s.home(table.Name.Schema), name: index.Name, kind: indexKind,
		Access: catalog.Access{Owner: table.Owner, Comment: index.Comment}, created: table, index: index, size: noBytes,
	}
	r.columns = func() (columns []storage.Column) {
		for _, key := range s.keys(r, false) {
			for name, n := key.Name, 1; slices.ContainsFunc(columns, func(c storage.Column) bool {
				return c.Name == key.Name
			}); n++ {
				key.Name = name + strconv.Itoa(n)
			}
			// These methods keep something other than the value.
			if index.Method == "hash" {
				key.Type = types.Of(types.Int4)
			} else if index.Method == "gin" && key.Type.Kind == types.Array {
				key.Type = key.Type.Element()
			}
			columns = append(columns, key.Column)
		}
		return columns
	}
	return r
}

// allKeys returns an index's keys, and then its included columns.
func allKeys(index *catalog.Index) []catalog.IndexKey {
	keys := slices.Clone(index.Keys)
	for _, field := range index.Include {
		keys = append(keys, catalog.IndexKey{Field: field})
	}
	return keys
}

func (s *Snapshot) keys(r *relation, pretty bool) (keys []spell.Key) {
	for _, key := range allKeys(r.index) {
		keys = append(keys, s.describer(pretty).Key(r.created.Definition, key))
	}
	return keys
}

func (s *Snapshot) indexColumns() getters[*relation] {
	return getters[*relation]{
		"indexrelid":          func(r *relation) types.Value { return number(r.oid) },
		"indrelid":            func(r *relation) types.Value { return number(catalog.OID(r.created.ID)) },
		"indnatts":            func(r *relation) types.Value { return number(len(allKeys(r.index))) },
		"indnkeyatts":         func(r *relation) types.Value { return number(len(r.index.Keys)) },
		"indisunique":         func(r *relation) types.Value { return boolean(r.index.Unique) },
		"indnullsnotdistinct": func(r *relation) types.Value { return boolean(r.index.NullsNotDistinct) },
		"indimmediate":        func(r *relation) types.Value { return boolean(!r.created.IsDeferrable(r.index)) },
		"indisprimary": func(r *relation) types.Value {
			key := r.created.PrimaryKey()
			return boolean(key != nil && key.Index == r.index.ID)
		},
		"indkey": func(r *relation) types.Value {
			return array(types.Int2, allKeys(r.index), func(key catalog.IndexKey) types.Value {
				return number(r.created.Position(key.Field) + 1)
			})
		},
		"indoption": func(r *relation) types.Value {
			return array(types.Int2, r.index.Keys, func(key catalog.IndexKey) types.Value {
				return number(either(key.Descending, 1, 0) | either(key.NullsFirst, 2, 0))
			})
		},
		"indcollation": func(r *relation) types.Value {
			return array(types.OID, s.keys(r, false)[:len(r.index.Keys)], func(key spell.Key) types.Value {
				return number(describeType(key.Type).collation())
			})
		},
		"indclass": func(r *relation) types.Value {
			return array(types.OID, s.classesOf(r), func(c operatorClass) types.Value { return number(c.oid) })
		},
		"indexprs": func(r *relation) types.Value {
			var texts []string
			for _, key := range those(s.keys(r, false), func(key spell.Key) bool { return key.Expr != "" }) {
				texts = append(texts, key.Expr)
			}
			return onlyIf(texts != nil, text(strings.Join(texts, ", ")))
		},
		"indpred": func(r *relation) types.Value {
			if r.index.Where.Text == "" {
				return types.Null
			}
			return text(s.describer(false).Condition(r.created.Definition, r.index.Where))
		},
	}
}

// operatorClass is a row of pg_opclass, which lists those that indexes use.
type operatorClass struct {
	oid, method, input uint32
	name               string
	isDefault          bool
}

var operatorClassColumns = getters[operatorClass]{
	"oid":        func(c operatorClass) types.Value { return number(c.oid) },
	"opcmethod":  func(c operatorClass) types.Value { return number(c.method) },
	"opcname":    func(c operatorClass) types.Value { return text(c.name) },
	"opcintype":  func(c operatorClass) types.Value { return number(c.input) },
	"opcdefault": func(c operatorClass) types.Value { return boolean(c.isDefault) },
}

func (s *Snapshot) classesOf(r *relation) []operatorClass {
	classes, keys := make([]operatorClass, len(r.index.Keys)), s.keys(r, false)
	for i, key := range r.index.Keys {
		usual, input := spell.DefaultClass(r.index.Method, keys[i].Type)
		name := cmp.Or(key.Class, usual)
		classes[i] = operatorClass{
			s.number(operatorsClass, r.method(), name), r.method(),
			cmp.Or(pseudoTypes[input.Kind.CatalogName()], input.OID()), name, name == usual,
		}
	}
	return classes
}

func (s *Snapshot) operatorClasses() (all []operatorClass) {
	for _, r := range s.createdOf(indexKind) {
		all = append(all, s.classesOf(r)...)
	}
	slices.SortStableFunc(all, func(a, b operatorClass) int { return cmp.Compare(a.oid, b.oid) })
	return slices.CompactFunc(all, func(a, b operatorClass) bool { return a.oid == b.oid })
}
