package plan

import (
	"errors"
	"slices"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/resource/spill"
	"github.com/stagecut/stagecut/rdd/lineage"
)

// Spool is rows that an operator has set aside in its task's spill file. They are added,
// then closed, and then read back in order as often as needed.
type Spool struct {
	// Rows counts what was added, and Largest is the bytes of the largest block.
	Rows    int
	Largest int64

	task        *Task
	codec       spill.Batches
	open        *vector.Batch
	reservation *memory.Reservation
	extents     []spill.Extent
	// ends has, for each block, the number of the row after it.
	ends []int
}

// NewSpool returns an empty spool. The holder's name appears in errors.
func (t *Task) NewSpool(columnTypes []types.Type, holder string) *Spool {
	return &Spool{task: t, codec: columnTypes, open: vector.NewBatch(columnTypes), reservation: t.Reserve(holder)}
}

// Add appends the selected rows of a batch.
func (s *Spool) Add(batch *vector.Batch) error {
	s.open.Append(batch)
	s.Rows += batch.Count()
	if s.open.Len >= s.task.BatchRows || s.open.DataSize() > memory.SpoolBlock.Of(s.task.Memory().Limit()) {
		if err := s.flush(); err != nil {
			return err
		}
	}
	return s.reservation.Resize(s.open.Size())
}

func (s *Spool) flush() error {
	if s.open.Len == 0 {
		return nil
	}
	extent, err := s.codec.Write(&s.task.Spill, s.open)
	s.extents, s.Largest = append(s.extents, extent), max(s.Largest, extent.Bytes)
	s.ends = append(s.ends, s.Rows)
	s.task.Counters.SpillBytes += extent.Bytes
	s.open.Reset()
	return err
}

// Close writes the last rows. The spool then holds no memory.
func (s *Spool) Close() error {
	err := s.flush()
	s.open = nil
	s.reservation.Release()
	return err
}

// Blocks returns how many blocks the rows make.
func (s *Spool) Blocks() int { return len(s.extents) }

// Locate returns the block that has a row, and the number of that block's first row.
func (s *Spool) Locate(row int) (block, first int) {
	if block, _ = slices.BinarySearch(s.ends, row+1); block == 0 {
		return 0, 0
	}
	return block, s.ends[block-1]
}

// Block reads one block, which is flat, dense and the caller's own. If it is damaged the task is run again.
func (s *Spool) Block(i int) (*vector.Batch, error) {
	if err := s.task.Checkpoint(); err != nil {
		return nil, err
	}
	block, err := s.codec.Read(s.extents[i])
	if errors.Is(err, spill.ErrDamaged) {
		return nil, &lineage.TransientError{Err: err}
	}
	return block, err
}

// Each is the spool as [Rows].
func (s *Spool) Each(emit vector.Emit) error {
	for i := range s.extents {
		block, err := s.Block(i)
		if err == nil {
			err = emit(block)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// MaxSplits is how often rows are split again before it is given up as useless.
const MaxSplits = 8

const splitBits = 4

// Split divides rows among spools by the hash of their keys.
type Split struct {
	Parts [1 << splitBits]*Spool

	depth  int
	hashes []uint64
	unused []int32
	rows   [1 << splitBits][]int32
}

// NewSplit returns an empty split. Each depth hashes differently, so a part can be split again.
// The task's rows now come in an order that depends on how much memory was free.
func (t *Task) NewSplit(columnTypes []types.Type, holder string, depth int) *Split {
	t.Unrepeatable = true
	s := &Split{depth: depth}
	for i := range s.Parts {
		s.Parts[i] = t.NewSpool(columnTypes, holder)
	}
	return s
}

// Add takes a batch, and keys that have a value for each of its selected rows.
func (s *Split) Add(batch *vector.Batch, keys []*vector.Vector) error {
	s.hashes, s.unused = vector.Resize(s.hashes, batch.Count()), vector.Resize(s.unused, batch.Count())
	vector.Partition(s.unused, s.hashes, keys, 1)
	for i, row := range batch.Rows() {
		part := simd.Stir(s.hashes[i], uint64(s.depth)+1) >> (64 - splitBits)
		s.rows[part] = append(s.rows[part], row)
	}
	for part, rows := range s.rows {
		if len(rows) == 0 {
			continue
		}
		if err := s.Parts[part].Add(&vector.Batch{Columns: batch.Columns, Len: batch.Len, Sel: rows}); err != nil {
			return err
		}
		s.rows[part] = rows[:0]
	}
	return nil
}

// Close closes every part.
func (s *Split) Close() error {
	for _, part := range s.Parts {
		if err := part.Close(); err != nil {
			return err
		}
	}
	return nil
}

// Fill adds all of an input, with the keys that a function gives for each batch, and closes the split.
func (s *Split) Fill(input Rows, keysOf func(*vector.Batch) ([]*vector.Vector, error)) error {
	err := input(func(batch *vector.Batch) error {
		keys, err := keysOf(batch)
		if err != nil {
			return err
		}
		return s.Add(batch, keys)
	})
	if err != nil {
		return err
	}
	return s.Close()
}

var errNoRoom = errors.New("the rows do not fit in memory")

// WhileRoom gives an input's batches to add until that has no room, and reports whether all
// were given. An input can be computed again, so an operator can then start over on disk.
func WhileRoom(input Rows, add func(*vector.Batch) (room bool, err error)) (all bool, err error) {
	all = true
	err = input(func(batch *vector.Batch) error {
		room, err := add(batch)
		if err == nil && !room {
			all, err = false, errNoRoom
		}
		return err
	})
	if !all {
		return false, nil
	}
	return true, err
}
