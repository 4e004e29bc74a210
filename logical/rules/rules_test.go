package rules_test

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/logical/rules"
	"github.com/stagecut/stagecut/sql/bind"
	"github.com/stagecut/stagecut/sql/parse"
)

var update = flag.Bool("update", false, "rewrite the plans in testdata")

// optimize returns a query's plan, having checked that it is valid with and without the optional rules.
func optimize(t *testing.T, text string) logical.Node {
	t.Helper()
	env := &function.Env{Locale: types.Locale{Zone: time.UTC}}
	query, err := parse.ParseQuery(text)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	bound, err := bind.Binder{Catalog: shop(), Env: env}.Query(query)
	if err != nil {
		t.Fatalf("%.200s: %v", text, err)
	}
	var optimized logical.Query
	for _, requiredOnly := range []bool{true, false} {
		optimized, err = rules.Optimize(bound.Query, rules.Options{Env: env, RequiredOnly: requiredOnly})
		if err == nil {
			err = validate(optimized)
		}
		if err != nil {
			t.Fatalf("%.200s (required rules only: %v): %v", text, requiredOnly, err)
		}
	}
	return optimized.Root
}

// validate checks what the physical planner relies on.
func validate(query logical.Query) (err error) {
	check := func(n logical.Node, read []expr.Expr, inputs ...logical.Node) {
		available := logical.ColumnSet{}
		for _, input := range inputs {
			for _, column := range input.Columns() {
				if available[column] {
					err = fmt.Errorf("%s gets %s twice", logical.Describe(n), column)
				}
				available[column] = true
			}
		}
		for _, e := range read {
			subquery := expr.Any(e, func(e expr.Expr) bool { _, ok := e.(*logical.Subquery); return ok })
			if subquery || !available.Covers(e) {
				err = fmt.Errorf("%s cannot compute %s", logical.Describe(n), e)
			}
		}
	}
	visit := func(n logical.Node) {
		switch n := n.(type) {
		case *logical.Scan:
			check(n, n.Filters, n)
		case *logical.CTERead:
			check(n, expr.Refs(n.From), n.CTE.Plan)
		default:
			check(n, logical.Expressions(n), logical.Inputs(n)...)
		}
		if join, ok := n.(*logical.Join); ok && join.Lateral {
			err = fmt.Errorf("%s is left", logical.Describe(n))
		}
	}
	check(query.Root, expr.Refs(query.Output), query.Root)
	logical.Walk(query.Root, visit)
	for _, cte := range logical.CTEs(query.Root) {
		logical.Walk(cte.Plan, visit)
	}
	return err
}

// TestPlans reads files of cases that blank lines separate: a query, "----" and its plan.
func TestPlans(t *testing.T) {
	paths, err := filepath.Glob("testdata/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			content, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			var cases []string
			for c := range strings.SplitSeq(strings.TrimSpace(string(content)), "\n\n") {
				query, want, _ := strings.Cut(c, "\n----\n")
				got := logical.Format(optimize(t, query))
				if cases = append(cases, query+"\n----\n"+got); !*update && got != want+"\n" {
					t.Errorf("%s\ngot:\n%swant:\n%s", query, got, want)
				}
			}
			if *update {
				if err := os.WriteFile(path, []byte(strings.Join(cases, "\n")), 0o644); err != nil {
					t.Fatal(err)
				}
			}
		})
	}
}

func repeat(n int, separator, format string) string {
	parts := make([]string, n)
	for i := range parts {
		parts[i] = strings.NewReplacer("#", fmt.Sprint(i+1), "@", fmt.Sprint(i)).Replace(format)
	}
	return strings.Join(parts, separator)
}

// TestLargeQueries would not end if a rule were exponential, nor pass if a plan grew out of proportion.
func TestLargeQueries(t *testing.T) {
	for name, c := range map[string]struct {
		query     string
		mostNodes int
	}{
		"list":    {"SELECT a FROM r JOIN s ON a = c WHERE a IN (" + repeat(50_000, ",", "#") + ")", 4},
		"values":  {"SELECT x FROM (VALUES " + repeat(20_000, ",", "(#, 1)") + ") v(x, y) JOIN r ON a = x", 4},
		"or":      {"SELECT a FROM r, s WHERE " + repeat(500, " OR ", "a = # AND c = #"), 6},
		"columns": {"SELECT * FROM (SELECT " + repeat(1000, ",", "sum(a + #) AS x#") + " FROM r) w, s WHERE x1 = c", 5},
		"union": {
			"SELECT * FROM (" + repeat(500, " UNION ALL ", "SELECT a + # AS x FROM r") + ") u WHERE x > 5", 1002,
		},
		"chain": {
			"SELECT r0.a FROM r r0, " + repeat(100, ",", "r r#") + " WHERE " + repeat(100, " AND ", "r@.a = r#.b"), 202,
		},
		"clique": {
			"SELECT r0.a FROM r r0, " + repeat(40, ",", "r r#") + " WHERE " + repeat(40, " AND ", "r@.a = r#.a"), 82,
		},
		"scalars": {"SELECT " + repeat(200, ",", "(SELECT max(c) FROM s WHERE d = a + #)") + " FROM r", 1000},
		"doubling": {"WITH w0 AS (SELECT a FROM r), " + repeat(60, ",", "w# AS (SELECT a + a AS a FROM w@)") +
			" SELECT a FROM w60 WHERE a > 0", 70},
		"shared": {"WITH w0 AS (SELECT a FROM r), " +
			repeat(60, ",", "w# AS (SELECT x.a FROM w@ x JOIN w@ y USING (a))") +
			" SELECT a FROM w60 WHERE a > 0", 1000},
		"nested": {"SELECT a FROM r r0 WHERE " +
			repeat(20, " ", "a > (SELECT count(*) FROM r r# WHERE r#.b < r@.b AND") +
			" r0.a = 1" + strings.Repeat(")", 20), 1000},
	} {
		t.Run(name, func(t *testing.T) {
			if nodes := strings.Count(logical.Format(optimize(t, c.query)), "\n"); nodes > c.mostNodes {
				t.Errorf("the plan has %d nodes, want at most %d", nodes, c.mostNodes)
			}
		})
	}
}
