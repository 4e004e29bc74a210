package csv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/storage/format/csv/field"
)

// maxTitleRows is the most rows above a header that are recognized as a title.
const maxTitleRows = 32

// titleRows counts the rows above the header. The less they look like rows of the table,
// the less evidence the header needs.
func (p *preview) titleRows() int {
	// widest is the most cells in a row so far that may belong to the table.
	widest, allForeign := 0, true
	for i := 1; i < min(len(p.rows), maxTitleRows); i++ {
		above, row := p.rows[i-1], p.rows[i]
		isComment := strings.HasPrefix(above.cells[0], "#") && (i > 1 || p.beginsWithComment())
		isForeign := isComment || len(above.cells) != p.width && len(above.cells) != len(row.cells)
		if allForeign = allForeign && isForeign; !isComment && len(above.cells) <= p.width {
			widest = max(widest, above.filled)
		}
		isFuller := row.filled > max(widest, 1) || allForeign && (row.filled > 1 || p.width == 1 && isComment)
		if !isFuller || !p.mayBeHeader(row, isComment) {
			continue
		}
		e, isSparse := weigh(p.rows[i:]), widest <= row.filled/2
		isData := e[value] > 0 && e.verdict() != isHeader
		switch {
		case allForeign && isComment && (len(above.cells) != p.width || !isData && isSentence(above.cells[0][1:])):
			return i
		case isData && row.filled > 2:
			return 0
		case isData:
			// It may be a name and a value, such as the date of an export.
		case e[label] > 0 && (row.afterBlank || isSparse || allForeign),
			isSparse && (row.afterBlank || e.verdict() == isHeader),
			widest == 1 && row.filled >= 3 && (i > 1 || p.beginsWithHeading()):
			return i
		}
	}
	return 0
}

// mayBeHeader reports whether a row has a cell for each column but perhaps the first, and is no further comment.
func (p *preview) mayBeHeader(row previewRow, followsComment bool) bool {
	isWide := len(row.cells) == p.width || len(row.cells) == p.width-1
	return isWide && (!followsComment || !strings.HasPrefix(row.cells[0], "# "))
}

// beginsWithComment reports whether a first row that begins with # is no header, as "# of items" or "#id" is.
func (p *preview) beginsWithComment() bool {
	first, e := p.rows[0], weigh(p.rows)
	return len(first.cells) != p.width || e[label] == 0 && (e[likeName] == 0 || isSentence(first.cells[0][1:]))
}

// beginsWithHeading reports whether the lone cell of the first row is a title. A word or two may also be
// a header that lacks the other names, or the name of one column of lists such as a;b;c.
func (p *preview) beginsWithHeading() bool {
	first := p.rows[0]
	mayHoldLists := p.dialect.Delimiter == ';' || p.dialect.Delimiter == '|'
	return isSentence(first.cells[0]) ||
		len(first.cells) == 1 && (!mayHoldLists || strings.Contains(first.cells[0], " "))
}

func isSentence(cell string) bool { return len(strings.Fields(cell)) >= 3 }

// nameRowLabels completes a header that has no cell above the labels of the rows, as R writes it.
// R quotes both. Without quotes, the labels must count the rows or name those of a matrix.
func nameRowLabels(rows []previewRow, delimiter byte) {
	header, labels := &rows[0], map[string]bool{}
	isQuoted, isMatrix, isCounted := header.quoted == len(header.cells), true, len(rows) > 2
	// The extra field may also come of a delimiter at the end of the row, or of a decimal comma.
	endsEmpty, maySplitNumbers := true, delimiter == ','
	for i, row := range rows[1:] {
		if len(row.cells) != len(header.cells)+1 || row.cells[0] == "" || labels[row.cells[0]] {
			return
		}
		labels[row.cells[0]], endsEmpty = true, endsEmpty && row.cells[len(header.cells)] == ""
		isQuoted, isCounted = isQuoted && row.startsQuoted, isCounted && row.cells[0] == strconv.Itoa(i+1)
		isMatrix = isMatrix && row.classes[0] == field.Text && !slices.Contains(row.classes[1:], field.Text)
		maySplitNumbers = maySplitNumbers && (!isMatrix || !hasFraction(row.cells[len(header.cells)]))
	}
	if !endsEmpty && (isQuoted || (isMatrix || isCounted) && !maySplitNumbers && len(header.cells) > 1) {
		header.cells, header.classes = slices.Insert(header.cells, 0, ""), slices.Insert(header.classes, 0, 0)
	}
}
