package csv

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// delimiters are those that are detected.
const delimiters = ",;\t|"

// A preview ends at either limit, but has at least a few rows.
const (
	previewRows      = 128
	previewBytes     = 1 << 20
	leastPreviewRows = 4
)

// place is where a record begins in a file's text.
type place struct {
	offset int64
	// lines counts the lines before it.
	lines int64
}

// previewRow is a record that is not blank.
type previewRow struct {
	start, end place
	// cells are trimmed, and empty where they stand for NULL.
	cells   []string
	classes []field.Class
	// filled counts the cells that are not empty, and quoted those in quotes.
	filled, quoted int
	startsQuoted   bool
	// afterBlank says that a blank row precedes it.
	afterBlank bool
	// Of the bare fields after a delimiter, spaced says that all begin with a space, and tight that one does not.
	spaced, tight bool
}

// repeats reports whether the row is a header again, perhaps with the mark of the file that it began.
func (r previewRow) repeats(header previewRow) bool {
	return strings.TrimPrefix(r.cells[0], record.ByteOrderMark) == header.cells[0] &&
		slices.Equal(r.cells[1:], header.cells[1:])
}

// preview is the first rows of a file, as one dialect reads them.
type preview struct {
	dialect record.Dialect
	rows    []previewRow
	// width is the commonest number of fields, which agreeing rows have.
	width, agreeing int
	// fault is what ended the preview early, if anything did.
	fault error
	// skipped counts the malformed records that were passed over.
	skipped int
	// isWhole says that the file has no more rows.
	isWhole bool
}

// skipPreamble passes a byte order mark, and then the lines to skip or the line
// in which a spreadsheet names its delimiter.
func (d *detector) skipPreamble(dialect *record.Dialect) error {
	f := d.file
	if err := d.stream(0, func(in io.Reader) (err error) {
		_, f.start.offset, err = withoutMark(in)
		return err
	}); err != nil {
		return err
	}
	byLine := record.Dialect{MaxBytes: dialect.MaxBytes, Decoded: dialect.Decoded}
	return d.read(byLine, func(lines *record.Reader) error {
		if d.given["skip"] {
			if err := lines.SkipLines(int64(d.skip)); err != nil {
				return err
			}
		} else {
			first, err := lines.Record()
			if err != nil {
				return unlessEOF(err)
			}
			named, found := strings.CutPrefix(string(first.Cells[0].In(first.Data)), "sep=")
			if !found || len(named) != 1 || named[0] == dialect.Quote {
				return nil
			}
			dialect.Delimiter = cmp.Or(dialect.Delimiter, named[0])
		}
		f.start = place{f.start.offset + lines.Offset(), lines.Lines()}
		return nil
	})
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (d *detector) preview(dialect record.Dialect) *preview {
	p := &preview{dialect: dialect}
	p.fault = d.read(dialect, func(r *record.Reader) error {
		return d.collect(p, r, d.file.start, func() bool {
			return len(p.rows) < previewRows && (r.Offset() < previewBytes || len(p.rows) < leastPreviewRows)
		})
	})
	counts := map[int]int{}
	for _, row := range p.rows {
		counts[len(row.cells)]++
	}
	for width, n := range counts {
		if n > p.agreeing || n == p.agreeing && width > p.width {
			p.width, p.agreeing = width, n
		}
	}
	return p
}

// collect adds rows to a preview for as long as more are wanted, from a reader that began at a place.
func (d *detector) collect(p *preview, r *record.Reader, from place, wantsMore func() bool) error {
	here := func() place { return place{from.offset + r.Offset(), from.lines + r.Lines()} }
	for afterBlank := false; wantsMore(); {
		start := here()
		block, err := r.Record()
		// The first row may be the header, whose place no other is to take.
		mayBeHeader := len(p.rows) == 0 && (d.header || !d.given["header"])
		if err != nil && d.skipBad != nil && p.skipped < previewRows && !mayBeHeader {
			if _, err = r.Skip(err); err == nil {
				p.skipped++
				continue
			}
		}
		if err != nil {
			p.isWhole = errors.Is(err, io.EOF)
			return unlessEOF(err)
		}
		row, isBlank := d.describe(&block)
		if row.start, row.end, row.afterBlank = start, here(), afterBlank; !isBlank {
			p.rows = append(p.rows, row)
		}
		afterBlank = isBlank
	}
	return nil
}

func (d *detector) describe(block *record.Block) (row previewRow, isBlank bool) {
	var hasSpace, lacksSpace bool
	isBlank, row.startsQuoted = true, block.Cells[0].Quoted()
	row.cells, row.classes = make([]string, 0, block.Width), make([]field.Class, 0, block.Width)
	for i, cell := range block.Cells {
		text := string(cell.In(block.Data))
		if i > 0 && !cell.Quoted() && text != "" {
			hasSpace, lacksSpace = hasSpace || text[0] == ' ', lacksSpace || text[0] != ' '
		}
		text = field.Trim(text)
		if isBlank = isBlank && text == "" && !cell.Quoted(); d.conventions.IsNull(text, cell.Quoted()) {
			text = ""
		}
		if text != "" {
			row.filled++
		}
		if cell.Quoted() {
			row.quoted++
		}
		row.cells, row.classes = append(row.cells, text), append(row.classes, field.Classify(&d.conventions, text))
	}
	row.spaced, row.tight = hasSpace && !lacksSpace, lacksSpace
	return row, isBlank
}

// previewWith reads the file with a delimiter, and with spaces after it dropped if every row has them.
func (d *detector) previewWith(dialect record.Dialect, delimiter byte) *preview {
	dialect.Delimiter = delimiter
	plain := d.preview(dialect)
	hasSpaces := slices.ContainsFunc(plain.rows, func(row previewRow) bool { return row.spaced })
	if d.given["skip_initial_space"] || !hasSpaces {
		return plain
	}
	dialect.Spaced = true
	spaced, isShown := d.preview(dialect), false
	for _, row := range plain.rows {
		if len(row.cells) == spaced.width && row.tight {
			return plain
		}
		isShown = isShown || len(row.cells) == spaced.width && row.spaced
	}
	if isShown {
		return spaced
	}
	return plain
}

// chooseDelimiter returns the preview in which the most rows agree on having several fields.
func (d *detector) chooseDelimiter(dialect record.Dialect) (*preview, error) {
	if dialect.Delimiter != 0 {
		return d.previewWith(dialect, dialect.Delimiter), nil
	}
	var previews []*preview
	for _, delimiter := range []byte(delimiters) {
		isAbsent := len(previews) > 0 && d.whole != nil && bytes.IndexByte(d.whole, delimiter) < 0
		if delimiter != dialect.Quote && delimiter != dialect.Escape && !isAbsent {
			previews = append(previews, d.previewWith(dialect, delimiter))
		}
	}
	if len(previews) == 1 {
		return previews[0], nil
	}
	slices.SortStableFunc(previews, func(a, b *preview) int { return slices.Compare(b.merits(), a.merits()) })
	best, second := previews[0], previews[1]
	for _, p := range previews {
		// A file is not one column just because its real delimiter runs into a fault.
		if p.fault != nil && best.width <= 1 && sqlerr.From(p.fault).Code == sqlerr.TooManyColumns {
			return nil, p.fault
		}
		isOneBareColumn := best.width == 1 && best.fault == nil && best.rows[0].quoted == 0
		if isOneBareColumn && len(p.rows) == 0 && isAboutQuotes(p.fault) {
			return p, nil
		}
	}
	if best.width > 1 && slices.Equal(best.merits(), second.merits()) {
		return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "the delimiter may be %q or %q",
			best.dialect.Delimiter, second.dialect.Delimiter).WithHint("Name it with delim.")
	}
	return best, nil
}

// merits are the signs that a preview has the right delimiter, the weightiest first.
func (p *preview) merits() []float64 {
	if len(p.rows) == 0 {
		return []float64{0}
	}
	if p.width == 1 {
		// Either there is one column, or a ragged file shows its delimiter only in the header.
		return []float64{0, float64(len(p.rows[0].cells))}
	}
	rows := len(p.rows) + p.skipped
	if p.fault != nil {
		rows++
	}
	var cells, typed float64
	for _, row := range p.rows {
		for _, class := range row.classes {
			if cells++; class != field.Text {
				typed++
			}
		}
	}
	return []float64{float64(p.agreeing) / float64(rows), typed / cells, float64(p.width)}
}
