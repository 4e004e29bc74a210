package meta

import "iter"

// flatBuffer reads the tables of a FlatBuffer by their positions, where 0 stands for one that is absent.
// Once it is damaged it gives only zeros.
type flatBuffer struct {
	data []byte
	// budget is how many more bytes may be read. Tables can be shared, so a small buffer can describe a huge tree.
	budget  int
	damaged bool
}

func (b *flatBuffer) take(at, size int) []byte {
	b.budget -= size
	if b.damaged = b.damaged || b.budget < 0 || at < 0 || size > len(b.data)-at; b.damaged {
		return nil
	}
	return b.data[at : at+size]
}

// number reads an unsigned integer of up to four bytes.
func (b *flatBuffer) number(at, size int) (x int) {
	for i, part := range b.take(at, size) {
		x |= int(part) << (8 * i)
	}
	return x
}

// follow returns the position that an offset points to.
func (b *flatBuffer) follow(at int) int { return at + b.number(at, 4) }

// slot returns the position of a table's field, which its vtable lists.
func (b *flatBuffer) slot(table, slot int) int {
	if table == 0 {
		return 0
	}
	vtable, entry := table-int(int32(b.number(table, 4))), 4+2*slot
	if entry >= b.number(vtable, 2) {
		return 0
	}
	if offset := b.number(vtable+entry, 2); offset != 0 {
		return table + offset
	}
	return 0
}

func (b *flatBuffer) scalar(table, slot, size, byDefault int) int {
	if at := b.slot(table, slot); at != 0 {
		return b.number(at, size)
	}
	return byDefault
}

// child returns the position of the table, string or vector in a field.
func (b *flatBuffer) child(table, slot int) int {
	if at := b.slot(table, slot); at != 0 {
		return b.follow(at)
	}
	return 0
}

func (b *flatBuffer) text(table, slot int) string {
	if at := b.child(table, slot); at != 0 {
		return string(b.take(at+4, b.number(at, 4)))
	}
	return ""
}

// tables yields the elements of a vector of tables.
func (b *flatBuffer) tables(table, slot int) iter.Seq[int] {
	return func(yield func(int) bool) {
		vector := b.child(table, slot)
		if vector == 0 {
			return
		}
		for i := range b.number(vector, 4) {
			if element := b.follow(vector + 4 + 4*i); b.damaged || !yield(element) {
				return
			}
		}
	}
}
