package arrow

import (
	"encoding/binary"
	"math"
	"slices"

	"github.com/apache/arrow/go/v17/arrow"
	"github.com/apache/arrow/go/v17/arrow/array"
	"github.com/apache/arrow/go/v17/arrow/memory"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/column/vector/arrowform"
)

// builder joins flat batches into a record, which is valid until the next. Columns of the commonest types go straight
// into buffers that it keeps, and the others through [arrowform.Export].
type builder struct {
	schema  *arrow.Schema
	columns []columnBuilder
}

type columnBuilder struct {
	field  arrow.Field
	valid  vector.Bitmap
	ints   []int64
	narrow []int32
	bytes  []byte
	joined *vector.Batch
}

func newBuilder(schema *arrow.Schema, columns []types.Type) *builder {
	b := &builder{schema: schema}
	for i := range columns {
		b.columns = append(b.columns, columnBuilder{field: schema.Field(i), joined: vector.NewBatch(columns[i : i+1])})
	}
	return b
}

func (b *builder) build(batches []*vector.Batch) (_ arrow.Record, err error) {
	rows, parts, arrays := 0, make([]*vector.Vector, len(batches)), make([]arrow.Array, len(b.columns))
	for _, batch := range batches {
		rows += batch.Len
	}
	for i := range b.columns {
		for at, batch := range batches {
			parts[at] = batch.Columns[i]
		}
		if arrays[i], err = b.columns[i].build(parts, rows); err != nil {
			return nil, err
		}
	}
	return array.NewRecord(b.schema, arrays, int64(rows)), nil
}

func (c *columnBuilder) build(parts []*vector.Vector, rows int) (arrow.Array, error) {
	if values := c.values(parts, rows); values != nil {
		valid, nulls := c.validity(parts, rows)
		buffers := append([]*memory.Buffer{valid}, values...)
		return array.MakeFromData(array.NewData(c.field.Type, rows, buffers, nil, nulls, 0)), nil
	}
	c.joined.Reset()
	for _, part := range parts {
		c.joined.Append(&vector.Batch{Columns: []*vector.Vector{part}, Len: part.Len})
	}
	record, err := arrowform.Export(arrow.NewSchema([]arrow.Field{c.field}, nil), c.joined)
	if err != nil {
		return nil, err
	}
	return record.Column(0), nil
}

func bufferOf[T any](values []T) []*memory.Buffer {
	return []*memory.Buffer{memory.NewBufferBytes(vector.AsBytes(values))}
}

// values returns the buffers after the first, or nil if the column has no short way. The place of a NULL is zero, since
// whatever a vector holds there is not the client's to see.
func (c *columnBuilder) values(parts []*vector.Vector, rows int) []*memory.Buffer {
	switch t := parts[0].Type; t.Kind {
	case types.Int8, types.Float8, types.Time, types.Timestamp, types.TimestampTZ:
		c.ints = fill(c.ints, parts, rows, 1, func(out, in []int64) { copy(out, in) })
		return bufferOf(c.ints)
	case types.Int4, types.Date:
		c.narrow = fill(c.narrow, parts, rows, 1, func(out []int32, in []int64) {
			for i, x := range in[:len(out)] {
				out[i] = int32(x)
			}
		})
		return bufferOf(c.narrow)
	case types.Numeric:
		precision, scale := t.AsDecimal()
		if precision > types.MaxPrecision || scale != int(t.Scale) ||
			slices.ContainsFunc(parts, func(v *vector.Vector) bool { return v.Layout() != types.Ints }) {
			return nil
		}
		c.ints = fill(c.ints, parts, rows, 2, func(out, in []int64) {
			for i, x := range in {
				out[2*i], out[2*i+1] = x, x>>63
			}
		})
		return bufferOf(c.ints)
	case types.Text, types.Varchar, types.Bytea:
		return c.strings(parts, rows)
	}
	return nil
}

// fill converts the parts' words to so many values each.
func fill[T int32 | int64](all []T, parts []*vector.Vector, rows, width int, convert func(out []T, in []int64)) []T {
	all = vector.Resize(all, rows*width)
	rest := all
	for _, v := range parts {
		convert(rest[:v.Len*width], vector.Values[int64](v))
		for row := 0; v.Valid != nil && row < v.Len; row++ {
			if v.IsNull(row) {
				clear(rest[row*width:][:width])
			}
		}
		rest = rest[v.Len*width:]
	}
	return all
}

func (c *columnBuilder) strings(parts []*vector.Vector, rows int) []*memory.Buffer {
	size := 0
	for _, v := range parts {
		for _, view := range v.Views() {
			size += view.Len()
		}
	}
	if size > math.MaxInt32 {
		return nil
	}
	// A short string is stored as two whole words, which the next one overwrites.
	bytes, offsets, end := vector.Resize(c.bytes, size+vector.InlineBytes), vector.Resize(c.narrow, rows+1), 0
	offsets[0] = 0
	ends := offsets[1:]
	for _, v := range parts {
		views := v.Views()
		for row := range views {
			switch view := &views[row]; {
			case v.IsNull(row):
			case view.Len() <= vector.InlineBytes:
				binary.LittleEndian.PutUint32(bytes[end:], uint32(view.Head>>32))
				binary.LittleEndian.PutUint64(bytes[end+4:], view.Tail)
				end += view.Len()
			default:
				end += copy(bytes[end:], v.Deref(view))
			}
			ends[row] = int32(end)
		}
		ends = ends[v.Len:]
	}
	c.bytes, c.narrow = bytes, offsets
	return append(bufferOf(offsets), bufferOf(bytes[:end])...)
}

func (c *columnBuilder) validity(parts []*vector.Vector, rows int) (_ *memory.Buffer, nulls int) {
	if !slices.ContainsFunc(parts, (*vector.Vector).HasNulls) {
		return nil, 0
	}
	c.valid = vector.Resize(c.valid, (rows+63)/64)
	clear(c.valid)
	at := 0
	for _, v := range parts {
		for row := range v.Len {
			if !v.IsNull(row) {
				c.valid.Set(at + row)
			}
		}
		at += v.Len
	}
	return bufferOf(c.valid)[0], rows - c.valid.Count(rows)
}
