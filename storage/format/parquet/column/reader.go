package column

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// Rows names rows of a row group: First+Offsets[i] for each i. Offsets ascend, and there is at least one.
type Rows struct {
	First   int64
	Offsets []int32
}

// Reader reads one column of one row group after another.
type Reader interface {
	// Start moves to before the first row of a row group.
	Start(group *meta.RowGroup) error
	// Advance moves forward to a row. The rows from there up to end can then be read in any order.
	Advance(row int64) (end int64, err error)
	// Read makes out the values of some rows. They are valid until the next Advance.
	Read(out *vector.Vector, rows Rows) error
}

// NewReader returns a reader that gives a field's values as a type for which it [Field.CanBe].
func NewReader(source *Source, field *Field, to types.Type) Reader {
	if field.Shape == Sequence {
		return &sequence{field: field}
	}
	if field.Shape != Scalar {
		return newNested(source, field, to)
	}
	f := &Flat{}
	f.bind(source, field.Leaf, to)
	return f
}

// Constant is the Reader of a column that a file does not store.
type Constant struct {
	Value types.Value
	end   int64
}

// Start implements [Reader].
func (c *Constant) Start(group *meta.RowGroup) error {
	c.end = group.Rows
	return nil
}

// Advance implements [Reader].
func (c *Constant) Advance(int64) (int64, error) { return c.end, nil }

// Read implements [Reader].
func (c *Constant) Read(out *vector.Vector, rows Rows) error {
	out.Fill(c.Value, len(rows.Offsets))
	return nil
}
