package csv

import (
	"io"
	"math"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/storage/format/csv/field"
	"github.com/stagecut/stagecut/storage/format/csv/record"
)

// A row of totals is refused, since a query would count everything twice. It is not left out:
// it may be the very row that the query is after.

// totalWords are in the labels of such rows.
var totalWords = []string{
	"total", "totals", "subtotal", "sum", "overall", "average", "mean",
	"totale", "totaal", "totalt", "totaux", "summe", "gesamt", "insgesamt", "suma", "summa",
	"итого", "合計", "合计",
}

func isTotalLabel(cell string) bool {
	const longest = 40
	return strings.EqualFold(cell, "all") || len(cell) <= longest &&
		slices.ContainsFunc(wordsOf(cell), func(word string) bool { return slices.Contains(totalWords, word) })
}

// totalLabel returns which cell labels row i as totals, or -1. A label that comes again is a category.
func totalLabel(rows []previewRow, i int) int {
	at := slices.IndexFunc(rows[i].cells, isTotalLabel)
	for j, row := range rows {
		if at >= 0 && j != i && at < len(row.cells) && row.cells[at] == rows[i].cells[at] {
			return -1
		}
	}
	return at
}

// refuseFirstTotal checks the first row of data.
func (d *detector) refuseFirstTotal(rows []previewRow) error {
	if len(rows) == 0 || totalLabel(rows, 0) != 0 {
		return nil
	}
	if isTotal, err := d.holdsTotals(rows[0], 0, rows[0].end.offset, math.MaxInt64); err != nil || !isTotal {
		return err
	}
	return d.faultAt(rows[0], sqlerr.New(sqlerr.BadCopyFileFormat, "this row holds the totals of the rows below it").
		WithHint("Give comment => '%s%c' to leave it out, or skip_footer => 0 to read it as data.",
			rows[0].cells[0], d.file.dialect.Delimiter))
}

// refuseLastTotal checks the last few rows of data.
func (d *detector) refuseLastTotal(rows []previewRow) error {
	const few = 4
	f := d.file
	rows = slices.DeleteFunc(slices.Clone(rows), func(row previewRow) bool { return row.start.offset < f.start.offset })
	end := len(rows)
	for f.hasFooter && end > 0 && rows[end-1].start.offset >= f.end {
		end--
	}
	for i := max(end-few, 1); i < end; i++ {
		row, at := rows[i], totalLabel(rows, i)
		// Without a label, a total stands out by having nothing where all the others have their key.
		lacksKey := i == end-1 && row.cells[0] == "" && !slices.Contains(row.classes, field.Text) &&
			!slices.ContainsFunc(rows[:i], func(above previewRow) bool { return above.cells[0] == "" })
		if at < 0 && !lacksKey {
			continue
		}
		isTotal := at >= 0 && i >= 2 && !slices.ContainsFunc(rows[:i], func(above previewRow) bool {
			return at >= len(above.cells) || above.classes[at]&^field.Text == 0
		})
		if !isTotal {
			var err error
			if isTotal, err = d.holdsTotals(row, at, f.start.offset, row.start.offset); err != nil {
				return err
			}
		}
		if isTotal {
			return d.footerError(rows, i, "this row holds the totals of the rows above it")
		}
	}
	return nil
}

// holdsTotals reports whether some cell of a row is the sum of its column between two offsets.
// After a label, which is in cell at, it may also be the mean, or be rounded.
func (d *detector) holdsTotals(row previewRow, at int, from, to int64) (bool, error) {
	f := d.file
	var figures []int
	for i := at + 1; i < min(len(row.cells), f.width); i++ {
		if field.Amounts(row.cells[i]) != [2]float64{} {
			figures = append(figures, i)
		}
	}
	if len(figures) == 0 {
		return false, nil
	}
	// Each column is added up with either decimal separator.
	sums, rows := make([][2]float64, f.width), 0.0
	add := func(block *record.Block) {
		for raws := range slices.Chunk(block.Cells, f.width) {
			if at >= 0 && at < f.width && isTotalLabel(types.Borrow(raws[at].In(block.Data))) {
				continue
			}
			rows++
			for _, i := range figures {
				amounts := field.Amounts(types.Borrow(raws[i].In(block.Data)))
				sums[i] = [2]float64{sums[i][0] + amounts[0], sums[i][1] + amounts[1]}
			}
		}
	}
	err := d.stream(from, func(in io.Reader) error {
		for r := record.NewReader(io.LimitReader(in, to-from), f.dialect); ; {
			block, err := r.Next(f.width, vector.BatchRows)
			if err != nil {
				// The sample or the scan reports what is wrong with a row.
				return d.ctx.Err()
			}
			add(block)
		}
	})
	tolerance, leastRows := 1e-9, 3.0
	if at >= 0 {
		tolerance, leastRows = 0.005, 2
	}
	words := wordsOf(row.cells[max(at, 0)])
	isMean := slices.Contains(words, "average") || slices.Contains(words, "mean")
	for _, i := range figures {
		for way, total := range field.Amounts(row.cells[i]) {
			if isMean {
				total *= rows
			}
			if total != 0 && rows >= leastRows && math.Abs(sums[i][way]-total) <= tolerance*math.Abs(total) {
				return true, err
			}
		}
	}
	return false, err
}
