package catalog

import (
	"cmp"
	"maps"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/storage/catalog/locks"
)

// Plain statements never wait for each other. Only LOCK and FOR UPDATE make anybody wait:
//
//	LOCK        holds a table against the statements whose modes conflict with its own, as in PostgreSQL
//	FOR UPDATE  holds rows against others who lock them, and against the commits of those who have changed them

// LockMode is one of PostgreSQL's modes for a table.
type LockMode uint8

// The modes, weakest first.
const (
	AccessShare LockMode = iota
	RowShare
	RowExclusive
	ShareUpdateExclusive
	Share
	ShareRowExclusive
	Exclusive
	AccessExclusive
)

// conflicts has, for each mode, a bit for each that it conflicts with.
var conflicts = [...]uint8{0b10000000, 0b11000000, 0b11110000, 0b11111000, 0b11101100, 0b11111100, 0b11111110, 0xff}

type claimKind uint8

const (
	// A statement's use of a table, and LOCK.
	useClaim claimKind = iota
	lockClaim
	// FOR SHARE and FOR UPDATE.
	sharedRowsClaim
	rowsClaim
	// A commit's deleting of rows, and the right to commit before any other writer of the table.
	writeClaim
	turnClaim
)

type claim struct {
	kind claimKind
	mode LockMode
	rows rowSet
	// skipsTurns lets a commit go before a turn, which might be waiting for its locks.
	skipsTurns bool
}

func (a claim) conflictsWith(b claim) bool {
	if a.kind > b.kind {
		a, b = b, a
	}
	switch {
	case a.kind <= lockClaim:
		return b.kind == lockClaim && conflicts[a.mode]>>b.mode&1 != 0
	case b.kind == turnClaim:
		return a.kind >= writeClaim && !a.skipsTurns
	case a.kind == writeClaim || b.kind == sharedRowsClaim:
		return false
	}
	aRows, _ := a.rows.latest()
	bRows, _ := b.rows.latest()
	return aRows.intersects(bRows)
}

// Use says that a statement uses a table in some mode. It reports whether it had to wait for a LOCK.
func (t *Transaction) Use(id uint64, mode LockMode, wait locks.Wait) (waited bool, err error) {
	return t.claimTable(id, claim{kind: useClaim, mode: mode}, wait)
}

// Lock is LOCK TABLE.
func (t *Transaction) Lock(id uint64, mode LockMode, wait locks.Wait) error {
	_, err := t.claimTable(id, claim{kind: lockClaim, mode: mode}, wait)
	return err
}

func (t *Transaction) claimTable(id uint64, wanted claim, wait locks.Wait) (waited bool, err error) {
	if t.claims.Holds(id, func(held claim) bool { return held.kind == wanted.kind && held.mode == wanted.mode }) {
		return false, nil
	}
	return t.store.locks.Acquire(&t.claims, id, wanted, wait, nil)
}

// TakeTurn keeps others from committing changes to a table until the transaction ends, so that it cannot lose to them.
func (t *Transaction) TakeTurn(id uint64, wait locks.Wait) error {
	_, err := t.store.locks.Acquire(&t.claims, id, claim{kind: turnClaim}, wait, nil)
	return err
}

// IsStale reports whether others have changed a table since the snapshot.
func (t *Transaction) IsStale(id uint64) bool {
	return t.Base().ByID(id).DiffersFrom(t.store.Latest().ByID(id))
}

// claimWrites waits for whoever has locked what the transaction is about to commit. The caller holds committing.
func (t *Transaction) claimWrites(wait locks.Wait) error {
	hasLocks := t.claims.HoldsAny(func(held claim) bool { return held.kind != useClaim })
	for _, table := range t.state.ChangedTables(t.base) {
		if old := t.base.ByID(table.ID); old != nil && old.writes != table.writes {
			wanted := claim{kind: writeClaim, rows: old.lostBy(table), skipsTurns: hasLocks}
			if _, err := t.store.locks.Acquire(&t.claims, table.ID, wanted, wait, &t.store.committing); err != nil {
				return err
			}
		}
	}
	return nil
}

// RowLock is FOR UPDATE or FOR SHARE on some rows of a table.
type RowLock struct {
	tx       *Transaction
	rows     rowIDs
	isShared bool
}

// NewRowLock starts a lock. The IDs of its rows are those of [Transaction.WithRowID].
func (t *Transaction) NewRowLock(table *Relation, isShared bool) *RowLock {
	return &RowLock{tx: t, rows: rowIDs{table: table}, isShared: isShared}
}

// Add adds the rows whose IDs stand at some places.
func (l *RowLock) Add(ids []int64, at []int32) { l.rows.add(ids, at) }

func rowClaim(isShared bool, rows rowSet) claim {
	if isShared {
		return claim{kind: sharedRowsClaim, rows: rows}
	}
	return claim{kind: rowsClaim, rows: rows}
}

// Acquire takes the lock. It fails with a [Conflict] if a row has been changed since the snapshot.
func (l *RowLock) Acquire(wait locks.Wait) error {
	t, s, table := l.tx, l.tx.store, l.rows.table
	rows := l.rows.into(rowSet{})
	if maps.DeleteFunc(rows, func(part *Part, _ *roaring.Bitmap) bool { return t.owns(part) }); len(rows) == 0 {
		return nil
	}
	s.committing.Lock()
	defer s.committing.Unlock()
	held := t.claims.Count()
	if _, err := s.locks.Acquire(&t.claims, table.ID, rowClaim(l.isShared, rows), wait, &s.committing); err != nil {
		return err
	}
	if rows, areAll := rows.latest(); !areAll || !s.current.ByID(table.ID).has(rows) {
		s.locks.Release(&t.claims, held)
		return ConflictOn(table)
	}
	return nil
}

// Unlocked returns a table without the rows that a lock would have to wait for, or that others have changed since
// the snapshot. They are what SKIP LOCKED skips.
func (t *Transaction) Unlocked(table *Relation, isShared bool) *Relation {
	s := t.store
	s.committing.Lock()
	defer s.committing.Unlock()
	taken := rowSet{}
	for _, held := range s.locks.Others(&t.claims, table.ID) {
		if held.kind == rowsClaim || held.kind == writeClaim || held.kind == sharedRowsClaim && !isShared {
			rows, _ := held.rows.latest()
			for part, bitmap := range rows {
				taken.add(part, bitmap)
			}
		}
	}
	skipped, now := rowSet{}, s.current.ByID(table.ID).byPart()
	for _, segment := range table.Segments {
		switch {
		case t.owns(segment.Part):
		case segment.move.Load() != nil:
			skipped.add(segment.Part, taken.back(segment.Part))
		case now[segment.Part].Part == nil:
			skipped.add(segment.Part, segment.liveRows())
		default:
			skipped.add(segment.Part, taken.back(segment.Part))
			skipped.add(segment.Part, cmp.Or(now[segment.Part].deleted, roaring.New()))
		}
	}
	return table.withSegments(withoutRows(table.Segments, skipped))
}
