package csv

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/format/csv/record"
	"github.com/stagecut/stagecut/storage/objstore"
)

// source is a file as a stream of UTF-8 text.
type source struct {
	format.File
	compression format.Compression
	// encoding is nil for UTF-8.
	encoding encoding.Encoding
	// bytes is the size of the file, once it has been opened.
	bytes int64
	// end is where the text is cut off, if it has a footer.
	end       int64
	hasFooter bool
}

// newSource takes the compression from the file's name, unless it is given.
func newSource(file format.File, c format.Compression, e encoding.Encoding) source {
	return source{File: file, compression: cmp.Or(c, format.CompressionOf(file.Name)), encoding: e}
}

// isSeekable reports whether offsets in the text are offsets in the file.
func (s *source) isSeekable() bool { return s.compression == format.Uncompressed && s.encoding == nil }

// size returns where the text of a seekable file ends.
func (s *source) size() int64 {
	if s.hasFooter {
		return s.end
	}
	return s.bytes
}

// heedByteOrderMark has a file decoded if it begins with the mark of UTF-16.
func (s *source) heedByteOrderMark(handle objstore.Reader) error {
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

func (s *source) open(ctx context.Context) (objstore.Reader, error) {
	handle, err := s.Open(ctx)
	if err == nil && s.bytes != handle.Size() { // Only the first call, before any task, finds it unset.
		s.bytes = handle.Size()
	}
	return handle, err
}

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
		err = objstore.Changed("it")
	}
	return n, err
}

// text returns the file's text from an offset in it. Release frees the decompressor.
func (s *source) text(handle objstore.Reader, offset int64) (in io.Reader, release func(), err error) {
	if s.isSeekable() {
		return &section{handle, offset, s.size()}, func() {}, nil
	}
	if in, release, err = s.compression.Decompress(&section{handle, 0, s.bytes}, s.bytes); err != nil {
		return nil, nil, err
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
