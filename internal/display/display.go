// Package display writes figures and fits text for people to read, alike in EXPLAIN, on the
// web page and on a terminal. It is an engine part, not supported API.
package display

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/rivo/uniseg"
)

// Counted returns a number and its noun, as in "2 tasks".
func Counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return Count(int64(n)) + " " + noun
}

// Count returns a number with its digits in threes, or rounded if that would not fit a column.
func Count(n int64) string {
	if n >= 1e9 {
		return fmt.Sprintf("%.2e", float64(n))
	}
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

// Millis returns a length of time.
func Millis(millis float64) string {
	if millis >= 1000 {
		return fmt.Sprintf("%.2f s", millis/1000)
	}
	return fmt.Sprintf("%.1f ms", millis)
}

// Bytes returns a size. A kB is 1024 bytes.
func Bytes(bytes int64) string {
	if bytes < 1<<10 {
		return fmt.Sprint(bytes, " B")
	}
	amount, units := float64(bytes)/(1<<10), []string{"kB", "MB", "GB", "TB"}
	for amount >= 1<<10 && len(units) > 1 {
		amount, units = amount/(1<<10), units[1:]
	}
	return fmt.Sprintf("%.1f %s", amount, units[0])
}

// CutLine returns as much of text as fits in a number of columns, and the rest. It cuts at a space if it can.
func CutLine(text string, width int) (line, rest string) {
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

// Printable spells out control characters, so that no name or literal can break a line or steer a terminal.
func Printable(text string) string {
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
