package main

import (
	"reflect"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/bench/answer"
)

func testDuckDB(t *testing.T) *duckDB {
	t.Helper()
	duck, err := openDuckDB(t.Context(), "", 2)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(duck.close)
	return duck
}

func TestCellsHavePostgresForms(t *testing.T) {
	got, err := testDuckDB(t).query(t.Context(), `SELECT 7 / 2, sum(1), -0.05, 0.5::double, true, '', NULL::text,
		date '2020-01-02', timestamp '2020-01-02 00:00:00'`)
	want := answer.Table{
		Kinds: []answer.Kind{answer.Exact, answer.Exact, answer.Exact, answer.Float, 8: answer.Text},
		Rows:  []answer.Row{{"3", "1", "-0.05", "0.5", "t", "", answer.Null, "2020-01-02", "2020-01-02 00:00:00"}},
	}
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func TestTiesOnKeysOutsideTheOutput(t *testing.T) {
	const from = "SELECT v FROM (VALUES (1, 'z'), (2, 'b'), (2, 'c'), (2, 'd'), (3, 'a')) t(k, v)"
	duck := testDuckDB(t)
	for _, c := range []struct {
		text, got string
		right     bool
	}{
		{from + " ORDER BY k LIMIT 2;\n", "z b", true},
		{from + " ORDER BY k LIMIT 2;\n", "z d", true},
		{from + " ORDER BY k LIMIT 2;\n", "z a", false},
		{from + " ORDER BY k DESC", "a c d b z", true},
		{from + " ORDER BY k DESC", "c a d b z", false},
		{from + " limit 1", "c", true},
		{"SELECT * FROM (" + from + " ORDER BY k LIMIT 4)", "d c b z", true},
		{"SELECT * FROM (" + from + " ORDER BY k LIMIT 4)", "a c b z", false},
	} {
		reference, err := duck.reference(t.Context(), c.text)
		if err != nil {
			t.Fatal(err)
		}
		got := answer.Table{Kinds: []answer.Kind{answer.Text}}
		for cell := range strings.FieldsSeq(c.got) {
			got.Rows = append(got.Rows, answer.Row{cell})
		}
		if err := reference.Check(got); (err == nil) != c.right {
			t.Errorf("%s\nwith rows %s: %v", c.text, c.got, err)
		}
	}
}
