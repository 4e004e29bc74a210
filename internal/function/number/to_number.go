package number

import (
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// completeToNumber gives the result as many places as a constant template has.
func completeToNumber(f *function.Scalar, args []function.Arg) error {
	f.Result = types.BareNumeric()
	if template := args[1].Constant; template != nil {
		var p picture
		if p.compile(template.Bytes) == nil && !p.hasShift {
			f.Result = types.Decimal(0, min(p.fraction, types.MaxPrecision))
		}
	}
	f.New = function.PerTask(func(*function.Env) function.Maker {
		var r numberReader
		return function.Try2(func(text, template string) (types.Number, error) {
			if template == "" {
				return types.Number{}, function.ErrNull
			}
			if err := r.compile(template); err != nil {
				return types.Number{}, err
			}
			return r.read(text)
		})
	})
	return nil
}

// numberReader is to_number for one task.
type numberReader struct {
	picture
	rest   string
	number []byte // a sign, and the digits and point so far
	places int    // the digits after the point, or -1 before it
}

func (r *numberReader) read(text string) (types.Number, error) {
	if r.roman || r.scientific {
		return types.Number{}, sqlerr.Unsupported(`"RN" or "EEEE" for input`)
	}
	r.rest, r.number, r.places = text, append(r.number[:0], ' '), -1
	for _, next := range r.items {
		if r.rest != "" {
			r.readItem(next)
		}
	}
	n, err := types.ParseNumber(types.Borrow(r.number))
	if whole := r.whole + r.shift; err == nil && !n.IsZero() && n.WholeDigits() > whole {
		err = types.OutOfRange(types.Decimal(max(whole+n.Scale(), 1), max(n.Scale(), 1-whole)))
	}
	if err != nil || !r.hasShift {
		return n, err
	}
	factor := types.NumberOf(types.Widen(1), min(r.shift, types.MaxScale))
	return n.Mul(factor.Round(types.DivisionScale, types.Nearest)), nil
}

func (r *numberReader) readItem(next item) {
	switch next.keyword {
	case "9", "0", ".", "D":
		r.readPlace(next.keyword == "9" || next.keyword == "0")
	case ",", "G":
		if !r.fill {
			r.rest = strings.TrimPrefix(r.rest, ",")
		}
	case "MI", "PL", "SG":
		if !r.readSign(signMarks[next.keyword]) {
			r.skipOther(1)
		}
	case "L":
		r.skipOther(1)
	case "TH":
		if !r.hasPoint {
			r.skipOther(len(next.text))
		}
	case "":
		for range next.text {
			_, size := utf8.DecodeRuneInString(r.rest)
			r.rest = r.rest[size:]
		}
	}
}

var signMarks = map[string]string{"MI": "-", "PL": "+", "SG": "-+"}

// skipOther passes so many characters, but no part of a number.
func (r *numberReader) skipOther(n int) {
	for range n {
		if c, size := utf8.DecodeRuneInString(r.rest); !strings.ContainsRune("0123456789.,+-", c) {
			r.rest = r.rest[size:]
		}
	}
}

// readSign takes one of some marks. All but a plus make the number negative.
func (r *numberReader) readSign(marks string) bool {
	if r.rest == "" || strings.IndexByte(marks, r.rest[0]) < 0 {
		return false
	}
	if r.number[0] = '-'; r.rest[0] == '+' {
		r.number[0] = '+'
	}
	r.rest = r.rest[1:]
	return true
}

func (r *numberReader) hasDigits() bool { return len(r.number) > 1+vector.Count(r.places >= 0) }

// readPlace takes one character, and a sign on either side of it.
func (r *numberReader) readPlace(isDigit bool) {
	if r.rest = strings.TrimPrefix(r.rest, " "); isDigit && r.number[0] == ' ' && !r.hasDigits() {
		if !r.readSign("-+") && r.brackets {
			r.readSign("<")
		}
	}
	if r.rest == "" {
		return
	}
	c, before := r.rest[0], len(r.number)
	switch {
	case c-'0' <= 9 && r.places < r.fraction:
		r.number, r.places = append(r.number, c), r.places+vector.Count(r.places >= 0)
	case c == '.' && r.hasPoint && r.places < 0:
		r.number, r.places = append(r.number, c), 0
	}
	wantsSign, isRead := r.number[0] == ' ' && r.hasDigits(), len(r.number) > before
	if wantsSign && !isRead && (r.minus || r.plus) && r.readSign("-+") {
		return
	}
	if r.rest = r.rest[1:]; wantsSign && isRead && r.hasAnchoredSign() {
		r.readSign("-+")
	}
}
