package answer

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"testing"
)

func TestCells(t *testing.T) {
	for _, c := range []struct {
		kind  Kind
		a, b  string
		equal bool
	}{
		{Text, "1.0", "1", false},
		{Text, "a ", "a", false},
		{Text, "", Null, false},
		{Exact, "1.50", "1.5", true},
		{Exact, "0.00", "0", true},
		{Exact, "100", "1", false},
		{Exact, "100.0", "100", true},
		{Exact, "56586554400.73", "56586554400.74", false},
		{Exact, "0", Null, false},
		{Float, "0.3333333333333333", "3.333333333333333148e-01", true},
		{Float, "0.0000000033333333", "3.3333333333333334e-09", true},
		{Float, "1", "1.00000001", false},
		{Float, "0", "1e-12", false},
		{Float, "0", Null, false},
		{Float, "Infinity", "+Inf", true},
		{Float, "Infinity", "1e300", false},
		{Float, "NaN", "NaN", true},
		{Float, "NaN", "1", false},
	} {
		if got := c.kind.equal(c.a, c.b); got != c.equal {
			t.Errorf("kind %d: equal(%q, %q) = %v", c.kind, c.a, c.b, got)
		}
	}
}

func table(cells string) Table {
	t := Table{Kinds: []Kind{Text}}
	for cell := range strings.FieldsSeq(cells) {
		t.Rows = append(t.Rows, Row{cell})
	}
	return t
}

// reference models a query whose sort key is not in its output. Bars divide its runs of ties.
func reference(runs string, limit int) *Reference {
	breakTies := func(descending bool, limit int) ([]Row, error) {
		var rows []Row
		for run := range strings.SplitSeq(runs, "|") {
			tied := table(run).Rows
			slices.SortFunc(tied, slices.Compare)
			if descending {
				slices.Reverse(tied)
			}
			rows = append(rows, tied...)
		}
		return rows[:min(limit, len(rows))], nil
	}
	want := table(strings.ReplaceAll(runs, "|", " "))
	want.Rows = want.Rows[:cmp.Or(limit, len(want.Rows))]
	return NewReference(want, breakTies)
}

func TestOrderAndTies(t *testing.T) {
	for _, c := range []struct {
		name, runs string
		limit      int
		got, fault string
	}{
		{"same", "a|b|c", 0, "a b c", ""},
		{"ties in any order", "z|b c d|a", 0, "z d b c a", ""},
		{"no ORDER BY", "a b b c", 0, "b c a b", ""},
		{"out of order", "a|b|c", 0, "a c b", "row 2 differs"},
		{"across runs", "a b|c d", 0, "a c b d", "row 2 differs"},
		{"equal rows in different runs", "a|b|a", 0, "a a b", "row 2 differs"},
		{"names the missing row", "a b c", 0, "x a b", `want ("c")`},
		{"wrong multiplicity", "a a b", 0, "a b b", "row 3 differs"},
		{"another tie at the edge", "a|b c d|e", 2, "a d", ""},
		{"a long run at the edge", "a b c d e f g h i j k l m n o p q r s|t", 1, "k", ""},
		{"past the edge", "a|b c d|e", 2, "a e", "row 2 differs"},
		{"invented at the edge", "a|b c d|e", 2, "a x", "row 2 differs"},
		{"repeated at the edge", "a|b c d|e", 3, "a c c", "row 3 differs"},
		{"lost before the edge", "a|b c d|e", 3, "b c d", "row 1 differs"},
		{"too many", "a|b c d", 2, "a b c", "got 3 rows, want 2"},
		{"too few", "a|b", 0, "a", `row 2 should be ("b")`},
		{"none wanted", "", 0, "a", "got 1 rows, want 0"},
	} {
		t.Run(c.name, func(t *testing.T) {
			err := reference(c.runs, c.limit).Check(table(c.got))
			if (err == nil) != (c.fault == "") || err != nil && !strings.Contains(err.Error(), c.fault) {
				t.Errorf("Check = %v, want %q", err, c.fault)
			}
		})
	}
}

func TestKindsApplyAmongTies(t *testing.T) {
	rows := []Row{{"1.5", "0.1"}, {"1.5", "0.2"}}
	ref := NewReference(Table{[]Kind{Exact, Float}, rows}, func(descending bool, _ int) ([]Row, error) {
		if descending {
			return []Row{rows[1], rows[0]}, nil
		}
		return rows, nil
	})
	if err := ref.Check(Table{[]Kind{Text, Text}, []Row{{"1.50", "0.20000000000001"}, {"1.50", "0.1"}}}); err != nil {
		t.Error(err)
	}
	rounded := []Row{{"1.50000000000001", "0.1"}, rows[1]}
	if err := ref.Check(Table{[]Kind{Float, Text}, rounded}); err != nil {
		t.Error(err)
	}
	if ref.Check(Table{[]Kind{Text, Text}, rounded}) == nil {
		t.Error("an exact column was given a float's tolerance")
	}
	if ref.Check(table("1.5 1.5")) == nil {
		t.Error("a missing column passed")
	}
}

func TestParseCSV(t *testing.T) {
	for text, want := range map[string][]Row{
		"a,b\n,\"\"\n\"x,\"\"\n\",y\n": {{Null, ""}, {"x,\"\n", "y"}},
		"a\n\n":                        {{Null}},
		"a\n":                          {},
	} {
		if got, err := ParseCSV(text, ""); err != nil || !reflect.DeepEqual(got.Rows, want) {
			t.Errorf("ParseCSV(%q) = %v, %v; want %v", text, got.Rows, err, want)
		}
	}
	for _, text := range []string{"", "a,b\n1\n", "a\n\"x\n", "a\n1,", "a\n1"} {
		if _, err := ParseCSV(text, ""); err == nil {
			t.Errorf("ParseCSV(%q) passed", text)
		}
	}
}
