package field

import (
	"bytes"
	"math"
	"strconv"
	"strings"
	"unicode"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Notation is a way to write numbers.
type Notation struct {
	// Decimal is '.' or ','. It is 0 if the file does not show which, and then neither may occur.
	Decimal byte
	// Grouped allows the other of the two, a space or an apostrophe between groups of three digits.
	Grouped bool
}

// number is the parts of a number's text.
type number struct {
	negative bool
	// whole still has its group separators, and exponent its letter.
	whole, fraction, exponent string
	wholeDigits               int
	hasDecimal                bool
	// group is the separator of thousands, if there is one.
	group string
	// isCode says that reading it as a number would lose its leading zeros or the plus of a phone number.
	isCode bool
}

// phoneDigits is the fewest digits after a plus sign that are taken for a phone number.
const phoneDigits = 8

var groupSeparators = []string{",", ".", " ", "'", "\u00a0", "\u202f", "\u2019"}

func isDigit(c byte) bool { return c-'0' <= 9 }

func cutDigits(s string) (digits, rest string) {
	n := 0
	for n < len(s) && isDigit(s[n]) {
		n++
	}
	return s[:n], s[n:]
}

// cutSign also knows the typographic minus, and the two ways in which ledgers mark a negative amount.
func cutSign(s string, decimal byte) (negative bool, rest string) {
	switch last := len(s) - 1; {
	case last < 1:
	case s[0] == '-' || s[0] == '+':
		return s[0] == '-', s[1:]
	case s[0] == '(' && s[last] == ')' && strings.IndexByte(s, decimal) > 0:
		return true, s[1:last]
	case s[last] == '-' && strings.IndexByte(s, decimal) > 0:
		return true, s[:last]
	}
	rest, negative = strings.CutPrefix(s, "\u2212")
	return negative, rest
}

// scan reads text as a number with the given decimal separator.
func (n *number) scan(text string, decimal byte) bool {
	negative, unsigned := cutSign(text, decimal)
	lead, s := cutDigits(unsigned)
	*n = number{negative: negative, wholeDigits: len(lead)}
	if s != "" && s[0] != decimal && len(lead) >= 1 && len(lead) <= 3 && lead[0] != '0' {
		s = n.scanGroups(s)
	}
	n.whole = unsigned[:len(unsigned)-len(s)]
	if n.hasDecimal = s != "" && s[0] == decimal; n.hasDecimal {
		n.fraction, s = cutDigits(s[1:])
	}
	if len(s) > 1 && s[0]|0x20 == 'e' {
		if _, err := strconv.ParseInt(s[1:], 10, 16); err == nil {
			n.exponent, s = s, ""
		}
	}
	if s != "" || n.wholeDigits+len(n.fraction) == 0 {
		return false
	}
	n.isCode = len(lead) > 1 && lead[0] == '0' || text[0] == '+' && n.wholeDigits >= phoneDigits && !n.hasDecimal
	return true
}

func (n *number) scanGroups(s string) (rest string) {
	for _, separator := range groupSeparators {
		for strings.HasPrefix(s, separator) {
			digits, rest := cutDigits(s[len(separator):])
			if len(digits) != 3 {
				break
			}
			n.group, n.wholeDigits, s = separator, n.wholeDigits+3, rest
		}
		if n.group != "" {
			break
		}
	}
	return s
}

func (n *number) appendWhole(dst []byte) []byte {
	for i := range len(n.whole) {
		if isDigit(n.whole[i]) {
			dst = append(dst, n.whole[i])
		}
	}
	return dst
}

// appendPlain appends the number as SQL writes it.
func (n *number) appendPlain(dst []byte) []byte {
	if n.negative {
		dst = append(dst, '-')
	}
	if dst = n.appendWhole(dst); n.fraction != "" {
		dst = append(append(dst, '.'), n.fraction...)
	}
	return append(dst, n.exponent...)
}

// neededScale returns the fewest digits after the point that hold the number exactly.
func (n *number) neededScale() int {
	return max(len(strings.TrimRight(n.fraction, "0"))-n.shift(), 0)
}

// shift returns the value of the exponent.
func (n *number) shift() (places int) {
	if n.exponent != "" {
		places, _ = strconv.Atoi(n.exponent[1:])
	}
	return places
}

// isCodeLike reports whether the number has an exponent as no program prints it, such as 12E3.
func (n *number) isCodeLike() bool {
	return n.exponent != "" && !n.negative && !n.hasDecimal && isDigit(n.exponent[1]) &&
		(n.exponent[0] == 'E' || n.wholeDigits > 1)
}

// Amounts returns a number, with or without a currency or percent sign, as read with a decimal
// point and with a decimal comma. Either is 0 if the text cannot be read so.
func Amounts(text string) (amounts [2]float64) {
	text = strings.TrimFunc(text, func(r rune) bool { return unicode.In(r, unicode.Sc, unicode.Zs) || r == '%' })
	var n number
	var plain [64]byte
	for i := range amounts {
		if n.scan(text, ".,"[i]) {
			amounts[i], _ = strconv.ParseFloat(types.Borrow(n.appendPlain(plain[:0])), 64)
		}
	}
	return amounts
}

// floatDigits is how many digits any double holds.
const floatDigits = 15

// fitsFloat reports whether the nearest double gives all of the number's digits back.
func (n *number) fitsFloat() bool {
	if n.wholeDigits+len(n.fraction) <= floatDigits && len(strings.TrimLeft(n.exponent, "eE+-")) <= len("99") {
		return true
	}
	var written, printed [64]byte
	x, err := types.ParseFloat(types.Borrow(n.appendPlain(printed[:0])), types.Float8)
	digits := bytes.Trim(append(n.appendWhole(written[:0]), n.fraction...), "0")
	if err != nil || len(digits) <= floatDigits {
		return err == nil
	}
	for _, precision := range [...]int{-1, len(digits) - 1} {
		mantissa, _, _ := bytes.Cut(strconv.AppendFloat(printed[:0], math.Abs(x), 'e', precision, 64), []byte{'e'})
		if len(mantissa) > 2 && mantissa[0] == digits[0] && bytes.Equal(mantissa[2:], digits[1:]) {
			return true
		}
	}
	return false
}

// isNonFinite reports whether text is a name of NaN or of an infinity.
func isNonFinite(text string) bool {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		text = text[1:]
	}
	return strings.EqualFold(text, "nan") || strings.EqualFold(text, "inf") || strings.EqualFold(text, "infinity")
}
