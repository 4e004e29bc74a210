// Package column turns the pages of one column into vectors. It is an engine
// part, not supported API.
//
// A page is read and decompressed only when one of its rows is wanted. It then
// allows random access, so a scan can filter on a column, look at others, and
// come back for the rows that are left:
//
//	row --(definition levels)--> value number --(runs, offsets)--> code or value
package column

import (
	"errors"
	"io"
	"math/bits"
	"sync"
	"unsafe"

	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/encoding"
)

// Source is what the readers of one task share.
type Source struct {
	// File is the file that is being read, and Size its size.
	File io.ReaderAt
	Size int64
	// Memory is charged for buffers.
	Memory *memory.Reservation
	// Trusted says that strings need no check for zero bytes or for being JSON.
	Trusted bool
	// Hot, if not nil, may keep the file's chunks in memory. The file must never change.
	Hot *HotFile

	// compressed is needed only while a page is loaded, so one serves every column.
	compressed buffer
	buffers    []*buffer
	hybrids    []*encoding.Hybrid
}

// Close gives back the memory of every reader of s.
func (s *Source) Close() {
	for _, b := range s.buffers {
		b.release()
	}
	for _, h := range s.hybrids {
		h.Release()
	}
	s.buffers, s.hybrids = nil, nil
	s.Memory.Release()
}

func (s *Source) readAt(dst []byte, offset int64) error {
	n, err := s.File.ReadAt(dst, offset)
	switch {
	case n == len(dst):
		return nil
	case errors.Is(err, io.EOF):
		return errors.New("file ends inside a page")
	}
	if known, ok := errors.AsType[*sqlerr.Error](err); ok {
		return known
	}
	return sqlerr.New(sqlerr.IOError, "%w", err)
}

// buffer is pooled memory that a reader uses for one page after another.
type buffer struct{ memory *[]byte }

// pools hold buffers by size class. There are four classes to each power of two.
var pools [4 * 64]sync.Pool

// sizeClass returns the least class that holds n bytes, and its size.
func sizeClass(n int) (class, size int) {
	shift := max(bits.Len(uint(n-1))-3, 10)
	steps := (n-1)>>shift + 1
	return 4*(shift-10) + steps, steps << shift
}

func (b *buffer) release() {
	class, _ := sizeClass(len(*b.memory))
	pools[class].Put(b.memory)
	b.memory = nil
}

// resize returns n undefined bytes of b, followed by the padding that decoders need.
func (s *Source) resize(b *buffer, n int) ([]byte, error) {
	held := 0
	if b.memory != nil {
		held = len(*b.memory)
	}
	if n+encoding.Padding > held {
		class, size := sizeClass(n + encoding.Padding)
		if err := s.Memory.Grow(int64(size - held)); err != nil {
			return nil, err
		}
		if held > 0 {
			b.release()
		} else {
			s.buffers = append(s.buffers, b)
		}
		if b.memory, _ = pools[class].Get().(*[]byte); b.memory == nil {
			b.memory = new(make([]byte, size))
		}
	}
	return (*b.memory)[:n], nil
}

// number is a type that pages and buffers are read as.
type number interface {
	byte | int32 | int64 | uint32 | uint64 | float32 | float64
}

// recast returns the same memory as other numbers. Parquet's are little-endian and
// unaligned, which suits every supported CPU.
func recast[To, From number](s []From) []To {
	return unsafe.Slice((*To)(unsafe.Pointer(unsafe.SliceData(s))),
		uintptr(len(s))*unsafe.Sizeof(From(0))/unsafe.Sizeof(To(0)))
}

// resizeAs is [Source.resize] for n numbers.
func resizeAs[T number](s *Source, b *buffer, n int) ([]T, error) {
	data, err := s.resize(b, n*int(unsafe.Sizeof(T(0))))
	return recast[T](data), err
}
