package csv

import (
	"cmp"
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/csv/field"
	"github.com/stagecut/stagecut/storage/csv/record"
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
	filled  int
	// afterBlank says that a blank row precedes it.
	afterBlank bool
	// Of the bare fields after a delimiter, spaced says that all begin with a space, and tight that one does not.
	spaced, tight bool
}

// preview is the first rows of a file, as one dialect reads them.
type preview struct {
	dialect record.Dialect
	rows    []previewRow
	// width is the commonest number of fields, which agreeing rows have.
	width, agreeing int
	// fault is what ended the preview early, if anything did.
	fault error
}

// detector works out how one file is laid out.
type detector struct {
	*settings
	ctx    context.Context
	file   *textFile
	handle Handle
}

// read calls use with a reader of the file's text from its start.
func (d *detector) read(dialect record.Dialect, use func(*record.Reader) error) error {
	in, release, err := d.file.text(d.handle, d.file.start.offset)
	if err != nil {
		return err
	}
	defer release()
	return use(record.NewReader(cancelable{d.ctx, in}, dialect))
}

// skipPreamble passes a byte order mark, and then the lines to skip or the line
// in which a spreadsheet names its delimiter. It returns that delimiter, or 0.
func (d *detector) skipPreamble() (delimiter byte, err error) {
	in, release, err := d.file.text(d.handle, 0)
	if err != nil {
		return 0, err
	}
	defer release()
	in, mark, err := withoutMark(in)
	if err != nil {
		return 0, err
	}
	lines := record.NewReader(cancelable{d.ctx, in}, record.Dialect{MaxBytes: d.dialect.MaxBytes, Decoded: d.dialect.Decoded})
	d.file.start.offset = mark
	if d.given["skip"] {
		err = lines.SkipLines(int64(d.skip))
	} else if first, err := lines.Record(); err != nil {
		return 0, unlessEOF(err)
	} else if named, found := strings.CutPrefix(string(first.Spans[0].In(first.Data)), "sep="); found && len(named) == 1 && named[0] != d.dialect.Quote {
		delimiter = named[0]
	} else {
		return 0, nil
	}
	if err == nil {
		d.file.start = place{mark + lines.Offset(), lines.Lines()}
	}
	return delimiter, err
}

func unlessEOF(err error) error {
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

func (d *detector) preview(dialect record.Dialect) *preview {
	p := &preview{dialect: dialect}
	counts := map[int]int{}
	p.fault = d.read(dialect, func(r *record.Reader) error {
		here := func() place { return place{d.file.start.offset + r.Offset(), d.file.start.lines + r.Lines()} }
		afterBlank := false
		for len(p.rows) < previewRows && (r.Offset() < previewBytes || len(p.rows) < leastPreviewRows) {
			start := here()
			block, err := r.Record()
			if err != nil {
				return unlessEOF(err)
			}
			row, isBlank := d.describe(&block)
			if row.start, row.end, row.afterBlank = start, here(), afterBlank; !isBlank {
				p.rows = append(p.rows, row)
				counts[block.Width]++
			}
			afterBlank = isBlank
		}
		return nil
	})
	for width, n := range counts {
		if n > p.agreeing || n == p.agreeing && width > p.width {
			p.width, p.agreeing = width, n
		}
	}
	return p
}

func (d *detector) describe(block *record.Block) (row previewRow, isBlank bool) {
	var hasSpace, lacksSpace bool
	isBlank = true
	for i, span := range block.Spans {
		text := string(span.In(block.Data))
		if i > 0 && !span.Quoted() && text != "" {
			hasSpace, lacksSpace = hasSpace || text[0] == ' ', lacksSpace || text[0] != ' '
		}
		text = field.Trim(text)
		if isBlank = isBlank && text == "" && !span.Quoted(); d.conventions.IsNull(text, span.Quoted()) {
			text = ""
		}
		if text != "" {
			row.filled++
		}
		row.cells, row.classes = append(row.cells, text), append(row.classes, field.Classify(&d.conventions, text))
	}
	row.spaced, row.tight = hasSpace && !lacksSpace, lacksSpace
	return row, isBlank
}

// previewWith reads the file with a delimiter, and with spaces after it dropped if every row has them.
func (d *detector) previewWith(delimiter byte) *preview {
	dialect := d.dialect
	dialect.Delimiter = delimiter
	plain := d.preview(dialect)
	if d.given["skip_initial_space"] || !slices.ContainsFunc(plain.rows, func(row previewRow) bool { return row.spaced }) {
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
func (d *detector) chooseDelimiter(named byte) (*preview, error) {
	if delimiter := cmp.Or(d.dialect.Delimiter, named); delimiter != 0 {
		return d.previewWith(delimiter), nil
	}
	var previews []*preview
	for _, delimiter := range []byte(delimiters) {
		if delimiter != d.dialect.Quote && delimiter != d.dialect.Escape {
			previews = append(previews, d.previewWith(delimiter))
		}
	}
	slices.SortStableFunc(previews, func(a, b *preview) int { return slices.Compare(b.merits(), a.merits()) })
	best, second := previews[0], previews[1]
	if best.width > 1 && slices.Equal(best.merits(), second.merits()) {
		return nil, sqlerr.New(sqlerr.BadCopyFileFormat, "the delimiter may be %q or %q", best.dialect.Delimiter, second.dialect.Delimiter).
			WithHint("Name it with delim.")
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
	rows := len(p.rows)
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
