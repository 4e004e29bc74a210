package types

import (
	"bytes"
	"strings"
	"time"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

func appendArray(dst []byte, element Type, array []byte, zone *time.Location) []byte {
	dst = append(dst, '{')
	var e Elements
	e.Reset(element, array)
	for first := true; e.Next(); first = false {
		if !first {
			dst = append(dst, ',')
		}
		if e.IsNull() {
			dst = append(dst, "NULL"...)
			continue
		}
		start := len(dst)
		dst = quoteElement(AppendText(dst, element, e.Value(), zone), start)
	}
	return append(dst, '}')
}

// quoteElement puts dst[start:] in quotes if it would otherwise be misread.
func quoteElement(dst []byte, start int) []byte {
	text := dst[start:]
	if len(text) > 0 && !bytes.ContainsAny(text, `{},"\`+blanks) && !strings.EqualFold(Borrow(text), "null") {
		return dst
	}
	dst = append(dst, '"')
	for _, c := range text {
		if c == '"' || c == '\\' {
			dst = append(dst, '\\')
		}
		dst = append(dst, c)
	}
	dst = append(dst, '"')
	return append(dst[:start], dst[start+len(text):]...)
}

// parseArray appends the array that a literal such as {1,NULL,"a b"} stands for.
func parseArray(dst []byte, element Type, text string, locale Locale) ([]byte, error) {
	malformed := func() error {
		return sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed array literal: \"%s\"", text)
	}
	rest, opened := strings.CutPrefix(trimBlanks(text), "{")
	switch {
	case strings.HasPrefix(rest, "[") && !opened && strings.Contains(rest, "]="):
		return nil, sqlerr.Unsupported("an array with explicit bounds")
	case !opened:
		return nil, malformed()
	case strings.HasPrefix(trimBlanks(rest), "{"):
		return nil, sqlerr.Unsupported("a multidimensional array")
	case trimBlanks(rest) == "}":
		return dst, nil
	}
	var item []byte
	for {
		var quoted bool
		item, quoted, rest = scanElement(item[:0], rest)
		if rest == "" || rest[0] != ',' && rest != "}" || len(item) == 0 && !quoted {
			return nil, malformed()
		}
		value := Null
		if quoted || !strings.EqualFold(Borrow(item), "null") {
			var err error
			if value, err = Parse(element, Borrow(item), locale); err != nil {
				return nil, err
			}
		}
		dst = AppendElement(dst, element, value)
		if rest == "}" {
			return dst, nil
		}
		rest = rest[1:]
	}
}

// scanElement appends one element's text to item. Quoted says whether it had quotes or escapes.
func scanElement(item []byte, text string) (_ []byte, quoted bool, rest string) {
	text, quoted = strings.CutPrefix(strings.TrimLeft(text, blanks), `"`)
	inQuotes, kept := quoted, 0
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && i+1 < len(text):
			i++
			item, quoted = append(item, text[i]), true
			kept = len(item)
		case c == '"' && inQuotes:
			return item, true, strings.TrimLeft(text[i+1:], blanks)
		case !inQuotes && strings.IndexByte(`{},"`, c) >= 0:
			return item[:kept], quoted, text[i:]
		default:
			if item = append(item, c); !isBlank(c) {
				kept = len(item)
			}
		}
	}
	return item, quoted, ""
}
