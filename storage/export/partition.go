package export

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
)

const (
	// waitingBytes is how much a task gathers before it writes rows out, however many partitions they have.
	waitingBytes = 24 << 20
	// fewRows are not worth a row group.
	fewRows = 50_000
)

// Split divides columns into those that name folders and those that files store.
type Split struct {
	columns      []storage.Column
	keys, stored []int
	// Suffix, unless it is empty, sets the files' names apart from those that a folder has already.
	Suffix string
	// MaxBytes, unless it is 0, is the size past which a partition gets a further file.
	MaxBytes int64
}

// UniqueSuffix returns a Suffix that no other export has. Later ones sort later.
func UniqueSuffix() string { return "-" + uuid.Must(uuid.NewV7()).String() }

func (s Split) isFolder() bool { return len(s.keys) > 0 || s.Suffix != "" }

// NewSplit partitions by the columns at some positions, of which there may be none.
func NewSplit(columns []storage.Column, keys []int) (Split, error) {
	s := Split{columns: columns, keys: keys}
	for i := range columns {
		if !slices.Contains(keys, i) {
			s.stored = append(s.stored, i)
		}
	}
	if len(keys) > 0 && len(s.stored) == 0 {
		return s, sqlerr.New(sqlerr.InvalidParameterValue, "PARTITION_BY must leave a column for the files to hold")
	}
	return s, nil
}

// Stored returns the columns that files hold.
func (s Split) Stored() []storage.Column { return pick(s.columns, s.stored) }

func pick[T any](from []T, positions []int) []T {
	picked := make([]T, len(positions))
	for i, position := range positions {
		picked[i] = from[position]
	}
	return picked
}

func newBatch(columns []storage.Column) *vector.Batch {
	return vector.NewBatch(storage.TypesOf(columns))
}

func (t *task) writePartitioned(rows func(vector.Emit) error) error {
	err := rows(func(batch *vector.Batch) error {
		t.waiting.Append(batch)
		if full := t.waiting; !t.fits(0) {
			t.waiting = newBatch(t.split.columns)
			return t.distribute(full)
		}
		if t.waiting.DataSize() < waitingBytes {
			return nil
		}
		return t.distribute(t.waiting)
	})
	if err != nil {
		return err
	}
	return t.distribute(t.waiting)
}

// distribute writes the rows of a flat batch, one partition after another, and empties it.
func (t *task) distribute(batch *vector.Batch) error {
	if batch.Len == 0 {
		return nil
	}
	defer batch.Reset()
	ids, partitions := make([]int32, batch.Len), 1
	if len(t.split.keys) > 0 {
		table := hashtable.NewTable(pick(batch.Types(), t.split.keys))
		table.Insert(pick(batch.Columns, t.split.keys), ids)
		partitions = table.Len()
	}
	if partitions > maxPartitions {
		return tooManyPartitions()
	}
	byPartition := make([][]int32, partitions)
	for row, id := range ids {
		byPartition[id] = append(byPartition[id], int32(row))
	}
	stored := &vector.Batch{Columns: pick(batch.Columns, t.split.stored), Len: batch.Len}
	for _, rows := range byPartition {
		var keys []types.Value
		for _, key := range t.split.keys {
			keys = append(keys, batch.Columns[key].Value(int(rows[0])))
		}
		err := t.writeFile(keys, len(rows) < fewRows,
			func(emit vector.Emit) error {
				for stored.Sel = range slices.Chunk(rows, vector.BatchRows) {
					if err := cmp.Or(t.checkpoint(), emit(stored)); err != nil {
						return err
					}
				}
				return nil
			})
		if err != nil {
			return err
		}
	}
	return nil
}
