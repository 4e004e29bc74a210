package parse_test

import (
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/parse"
)

// FuzzParse checks that any text parses, or fails in the user's own words at a place in it,
// and that a script cut by Split has the statements that it has when it is parsed whole.
func FuzzParse(f *testing.F) {
	for file, prefix := range map[string]string{"statements.txt": "", "errors.txt": "", "expressions.txt": "SELECT "} {
		_, lines := inputs(f, file)
		for _, line := range lines {
			f.Add(prefix + line)
		}
	}
	f.Fuzz(func(t *testing.T, text string) {
		if same := parse.Substitute(text, nil); same != text {
			t.Errorf("substituting nothing gave %q", same)
		}
		whole, err := parse.Parse(text)
		if err != nil {
			fault := sqlerr.From(err)
			showsMark := strings.Contains(fault.Message, "`#") && !strings.Contains(text, "`")
			if fault.Code == sqlerr.InternalError || fault.Position < 1 || fault.Position > len(text)+1 || showsMark {
				t.Errorf("%+v", *fault)
			}
		}
		spans := 0
		for span := range parse.Split(text) {
			if _, alone := parse.ParseOne(span.Text); alone != nil && err == nil {
				t.Errorf("%q fails by itself: %v", span.Text, alone)
			}
			spans++
		}
		if err == nil && spans != len(whole) {
			t.Errorf("%d statements were cut into %d", len(whole), spans)
		}
	})
}
