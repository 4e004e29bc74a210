package script

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/parse"
)

// call is one of psql's commands as a script has it.
type call struct {
	statement
	name string
	args []string
}

const blanks = " \t\r\n"

// readCommand reads the command whose backslash is at an offset. It ends with its line, or at a further backslash.
func (c *cursor) readCommand(offset int, variables map[string]string) call {
	line := strings.TrimRight(c.Text[offset:c.lineEnd(offset)], "\r\n")
	nameEnd := 1 + strings.IndexAny(line[1:]+" ", blanks+`\`)
	if strings.HasPrefix(line, `\!`) {
		nameEnd = len(`\!`)
	}
	next := call{name: strings.TrimRight(line[1:nameEnd], ";")}
	rest := strings.TrimLeft(line[nameEnd:], blanks)
	if known := commands[next.name]; known.takesLine || known.takesPipe && strings.HasPrefix(rest, "|") {
		next.args, rest = []string{rest}, ""
	}
	for rest != "" && rest[0] != '\\' && next.err == nil {
		var arg string
		arg, rest, next.err = readArgument(rest, variables)
		next.args, rest = append(next.args, arg), strings.TrimLeft(rest, blanks)
	}
	next.text, next.offset = line[:len(line)-len(rest)], offset
	if c.at = offset + len(next.text); strings.HasPrefix(rest, `\\`) { // SQL may follow this on the line.
		c.at += len(`\\`)
	}
	if next.name == "copy" && copiesFromStdin(next.text[1:]) {
		c.takeData(&next.statement)
	}
	return next
}

// The parts of an argument.
var (
	singleQuoted = regexp.MustCompile(`^'(?:[^'\\]|\\.|'')*'`)
	doubleQuoted = regexp.MustCompile(`^"[^"]*"`)
	reference    = regexp.MustCompile(`^:(?:` + namePattern + `|'` + namePattern + `'|"` + namePattern + `")`)
	existence    = regexp.MustCompile(`^:\{\?(` + namePattern + `)\}`)
	escape       = regexp.MustCompile(`''|\\[0-7]{1,3}|\\x[[:xdigit:]]{1,2}|\\.`)
)

// readArgument reads up to a blank or a backslash that is not in quotes. After an error nothing is left.
func readArgument(text string, variables map[string]string) (arg, rest string, err error) {
	var value strings.Builder
	for text != "" && !strings.ContainsAny(text[:1], blanks+`\`) {
		part, meaning := text[:1], text[:1]
		switch text[0] {
		case '`':
			return "", "", sqlerr.Unsupported("a program in backquotes")
		case '\'':
			if part = singleQuoted.FindString(text); part != "" {
				meaning = escape.ReplaceAllStringFunc(part[1:len(part)-1], unescape)
			}
		case '"':
			part = doubleQuoted.FindString(text)
			meaning = part
		case ':':
			part, meaning = readVariable(text, variables)
		}
		if part == "" {
			return "", "", sqlerr.New(sqlerr.SyntaxError, "unterminated quoted string")
		}
		value.WriteString(meaning)
		text = text[len(part):]
	}
	return value.String(), text, nil
}

// readVariable returns what begins with a colon, and its meaning.
func readVariable(text string, variables map[string]string) (part, meaning string) {
	if found := existence.FindStringSubmatch(text); found != nil {
		_, exists := variables[found[1]]
		return found[0], strings.ToUpper(strconv.FormatBool(exists))
	}
	if part = reference.FindString(text); part != "" {
		return part, parse.Substitute(part, variables)
	}
	return ":", ":"
}

func unescape(sequence string) string {
	digits, base := sequence[1:], 8
	if digits[0] == 'x' {
		digits, base = digits[1:], 16
	}
	if code, err := strconv.ParseUint(digits, base, 16); err == nil {
		return string([]byte{byte(code)})
	}
	if at := strings.IndexByte("bfnrt", sequence[1]); at >= 0 {
		return "\b\f\n\r\t"[at : at+1]
	}
	return sequence[1:]
}

// word returns an argument that is a name, a path or a switch, without the semicolon that habit puts after it.
func (c call) word(i int) string {
	if i >= len(c.args) {
		return ""
	}
	return strings.TrimRight(c.args[i], ";")
}

func (c call) invalid(format string, args ...any) *sqlerr.Error {
	return sqlerr.New(sqlerr.SyntaxError, `\`+c.name+": "+format, args...)
}
