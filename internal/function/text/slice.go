package text

import (
	"math"
	"strings"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// unit is what positions count: the characters of text or the bytes of bytea.
type unit bool

const (
	inChars unit = true
	inBytes unit = false
)

func (u unit) length(s string) int64 {
	if u == inChars {
		return countChars(s)
	}
	return int64(len(s))
}

func (u unit) skip(s string, n int64) int {
	if u == inChars {
		return skipChars(s, n)
	}
	return int(min(max(n, 0), int64(len(s))))
}

var errNegativeLength = sqlerr.New(sqlerr.SubstringError, "negative substring length not allowed")

func (u unit) suffix(s string, from int64) string { return s[u.skip(s, from-1):] }

func (u unit) substring(s string, from, count int64) (string, error) {
	if count < 0 {
		return "", errNegativeLength
	}
	s = u.suffix(s, from)
	return s[:u.skip(s, count+min(from-1, 0))], nil
}

// substringKernel is Try3(u.substring) without the calls and copies.
func (u unit) substringKernel(meter *function.Meter, out *vector.Vector, args []*vector.Vector) error {
	from, count := args[1].Ints(), args[2].Ints()
	for row := range from {
		meter.Row(row)
		s, err := u.substring(args[0].Text(row), from[row], count[row])
		if err != nil {
			return err
		}
		out.SetText(row, s)
	}
	return nil
}

func (u unit) position(s, part string) int64 {
	at := simd.Index(s, part)
	if at < 0 {
		return 0
	}
	return u.length(s[:at]) + 1
}

func (u unit) overlay(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	s, insert, from := args[0].Text(row), args[1].Text(row), args[2].Ints()[row]
	count := intOr(args, 3, row, u.length(insert))
	switch {
	case from < 1:
		return nil, errNegativeLength
	case from+count > math.MaxInt32:
		return nil, sqlerr.New(sqlerr.NumericValueOutOfRange, "integer out of range")
	}
	return join(dst, s[:u.skip(s, from-1)], insert, u.suffix(s, from+count))
}

// join appends parts, unless that would make too large a value.
func join(dst []byte, parts ...string) ([]byte, error) {
	for _, part := range parts {
		if err := function.CheckRoom(dst, int64(len(part))); err != nil {
			return nil, err
		}
		dst = append(dst, part...)
	}
	return dst, nil
}

// intOr returns an optional integer argument.
func intOr(args []*vector.Vector, i, row int, absent int64) int64 {
	if i < len(args) {
		return args[i].Ints()[row]
	}
	return absent
}

// textOr returns an optional string argument.
func textOr(args []*vector.Vector, i, row int, absent string) string {
	if i < len(args) {
		return args[i].Text(row)
	}
	return absent
}

func lastChars(s string, n int64) string {
	start := len(s)
	for ; n > 0 && start > 0; n-- {
		_, size := utf8.DecodeLastRuneInString(s[:start])
		start -= size
	}
	return s[start:]
}

func left(s string, n int64) string {
	if n < 0 {
		return s[:len(s)-len(lastChars(s, -n))]
	}
	return s[:skipChars(s, n)]
}

func right(s string, n int64) string {
	if n < 0 {
		return s[skipChars(s, -n):]
	}
	return lastChars(s, n)
}

func splitPart(s, delimiter string, n int64) (string, error) {
	if n == 0 {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "field position must not be zero")
	}
	if delimiter == "" {
		if n == 1 || n == -1 {
			return s, nil
		}
		return "", nil
	}
	if n < 0 {
		n += int64(strings.Count(s, delimiter)) + 2
	}
	for ; n > 1 && s != ""; n-- {
		_, s, _ = strings.Cut(s, delimiter)
	}
	if n != 1 {
		return "", nil
	}
	field, _, _ := strings.Cut(s, delimiter)
	return field, nil
}

// sides says which ends of a string are trimmed.
type sides struct{ left, right bool }

// trim takes each character or byte that is in a set off the ends.
func (e sides) trim(u unit, s, set string, meter *function.Meter) string {
	const shortSet = 64
	if u == inChars && len(set) <= shortSet {
		return e.trimChars(s, set)
	}
	for e.left && s != "" {
		size := u.skip(s, 1)
		if meter.Spend(len(set)); !strings.Contains(set, s[:size]) {
			break
		}
		s = s[size:]
	}
	for e.right && s != "" {
		last := s[len(s)-1:]
		if u == inChars {
			last = lastChars(s, 1)
		}
		if meter.Spend(len(set)); !strings.Contains(set, last) {
			break
		}
		s = s[:len(s)-len(last)]
	}
	return s
}

func (e sides) trimChars(s, set string) string {
	if e.left {
		s = strings.TrimLeft(s, set)
	}
	if e.right {
		s = strings.TrimRight(s, set)
	}
	return s
}

func (e sides) trimForms() []function.Form {
	bySet := func(u unit) function.Maker {
		return function.WithMeter(func(meter *function.Meter) function.Maker {
			return function.Map2(func(s, set string) string { return e.trim(u, s, set, meter) })
		})
	}
	return []function.Form{
		total("text -> text", function.Map1(func(s string) string { return e.trimChars(s, " ") })),
		total("text, text -> text", bySet(inChars)),
		total("bytea, bytea -> bytea", bySet(inBytes)),
	}
}
