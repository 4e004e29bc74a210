package column

import (
	"cmp"
	"errors"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// blockBytes is about the size of the nested values that are assembled at once.
const blockBytes = 1 << 20

var errLevels = errors.New("the levels of a nested column contradict each other")

// nested is the Reader of lists, maps and structs. It reads a block of rows from each leaf, and makes
// a vector for each field from the levels of a leaf below it.
type nested struct {
	source *Source
	root   *part
	leaves []*cursor

	// The block holds the rows from first up to end, of the row group's total.
	block             *vector.Vector
	first, end, total int64
	blockRows         int
	charged           int64
	offsets           []int32
}

// part makes the vector of one field.
type part struct {
	// field is nil for one that the file lacks, or that the query does not use.
	field    *Field
	leaf     *cursor
	children []*part
	out      *vector.Vector
	vectors  []*vector.Vector
	rows     []int32
}

// position says which of a leaf's entries are the rows of a vector: those that repeat no deeper than
// its enclosing list, and are defined as far as that list's elements.
type position struct{ repetition, definition uint32 }

func newNested(source *Source, field *Field, to types.Type) *nested {
	n := &nested{source: source}
	n.root = n.newPart(field, to)
	return n
}

func (n *nested) newPart(field *Field, to types.Type) *part {
	p := &part{out: vector.New(to)}
	if field == nil || !field.IsTyped() && field.Shape == Scalar {
		return p
	}
	p.field = field
	if field.Shape == Scalar {
		p.leaf = n.newCursor(field.Leaf, to)
		return p
	}
	sources, kinds := field.sourcesFor(to)
	for i, source := range sources {
		child := n.newPart(source, kinds[i].Type)
		p.children, p.leaf = append(p.children, child), cmp.Or(p.leaf, child.leaf)
	}
	if p.vectors = make([]*vector.Vector, len(sources)); p.leaf == nil {
		p.leaf = n.newCursor(field.firstLeaf, field.firstLeaf.sqlType())
	}
	return p
}

func (n *nested) newCursor(leaf *Leaf, to types.Type) *cursor {
	c := &cursor{}
	c.bind(n.source, leaf, to)
	n.leaves = append(n.leaves, c)
	return c
}

func (n *nested) Start(group *meta.RowGroup) error {
	n.first, n.end, n.total = 0, 0, group.Rows
	var bytes float64
	for _, c := range n.leaves {
		chunk := &group.Chunks[c.leaf.Index]
		if bytes += float64(chunk.UncompressedSize) + 16*float64(chunk.Values); chunk.Values == 0 {
			return errLevels
		}
		if err := c.open(chunk); err != nil {
			return err
		}
	}
	n.blockRows = int(min(max(blockBytes*float64(group.Rows)/max(bytes, 1), 1), 4*vector.BatchRows))
	return nil
}

func (n *nested) Advance(row int64) (_ int64, err error) {
	for row >= n.end {
		rows := int(min(n.total-n.end, int64(n.blockRows)))
		n.first, n.end = n.end, n.end+int64(rows)
		for _, c := range n.leaves {
			if err := c.take(rows, n.charge); err != nil {
				return 0, err
			}
			if c.isDone() != (n.end == n.total) {
				return 0, errLevels
			}
		}
		if row < n.end {
			n.block, err = n.root.build(position{}, rows)
		}
	}
	return n.end, err
}

// charge accounts for the leaves' blocks, and as much again for the vectors that are made of them.
func (n *nested) charge() error {
	var size int64
	for _, c := range n.leaves {
		size += 2 * c.size()
	}
	if size <= n.charged {
		return nil
	}
	if size > 4*meta.MaxPageBytes {
		return errors.New("a nested value is larger than the limit of 1 GB")
	}
	size, n.charged = size-n.charged, size
	return n.source.Memory.Grow(size)
}

func (n *nested) Read(out *vector.Vector, rows Rows) error {
	n.offsets = vector.Resize(n.offsets, len(rows.Offsets))
	for i, offset := range rows.Offsets {
		n.offsets[i] = int32(rows.First-n.first) + offset
	}
	out.Gather(n.block, n.offsets)
	return nil
}

// build returns the field's vector, which the levels must give so many rows.
func (p *part) build(at position, rows int) (*vector.Vector, error) {
	switch {
	case p.field == nil || rows == 0:
		p.out.Fill(types.Null, rows)
		return p.out, nil
	case p.field.Shape == Scalar:
		return p.scalars(at, rows)
	case p.field.Shape != Struct:
		return p.lists(at, rows)
	}
	for i, child := range p.children {
		var err error
		if p.vectors[i], err = child.build(at, rows); err != nil {
			return nil, err
		}
	}
	if p.out.Type.Kind == types.Array {
		return p.shaped(), nil
	}
	p.out.Reset(rows)
	p.out.Share(p.vectors...)
	row := 0
	for entry, level := range p.leaf.blockLevels {
		if level < at.definition || p.leaf.blockRepetitions[entry] > at.repetition {
			continue
		}
		if row < rows && level < p.field.present {
			p.out.MakeNullable().Clear(row)
		}
		row++
	}
	return p.out, checkRows(row, rows)
}

func checkRows(found, wanted int) error {
	if found != wanted {
		return errLevels
	}
	return nil
}

// shaped joins the two fields in which a stored table keeps an array.
func (p *part) shaped() *vector.Vector {
	lists, shapes := p.vectors[0], p.vectors[1]
	for row := range lists.Ranges() {
		if !shapes.IsNull(row) {
			lists.Ranges()[row].Shape = types.Shape(shapes.Ints()[row])
		}
	}
	return lists
}

func (p *part) scalars(at position, rows int) (*vector.Vector, error) {
	values, present := p.leaf.values, p.leaf.leaf.MaxDefinition
	if values.Len == rows && len(p.leaf.blockLevels) == rows {
		return values, nil
	}
	if values.Len == 0 {
		p.out.Fill(types.Null, rows)
		return p.out, nil
	}
	// A NULL row gets a neighbour's value.
	p.rows = p.rows[:0]
	next, last := int32(0), int32(values.Len-1)
	for _, level := range p.leaf.blockLevels {
		if level >= at.definition {
			p.rows = append(p.rows, min(next, last))
			next += int32(vector.Count(level == present))
		}
	}
	p.out.Gather(values, p.rows)
	if row := 0; values.Len < len(p.rows) {
		valid := p.out.MakeNullable()
		for _, level := range p.leaf.blockLevels {
			if level >= at.definition {
				valid[row>>6] &^= uint64(vector.Count(level != present)) << (row & 63)
				row++
			}
		}
	}
	return p.out, checkRows(len(p.rows), rows)
}

func (p *part) lists(at position, rows int) (_ *vector.Vector, err error) {
	p.out.Reset(rows)
	ranges, repetitions, field := p.out.Ranges(), p.leaf.blockRepetitions, p.field
	row, elements := -1, int32(0)
	for entry, level := range p.leaf.blockLevels {
		repetition := repetitions[entry]
		if repetition <= at.repetition && level >= at.definition {
			if row++; row == rows {
				return nil, errLevels
			}
			if ranges[row] = (vector.Range{First: elements}); level < field.present {
				p.out.MakeNullable().Clear(row)
			}
		}
		if level > field.present && repetition <= field.repeats {
			if row < 0 {
				return nil, errLevels
			}
			ranges[row].Len++
			elements++
		}
	}
	p.vectors[0], err = p.children[0].build(position{field.repeats, field.present + 1}, int(elements))
	p.out.Share(p.vectors...)
	return p.out, cmp.Or(err, checkRows(row+1, rows))
}
