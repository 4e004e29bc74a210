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
	// whole and fraction count the digits before and after the point, and shift those after V.
	whole, fraction, shift int
	// firstZero is the first digit written 0 before the point, and lastZero how many
	// digits after the point reach the last 0.
	firstZero, lastZero         int
	hasPoint, hasShift          bool
	fill, roman, scientific     bool
	brackets, placedSign        bool
	anchoredSign, signFollowing bool
}

// item is a keyword in upper case, or else literal text.
type item struct{ keyword, text string }

var pictureKeywords = strings.Fields("9 0 . , EEEE FM MI PL PR RN SG TH B C D G L S V")

func pictureError(message string) error { return sqlerr.New(sqlerr.SyntaxError, "%s", message) }

// compile makes p the picture of a template, unless it is that already.
func (p *picture) compile(template string) error {
	if p.items != nil && p.source == template {
		return nil
	}
	if err := function.CheckTemplate(template); err != nil {
		return err
	}
	*p = picture{source: strings.Clone(template), firstZero: -1}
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
		text, rest, _ := strings.Cut(s[1:], `"`)
		return item{text: text}, rest
	}
	if strings.HasPrefix(s, `\"`) {
		s = s[1:]
	}
	_, size := utf8.DecodeRuneInString(s)
	return item{text: s[:size]}, s[size:]
}

func (p *picture) add(next item) error {
	switch next.keyword {
	case "9", "0":
		p.addDigit(next.keyword == "0")
	case ".", "D":
		if p.hasPoint {
			return pictureError("multiple decimal points")
		}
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
	case "MI", "SG":
		p.placedSign = true
	case "S":
		if p.anchoredSign {
			return pictureError(`cannot use "S" twice`)
		}
		p.anchoredSign, p.signFollowing = true, p.hasPoint || p.whole > 0
	}
	switch {
	case p.hasPoint && p.hasShift:
		return pictureError(`cannot use "V" and decimal point together`)
	case p.anchoredSign && (p.placedSign || p.brackets), p.placedSign && p.brackets:
		return pictureError(`cannot use "S" and "PL"/"MI"/"SG"/"PR" together`)
	}
	p.items = append(p.items, next)
	return nil
}

func (p *picture) addDigit(isZero bool) {
	switch {
	case p.hasPoint:
		if p.fraction++; isZero {
			p.lastZero = p.fraction
		}
		return
	case p.hasShift:
		p.shift++
	case isZero && p.firstZero < 0:
		p.firstZero = p.whole
	}
	if p.whole++; !p.hasPoint {
		p.signFollowing = false
	}
}
