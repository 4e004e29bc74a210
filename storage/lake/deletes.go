package lake

import (
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

// Both formats write a deletion vector as this number and then a 64-bit Roaring bitmap. In a file, its length comes
// before that and its CRC-32 after, both big-endian.
const (
	vectorMagic = 1681511377
	// FrameBytes is the size of the length and the checksum together.
	FrameBytes = 8
)

var errVector = errors.New("its deletion vector is damaged")

// ParseFramedVector reads a deletion vector as a file has it.
func ParseFramedVector(data []byte) (*roaring.Bitmap, error) {
	if len(data) < FrameBytes {
		return nil, errVector
	}
	body := data[4 : len(data)-4]
	if int(binary.BigEndian.Uint32(data)) != len(body) ||
		binary.BigEndian.Uint32(data[len(data)-4:]) != crc32.ChecksumIEEE(body) {
		return nil, errVector
	}
	return ParseVector(body)
}

// ParseVector reads a deletion vector.
func ParseVector(data []byte) (*roaring.Bitmap, error) {
	const countAt, keyAt, bitmapAt = 4, 12, 16
	rows := roaring.New()
	switch {
	case len(data) < keyAt || binary.LittleEndian.Uint32(data) != vectorMagic:
		return nil, errVector
	case binary.LittleEndian.Uint64(data[countAt:]) == 0:
		return rows, nil
	case len(data) < bitmapAt:
		return nil, errVector
	case binary.LittleEndian.Uint64(data[countAt:]) > 1 || binary.LittleEndian.Uint32(data[keyAt:]) != 0:
		return nil, ErrTooManyRows
	case rows.UnmarshalBinary(data[bitmapAt:]) != nil || rows.Validate() != nil && !isSound(rows):
		return nil, errVector
	}
	return rows, nil
}

// isSound is what matters of Validate, which also refuses a bitmap that is only larger than it need be: the rows
// rise, and each 65,536 have one container, with as many as it says.
func isSound(rows *roaring.Bitmap) bool {
	defer func() { _ = recover() }() // The library panics on a container that is empty. The answer is then false.
	var count, containers uint64
	last := int64(-1)
	for row := range roaring.Values(rows) {
		if int64(row) <= last {
			return false
		}
		if int64(row>>16) != last>>16 {
			if containers++; count > 0 && rows.Rank(row&^0xffff-1) != count {
				return false
			}
		}
		last, count = int64(row), count+1
	}
	return count == rows.GetCardinality() && containers == rows.Stats().Containers
}

// ErrTooManyRows is the error for a position that takes more than 32 bits.
var ErrTooManyRows = sqlerr.New(sqlerr.ProgramLimitExceeded, "a file with deleted rows can have at most 2^32 rows")

// Equality is a file of keys. A row that has one of them in the same columns is deleted.
type Equality struct {
	Object  objstore.Object
	Columns []Column
	// Positions are those of Columns in the table, or -1 for one that has been dropped.
	Positions []int
}

// applyEqualities adds to each file's deleted rows those that keys delete. The files of keys that several data files
// share make one hash table.
func (t *Table) applyEqualities(read storage.Read, files []File, opened []format.File) error {
	type group struct {
		keys  []*Equality
		files []int
	}
	var groups []*group
	byKeys := map[string]*group{}
	for i, f := range files {
		for _, keys := range byColumns(f.Equalities()) {
			id := fmt.Sprint(keys) // They are pointers.
			if byKeys[id] == nil {
				byKeys[id] = &group{keys: keys}
				groups = append(groups, byKeys[id])
			}
			byKeys[id].files = append(byKeys[id].files, i)
		}
	}
	for _, g := range groups {
		if err := t.applyKeys(read, g.keys, g.files, opened); err != nil {
			return err
		}
	}
	return nil
}

func byColumns(all []*Equality) (groups [][]*Equality) {
	for _, e := range all {
		at := slices.IndexFunc(groups, func(group []*Equality) bool {
			same := func(a, b Column) bool { return a.Mapping.ID == b.Mapping.ID }
			return slices.EqualFunc(group[0].Columns, e.Columns, same)
		})
		if at < 0 {
			at, groups = len(groups), append(groups, nil)
		}
		groups[at] = append(groups[at], e)
	}
	return groups
}

func (t *Table) applyKeys(read storage.Read, keys []*Equality, files []int, opened []format.File) (err error) {
	defer sqlerr.Catch(&err)
	allocator := memory.NewAllocator(read.Memory.Reserve("the keys of deleted rows"))
	defer allocator.Release()
	columns, width := keys[0].Columns, len(keys[0].Columns)
	table := hashtable.NewTable(storage.TypesOf(Plain(columns)))
	table.MoveTo(allocator)
	ids := make([]int32, vector.BatchRows)
	for _, e := range keys {
		if err := readRows(read, FileOf(t.Store, e.Object), columns, false, func(batch *vector.Batch) error {
			table.Insert(batch.Columns, ids[:batch.Len])
			return nil
		}); err != nil {
			return err
		}
	}
	for _, i := range files {
		file, deleted := opened[i], cmp.Or(opened[i].Deleted, roaring.New()).Clone()
		file.Known, file.Deleted = map[int]types.Value{}, nil
		for at, position := range keys[0].Positions {
			if value, isKnown := opened[i].Known[position]; isKnown {
				file.Known[at] = value
			}
		}
		if err := readRows(read, file, columns, true, func(batch *vector.Batch) error {
			table.Find(batch.Columns[:width], ids[:batch.Len])
			for row, position := range batch.Columns[width].Ints()[:batch.Len] {
				if ids[row] >= 0 {
					deleted.Add(uint32(position))
				}
			}
			return nil
		}); err != nil {
			return err
		}
		opened[i].Deleted = deleted
	}
	return nil
}
