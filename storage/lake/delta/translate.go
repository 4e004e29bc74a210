package delta

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// A table's expressions are in Spark's SQL. They are translated word by word, as far as the two mean the same.

var token = regexp.MustCompile("^(?s:\\s+|`(?:[^`]|``)*`|'(?:[^'\\\\]|\\\\.|'')*'|\"(?:[^\"\\\\]|\\\\.)*\"|" +
	`\d*\.?\d+(?:[eE][-+]?\d+)?\w*|[\pL_][\pL\d_]*|<=>|[<>=!]=|<>|\|\||.)`)

var (
	keywords = strings.Fields(`and or not is null true false in between like ilike case when then else end as
		distinct from date timestamp current_date current_timestamp ( ) , . + - * % = < > <= >= <> != ||`)
	operators = map[string]string{
		"==": "=", "<=>": "IS NOT DISTINCT FROM", "/": "* 1.0::float8 /", "rlike": "~", "regexp": "~",
	}
	functions = map[string]string{
		"year": "extract(year FROM ", "month": "extract(month FROM ", "day": "extract(day FROM ",
		"dayofmonth": "extract(day FROM ", "hour": "extract(hour FROM ", "quarter": "extract(quarter FROM ",
		"size": "cardinality(", "nvl": "coalesce(", "ifnull": "coalesce(", "len": "length(",
	}
	sameFunctions = strings.Fields(`cast abs length char_length character_length lower upper trim ltrim rtrim coalesce
		nullif greatest least floor ceil ceiling date_trunc`)
	// castTypes leaves out those to which Spark truncates where PostgreSQL rounds.
	castTypes = map[string]string{"string": "text", "double": "float8", "date": "date", "boolean": "boolean"}
	number    = regexp.MustCompile(`^(\d*\.?\d+(?:[eE][-+]?\d+)?)(?i:[lsydf]|bd)?$`)
	unescaped = strings.NewReplacer(`\\`, `\`, `\'`, `'`, `\"`, `"`, `\n`, "\n", `\t`, "\t", `''`, `'`)
)

func quoted(text, quote string) string {
	return quote + strings.ReplaceAll(text, quote, quote+quote) + quote
}

func (s *schema) translate(text string) (string, error) {
	var tokens, out []string
	for rest := text; rest != ""; {
		next := token.FindString(rest)
		if rest = rest[len(next):]; strings.TrimSpace(next) != "" {
			tokens = append(tokens, next)
		}
	}
	tokens = slices.Concat([]string{""}, tokens, []string{""})
	for i := 1; i < len(tokens)-1; i++ {
		word := strings.ToLower(tokens[i])
		ours := s.translateToken(strings.ToLower(tokens[i-1]), tokens[i])
		if tokens[i+1] == "(" && (functions[word] != "" || slices.Contains(sameFunctions, word)) {
			ours, i = cmp.Or(functions[word], word+"("), i+1
		}
		if out = append(out, ours); ours == "" {
			return "", sqlerr.Unsupported("%s in an expression of a Delta table", tokens[i]).
				WithDetail("The expression is: %s", text)
		}
	}
	return strings.Join(out, " "), nil
}

// translateToken returns nothing for one that it does not know.
func (s *schema) translateToken(before, written string) string {
	word, name, isQuoted := strings.ToLower(written), written, len(written) > 1
	if isQuoted && written[0] == '`' {
		name = strings.ReplaceAll(written[1:len(written)-1], "``", "`")
	}
	switch {
	case isQuoted && written[0] == '"' && s.position(written[1:len(written)-1]) >= 0: // As delta-rs quotes names.
		return quoted(s.fields[s.position(written[1:len(written)-1])].Name, `"`)
	case isQuoted && (written[0] == '\'' || written[0] == '"'):
		return quoted(unescaped.Replace(written[1:len(written)-1]), "'")
	case before == "as":
		return castTypes[word]
	case before == ".":
		return quoted(name, `"`)
	case s.position(name) >= 0 &&
		(name != written || !slices.Contains(keywords, word) || word == "date" || word == "timestamp"):
		return quoted(s.fields[s.position(name)].Name, `"`)
	case number.MatchString(word):
		return number.FindStringSubmatch(word)[1]
	case slices.Contains(keywords, word):
		return word
	}
	return operators[word]
}
