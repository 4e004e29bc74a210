package parse_test

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/parse"
)

var update = flag.Bool("update", false, "rewrite the expected results in testdata")

// inputs returns a golden file's text and the lines in it that are not results.
func inputs(t testing.TB, name string) (golden string, lines []string) {
	t.Helper()
	content, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(content)) {
		if !strings.HasPrefix(line, "\t") {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	return string(content), lines
}

func checkGolden[T any](t *testing.T, name string, parse func(string) (T, error)) {
	t.Helper()
	golden, lines := inputs(t, name)
	var out strings.Builder
	for _, line := range lines {
		record := line + "\n\t"
		if tree, err := parse(line); err != nil {
			fault := sqlerr.From(err)
			record += fmt.Sprintf("%s at %d: %s\n", fault.Code, fault.Position, fault.Message)
		} else {
			record += show(tree) + "\n"
		}
		out.WriteString(record)
		if !*update && !strings.Contains(golden, record) {
			t.Errorf("%s differs; got:\n%s", name, record)
		}
	}
	if *update {
		if err := os.WriteFile("testdata/"+name, []byte(out.String()), 0o644); err != nil {
			t.Fatal(err)
		}
	}
}

func TestExpressions(t *testing.T) { t.Parallel(); checkGolden(t, "expressions.txt", parse.ParseExpr) }
func TestStatements(t *testing.T)  { t.Parallel(); checkGolden(t, "statements.txt", parse.Parse) }
func TestErrors(t *testing.T)      { t.Parallel(); checkGolden(t, "errors.txt", parse.Parse) }

// Damaged statements must parse or fail in the user's own words, and never panic.
func TestDamagedText(t *testing.T) {
	_, texts := inputs(t, "statements.txt")
	_, expressions := inputs(t, "expressions.txt")
	for _, e := range expressions {
		texts = append(texts, "SELECT "+e)
	}
	random := rand.New(rand.NewPCG(1, 2))
	spaced := strings.NewReplacer("(", " ( ", ")", " ) ", ",", " , ")
	pick := func() []string { return strings.Fields(spaced.Replace(texts[random.IntN(len(texts))])) }
	for range 30_000 {
		words, donor := pick(), pick()
		at, from := random.IntN(len(words)), random.IntN(len(donor))
		words = slices.Replace(words, at, min(at+random.IntN(3), len(words)),
			donor[from:min(from+random.IntN(4), len(donor))]...)
		text := strings.Join(words, " ")
		if _, err := parse.Parse(text); err != nil {
			fault := sqlerr.From(err)
			if fault.Position < 1 || fault.Position > len(text)+1 || strings.Contains(fault.Message, "`#") {
				t.Fatalf("%s: %+v", text, *fault)
			}
		}
	}
}

func TestDepthLimits(t *testing.T) {
	for _, shape := range []struct{ before, middle, after string }{
		{"(", "1", ")"}, {"f(", "1", ")"}, {"(SELECT ", "1", ")"}, {"* FROM (SELECT ", "1", ") t"},
		{"CASE WHEN a THEN ", "1", " END"}, {"NOT ", "a", ""}, {"- ", "a", ""}, {"", "a", "+1"},
		{"", "a", "::int"}, {"", "a", "[1]"}, {"", "1", " UNION SELECT 1"}, {"", "1 FROM t", " CROSS JOIN t"},
		{"", "a", " AND a"}, {"", "1 FROM t", ",t"},
	} {
		text := func(n int) string {
			return "SELECT " + strings.Repeat(shape.before, n) + shape.middle + strings.Repeat(shape.after, n)
		}
		if _, err := parse.Parse(text(900)); err != nil {
			t.Errorf("%v, 900 deep: %v", shape, err)
		}
		if _, err := parse.Parse(text(260_000)); err == nil || sqlerr.From(err).Code != sqlerr.StatementTooComplex {
			t.Errorf("%v, too deep: %v", shape, err)
		}
	}
}

func TestLongLists(t *testing.T) {
	const n = 100_000
	in, err := parse.ParseExpr("a IN (1" + strings.Repeat(",1", n-1) + ")")
	if err != nil || len(in.(*ast.In).List) != n {
		t.Errorf("IN: %v", err)
	}
	or, err := parse.ParseExpr("a" + strings.Repeat(" OR a", n-1))
	if err != nil || len(or.(*ast.Logical).Operands) != n {
		t.Errorf("OR: %v", err)
	}
	values, err := parse.ParseQuery("VALUES (1,'a')" + strings.Repeat(",(1,'a')", n-1))
	if err != nil || len(values.Body.(*ast.Values).Rows) != n {
		t.Errorf("VALUES: %v", err)
	}
}

func TestLinesInStringsAndComments(t *testing.T) {
	e, err := parse.ParseExpr("'a' -- one\n 'b' || 5 --1\n")
	if err != nil || show(e) != "('ab' || 5)" || e.Offset() != 16 {
		t.Errorf("got %v, %v", e, err)
	}
}

func TestSplit(t *testing.T) {
	script := "-- a;\nSELECT ';', $$;$$ /* ; */;; SELECT 1x;\n\"a;\" ; SELECT 'open; end"
	var got []string
	for span := range parse.Split(script) {
		if !strings.HasPrefix(script[span.Offset:span.End], span.Text) {
			t.Errorf("misplaced: %+v", span)
		}
		got = append(got, span.Text)
	}
	if want := []string{"SELECT ';', $$;$$", "SELECT 1x", `"a;"`, "SELECT 'open; end"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSubstitute(t *testing.T) {
	got := parse.Substitute(`:n, :'v', :"v", :N, :other, x::n, ':n' /* :n */`, map[string]string{"n": "1", "v": `a'"\`})
	if want := `1, 'a''"\', "a'""\", :N, :other, x::n, ':n' /* :n */`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestQuoteIdent(t *testing.T) {
	for name, want := range map[string]string{
		"a_1": "a_1", "year": "year", "select": `"select"`, "time": `"time"`, "aBc": `"aBc"`,
		"1a": `"1a"`, `a"b`: `"a""b"`,
	} {
		if got := parse.QuoteIdent(name); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
