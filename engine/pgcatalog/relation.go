package pgcatalog

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function/introspect"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/listing"
)

// schema is a row of pg_namespace.
type schema struct {
	oid  uint32
	name string
}

var namespaceColumns = getters[*schema]{
	"oid":     func(s *schema) types.Value { return number(s.oid) },
	"nspname": func(s *schema) types.Value { return text(s.name) },
}

func (s *Snapshot) schemas() []*schema {
	s.listSchemas.Do(func() {
		s.schemaList = []*schema{{catalogOID, CatalogSchema}, {informationOID, InformationSchema}}
		if len(s.source.Temp.Relations()) > 0 {
			s.schemaList = append(s.schemaList, &schema{introspect.TempNamespace, TempSchema})
		}
		for _, stored := range catalog.All[*catalog.Schema](s.source.Stored) {
			s.schemaList = append(s.schemaList, &schema{
				either(stored.ID == catalog.PublicID, publicOID, catalog.OID(stored.ID)), stored.Name,
			})
		}
		slices.SortFunc(s.schemaList, func(a, b *schema) int { return cmp.Compare(a.oid, b.oid) })
	})
	return s.schemaList
}

func (s *Snapshot) schemaNamed(name string) *schema {
	if name == catalog.TempSchema {
		name = TempSchema
	}
	return first(s.schemas(), func(other *schema) bool { return other.name == name })
}

func first[T any](items []*T, matches func(*T) bool) *T {
	if i := slices.IndexFunc(items, matches); i >= 0 {
		return items[i]
	}
	return nil
}

// relation is a row of pg_class.
type relation struct {
	oid    uint32
	schema *schema
	name   string
	// view is empty for a table.
	view string
	// created is nil unless CREATE made the relation.
	created   *catalog.Relation
	fromFiles bool
	columns   func() []storage.Column
	size      func() int64
}

func (r *relation) isCreatedTable() bool { return r.created != nil && r.view == "" }

var classColumns = getters[*relation]{
	"oid":            func(r *relation) types.Value { return number(r.oid) },
	"relname":        func(r *relation) types.Value { return text(r.name) },
	"relnamespace":   func(r *relation) types.Value { return number(r.schema.oid) },
	"relkind":        func(r *relation) types.Value { return text(either(r.view == "", "r", "v")) },
	"relreplident":   func(r *relation) types.Value { return text(either(r.view == "", "d", "n")) },
	"relpersistence": func(r *relation) types.Value { return text(either(r.schema.name == TempSchema, "t", "p")) },
	"relnatts":       func(r *relation) types.Value { return number(len(r.columns())) },
	"relam": func(r *relation) types.Value {
		return number(either(r.view != "", 0, either(r.fromFiles, filesMethodOID, heapMethodOID)))
	},
	"reltuples": func(r *relation) types.Value {
		if !r.isCreatedTable() {
			return types.Value{Float: -1} // Unknown, so that a listing opens no file.
		}
		return types.Value{Float: float64(float32(r.created.Rows()))}
	},
	"reloptions": func(r *relation) types.Value {
		if r.created == nil || r.created.Buckets == 0 {
			return types.Null
		}
		var keys []string
		for _, i := range r.created.BucketColumns {
			keys = append(keys, r.created.Columns[i].Name)
		}
		return array(types.Text, []string{
			"bucket_by=" + strings.Join(keys, ","), "buckets=" + strconv.Itoa(r.created.Buckets),
		}, text)
	},
}

func (s *Snapshot) relations() []*relation {
	s.listRelations.Do(func() {
		s.byName, s.byOID = map[catalog.Name]*relation{}, map[uint32]*relation{}
		for _, d := range sortedDeclarations() {
			r := &relation{
				oid: d.oid, columns: func() []storage.Column { return d.columnsIn(s) }, size: func() int64 { return 0 },
			}
			if d.view != nil {
				r.view = d.view.Text
			}
			s.add(d.name, r)
		}
		for _, created := range s.source.Stored.Relations() {
			s.add(created.Name, createdRelation(created, catalog.OID(created.ID)))
		}
		for _, created := range s.source.Temp.Relations() {
			s.add(created.Name, createdRelation(created, catalog.OID(created.ID)))
		}
		for _, table := range s.source.Registered.Relations() {
			columns := table.PlainColumns
			s.add(table.Name, &relation{oid: s.source.Numbers.oid(numbered{files: table.Name.Name}), fromFiles: true,
				columns: columns, size: table.Bytes})
		}
		for _, found := range s.source.Files.Tables(s.source.Context) {
			s.add(catalog.Name{Schema: catalog.PublicSchema, Name: found.Name}, s.fileRelation(found))
		}
	})
	return s.relationList
}

// add lists a relation, unless its schema is gone or its name is taken. A file's name need not be text.
func (s *Snapshot) add(name catalog.Name, r *relation) {
	if r.schema, r.name = s.schemaNamed(name.Schema), name.Name; r.schema == nil || types.CheckText(r.name) != nil {
		return
	}
	if name.Schema = r.schema.name; s.byName[name] == nil {
		s.relationList, s.byName[name], s.byOID[r.oid] = append(s.relationList, r), r, r
	}
}

func createdRelation(created *catalog.Relation, oid uint32) *relation {
	r := &relation{
		oid: oid, created: created, columns: created.PlainColumns, size: created.Bytes,
	}
	if created.View != nil {
		r.view = created.View.Query.Text
	}
	return r
}

func (s *Snapshot) fileRelation(found listing.Listed) *relation {
	return &relation{
		oid: s.source.Numbers.oid(numbered{files: found.Name}), fromFiles: true,
		size: func() int64 { return found.Bytes(s.source.Context) },
		columns: sync.OnceValue(func() []storage.Column {
			if opened, err := found.Open(s.source.Context); err == nil {
				return opened.Columns()
			}
			return nil
		}),
	}
}

// relationNamed finds a relation in one schema or, if that is empty, along the search path.
func (s *Snapshot) relationNamed(schemaName, name string) *relation {
	s.relations()
	for _, candidate := range either(schemaName == "", SearchPath(s.source.Settings.SearchPath), []string{schemaName}) {
		if r := s.byName[catalog.Name{Schema: either(candidate == catalog.TempSchema, TempSchema, candidate),
			Name: name}]; r != nil {
			return r
		}
	}
	return nil
}
