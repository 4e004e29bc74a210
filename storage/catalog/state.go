// Package catalog holds what CREATE makes, and the transactions that change it. It is an engine part, not
// supported API.
//
// Everything is immutable: a state has objects, a table lists segments, and a segment is a part less the rows that
// have been deleted from it. A part is a Parquet file or some batches in memory.
//
//	Store --current--> State --> Relation --> Segment --> Part
//	Transaction --base--> State        (shared with the store and with other readers)
//	            --state-> State        (base with its own changes)
//
// So a snapshot or a savepoint is a pointer. A commit merges the difference between base and state into the current
// state (merge.go) and, on disk, logs it (record.go). Both take time in proportion to that difference. A part is freed
// when no open transaction can see it (store.go).
package catalog

import (
	"cmp"
	"slices"

	"github.com/stagecut/stagecut/internal/trie"
)

// The schemas that exist from the start.
const (
	PublicSchema = "public"
	TempSchema   = "pg_temp"
)

// Name is the full name of something in a schema.
type Name struct{ Schema, Name string }

func (n Name) compare(other Name) int {
	return cmp.Or(cmp.Compare(n.Schema, other.Schema), cmp.Compare(n.Name, other.Name))
}

// Object is a *Relation, *Schema, *Enum, *Function, *Role, *Files or *Database.
type Object interface {
	// ObjectID outlasts renames. It is never used for anything else.
	ObjectID() uint64
	// keys are the names that it takes, its own first.
	keys() []key
	// needs lists the relations and types without which it has no meaning.
	needs() []uint64
}

// key is a name among those that must differ from each other.
type key struct {
	class class
	Name
}

type class string

const (
	relationClass class = "relation"
	schemaClass   class = "schema"
	typeClass     class = "type"
	functionClass class = "function"
	roleClass     class = "role"
	filesClass    class = "the privileges of"
	databaseClass class = "the database"
)

// State is the whole catalog at one moment. It is safe for concurrent use.
type State struct {
	objects trie.Map[uint64, Object]
	// The rest follow from objects.
	names      trie.Map[key, uint64]
	dependents trie.Map[uint64, []uint64]
	overloads  trie.Map[string, []uint64]
	roles      int
}

func newState(schema string, id uint64) *State {
	return new(State).with(&Schema{ID: id, Name: schema, Access: publicAccess})
}

// with returns the state in which an object has taken the place of any with its ID. Its names must be free.
func (s *State) with(object Object) *State {
	id := object.ObjectID()
	old := s.Object(id)
	if isRedefined(old, object) {
		s = s.without(id)
	}
	next := *s
	if next.objects = s.objects.With(id, object); !isRedefined(old, object) {
		return &next
	}
	for _, k := range object.keys() {
		next.names = next.names.With(k, id)
	}
	for _, needed := range object.needs() {
		if ids, _ := next.dependents.Get(needed); !slices.Contains(ids, id) {
			next.dependents = next.dependents.With(needed, append(slices.Clip(ids), id))
		}
	}
	next.roles += countRole(object)
	next.listOverload(object, true)
	return &next
}

// withAll is with for objects that may have swapped names. It returns one whose name is taken, if there is any.
func (s *State) withAll(objects []Object) (_ *State, clash Object) {
	for _, object := range objects {
		if isRedefined(s.Object(object.ObjectID()), object) {
			s = s.without(object.ObjectID())
		}
	}
	for _, object := range objects {
		if s.Object(object.ObjectID()) == nil && slices.ContainsFunc(object.keys(), func(k key) bool {
			_, isTaken := s.names.Get(k)
			return isTaken
		}) {
			return nil, object
		}
		s = s.with(object)
	}
	return s, nil
}

func (s *State) without(id uint64) *State {
	old := s.Object(id)
	if old == nil {
		return s
	}
	next := *s
	next.objects, next.roles = s.objects.Without(id), s.roles-countRole(old)
	next.listOverload(old, false)
	for _, k := range old.keys() {
		next.names = next.names.Without(k)
	}
	for _, needed := range old.needs() {
		ids, _ := next.dependents.Get(needed)
		if ids = slices.DeleteFunc(slices.Clone(ids), func(other uint64) bool { return other == id }); len(ids) > 0 {
			next.dependents = next.dependents.With(needed, ids)
		} else {
			next.dependents = next.dependents.Without(needed)
		}
	}
	return &next
}

// isRedefined reports whether two versions of an object, either of which may be nil, differ in more than their rows.
func isRedefined(before, after Object) bool {
	a, _ := before.(*Relation)
	b, _ := after.(*Relation)
	return before != after && (a == nil || b == nil || a.Definition != b.Definition)
}

// changedSince returns the IDs of the objects that differ in an earlier state, in order.
func (s *State) changedSince(before *State) []uint64 {
	ids := trie.Changed(before.objects, s.objects)
	slices.Sort(ids)
	return ids
}

// Object returns what has an ID, or nil.
func (s *State) Object(id uint64) Object {
	object, _ := s.objects.Get(id)
	return object
}

// ByID returns the relation that has an ID, or nil.
func (s *State) ByID(id uint64) *Relation {
	relation, _ := s.Object(id).(*Relation)
	return relation
}

func named[T Object](s *State, k key) (object T) {
	if id, found := s.names.Get(k); found {
		object, _ = s.Object(id).(T)
	}
	return object
}

// Relation returns a table, a view or a sequence, or nil.
func (s *State) Relation(name Name) *Relation {
	if r := named[*Relation](s, key{relationClass, name}); r != nil && r.Name == name {
		return r
	}
	return nil
}

// Index returns an index with its table, or nil for both. Indexes share their names with relations.
func (s *State) Index(name Name) (*Relation, *Index) {
	if r := named[*Relation](s, key{relationClass, name}); r != nil && r.Name != name {
		return r, &r.Indexes[slices.IndexFunc(r.Indexes, func(index Index) bool { return index.Name == name.Name })]
	}
	return nil, nil
}

// Schema returns a schema, or nil.
func (s *State) Schema(name string) *Schema {
	return named[*Schema](s, key{schemaClass, Name{Name: name}})
}

// Enum returns an enum type, or nil.
func (s *State) Enum(name Name) *Enum { return named[*Enum](s, key{typeClass, name}) }

// Dependents returns the other objects that need one, in order of ID.
func (s *State) Dependents(id uint64) (objects []Object) {
	ids, _ := s.dependents.Get(id)
	for _, dependent := range slices.Sorted(slices.Values(ids)) {
		if dependent != id {
			objects = append(objects, s.Object(dependent))
		}
	}
	return objects
}

// Needed returns the IDs of the objects that have dependents here. They may lie in another store.
func (s *State) Needed() (ids []uint64) {
	for id := range s.dependents.All() {
		ids = append(ids, id)
	}
	return ids
}

// All returns a state's objects of one type, in order of name.
func All[T Object](s *State) (objects []T) {
	for _, object := range s.objects.All() {
		if wanted, ok := object.(T); ok {
			objects = append(objects, wanted)
		}
	}
	slices.SortFunc(objects, func(a, b T) int {
		return cmp.Or(NameOf(a).compare(NameOf(b)), cmp.Compare(a.ObjectID(), b.ObjectID()))
	})
	return objects
}

// NameOf returns an object's name. Its Schema is empty if the object lies in none.
func NameOf(object Object) Name {
	switch object := object.(type) {
	case *Relation:
		return object.Name
	case *Function:
		return Name{object.Schema, object.Name}
	}
	return object.keys()[0].Name
}

// Relations returns all relations, in order of name.
func (s *State) Relations() []*Relation { return All[*Relation](s) }

// ChangedTables returns the tables of s that differ in an earlier state.
func (s *State) ChangedTables(before *State) (tables []*Relation) {
	for _, id := range s.changedSince(before) {
		if table := s.ByID(id); table != nil && table.Kind.HasRows() {
			tables = append(tables, table)
		}
	}
	return tables
}

// partsSince returns the parts that s has and an earlier state lacks.
func (s *State) partsSince(before *State) (parts []*Part) {
	for _, table := range s.ChangedTables(before) {
		for _, segment := range table.segmentsSince(before.ByID(table.ID)) {
			parts = append(parts, segment.Part)
		}
	}
	return parts
}
