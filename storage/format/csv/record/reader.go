package record

import (
	"bytes"
	"errors"
	"io"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

const (
	// The buffer doubles from its first size to its usual one, and further only for a long record.
	firstBufferBytes = 32 << 10
	usualBufferBytes = 512 << 10
	// maxBlockFields keeps blocks of wide records small.
	maxBlockFields = 1 << 17
)

// Reader reads records from a stream.
type Reader struct {
	Dialect
	in io.Reader

	// The buffer is consumed up to pos, known to be text up to len(data), and read up to filled.
	buffer, data []byte
	pos, filled  int
	// stop is why no text follows data: io.EOF or a failure. It is nil if more may.
	stop error
	// ended is the stream's own error. While isUnchecked is set, any bytes pass for text.
	ended       error
	isUnchecked bool
	// dropped counts the bytes before the buffer, and lines the lines before pos.
	dropped, lines int64

	// marks are the positions of the special bytes from pos up to marked.
	marks, markSpace []uint32
	marked           int

	fields []Cell
	block  Block
}

// NewReader returns a reader of a stream that begins with a record.
func NewReader(in io.Reader, dialect Dialect) *Reader { return &Reader{Dialect: dialect, in: in} }

// Offset returns how many bytes of the stream the records so far took.
func (r *Reader) Offset() int64 { return r.dropped + int64(r.pos) }

// Lines returns how many lines the records so far took.
func (r *Reader) Lines() int64 { return r.lines }

// Size returns the bytes of memory that the reader holds.
func (r *Reader) Size() int64 {
	return int64(len(r.buffer) + 4*len(r.markSpace) + 8*(cap(r.block.Cells)+cap(r.block.Lines)))
}

// Record returns the next record as a block, whatever its width and even if it is blank.
// At the end it returns io.EOF, and any other error is a [*Fault].
func (r *Reader) Record() (Block, error) {
	for {
		line := r.lines + 1
		switch err := r.parse(); {
		case errors.Is(err, errIncomplete):
			r.fill()
		case err != nil:
			return Block{}, err
		case len(r.fields) > 0:
			return Block{Data: r.buffer, Cells: r.fields, Width: len(r.fields), Lines: []int64{line}}, nil
		}
	}
}

// SkipLines passes over n lines, or all that are left, without regard to quotes.
func (r *Reader) SkipLines(n int64) error {
	kept := r.Dialect
	defer func() { r.Dialect = kept }()
	r.Dialect = Dialect{MaxBytes: kept.MaxBytes, Decoded: kept.Decoded}
	for range n {
		if _, err := r.Record(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

// Next returns from one to most records, each of the given width. Errors are as for
// [Reader.Record], and end the reading.
func (r *Reader) Next(width, most int) (*Block, error) {
	most = min(most, max(maxBlockFields/width, 1))
	if r.buffer == nil {
		r.fill()
	}
	if r.stop != nil {
		most = min(most, len(r.data)-r.pos+1)
	}
	b := &r.block
	clear(b.parsed)
	b.Width, b.Cells, b.Lines = width, vector.Resize(b.Cells, most*width), vector.Resize(b.Lines, most)[:0]
	for r.splitOrdinary(most); len(b.Lines) < most; r.splitOrdinary(most) {
		switch err := r.appendParsed(); {
		case err == nil:
		case len(b.Lines) > 0:
			most = len(b.Lines)
		case errors.Is(err, errIncomplete):
			r.fill()
		default:
			return nil, err
		}
	}
	b.Data, b.Cells = r.buffer, b.Cells[:len(b.Lines)*width]
	return b, nil
}

// appendParsed parses one record and adds it to the block, unless it is to be left out.
// An error consumes nothing, so it comes again once the records before it are delivered.
func (r *Reader) appendParsed() error {
	b, line := &r.block, r.lines+1
	end, err := r.scan()
	if err != nil {
		return err
	}
	isHeader := r.isHeader(r.data[r.pos:end])
	switch {
	case isHeader && r.RefuseHeader:
		return &Fault{Line: line, Err: errHeaderAgain}
	case r.StrayQuotes && r.joinsRecords(r.data[r.pos:end], b.Width):
		return &Fault{Line: line, InQuotes: true, Err: ErrJoinedRecords}
	}
	n, leftOut := len(r.fields), isHeader || r.isLeftOut(b.Width)
	if !leftOut && (n > b.Width || n < b.Width && !r.PadShort) {
		return &Fault{Line: line, Fields: n}
	}
	if r.KeepsText && !leftOut {
		err = r.consumeKeeping(end)
	} else {
		err = r.consume(end)
	}
	if err != nil || leftOut {
		return err
	}
	row := b.Cells[len(b.Lines)*b.Width:][:b.Width]
	clear(row[copy(row, r.fields):])
	b.Lines = append(b.Lines, line)
	return nil
}

// ErrJoinedRecords is the fault that [Dialect.StrayQuotes] finds.
var ErrJoinedRecords = malformed("a quote joins lines that each look like a whole row").
	WithHint(`Give quote => '' if the file does not quote its fields, or quote => '"' if it does.`)

var errHeaderAgain = malformed("this row is the same as the first, so it is not clear whether that is a header").
	WithHint("Give header => false to read both as data, or header => true to read only this one as data.")

// ByteOrderMark may stand before a file's first line.
const ByteOrderMark = "\ufeff"

func (r *Reader) isHeader(record []byte) bool {
	return r.Header != "" &&
		string(bytes.TrimRight(bytes.TrimPrefix(record, []byte(ByteOrderMark)), "\r\n")) == r.Header
}

// joinsRecords reports whether a record has several lines, each with the delimiters of a whole one.
func (r *Reader) joinsRecords(record []byte, width int) bool {
	if record = bytes.TrimRight(record, "\r\n"); width == 1 || CountLines(record) == 0 {
		return false
	}
	for line := range bytes.FieldsFuncSeq(record, func(c rune) bool { return c == '\n' || c == '\r' }) {
		if bytes.Count(line, []byte{r.Delimiter}) != width-1 {
			return false
		}
	}
	return true
}

func (r *Reader) isLeftOut(width int) bool {
	switch {
	case len(r.fields) == 0:
		return true
	case r.Syntax != Common:
		return false
	case len(r.fields) == 1 && (width > 1 || r.SkipBlank):
		return !r.fields[0].Quoted() && len(bytes.Trim(r.fields[0].In(r.data), " \t")) == 0
	}
	for _, field := range r.fields {
		if field.start != field.end {
			return false
		}
	}
	return r.SkipBlank
}

// fill moves what is left to the front of the buffer and reads until that is full, so
// that blocks do not depend on how the stream delivers its bytes.
func (r *Reader) fill() {
	left, checked := r.buffer[r.pos:r.filled], len(r.data)-r.pos
	if size := max(len(r.buffer)-Slack, 0); size < usualBufferBytes || len(left) > size/2 && size < r.MaxBytes+Slack {
		size = min(max(2*size, firstBufferBytes), max(r.MaxBytes+Slack, usualBufferBytes))
		if sized, ok := r.in.(interface{ Len() int }); ok {
			// One byte to spare lets the read find the end.
			size = min(size, len(left)+sized.Len()+1)
		}
		r.buffer = make([]byte, size+Slack)
	}
	r.dropped += int64(r.pos)
	r.filled, r.pos, r.marks, r.marked = copy(r.buffer, left), 0, nil, 0
	for room := r.buffer[:len(r.buffer)-Slack]; r.filled < len(room) && r.stop == nil; {
		var n int
		n, r.stop = r.in.Read(room[r.filled:])
		r.filled += n
	}
	if r.ended, r.data = r.stop, r.buffer[:r.filled]; !r.isUnchecked {
		r.data = r.buffer[:checked+r.checkText(r.buffer[checked:r.filled])]
	}
}

// checkText returns how many of the new bytes are text, and stops the reader at any that are not.
func (r *Reader) checkText(fresh []byte) int {
	if !errors.Is(r.stop, io.EOF) {
		fresh = withoutPartialRune(fresh)
	}
	err := types.CheckText(types.Borrow(fresh))
	if err == nil && (!r.Decoded || !bytes.Contains(fresh, []byte(string(utf8.RuneError)))) {
		return len(fresh)
	}
	valid := 0
	for {
		c, size := utf8.DecodeRune(fresh[valid:])
		if c == 0 || c == utf8.RuneError && (size == 1 || r.Decoded) {
			break
		}
		valid += size
	}
	if err == nil {
		err = sqlerr.New(sqlerr.CharacterNotInRepertoire, "invalid byte sequence for the declared encoding")
	}
	r.stop = err
	return valid
}

func withoutPartialRune(text []byte) []byte {
	for at := len(text) - 1; at >= max(len(text)-utf8.UTFMax, 0); at-- {
		if utf8.RuneStart(text[at]) && !utf8.FullRune(text[at:]) {
			return text[:at]
		}
	}
	return text
}
