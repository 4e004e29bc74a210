package explain

import (
	"strconv"
	"strings"

	"github.com/rivo/uniseg"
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
	for text = printable(text); text != ""; margin = indent + hang {
		var line string
		line, text = cutLine(text, width-margin)
		p.lines = append(p.lines, strings.Repeat(" ", margin)+line)
	}
}

// cutLine returns as much of text as fits in a width, and the rest.
func cutLine(text string, width int) (line, rest string) {
	fits, space := 0, 0
	for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
		from, to := clusters.Positions()
		if text[from] == ' ' {
			space = from
		}
		if width -= clusters.Width(); width < 0 && space > 0 {
			return text[:space], text[space+1:]
		} else if width < 0 && fits > 0 {
			break
		}
		fits = to
	}
	return text[:fits], text[fits:]
}

// note adds a remark to the last line or, if it does not fit there, under it.
func (p *page) note(indent int, text string) {
	last := &p.lines[len(p.lines)-1]
	if joined := padded(*last+"  ", noteColumn) + printable(text); uniseg.StringWidth(joined) <= p.width {
		*last = joined
	} else {
		p.write(indent+hang, text)
	}
}

func padded(text string, width int) string {
	return text + strings.Repeat(" ", max(width-uniseg.StringWidth(text), 0))
}

// printable spells out control characters, so that no name or literal can break a line or steer a terminal.
func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if strconv.IsGraphic(r) {
			out.WriteRune(r)
		} else {
			out.WriteString(strings.Trim(strconv.QuoteRune(r), "'"))
		}
	}
	return out.String()
}
