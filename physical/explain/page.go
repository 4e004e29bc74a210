package explain

import (
	"strings"

	"github.com/rivo/uniseg"

	"github.com/stagecut/stagecut/internal/display"
)

const (
	// hang is how much further in the rest of a wrapped line stands. No input stands there.
	hang = 5
	// noteColumn is where notes line up, if what they are about ends before it.
	noteColumn = 41
)

// page collects lines of a limited width.
type page struct {
	width int
	lines []string
}

// write adds text, wrapped at spaces where it has them.
func (p *page) write(indent int, text string) { p.wrap(indent, text, p.width) }

func (p *page) wrap(indent int, text string, width int) {
	margin := indent
	for text = display.Printable(text); text != ""; margin = indent + hang {
		var line string
		line, text = display.CutLine(text, width-margin)
		p.lines = append(p.lines, strings.Repeat(" ", margin)+line)
	}
}

// note adds a remark to the last line or, if it does not fit there, under it.
func (p *page) note(indent int, text string) {
	last := &p.lines[len(p.lines)-1]
	if joined := padded(*last+"  ", noteColumn) + display.Printable(text); uniseg.StringWidth(joined) <= p.width {
		*last = joined
	} else {
		p.write(indent+hang, text)
	}
}

func padded(text string, width int) string {
	return text + strings.Repeat(" ", max(width-uniseg.StringWidth(text), 0))
}
