package script

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/sql/parse"
)

// excerptBytes is how much of a long line is shown on each side of the caret.
const excerptBytes = 100

// messageRunes bounds a message, which for an unclosed quote holds the rest of the script.
const messageRunes = 1000

// reporter prints a script's errors and notices:
//
//	job.sql:7: ERROR: column "nme" does not exist (SQLSTATE 42703)
//	  7 | SELECT nme FROM customers;
//	    |        ^
type reporter struct {
	out       io.Writer
	source    Source
	variables map[string]string
	// newlines counts those before the offset counted, so that no report starts from the top.
	counted, newlines int
}

func (r *reporter) print(severity string, message *sqlerr.Error, at statement) {
	text := r.source.Text
	if at.offset < r.counted { // A command may stand inside a statement.
		r.counted, r.newlines = 0, 0
	}
	r.newlines += strings.Count(text[r.counted:at.offset], "\n")
	r.counted = at.offset
	offset := at.offset
	hasPlace := message.Position > 0 && at.sql == ""
	if hasPlace {
		offset += writtenOffset(at.text, message.Position-1, r.variables)
	}
	line := strconv.Itoa(1 + r.newlines + strings.Count(text[at.offset:offset], "\n"))

	report := fmt.Sprintf("%s: %.*s", severity, messageRunes, message.Message)
	if !r.source.isTyped {
		report = fmt.Sprintf("%s:%s: %s", r.source.Name, line, report)
	}
	if utf8.RuneCountInString(message.Message) > messageRunes {
		report += "..."
	}
	if severity == "ERROR" && r.source.isTyped && !hasPlace {
		report += fmt.Sprintf(" (SQLSTATE %s)", message.Code)
	} else if severity == "ERROR" {
		before, after := excerpt(text, offset)
		if shown := parse.Redact(at.text); shown != at.text {
			before, after = excerpt(shown, min(offset-at.offset, len(shown)))
		}
		report += fmt.Sprintf(" (SQLSTATE %s)\n  %s | %s%s", message.Code, line, before, after)
		if hasPlace {
			report += fmt.Sprintf("\n  %*s | %*s^", len(line), "", uniseg.StringWidth(before), "")
		}
	}
	fmt.Fprintln(r.out, report+Advice(message))
}

// Advice returns an error's detail and hint, each after a newline.
func Advice(err *sqlerr.Error) (lines string) {
	if err.Detail != "" {
		lines += "\nDETAIL: " + err.Detail
	}
	if err.Hint != "" {
		lines += "\nHINT: " + err.Hint
	}
	return lines
}

// writtenOffset maps an offset in a statement whose variables were replaced to one in
// its text as written. A place inside a value maps to the variable.
func writtenOffset(text string, offset int, variables map[string]string) int {
	lexer := lex.Lexer{Source: text}
	var colon lex.Token
	for t := lexer.Next(); t.Kind != lex.End && colon.Start <= offset; colon, t = t, lexer.Next() {
		if !colon.Is(":") {
			continue
		}
		written := text[colon.Start:t.End]
		replaced := parse.Substitute(written, variables)
		if replaced != written && offset < colon.Start+len(replaced) {
			return colon.Start
		}
		offset += len(written) - len(replaced)
	}
	return min(offset, len(text))
}

// excerpt returns the line around an offset, fit to be printed.
func excerpt(text string, offset int) (before, after string) {
	start, end := max(offset-excerptBytes, 0), min(offset+excerptBytes, len(text))
	for start < offset && !utf8.RuneStart(text[start]) {
		start++
	}
	for end > offset && end < len(text) && !utf8.RuneStart(text[end]) {
		end--
	}
	before, after = text[start:offset], text[offset:end]
	if i := strings.LastIndexByte(before, '\n'); i >= 0 {
		before = before[i+1:]
	} else if start > 0 {
		before = "..." + before
	}
	if i := strings.IndexAny(after, "\r\n"); i >= 0 {
		after = after[:i]
	} else if end < len(text) {
		after += "..."
	}
	return strings.Map(blankControl, before), strings.Map(blankControl, after)
}

func blankControl(c rune) rune {
	if unicode.IsControl(c) {
		return ' '
	}
	return c
}
