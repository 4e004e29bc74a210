package output

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/stagecut/stagecut/engine"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// pageCells is how many values are measured before any is printed. Columns can
// only widen from one page to the next.
const pageCells = 1 << 20

const tabStop = 8

// printTable prints aligned columns as psql does.
func (s Style) printTable(out *bufio.Writer, result *engine.Result, cells cells) error {
	t := newTable(out, result.Columns)
	var text []byte
	rows := 0
	err := eachRow(result, func(columns []*vector.Vector, row int) error {
		for i := range columns {
			text = cells.append(text[:0], columns, i, row)
			t.add(i, text)
		}
		if rows++; len(t.ends) < pageCells && len(t.text) < 32*pageCells {
			return nil
		}
		return t.printPage()
	})
	if err == nil {
		err = t.printPage()
	}
	if err != nil || s.OmitsCount {
		return err
	}
	_, err = fmt.Fprintf(out, "(%s)\n\n", counted(rows, "row"))
	return err
}

// counted writes a number as psql does, with no separators.
func counted(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func newTable(out *bufio.Writer, columns []engine.Column) *table {
	t := &table{out: out, columns: columns, widths: make([]int, len(columns))}
	for i, column := range columns {
		t.add(i, []byte(column.Name))
	}
	return t
}

// table holds a page of cells, of which the very first row is the header.
type table struct {
	out     *bufio.Writer
	columns []engine.Column
	widths  []int
	started bool
	// text is the cells, row by row, and ends says where each stops.
	text []byte
	ends []int
	line []byte
}

func (t *table) add(column int, value []byte) {
	start := len(t.text)
	t.text = appendVisible(t.text, value)
	t.ends = append(t.ends, len(t.text))
	for line := range bytes.SplitSeq(t.text[start:], []byte{'\n'}) {
		t.widths[column] = max(t.widths[column], width(line))
	}
}

func (t *table) printPage() error {
	if len(t.columns) == 0 {
		_, err := t.out.WriteString("--\n")
		return err
	}
	cells := make([][]byte, len(t.columns))
	start := 0
	for i, end := range t.ends {
		cells[i%len(cells)], start = t.text[start:end], end
		if (i+1)%len(cells) != 0 {
			continue
		}
		t.line = t.line[:0]
		for more := true; more; {
			more = t.appendLine(cells)
		}
		if !t.started {
			t.appendRule()
			t.started = true
		}
		if _, err := t.out.Write(t.line); err != nil {
			return err
		}
	}
	t.text, t.ends = t.text[:0], t.ends[:0]
	return nil
}

// appendLine takes the first line off each cell, and makes nil those that it uses up.
// A + marks a cell that goes on.
func (t *table) appendLine(cells [][]byte) (more bool) {
	for i, cell := range cells {
		text, rest, continues := bytes.Cut(cell, []byte{'\n'})
		cells[i], more = rest, more || continues
		last := i == len(cells)-1
		room, before := t.widths[i]-width(text), 0
		if !t.started {
			before = room / 2
		} else if t.columns[i].Type.IsNumber() && (cell != nil || !last) {
			before = room
		}
		t.line = append(appendSpaces(t.line, 1+before), text...)
		if continues {
			t.line = append(appendSpaces(t.line, room-before), '+')
		} else if !last || !t.started {
			t.line = appendSpaces(t.line, room-before+1)
		}
		t.line = append(t.line, '|')
	}
	t.line[len(t.line)-1] = '\n'
	return more
}

func (t *table) appendRule() {
	for _, width := range t.widths {
		t.line = append(append(t.line, strings.Repeat("-", width+2)...), '+')
	}
	t.line[len(t.line)-1] = '\n'
}

func appendSpaces(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, ' ')
	}
	return dst
}

// appendVisible expands tabs and spells out control characters other than the
// newline, so that data can neither break the columns nor command the terminal.
func appendVisible(dst, text []byte) []byte {
	measured := len(dst) // The latest tab stop or start of a line.
	for _, c := range types.Borrow(text) {
		switch {
		case !unicode.IsControl(c):
			dst = utf8.AppendRune(dst, c)
		case c == '\n':
			dst = append(dst, '\n')
			measured = len(dst)
		case c == '\t':
			dst = appendSpaces(dst, tabStop-width(dst[measured:])%tabStop)
			measured = len(dst)
		case c == '\r':
			dst = append(dst, `\r`...)
		case c < utf8.RuneSelf:
			dst = fmt.Appendf(dst, `\x%02X`, c)
		default:
			dst = fmt.Appendf(dst, `\u%04X`, c)
		}
	}
	return dst
}

// width returns the terminal cells that a visible line takes.
func width(line []byte) int {
	if utf8.RuneCount(line) == len(line) {
		return len(line)
	}
	return uniseg.StringWidth(types.Borrow(line))
}
