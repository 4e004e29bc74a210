package pgcatalog

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/catalog"
	"github.com/stagecut/stagecut/storage/listing"
)

// relationKind is a value of relkind.
type relationKind string

const (
	tableKind        relationKind = "r"
	viewKind         relationKind = "v"
	materializedKind relationKind = "m"
	sequenceKind     relationKind = "S"
	indexKind        relationKind = "i"
	compositeKind    relationKind = "c"
)

var relationKinds = map[catalog.Kind]relationKind{
	catalog.TableKind: tableKind, catalog.ViewKind: viewKind, catalog.MaterializedViewKind: materializedKind,
	catalog.SequenceKind: sequenceKind, catalog.CompositeKind: compositeKind,
}

// relation is a row of pg_class.
type relation struct {
	oid    uint32
	schema *schema
	name   string
	kind   relationKind
	catalog.Access
	// created is nil unless CREATE made the relation. For an index it is the table.
	created *catalog.Relation
	index   *catalog.Index
	// declared is set for a system relation.
	declared *declaration
	columns  func() []storage.Column
	size     func() int64
}

func (r *relation) isFromFiles() bool { return r.created == nil && r.declared == nil }

// own returns the definition of a created relation that is no index, or else an empty one.
func (r *relation) own() *catalog.Definition {
	if r.created == nil || r.index != nil {
		return &catalog.Definition{}
	}
	return r.created.Definition
}

func (r *relation) method() uint32 {
	switch {
	case r.index != nil:
		return indexMethodOIDs[r.index.Method]
	case r.kind == viewKind, r.kind == sequenceKind, r.kind == compositeKind:
		return 0
	}
	return either[uint32](r.isFromFiles(), filesMethodOID, heapMethodOID)
}

func (r *relation) options() []string {
	if r.index != nil {
		return r.index.Options
	}
	d := r.own()
	var layout, keys []string
	for _, i := range d.BucketColumns {
		keys = append(keys, d.Columns[i].Name)
	}
	if d.Buckets > 0 {
		layout = []string{"bucket_by=" + strings.Join(keys, ","), "buckets=" + strconv.Itoa(d.Buckets)}
	}
	if len(d.SortFields) > 0 {
		layout = append(layout, "sort_by="+strings.Join(d.NamesOf(d.SortFields), ","))
	}
	return append(layout, d.Options...)
}

func (s *Snapshot) persistence(r *relation) string {
	d := r.own()
	switch {
	case r.schema == tempSchema:
		return "t"
	case r.index != nil:
		d = r.created.Definition
	case d.Sequence != nil && d.Sequence.OwnedBy != 0 && !d.Unlogged:
		d = s.stateOf(r.created).ByID(d.Sequence.OwnedBy).Definition
	}
	return either(d.Unlogged, "u", "p")
}

func (s *Snapshot) classColumns() getters[*relation] {
	return getters[*relation]{
		"oid":          func(r *relation) types.Value { return number(r.oid) },
		"relname":      func(r *relation) types.Value { return text(r.name) },
		"relnamespace": func(r *relation) types.Value { return number(r.schema.oid) },
		"reltype": func(r *relation) types.Value {
			return number(either(r.own().ID != 0 && r.kind != sequenceKind, r.oid, 0))
		},
		"relkind":        func(r *relation) types.Value { return text(string(r.kind)) },
		"relowner":       func(r *relation) types.Value { return number(catalog.RoleOID(r.Owner)) },
		"relacl":         func(r *relation) types.Value { return acl(r.Grants, s.roleName) },
		"relam":          func(r *relation) types.Value { return number(r.method()) },
		"relpersistence": func(r *relation) types.Value { return text(s.persistence(r)) },
		"relnatts":       func(r *relation) types.Value { return number(len(r.columns())) },
		"relhasindex":    func(r *relation) types.Value { return boolean(len(r.own().Indexes) > 0) },
		"relhasrules":    func(r *relation) types.Value { return boolean(r.kind == viewKind || r.own().View != nil) },
		"reloptions":     func(r *relation) types.Value { return textsOrNull(r.options()) },
		"relreplident": func(r *relation) types.Value {
			return text(either(r.kind == tableKind || r.kind == materializedKind, "d", "n"))
		},
		"relispopulated": func(r *relation) types.Value {
			return boolean(r.own().View == nil || !r.own().View.IsUnpopulated)
		},
		"relchecks": func(r *relation) types.Value {
			return number(len(those(r.own().Constraints, func(c catalog.Constraint) bool {
				return c.Kind == catalog.Check
			})))
		},
		// PostgreSQL's foreign keys are triggers, and psql looks for them only where this is set.
		"relhastriggers": func(r *relation) types.Value {
			return boolean(r.own().Kind == catalog.TableKind &&
				len(s.stateOf(r.created).LinksFrom(r.created))+len(s.stateOf(r.created).LinksTo(r.created)) > 0)
		},
		"reltuples": func(r *relation) types.Value {
			if r.created == nil || !r.created.Kind.HasRows() {
				// Unknown, so that a listing opens no file.
				return types.Value{Float: either(r.kind == sequenceKind, 1.0, -1)}
			}
			return types.Value{Float: float64(float32(r.created.Rows()))}
		},
	}
}

func (s *Snapshot) stateOf(created *catalog.Relation) *catalog.State {
	return either(created.Name.Schema == catalog.TempSchema, s.source.Temp, s.source.Stored)
}

// relations lists them all, and so the folder too.
func (s *Snapshot) relations() []*relation {
	return s.all.get(func() (all []*relation) {
		for _, d := range sortedDeclarations() {
			all = append(all, s.systemRelation(d))
		}
		return slices.Concat(all, s.created().list, s.files().list)
	})
}

// relationSet is some relations, in order and by key.
type relationSet struct {
	list   []*relation
	byOID  map[uint32]*relation
	byName map[string]*relation
}

// created returns what CREATE has made, with the indexes.
func (s *Snapshot) created() relationSet {
	return s.createdSet.get(func() relationSet {
		set := relationSet{byOID: map[uint32]*relation{}}
		for _, created := range slices.Concat(s.source.Stored.Relations(), s.source.Temp.Relations()) {
			if created.Kind != catalog.DomainKind {
				set.list = append(set.list, s.createdRelation(created))
			}
			for i := range created.Indexes {
				set.list = append(set.list, s.indexRelation(created, &created.Indexes[i]))
			}
		}
		for _, r := range set.list {
			set.byOID[r.oid] = r
		}
		return set
	})
}

// files returns the tables that are registered or made of files, unless their schema is gone or their name is taken.
func (s *Snapshot) files() relationSet {
	return s.fileSet.get(func() relationSet {
		set := relationSet{byOID: map[uint32]*relation{}, byName: map[string]*relation{}}
		public := s.schemaNamed(catalog.PublicSchema)
		add := func(name string, columns func() []storage.Column, size func() int64) {
			// A file's name need not be text.
			if public == nil || types.CheckText(name) != nil || set.byName[name] != nil ||
				s.definedRelation(catalog.Name{Schema: public.name, Name: name}) != nil {
				return
			}
			r := &relation{
				oid: s.number(function.RelationClass, 0, name), schema: public, name: name, kind: tableKind,
				Access: s.source.Stored.Files(name).Access, columns: columns, size: size,
			}
			set.list, set.byOID[r.oid], set.byName[name] = append(set.list, r), r, r
		}
		for _, table := range s.source.Registered.Relations() {
			add(table.Name.Name, table.PlainColumns, table.Bytes)
		}
		for _, found := range s.source.Files.Tables(s.source.Context) {
			add(found.Name, s.fileColumns(found), func() int64 { return found.Bytes(s.source.Context) })
		}
		return set
	})
}

func (s *Snapshot) fileColumns(found listing.Listed) func() []storage.Column {
	return sync.OnceValue(func() []storage.Column {
		if opened, err := found.Open(s.source.Context); err == nil {
			return opened.Columns()
		}
		return nil
	})
}

func noBytes() int64 { return 0 }

func (s *Snapshot) systemRelation(d *declaration) *relation {
	return &relation{
		oid: d.oid, schema: s.home(d.name.Schema), name: d.name.Name, kind: either(d.view != nil, viewKind, tableKind),
		declared: d, columns: func() []storage.Column { return d.columnsIn(s) }, size: noBytes,
	}
}

var sequenceRow = []storage.Column{
	{Name: "last_value", Type: types.Of(types.Int8), NotNull: true},
	{Name: "log_cnt", Type: types.Of(types.Int8), NotNull: true},
	{Name: "is_called", Type: types.Of(types.Bool), NotNull: true},
}

func (s *Snapshot) createdRelation(created *catalog.Relation) *relation {
	r := &relation{
		oid: catalog.OID(created.ID), schema: s.home(created.Name.Schema), name: created.Name.Name,
		kind: relationKinds[created.Kind], Access: created.Access, created: created,
		columns: created.PlainColumns, size: created.Bytes,
	}
	if r.kind == sequenceKind {
		r.columns = func() []storage.Column { return sequenceRow }
	}
	return r
}

// definedRelation finds one that is created or of the system, without listing anything.
func (s *Snapshot) definedRelation(name catalog.Name) *relation {
	state := either(name.Schema == catalog.TempSchema, s.source.Temp, s.source.Stored)
	if created := state.Relation(name); created != nil && created.Kind != catalog.DomainKind {
		return s.createdRelation(created)
	}
	if table, index := state.Index(name); index != nil {
		r := s.indexRelation(table, index)
		s.namedIndexes.Store(r.oid, r)
		return r
	}
	if Has(name) {
		return s.systemRelation(declarations()[name])
	}
	return nil
}

// relationNamed finds a relation in one schema or, if that is empty, along the search path.
func (s *Snapshot) relationNamed(schemaName, name string) *relation {
	var found *relation
	passesFiles := false
	for _, candidate := range s.searched(schemaName) {
		if found = s.definedRelation(catalog.Name{Schema: candidate, Name: name}); found != nil {
			break
		}
		passesFiles = passesFiles || candidate == catalog.PublicSchema
	}
	// No file hides a sequence or an index, so that nextval never lists the folder.
	if passesFiles && (found == nil || found.kind != sequenceKind && found.kind != indexKind) {
		if file := s.files().byName[name]; file != nil {
			return file
		}
	}
	return found
}

func (s *Snapshot) relationWithOID(oid uint32) *relation {
	switch {
	case oid >= firstNumberedOID:
		return s.files().byOID[oid]
	case oid < firstCreatedOID:
		if d := declarationsByOID()[oid]; d != nil {
			return s.systemRelation(d)
		}
		return nil
	}
	if created, ok := s.objects().Object(catalog.IDOf(oid)).(*catalog.Relation); ok &&
		created.Kind != catalog.DomainKind {
		return s.createdRelation(created)
	}
	if index, isKnown := s.namedIndexes.Load(oid); isKnown {
		return index.(*relation)
	}
	return s.created().byOID[oid]
}

// isVisible reports whether a relation's name alone finds it.
func (s *Snapshot) isVisible(r *relation) bool {
	if !slices.Contains(s.searched(""), s.searched(r.schema.name)[0]) {
		return false
	}
	found := s.relationNamed("", r.name)
	return found != nil && found.oid == r.oid
}

var sequenceColumns = getters[*relation]{
	"seqrelid":     func(r *relation) types.Value { return number(r.oid) },
	"seqstart":     func(r *relation) types.Value { return number(r.created.Sequence.Start) },
	"seqincrement": func(r *relation) types.Value { return number(r.created.Sequence.Increment) },
	"seqmax":       func(r *relation) types.Value { return number(r.created.Sequence.Max) },
	"seqmin":       func(r *relation) types.Value { return number(r.created.Sequence.Min) },
	"seqcache":     func(r *relation) types.Value { return number(r.created.Sequence.Cache) },
	"seqcycle":     func(r *relation) types.Value { return boolean(r.created.Sequence.Cycles) },
	"seqtypid": func(r *relation) types.Value {
		kinds := map[int]types.Kind{16: types.Int2, 32: types.Int4, 64: types.Int8}
		return number(types.Of(kinds[r.created.Sequence.Bits]).OID())
	},
}

// sequences finds one without listing the rest, since a dump asks for each in turn.
func (s *Snapshot) sequences() rows {
	const guess = 100
	return rows{guess, func(r *reading) error {
		oid, isOne := r.soughtOID("seqrelid")
		if !isOne {
			return sequenceColumns.emit(r, s.createdOf(sequenceKind))
		}
		if found := s.relationWithOID(oid); found != nil && found.kind == sequenceKind {
			return sequenceColumns.emit(r, []*relation{found})
		}
		return nil
	}, maps.Keys(sequenceColumns)}
}

func (s *Snapshot) createdOf(kinds ...relationKind) []*relation {
	return those(s.created().list, func(r *relation) bool { return slices.Contains(kinds, r.kind) })
}
