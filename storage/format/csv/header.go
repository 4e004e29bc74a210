package csv

import (
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// judgeFirstRow says whether the first of the rows is a header. The options weigh most,
// then the row's own evidence, and where that is weak, the table's first file.
func (d *detector) judgeFirstRow(rows []previewRow) (verdict, error) {
	row := rows[0]
	switch {
	case d.given["header"] && !d.header:
		return isData, nil
	case d.given["header"], slices.EqualFunc(d.names, row.cells, strings.EqualFold):
		return isHeader, nil
	}
	e := weigh(rows)
	v, reason := e.verdict(), ""
	if v == unclear && e[label] == 0 {
		reason = ", since it has a cell like the values below"
	}
	switch {
	case len(d.names) > 0 && e[label] == 0 && v != isData:
		// Whoever gives names often has a file without them.
		v = unclear
	case len(d.names) == 0 && d.first != nil:
		if v = d.first.judgeSibling(row, e); v == unclear && reason == "" {
			reason = ", since " + strconv.Quote(d.first.Name) + " begins in another way"
		}
	}
	if v == unclear {
		return v, d.doubt(row, "it is not clear whether this row is a header"+reason,
			"Give header => true or header => false.")
	}
	return v, nil
}

// judgeSibling weighs the first row of another file of the table against that of f.
func (f *textFile) judgeSibling(row previewRow, e evidence) verdict {
	v, isAlike := e.verdict(), len(row.cells) == f.width
	if f.firstRow == isData {
		if isAlike && e[label] == 0 || v == isData {
			return isData
		}
		return unclear
	}
	shared := 0
	for i, cell := range row.cells {
		if i < len(f.names) && f.names[i] == cell || findName(f.names, cell) >= 0 {
			shared++
		}
	}
	switch {
	case shared == row.filled, shared > 0 && e[value] == 0:
		return isHeader
	case v == isData && (!isAlike || f.firstRow == presumedHeader), v == presumedHeader && isAlike:
		return unclear
	}
	return v
}

// refuseSecondHeader fails if a row that would be read as data looks like other names, or like units.
// One such row would turn every column into text.
func (d *detector) refuseSecondHeader(rows []previewRow) error {
	for i := 1; i < len(rows)-1 && !d.given["header"]; i++ {
		if row := rows[i]; isSecondHeader(rows, i) {
			return d.doubt(row, "this row looks like another header, or like a row of units",
				"Give skip => %d to begin with it, skip => %d and names to begin after it, "+
					"or header => true to read it as data.",
				row.start.lines, row.end.lines)
		}
	}
	return nil
}

func isSecondHeader(rows []previewRow, i int) bool {
	const fewRows = 3
	first, row, width := rows[0], rows[i], len(rows[0].cells)
	// A blank row sets nothing apart where it is a NULL.
	standsOut := width > 1 && row.afterBlank
	isEarly := i == 1 || width == 1 && i <= fewRows && rows[i-1].classes[0]&^field.Text == 0
	if len(row.cells) == width && row.repeats(first) {
		// Only a header that is written as the first one is can be left out.
		return row.quoted != first.quoted
	}
	if len(row.cells) != width || !standsOut && !isEarly {
		return false
	}
	switch e := weigh(rows[i:]); {
	case e[value] > 0:
		return false
	case e[label] == 0:
		// A dash is the unit of a plain number.
		hasOnlyDashes := row.cells[0] == "" && row.filled > 0 && strings.Trim(strings.Join(row.cells, ""), "-") == ""
		return i == 1 && (hasOnlyDashes || fillsGaps(first, row) && weigh(rows)[value] == 0)
	case e[label] == 1 && !standsOut && (row.filled > 1 || width <= 2):
		// The one odd cell may be a code, or the rows below too few to tell.
		return len(rows)-i > fewRows && !strings.ContainsAny(strings.Join(row.cells, ""), "0123456789")
	}
	return true
}

// fillsGaps reports whether a row has text wherever the one above it has none, as under the names of groups.
func fillsGaps(above, row previewRow) (fills bool) {
	for i := 1; i < len(row.cells); i++ {
		if above.cells[i] == "" && row.classes[i] != field.Text {
			return false
		}
		fills = fills || above.cells[i] == ""
	}
	return fills
}

// expectHeaderAgain settles what becomes of a later line that is the same as the header, as where files
// were joined end to end. It is left out if it is surely no data, and refused if the header was only presumed.
func (d *detector) expectHeaderAgain(rows []previewRow) error {
	header, e, dialect := rows[0], weigh(rows), &d.file.dialect
	areLetters := !slices.ContainsFunc(header.cells, func(cell string) bool { return len(cell) > 1 })
	mayBeData := d.given["header"] || header.filled == 1 || areLetters || len(rows) > 1 && rows[1].repeats(header)
	if !d.detect || e[value] > 0 || mayBeData && e[label] == 0 {
		return nil
	}
	return d.stream(header.start.offset, func(in io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(in, header.end.offset-header.start.offset))
		line := strings.TrimRight(string(text), "\r\n")
		if dialect.Comment != "" {
			line = line[strings.LastIndexAny(line, "\r\n")+1:]
		}
		dialect.Header, dialect.RefuseHeader = line, d.file.firstRow == presumedHeader
		return err
	})
}

func (d *detector) doubt(row previewRow, message, hint string, args ...any) error {
	err := sqlerr.New(sqlerr.BadCopyFileFormat, "%s", message).WithHint(hint, args...)
	return &record.Fault{Line: row.start.lines + 1 - d.file.start.lines, Err: err}
}

// layOut finds where the file's rows begin, how many fields they have, and the fields' names.
// It returns the preview's rows of data.
func (d *detector) layOut(p *preview) (rows []previewRow, err error) {
	f, rows := d.file, p.rows
	if !d.given["skip"] && (d.header || !d.given["header"]) {
		rows = rows[p.titleRows():]
	}
	if d.detect && (d.header || !d.given["header"]) {
		nameRowLabels(rows, p.dialect.Delimiter)
	}
	if err := d.refuseSecondHeader(rows); err != nil {
		return nil, err
	}
	if f.firstRow, err = d.judgeFirstRow(rows); err != nil {
		return nil, err
	}
	f.dialect, f.width = p.dialect, len(rows[0].cells)
	f.dialect.StrayQuotes = d.detect && !d.given["quote"] && mayNotQuote(f.dialect.Delimiter)
	names := make([]string, f.width)
	if f.firstRow != isData {
		if err := d.expectHeaderAgain(rows); err != nil {
			return nil, err
		}
		names, f.start, rows = slices.Clone(rows[0].cells), rows[0].end, rows[1:]
	} else if len(rows) < len(p.rows) {
		f.start = rows[0].start
	}
	if f.firstRow == isData && d.first != nil && d.first.firstRow != isData {
		// It goes on where the file before it ended, as the parts of a split file do.
		copy(names, d.first.names)
	}
	return rows, d.nameFields(names, rows)
}

// nameFields settles the file's width and names, given the header's cells and the rows of data.
func (d *detector) nameFields(names []string, rows []previewRow) error {
	f := d.file
	// A delimiter at the end of every row makes no column.
	endsEmpty := func(width int) bool {
		return len(rows) > 0 && !slices.ContainsFunc(rows, func(row previewRow) bool {
			return len(row.cells) != width || row.cells[width-1] != ""
		})
	}
	if f.width > max(len(d.names), 1) && names[f.width-1] == "" && endsEmpty(f.width) {
		names = names[:f.width-1]
	} else if endsEmpty(f.width + 1) {
		f.width++
	}
	if len(d.names) > len(names) && f.dialect.PadShort {
		names, f.width = slices.Clone(d.names), len(d.names)
	}
	if len(d.names) > len(names) || d.given["columns"] && len(d.names) < len(names) {
		return sqlerr.New(sqlerr.BadCopyFileFormat, "it has %d columns, but %d are named", len(names), len(d.names)).
			WithHint("The delimiter was taken to be %q. Another can be given with delim.", f.dialect.Delimiter)
	}
	copy(names, d.names)
	f.names = distinctNames(names)
	if !d.given["skip_blank_rows"] {
		f.dialect.SkipBlank = f.width > 1
	}
	return nil
}

// distinctNames names column i "column<i>" if it has no name, and numbers the repeats of a name.
func distinctNames(names []string) []string {
	taken, repeats := map[string]bool{}, map[string]int{}
	for _, name := range names {
		taken[name] = true
	}
	for i, name := range names {
		isFree := repeats[name] == 0
		if name == "" {
			name = "column" + strconv.Itoa(i)
			isFree = !taken[name]
		}
		names[i], repeats[name] = name, max(repeats[name], 1)
		for ; !isFree; repeats[name]++ {
			names[i] = name + "_" + strconv.Itoa(repeats[name])
			isFree = !taken[names[i]]
		}
		taken[names[i]] = true
	}
	return names
}
