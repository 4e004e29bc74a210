package catalog

import (
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

// Action is what a [Change] does with each row that it is given.
type Action uint8

// The actions, with the columns that their rows have.
const (
	Insert Action = iota // the table's
	Update               // the table's as they are afterwards, and then the row's ID
	Delete               // the row's ID
)

// Change is one statement's writing to one table. Parts never change, so an update is a delete and an
// insert, and a part that loses rows is replaced:
//
//  1. Tasks call Write, which stores new rows and marks old ones as deleted.
//  2. [Change.Survivors] gives the other rows of the parts that were hit, for tasks to store again.
//  3. Commit puts both in the place of those parts.
type Change struct {
	tx            *Transaction
	table         *Relation
	action        Action
	written, kept storage.Written[stored]

	mu sync.Mutex
	// deleted has the deleted rows of each part that was hit, by the part's number.
	deleted map[int]vector.Bitmap
}

// stored is what one task wrote, and how many rows it was given.
type stored struct {
	parts []*Part
	rows  int64
}

// NewChange starts a change. The IDs of its rows are those of [Transaction.WithRowID].
func (t *Transaction) NewChange(table *Relation, action Action) *Change {
	return &Change{tx: t, table: table, action: action, deleted: map[int]vector.Bitmap{}}
}

// Write is the work of one task. See [storage.Sink].
func (c *Change) Write(write storage.Write, rows vector.Rows) error {
	return c.store(&c.written, c.action, write, rows)
}

// WriteSurvivors is Write for the rows that [Change.Survivors] gives.
func (c *Change) WriteSurvivors(write storage.Write, rows vector.Rows) error {
	return c.store(&c.kept, Insert, write, rows)
}

func (c *Change) store(into *storage.Written[stored], action Action, write storage.Write, rows vector.Rows) error {
	writer := c.tx.NewWriter(c.table.Definition, write.Memory)
	defer writer.Close()
	var output stored
	err := rows(func(batch *vector.Batch) error {
		if output.rows += int64(batch.Count()); action != Insert {
			last := len(batch.Columns) - 1
			c.markDeleted(batch.Columns[last].Ints(), batch.Rows())
			batch = &vector.Batch{Columns: batch.Columns[:last], Len: batch.Len, Sel: batch.Sel}
		}
		if action == Delete {
			return nil
		}
		return writer.Write(batch)
	})
	if err != nil {
		return err
	}
	if output.parts, err = writer.Finish(); err == nil {
		into.Set(write.Partition, output)
	}
	return err
}

func splitRowID(id int64) (part, row int) {
	return int(id >> storage.RowIDBits), int(id & (1<<storage.RowIDBits - 1))
}

func (c *Change) markDeleted(ids []int64, rows []int32) {
	c.mu.Lock()
	defer c.mu.Unlock()
	var deleted vector.Bitmap
	last := -1
	for _, at := range rows {
		part, row := splitRowID(ids[at])
		if part != last {
			if c.deleted[part] == nil {
				c.deleted[part] = vector.NewBitmap(int(c.table.Parts[part].rows))
			}
			last, deleted = part, c.deleted[part]
		}
		deleted.Set(row)
	}
}

// Survivors returns a table, with row IDs, of the parts that lost some rows but not all, and the function
// of an ID that is true for the rows that stay. The table is nil if there is no such part.
func (c *Change) Survivors() (table storage.Table, stays *function.Scalar, err error) {
	var parts []*Part
	var deleted []vector.Bitmap
	for number, part := range c.table.Parts {
		if rows := c.deleted[number]; rows != nil && int64(rows.Count(int(part.rows))) < part.rows {
			parts, deleted = append(parts, part), append(deleted, rows)
		}
	}
	if parts == nil {
		return nil, nil, nil
	}
	stays = &function.Scalar{
		Name: "stays", Args: []types.Type{storage.RowID.Type}, Result: types.Of(types.Bool), Infallible: true,
		New: function.Map1(func(id int64) bool {
			part, row := splitRowID(id)
			return !deleted[part].Get(row)
		}),
	}
	table, err = c.tx.table(c.table, parts, true)
	return table, stays, err
}

// Commit applies the change to the transaction, and returns how many rows it affected.
func (c *Change) Commit() (rows int64, err error) {
	added, kept := total(&c.written), total(&c.kept)
	var hit []*Part
	for number := range c.deleted {
		hit = append(hit, c.table.Parts[number])
	}
	// A task that was run again marks the same rows, unless the query picks its rows by chance.
	if c.action != Insert && countRows(hit) != kept.rows+added.rows {
		return 0, sqlerr.New(sqlerr.SerializationFailure, "a task that was run again changed other rows").
			WithHint("Run the statement again.")
	}
	if added.rows == 0 {
		return 0, nil
	}
	return added.rows, c.tx.setParts(c.table, append(replace(c.table.Parts, hit, kept.parts), added.parts...))
}

func total(written *storage.Written[stored]) (all stored) {
	for _, output := range written.InOrder() {
		all.parts, all.rows = append(all.parts, output.parts...), all.rows+output.rows
	}
	return all
}
