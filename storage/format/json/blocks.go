package json

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/resource/memory"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

const (
	blockBytes  = 512 << 10
	maxRowBytes = 256 << 20
	blanks      = " \t\r\n"
	utf8Mark    = "\xef\xbb\xbf"
)

// blocks reads a range of a file, which begins with a row, as texts that end with one.
type blocks struct {
	ctx     context.Context
	file    *file
	handle  objstore.Reader
	in      io.Reader
	release func()
	// memory is charged for the buffer, unless it is nil. Size is how much to read at once.
	memory *memory.Allocator
	size   int

	// buffer holds the last text, which is taken bytes long, and what has been read after it.
	buffer []byte
	taken  int
	// The range is from start up to end, and the last text ends at offset. Lines counts those before that text.
	start, end, offset, lines int64

	atEnd, isOver, canBeCut bool
	// inArray says that the rows are the elements of one array, and isClosed that its bracket has been met.
	inArray, isClosed, wantsComma bool
}

func newBlocks(ctx context.Context, f *file, handle objstore.Reader, start, end int64) *blocks {
	return &blocks{
		ctx: ctx, file: f, handle: handle, size: blockBytes, start: start, end: end, offset: start, release: func() {},
	}
}

func (b *blocks) close() { b.release() }

func (b *blocks) begin() (err error) {
	b.in, b.canBeCut = io.NewSectionReader(b.handle, b.start, b.end-b.start), true
	if b.start > 0 {
		return nil
	}
	if compression := format.CompressionOf(b.file.Name); compression != format.Uncompressed {
		if b.in, b.release, err = compression.Decompress(b.in, b.end); err != nil {
			b.release = func() {}
			return err
		}
		if _, isRemote := b.handle.(objstore.Prefetcher); !isRemote { // Only the task's own goroutine may read that.
			b.in, b.release = readAhead(b.in, b.release)
		}
		b.canBeCut = false
	}
	peeker := bufio.NewReaderSize(b.in, 16)
	b.in = peeker
	switch mark, _ := peeker.Peek(len(utf8Mark)); { // An error comes again with the next read.
	case string(mark) == utf8Mark:
		_, err = peeker.Discard(len(mark))
		b.offset += int64(len(mark))
	case len(mark) > 0 && mark[0] >= 0xfe:
		b.in, b.canBeCut = transform.NewReader(peeker, unicode.BOMOverride(transform.Nop)), false
	}
	return err
}

// next returns more rows, which are valid until the next call, or "" at the end.
func (b *blocks) next() (_ string, err error) {
	isFirst := b.in == nil
	if isFirst {
		err = b.begin()
	}
	b.lines += int64(bytes.Count(b.buffer[:b.taken], []byte{'\n'}))
	b.buffer, b.taken = b.buffer[:copy(b.buffer, b.buffer[b.taken:])], 0
	for size := b.size; err == nil && b.taken == 0 && !b.isOver; size = 2 * len(b.buffer) {
		if size > maxRowBytes {
			return "", b.blame(0, sqlerr.New(sqlerr.ProgramLimitExceeded,
				"the row is damaged, or larger than the limit of %d MB", maxRowBytes>>21))
		}
		err = b.fill(size)
		if opening := len(b.buffer) - len(bytes.TrimLeft(b.buffer, blanks)); isFirst && opening < len(b.buffer) {
			if isFirst = false; b.start == 0 && b.buffer[opening] == '[' {
				b.inArray, b.canBeCut, b.buffer[opening] = true, false, ' '
			}
		}
		if b.isOver = b.atEnd; b.atEnd {
			b.taken = len(b.buffer)
		} else {
			b.taken = b.wholeRows(types.Borrow(b.buffer))
		}
	}
	text := types.Borrow(b.buffer[:b.taken])
	b.offset += int64(b.taken)
	switch {
	case err != nil:
		return "", cmp.Or(b.ctx.Err(), b.blame(len(b.buffer), err))
	case text == "" && b.inArray && !b.isClosed:
		return "", b.blame(0, jsontext.Fault(jsontext.Invalid).WithDetail("The file ends inside its array."))
	case b.file.rejects == nil && !utf8.ValidString(text):
		at := 0
		for r, size := utf8.DecodeRuneInString(text); r != utf8.RuneError || size > 1; {
			at += size
			r, size = utf8.DecodeRuneInString(text[at:])
		}
		return "", b.blame(at, types.CheckText(text[at:]))
	}
	return text, b.ctx.Err()
}

// fill reads until the buffer has so many bytes, or more if it has them already.
func (b *blocks) fill(size int) error {
	if size = max(size, len(b.buffer)+b.size/2); size > cap(b.buffer) {
		b.memory.Charge(int64(size - cap(b.buffer)))
		b.buffer = append(make([]byte, 0, size), b.buffer...)
	}
	for len(b.buffer) < size && !b.atEnd {
		n, err := b.in.Read(b.buffer[len(b.buffer):size])
		if b.buffer, b.atEnd = b.buffer[:len(b.buffer)+n], errors.Is(err, io.EOF); err != nil && !b.atEnd {
			return err
		}
	}
	return nil
}

// startsRow returns where a row starts after the line break at an offset, or 0. In valid JSON nothing
// but a run of objects has a closing brace and an opening one with only blanks between.
func startsRow(text string, lineBreak int) int {
	next := jsontext.SkipSpace(text, lineBreak)
	if next < len(text) && text[next] == '{' && strings.HasSuffix(strings.TrimRight(text[:lineBreak], blanks), "}") {
		return next
	}
	return 0
}

// wholeRows returns the length of the rows that a text holds to their ends.
func (b *blocks) wholeRows(text string) (end int) {
	for at := len(text); !b.inArray; {
		if at = strings.LastIndexByte(strings.TrimRight(text[:at], blanks), '\n'); at < 0 {
			break
		}
		if start := startsRow(text, at); start > 0 {
			return start
		}
	}
	b.canBeCut = false
	for {
		i := jsontext.SkipSpace(text, end)
		if i < len(text) && (text[i] == ',' || text[i] == ']') {
			i++
		} else if i < len(text) {
			i = jsontext.SkipValue(text, i)
		} else {
			return i
		}
		if i < 0 || i == len(text) || strings.IndexByte(".eE", text[i]) >= 0 {
			return end
		}
		end = i
	}
}

// nextRow returns where the first row after an offset starts, or the file's size.
func nextRow(in objstore.Reader, offset int64) (int64, error) {
	for size := int64(16 << 10); ; size *= 4 {
		window := make([]byte, min(size, in.Size()-offset))
		if n, err := in.ReadAt(window, offset); n < len(window) {
			return 0, err
		}
		text := types.Borrow(window)
		for at := 0; at < len(text); at = jsontext.SkipSpace(text, at) {
			line, _, found := strings.Cut(text[at:], "\n")
			if at += len(line); found && startsRow(text, at) > 0 {
				return offset + int64(startsRow(text, at)), nil
			}
		}
		if int64(len(window)) < size {
			return in.Size(), nil
		}
		if size > maxRowBytes {
			return 0, sqlerr.New(sqlerr.ProgramLimitExceeded,
				"a JSON row is larger than the limit of %d MB", maxRowBytes>>21)
		}
	}
}

// eachRow calls take with the start of each row in the last text. It returns the row's end, or a fault of
// package jsontext, or raises an error.
func (b *blocks) eachRow(text string, take func(start int) (end int)) error {
	at, err := b.walk(text, take)
	if err != nil && at >= 0 {
		return b.blame(at, err)
	}
	return err
}

// foreign is raised for an error that is not the file's.
type foreign struct{ error }

func (b *blocks) walk(text string, take func(start int) (end int)) (at int, err error) {
	defer func() {
		if other, ok := errors.AsType[foreign](err); ok {
			at, err = -1, other.error
		}
	}()
	defer sqlerr.Catch(&err)
	for at = jsontext.SkipSpace(text, 0); at < len(text); {
		end := at + 1
		switch c := text[at]; {
		case b.isClosed:
			return at, jsontext.Fault(jsontext.Invalid).WithDetail("Text follows the array that holds the rows.")
		case b.inArray && c == ']':
			b.isClosed = true
		case b.inArray && b.wantsComma != (c == ','):
			end = jsontext.Invalid
		case b.wantsComma:
			b.wantsComma = false
		default:
			end, b.wantsComma = take(at), b.inArray
		}
		if end < 0 {
			return at, jsontext.Fault(end)
		}
		at = jsontext.SkipSpace(text, end)
	}
	return at, nil
}

// blame names the file, and the line of an offset in the buffer.
func (b *blocks) blame(at int, err error) error {
	line, _ := countLines(b.ctx, b.handle, 0, b.start) // The first error is the one to report.
	line += 1 + b.lines + int64(bytes.Count(b.buffer[:at], []byte{'\n'}))
	cause := *sqlerr.From(err)
	if cause.Code == sqlerr.InternalError {
		cause.Code = sqlerr.BadCopyFileFormat
	}
	blamed := sqlerr.New(cause.Code, "could not read JSON file %q, line %d: %w", b.file.Name, line, err)
	blamed.Detail, blamed.Hint = cause.Detail, cause.Hint
	return blamed
}

func countLines(ctx context.Context, file io.ReaderAt, from, to int64) (lines int64, _ error) {
	in := format.Cancelable(ctx, io.NewSectionReader(file, from, to-from))
	for chunk := make([]byte, blockBytes); ; {
		n, err := in.Read(chunk)
		if lines += int64(bytes.Count(chunk[:n], []byte{'\n'})); errors.Is(err, io.EOF) {
			return lines, nil
		} else if err != nil {
			return lines, err
		}
	}
}

// readAhead decompresses beside the parsing, since a compressed file is only one task.
func readAhead(in io.Reader, release func()) (_ io.Reader, stop func()) {
	out, feed := io.Pipe()
	done := make(chan struct{})
	go func() {
		defer close(done)
		var err error
		defer func() { feed.CloseWithError(err) }()
		defer sqlerr.Contain(&err)
		ahead := bufio.NewWriterSize(feed, blockBytes)
		_, err = ahead.ReadFrom(struct{ io.Reader }{in})
		err = cmp.Or(ahead.Flush(), err)
	}()
	return out, func() {
		out.CloseWithError(io.ErrClosedPipe)
		<-done
		release()
	}
}
