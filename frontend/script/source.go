package script

import (
	"fmt"
	"io"
	"iter"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/lex"
	"github.com/stagecut/stagecut/sql/parse"
)

// Source is a script, and the name that errors give it.
type Source struct {
	Name, Text string
	// isStdin says that the script is standard input, which then holds no other data.
	isStdin bool
}

// Read loads the script in a file, or in stdin if the path is "-". A byte order mark
// is dropped, and UTF-16 is converted if its mark says so.
func Read(path string, stdin io.Reader) (Source, error) {
	source, input := Source{Name: "<stdin>", isStdin: true}, stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return Source{}, err
		}
		defer file.Close()
		source, input = Source{Name: path}, file
	}
	var text strings.Builder
	if _, err := io.Copy(&text, transform.NewReader(input, unicode.BOMOverride(transform.Nop))); err != nil {
		return Source{}, fmt.Errorf("could not read the script: %w", err)
	}
	source.Text = text.String()
	return source, nil
}

// statement is one step of a script.
type statement struct {
	text   string
	offset int
	// data is what the script holds for a COPY FROM STDIN, or nil.
	data io.Reader
	// err, if not nil, is why the statement cannot run.
	err error
}

// statements cuts the script as it goes, since the data after a COPY is not SQL.
func (s Source) statements() iter.Seq[statement] {
	return func(yield func(statement) bool) {
		for at := 0; ; {
			span, found := firstSpan(s.Text[at:])
			if !found {
				return
			}
			next := statement{text: span.Text, offset: at + span.Offset}
			at += span.End
			if strings.HasPrefix(next.text, `\`) {
				next.err = sqlerr.Unsupported("psql's command %s", strings.Fields(next.text)[0]).At(0)
				at = s.lineEnd(next.offset)
			} else if copiesFromStdin(next.text) {
				at = s.takeData(&next, at)
			}
			if !yield(next) {
				return
			}
		}
	}
}

func firstSpan(text string) (parse.StatementText, bool) {
	for span := range parse.Split(text) {
		return span, true
	}
	return parse.StatementText{}, false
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

// takeData gives a COPY that ends at offset the lines up to \. and returns where SQL goes on.
func (s Source) takeData(load *statement, offset int) int {
	start := s.lineEnd(offset)
	end := start
	for line := range strings.Lines(s.Text[start:]) {
		if strings.TrimRight(line, "\r\n") == `\.` {
			break
		}
		end += len(line)
	}
	if end == len(s.Text) && !s.isStdin {
		return offset
	}
	load.data = strings.NewReader(s.Text[start:end])
	if _, found := firstSpan(s.Text[offset:start]); found {
		load.err = sqlerr.New(sqlerr.SyntaxError,
			"a COPY whose data is in the script must be the last statement on its line")
	}
	return s.lineEnd(end)
}
