package csv

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// The end of a file is looked at for so many rows, in at least and at most so many bytes.
const (
	tailRows       = 24
	leastTailBytes = 4 << 10
	mostTailBytes  = 4 << 20
)

// tail is a writer that keeps the end of a text.
type tail struct {
	size int
	text []byte
	// end is the offset after text.
	end int64
}

func (t *tail) Write(p []byte) (int, error) {
	fresh := p[max(len(p)-t.size, 0):]
	kept := t.text[max(len(t.text)+len(fresh)-t.size, 0):]
	t.text, t.end = append(append(t.text[:0], kept...), fresh...), t.end+int64(len(p))
	return len(p), nil
}

// findFooter looks at the end of the file. That of a long stream is left to the scan, which passes it anyway.
func (d *detector) findFooter(p *preview) (last []previewRow, err error) {
	f := d.file
	if !d.detect && d.footer == 0 || d.given["skip_footer"] && d.footer == 0 {
		return nil, nil
	}
	last = p.rows
	if !p.isWhole {
		rowBytes := (p.rows[len(p.rows)-1].end.offset - f.start.offset) / int64(len(p.rows))
		t := &tail{size: int(min(leastTailBytes+2*int64(tailRows+d.footer)*rowBytes, mostTailBytes))}
		if t.end = f.start.offset; f.isSeekable() {
			t.end = max(t.end, f.bytes-int64(t.size))
		} else if d.whole == nil && d.footer == 0 {
			f.unseenTail = t.size
			return nil, nil
		}
		if err := d.stream(t.end, func(in io.Reader) error { _, err := io.Copy(t, in); return err }); err != nil {
			return nil, err
		}
		last = d.lastRows(t, p.dialect, p.width)
	}
	notes := d.footer
	if !d.given["skip_footer"] {
		if notes, err = d.countNotes(last, p.width); err != nil {
			return nil, err
		}
	}
	if notes > len(last) {
		return nil, option{Name: "skip_footer"}.invalid("no more than the rows at the end of the file")
	}
	if notes > 0 {
		f.end, f.hasFooter = last[len(last)-notes].start.offset, true
		p.rows = slices.DeleteFunc(slices.Clone(p.rows), func(r previewRow) bool { return r.start.offset >= f.end })
	}
	return last, nil
}

// lastRows returns the rows at the end of a text, or none if it is not sure where one begins.
func (d *detector) lastRows(t *tail, dialect record.Dialect, width int) []previewRow {
	size, from := int64(len(t.text)), int64(0)
	if t.end-size > d.file.start.offset {
		text := t.text
		if !bytes.Contains(text, []byte{'\n'}) {
			text = bytes.ReplaceAll(text, []byte{'\r'}, []byte{'\n'})
		}
		start, found, err := dialect.Boundary(bytes.NewReader(text), size, 1, size, width)
		if !found || err != nil {
			return nil
		}
		from = start
	}
	// The lines before these rows are counted only for an error.
	p := &preview{dialect: dialect}
	r := record.NewReader(bytes.NewReader(t.text[from:]), dialect)
	if d.collect(p, r, place{offset: t.end - size + from}, func() bool { return true }) != nil {
		return nil
	}
	return p.rows
}

// noteStart is how notes below a table commonly begin.
var noteStart = regexp.MustCompile(`(?i)^([*#©†]+ ?\pL+ |(data )?(sources?|notes?|footnotes?) ?:|` +
	`(generated|exported|printed|created|downloaded) (on|by|at|from)\b|end of |copyright |\(?\d+ (rows?|records?)\b)`)

// countNotes returns how many of the last rows are notes. A row is left out only if it both reads
// as a note and does not fit the table. One that does just one of the two is an error.
func (d *detector) countNotes(rows []previewRow, width int) (int, error) {
	const sentenceWords = 5
	first := len(rows)
	for first > 2 && len(rows)-first < tailRows/2 && rows[first-1].mayBeNote(width) {
		first--
	}
	lastData := rows[min(max(first-3, 1), first):first]
	var keys column
	keys.gather(lastData, 0)
	isTyped := len(keys.cells) >= 2 && keys.isTyped()
	isSpaced := slices.ContainsFunc(lastData, func(r previewRow) bool { return r.afterBlank })
	for i := first; i < len(rows) && (isTyped || width > 1); i++ {
		row, words := rows[i], len(strings.Fields(rows[i].cells[0]))
		isProse := words >= 3 && keys.all(1, func(key string) bool { return len(strings.Fields(key))+1 < words })
		beginsAsNote := noteStart.MatchString(row.cells[0])
		isApart := row.afterBlank && !isSpaced && width > 1
		isMisshapen := len(row.cells) != width && !d.dialect.PadShort
		switch {
		case beginsAsNote && (isTyped || isApart || isMisshapen || strings.Contains(row.cells[0], ":")),
			isProse && width > 1 && (isTyped && row.filled == 1 || isApart),
			isApart && isTyped && row.filled == 1:
			return len(rows) - i, nil
		case isMisshapen:
			// The sample or the scan refuses it.
		case beginsAsNote, isTyped && (width > 1 || isProse), isProse && words >= sentenceWords:
			return 0, d.footerError(rows, i, "it is not clear whether this row is a note or data")
		}
	}
	return 0, nil
}

// mayBeNote reports whether a row begins with text, and lacks the table's other cells.
func (r previewRow) mayBeNote(width int) bool {
	return r.classes[0] == field.Text &&
		(r.filled == 1 || len(r.cells) != width || r.filled <= 2 && noteStart.MatchString(r.cells[0]) && r.afterBlank)
}

// footerError refuses row i of the last rows.
func (d *detector) footerError(rows []previewRow, i int, message string) error {
	return d.faultAt(rows[i], sqlerr.New(sqlerr.BadCopyFileFormat, "%s", message).
		WithHint("Give skip_footer => %d to end the table above it, or skip_footer => 0 to read it as data.",
			len(rows)-i))
}

// faultAt places an error at a row whose line is not known.
func (d *detector) faultAt(row previewRow, err error) error {
	fault := &record.Fault{Line: 1 - d.file.start.lines, Err: err}
	if err := d.stream(0, func(in io.Reader) error {
		lines, err := countLines(d.ctx, io.LimitReader(in, row.start.offset))
		fault.Line += lines
		return err
	}); err != nil {
		return err
	}
	return fault
}

// refuseLateFooter fails if the scan of a stream has taken notes or totals for data.
func (d *detector) refuseLateFooter(t *tail) error {
	last := d.lastRows(t, d.file.dialect, d.file.width)
	notes, err := d.countNotes(last, d.file.width)
	switch {
	case err != nil:
		return err
	case notes > 0:
		return d.footerError(last, len(last)-notes, "this row is a note below the table")
	}
	return d.refuseLastTotal(last)
}
