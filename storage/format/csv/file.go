package csv

import (
	"bufio"
	"compress/bzip2"
	"context"
	"errors"
	"io"
	"io/fs"
	"math"
	"path"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// Handle is an open file. An *os.File is one.
type Handle interface {
	io.ReaderAt
	io.Closer
	// Stat gives the size and the modification time, by which a scan notices a changed file.
	Stat() (fs.FileInfo, error)
}

// File is one file of a table.
type File struct {
	// Name is what errors call the file. If it ends in .gz, .zst or .bz2, the file is decompressed.
	Name string
	// Open is called whenever the file is needed, from any goroutine. No handle outlives a task.
	Open func() (Handle, error)
	// Constants are the file's values of [Options.ConstantColumns].
	Constants []types.Value
}

type compression uint8

const (
	byExtension compression = iota
	uncompressed
	gzipped
	zstandard
	bzipped
	// unreadable is any compression or archive for which there is no decoder.
	unreadable
)

var compressionNames = map[string]compression{
	"auto": byExtension, "none": uncompressed, "uncompressed": uncompressed,
	"gzip": gzipped, "gz": gzipped, "zstd": zstandard, "zst": zstandard, "bzip2": bzipped, "bz2": bzipped,
	"xz": unreadable, "lzma": unreadable, "lz": unreadable, "lz4": unreadable, "lzo": unreadable, "z": unreadable,
	"snappy": unreadable, "sz": unreadable, "br": unreadable, "deflate": unreadable, "zlib": unreadable,
	"zip": unreadable, "7z": unreadable, "rar": unreadable, "tar": unreadable, "tgz": unreadable,
}

const (
	// maxZstdWindow is what the zstd program accepts without being asked for more.
	maxZstdWindow = 128 << 20
)

// source is a file as a stream of UTF-8 text.
type source struct {
	File
	compression compression
	// encoding is nil for UTF-8.
	encoding encoding.Encoding
	// info is from when the file was first opened.
	info fs.FileInfo
	// end is where the text is cut off, if it has a footer.
	end       int64
	hasFooter bool
}

func newSource(file File, c compression, e encoding.Encoding) source {
	if c == byExtension {
		c = max(compressionNames[strings.ToLower(strings.TrimPrefix(path.Ext(file.Name), "."))], uncompressed)
	}
	return source{File: file, compression: c, encoding: e}
}

// isSeekable reports whether offsets in the text are offsets in the file.
func (s *source) isSeekable() bool { return s.compression == uncompressed && s.encoding == nil }

// size returns where the text of a seekable file ends.
func (s *source) size() int64 {
	if s.hasFooter {
		return s.end
	}
	return s.info.Size()
}

// heedByteOrderMark has a file decoded if it begins with the mark of UTF-16.
func (s *source) heedByteOrderMark(handle Handle) error {
	if s.encoding != nil {
		return nil
	}
	in, release, err := s.text(handle, 0)
	if err != nil {
		return err
	}
	defer release()
	head, err := io.ReadAll(io.LimitReader(in, 2))
	if mark := string(head); mark == "\xff\xfe" || mark == "\xfe\xff" {
		s.encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	}
	return err
}

// open opens the file, unless it has changed since the first time.
func (s *source) open() (Handle, error) {
	handle, err := s.Open()
	if err != nil {
		return nil, err
	}
	info, err := handle.Stat()
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = sqlerr.New(sqlerr.WrongObjectType, "it is not a regular file")
	case s.info == nil:
		s.info = info
	case info.Size() != s.info.Size() || !info.ModTime().Equal(s.info.ModTime()):
		err = errChanged
	}
	if err != nil {
		return nil, errors.Join(err, handle.Close())
	}
	return handle, nil
}

var errChanged = sqlerr.New(sqlerr.SerializationFailure, "it changed while it was being read")

// section reads part of a file, which must not end early.
type section struct {
	file     io.ReaderAt
	pos, end int64
}

// Len lets a reader of a small file take a small buffer.
func (s *section) Len() int { return int(min(max(s.end-s.pos, 0), math.MaxInt32)) }

func (s *section) Read(p []byte) (int, error) {
	if s.pos >= s.end {
		return 0, io.EOF
	}
	p = p[:min(int64(len(p)), s.end-s.pos)]
	n, err := s.file.ReadAt(p, s.pos)
	if s.pos += int64(n); n == len(p) {
		return n, nil
	}
	if errors.Is(err, io.EOF) {
		err = errChanged
	}
	return n, err
}

// cancelable is a stream that ends with its context.
type cancelable struct {
	ctx context.Context
	in  io.Reader
}

func (c cancelable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.in.Read(p)
}

// text returns the file's text from an offset in it. Release frees the decompressor.
func (s *source) text(handle Handle, offset int64) (in io.Reader, release func(), err error) {
	release = func() {}
	if s.isSeekable() {
		return &section{handle, offset, s.size()}, release, nil
	}
	in = &section{handle, 0, s.info.Size()}
	switch {
	case s.compression == unreadable:
		return nil, nil, sqlerr.Unsupported("the compression %q", path.Ext(s.Name)).
			WithHint("Unpack the file, or compress it with gzip, zstd or bzip2.")
	case s.info.Size() == 0:
	case s.compression == bzipped:
		in = bzip2.NewReader(in)
	case s.compression == gzipped:
		if in, err = gzip.NewReader(bufio.NewReaderSize(in, int(min(s.info.Size(), 64<<10)))); err != nil {
			return nil, nil, err
		}
	case s.compression == zstandard:
		decoder, err := zstd.NewReader(in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		if err != nil {
			return nil, nil, err
		}
		in, release = decoder, decoder.Close
	}
	if in = decoded(in, s.encoding); s.hasFooter {
		in = io.LimitReader(in, s.end)
	}
	if _, err := io.CopyN(io.Discard, in, offset); err != nil {
		release()
		return nil, nil, err
	}
	return in, release, nil
}

func decoded(in io.Reader, e encoding.Encoding) io.Reader {
	if e == nil {
		return in
	}
	return transform.NewReader(in, unicode.BOMOverride(e.NewDecoder()))
}

// withoutMark drops a byte order mark from the start of a stream, and says how long it was.
func withoutMark(in io.Reader) (io.Reader, int64, error) {
	buffered := bufio.NewReaderSize(in, len(record.ByteOrderMark))
	head, err := buffered.Peek(len(record.ByteOrderMark))
	switch {
	case string(head) == record.ByteOrderMark:
		n, err := buffered.Discard(len(head))
		return buffered, int64(n), err
	case errors.Is(err, io.EOF):
		return strings.NewReader(string(head)), 0, nil
	}
	return buffered, 0, err
}
