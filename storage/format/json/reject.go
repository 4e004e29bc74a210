package json

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format"
	"github.com/stagecut/stagecut/storage/objstore"
)

// measure returns where a row ends, and what is wrong with its text if anything is. Within an array nothing tells
// where the next row begins after bad syntax, so the end is then a fault of package jsontext.
func (b *blocks) measure(text string, start int) (end int, kind format.RejectKind, err error) {
	switch end = jsontext.SkipValue(text, start); {
	case end < 0 && b.inArray:
		return end, "", nil
	case end < 0:
		return afterDamage(text, start), format.BadSyntax, jsontext.Fault(end)
	case !b.inArray && !endsRow(text[end:]):
		return afterDamage(text, start), format.BadSyntax, jsontext.Fault(jsontext.Invalid)
	case !utf8.ValidString(text[start:end]):
		return end, format.BadEncoding, types.CheckText(text[start:end])
	}
	return end, "", nil
}

// endsRow reports whether the line ends with a value, or goes on with another row. A line of a log that begins with a
// number does neither.
func endsRow(rest string) bool {
	rest = strings.TrimLeft(rest, " \t\r")
	return rest == "" || rest[0] == '\n' || rest[0] == '{'
}

// afterDamage returns where a row ends that is not valid: before the next line that is no deeper part of it.
func afterDamage(text string, start int) int {
	indent := start - len(strings.TrimRight(text[:start], " \t"))
	for at := start; ; {
		length := strings.IndexByte(text[at:], '\n')
		if length < 0 {
			return len(text)
		}
		lineBreak := at + length
		if at = jsontext.SkipSpace(text, lineBreak); at == len(text) || startsRow(text, lineBreak) > 0 {
			return lineBreak
		}
		isOuter := at-len(strings.TrimRight(text[:at], " \t")) <= indent
		if isOuter && text[at] != '}' && text[at] != ']' {
			return lineBreak
		}
	}
}

// screen keeps the bad rows of a range from the task's decoder. It tries each on all columns, so that the query does
// not decide which rows there are.
type screen struct {
	*blocks
	trial  *decoder
	values *vector.Vector
	// newlines counts those of the last text before the offset counted.
	counted, newlines int64
}

func (t *task) newScreen(b *blocks) *screen {
	of := t.table.root.sqlType()
	s := &screen{
		blocks: b, trial: newDecoder("", of, t.table.root, t.read.Env.Locale),
		values: vector.NewIn(t.read.Env.Allocator(), of),
	}
	s.trial.use(of)
	s.trial.allowNewKeys()
	return s
}

// allowNewKeys is for a trial: a key that the sample lacked is no fault of its row.
func (d *decoder) allowNewKeys() {
	d.isWhole = false
	for _, child := range d.children {
		child.allowNewKeys()
	}
}

// before returns take for only the sound rows of the last text.
func (s *screen) before(text string, take func(start int) int) func(start int) int {
	s.counted, s.newlines = 0, 0
	return func(start int) int {
		end, kind, err := s.measure(text, start)
		if err == nil && end >= 0 {
			kind, err = format.BadValue, s.try(text, start)
		}
		if err == nil {
			return take(start)
		}
		if err := s.reject(text, start, end, kind, sqlerr.From(err)); err != nil {
			sqlerr.Raise(foreign{err})
		}
		return end
	}
}

func (s *screen) try(text string, start int) (err error) {
	defer sqlerr.Catch(&err)
	s.values.Reset(1)
	s.trial.begin(s.values, s.buffer)
	s.trial.value(text, start, 0)
	return nil
}

func (s *screen) reject(text string, start, end int, kind format.RejectKind, cause *sqlerr.Error) error {
	if cause.Code == sqlerr.OutOfMemory || cause.Code == sqlerr.QueryCanceled {
		return cause
	}
	s.newlines, s.counted = s.newlines+int64(strings.Count(text[s.counted:start], "\n")), int64(start)
	earlier, err := s.file.linesBefore(s.ctx, s.handle, s.start)
	if err != nil {
		return err
	}
	return s.file.rejects.Add(format.Reject{
		File: s.file.Name, Line: 1 + earlier + s.lines + s.newlines, Offset: s.offset - int64(len(text)-start),
		Kind: kind, Text: strings.TrimRight(text[start:end], blanks), Code: cause.Code, Message: cause.Message,
	})
}

// linesBefore counts the line breaks before an offset, from the nearest one that it has counted up to.
func (f *file) linesBefore(ctx context.Context, in objstore.Reader, offset int64) (lines int64, err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if lines, isKnown := f.lines[offset]; isKnown || offset == 0 {
		return lines, nil
	}
	var from int64
	for known := range f.lines {
		if known < offset {
			from = max(from, known)
		}
	}
	if lines, err = countLines(ctx, in, from, offset); err != nil {
		return 0, err
	}
	if f.lines == nil {
		f.lines = map[int64]int64{}
	}
	f.lines[offset] = f.lines[from] + lines
	return f.lines[offset], nil
}
