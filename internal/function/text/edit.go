package text

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/simd"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func repeat(dst []byte, s string, n int64) ([]byte, error) {
	size := max(n, 0) * int64(len(s))
	if err := function.CheckRoom(dst, size); err != nil || size == 0 {
		return dst, err
	}
	start := len(dst)
	dst = append(slices.Grow(dst, int(size)), s...)
	for done := len(s); done < int(size); done = len(dst) - start {
		dst = append(dst, dst[start:][:min(done, int(size)-done)]...)
	}
	return dst, nil
}

func (e sides) pad(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	s, width, fill := args[0].Text(row), args[1].Ints()[row], textOr(args, 2, row, " ")
	missing := width - countChars(s)
	if missing <= 0 || fill == "" {
		return append(dst, s[:skipChars(s, width)]...), nil
	}
	before, after := s, ""
	if e.left {
		before, after = "", s
	}
	dst, err := repeat(append(dst, before...), fill, missing/countChars(fill))
	if err != nil {
		return nil, err
	}
	return join(dst, left(fill, missing%countChars(fill)), after)
}

func (e sides) padForms() []function.Form {
	return function.Each(function.BuildRows(e.pad), "text, int4 -> text", "text, int4, text -> text")
}

func replace(dst []byte, s, from, to string) ([]byte, error) {
	if from == "" {
		return append(dst, s...), nil
	}
	// Matches are counted only if there is no room for the most that there could be.
	if longer := int64(len(to) - len(from)); longer > 0 && function.CheckRoom(dst, (longer+1)*int64(len(s))) != nil {
		if err := function.CheckRoom(dst, int64(len(s))+longer*int64(strings.Count(s, from))); err != nil {
			return nil, err
		}
	}
	for at := simd.Index(s, from); at >= 0; at = simd.Index(s, from) {
		dst, s = append(append(dst, s[:at]...), to...), s[at+len(from):]
	}
	return append(dst, s...), nil
}

func translating(meter *function.Meter) function.Maker {
	return function.Build3(func(dst []byte, s, from, to string) ([]byte, error) {
		for _, r := range s {
			meter.Spend(len(from))
			if at := strings.IndexRune(from, r); at < 0 {
				dst = utf8.AppendRune(dst, r)
			} else {
				dst = append(dst, left(to[skipChars(to, countChars(from[:at])):], 1)...)
			}
		}
		return dst, nil
	})
}

func reverse(dst []byte, s string) ([]byte, error) {
	for s != "" {
		last := lastChars(s, 1)
		dst, s = append(dst, last...), s[:len(s)-len(last)]
	}
	return dst, nil
}

func initcap(dst []byte, s string) ([]byte, error) {
	toCase := unicode.UpperCase
	for _, r := range s {
		dst = utf8.AppendRune(dst, unicode.To(toCase, r))
		if toCase = unicode.UpperCase; unicode.IsLetter(r) || unicode.IsDigit(r) {
			toCase = unicode.LowerCase
		}
	}
	return dst, nil
}

func codePoint(s string) int64 {
	for _, r := range s {
		return int64(r)
	}
	return 0
}

func chr(dst []byte, code int64) ([]byte, error) {
	switch {
	case code < 0:
		return nil, sqlerr.New(sqlerr.InvalidParameterValue, "character number must be positive")
	case code == 0:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "null character not permitted")
	case code > unicode.MaxRune:
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character too large for encoding: %d", code)
	case !utf8.ValidRune(rune(code)):
		return nil, sqlerr.New(sqlerr.ProgramLimitExceeded, "requested character not valid for encoding: %d", code)
	}
	return utf8.AppendRune(dst, rune(code)), nil
}
