package catalog

import (
	"cmp"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/stagecut/stagecut/storage/catalog/locks"
)

// Transaction is one snapshot of a store, with changes that nobody else sees before Commit.
// One goroutine uses it at a time, except that its writers may run at once.
//
// Its methods check nothing: the caller has looked names up and found them free or taken.
type Transaction struct {
	store *Store
	// base is nil until the transaction first looks at the store.
	base, state *State
	version     uint64
	// statement numbers the one that runs.
	statement int
	// read holds the names that were looked up, found or not.
	read map[Name]bool
	// scanned holds the IDs of the tables whose committed rows were opened, with the first statement that did.
	scanned    map[uint64]int
	claims     locks.Owner[claim]
	hasCounted atomic.Bool

	mu sync.Mutex
	// written holds every part that the transaction has started and not freed, with the statement that did.
	written map[*Part]int
	// mayHaveGarbage says that Sweep could find something.
	mayHaveGarbage bool
}

// Begin starts a transaction, which the caller must End. Its snapshot is taken at its first use.
func (s *Store) Begin() *Transaction { return &Transaction{store: s} }

// HasSnapshot reports whether the transaction has looked at the store.
func (t *Transaction) HasSnapshot() bool { return t.base != nil }

// TakeSnapshot fixes what the transaction sees, if nothing has yet.
func (t *Transaction) TakeSnapshot() {
	if t.base == nil {
		t.base, t.version = t.store.pin()
		t.state, t.read, t.scanned, t.written = t.base, map[Name]bool{}, map[uint64]int{}, map[*Part]int{}
	}
}

// DropSnapshot forgets what the transaction has seen and changed. It keeps its locks. A later use takes a new snapshot.
func (t *Transaction) DropSnapshot() {
	if t.base != nil {
		t.free(func(*Part, int) bool { return true })
		t.store.unpin(t.version)
		t.base, t.state = nil, nil
	}
}

// Refresh moves the snapshot up to the present, if the transaction has changed nothing and no table that its earlier
// statements read has changed. Nothing may be reading.
func (t *Transaction) Refresh() (isDone bool) {
	latest, version := t.store.pin()
	for id, statement := range t.scanned {
		if statement < t.statement && t.base.ByID(id).DiffersFrom(latest.ByID(id)) {
			latest = nil
			break
		}
	}
	if isDone = latest != nil && t.state == t.base; isDone {
		t.base, t.state, t.version, version = latest, latest, version, t.version
	}
	t.store.unpin(version)
	return isDone
}

// View returns the catalog as the transaction has it now.
func (t *Transaction) View() *State {
	t.TakeSnapshot()
	return t.state
}

// Base returns the snapshot, without the transaction's changes.
func (t *Transaction) Base() *State {
	t.TakeSnapshot()
	return t.base
}

// Peek is View for listing what there is. It takes no snapshot: before there is one, it shows the store as it is.
func (t *Transaction) Peek() *State {
	if t.HasSnapshot() {
		return t.state
	}
	return t.store.Latest()
}

// HasChanges reports whether a commit would have anything to merge.
func (t *Transaction) HasChanges() bool { return t.state != t.base }

// Relation is [State.Relation], and is noted for a serializable commit.
func (t *Transaction) Relation(name Name) *Relation {
	relation := t.View().Relation(name)
	t.read[name] = true
	return relation
}

// ByID is [State.ByID], and is noted likewise.
func (t *Transaction) ByID(id uint64) *Relation {
	relation := t.View().ByID(id)
	if relation != nil {
		t.read[relation.Name] = true
	}
	return relation
}

// NewID returns an ID that nothing has had.
func (t *Transaction) NewID() uint64 { return t.store.lastID.Add(1) }

// Put adds an object, in the place of any that has its ID.
func (t *Transaction) Put(object Object) { t.state, t.mayHaveGarbage = t.View().with(object), true }

// Remove takes an object away.
func (t *Transaction) Remove(object Object) {
	t.state, t.mayHaveGarbage = t.View().without(object.ObjectID()), true
}

// Create adds a relation without rows, in the place of any of that name. It gives the definition an ID unless it has
// one.
func (t *Transaction) Create(definition Definition) *Relation {
	if definition.ID == 0 {
		definition.ID = t.NewID()
	}
	relation := &Relation{Definition: &definition}
	if definition.Sequence != nil {
		relation.Counter = &Counter{at: Position{Last: definition.Sequence.Start}}
	}
	if old := t.View().Relation(definition.Name); old != nil {
		definition.shape, relation.writes, relation.truncations = old.shape+1, old.writes+1, old.truncations+1
		t.Remove(old)
	}
	t.Put(relation)
	return relation
}

// Redefine changes a relation in a way that any row suits. The definition's lists are change's own.
func (t *Transaction) Redefine(relation *Relation, change func(*Definition)) *Relation {
	changed, d := *relation, *relation.Definition
	d.Columns, d.Constraints, d.Indexes = slices.Clone(d.Columns), slices.Clone(d.Constraints), slices.Clone(d.Indexes)
	change(&d)
	changed.Definition = &d
	t.Put(&changed)
	return &changed
}

// Reshape is Redefine for a change that conflicts with whatever others write to the relation, or build on it,
// meanwhile.
func (t *Transaction) Reshape(relation *Relation, change func(*Definition)) *Relation {
	return t.Redefine(relation, func(d *Definition) {
		d.shape++
		change(d)
	})
}

// Mark is a moment between statements.
type Mark struct {
	// state is nil if the transaction had changed nothing.
	state             *State
	statement, claims int
}

// Mark returns the present moment.
func (t *Transaction) Mark() Mark {
	mark := Mark{statement: t.statement, claims: t.claims.Count()}
	if t.HasChanges() {
		mark.state = t.state
	}
	return mark
}

// Restore undoes every change since a mark, and gives up the locks taken since.
func (t *Transaction) Restore(mark Mark) {
	t.state, t.mayHaveGarbage = cmp.Or(mark.state, t.base), true
	t.store.locks.Release(&t.claims, mark.claims)
}

// Undo is Restore without giving up any lock.
func (t *Transaction) Undo(mark Mark) {
	mark.claims = t.claims.Count()
	t.Restore(mark)
}

// NextStatement says that a statement begins.
func (t *Transaction) NextStatement() { t.statement++ }

// Sweep frees the parts that the transaction has written since a mark and no longer uses.
// It spoils every later Mark, and every scan that is under way.
func (t *Transaction) Sweep(since Mark) {
	if len(t.written) == 0 || !t.mayHaveGarbage {
		return
	}
	used := map[*Part]bool{}
	for _, part := range t.state.partsSince(t.base) {
		used[part] = true
	}
	t.free(func(part *Part, statement int) bool { return statement > since.statement && !used[part] })
	t.mayHaveGarbage = len(t.written) > len(used)
}

func (t *Transaction) owns(part *Part) bool {
	_, isOwn := t.written[part]
	return isOwn
}

func (t *Transaction) free(which func(part *Part, statement int) bool) {
	for part, statement := range t.written {
		if which(part, statement) {
			t.store.medium.free(part)
			delete(t.written, part)
		}
	}
}

// End drops whatever was not committed, and lets go of the snapshot and the locks.
func (t *Transaction) End() {
	t.store.locks.Release(&t.claims, 0)
	t.hasCounted.Store(false)
	t.DropSnapshot()
}
