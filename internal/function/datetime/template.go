package datetime

import (
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/number"
)

// piece is a pattern of a to_char template, or literal text.
type piece struct {
	// pattern is in upper case, and empty for a literal.
	pattern string
	// text is as it was written, which decides the case of names.
	text string
	// fill is the prefix FM, which drops padding. Ordinal is the suffix TH or th.
	fill    bool
	ordinal string
	quoted  bool
}

// patterns has each pattern before any that begins it.
var patterns = strings.Fields(`A.D. A.M. AD AM B.C. BC CC DAY DDD DD DY D FF1 FF2 FF3 FF4 FF5 FF6 FX HH24 HH12 HH
	IDDD ID IW IYYY IYY IY I J MI MM MONTH MON MS OF P.M. PM Q RM SSSSS SSSS SS TZH TZM TZ US WW W Y,YYY YYYY YYY YY Y`)

// cutAnyCase removes a prefix that is written in upper case or in lower.
func cutAnyCase(s, upper string) (written, rest string) {
	if strings.HasPrefix(s, upper) || strings.HasPrefix(s, strings.ToLower(upper)) {
		return s[:len(upper)], s[len(upper):]
	}
	return "", s
}

func cutPattern(s string) (p piece, rest string) {
	for _, pattern := range patterns {
		if s == "" || s[0]&^('a'-'A') != pattern[0] {
			continue
		}
		if p.text, rest = cutAnyCase(s, pattern); p.text != "" {
			return piece{pattern: pattern, text: p.text}, rest
		}
		if name := pattern[:1] + strings.ToLower(pattern[1:]); isName(pattern) && strings.HasPrefix(s, name) {
			return piece{pattern: pattern, text: name}, s[len(name):]
		}
	}
	return piece{}, s
}

func isName(pattern string) bool {
	return pattern == "MONTH" || pattern == "MON" || pattern == "DAY" || pattern == "DY"
}

func compileTemplate(template string) ([]piece, error) {
	if err := function.CheckTemplate(template); err != nil {
		return nil, err
	}
	var pieces []piece
	for s := template; s != ""; {
		fill, rest := cutAnyCase(s, "FM")
		translate := ""
		if fill == "" {
			translate, rest = cutAnyCase(s, "TM")
		}
		p, rest := cutPattern(rest)
		switch {
		case p.pattern != "":
			p.fill = fill != "" || translate != "" && isName(p.pattern)
			if p.ordinal, rest = cutAnyCase(rest, "TH"); p.ordinal == "" {
				rest = strings.TrimPrefix(rest, "SP") // PostgreSQL takes this suffix, and spells nothing.
			}
		case rest == "":
			return pieces, nil
		default:
			p, rest = cutLiteral(rest)
		}
		pieces, s = append(pieces, p), rest
	}
	return pieces, nil
}

// cutLiteral removes one character, or a string in double quotes.
func cutLiteral(s string) (_ piece, rest string) {
	if s[0] != '"' {
		if strings.HasPrefix(s, `\"`) {
			s = s[1:]
		}
		_, size := utf8.DecodeRuneInString(s)
		return piece{text: s[:size]}, s[size:]
	}
	text, rest := number.CutQuoted(s)
	return piece{text: text, quoted: true}, rest
}
