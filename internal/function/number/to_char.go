package number

import (
	"bytes"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func formatting() []function.Def {
	var toChar []function.Form
	for _, name := range []string{"int4", "int8", "numeric", "float4", "float8"} {
		toChar = append(toChar, function.Of(name+", text -> text", function.PerTask(func(*function.Env) function.Maker {
			return function.BuildRows(new(printer).print)
		})))
	}
	return []function.Def{
		{Name: "to_char", Doc: "Formats a number by one of PostgreSQL's templates.",
			Example: "to_char(1234.5, 'FM9,999.00')", Gives: "1,234.50", Forms: toChar},
		{Name: "to_number", Traits: function.TypedByValue, Doc: "Reads a number by a template.",
			Example: "to_number('12,454.8-', '99G999D9S')", Gives: "-12454.8",
			Forms: forms(function.Typed("text, text -> numeric", completeToNumber))},
	}
}

// printer is to_char for one task.
type printer struct {
	picture
	buffer []byte
	layout
}

// layout is how far one number has got into a picture, whose digits and point are its places.
type layout struct {
	// number has no sign. It fills the places after the first blanks, and next is its next character.
	number       []byte
	blanks, next int
	// decimals counts the places after the point that the number has.
	decimals int
	// lastKept is, in fill mode, the number's last character that is no needless zero. Otherwise it is -1.
	lastKept             int
	place, places        int
	negative, isSigned   bool
	signFollows, inDigit bool
}

func (p *printer) print(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	if err := p.compile(args[1].Text(row)); err != nil {
		return nil, err
	}
	v := args[0]
	p.layout = layout{decimals: p.fraction, lastKept: -1}
	switch {
	case p.roman && v.Type.IsFloat():
		p.setRoman(math.RoundToEven(v.Floats()[row]))
	case p.roman:
		p.setRoman(v.Number(row).Round(0, types.Nearest).Float())
	case p.scientific:
		return p.appendScientific(dst, v, row), nil
	case v.Type.IsFloat():
		p.setFloat(v.Floats()[row], v.Type.Kind)
	default:
		x := v.Number(row)
		if p.shift > 0 {
			x = x.Mul(types.BigNumber(big.NewInt(1), -p.shift))
		}
		p.setNumber(x.Round(p.fraction, types.Nearest).AppendText(p.buffer[:0]))
	}
	return p.layOut(dst)
}

func (p *printer) appendScientific(dst []byte, v *vector.Vector, row int) []byte {
	var x types.Number
	if v.Type.IsFloat() {
		x = types.FloatNumber(v.Floats()[row], v.Type.Kind)
	} else {
		x = v.Number(row)
	}
	if x.Sign() >= 0 && (!v.Type.IsFloat() || !math.Signbit(v.Floats()[row])) || !x.IsFinite() {
		dst = append(dst, ' ')
	}
	switch {
	case !x.IsFinite():
		return appendOverflow(dst, p.whole, p.fraction+len("e+00"))
	case v.Type.IsFloat():
		return strconv.AppendFloat(dst, v.Floats()[row], 'e', p.fraction, 64)
	case v.Type.Kind == types.Int4:
		return strconv.AppendFloat(dst, x.Float(), 'e', p.fraction, 64)
	}
	exponent := 0
	if !x.IsZero() {
		exponent = x.WholeDigits() - 1
	}
	dst = types.BigNumber(x.Unscaled(), x.Scale()+exponent).Round(p.fraction, types.Nearest).AppendText(dst)
	return fmt.Appendf(dst, "e%+03d", exponent)
}

func appendOverflow(dst []byte, before, after int) []byte {
	return append(append(append(dst, strings.Repeat("#", before)...), '.'), strings.Repeat("#", after)...)
}

// setFloat shows no more digits after the point than the kind holds.
func (p *printer) setFloat(x float64, kind types.Kind) {
	room := 15
	if x *= math.Pow10(p.shift); kind == types.Float4 {
		room, x = 6, float64(float32(x))
	}
	if math.IsInf(x, 0) || math.IsNaN(x) {
		p.buffer = types.AppendFloat(p.buffer[:0], x, kind)
		p.decimals = max(min(p.fraction, room-len(bytes.TrimPrefix(p.buffer, []byte("-")))), 0)
	} else {
		p.buffer = strconv.AppendFloat(p.buffer[:0], math.Abs(x), 'f', 0, 64)
		p.decimals = max(min(p.fraction, room-len(p.buffer)), 0)
		p.buffer = strconv.AppendFloat(p.buffer[:0], x, 'f', p.decimals, 64)
	}
	p.setNumber(p.buffer)
}

// setNumber aligns a number's text with the picture.
func (p *printer) setNumber(text []byte) {
	p.buffer = text
	p.number, p.negative = bytes.CutPrefix(text, []byte("-"))
	whole := p.whole + p.shift
	digits, _, _ := bytes.Cut(p.number, []byte("."))
	if p.blanks = whole - len(digits); p.blanks < 0 {
		p.number, p.blanks = appendOverflow(text[:0], whole, p.decimals), 0
	}
	if p.fill && p.hasPoint && bytes.IndexByte(p.number, '.') >= 0 {
		p.lastKept = max(len(bytes.TrimRight(p.number, "0"))-1, min(len(p.number)-1, p.zerosEnd-p.blanks))
	}
	p.isSigned = p.minus || !p.plus && !p.negative && p.fill && !p.hasAnchoredSign()
	p.signFollows = p.beforeSign == whole
	p.places = whole + p.decimals + vector.Count(p.hasPoint) - vector.Count(p.isSigned && p.blanks == 0)
}

// pick returns the text for the number's sign. In fill mode a blank is nothing.
func (p *printer) pick(ifNegative, otherwise string) string {
	if p.negative {
		otherwise = ifNegative
	}
	if otherwise == " " && p.fill {
		return ""
	}
	return otherwise
}

// bracket is pick for PR, whose blanks stay even in fill mode if another sign is asked for.
func (p *printer) bracket(mark string) string {
	if !p.negative && (p.minus || p.plus) {
		return " "
	}
	return p.pick(mark, " ")
}

func (p *printer) layOut(dst []byte) (_ []byte, err error) {
	for _, next := range p.items {
		switch next.keyword {
		case "9", "0", ".", "D":
			if !p.roman {
				dst = p.appendPlace(dst, next.keyword == "0")
			}
		case "TH":
			if dst, err = p.appendOrdinal(dst, next.text == "TH"); err != nil {
				return nil, err
			}
		default:
			dst = p.appendSymbol(dst, next)
		}
	}
	// A place that the number does not reach ends the text.
	text, _, _ := bytes.Cut(dst, []byte{0})
	return text, nil
}

// isLoneZero reports whether the next character is the zero of a number such as 0.5, which shows only if asked for.
func (p *printer) isLoneZero() bool {
	return p.firstZero < 0 && p.next == 0 && p.number[0] == '0' && p.decimals > 0
}

func (p *printer) endsInPoint() bool { return p.lastKept >= 0 && p.number[p.lastKept] == '.' }

func (p *printer) appendPlace(dst []byte, isZero bool) []byte {
	if !p.isSigned && (p.place >= p.blanks || p.place == p.firstZero) && (!p.isLoneZero() || p.endsInPoint()) {
		switch p.isSigned = true; {
		case p.hasAnchoredSign() && p.signFollows:
			p.isSigned = false
		case p.hasAnchoredSign():
			dst = append(dst, p.pick("-", "+")...)
		case p.brackets:
			dst = append(dst, p.bracket("<")...)
		default:
			dst = append(dst, p.pick("-", " ")...)
		}
	}
	dst = p.appendDigit(dst, isZero)
	if p.place++; p.place != p.places || p.lastKept == p.next {
		return dst
	}
	if p.isSigned && p.brackets {
		return append(dst, p.bracket(">")...)
	}
	if p.hasAnchoredSign() && p.signFollows {
		return append(dst, p.pick("-", "+")...)
	}
	return dst
}

func (p *printer) appendDigit(dst []byte, isZero bool) []byte {
	if p.place < p.blanks {
		if p.inDigit = p.firstZero >= 0 && p.firstZero <= p.place; p.inDigit {
			return append(dst, '0')
		}
		return append(dst, p.pick(" ", " ")...)
	}
	c := byte(0)
	if p.next < len(p.number) {
		c = p.number[p.next]
	}
	switch p.inDigit = false; {
	case c == '.':
		dst = append(dst, c)
	case p.lastKept >= 0 && p.next > p.lastKept && !isZero:
	case !p.isLoneZero():
		dst, p.inDigit = append(dst, c), true
	case p.endsInPoint():
		dst = append(dst, '0')
	default:
		dst = append(dst, p.pick(" ", " ")...)
	}
	p.next = min(p.next+1, len(p.number))
	return dst
}

func (p *printer) appendSymbol(dst []byte, next item) []byte {
	text := ""
	switch next.keyword {
	case "":
		text = next.text
	case ",", "G":
		if text = ","; !p.inDigit {
			text = p.pick(" ", " ")
		}
	case "L":
		text = " "
	case "MI":
		text = p.pick("-", " ")
	case "PL":
		text = p.pick(" ", "+")
	case "SG":
		text = p.pick("-", "+")
	case "RN":
		if text = string(p.number); next.text == "rn" {
			text = strings.ToLower(text)
		}
		if !p.fill {
			dst = append(dst, strings.Repeat(" ", romanWidth-len(text))...)
		}
	}
	return append(dst, text...)
}

func (p *printer) appendOrdinal(dst []byte, upper bool) ([]byte, error) {
	if p.roman || p.number[0] == '#' || p.negative || p.hasPoint {
		return dst, nil
	}
	last, err := strconv.ParseUint(types.Borrow(p.number[max(len(p.number)-2, 0):]), 10, 64)
	if err != nil {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "\"%s\" is not a number", p.number)
	}
	return AppendOrdinalSuffix(dst, last, upper), nil
}

// AppendOrdinalSuffix appends st, nd, rd or th, as English has it for n.
func AppendOrdinalSuffix(dst []byte, n uint64, upper bool) []byte {
	suffixes := "thstndrd"
	if upper {
		suffixes = "THSTNDRD"
	}
	if n%10 > 3 || n/10%10 == 1 {
		n = 0
	}
	return append(dst, suffixes[n%10*2:][:2]...)
}

const romanWidth = 15

func (p *printer) setRoman(x float64) {
	const letters = "IVXLCDM"
	p.buffer = p.buffer[:0]
	if x >= 1 && x < 4000 {
		for power := 3; power >= 0; power-- {
			// Each digit is spelled with the letters for one, five and ten of its place.
			for _, letter := range [...]string{"", "0", "00", "000", "01", "1", "10", "100", "1000",
				"02"}[int64(x)/types.NarrowPow10(power)%10] {
				p.buffer = append(p.buffer, letters[2*power+int(letter-'0')])
			}
		}
	} else {
		p.buffer = append(p.buffer, strings.Repeat("#", romanWidth)...)
	}
	p.number = p.buffer
}
