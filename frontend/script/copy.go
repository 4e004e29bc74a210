package script

import (
	"os"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/lex"
)

// clientCopy is the line of a \copy, in parts.
type clientCopy struct {
	// subject is the table or the query, with the FROM or the TO that follows.
	subject, options string
	isFrom           bool
	// path is empty where the line has a keyword, such as stdin.
	path, keyword string
}

func parseCopy(c call) (parts clientCopy, err error) {
	line := c.args[0]
	lexer, depth := lex.Lexer{Source: line}, 0
	t := lexer.Next()
	for ; depth > 0 || !t.Is("from") && !t.Is("to"); t = lexer.Next() {
		switch {
		case t.Kind == lex.End:
			return parts, c.invalid("missing FROM or TO")
		case t.Is("("):
			depth++
		case t.Is(")"):
			depth--
		}
	}
	parts.subject, parts.isFrom = line[:t.End], t.Is("from")
	rest := strings.TrimLeft(line[t.End:], blanks)
	if name := lexer.Next(); name.Kind == lex.String {
		parts.path, parts.options = name.Text, line[name.End:]
	} else {
		end := strings.IndexAny(rest+" ", blanks+";")
		parts.path, parts.options = rest[:end], rest[end:]
		switch word := strings.ToLower(parts.path); word {
		case "program":
			return parts, sqlerr.Unsupported(`\copy with PROGRAM`)
		case "stdin", "stdout", "pstdin", "pstdout":
			parts.path, parts.keyword = "", word
		}
	}
	if parts.path == "" && parts.keyword == "" {
		return parts, c.invalid("missing the name of a file")
	}
	return parts, nil
}

// copy runs a COPY with STDIN or STDOUT, and connects that to the file.
func (p *pass) copy(c call) error {
	parts, err := parseCopy(c)
	if err != nil {
		return err
	}
	c.sql = "COPY " + parts.subject + " STDOUT " + parts.options
	defer func() { p.streams.create = nil }()
	switch {
	case parts.isFrom && parts.path != "":
		file, err := os.Open(expandHome(parts.path))
		if err != nil {
			return fileError(err)
		}
		defer file.Close()
		c.data = file
	case parts.keyword == "pstdout":
		p.streams.create = func() (*target, error) { return p.stdout, nil }
	case parts.path != "":
		// The file is made only once the statement is known to be sound.
		var file *target
		p.streams.create = func() (_ *target, err error) {
			file, err = createFile(parts.path)
			return file, err
		}
		defer func() {
			if file != nil {
				_ = file.Close() // A COPY that succeeds has closed it.
			}
		}()
	}
	if parts.isFrom {
		c.sql = "COPY " + parts.subject + " STDIN " + parts.options
	}
	return p.run(c.statement, p.print)
}
