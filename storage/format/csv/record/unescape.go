package record

import (
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
)

// consume passes the scanned record, and replaces each of its fields in place by its value.
func (r *Reader) consume(end int) error {
	lines := max(CountLines(r.data[r.pos:end]), 1)
	for i, field := range r.fields {
		if !field.Quoted() {
			continue
		}
		value := field.In(r.data)
		if r.Syntax != CopyText {
			value = r.unquote(value)
		} else {
			value = unescape(value)
			if err := types.CheckText(types.Borrow(value)); err != nil {
				// The text is changed by now, so the reader must not see it again.
				r.data, r.marks, r.stop = r.data[:r.pos], nil, err
				return &Fault{Line: r.lines + 1, Err: err}
			}
		}
		r.fields[i].end = (field.start + uint32(len(value))) | quotedBit
	}
	r.pos, r.lines = end, r.lines+lines
	return nil
}

func (d *Dialect) unquote(text []byte) []byte {
	value, inside := text[:0], false
	for at := 0; at < len(text); at++ {
		if inside && d.isEscape(text[at:]) {
			at++
		} else if text[at] == d.Quote {
			inside = !inside
			continue
		}
		value = append(value, text[at])
	}
	return value
}

// The control characters that COPY's text format writes as a backslash and a letter.
const (
	Controls       = "\b\f\n\r\t\v"
	ControlLetters = "bfnrtv"
)

func unescape(text []byte) []byte {
	value := text[:0]
	for len(text) > 0 {
		c := text[0]
		if text = text[1:]; c != '\\' {
			value = append(value, c)
			continue
		}
		if len(text) == 0 {
			break
		}
		if code, n := leadingNumber(text, "01234567", 8, 3); n > 0 {
			c, text = code, text[n:]
		} else if code, n := leadingNumber(text[1:], "0123456789abcdefABCDEF", 16, 2); n > 0 && text[0] == 'x' {
			c, text = code, text[1+n:]
		} else if letter := strings.IndexByte(ControlLetters, text[0]); letter >= 0 {
			c, text = Controls[letter], text[1:]
		} else {
			c, text = text[0], text[1:]
		}
		value = append(value, c)
	}
	return value
}

// leadingNumber reads up to most digits, and returns their low byte and their count.
func leadingNumber(text []byte, digits string, base, most int) (code byte, n int) {
	for n < min(most, len(text)) && strings.IndexByte(digits, text[n]) >= 0 {
		n++
	}
	if n == 0 {
		return 0, 0
	}
	x, _ := strconv.ParseUint(types.Borrow(text[:n]), base, 16)
	return byte(x), n
}
