package column

import (
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/encoding"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

// readAhead is how much is read for a header. Small pages come along with it.
const readAhead = 4 << 10

// page is a page's header and the offset of its body.
type page struct {
	meta.PageHeader
	offset int64
}

// pages walks the headers of a chunk, and reads the bodies that are asked for.
type pages struct {
	source    *Source
	codec     meta.Codec
	next, end int64

	window       []byte // the bytes of the file from windowOffset on
	windowOffset int64
	windowMemory buffer
}

func (p *pages) start(chunk *meta.Chunk) error {
	if chunk.Elsewhere {
		return sqlerr.Unsupported("a column that is encrypted or lies in another file")
	}
	p.codec, p.next, p.end, p.window = chunk.Codec, chunk.Start, chunk.Start+chunk.Size, nil
	return nil
}

// buffered returns what the window holds from offset on.
func (p *pages) buffered(offset int64) []byte {
	if at := offset - p.windowOffset; at >= 0 && at < int64(len(p.window)) {
		return p.window[at:]
	}
	return nil
}

// advance reads the next header.
func (p *pages) advance(into *page) error {
	if p.next >= p.end || p.next < 0 || p.next >= p.source.Size {
		return errors.New("pages end before the row group's last row")
	}
	left := p.source.Size - p.next
	data := p.buffered(p.next)
	length, err := into.Parse(data)
	for errors.Is(err, meta.ErrTruncated) && int64(len(data)) < min(left, meta.MaxHeaderBytes) {
		size := min(int64(max(readAhead, 4*len(data))), left, meta.MaxHeaderBytes)
		if data, err = p.source.resize(&p.windowMemory, int(size)); err != nil {
			return err
		}
		if err = p.source.readAt(data, p.next); err != nil {
			return err
		}
		p.window, p.windowOffset = data, p.next
		length, err = into.Parse(data)
	}
	if errors.Is(err, meta.ErrTruncated) && left > meta.MaxHeaderBytes {
		err = sqlerr.New(sqlerr.ProgramLimitExceeded, "it is longer than the limit of %d bytes", meta.MaxHeaderBytes)
	}
	if err != nil {
		return fmt.Errorf("bad page header at offset %d: %w", p.next, err)
	}
	if int64(length+into.StoredSize) > left {
		return fmt.Errorf("page at offset %d runs past the end of the file", p.next)
	}
	into.offset = p.next + int64(length)
	p.next = into.offset + int64(into.StoredSize)
	return nil
}

// body returns a page's bytes, checked and decompressed, in the given buffer.
func (p *pages) body(pg *page, into *buffer) ([]byte, error) {
	body, err := p.source.resize(into, pg.Size)
	if err != nil {
		return nil, err
	}
	codec := p.codec
	if pg.Uncompressed {
		codec = meta.Uncompressed
	}
	stored := p.buffered(pg.offset)
	inPlace := len(stored) < pg.StoredSize && codec == meta.Uncompressed && pg.Size == pg.StoredSize
	if len(stored) < pg.StoredSize {
		if stored = body; !inPlace {
			stored, err = p.source.resize(&p.source.compressed, pg.StoredSize)
		}
		if err == nil {
			err = p.source.readAt(stored, pg.offset)
		}
		if err != nil {
			return nil, err
		}
	}
	stored = stored[:pg.StoredSize]
	if pg.HasChecksum && crc32.ChecksumIEEE(stored) != pg.Checksum {
		return nil, fmt.Errorf("page at offset %d fails its checksum", pg.offset)
	}
	if inPlace {
		return body, nil
	}
	levels := copy(body, stored[:pg.RepetitionSize+pg.DefinitionSize])
	return body, encoding.Decompress(codec, body[levels:], stored[levels:])
}
