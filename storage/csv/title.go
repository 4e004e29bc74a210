package csv

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/storage/csv/field"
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
		isComment := strings.HasPrefix(above.cells[0], "#") && (i > 1 || weigh(p.rows)[likeName] == 0)
		isForeign := isComment || len(above.cells) != p.width && len(above.cells) != len(row.cells)
		if allForeign = allForeign && isForeign; !isComment && len(above.cells) <= p.width {
			widest = max(widest, above.filled)
		}
		if len(row.cells) < p.width-1 || len(row.cells) > p.width || row.filled <= max(widest, 1) && !allForeign ||
			row.filled <= 1 && (p.width > 1 || !isComment) || isComment && strings.HasPrefix(row.cells[0], "# ") {
			continue
		}
		isSparse := widest <= row.filled/2
		isApart := row.afterBlank && isSparse
		// A word or two with empty cells beside them are as likely a header that lacks some names.
		isHeading := widest == 1 && row.filled >= 3 && (isForeign || i > 1 || len(strings.Fields(above.cells[0])) > 2)
		switch e := weigh(p.rows[i:]); {
		case e[value] > 0 && e.verdict() != isHeader && allForeign && isComment && len(above.cells) != p.width:
			return i
		case e[value] > 0 && e.verdict() != isHeader && row.filled > 2:
			return 0
		case e[value] > 0 && e.verdict() != isHeader:
			// It may be a name and a value, such as the date of an export.
		case e[label] > 0 && (row.afterBlank || isSparse || allForeign),
			e.verdict() == isHeader && isSparse, isApart, isHeading:
			return i
		}
	}
	return 0
}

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
		maySplitNumbers = maySplitNumbers && !(isMatrix && hasFraction(row.cells[len(header.cells)]))
	}
	if !endsEmpty && (isQuoted || (isMatrix || isCounted) && !maySplitNumbers && len(header.cells) > 1) {
		header.cells, header.classes = slices.Insert(header.cells, 0, ""), slices.Insert(header.classes, 0, 0)
	}
}
