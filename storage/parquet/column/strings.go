package column

import (
	"encoding/binary"
	"math"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/simd"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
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

// readStrings fills out with views that point into the page.
func readStrings(out *vector.Vector, src *plain, at picks) error {
	out.AddBuffer(src.data)
	views, data := out.Views(), src.data[:len(src.data)+vector.InlineBytes]
	var covered []byte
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
	// One pass over neighbouring strings, lengths and all, usually shows that there is nothing to check.
	if kind := out.Type.Kind; kind == types.Bytea || kind == types.UUID || kind == types.Array ||
		at.extent() < 8*len(views) && simd.IsASCII(types.Borrow(covered)) {
		return nil
	}
	for i := range views {
		if s := out.Deref(&views[i]); !simd.IsASCII(types.Borrow(s)) && !utf8.Valid(s) {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
		}
	}
	return nil
}
