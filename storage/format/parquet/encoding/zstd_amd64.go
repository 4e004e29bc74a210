package encoding

import (
	"encoding/binary"
	"sync"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/huff0"
	"github.com/klauspost/compress/zstd"

	"github.com/stagecut/stagecut/internal/column/simd"
)

// A block of zstd (RFC 8878) is some literals and a series of sequences, each of which takes a few
// literals and then copies earlier output. Parquet's are short and irregular, so a decoder that
// branches on them mostly waits. Here one kernel reads many and another carries them out,
// with hardly a branch. Whatever is unusual or damaged is left to the library.

const maxZstdBlock = 128 << 10

// The kinds of block, and of a block's literals.
const (
	zstdRaw = iota
	zstdRepeated
	zstdCompressed
)

// frameDecoder decodes one frame after another.
type frameDecoder struct {
	sequenceReader
	output

	tree          *huff0.Scratch
	hasTree       bool
	literalMemory [maxZstdBlock + Padding]byte
	batch         [128]sequence
}

type sequence struct{ literals, offset, length uint32 } //nolint:unused // the kernels use the fields

// output is where sequences are carried out. Both slices are padded.
type output struct {
	dst, literals []byte
	// written and taken count the bytes of dst and of literals that are done.
	written, taken int
}

// execute reports whether all sequences were within bounds.
func (o *output) execute(sequences []sequence) bool {
	if simd.Level == simd.AVX2 {
		return executeAVX2(o, sequences, periods)
	}
	return executeAVX512(o, sequences, periods)
}

//go:noescape
func executeAVX2(o *output, sequences []sequence, periods *[65][64]byte) bool

//go:noescape
func executeAVX512(o *output, sequences []sequence, periods *[65][64]byte) bool

var frameDecoders = sync.Pool{New: func() any { return new(frameDecoder) }}

func decodeZstd(dst, src []byte) error {
	if simd.Level != simd.Portable && decodeZstdFrame(dst, src) {
		return nil
	}
	return decodeZstdPortable(dst, src)
}

// decodeZstdFrame reports whether src was one ordinary frame that fills dst.
func decodeZstdFrame(dst, src []byte) bool {
	var header zstd.Header
	if header.Decode(src) != nil || header.Skippable || header.DictionaryID != 0 ||
		header.HasFCS && header.FrameContentSize != uint64(len(dst)) {
		return false
	}
	_, _ = padded(dst), padded(src)
	d := frameDecoders.Get().(*frameDecoder)
	d.output, d.hasTree, d.hasTable = output{dst: dst}, false, [3]bool{}
	d.recentOffsets = [3]uint32{1, 4, 8}
	rest, ok := d.blocks(src[header.HeaderSize:])
	d.output, d.stream = output{}, nil
	frameDecoders.Put(d)
	if header.HasCheckSum {
		return ok && len(rest) == 4 && binary.LittleEndian.Uint32(rest) == uint32(xxhash.Sum64(dst))
	}
	return ok && len(rest) == 0
}

func (d *frameDecoder) blocks(src []byte) (rest []byte, ok bool) {
	for isLast := false; !isLast; {
		header := int(load(padded(src), 0) & 0xffffff)
		kind, size, stored := header>>1&3, header>>3, header>>3
		if kind == zstdRepeated {
			stored = 1
		}
		if 3+stored > len(src) || size > maxZstdBlock || kind != zstdCompressed && size > len(d.dst)-d.written {
			return nil, false
		}
		switch body := src[3 : 3+stored]; {
		case kind == zstdRaw:
			d.written += copy(d.dst[d.written:], body)
		case kind == zstdRepeated:
			repeatByte(d.dst[d.written:][:size], body[0])
			d.written += size
		case kind != zstdCompressed || !d.block(body):
			return nil, false
		}
		src, isLast = src[3+stored:], header&1 == 1
	}
	return src, d.written == len(d.dst)
}

func repeatByte(dst []byte, b byte) {
	for n := copy(dst, []byte{b}); n < len(dst); {
		n += copy(dst[n:], dst[:n])
	}
}

func (d *frameDecoder) block(src []byte) bool {
	src, ok := d.readLiterals(src)
	if !ok {
		return false
	}
	count, ok := d.start(src)
	for ; ok && count > 0; count -= len(d.batch) {
		batch := d.batch[:min(count, len(d.batch))]
		ok = readSequences(&d.sequenceReader, batch, &padded(d.dst)[d.written]) && d.execute(batch)
	}
	last := d.literals[d.taken:]
	if !ok || !d.isAtEnd() || len(last) > len(d.dst)-d.written {
		return false
	}
	d.written += copy(d.dst[d.written:], last)
	return true
}

func (d *frameDecoder) readLiterals(src []byte) (rest []byte, ok bool) {
	header := int(load(padded(src), 0) & (1<<40 - 1))
	kind, format := header&3, header>>2&3
	var length, size, stored int
	if kind >= zstdCompressed {
		width := [4]int{10, 10, 14, 18}[format]
		length, size, stored = (4+2*width)/8, header>>4&(1<<width-1), header>>(4+width)&(1<<width-1)
	} else {
		length, size = [4]int{1, 2, 1, 3}[format], [4]int{
			header & 0xff >> 3, header & 0xffff >> 4, header & 0xff >> 3, header & 0xffffff >> 4,
		}[format]
		stored = [2]int{zstdRaw: size, zstdRepeated: 1}[kind]
	}
	if length+stored > len(src) || size > maxZstdBlock {
		return nil, false
	}
	body, rest := src[length:length+stored], src[length+stored:]
	d.literals, d.taken = d.literalMemory[:size], 0
	switch kind {
	case zstdRaw:
		d.literals = body
	case zstdRepeated:
		repeatByte(d.literals, body[0])
	default:
		return rest, d.decodeLiterals(body, kind == zstdCompressed, format != 0)
	}
	return rest, true
}

func (d *frameDecoder) decodeLiterals(src []byte, bringsTree, hasFourStreams bool) bool {
	var err error
	if bringsTree {
		d.tree, src, err = huff0.ReadTable(src, d.tree)
		d.hasTree = err == nil
	}
	size := len(d.literals)
	if !d.hasTree || size == 0 {
		return false
	}
	var decoded []byte
	if hasFourStreams {
		decoded, err = d.tree.Decoder().Decompress4X(d.literals[:0:size], src)
	} else {
		decoded, err = d.tree.Decoder().Decompress1X(d.literals[:0:size], src)
	}
	return err == nil && len(decoded) == size && &decoded[0] == &d.literals[0]
}
