package number

import (
	"bytes"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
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

	negative, overflow bool
	// digits are the number's, without a point. The places of the picture before first have none,
	// and those from end on are dropped.
	digits     []byte
	first, end int
}

func (p *printer) print(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	if err := p.compile(args[1].Text(row)); err != nil {
		return nil, err
	}
	v := args[0]
	var x float64
	if v.Type.IsFloat() {
		x = v.Floats()[row]
	} else {
		x = v.Number(row).Float()
	}
	switch {
	case p.roman:
		if !v.Type.IsFloat() {
			x = math.Round(x)
		}
		return p.appendRoman(dst, x), nil
	case p.scientific:
		if x >= 0 {
			dst = append(dst, ' ')
		}
		return strconv.AppendFloat(dst, x, 'e', p.fraction, 64), nil
	case v.Type.IsFloat() || !v.Number(row).IsFinite():
		p.setFloat(x*math.Pow10(p.shift), v.Type.Kind)
	default:
		p.setExact(v.Number(row))
	}
	return p.layOut(dst), nil
}

func (p *printer) setExact(x types.Number) {
	x = x.Round(p.fraction+p.shift, types.Nearest)
	p.negative = x.Sign() < 0
	p.buffer = slices.DeleteFunc(x.Abs().AppendText(p.buffer[:0]), func(c byte) bool { return c == '.' })
	p.place(p.fraction)
}

// setFloat shows no more digits after the point than the kind holds.
func (p *printer) setFloat(x float64, kind types.Kind) {
	room := 15
	if kind == types.Float4 {
		room = 6
	}
	p.buffer = strconv.AppendFloat(p.buffer[:0], math.Abs(x), 'f', 0, 64)
	places := max(min(p.fraction, room-len(p.buffer)), 0)
	p.buffer = strconv.AppendFloat(p.buffer[:0], math.Abs(x), 'f', places, 64)
	if point := bytes.IndexByte(p.buffer, '.'); point >= 0 {
		p.buffer = append(p.buffer[:point], p.buffer[point+1:]...)
	}
	p.negative = x < 0
	p.place(places)
	p.overflow = p.overflow || math.IsInf(x, 0) || math.IsNaN(x)
}

// place aligns the digits in the buffer, of which some are after the point, with the picture.
func (p *printer) place(places int) {
	significant := bytes.TrimLeft(p.buffer, "0")
	p.end = p.whole + places
	p.first = min(p.end-len(significant), p.whole)
	if p.overflow = p.first < 0 || p.whole == 0; p.overflow {
		p.first, p.end = 0, p.whole+p.fraction
		return
	}
	p.digits = p.digits[:0]
	for range p.end - len(significant) {
		p.digits = append(p.digits, '0')
	}
	p.digits = append(p.digits, significant...)
	for p.fill && p.end > p.whole+p.lastZero && p.digits[p.end-1] == '0' {
		p.end--
	}
	if p.end == p.whole && p.first == p.whole && p.whole > 0 {
		p.first--
	}
	if p.firstZero >= 0 {
		p.first = min(p.first, p.firstZero)
	}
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

// signs returns what stands just before the first digit and just after the last.
func (p *printer) signs() (before, after string) {
	switch {
	case p.brackets:
		return p.pick("<", " "), p.pick(">", " ")
	case p.placedSign:
		return "", ""
	case !p.anchoredSign:
		return p.pick("-", " "), ""
	case p.signFollowing:
		return "", p.pick("-", "+")
	}
	return p.pick("-", "+"), ""
}

func (p *printer) layOut(dst []byte) []byte {
	before, after := p.signs()
	at := 0
	for _, next := range p.items {
		switch next.keyword {
		case "9", "0", ".", "D":
			if at >= p.first {
				dst, before = append(dst, before...), ""
			}
			if next.keyword == "." || next.keyword == "D" {
				dst = p.appendPoint(dst)
			} else {
				dst = p.appendDigit(dst, at)
				at++
			}
			if at >= p.end && (at > p.whole || !p.hasPoint || next.keyword == "." || next.keyword == "D") {
				dst, after = append(dst, after...), ""
			}
		default:
			dst = p.appendSymbol(dst, next, at)
		}
	}
	return dst
}

// appendPoint leaves the point out if no digit can follow it.
func (p *printer) appendPoint(dst []byte) []byte {
	if !p.overflow && len(p.digits) == p.whole {
		return dst
	}
	return append(dst, '.')
}

func (p *printer) appendDigit(dst []byte, at int) []byte {
	switch {
	case p.overflow:
		return append(dst, '#')
	case at < p.first:
		return append(dst, p.pick(" ", " ")...)
	case at < p.end:
		return append(dst, p.digits[at])
	}
	return dst
}

func (p *printer) appendSymbol(dst []byte, next item, at int) []byte {
	text := ""
	switch next.keyword {
	case "":
		text = next.text
	case ",", "G":
		if text = ","; at <= p.first {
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
	case "TH":
		if !p.negative && !p.overflow && !p.hasPoint {
			last, _ := strconv.ParseUint(types.Borrow(p.digits[max(len(p.digits)-2, 0):]), 10, 64)
			return AppendOrdinalSuffix(dst, last, next.text == "TH")
		}
	}
	return append(dst, text...)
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

func (p *printer) appendRoman(dst []byte, x float64) []byte {
	const width, letters = 15, "IVXLCDM"
	p.buffer = p.buffer[:0]
	if x = math.RoundToEven(x); x >= 1 && x < 4000 {
		for power := 3; power >= 0; power-- {
			// Each digit is spelled with the letters for one, five and ten of its place.
			for _, letter := range [...]string{"", "0", "00", "000", "01", "1", "10", "100", "1000",
				"02"}[int64(x)/types.NarrowPow10(power)%10] {
				p.buffer = append(p.buffer, letters[2*power+int(letter-'0')])
			}
		}
	} else {
		p.buffer = append(p.buffer, strings.Repeat("#", width)...)
	}
	for i := len(p.buffer); i < width && !p.fill; i++ {
		dst = append(dst, ' ')
	}
	if strings.Contains(p.source, "rn") {
		return append(dst, bytes.ToLower(p.buffer)...)
	}
	return append(dst, p.buffer...)
}
