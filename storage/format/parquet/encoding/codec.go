package encoding

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"sync"

	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/parquet/meta"
)

var errSize = errors.New("its size is not what the header says")

var (
	zstdDecoder = sync.OnceValues(func() (*zstd.Decoder, error) {
		return zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecodeAllCapLimit(true))
	})
	gzipReaders   = sync.Pool{New: func() any { return new(gzip.Reader) }}
	brotliReaders = sync.Pool{New: func() any { return brotli.NewReader(nil) }}
)

// Decompress fills dst, exactly, from src. It may overwrite dst's padding.
func Decompress(codec meta.Codec, dst, src []byte) error {
	if len(dst) == 0 {
		return nil
	}
	var err error
	switch codec {
	case meta.Uncompressed:
		copy(dst, src)
		err = checkSize(len(src), dst, nil)
	case meta.Snappy:
		err = decodeSnappy(dst, src)
	case meta.Zstd:
		err = decodeZstd(dst, src)
	case meta.RawLZ4:
		err = decodeLZ4(dst, src)
	case meta.HadoopLZ4:
		// Writers disagreed on whether this codec has Hadoop's frames.
		if !decodeLZ4Frames(dst, src) {
			err = decodeLZ4(dst, src)
		}
	case meta.Gzip:
		reader := gzipReaders.Get().(*gzip.Reader)
		defer gzipReaders.Put(reader)
		err = readAll(dst, reader, reader.Reset(bytes.NewReader(src)))
	case meta.Brotli:
		reader := brotliReaders.Get().(*brotli.Reader)
		// Reset keeps unread input, so a reader that failed is not used again.
		if err = readAll(dst, reader, reader.Reset(bytes.NewReader(src))); err == nil {
			brotliReaders.Put(reader)
		}
	case meta.LZO:
		return sqlerr.Unsupported("LZO compression")
	default:
		return sqlerr.Unsupported("compression codec %d", codec)
	}
	if err != nil {
		return fmt.Errorf("page does not decompress: %w", err)
	}
	return nil
}

func checkSize(n int, dst []byte, err error) error {
	if err == nil && n != len(dst) {
		return errSize
	}
	return err
}

func decodeSnappyPortable(dst, src []byte) error {
	n, err := s2.DecodedLen(src)
	if err = checkSize(n, dst, err); err == nil {
		_, err = s2.Decode(dst, src)
	}
	return err
}

func decodeZstdPortable(dst, src []byte) error {
	decoder, err := zstdDecoder()
	if err != nil {
		return err
	}
	// The padding lets the decoder use its faster, overlapping copies.
	decoded, err := decoder.DecodeAll(src, dst[:0:len(dst)+Padding])
	if err = checkSize(len(decoded), dst, err); err == nil && &decoded[0] != &dst[0] {
		copy(dst, decoded)
	}
	return err
}

func decodeLZ4(dst, src []byte) error {
	n, err := lz4.UncompressBlock(src, dst)
	return checkSize(n, dst, err)
}

func decodeLZ4Frames(dst, src []byte) bool {
	for len(src) >= 8 {
		size, stored := int(binary.BigEndian.Uint32(src)), int(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; size > len(dst) || stored > len(src) || decodeLZ4(dst[:size], src[:stored]) != nil {
			return false
		}
		dst, src = dst[size:], src[stored:]
	}
	return len(dst) == 0 && len(src) == 0
}

// readAll reads a stream to its end, where its checksum is, unless opening it failed.
func readAll(dst []byte, stream io.Reader, err error) error {
	if err != nil {
		return err
	}
	if _, err := io.ReadFull(stream, dst); err != nil {
		return err
	}
	n, err := io.Copy(io.Discard, io.LimitReader(stream, 1))
	return checkSize(len(dst)+int(n), dst, err)
}
