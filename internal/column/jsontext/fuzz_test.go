package jsontext_test

import (
	"encoding/json"
	"testing"
	"unicode/utf8"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// FuzzJSON compares the scanner with the standard library's.
func FuzzJSON(f *testing.F) {
	for _, seed := range []string{
		`{"a": [1, -0.5e+3, true, null], "\u00e9\ud83d\ude00\n": {}}`, `"0123456789abcdef\"\\"`, ` [ ] `, `[1,]`, "01",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		err := jsontext.Check(text)
		if !utf8.ValidString(text) || err != nil && sqlerr.From(err).Code == sqlerr.StatementTooComplex {
			return
		}
		if isValid := json.Valid([]byte(text)); isValid != (err == nil) {
			t.Fatalf("got %v, but the library says valid: %t", err, isValid)
		}
		var want string
		if err != nil || text[0] != '"' || text[len(text)-1] != '"' || json.Unmarshal([]byte(text), &want) != nil {
			return
		}
		if got, err := jsontext.AppendUnquoted(nil, text[1:len(text)-1]); err == nil && string(got) != want {
			t.Errorf("the string is %q, want %q", got, want)
		}
	})
}
