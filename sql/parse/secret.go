package parse

import (
	"regexp"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/lex"
)

// afterPassword returns where the word PASSWORD first ends in a text, even within quotes, or 0.
func afterPassword(text string) int {
	const word = "password"
	for i := 0; i+len(word) <= len(text); i++ {
		if text[i]|' ' == 'p' && strings.EqualFold(text[i:i+len(word)], word) {
			return i + len(word)
		}
	}
	return 0
}

// A URL can hold a password, and its query a signature or a token.
var (
	userInfo    = regexp.MustCompile(`(://)[^/@'\s]+@`)
	signedQuery = regexp.MustCompile(`(?i)('https?://[^?'\s]*\?)[^'\s]+`)
)

// Redact returns a text as logs and views may show it. In a statement about a role, all that follows the word
// PASSWORD is left out, since quotes that are missing or doubled could hide where the password ends.
func Redact(text string) string {
	if strings.Contains(text, "://") {
		text = signedQuery.ReplaceAllString(userInfo.ReplaceAllString(text, "$1********@"), "$1********")
	}
	const hidden = " '********'"
	if afterPassword(text) == 0 {
		return text
	}
	lexer, isAboutRole := lex.Lexer{Source: text}, false
	for before, t := (lex.Token{}), lexer.Next(); t.Kind != lex.End; before, t = t, lexer.Next() {
		switch {
		case t.Kind == lex.Invalid: // Nothing tells what the rest would have meant.
			if end := afterPassword(text[before.End:]); end > 0 {
				return text[:before.End+end] + hidden
			}
			return text
		case t.Is(";"):
			isAboutRole = false
		case (before.Is("create") || before.Is("alter")) && (t.Is("role") || t.Is("user") || t.Is("group")):
			isAboutRole = true
		case t.Is("password"):
			if ahead := lexer; isAboutRole || ahead.Next().Kind == lex.String {
				return text[:t.End] + hidden
			}
		}
	}
	return text
}

// withoutSecret keeps the error of a malformed token from quoting a password.
func withoutSecret(err *sqlerr.Error, text string) *sqlerr.Error {
	if Redact(text) == text {
		return err
	}
	quiet := *err
	quiet.Message, _, _ = strings.Cut(err.Message, " at or near")
	return &quiet
}
