package differential

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/test/differential/randsql"
)

type column struct {
	name string
	oid  uint32
}

// An answer is what an engine gave for a query.
type answer struct {
	columns []column
	rows    [][]string
	tag     string
	err     *sqlerr.Error
	// hasOneScale says that the engine gives all values of a numeric column the same scale, as Spark does.
	hasOneScale bool
}

func (a answer) String() string {
	if a.err != nil {
		return fmt.Sprintf("error %s: %s", a.err.Code, a.err.Message)
	}
	return fmt.Sprintf("%v, %d rows: %q", a.columns, len(a.rows), a.rows[:min(len(a.rows), 12)])
}

func (a answer) code() sqlerr.Code {
	if a.err == nil {
		return "rows"
	}
	return a.err.Code
}

// difference names the way in which two answers differ, or is empty.
func difference(query randsql.Query, got, want answer) string {
	switch {
	case got.code() != want.code():
		return fmt.Sprintf("%s in place of %s", got.code(), want.code())
	case !slices.Equal(got.columns, want.columns):
		return "other columns"
	}
	same := func(x, y []string) bool {
		last := len(x) - 1
		isRounded := query.Inexact && (got.hasOneScale || got.columns[last].oid != types.BareNumeric().OID())
		return slices.Equal(x[:last], y[:last]) && (x[last] == y[last] || isRounded && isClose(x[last], y[last]))
	}
	trims := got.hasOneScale || query.PicksAmongEquals()
	agree := func(ordered, trims bool) bool {
		return slices.EqualFunc(got.canonical(ordered, trims), want.canonical(ordered, trims), same)
	}
	// 1.0 and 1 tie, so either may come first, but each must keep its zeros.
	if !agree(query.Ordered, trims) && (!query.Ordered || !agree(true, true) || !agree(false, trims)) {
		return "other rows"
	}
	return ""
}

var trailingZeros = regexp.MustCompile(`\.0+\b|(\.\d*[1-9])0+\b`)

// canonical drops the sign of a zero and, if asked, a numeric's trailing zeros, since either form may stand
// for a group. It sorts the rows unless their order is determined.
func (a answer) canonical(ordered, trims bool) [][]string {
	a.rows = slices.Clone(a.rows)
	for i, row := range a.rows {
		a.rows[i] = slices.Clone(row)
	}
	for i, c := range a.columns {
		t, _ := types.ByOID(c.oid)
		for _, row := range a.rows {
			if trims && t.Contains(func(t types.Type) bool { return t.Kind == types.Numeric }) {
				row[i] = trailingZeros.ReplaceAllString(row[i], "$1")
			} else if t.IsFloat() && row[i] == "-0" {
				row[i] = "0"
			}
		}
	}
	if !ordered {
		slices.SortFunc(a.rows, slices.Compare)
	}
	return a.rows
}

func isClose(got, want string) bool {
	x, errX := strconv.ParseFloat(got, 64)
	y, errY := strconv.ParseFloat(want, 64)
	return errX == nil && errY == nil && math.Abs(x-y) <= 1e-12*max(1, min(math.Abs(x), math.Abs(y)))
}

// excuse returns the reason why answers may differ, or is empty. docs/sql.md lists each of ours.
func excuse(query randsql.Query, got, want answer) string {
	says := func(a answer, text string) bool { return a.err != nil && strings.Contains(a.err.Message, text) }
	switch {
	case says(got, "is not supported on Spark") && !says(got, "this form of query"):
		return "Spark has no form for it"
	case says(want, "FULL JOIN is only supported"):
		return "PostgreSQL cannot plan the FULL JOIN"
	case says(want, "more than one row") && strings.Contains(query.SQL(), "WITH TIES"):
		return "PostgreSQL lets WITH TIES into the subquery that it makes of min or max"
	case says(want, "statement timeout"):
		return "PostgreSQL took too long"
	case says(got, "timestamp out of range") && strings.Contains(query.SQL(), " age("):
		return "age of an infinite timestamp is an error"
	}
	return ""
}

func TestDifferencesAreSeen(t *testing.T) {
	numeric, text, float := types.BareNumeric().OID(), types.Of(types.Text).OID(), types.Of(types.Float8).OID()
	rows := func(oid uint32, values ...string) answer {
		return answer{columns: []column{{"x", oid}}, rows: slices.Collect(slices.Chunk(values, 1))}
	}
	for _, c := range []struct {
		query     randsql.Query
		got, want answer
		differs   bool
	}{
		{got: rows(numeric, "1.50", "2"), want: rows(numeric, "2", "1.50")},
		{got: rows(numeric, "1.50"), want: rows(numeric, "1.5"), differs: true},
		{got: rows(numeric, "10"), want: rows(numeric, "1"), differs: true},
		{got: rows(text, "1.50"), want: rows(text, "1.5"), differs: true},
		{got: rows(text, "1"), want: rows(numeric, "1"), differs: true},
		{got: rows(text, "a", "a", "b"), want: rows(text, "a", "b", "b"), differs: true},
		{query: randsql.Query{Ordered: true}, got: rows(text, "a", "b"), want: rows(text, "b", "a"), differs: true},
		{got: rows(numeric, "0.33333333333333"), want: rows(numeric, "0.333333333333333"), differs: true},
		{query: randsql.Query{Inexact: true}, got: rows(float, "0.33333333333333"),
			want: rows(float, "0.333333333333333")},
		{query: randsql.Query{Inexact: true}, got: rows(numeric, "0.33333333333333"),
			want: rows(numeric, "0.333333333333333"), differs: true},
		{query: randsql.Query{Inexact: true}, got: rows(numeric, "0.3333"),
			want: rows(numeric, "0.33333"), differs: true},
		{got: answer{err: sqlerr.Unsupported("it")}, want: rows(text), differs: true},
	} {
		if found := difference(c.query, c.got, c.want); (found != "") != c.differs {
			t.Errorf("%v against %v: found %q", c.got, c.want, found)
		}
	}
}
