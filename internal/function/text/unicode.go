package text

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func unicodeFunctions() []function.Def {
	return []function.Def{
		{Name: "unistr", Doc: "Reads escapes such as `\\00e9`, `\\+01f600`, `\\u00e9` and `\\U0001f600`.",
			Example: `unistr('caf\00e9')`, Gives: "café",
			Forms: function.Each(function.Build1(unescape), "text -> text")},
		{Name: "normalize", Doc: "Converts to the Unicode form NFC, or to NFD, NFKC or NFKD.",
			Example: "length(normalize('é', NFD))", Gives: "2",
			Forms: function.Each(function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
				form, err := normalForm(args, row)
				return form.AppendString(dst, args[0].Text(row)), err
			}), "text -> text", "text, text -> text")},
		{Name: "is_normalized", Doc: "Tests for such a form.",
			Example: "is_normalized('é', 'NFD')", Gives: "f",
			Forms: function.Each(function.TryRows(func(args []*vector.Vector, row int) (bool, error) {
				form, err := normalForm(args, row)
				return form.IsNormalString(args[0].Text(row)), err
			}), "text -> bool", "text, text -> bool")},
	}
}

var normalForms = map[string]norm.Form{"NFC": norm.NFC, "NFD": norm.NFD, "NFKC": norm.NFKC, "NFKD": norm.NFKD}

func normalForm(args []*vector.Vector, row int) (norm.Form, error) {
	name := textOr(args, 1, row, "NFC")
	form, found := normalForms[strings.ToUpper(name)]
	if !found {
		return form, sqlerr.New(sqlerr.InvalidParameterValue, "invalid normalization form: %s", name)
	}
	return form, nil
}

var errSurrogate = sqlerr.New(sqlerr.SyntaxError, "invalid Unicode surrogate pair")

func unescape(dst []byte, s string) ([]byte, error) {
	for {
		before, after, found := strings.Cut(s, `\`)
		if dst = append(dst, before...); !found {
			return dst, nil
		}
		char, rest, err := cutEscape(after)
		if err == nil && utf16.IsSurrogate(char) {
			var low rune
			if after, found = strings.CutPrefix(rest, `\`); found {
				low, rest, err = cutEscape(after)
			}
			if char = utf16.DecodeRune(char, low); err == nil && char == utf8.RuneError {
				err = errSurrogate
			}
		}
		if err != nil {
			return nil, err
		}
		dst, s = utf8.AppendRune(dst, char), rest
	}
}

// cutEscape reads what follows a backslash.
func cutEscape(s string) (char rune, rest string, _ error) {
	if strings.HasPrefix(s, `\`) {
		return '\\', s[1:], nil
	}
	digits := 4
	if i := strings.Index("u+U", left(s, 1)); i >= 0 && s != "" {
		digits, s = 4+2*i, s[1:]
	}
	code, err := strconv.ParseUint(s[:min(digits, len(s))], 16, 32)
	switch {
	case err != nil || len(s) < digits:
		return 0, "", sqlerr.New(sqlerr.SyntaxError, "invalid Unicode escape").
			WithHint(`Unicode escapes must be \XXXX, \+XXXXXX, \uXXXX, or \UXXXXXXXX.`)
	case code == 0 || code > unicode.MaxRune:
		return 0, "", sqlerr.New(sqlerr.InvalidParameterValue, "invalid Unicode code point: %04X", code)
	}
	return rune(code), s[digits:], nil
}
