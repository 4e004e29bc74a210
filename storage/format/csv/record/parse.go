package record

import (
	"bytes"
	"errors"
	"io"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// errIncomplete says that the buffer ends within the record.
var errIncomplete = errors.New("incomplete record")

// endMarker is the line that ends COPY's data.
const endMarker = `\.`

// parse reads one record into r.fields. A comment has no fields.
func (r *Reader) parse() error {
	end, err := r.scan()
	if err != nil {
		return err
	}
	return r.consume(end)
}

// scan finds the next record's fields, as they are written, and its end. It changes no text.
func (r *Reader) scan() (end int, err error) {
	end, err = r.scanFields()
	if errors.Is(err, errIncomplete) {
		end = len(r.data)
	}
	switch {
	case end-r.pos > r.MaxBytes:
		err = sqlerr.New(sqlerr.ProgramLimitExceeded, "the row is longer than the limit of %d bytes", r.MaxBytes).
			WithDetail("A quote that is never closed makes one row of all that follows.")
	case err == nil || errors.Is(err, io.EOF):
		return end, err
	case errors.Is(err, errIncomplete) && r.stop == nil:
		return 0, err
	case errors.Is(err, errIncomplete):
		return 0, &Fault{Line: r.lines + 1 + CountLines(r.data[r.pos:]), Err: r.stop}
	}
	inQuotes := sqlerr.From(err).Code != sqlerr.TooManyColumns && bytes.IndexByte(r.data[r.pos:], r.Quote) >= 0
	return 0, &Fault{Line: r.lines + 1, Err: err, InQuotes: inQuotes}
}

// reached returns errIncomplete if the byte at an offset is yet to be read.
func (r *Reader) reached(at int) error {
	if at >= len(r.data) && !errors.Is(r.stop, io.EOF) {
		return errIncomplete
	}
	return nil
}

func (r *Reader) endsLine(at int) bool {
	return at == len(r.data) || r.data[at] == '\n' || r.data[at] == '\r'
}

func (r *Reader) scanFields() (end int, err error) {
	r.fields = r.fields[:0]
	at, rest := r.pos, r.data[r.pos:]
	switch {
	case len(rest) == 0,
		r.Syntax != Common && bytes.HasPrefix(rest, []byte(endMarker)) && r.endsLine(at+len(endMarker)):
		if err := r.reached(at + min(len(rest), len(endMarker))); err != nil {
			return 0, err
		}
		return 0, io.EOF
	case r.Comment != "" && bytes.HasPrefix(rest, []byte(r.Comment)):
		for !r.endsLine(at) {
			at++
		}
		return r.scanLineEnd(at)
	}
	for ; len(r.fields) < MaxFields; at++ {
		var field Cell
		if r.Syntax == Common {
			field, at, err = r.scanCommonField(at)
		} else {
			field, at, err = r.scanCopyField(at)
		}
		if err != nil {
			return 0, err
		}
		if r.fields = append(r.fields, field); r.endsLine(at) {
			return r.scanLineEnd(at)
		}
	}
	return 0, sqlerr.New(sqlerr.TooManyColumns, "the row has more fields than the limit of %d", MaxFields)
}

func (r *Reader) endsField(at int) bool { return r.endsLine(at) || r.data[at] == r.Delimiter }

func (r *Reader) skipSpaces(at int) int {
	for at < len(r.data) && r.data[at] == ' ' && r.Delimiter != ' ' {
		at++
	}
	return at
}

func (r *Reader) scanCommonField(start int) (field Cell, end int, err error) {
	if r.Spaced {
		start = r.skipSpaces(start)
	}
	if end = start; end == len(r.data) || r.data[end] != r.Quote {
		for !r.endsField(end) {
			end++
		}
		return Cell{uint32(start), uint32(end)}, end, nil
	}
	if end, err = r.scanQuoted(start); err != nil {
		return field, 0, err
	}
	field = Cell{uint32(start), uint32(end) | quotedBit}
	if end = r.skipSpaces(end); !r.endsField(end) {
		err = malformed("text follows the quote that closes field %d", len(r.fields)+1)
	}
	return field, end, err
}

func (r *Reader) scanCopyField(start int) (field Cell, end int, err error) {
	var quoted uint32
	for end = start; err == nil && !r.endsField(end); {
		switch c := r.data[end]; {
		case c == r.Quote:
			end, err = r.scanQuoted(end)
			quoted = quotedBit
		case c != '\\' || r.Syntax != CopyText:
			end++
		case bytes.HasPrefix(r.data[end:], []byte(endMarker)):
			err = malformed("end-of-copy marker corrupt")
		default:
			end, quoted = min(end+2, len(r.data)), quotedBit
		}
	}
	if err == nil && r.Syntax == CopyText && string(r.data[start:end]) == r.Null {
		quoted = 0
	}
	return Cell{uint32(start), uint32(end) | quoted}, end, err
}

// scanQuoted returns the offset after the quote that closes the one at open.
func (r *Reader) scanQuoted(open int) (int, error) {
	for at := open + 1; at < len(r.data); at++ {
		if r.isEscape(r.data[at:]) {
			at++
		} else if r.data[at] == r.Quote {
			return at + 1, nil
		}
	}
	if err := r.reached(len(r.data)); err != nil {
		return 0, err
	}
	return 0, malformed("unterminated CSV quoted field")
}

// isEscape reports whether text within quotes begins with an escape and the byte that it protects.
func (d *Dialect) isEscape(text []byte) bool {
	return text[0] == d.Escape && len(text) > 1 && (text[1] == d.Quote || text[1] == d.Escape)
}

// scanLineEnd returns the offset after the line end that begins at an offset.
func (r *Reader) scanLineEnd(at int) (int, error) {
	if at == len(r.data) {
		return at, r.reached(at)
	}
	ending := "\n"
	if r.data[at] == '\r' {
		if err := r.reached(at + 1); err != nil {
			return 0, err
		}
		if ending = "\r"; at+1 < len(r.data) && r.data[at+1] == '\n' {
			ending = "\r\n"
		}
	}
	if r.Syntax != Common && r.Ending == "" {
		r.Ending = ending
	}
	if r.Ending == "" || r.Ending == ending {
		return at + len(ending), nil
	}
	name, escaped := "carriage return", `\r`
	if ending == "\n" || r.Ending == "\r" {
		name, escaped = "newline", `\n`
	}
	if r.Syntax == CopyText {
		return 0, malformed("literal %s found in data", name).WithHint(`Use "%s" to represent %s.`, escaped, name)
	}
	return 0, malformed("unquoted %s found in data", name).WithHint("Use quoted CSV field to represent %s.", name)
}

// CountLines counts the line ends in text, of any of the three kinds.
func CountLines(text []byte) int64 {
	n := bytes.Count(text, []byte{'\n'})
	if returns := bytes.Count(text, []byte{'\r'}); returns > 0 {
		n += returns - bytes.Count(text, []byte("\r\n"))
	}
	return int64(n)
}
