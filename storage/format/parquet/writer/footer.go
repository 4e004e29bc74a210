package writer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/stagecut/stagecut/internal/column/hashtable"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

const (
	formatVersion = 1
	// createdBy has the shape that other readers parse before they trust statistics.
	createdBy = "stagecut version 1.0.0 (build 1)"
	typeOrder = 1
)

// convertedTypes are the older annotations, for readers that know no others.
var convertedTypes = map[meta.Meaning]int32{
	meta.String: 0, meta.Map: 1, meta.List: 3, meta.Decimal: 5, meta.Date: 6, meta.Time: 8, meta.Timestamp: 10,
	meta.Integer: 16, meta.JSON: 19, meta.Interval: 21,
}

// appendFooter appends a FileMetaData. The numbers are those of its fields in parquet.thrift.
func (s *Schema) appendFooter(dst []byte, groups []Group) []byte {
	chosen := s.chosenLeaves(groups)
	root := group(len(s.columns), meta.Unannotated)
	root.Name = "schema"
	elements, next := append([]meta.Element{root}, s.nodes...), 0
	for i := range elements {
		if elements[i].Physical != meta.Group {
			elements[i], next = s.leaves[chosen[next]].Element, next+1
		}
	}
	var rows int64
	for _, group := range groups {
		rows += int64(group.rows)
	}
	t := &thrift{data: dst}
	t.object(func() {
		t.int32(1, formatVersion)
		t.list(2, wireStruct, len(elements))
		for i := range elements {
			t.object(func() { t.element(&elements[i], i == 0) })
		}
		t.int64(3, rows)
		t.list(4, wireStruct, len(groups))
		for _, group := range groups {
			t.object(func() { s.rowGroup(t, group, chosen) })
		}
		t.sketches(groups, chosen)
		t.binary(6, createdBy)
		t.list(7, wireStruct, len(chosen))
		for range chosen {
			t.object(func() { t.nested(typeOrder, func() {}) })
		}
	})
	return t.data
}

// SketchKey, followed by a leaf's number, names a [hashtable.Sketch] of its values in a file's metadata.
const SketchKey = "stagecut.sketch."

func (t *thrift) sketches(groups []Group, chosen []int) {
	merged := map[int]*hashtable.Sketch{}
	for _, group := range groups {
		for number, leaf := range chosen {
			if sketch := group.chunks[leaf].sketch; sketch != nil {
				merged[number] = cmp.Or(merged[number], new(hashtable.Sketch))
				merged[number].Merge(sketch)
			}
		}
	}
	if len(merged) == 0 {
		return
	}
	t.list(5, wireStruct, len(merged))
	for _, number := range slices.Sorted(maps.Keys(merged)) {
		text, _ := merged[number].MarshalText() // It cannot fail.
		t.object(func() {
			t.binary(1, SketchKey+strconv.Itoa(number))
			t.binary(2, string(text))
		})
	}
}

func (t *thrift) element(e *meta.Element, isRoot bool) {
	if e.Physical != meta.Group {
		t.int32(1, int32(e.Physical))
	}
	if e.Length > 0 {
		t.int32(2, e.Length)
	}
	if !isRoot {
		t.int32(3, int32(e.Repetition))
	}
	t.binary(4, e.Name)
	if e.Physical == meta.Group {
		t.int32(5, e.Children)
	}
	// The older annotations of times mean UTC, but the format asks for them on local ones too.
	if converted, found := convertedTypes[e.Meaning]; found && e.Unit != meta.Nanos {
		t.int32(6, converted)
	}
	if e.Meaning == meta.Decimal {
		t.int32(7, e.Scale)
		t.int32(8, e.Precision)
	}
	if e.HasID {
		t.int32(9, e.ID)
	}
	if e.Meaning != meta.Unannotated && e.Meaning != meta.Interval {
		t.nested(10, func() { t.nested(byte(e.Meaning), func() { t.logical(e.Logical) }) })
	}
}

func (t *thrift) logical(l meta.Logical) {
	switch l.Meaning {
	case meta.Decimal:
		t.int32(1, l.Scale)
		t.int32(2, l.Precision)
	case meta.Time, meta.Timestamp:
		t.bool(1, l.UTC)
		t.choice(2, byte(cmp.Or(l.Unit, meta.Micros)))
	case meta.Integer:
		t.field(1, wireByte)
		t.data = append(t.data, byte(l.Bits))
		t.bool(2, true)
	}
}

func (s *Schema) rowGroup(t *thrift, group Group, chosen []int) {
	var uncompressed int64
	t.list(1, wireStruct, len(chosen))
	for _, leaf := range chosen {
		c := &group.chunks[leaf]
		uncompressed += int64(c.uncompressedSize)
		t.object(func() {
			t.int64(2, 0)
			t.nested(3, func() { s.chunkMetadata(t, &s.leaves[leaf], c, group.offset) })
			t.extent(4, c.offsetIndex)
			t.extent(6, c.columnIndex)
		})
	}
	t.int64(2, uncompressed)
	t.int64(3, int64(group.rows))
}

// extent writes an offset and, in the next field, a length, unless that is 0.
func (t *thrift) extent(id byte, e meta.Extent) {
	if e.Size > 0 {
		t.int64(id, e.Offset)
		t.int32(id+1, int32(e.Size))
	}
}

func (s *Schema) chunkMetadata(t *thrift, l *leaf, c *chunk, groupOffset int64) {
	offset := groupOffset + int64(c.start)
	t.int32(1, int32(l.Physical))
	encodings := []meta.Encoding{meta.Plain, meta.RLE}
	if c.encoding != meta.Plain {
		encodings = append(encodings, c.encoding)
	}
	t.list(2, wireI32, len(encodings))
	for _, encoding := range encodings {
		t.varint(int64(encoding))
	}
	t.list(3, wireBinary, len(l.path))
	for _, name := range l.path {
		t.text(name)
	}
	t.int32(4, int32(c.codec))
	t.int64(5, int64(c.slots))
	t.int64(6, int64(c.uncompressedSize))
	t.int64(7, int64(c.size))
	t.int64(9, offset+int64(c.dictionarySize))
	if c.distinct > 0 {
		t.int64(11, offset)
	}
	t.nested(12, func() {
		t.int64(3, int64(c.nulls))
		if c.distinct > 0 {
			t.int64(4, int64(c.distinct))
		}
		if c.min != nil {
			t.binary(5, string(c.max))
			t.binary(6, string(c.min))
			t.bool(7, true) // both are exact
			t.bool(8, true)
		}
		if l.Physical == meta.Float || l.Physical == meta.Double {
			t.int64(9, int64(c.nans))
		}
	})
	t.extent(14, meta.Extent{Offset: groupOffset + c.bloom.Offset, Size: c.bloom.Size})
}
