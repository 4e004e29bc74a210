package record

import (
	"bytes"
	"errors"
	"io"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Skipped is a record that was passed over.
type Skipped struct {
	Fault
	Text string
}

// NextSound is [Reader.Next], but gives skip each bad record and goes on. If skip is nil it is just Next.
func (r *Reader) NextSound(width, most int, skip func(Skipped) error) (*Block, error) {
	for {
		block, err := r.Next(width, most)
		if err == nil || skip == nil {
			return block, err
		}
		skipped, err := r.Skip(err)
		if err == nil {
			err = skip(skipped)
		}
		if err != nil {
			return nil, err
		}
	}
}

// Skip passes the record that an error was just about. Where the quotes do not tell its end, that is its first line.
// It returns the error again if that is a failure to read, or a doubt about the whole file.
func (r *Reader) Skip(err error) (Skipped, error) {
	fault, isFault := errors.AsType[*Fault](err)
	if !isFault || fault.Err != nil && !isAboutText(fault.Err) ||
		errors.Is(err, errHeaderAgain) || errors.Is(err, ErrJoinedRecords) {
		return Skipped{}, err
	}
	skipped := Skipped{Fault: *fault}
	defer r.resumeChecks()
	for {
		end, found := r.scan()
		if malformed, ok := errors.AsType[*Fault](found); ok && !errors.Is(malformed.Err, r.stop) {
			skipped.Fault = *malformed
			end, found = r.firstLineEnd()
		}
		switch {
		case found == nil:
			skipped.Line, skipped.Text = r.lines+1, withoutLineEnd(r.data[r.pos:end])
			r.pos, r.lines = end, r.lines+max(CountLines(r.data[r.pos:end]), 1)
			return skipped, nil
		case len(r.data)-r.pos > r.MaxBytes:
			return Skipped{}, err
		case r.stop == nil:
			r.fill()
		case !r.isUnchecked && sqlerr.From(r.stop).Code == sqlerr.CharacterNotInRepertoire:
			// The end of the record lies beyond bytes that are no text.
			r.isUnchecked, r.data, r.stop = true, r.buffer[:r.filled], r.ended
		default:
			return Skipped{}, &Fault{Line: r.lines + 1, Err: r.stop}
		}
	}
}

func (r *Reader) firstLineEnd() (int, error) {
	length := bytes.IndexAny(r.data[r.pos:], "\r\n")
	if length < 0 {
		return len(r.data), r.reached(len(r.data))
	}
	end := r.pos + length + 1
	switch {
	case r.data[end-1] == '\n':
	case end == len(r.data) && !errors.Is(r.stop, io.EOF):
		return 0, errIncomplete
	case end < len(r.data) && r.data[end] == '\n':
		end++
	}
	return end, nil
}

func (r *Reader) resumeChecks() {
	if r.isUnchecked {
		r.isUnchecked, r.marks, r.marked = false, nil, 0
		r.data = r.buffer[:r.pos+r.checkText(r.buffer[r.pos:r.filled])]
	}
}

func withoutLineEnd(text []byte) string { return strings.TrimRight(string(text), "\r\n") }

// consumeKeeping is consume for [Dialect.KeepsText]. After an error the record is as it was, and so can be skipped.
func (r *Reader) consumeKeeping(end int) error {
	start, data, stop := r.pos, r.data, r.stop
	text := bytes.Clone(data[start:end])
	if err := r.consume(end); err != nil {
		r.data, r.stop, r.marked = data, stop, 0
		copy(data[start:], text)
		return err
	}
	if r.block.parsed == nil {
		r.block.parsed = map[int64][]byte{}
	}
	r.block.parsed[r.lines-max(CountLines(text), 1)+1] = text
	return nil
}

// Text returns a record as it was written. It needs [Dialect.KeepsText].
func (b *Block) Text(row int) string {
	if text, isParsed := b.parsed[b.Lines[row]]; isParsed {
		return withoutLineEnd(text)
	}
	first, last := b.Cells[row*b.Width], b.Cells[(row+1)*b.Width-1]
	start, end := first.Start(), last.Start()+last.Len()
	if first.Quoted() {
		start--
	}
	if last.Quoted() {
		end++
	}
	return string(b.Data[start:end])
}
