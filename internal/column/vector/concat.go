package vector

import "github.com/stagecut/stagecut/internal/column/types"

// Concat joins whole vectors end to end in steps that may run at once. Their strings stay where they are.
type Concat struct {
	// Vector is complete once every part has been copied, and the NULLs too.
	*Vector
	parts []*Vector
	// rows and buffers have the number of each part's first.
	rows, buffers []int
}

// NewConcat makes room for some parts. It returns nil unless they are flat scalars in one layout.
func NewConcat(parts []*Vector) *Concat {
	c, total := &Concat{Vector: New(parts[0].Type), parts: parts}, 0
	c.reset(parts[0].layout, 0)
	for _, part := range parts {
		if part.layout != c.layout || part.layout >= types.Lists || part.Dict != nil {
			return nil
		}
		c.rows, c.buffers, total = append(c.rows, total), append(c.buffers, len(c.heap.buffers)), total+part.Len
		for _, buffer := range part.heap.buffers {
			c.heap.add(buffer)
		}
	}
	c.Extend(total)
	return c
}

// CopyValues copies the values of one part.
func (c *Concat) CopyValues(part int) {
	from := c.parts[part]
	copy(c.raw()[c.rows[part]*layoutWidths[c.layout]:], from.raw())
	if !c.hasViews() || len(from.heap.buffers) == 0 {
		return
	}
	views := c.Views()[c.rows[part]:][:from.Len]
	for i, w := range views {
		views[i].Tail += uint64(c.buffers[part] & -Count(w.Len() > InlineBytes))
	}
}

// CopyNulls copies the NULLs of all parts.
func (c *Concat) CopyNulls() {
	for i, part := range c.parts {
		if part.Valid == nil {
			continue
		}
		valid, first := c.MakeNullable(), c.rows[i]
		for at, word := range part.Valid[:bitmapWords(part.Len)] {
			nulls := ^word & (^uint64(0) >> (64 - min(part.Len-64*at, 64)))
			valid[first>>6+at] &^= nulls << (first & 63)
			if spilled := nulls >> 1 >> (63 - first&63); spilled != 0 {
				valid[first>>6+at+1] &^= spilled
			}
		}
	}
}
