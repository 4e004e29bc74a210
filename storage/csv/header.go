package csv

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/csv/field"
	"github.com/stagecut/stagecut/storage/csv/record"
)

// maxTitleRows is the most rows above a header that are recognized as a title.
const maxTitleRows = 32

// placeholders are what people write for a missing value. They are no sign of a header.
var placeholders = []string{"na", "n/a", "#n/a", "null", "none", "nil", "-", "--", "?", `\n`}

// evidence compares a row with the columns below it.
type evidence struct {
	// labels counts its cells that do not fit the values below, and values those that are not text.
	labels, values int
	// words counts its other cells, which are text above text.
	words int
}

func weigh(rows []previewRow) (e evidence) {
	row := rows[0]
	for i, class := range row.classes {
		var below field.Class
		for _, other := range rows[1:] {
			if i < len(other.cells) && len(other.cells) >= len(row.cells) && !isPlaceholder(other.cells[i]) {
				below |= other.classes[i]
			}
		}
		isTyped := below != 0 && below&field.Text == 0
		switch {
		case class == 0 || isPlaceholder(row.cells[i]) || isYearLabel(row.cells, i):
		case class == field.Text && isTyped, class == field.Date && below == field.Number:
			e.labels++
		case class == field.Text:
			e.words++
		default:
			e.values++
		}
	}
	return e
}

func isPlaceholder(cell string) bool {
	return len(cell) <= len("none") && slices.Contains(placeholders, strings.ToLower(cell))
}

// isYearLabel reports whether cell i is in a run of years such as 2022, 2023, 2024.
func isYearLabel(cells []string, i int) bool {
	const run = 3
	for first := max(i-run+1, 0); first <= i && first+run <= len(cells); first++ {
		year, _ := strconv.Atoi(cells[first])
		if year >= 1900 && year <= 2100 && cells[first+1] == strconv.Itoa(year+1) && cells[first+2] == strconv.Itoa(year+2) {
			return true
		}
	}
	return false
}

// titleRows counts the rows above the header. Each must be plainly less than a row of the table.
func (p *preview) titleRows() int {
	widest, sameWidth := 0, false
	for i := 1; i < min(len(p.rows), maxTitleRows); i++ {
		above, row := p.rows[i-1], p.rows[i]
		widest, sameWidth = max(widest, above.filled), sameWidth || len(above.cells) == len(row.cells)
		if len(row.cells) < p.width-1 || row.filled <= max(widest, 1) {
			continue
		}
		e := weigh(p.rows[i:])
		isSparse := widest <= row.filled/2
		switch {
		case e.values > 0 && row.filled > 2:
			return 0
		case e.values > 0:
			// It may be a name and a value, such as the date of an export.
		case e.labels > 0 && (row.afterBlank || isSparse || !sameWidth),
			isSparse && (row.afterBlank || row.filled >= 3 && widest == 1):
			return i
		}
	}
	return 0
}

// hasHeader judges the first of the rows.
func (d *detector) hasHeader(rows []previewRow) (bool, error) {
	if d.given["header"] {
		return d.header, nil
	}
	e := weigh(rows)
	switch {
	case len(d.names) > 0 && slices.EqualFunc(d.names, rows[0].cells, strings.EqualFold):
	case e.labels > 0 && e.values > 0, e.labels == 0 && e.values == 0 && len(d.names) > 0:
		return false, d.doubt(rows[0], "it is not clear whether this row is a header", "Give header => true or header => false.")
	case e.values > 0, e.labels == 0 && sharesPattern(rows):
		return false, nil
	case e.labels == 0 && recurs(rows):
		return false, d.doubt(rows[0], "it is not clear whether this row is a header, since one of its values comes again below it",
			"Give header => true or header => false.")
	}
	return true, nil
}

// sharesPattern reports whether some cell of the first row is an address or an identifier, like all those below it.
func sharesPattern(rows []previewRow) bool {
	for i, cell := range rows[0].cells {
		own, below := patternOf(cell), cellsBelow(rows, i)
		if own != "" && len(below) > 0 && !slices.ContainsFunc(below, func(other string) bool { return patternOf(other) != own }) {
			return true
		}
	}
	return false
}

// patterns are forms of text that nobody names a column by.
var patterns = []*regexp.Regexp{
	regexp.MustCompile(`^[^@\s]+@[^@\s]+\.\pL+$`),          // an e-mail address
	regexp.MustCompile(`^[a-z][a-z0-9]*://\S+$`),           // a URL
	regexp.MustCompile(`^[[:xdigit:]][[:xdigit:]-]{15,}$`), // a UUID or a hash
	regexp.MustCompile(`^\d{1,3}(\.\d{1,3}){3}$`),          // an IP address
}

// serial is a numbered identifier, such as INV-0042. Names such as col1 have fewer digits.
var serial = regexp.MustCompile(`^(\D*)\d{3,}$`)

// patternOf returns a key that cells of one pattern share, or "" for ordinary text.
func patternOf(cell string) string {
	for _, pattern := range patterns {
		if pattern.MatchString(cell) {
			return pattern.String()
		}
	}
	if parts := serial.FindStringSubmatch(cell); parts != nil {
		return parts[1] + "#"
	}
	return ""
}

// recurs reports whether some cell of the first row comes again in its column, as a name seldom does.
func recurs(rows []previewRow) bool {
	for i, cell := range rows[0].cells {
		// Columns called a and b may well hold those letters.
		isLetter := len(cell) == 1 && 'a' <= cell[0] && cell[0] <= 'z'
		if !isLetter && slices.Contains(cellsBelow(rows, i), cell) {
			return true
		}
	}
	return false
}

// cellsBelow returns the values in column i under the first row.
func cellsBelow(rows []previewRow, i int) (cells []string) {
	for _, row := range rows[1:] {
		if i < len(row.cells) && row.cells[i] != "" && !isPlaceholder(row.cells[i]) {
			cells = append(cells, row.cells[i])
		}
	}
	return cells
}

// refuseSecondHeader fails if a row that would be read as data looks like names or units.
// One such row would turn every column into text.
func (d *detector) refuseSecondHeader(rows []previewRow) error {
	for i := 1; i < len(rows)-1 && !d.given["header"]; i++ {
		if row := rows[i]; isSecondHeader(rows, i) {
			return d.doubt(row, "this row looks like another header, or like a row of units",
				"Give skip => %d to begin with it, skip => %d and names to begin after it, or header => true to read it as data.",
				row.start.lines, row.end.lines)
		}
	}
	return nil
}

func isSecondHeader(rows []previewRow, i int) bool {
	const fewRows = 3
	first, row, width := rows[0], rows[i], len(rows[0].cells)
	// A blank row sets nothing apart where it is a NULL.
	standsOut := width > 1 && (row.afterBlank || slices.Equal(row.cells, first.cells))
	isEarly := i == 1 || width == 1 && i <= fewRows && rows[i-1].classes[0]&^field.Text == 0
	if len(row.cells) != width || !standsOut && !isEarly {
		return false
	}
	switch e := weigh(rows[i:]); {
	case e.values > 0:
		return false
	case e.labels == 0:
		// Group names leave gaps above the names of the columns.
		return i == 1 && e.words == width && slices.Contains(first.cells[1:], "") && weigh(rows).values == 0
	case e.labels == 1 && !standsOut && (e.words > 0 || width <= 2):
		// The one odd cell may be a code, or the rows below too few to tell.
		return len(rows)-i > fewRows && !strings.ContainsAny(strings.Join(row.cells, ""), "0123456789")
	}
	return true
}

func (d *detector) doubt(row previewRow, message, hint string, args ...any) error {
	err := sqlerr.New(sqlerr.BadCopyFileFormat, "%s", message).WithHint(hint, args...)
	return &record.Fault{Line: row.start.lines + 1 - d.file.start.lines, Err: err}
}

// layOut finds where the file's rows begin, how many fields they have, and the fields' names.
func (d *detector) layOut(p *preview) error {
	f, rows := d.file, p.rows
	if !d.given["skip"] && (d.header || !d.given["header"]) {
		rows = rows[p.titleRows():]
	}
	if err := d.refuseSecondHeader(rows); err != nil {
		return err
	}
	hasHeader, err := d.hasHeader(rows)
	if err != nil {
		return err
	}
	f.dialect, f.width = p.dialect, len(rows[0].cells)
	names := make([]string, f.width)
	if hasHeader {
		names, f.start, rows = slices.Clone(rows[0].cells), rows[0].end, rows[1:]
	} else if len(rows) < len(p.rows) {
		f.start = rows[0].start
	}
	// A delimiter at the end of every row makes no column.
	endsEmpty := func(width int) bool {
		return len(rows) > 0 && !slices.ContainsFunc(rows, func(row previewRow) bool { return len(row.cells) != width || row.cells[width-1] != "" })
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
