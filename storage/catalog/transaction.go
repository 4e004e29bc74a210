package catalog

import (
	"maps"
	"slices"
	"sync"
)

// Transaction is one snapshot of a store, with changes that nobody else sees before Commit.
// One goroutine uses it at a time, except that its writers may run at once.
//
// Its methods check nothing: the caller has looked names up and found them free or taken.
type Transaction struct {
	store *Store
	// base is nil until the transaction first looks at the store.
	base, state *state
	version     uint64
	// read holds the names that were looked up, found or not.
	read map[Name]bool
	// scanned holds the IDs of the tables whose committed rows were opened for reading.
	scanned map[uint64]bool

	mu sync.Mutex
	// written holds every part that the transaction has started and not freed.
	written partSet
}

// Begin starts a transaction, which the caller must End. Its snapshot is taken at its first use.
func (s *Store) Begin() *Transaction { return &Transaction{store: s} }

// HasSnapshot reports whether the transaction has looked at the store.
func (t *Transaction) HasSnapshot() bool { return t.base != nil }

// TakeSnapshot fixes what the transaction sees, if nothing has yet.
func (t *Transaction) TakeSnapshot() {
	if t.base == nil {
		t.base, t.version = t.store.pin()
		t.state, t.read, t.scanned, t.written = t.base, map[Name]bool{}, map[uint64]bool{}, partSet{}
	}
}

func (t *Transaction) view() *state {
	t.TakeSnapshot()
	return t.state
}

// edit returns a state that may be changed until the calling method returns.
func (t *Transaction) edit() *state {
	t.state = t.view().clone()
	return t.state
}

// HasSchema reports whether a schema exists.
func (t *Transaction) HasSchema(name string) bool { return t.view().schemas[name] != 0 }

// Relation returns a table or a view, or nil.
func (t *Transaction) Relation(name Name) *Relation {
	relation := t.view().relations[name]
	t.read[name] = true
	return relation
}

// ByID returns a table or a view, or nil.
func (t *Transaction) ByID(id uint64) *Relation {
	if relation := t.view().byID(id); relation != nil {
		return t.Relation(relation.Name)
	}
	return nil
}

// Relations returns all tables and views, in order of name.
func (t *Transaction) Relations() []*Relation { return t.view().sorted() }

// CreateSchema adds an empty schema.
func (t *Transaction) CreateSchema(name string) { t.edit().schemas[name] = t.store.lastID.Add(1) }

// DropSchema removes an empty schema.
func (t *Transaction) DropSchema(name string) { delete(t.edit().schemas, name) }

// RenameSchema renames a schema, with all that is in it.
func (t *Transaction) RenameSchema(from, to string) {
	relations, next := t.Relations(), t.edit()
	next.schemas[to] = next.schemas[from]
	delete(next.schemas, from)
	for _, relation := range relations {
		if relation.Name.Schema == from {
			next.redefine(relation, func(d *Definition) { d.Name.Schema = to })
		}
	}
}

// Create adds an empty table or a view, in the place of any of that name.
// It gives the definition an ID unless it has one.
func (t *Transaction) Create(definition Definition) *Relation {
	if definition.ID == 0 {
		definition.ID = t.store.lastID.Add(1)
	}
	definition.fields = definition.ColumnNames()
	relation := &Relation{Definition: &definition}
	t.edit().relations[definition.Name] = relation
	return relation
}

// Drop removes a table or a view.
func (t *Transaction) Drop(relation *Relation) { delete(t.edit().relations, relation.Name) }

// Rename gives a table or a view another name in its schema.
func (t *Transaction) Rename(relation *Relation, name string) {
	t.edit().redefine(relation, func(d *Definition) { d.Name.Name = name })
}

// RenameColumn gives a column another name.
func (t *Transaction) RenameColumn(relation *Relation, column int, name string) {
	t.edit().redefine(relation, func(d *Definition) {
		d.Columns = slices.Clone(d.Columns)
		d.Columns[column].Name = name
	})
}

func (s *state) redefine(relation *Relation, change func(*Definition)) {
	changed, definition := *relation, *relation.Definition
	change(&definition)
	changed.Definition = &definition
	delete(s.relations, relation.Name)
	s.relations[definition.Name] = &changed
}

// setParts gives a table other parts, the new ones among which the transaction's writers made.
func (t *Transaction) setParts(table *Relation, parts []*Part) error {
	// Merging only its own parts keeps the transaction from conflicting with any other.
	changed, err := t.compact(table.withParts(parts), compactAt, func(part *Part) bool { return t.written[part] })
	if err == nil {
		t.edit().relations[table.Name] = changed
	}
	return err
}

// Truncate removes all of a table's rows. As in PostgreSQL, those committed since the snapshot go too,
// unless the transaction has read the table: it may have copied the rows that it saw somewhere else.
func (t *Transaction) Truncate(table *Relation) {
	emptied := table.withParts(nil)
	emptied.truncations++
	latest := t.store.latest().relations[table.Name]
	if latest != nil && latest != t.base.relations[table.Name] && latest.Definition == table.Definition {
		emptied.truncated = latest
	}
	t.edit().relations[table.Name] = emptied
}

// Mark is a moment in a transaction.
type Mark struct{ state *state }

// Mark returns the present moment.
func (t *Transaction) Mark() Mark { return Mark{t.state} }

// Peek is Mark for listing what there is. It takes no snapshot: before there is one, it shows the store as it is.
func (t *Transaction) Peek() Mark {
	if t.HasSnapshot() {
		return t.Mark()
	}
	return Mark{t.store.latest()}
}

// Relations returns the tables and views of that moment, in order of name. Any goroutine may call it.
func (m Mark) Relations() []*Relation { return m.state.sorted() }

// Schemas returns the ID of each schema of that moment. The result must not be changed.
func (m Mark) Schemas() map[string]uint64 { return m.state.schemas }

// Restore undoes every change since a mark.
func (t *Transaction) Restore(mark Mark) {
	if t.state = mark.state; t.state == nil {
		t.state = t.base
	}
}

// Sweep frees the parts that the transaction wrote and no longer uses.
// It spoils every earlier Mark, and every scan that is under way.
func (t *Transaction) Sweep() {
	if len(t.written) > 0 {
		t.freeExcept(t.state.parts())
	}
}

func (t *Transaction) freeExcept(kept partSet) {
	for part := range t.written {
		if !kept[part] {
			t.store.medium.free(part)
			delete(t.written, part)
		}
	}
}

// Commit makes the changes visible and lasting, or else none of them. If serializable
// is set, it also fails when something that the transaction read has changed since.
func (t *Transaction) Commit(serializable bool) error {
	return t.commit(serializable, t.mergeRelation)
}

// Overwrite is Commit without conflicts: each relation that the transaction changed becomes as it left it.
func (t *Transaction) Overwrite() error {
	return t.commit(false, func(_, mine, _ *Relation) (*Relation, bool) { return mine, true })
}

func (t *Transaction) commit(serializable bool, resolve resolver) error {
	if t.state == t.base {
		return nil
	}
	store := t.store
	store.committing.Lock()
	defer store.committing.Unlock()
	current, version := store.pin()
	defer store.unpin(version)
	if serializable {
		if err := checkReads(t.read, t.base, current); err != nil {
			return err
		}
	}
	next, err := merge(t.base, t.state, current, resolve)
	if err != nil {
		return err
	}
	t.compactChanged(current, next)
	if err := store.medium.save(current, next, store.lastID.Load()); err != nil {
		return err
	}
	store.publish(next)
	maps.DeleteFunc(t.written, func(part *Part, _ bool) bool { return part.born != 0 })
	return nil
}

// End drops whatever was not committed, and lets go of the snapshot. A later use takes a new one.
func (t *Transaction) End() {
	if t.base != nil {
		t.freeExcept(nil)
		t.store.unpin(t.version)
		t.base, t.state = nil, nil
	}
}
