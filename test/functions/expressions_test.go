package functions_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
)

// Each line of a file is an expression, a tab, and PostgreSQL's answer in the time zone
// America/New_York: its text in brackets, NULL, or ERROR and a SQLSTATE.
func TestExpressionsGivePostgreSQLsAnswers(t *testing.T) {
	zone, err := types.LoadZone("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	paths, _ := filepath.Glob("testdata/expressions/*.txt")
	if len(paths) == 0 {
		t.Fatal("no files of cases")
	}
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(content)) {
			expression, want, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "\t")
			if got := evaluate(expression, &function.Env{Locale: types.Locale{Zone: zone}}); got != want {
				t.Errorf("%s: %s gives %s, want %s", path, expression, got, want)
			}
		}
	}
}

func evaluate(expression string, env *function.Env) string {
	var value types.Value
	tree, err := parse.ParseExpr(expression)
	if err == nil {
		value, _, err = bind.Binder{Env: env}.Value(tree, types.Of(types.Text))
	}
	switch {
	case err != nil:
		return "ERROR " + string(sqlerr.From(err).Code)
	case value.Null:
		return "NULL"
	}
	return "[" + value.Bytes + "]"
}
