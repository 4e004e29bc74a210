package encoding

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sort"
	"sync"
	"unsafe"
)

// ErrShort says that a page ended before its last value.
var ErrShort = errors.New("page holds fewer values than its header says")

// Hybrid gives random access to integers in Parquet's mix of repeated and
// bit-packed runs, which holds levels and dictionary codes.
type Hybrid struct {
	data  []byte
	width uint
	runs  []run
	// recent is the run that was used last.
	recent int
	// isShared says that other Hybrids have these runs too.
	isShared bool
}

type run struct {
	start, end int32
	// at is the offset of a packed run's bits, or a repeated run's value.
	at     uint32
	packed bool
}

// spareRuns holds *[]run. A page can have tens of thousands of runs, and each task has its own readers.
var spareRuns sync.Pool

// Release gives h's memory to others. It can be used again after a Reset.
func (h *Hybrid) Release() {
	if cap(h.runs) > 0 && !h.isShared {
		spareRuns.Put(new(h.runs))
	}
	*h = Hybrid{}
}

// Shared returns a copy with memory of its own, of which any number of further copies may be read at once.
func (h *Hybrid) Shared() Hybrid {
	return Hybrid{data: slices.Clone(h.data), width: h.width, runs: slices.Clone(h.runs), isShared: true}
}

// Size returns the bytes that a shared Hybrid holds.
func (h *Hybrid) Size() int { return cap(h.data) + cap(h.runs)*int(unsafe.Sizeof(run{})) }

// Reset finds the runs that hold count integers of width bits. It unpacks none.
func (h *Hybrid) Reset(data []byte, width, count int) error {
	if width > 32 {
		return fmt.Errorf("page claims integers of %d bits", width)
	}
	if h.isShared {
		*h = Hybrid{}
	}
	if h.runs == nil {
		if spare, ok := spareRuns.Get().(*[]run); ok {
			h.runs = *spare
		}
	}
	h.data, h.width, h.recent = padded(data), uint(width), 0
	runs, valueBytes := h.runs[:0], (width+7)/8
	valueMask := uint32(uint64(1)<<(8*valueBytes) - 1)
	for at, start := 0, 0; start < count; {
		word := binary.LittleEndian.Uint64(data[at : at+8])
		header, n, value := word&0x7f, 1, uint32(word>>8)
		if word&0x80 != 0 {
			if header, n = binary.Uvarint(data[at:]); n <= 0 || header>>33 != 0 {
				return ErrShort
			}
			value = binary.LittleEndian.Uint32(data[at+n : at+n+4])
		}
		at += n
		r, length, needed := run{start: int32(start), at: value & valueMask},
			min(int(header>>1), count-start), valueBytes
		if header&1 == 1 {
			// Some writers leave out the padding of the last group.
			length = min(8*length, count-start)
			r.packed, r.at, needed = true, uint32(at), (length*width+7)/8
		}
		if at += needed; at > len(data) {
			return ErrShort
		}
		if length > 0 {
			start += length
			runs = append(runs, run{r.start, int32(start), r.at, r.packed})
		}
	}
	h.runs = runs
	return nil
}

// All reports whether it is plain without unpacking that every integer is value.
func (h *Hybrid) All(value uint32) bool {
	for _, r := range h.runs {
		if r.packed || r.at != value {
			return false
		}
	}
	return true
}

// find returns the number of the run that holds integer i.
func (h *Hybrid) find(i int) int {
	for n := h.recent; n < min(h.recent+2, len(h.runs)); n++ {
		if r := &h.runs[n]; int(r.start) <= i && i < int(r.end) {
			return n
		}
	}
	return sort.Search(len(h.runs), func(n int) bool { return int(h.runs[n].end) > i })
}

// Read fills dst with the integers from number first on, and returns the largest.
func (h *Hybrid) Read(dst []uint32, first int) (largest uint32) {
	for n := h.find(first); len(dst) > 0; n++ {
		r := &h.runs[n]
		part := dst[:min(len(dst), int(r.end)-first)]
		if r.packed {
			largest = max(largest, h.readPacked(part, h.data[r.at:], uint(first-int(r.start))))
		} else {
			fill(dst, len(part), r.at)
			largest = max(largest, r.at)
		}
		dst, first, h.recent = dst[len(part):], first+len(part), n
	}
	return largest
}

// fill sets the first n of dst, and perhaps some more. Short runs then take one
// turn of the loop whatever their length, which spares a mispredicted branch.
func fill(dst []uint32, n int, value uint32) {
	four := [4]uint32{value, value, value, value}
	for ; n > 0 && len(dst) >= 16; n, dst = n-16, dst[16:] {
		*(*[4]uint32)(dst), *(*[4]uint32)(dst[4:]), *(*[4]uint32)(dst[8:]), *(*[4]uint32)(dst[12:]) = four, four, four,
			four
	}
	for i := range n {
		dst[i] = value
	}
}

// readPacked unpacks whole groups of eight together, and those before and after singly.
func (h *Hybrid) readPacked(dst []uint32, src []byte, first uint) (largest uint32) {
	width, mask := h.width, uint64(1)<<h.width-1
	for len(dst) > 0 {
		if whole := uint(len(dst)) &^ 7; first%8 == 0 && whole > 0 {
			largest = max(largest, unpack(dst[:whole], src[first/8*width:], width))
			dst, first = dst[whole:], first+whole
			continue
		}
		dst[0] = uint32(load(src, first*width) & mask)
		largest = max(largest, dst[0])
		dst, first = dst[1:], first+1
	}
	return largest
}

// Pick sets dst[i] to integer number first+picks[i], and returns the largest. Picks never descend.
func (h *Hybrid) Pick(dst []uint32, first int, picks []int32) (largest uint32) {
	width, mask := h.width, uint64(1)<<h.width-1
	n := h.find(first + int(picks[0]))
	for i, pick := range picks {
		at := int32(first) + pick
		for at >= h.runs[n].end {
			n++
		}
		r := &h.runs[n]
		value := r.at
		if r.packed {
			value = uint32(load(h.data, 8*uint(r.at)+uint(at-r.start)*width) & mask)
		}
		dst[i], largest = value, max(largest, value)
	}
	h.recent = n
	return largest
}

// Bits writes integers of width 1 to a bitmap, which has a word to spare.
func (h *Hybrid) Bits(dst []uint64) error {
	clear(dst)
	for _, r := range h.runs {
		if !r.packed && r.at > 1 {
			return fmt.Errorf("page has %d where one bit belongs", r.at)
		}
		for at, end := uint(r.start), uint(r.end); at < end && (r.packed || r.at == 1); at += 56 {
			word := uint64(1)<<min(56, end-at) - 1
			if r.packed {
				word &= load(h.data, 8*uint(r.at)+at-uint(r.start))
			}
			dst[at/64] |= word << (at % 64)
			dst[at/64+1] |= word >> 1 >> (63 - at%64)
		}
	}
	return nil
}

// FromBitPacked rewrites levels in the obsolete encoding, which puts the highest
// bit first, as a Hybrid's runs. It also returns what follows them in data.
func FromBitPacked(data []byte, width, count int) (runs, rest []byte, err error) {
	size := (count*width + 7) / 8
	if size > len(data) {
		return nil, nil, ErrShort
	}
	runs = binary.AppendUvarint(make([]byte, 0, binary.MaxVarintLen64+size+Padding), uint64(count+7)/8<<1|1)
	packed := runs[len(runs):][:size]
	for from := range count * width {
		to := from - from%width + width - 1 - from%width
		packed[to/8] |= data[from/8] >> (7 - from%8) & 1 << (to % 8)
	}
	return runs[:len(runs)+size], data[size:], nil
}
