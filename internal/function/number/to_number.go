package number

import (
	"strconv"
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
		switch next.keyword {
		case "9", "0", ".", "D":
			r.readDigit()
		case ",", "G":
			r.rest = strings.TrimPrefix(r.rest, ",")
		case "MI", "PL", "SG":
			if !r.readSign() {
				r.skip(" ")
			}
		case "", "L", "TH":
			r.skip(next.text)
		}
	}
	if _, err := types.ParseNumber(types.Borrow(r.number)); err != nil {
		return types.Number{}, err
	}
	r.number = strconv.AppendInt(append(r.number, "e-"...), int64(r.shift), 10)
	return types.ParseNumber(types.Borrow(r.number))
}

// skip passes as many characters as a literal has, but no part of a number.
func (r *numberReader) skip(literal string) {
	for range literal {
		if c, size := utf8.DecodeRuneInString(r.rest); !strings.ContainsRune("0123456789.,+-", c) {
			r.rest = r.rest[size:]
		}
	}
}

func (r *numberReader) readSign() bool {
	switch {
	case r.rest == "":
		return false
	case r.rest[0] == '-' || r.rest[0] == '<' && r.brackets:
		r.number[0] = '-'
	case r.rest[0] != '+':
		return false
	}
	r.rest = r.rest[1:]
	return true
}

// readDigit takes one character, and a sign on either side of it.
func (r *numberReader) readDigit() {
	if r.rest = strings.TrimPrefix(r.rest, " "); len(r.number) == 1 {
		r.readSign()
	}
	if r.rest == "" {
		return
	}
	c := r.rest[0]
	r.rest = r.rest[1:]
	switch {
	case c-'0' <= 9 && r.places < r.fraction:
		r.number, r.places = append(r.number, c), r.places+vector.Count(r.places >= 0)
	case c == '.' && r.hasPoint && r.places < 0:
		r.number, r.places = append(r.number, c), 0
	case c == '-' && r.number[0] == ' ':
		r.number[0] = c
	}
	if r.anchoredSign && len(r.number) > 1 {
		r.readSign()
	}
}
