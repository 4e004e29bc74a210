package writer

import (
	"bytes"
	"errors"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

var (
	zstdEncoder = sync.OnceValues(func() (*zstd.Encoder, error) {
		return zstd.NewWriter(nil, zstd.WithEncoderCRC(false), zstd.WithWindowSize(pageBytes))
	})
	gzipWriters = sync.Pool{New: func() any { return gzip.NewWriter(nil) }}
)

// pages collects a row group's pages, each compressed and behind its header.
type pages struct {
	data, packed []byte
}

// add appends a page of n slots or entries to a chunk.
func (p *pages) add(c *chunk, kind meta.PageKind, encoding meta.Encoding, n int, body []byte) error {
	if len(body) > meta.MaxPageBytes/2 || n > meta.MaxPageValues {
		return sqlerr.New(sqlerr.ProgramLimitExceeded, "value is too large for a Parquet page of %d bytes",
			meta.MaxPageBytes/2)
	}
	stored, err := p.compress(c.codec, body)
	if err != nil {
		return err
	}
	t := thrift{data: p.data}
	t.object(func() {
		t.int32(1, int32(kind))
		t.int32(2, int32(len(body)))
		t.int32(3, int32(len(stored)))
		t.int32(4, int32(crc32.ChecksumIEEE(stored)))
		header := byte(5)
		if kind == meta.DictionaryPage {
			header = 7
		}
		t.nested(header, func() {
			t.int32(1, int32(n))
			t.int32(2, int32(encoding))
			if kind == meta.DataPage {
				t.int32(3, int32(meta.RLE))
				t.int32(4, int32(meta.RLE))
			}
		})
	})
	c.uncompressedSize += len(t.data) - len(p.data) + len(body)
	p.data = append(t.data, stored...)
	c.size = len(p.data) - c.start
	return nil
}

func (p *pages) compress(codec meta.Codec, body []byte) ([]byte, error) {
	switch codec {
	case meta.Snappy:
		p.packed = s2.EncodeSnappy(vector.Resize(p.packed, s2.MaxEncodedLen(len(body))), body)
	case meta.Zstd:
		encoder, err := zstdEncoder()
		if err != nil {
			return nil, err
		}
		p.packed = encoder.EncodeAll(body, p.packed[:0])
	case meta.Gzip:
		writer := gzipWriters.Get().(*gzip.Writer)
		defer gzipWriters.Put(writer)
		out := bytes.NewBuffer(p.packed[:0])
		writer.Reset(out)
		_, err := writer.Write(body)
		if err = errors.Join(err, writer.Close()); err != nil {
			return nil, err
		}
		p.packed = out.Bytes()
	default:
		return body, nil
	}
	return p.packed, nil
}
