package bind_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/logical"
)

func nested(depth int, before, core, after string) string {
	return strings.Repeat(before, depth) + core + strings.Repeat(after, depth)
}

func TestOversizedStatementsAreRefused(t *testing.T) {
	views := "CREATE VIEW v0 AS SELECT 1;"
	for i := range 40 {
		views += fmt.Sprintf("CREATE VIEW v%d AS SELECT 1 FROM v%d a, v%[2]d b;", i+1, i)
	}
	binder := newBinder(t, schema+views)
	for name, test := range map[string]struct {
		text string
		want sqlerr.Code
	}{
		"columns":       {"SELECT 1" + strings.Repeat(", *", 400) + " FROM t", sqlerr.TooManyColumns},
		"chain":         {"SELECT 1" + strings.Repeat(" + 1", 5000), sqlerr.StatementTooComplex},
		"doubling":      {"SELECT " + nested(60, "nullif(", "a", ", 0)") + " FROM t", sqlerr.StatementTooComplex},
		"subqueries":    {"SELECT " + nested(40, "nullif((SELECT ", "1", "), 0)"), sqlerr.StatementTooComplex},
		"doubling view": {"SELECT * FROM v40", sqlerr.StatementTooComplex},
	} {
		if _, err := bindText(binder, test.text); err == nil || sqlerr.From(err).Code != test.want {
			t.Errorf("%s: got %v, want %s", name, err, test.want)
		}
	}
}

func TestLongLists(t *testing.T) {
	const rows = 100_000
	binder := newBinder(t, schema)
	plan, err := bindText(binder, "INSERT INTO w VALUES (1, 'a', 1.5)"+strings.Repeat(", (DEFAULT, 'b', 2)", rows-1))
	if err != nil {
		t.Fatal(err)
	}
	if got := len(plan.Root.(*logical.Values).Rows); got != rows {
		t.Errorf("got %d rows, want %d", got, rows)
	}
	plan, err = bindText(binder, "SELECT n IN (0.5"+strings.Repeat(", 1", rows-1)+") FROM t")
	if err != nil {
		t.Fatal(err)
	}
	if got := logical.Describe(plan.Root); !strings.Contains(got, fmt.Sprint("and ", rows-10, " more")) {
		t.Errorf("got %s, want one IN", got)
	}
}

func TestParametersBecomeConstants(t *testing.T) {
	binder := newBinder(t, schema)
	binder.ParamTypes = []types.Type{types.Of(types.Int8), types.Of(types.Unknown)}
	binder.ParamValues = []types.Value{{Int: 3}, {Bytes: "2020-01-02"}}
	plan, err := bindText(binder, "SELECT a FROM t WHERE d = $2 LIMIT $1")
	if err != nil {
		t.Fatal(err)
	}
	if got := logical.Format(plan.Root); !strings.HasPrefix(got, "Limit 3\n") ||
		!strings.Contains(got, "d = '2020-01-02'") {
		t.Errorf("got:\n%s", got)
	}
	if _, err := bindText(binder, "SELECT $3"); err == nil || sqlerr.From(err).Code != sqlerr.UndefinedParameter {
		t.Errorf("got %v for a parameter without a value", err)
	}
}
