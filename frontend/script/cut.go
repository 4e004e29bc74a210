package script

import (
	"io"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/lex"
)

// statement is one step of a script: SQL, or one of psql's commands.
type statement struct {
	// text is as it was written, from an offset of the script on.
	text   string
	offset int
	// sql, unless it is empty, runs in the place of text, as it is.
	sql string
	// data is what the script holds for a COPY FROM STDIN, or nil.
	data io.Reader
	// err, if not nil, is why the statement cannot run.
	err error
}

// cursor cuts a script as it goes, since the data after a COPY and the arguments of a command are not SQL.
type cursor struct {
	Source
	at int
	// pending is the SQL that has been read and not run.
	pending statement
}

// readSQL passes SQL, which joins what is pending if keeps is set, and returns the token that ends it: a semicolon,
// the backslash of a command, or the end of the script.
func (c *cursor) readSQL(keeps bool) lex.Token {
	lexer := lex.Lexer{Source: c.Text, At: c.at}
	t := lexer.Next()
	start, end := t.Start, t.Start
	for ; t.Kind != lex.End && !t.Is(";") && !t.Is(`\`); t = lexer.Next() {
		end = t.End
	}
	c.at = t.End
	switch p := &c.pending; {
	case end == start || !keeps:
	case p.text == "":
		*p = statement{text: c.Text[start:end], offset: start}
	default:
		// Blanks stand for the commands in between, so that an error is still found in the script.
		p.text += strings.Repeat(" ", start-p.offset-len(p.text)) + c.Text[start:end]
	}
	return t
}

// take returns the pending statement, with its data.
func (c *cursor) take() statement {
	next := c.pending
	if c.pending = (statement{}); copiesFromStdin(next.text) {
		c.takeData(&next)
	}
	return next
}

// lineEnd returns the offset just past the line that holds offset.
func (s Source) lineEnd(offset int) int {
	if length := strings.IndexByte(s.Text[offset:], '\n'); length >= 0 {
		return offset + length + 1
	}
	return len(s.Text)
}

// copiesFromStdin goes by tokens alone, so that the data of a COPY that is
// mistyped is still never run as SQL.
func copiesFromStdin(text string) bool {
	lexer := lex.Lexer{Source: text}
	if !lexer.Next().Is("copy") || lexer.Next().Is("(") {
		return false
	}
	for t := lexer.Next(); t.Kind != lex.End; t = lexer.Next() {
		if t.Is("from") {
			return lexer.Next().Is("stdin")
		}
	}
	return false
}

// takeData gives a COPY that has just been read the lines up to \. if there are any.
func (c *cursor) takeData(load *statement) {
	start := c.lineEnd(c.at)
	end := start
	for line := range strings.Lines(c.Text[start:]) {
		if strings.TrimRight(line, "\r\n") == `\.` {
			break
		}
		end += len(line)
	}
	if end == len(c.Text) && !c.isStdin {
		return
	}
	load.data = strings.NewReader(c.Text[start:end])
	if rest := (cursor{Source: Source{Text: c.Text[c.at:start]}}); !rest.isBlank() {
		load.err = sqlerr.New(sqlerr.SyntaxError,
			"a COPY whose data is in the script must be the last statement on its line")
	}
	c.at = c.lineEnd(end)
}

// isBlank reports whether only comments and semicolons are left.
func (c *cursor) isBlank() bool {
	t := c.readSQL(true)
	for t.Is(";") {
		t = c.readSQL(true)
	}
	return t.Kind == lex.End && c.pending.text == ""
}

// IsComplete reports whether typed text can run: every statement has its end, every COPY FROM STDIN its data,
// and every \if its \endif.
func IsComplete(text string) bool {
	c, depth := cursor{Source: Typed(text)}, 0
	for {
		end := c.readSQL(true)
		if end.Kind == lex.End {
			return c.pending.text == "" && depth <= 0
		}
		if end.Is(`\`) {
			next := c.readCommand(end.Start, nil)
			switch {
			case (next.name == "q" || next.name == "quit") && depth <= 0:
				return true
			case next.name == "if":
				depth++
			case next.name == "endif":
				depth--
			case next.name == "copy" && copiesFromStdin(next.text[1:]) && next.data == nil:
				return false
			}
			if !commands[next.name].endsSQL {
				continue
			}
		}
		if next := c.take(); next.data == nil && copiesFromStdin(next.text) {
			return false
		}
	}
}
