package column

import (
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/encoding"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// picks names values of a page: first+offsets[i] for each i. Offsets never descend.
type picks struct {
	first   int
	offsets []int32
	// dense says that offsets are 0, 1, 2 and so on.
	dense bool
}

// reach returns one more than the last offset.
func (p picks) reach() int { return int(p.offsets[len(p.offsets)-1]) + 1 }

// extent counts the values from the first that is picked to the last.
func (p picks) extent() int { return p.reach() - int(p.offsets[0]) }

// plain holds a page's values side by side, whatever encoding they came in.
// A boolean takes a byte.
type plain struct {
	data []byte
	// width is the size of a value, or 0 if sizes vary. Then value i is data[bounds[i]+gap:bounds[i+1]].
	width  int
	bounds []uint32
	gap    uint32
	// located counts the values whose bounds are known. More are found as they are
	// needed, so that a large page passes through the cache only once.
	located int
	// lengthBits has the bits of each located length, and of one less. It fits a byte if all are from 1 to 255.
	lengthBits uint32

	dataMemory, boundsMemory, prefixMemory buffer
}

func (p *plain) bytes(i int) []byte {
	if p.width > 0 {
		return p.data[i*p.width:][:p.width]
	}
	return p.data[p.bounds[i]+p.gap : p.bounds[i+1]]
}

// locate finds the bounds of the first n values.
func (p *plain) locate(n int) error {
	if p.width > 0 || n <= p.located {
		return nil
	}
	data := p.data[:len(p.data)+4]
	bounds, at := p.bounds[p.located+1:n+1], uint(p.bounds[p.located])
	lengthBits := p.lengthBits
	for i := range bounds {
		length := binary.LittleEndian.Uint32(data[at : at+4])
		if at += 4 + uint(length); at > uint(len(p.data)) {
			return encoding.ErrShort
		}
		bounds[i], lengthBits = uint32(at), lengthBits|length|(length-1)
	}
	p.located, p.lengthBits = n, lengthBits
	return nil
}

// load makes p the count values that data holds in an encoding.
func (p *plain) load(s *Source, leaf *Leaf, how meta.Encoding, data []byte, count int) (err error) {
	p.data, p.width = data, leaf.width()
	switch kind := leaf.Physical; {
	case kind == meta.Boolean && (how == meta.Plain || how == meta.RLE):
		return p.loadBooleans(s, how, data, count)
	case how == meta.Plain && kind == meta.ByteArray:
		if count > len(data)/4 {
			return encoding.ErrShort
		}
		if p.bounds, err = resizeAs[uint32](s, &p.boundsMemory, count+1); err == nil {
			p.bounds[0], p.gap, p.located, p.lengthBits = 0, 4, 0, 0
		}
		return err
	case how == meta.Plain:
		if count > len(data)/p.width {
			return encoding.ErrShort
		}
		return nil
	case how == meta.ByteStreamSplit && p.width > 1, how == meta.ByteStreamSplit && kind == meta.FixedByteArray:
		if len(data) != count*p.width {
			return encoding.ErrShort
		}
		if p.data, err = s.resize(&p.dataMemory, len(data)); err == nil {
			encoding.JoinStreams(p.data, data, p.width)
		}
		return err
	case how == meta.DeltaBinaryPacked && kind == meta.Int32:
		return loadDeltas[int32](p, s, data, count)
	case how == meta.DeltaBinaryPacked && kind == meta.Int64:
		return loadDeltas[int64](p, s, data, count)
	case how == meta.DeltaLengthByteArray && kind >= meta.ByteArray:
		return p.loadLengths(s, data, count, false)
	case how == meta.DeltaByteArray && kind >= meta.ByteArray:
		return p.loadLengths(s, data, count, true)
	}
	return sqlerr.Unsupported("encoding %d of physical type %d", how, leaf.Physical)
}

func (p *plain) loadBooleans(s *Source, how meta.Encoding, data []byte, count int) (err error) {
	if how == meta.RLE {
		var runs encoding.Hybrid
		if _, err := prefixedRuns(&runs, data, 1, count); err != nil {
			return err
		}
		if data, err = s.resize(&p.boundsMemory, 8*(count/64+2)); err != nil {
			return err
		}
		if err := runs.Bits(recast[uint64](data)); err != nil {
			return err
		}
	}
	if count > 8*len(data) {
		return encoding.ErrShort
	}
	p.data, err = s.resize(&p.dataMemory, count)
	for i := range p.data {
		p.data[i] = data[i>>3] >> (i & 7) & 1
	}
	return err
}

// prefixedRuns reads runs that follow their size in bytes, and returns what follows them.
func prefixedRuns(runs *encoding.Hybrid, data []byte, width, count int) (rest []byte, err error) {
	if len(data) < 4 || int(binary.LittleEndian.Uint32(data)) > len(data)-4 {
		return nil, encoding.ErrShort
	}
	end := 4 + binary.LittleEndian.Uint32(data)
	return data[end:], runs.Reset(data[4:end], width, count)
}

func loadDeltas[T int32 | int64](p *plain, s *Source, data []byte, count int) (err error) {
	if p.data, err = s.resize(&p.dataMemory, count*p.width); err == nil {
		_, err = encoding.Delta(recast[T](p.data), data)
	}
	return err
}

// loadLengths reads strings that follow their lengths and, if shared is set, the
// lengths of the prefixes that each has in common with the one before.
func (p *plain) loadLengths(s *Source, data []byte, count int, shared bool) (err error) {
	var prefixes []int32
	if shared {
		if prefixes, err = resizeAs[int32](s, &p.prefixMemory, count); err != nil {
			return err
		}
		if data, err = encoding.Delta(prefixes, data); err != nil {
			return err
		}
	}
	bounds, err := s.resize(&p.boundsMemory, 4*(count+1))
	if err != nil {
		return err
	}
	if p.data, err = encoding.Delta(recast[int32](bounds[4:]), data); err != nil {
		return err
	}
	p.bounds, p.gap, p.located = recast[uint32](bounds), 0, count
	if err := p.sumLengths(prefixes); err != nil || !shared {
		return err
	}
	suffixes := p.data
	if p.data, err = s.resize(&p.dataMemory, int(p.bounds[count])); err != nil {
		return err
	}
	var previous []byte
	for i, prefix := range prefixes {
		value := p.data[p.bounds[i]:p.bounds[i+1]]
		copy(value, previous[:prefix])
		suffixes, previous = suffixes[copy(value[prefix:], suffixes):], value
	}
	return nil
}

// sumLengths turns the lengths in p.bounds[1:] into the bounds of whole values.
func (p *plain) sumLengths(prefixes []int32) error {
	p.bounds[0] = 0
	stored, total, length := 0, 0, 0
	for i, suffix := range p.bounds[1:] {
		prefix := 0
		if prefixes != nil {
			prefix = int(uint32(prefixes[i]))
		}
		if prefix > length {
			return errors.New("a string shares more bytes than the one before it has")
		}
		length = prefix + int(suffix)
		switch stored, total = stored+int(suffix), total+length; {
		case stored > len(p.data):
			return encoding.ErrShort
		case p.width > 0 && length != p.width:
			return fmt.Errorf("a value has %d bytes instead of %d", length, p.width)
		case total > meta.MaxPageBytes:
			return fmt.Errorf("page expands to more than the limit of %d bytes", meta.MaxPageBytes)
		}
		p.bounds[i+1] = uint32(total)
	}
	return nil
}
