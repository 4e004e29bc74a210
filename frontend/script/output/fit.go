package output

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/rivo/uniseg"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/vector"
)

const (
	ellipsis = "…"
	// spareLines are those of a screen that the statement, the header, the count and the next prompt take.
	spareLines = 7
	leastRows  = 6
	// Columns are left out rather than cut narrower than leastWidth. A number is cut only past numberWidth.
	leastWidth  = 20
	numberWidth = 40
	// padding is the spaces and the bar around a cell.
	padding = 3
)

// Screen is the size of a terminal.
type Screen struct{ Width, Height int }

// excerpt is the first and the last rows of a result.
type excerpt struct {
	rows  [][]string
	total int
	// gap is the index in rows after those that are left out, if any are.
	gap int
}

// readExcerpt reads all rows, and keeps at most so many.
func readExcerpt(result *engine.Result, cells cells, most int) (e excerpt, _ error) {
	e.gap = (most + 1) / 2
	var last []*vector.Batch
	held := 0
	for {
		batch, err := result.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return e, err
		}
		for row := 0; row < batch.Len && len(e.rows) < e.gap; row++ {
			e.rows = append(e.rows, cells.visible(batch.Columns, row))
		}
		last, held, e.total = append(last, batch), held+batch.Len, e.total+batch.Len
		for held-last[0].Len >= most {
			last, held = last[1:], held-last[0].Len
		}
	}
	skipped := held - (min(e.total, most) - len(e.rows))
	for _, batch := range last {
		for row := max(skipped, 0); row < batch.Len; row++ {
			e.rows = append(e.rows, cells.visible(batch.Columns, row))
		}
		skipped -= batch.Len
	}
	return e, nil
}

func (e *excerpt) isCut() bool { return len(e.rows) < e.total }

// shortened returns at most so many of the rows.
func (e *excerpt) shortened(most int) excerpt {
	if len(e.rows) <= most {
		return *e
	}
	gap := (most + 1) / 2
	return excerpt{slices.Concat(e.rows[:gap], e.rows[len(e.rows)-(most-gap):]), e.total, gap}
}

// widths returns that of each column's longest line.
func (e *excerpt) widths(columns []engine.Column) []int {
	t := newTable(nil, columns)
	for _, row := range e.rows {
		for i, cell := range row {
			t.add(i, []byte(cell))
		}
	}
	return t.widths
}

func totalWidth(widths []int) (total int) {
	for _, width := range widths {
		total += width + padding
	}
	return total - 1
}

// printFitted prints the ends of a long result, and the outer columns of a wide one. Its last line says so.
func (s Style) printFitted(out *bufio.Writer, result *engine.Result, cells cells) error {
	lines := max(s.Screen.Height-spareLines, leastRows)
	e, err := readExcerpt(result, cells, lines)
	if err != nil {
		return err
	}
	columns := result.Columns
	isWide := totalWidth(e.widths(columns)) > s.Screen.Width
	notes := []string{counted(e.total, "row")}
	if s.Expanded == Always || s.Expanded == Auto && isWide {
		e, isWide = e.shortened(max(lines/(len(columns)+1), 1)), false
		err = e.printRecords(out, columns, s.Screen.Width)
	} else {
		if isWide || e.total > 1 && e.lines() > lines {
			columns, isWide = e.narrow(columns, s.Screen.Width), true
		}
		err = e.printTable(out, columns)
	}
	if e.isCut() {
		notes[0] += fmt.Sprintf(", %d shown", len(e.rows))
	}
	if slices.Contains(columns, omitted) {
		notes = append(notes, fmt.Sprintf("%d columns, %d shown", len(result.Columns), len(columns)-1))
	}
	if e.isCut() || isWide {
		notes = append(notes, `\fit off shows all`)
	}
	if err == nil {
		_, err = fmt.Fprintf(out, "(%s)\n\n", strings.Join(notes, "; "))
	}
	return err
}

// lines returns how many the rows take as they are.
func (e *excerpt) lines() (lines int) {
	for _, row := range e.rows {
		breaks := 0
		for _, cell := range row {
			breaks = max(breaks, strings.Count(cell, "\n"))
		}
		lines += 1 + breaks
	}
	return lines
}

func (e *excerpt) printRecords(out *bufio.Writer, columns []engine.Column, width int) error {
	r := newRecords(out, columns)
	r.ruleWidth = width
	for i, row := range e.rows {
		number := i + 1
		if i >= e.gap {
			number += e.total - len(e.rows)
		}
		if err := r.print(number, row); err != nil {
			return err
		}
	}
	return nil
}

func (e *excerpt) printTable(out *bufio.Writer, columns []engine.Column) error {
	t, rows := newTable(out, columns), e.rows
	if e.isCut() {
		rows = slices.Insert(rows, e.gap, slices.Repeat([]string{ellipsis}, len(columns)))
	}
	for _, row := range rows {
		for i, cell := range row {
			t.add(i, []byte(cell))
		}
	}
	return t.printPage()
}

// omitted stands for the middle columns.
var omitted = engine.Column{Name: ellipsis}

// narrow puts each row on one line of a width, and returns the columns that are left.
func (e *excerpt) narrow(columns []engine.Column, room int) []engine.Column {
	columns = slices.Clone(columns)
	for i := range columns {
		columns[i].Name = oneLine(string(appendVisible(nil, []byte(columns[i].Name))))
		for _, row := range e.rows {
			row[i] = oneLine(row[i])
		}
	}
	widths := e.widths(columns)
	if kept := fitting(capped(columns, widths, leastWidth), room); kept < len(columns) {
		from, to := (kept+1)/2, len(columns)-kept/2
		columns, widths = slices.Replace(columns, from, to, omitted), slices.Replace(widths, from, to, 1)
		for i, row := range e.rows {
			e.rows[i] = slices.Replace(row, from, to, ellipsis)
		}
	}
	limit := room
	for limit > 2 && totalWidth(capped(columns, widths, limit)) > room {
		limit--
	}
	for i, width := range capped(columns, widths, limit) {
		columns[i].Name = cutTo(columns[i].Name, width)
		for _, row := range e.rows {
			row[i] = cutTo(row[i], width)
		}
	}
	return columns
}

func oneLine(cell string) string { return strings.ReplaceAll(cell, "\n", `\n`) }

func capped(columns []engine.Column, widths []int, limit int) []int {
	widths = slices.Clone(widths)
	for i, column := range columns {
		if column.Type.IsNumber() {
			widths[i] = min(widths[i], max(limit, numberWidth))
		} else {
			widths[i] = min(widths[i], limit)
		}
	}
	return widths
}

// fitting returns how many columns fit, at least one, when they are taken from both ends in turn.
func fitting(widths []int, room int) (kept int) {
	if totalWidth(widths) <= room {
		return len(widths)
	}
	for used := totalWidth([]int{1}); ; kept++ {
		next := kept / 2
		if kept%2 == 1 {
			next = len(widths) - 1 - next
		}
		if used += widths[next] + padding; used > room {
			return max(kept, 1)
		}
	}
}

func cutTo(text string, width int) string {
	end, used := 0, 0
	for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
		if used += clusters.Width(); used > width {
			return text[:end] + ellipsis
		} else if used < width {
			_, end = clusters.Positions()
		}
	}
	return text
}
