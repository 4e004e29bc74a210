package number

import (
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// picture is a compiled template of to_char or to_number, such as FM9,999.00.
type picture struct {
	source string
	items  []item
	// whole and fraction count the digits before and after the point, and shift the 9s after V.
	whole, fraction, shift int
	// firstZero is the place of the first 0 before the point, or -1. The last 0 of all is just before zerosEnd.
	firstZero, zerosEnd     int
	hasPoint, hasShift      bool
	fill, roman, scientific bool
	brackets, minus, plus   bool
	// beforeSign counts the digits before an S, and is -1 without one.
	beforeSign int
}

func (p *picture) hasAnchoredSign() bool { return p.beforeSign >= 0 }

// item is a keyword in upper case, or else literal text.
type item struct{ keyword, text string }

var pictureKeywords = strings.Fields("9 0 . , EEEE FM MI PL PR RN SG SP TH B C D G L S V")

// compile makes p the picture of a template, unless it is that already.
func (p *picture) compile(template string) error {
	if p.items != nil && p.source == template {
		return nil
	}
	if err := function.CheckTemplate(template); err != nil {
		return err
	}
	*p = picture{source: strings.Clone(template), firstZero: -1, beforeSign: -1}
	for s := p.source; s != ""; {
		var next item
		next, s = cutItem(s)
		if err := p.add(next); err != nil {
			p.items = nil
			return err
		}
	}
	return nil
}

func cutItem(s string) (_ item, rest string) {
	for _, keyword := range pictureKeywords {
		if strings.HasPrefix(s, keyword) || strings.HasPrefix(s, strings.ToLower(keyword)) {
			return item{keyword, s[:len(keyword)]}, s[len(keyword):]
		}
	}
	if s[0] == '"' {
		text, rest := CutQuoted(s)
		return item{text: text}, rest
	}
	if strings.HasPrefix(s, `\"`) {
		s = s[1:]
	}
	_, size := utf8.DecodeRuneInString(s)
	return item{text: s[:size]}, s[size:]
}

// CutQuoted removes the string in double quotes that a template begins with. A backslash escapes any character.
func CutQuoted(s string) (text, rest string) {
	var chars []byte
	for s = s[1:]; s != "" && s[0] != '"'; s = s[1:] {
		if s[0] == '\\' && len(s) > 1 {
			s = s[1:]
		}
		chars = append(chars, s[0])
	}
	return string(chars), strings.TrimPrefix(s, `"`)
}

// clash says why a keyword cannot come next, if it cannot.
func (p *picture) clash(keyword string) string {
	isPoint, isSign := keyword == "." || keyword == "D", keyword == "MI" || keyword == "PL" || keyword == "SG"
	hasSign := p.minus || p.plus || p.hasAnchoredSign()
	switch {
	case keyword == "":
	case p.scientific:
		return `"EEEE" must be the last pattern used`
	case p.brackets && (keyword == "9" || keyword == "0"):
		return `"` + keyword + `" must be ahead of "PR"`
	case isPoint && p.hasPoint:
		return "multiple decimal points"
	case isPoint && p.hasShift, keyword == "V" && p.hasPoint:
		return `cannot use "V" and decimal point together`
	case keyword == "S" && p.hasAnchoredSign():
		return `cannot use "S" twice`
	case keyword == "S" && (hasSign || p.brackets), isSign && p.hasAnchoredSign(), keyword == "PR" && hasSign:
		return `cannot use "S" and "PL"/"MI"/"SG"/"PR" together`
	case keyword == "EEEE" && (hasSign || p.fill || p.brackets || p.roman || p.hasShift):
		return `"EEEE" is incompatible with other formats`
	}
	return ""
}

func (p *picture) add(next item) error {
	if clash := p.clash(next.keyword); clash != "" {
		return sqlerr.New(sqlerr.SyntaxError, "%s", clash)
	}
	switch next.keyword {
	case "9", "0":
		p.addDigit(next.keyword == "0")
	case ".", "D":
		p.hasPoint = true
	case "V":
		p.hasShift = true
	case "FM":
		p.fill = true
	case "RN":
		p.roman = true
	case "EEEE":
		p.scientific = true
	case "PR":
		p.brackets = true
	case "MI", "PL", "SG":
		p.minus, p.plus = p.minus || next.keyword != "PL", p.plus || next.keyword != "MI"
	case "S":
		p.beforeSign = p.whole
	}
	p.items = append(p.items, next)
	return nil
}

func (p *picture) addDigit(isZero bool) {
	switch {
	case p.hasPoint:
		p.fraction++
	case p.hasShift && !isZero:
		p.shift++
	default:
		if isZero && p.firstZero < 0 {
			p.firstZero = p.whole
		}
		p.whole++
	}
	if isZero {
		p.zerosEnd = p.whole + p.fraction
	}
}
