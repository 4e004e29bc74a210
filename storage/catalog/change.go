package catalog

import (
	"errors"
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage"
)

// Change is one statement's writing to one table. Parts never change, so an update is a delete and an insert:
// tasks store the new rows in new parts, and note the IDs of the old ones.
type Change struct {
	tx *Transaction
	// table is the state that the row IDs refer to.
	table *Relation
	// lost are its rows that an earlier part of the statement has deleted.
	lost    rowSet
	written storage.Written[*ChangeWriter]
}

// NewChange starts a change. The IDs of its rows are those of [Transaction.WithRowID].
func (t *Transaction) NewChange(table *Relation) *Change {
	return &Change{tx: t, table: table, lost: table.lostBy(t.View().ByID(table.ID))}
}

// Untouched returns those of some rows whose IDs are NULL, or of rows that the statement has not changed already.
func (c *Change) Untouched(ids *vector.Vector, rows []int32) []int32 {
	if len(c.lost) == 0 {
		return rows
	}
	return slices.DeleteFunc(slices.Clone(rows), func(at int32) bool {
		if ids.IsNull(int(at)) {
			return false
		}
		slot, row := splitRowID(ids.Ints()[at])
		lost := c.lost[c.table.Segments[slot].Part]
		return lost != nil && lost.Contains(row)
	})
}

// ChangeWriter is one task's share of a change.
type ChangeWriter struct {
	*Writer
	change    *Change
	partition int
	deleted   rowIDs
	deletions int64
}

// NewWriter starts a partition, of which only the last attempt to finish counts. The caller must close it.
func (c *Change) NewWriter(write storage.Write) *ChangeWriter {
	return &ChangeWriter{
		Writer: c.tx.NewWriter(c.table.Definition, write.Memory), change: c, partition: write.Partition,
		deleted: rowIDs{table: c.table},
	}
}

// Delete deletes the rows whose IDs stand at some places.
func (w *ChangeWriter) Delete(ids []int64, at []int32) {
	w.deleted.add(ids, at)
	w.deletions += int64(len(at))
}

// Finish makes the task's work a part of the change.
func (w *ChangeWriter) Finish() error {
	_, err := w.Writer.Finish()
	if err == nil {
		w.change.written.Set(w.partition, w)
	}
	return err
}

// ErrRowTwice says that a change was given one row's ID more than once.
var ErrRowTwice = errors.New("a row was changed twice")

// Apply makes the change in the transaction.
func (c *Change) Apply() (Delta, error) {
	var added []*Part
	var deletions int64
	deleted := rowSet{}
	for _, w := range c.written.InOrder() {
		added, deletions = append(added, w.parts...), deletions+w.deletions
		w.deleted.into(deleted)
	}
	if deleted.count() != deletions {
		return Delta{}, ErrRowTwice
	}
	before := c.tx.View().ByID(c.table.ID)
	if len(added) == 0 && deletions == 0 {
		return Delta{before, before}, nil
	}
	after := before.withSegments(append(withoutRows(before.Segments, deleted), whole(added)...))
	after.writes++
	c.tx.Put(after)
	return Delta{before, after}, nil
}

// Delta is how a table's rows differ between two of its states, with no compaction between them. Before may be nil.
type Delta struct{ Before, After *Relation }

// Added returns a table of the new rows, as far as a state from After on still has them.
func (d Delta) Added(now *Relation) *Relation {
	added := d.After.withSegments(d.After.segmentsSince(d.Before)).byPart()
	return now.withSegments(slices.DeleteFunc(slices.Clone(now.Segments), func(s Segment) bool {
		return added[s.Part].Part == nil
	}))
}

// Removed returns a table of the rows that are gone, with the columns as they are now.
func (d Delta) Removed() *Relation {
	if d.Before == nil {
		return d.After.withSegments(nil)
	}
	return d.After.withSegments(onlyRows(d.Before.Segments, d.Before.lostBy(d.After)))
}

// Truncate removes all of a table's rows. As in PostgreSQL, those committed since the snapshot go too,
// unless the transaction has read the table: it may have copied the rows that it saw somewhere else.
func (t *Transaction) Truncate(table *Relation) {
	emptied := table.withSegments(nil)
	emptied.writes++
	emptied.truncations++
	latest := t.store.Latest().ByID(table.ID)
	if latest != nil && latest != t.base.ByID(table.ID) && latest.Definition == table.Definition {
		emptied.truncated = latest
	}
	t.Put(emptied)
}
