package vector

import (
	"encoding/binary"
	"math"
	"unsafe"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/resource/memory"
)

// InlineBytes is the length of the longest string that a View holds itself.
const InlineBytes = 12

// View is Arrow's 16-byte string view:
//
//	short: | length | the bytes, padded with zeros     |
//	long:  | length | first 4 bytes | buffer | offset  |
//	       '--------- Head ---------'------ Tail ------'
//
// Equal strings have equal Heads, and equal short strings equal Views.
type View struct{ Head, Tail uint64 }

// Len returns the string's length in bytes.
func (w View) Len() int { return int(uint32(w.Head)) }

// ViewOf returns the view of s, which lies at offset in the vector's buffer
// number buffer. A short string is copied, and its place does not matter.
func ViewOf(s []byte, buffer, offset int) View {
	n := uint64(len(s))
	if n > InlineBytes {
		return View{n | uint64(binary.LittleEndian.Uint32(s))<<32, uint64(buffer) | uint64(offset)<<32}
	}
	// Overlapping loads cover every length without a loop.
	switch {
	case n >= 8:
		tail := binary.LittleEndian.Uint64(s[n-8:]) >> (8 * (InlineBytes - n))
		return View{n | uint64(binary.LittleEndian.Uint32(s))<<32, tail}
	case n >= 4:
		tail := uint64(binary.LittleEndian.Uint32(s[n-4:])) >> (8 * (8 - n))
		return View{n | uint64(binary.LittleEndian.Uint32(s))<<32, tail}
	case n > 0:
		return View{Head: n | (uint64(s[0])|uint64(s[n/2])<<(8*(n/2))|uint64(s[n-1])<<(8*(n-1)))<<32}
	}
	return View{}
}

// Deref returns the bytes of a view that lies in v.Views(). They must not be changed.
func (v *Vector) Deref(w *View) []byte {
	n := uint32(w.Head)
	if n <= InlineBytes {
		return (*[16]byte)(unsafe.Pointer(w))[4 : 4+n]
	}
	return v.heap.buffers[uint32(w.Tail)][w.Tail>>32:][:n:n]
}

// Bytes returns one row of a flat string vector. The bytes must not be changed.
func (v *Vector) Bytes(row int) []byte { return v.Deref(&v.Views()[row]) }

// Text is Bytes as a string, which is valid only as long as the vector's rows are.
func (v *Vector) Text(row int) string {
	b := v.Bytes(row)
	return unsafe.String(unsafe.SliceData(b), len(b))
}

// Entry returns the flat vector and the row in it that hold a row's value: the
// row itself, or its dictionary entry.
func (v *Vector) Entry(row int) (*Vector, int) {
	if v.Dict != nil {
		return v.Dict, int(v.Codes()[row])
	}
	return v, row
}

// SetBytes copies s into a row of a flat string vector.
func (v *Vector) SetBytes(row int, s []byte) { v.Views()[row] = v.heap.store(s) }

// SetText copies s into a row of a flat string vector.
func (v *Vector) SetText(row int, s string) {
	v.SetBytes(row, unsafe.Slice(unsafe.StringData(s), len(s)))
}

// AddBuffer lets v's views point into memory that v does not own, until its
// next Reset. It returns the buffer's number, for [ViewOf].
func (v *Vector) AddBuffer(buffer []byte) int { return v.heap.add(buffer) }

// Sizes of the chunks that hold a vector's own long strings.
const (
	minChunk = 256
	maxChunk = 1 << 20
)

// heap is the memory that a vector's long views point into.
type heap struct {
	buffers [][]byte // either list, or another vector's buffers
	list    [][]byte
	shared  bool

	chunk       []byte // owned, and filled up to its length
	chunkNumber int    // one more than its index in buffers, or 0 if it is not listed
	size, used  int64
	allocator   *memory.Allocator
}

func (h *heap) reset() {
	h.list = h.list[:0]
	h.buffers, h.shared = h.list, false
	h.chunk, h.chunkNumber = h.chunk[:0], 0
	if kept := int64(cap(h.chunk)); h.size != kept {
		h.allocator.Charge(kept - h.size)
		h.size = kept
	}
	h.used = 0
}

func (h *heap) share(other *heap) { h.buffers, h.shared = other.buffers, true }

func (h *heap) add(buffer []byte) int {
	if h.shared {
		h.list, h.shared = append(h.list[:0], h.buffers...), false
	}
	h.list = append(h.list, buffer)
	h.buffers = h.list
	return len(h.list) - 1
}

func (h *heap) store(s []byte) View {
	if len(s) <= InlineBytes {
		return ViewOf(s, 0, 0)
	}
	if len(h.chunk)+len(s) > cap(h.chunk) {
		h.newChunk(max(len(s), minChunk, min(2*cap(h.chunk), maxChunk)))
	}
	if h.chunkNumber == 0 {
		h.chunkNumber = h.add(h.chunk[:cap(h.chunk)]) + 1
	}
	offset := len(h.chunk)
	h.chunk = append(h.chunk, s...)
	h.used += int64(len(s))
	return ViewOf(s, h.chunkNumber-1, offset)
}

// adopt copies the long strings of some views from the buffers that they point into, and has them point to the copies.
func (h *heap) adopt(views []View, from [][]byte) {
	total := 0
	for _, w := range views {
		total += w.Len() & -Count(w.Len() > InlineBytes)
	}
	for i, w := range views {
		n := w.Len()
		if n <= InlineBytes {
			continue
		}
		if len(h.chunk)+n > cap(h.chunk) {
			h.newChunk(max(n, minChunk, min(max(total, int(h.used)/2), maxChunk)))
		}
		if h.chunkNumber == 0 {
			h.chunkNumber = h.add(h.chunk[:cap(h.chunk)]) + 1
		}
		offset := len(h.chunk)
		h.chunk = h.chunk[:offset+n]
		copy(h.chunk[offset:], from[uint32(w.Tail)][w.Tail>>32:])
		views[i].Tail = uint64(h.chunkNumber-1) | uint64(offset)<<32
		h.used, total = h.used+int64(n), total-n
	}
}

// reserve makes room for strings of so many bytes, as far as a view's offset reaches.
func (h *heap) reserve(bytes int) {
	if len(h.chunk)+bytes > cap(h.chunk) {
		h.newChunk(min(bytes, math.MaxInt32))
	}
}

func (h *heap) newChunk(bytes int) {
	h.allocator.Charge(int64(bytes))
	h.chunk, h.chunkNumber = make([]byte, 0, bytes), 0
	h.size += int64(bytes)
}

func (v *Vector) hasViews() bool { return v.layout == types.Bytes || v.layout == types.Numbers }
