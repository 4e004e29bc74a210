package column

import (
	"errors"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// blockBytes is the size after which no more nested values are assembled at once.
const blockBytes = 1 << 20

var errLevels = errors.New("the levels of a nested column contradict each other")

// nested is the Reader of lists, maps and structs. It assembles a block of rows at
// a time from their leaves, as arrays or as JSON text.
type nested struct {
	source *Source
	field  *Field
	leaves []cursor

	// The block holds the rows from first on, of the row group's total.
	block        vector.Vector
	first, total int64
	value        []byte
	charged      int64
	err          error
	offsets      []int32
	// scratch holds the text form of one scalar.
	scratch []byte
}

func newNested(source *Source, field *Field, to types.Type) *nested {
	n := &nested{source: source, field: field, leaves: make([]cursor, field.end-field.first)}
	n.block.Type = to
	n.addLeaves(field)
	return n
}

func (n *nested) addLeaves(field *Field) {
	for _, child := range field.children {
		n.addLeaves(child)
	}
	if field.Shape == Scalar {
		c, to := n.cursor(field), field.Type()
		if n.block.Type.Kind == types.Array {
			to = n.block.Type.Element()
		}
		c.bind(n.source, field.Leaf, to)
		c.values.Type = to
	}
}

// cursor returns the cursor of a field's first leaf, whose levels describe the field.
func (n *nested) cursor(field *Field) *cursor { return &n.leaves[field.first-n.field.first] }

func (n *nested) Start(group *meta.RowGroup) error {
	n.block.Reset(0)
	n.first, n.total, n.err = 0, group.Rows, nil
	for i := range n.leaves {
		c := &n.leaves[i]
		if err := c.open(&group.Chunks[c.leaf.Index]); err != nil {
			return err
		}
	}
	return nil
}

func (n *nested) Advance(row int64) (int64, error) {
	for row >= n.first+int64(n.block.Len) && n.err == nil {
		n.first += int64(n.block.Len)
		n.assemble()
	}
	return n.first + int64(n.block.Len), n.err
}

func (n *nested) Read(out *vector.Vector, rows Rows) error {
	n.offsets = vector.Resize(n.offsets, len(rows.Offsets))
	for i, offset := range rows.Offsets {
		n.offsets[i] = int32(rows.First-n.first) + offset
	}
	out.Gather(&n.block, n.offsets)
	return nil
}

// assemble fills the block with the next rows.
func (n *nested) assemble() {
	n.block.Reset(0)
	rows := int(min(n.total-n.first, vector.BatchRows))
	for row := 0; row < rows && n.block.DataSize() < blockBytes && n.err == nil; row++ {
		n.block.Extend(1)
		n.value = n.value[:0]
		switch {
		case n.skipBelow(n.field, n.field.present):
			n.block.SetNull(row)
		case n.block.Type.Kind == types.Array:
			n.appendArray()
			n.block.SetBytes(row, n.value)
		default:
			n.appendJSON(n.field)
			n.block.SetBytes(row, n.value)
		}
		// Every leaf is now at the start of a row, or at its end after the last one.
		for i := range n.leaves {
			if c := &n.leaves[i]; c.repetition != 0 || c.done != (n.first+int64(row)+1 == n.total) {
				n.fail(errLevels)
			}
		}
	}
}

func (n *nested) fail(err error) {
	if n.err == nil {
		n.err = err
	}
}

// skipBelow passes over a field that is defined only below a level, and reports whether it did.
func (n *nested) skipBelow(field *Field, level uint32) bool {
	if n.cursor(field).level >= level {
		return false
	}
	for i := field.first; i < field.end; i++ {
		c := &n.leaves[i-n.field.first]
		if c.level >= level {
			n.fail(errLevels)
		}
		n.fail(c.step())
	}
	return true
}

// items calls item, which consumes it, for each element of a list or entry of a map that is not NULL.
func (n *nested) items(field *Field, item func(isFirst bool)) {
	if n.skipBelow(field, field.present+1) {
		return
	}
	item(true)
	for c := n.cursor(field); c.repetition == field.repeats && n.err == nil; {
		if c.level <= field.present {
			n.fail(errLevels)
		}
		item(false)
		n.chargeValue()
	}
}

// chargeValue accounts for a growing value, since a few bytes of levels can describe a huge one.
func (n *nested) chargeValue() {
	if size := int64(cap(n.value)); size > n.charged {
		n.fail(n.source.Memory.Grow(2 * (size - n.charged)))
		n.charged = size
	}
	if len(n.value) > meta.MaxPageBytes {
		n.fail(errors.New("a nested value is larger than the limit of 1 GB"))
	}
}

// scalar returns a leaf's value, whose bytes are valid until its cursor steps.
func (n *nested) scalar(c *cursor) types.Value {
	switch {
	case c.level < c.leaf.MaxDefinition || c.done:
		return types.Null
	case c.values.Layout() == types.Bytes:
		flat, entry := c.values.Entry(c.valueAt)
		return types.Value{Bytes: flat.Text(entry)}
	}
	return c.values.Value(c.valueAt)
}

func (n *nested) appendArray() {
	c := n.cursor(n.field)
	n.items(n.field, func(bool) {
		n.value = types.AppendElement(n.value, c.values.Type, n.scalar(c))
		n.fail(c.step())
	})
}
