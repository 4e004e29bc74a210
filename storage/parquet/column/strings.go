package column

import (
	"encoding/binary"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/internal/types"
	"github.com/stagecut/stagecut/internal/vector"
)

// viewMasks keeps, for each length, the bits of a view that hold the string's own bytes.
var viewMasks = func() (masks [16]vector.View) {
	for n := range masks {
		masks[n].Head = (1<<(8*min(n, 4)) - 1) << 32
		if n > 4 && n <= vector.InlineBytes {
			masks[n].Tail = 1<<(8*(n-4)) - 1
		}
	}
	return masks
}()

// viewAt is [vector.ViewOf] for the first buffer, which is padded. It has no branch on the length.
func viewAt(data []byte, start, length uint32) vector.View {
	mask := &viewMasks[min(length, 15)]
	s := (*[vector.InlineBytes]byte)(data[start:])
	place := uint64(start) << 32
	if length <= vector.InlineBytes {
		place = 0
	}
	return vector.View{
		Head: uint64(length) | uint64(binary.LittleEndian.Uint32(s[:]))<<32&mask.Head,
		Tail: binary.LittleEndian.Uint64(s[4:])&mask.Tail | place,
	}
}

// readStrings fills out with views that point into the page.
func readStrings(out *vector.Vector, src *plain, at picks) error {
	out.AddBuffer(src.data)
	views, data := out.Views(), src.data[:len(src.data)+vector.InlineBytes]
	var covered []byte
	if width := src.width; width > 0 {
		for i, offset := range at.offsets {
			views[i] = viewAt(data, uint32((at.first+int(offset))*width), uint32(width))
		}
		covered = data[at.first*width:][:at.reach()*width]
	} else {
		bounds, gap := src.bounds[at.first:], src.gap
		for i, offset := range at.offsets[:len(views)] {
			start := bounds[offset] + gap
			views[i] = viewAt(data, start, bounds[offset+1]-start)
		}
		covered = data[bounds[0]:bounds[at.reach()]]
	}
	// One pass over neighbouring strings, lengths and all, usually shows that there is nothing to check.
	if kind := out.Type.Kind; kind == types.Bytea || kind == types.UUID || kind == types.Array ||
		at.reach() < 8*len(views) && isASCII(covered) {
		return nil
	}
	for i := range views {
		if !utf8.Valid(out.Deref(&views[i])) {
			return sqlerr.New(sqlerr.CharacterNotInRepertoire, `invalid byte sequence for encoding "UTF8"`)
		}
	}
	return nil
}

func isASCII(data []byte) bool {
	var seen uint64
	words := as[uint64](data)
	for _, b := range data[8*len(words)/64*64:] {
		seen |= uint64(b)
	}
	for ; len(words) >= 8; words = words[8:] {
		seen |= words[0] | words[1] | words[2] | words[3] | (words[4] | words[5] | words[6] | words[7])
	}
	return seen&0x8080808080808080 == 0
}
