package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// viewMask says which bits of a view hold a string's own bytes, and which its place.
type viewMask struct{ head, tail, place, _ uint64 }

var viewMasks = func() (masks [16]viewMask) {
	for n := range masks {
		masks[n].head = (1<<(8*min(n, 4)) - 1) << 32
		if n > vector.InlineBytes {
			masks[n].place = math.MaxUint64
		} else if n > 4 {
			masks[n].tail = 1<<(8*(n-4)) - 1
		}
	}
	return masks
}()

// viewAt is [vector.ViewOf] for the first buffer, which is padded. It has no branch on the length.
func viewAt(data []byte, start, length uint64) vector.View {
	// A shift makes long lengths 15, since the compiler turns a minimum that is used as an index into a branch.
	mask := &viewMasks[(length|(15-length)>>60)&15]
	s := (*[vector.InlineBytes]byte)(data[start : start+vector.InlineBytes])
	return vector.View{
		Head: length | binary.LittleEndian.Uint64(s[:])<<32&mask.head,
		Tail: binary.LittleEndian.Uint64(s[4:])&mask.tail | start<<32&mask.place,
	}
}

// readStrings fills out with views that point into the page. It returns the part of the page that they lie in.
func readStrings(out *vector.Vector, src *plain, at picks) (covered []byte) {
	out.AddBuffer(src.data)
	views, data := out.Views(), src.data[:len(src.data)+vector.InlineBytes]
	if width := src.width; width > 0 {
		for i, offset := range at.offsets {
			views[i] = viewAt(data, uint64((at.first+int(offset))*width), uint64(width))
		}
		covered = data[(at.first+int(at.offsets[0]))*width:][:at.extent()*width]
	} else {
		bounds, gap := src.bounds[at.first:], src.gap
		for i, offset := range at.offsets[:len(views)] {
			start := bounds[offset] + gap
			views[i] = viewAt(data, uint64(start), uint64(bounds[offset+1]-start))
		}
		covered = data[bounds[at.offsets[0]]:bounds[at.reach()]]
	}
	return covered
}

// checkStrings refuses what SQL's types cannot hold, and kernels do not expect: text that is not UTF-8 or
// has a zero byte, and JSON that is not well formed.
func (c *converter) checkStrings(out *vector.Vector, src *plain, at picks, covered []byte) error {
	views, kind := out.Views(), out.Type.Kind
	if kind == types.Bytea || kind == types.UUID || out.Type.IsNetwork() {
		return nil
	}
	// Passes over neighbouring strings, lengths and all, usually show that there is nothing to check in each.
	areClose := at.extent() < 8*len(views)
	isASCII := areClose && simd.IsASCII(types.Borrow(covered))
	hasNoZero := c.trusted || areClose && bytes.Count(covered, []byte{0}) == src.zerosInLengths(at)
	isJSON := kind == types.JSON && !c.trusted
	if isASCII && hasNoZero && !isJSON {
		return nil
	}
	for i := range views {
		s := types.Borrow(out.Deref(&views[i]))
		if !simd.IsASCII(s) && !utf8.ValidString(s) || !hasNoZero && strings.IndexByte(s, 0) >= 0 {
			return types.CheckText(s)
		}
		if isJSON {
			if err := types.CheckJSON(s); err != nil {
				return err
			}
		}
	}
	return nil
}

// zerosInLengths counts the zero bytes in the lengths that precede the strings from the first picked to the last.
func (p *plain) zerosInLengths(at picks) int {
	if p.width > 0 || p.gap == 0 {
		return 0
	}
	// Most lengths have three.
	zeros := 3 * at.extent()
	if p.lengthBits <= math.MaxUint8 {
		return zeros
	}
	bounds := p.bounds[at.first+int(at.offsets[0]):][:at.extent()+1]
	start := bounds[0]
	for _, end := range bounds[1:] {
		if length := end - start - 4; length > math.MaxUint8 {
			zeros += vector.Count(uint8(length) == 0) + vector.Count(uint8(length>>8) == 0) +
				vector.Count(uint8(length>>16) == 0) + vector.Count(length>>24 == 0) - 3
		} else {
			zeros += vector.Count(length == 0)
		}
		start = end
	}
	return zeros
}
