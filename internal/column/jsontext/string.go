package jsontext

import (
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// AppendUnquoted appends the characters of a string, given what stands between its quotes. They must have
// been checked. It fails for what text cannot hold: U+0000, and half of a surrogate pair.
func AppendUnquoted(dst []byte, body string) ([]byte, error) {
	for {
		before, after, found := strings.Cut(body, `\`)
		if dst = append(dst, before...); !found {
			return dst, nil
		}
		if after[0] != 'u' {
			dst, body = append(dst, escaped[strings.IndexByte(escapes, after[0])]), after[1:]
			continue
		}
		code := hex4(after[1:])
		if body = after[5:]; code == 0 {
			return nil, sqlerr.New(sqlerr.UntranslatableCharacter, "unsupported Unicode escape sequence")
		}
		if utf16.IsSurrogate(code) {
			low := utf8.RuneError
			if strings.HasPrefix(body, `\u`) {
				low, body = hex4(body[2:]), body[6:]
			}
			if code = utf16.DecodeRune(code, low); code == utf8.RuneError {
				return nil, Fault(Invalid).WithDetail("A Unicode surrogate must be one of a pair.")
			}
		}
		dst = utf8.AppendRune(dst, code)
	}
}

// AppendQuoted appends s in quotes, escaped as PostgreSQL does it.
func AppendQuoted(dst []byte, s string) []byte {
	dst = append(dst, '"')
	plain := 0
	for i := range len(s) {
		c := s[i]
		if c >= ' ' && c != '"' && c != '\\' {
			continue
		}
		dst, plain = append(dst, s[plain:i]...), i+1
		if at := strings.IndexByte(escaped, c); at >= 0 {
			dst = append(dst, '\\', escapes[at])
		} else {
			dst = append(dst, '\\', 'u', '0', '0', '0'+c>>4, "0123456789abcdef"[c&15])
		}
	}
	return append(append(dst, s[plain:]...), '"')
}
