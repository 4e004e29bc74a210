package function

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

var (
	unknown  = Arg{}
	smallint = Arg{Type: types.Of(types.Int2)}
	integer  = Arg{Type: types.Of(types.Int4)}
	bigint   = Arg{Type: types.Of(types.Int8)}
	float4   = Arg{Type: types.Of(types.Float4)}
	price    = Arg{Type: types.Decimal(15, 2)}
	date     = Arg{Type: types.Of(types.Date)}
	instant  = Arg{Type: types.Of(types.TimestampTZ)}
	varchar  = Arg{Type: types.Type{Kind: types.Varchar, Length: 3}}
	char     = Arg{Type: types.Type{Kind: types.Char, Length: 3}}
	document = Arg{Type: types.Of(types.JSON)}
	integers = Arg{Type: types.ArrayOf(integer.Type)}
)

func literal(text string) Arg { return Arg{Constant: &types.Value{Bytes: text}} }

func show(t types.Type) string {
	if t.Kind == types.Numeric {
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	}
	return t.String()
}

func showError(err error) string { return fmt.Sprint(sqlerr.From(err).Code, " ", err) }

func testRegistry() *Registry {
	def := func(name string, signatures ...string) Def { return Def{Name: name, Forms: Each(nil, signatures...)} }
	return NewRegistry([]Family{{Defs: []Def{
		def("+", "int4, int4 -> int4", "int8, int8 -> int8", "numeric, numeric -> numeric", "float4, float4 -> float4",
			"float8, float8 -> float8", "date, int4 -> date", "date, interval -> timestamp"),
		def("round", "float8 -> float8", "numeric -> numeric", "numeric, int4 -> numeric"),
		def("to_hex", "int4 -> text", "int8 -> text"),
		def("length", "bytea -> int4", "text -> int4"),
		def("append", "T[], T -> T[]"),
		def("concat", "any... -> text"),
	}}})
}

func TestResolve(t *testing.T) {
	registry := testRegistry()
	for _, c := range []struct {
		name string
		args []Arg
		want string
	}{
		{"+", []Arg{integer, bigint}, "bigint, bigint, bigint"},
		{"+", []Arg{integer, price}, "numeric(10,0), numeric(15,2), numeric(0,2)"},
		{"+", []Arg{price, literal("1.555")}, "numeric(15,2), numeric(0,3), numeric(0,3)"},
		{"+", []Arg{unknown, integer}, "integer, integer, integer"},
		{"+", []Arg{date, unknown}, "42725 operator is not unique: date + unknown"},
		{"+", []Arg{date, date}, "42883 operator does not exist: date + date"},
		{"+", []Arg{date}, "42883 operator does not exist: + date"},
		{"round", []Arg{integer}, "double precision, double precision"},
		{"round", []Arg{unknown}, "double precision, double precision"},
		{"round", []Arg{bigint, smallint}, "numeric(19,0), integer, numeric(0,0)"},
		{"round", []Arg{float4, integer}, "42883 function round(real, integer) does not exist"},
		{"to_hex", []Arg{smallint}, "42725 function to_hex(smallint) is not unique"},
		{"length", []Arg{unknown}, "text, integer"},
		{"length", []Arg{char}, "character(3), integer"},
		{"append", []Arg{integers, bigint}, "bigint[], bigint, bigint[]"},
		{"append", []Arg{unknown, date}, "date[], date, date[]"},
		{"append", []Arg{integers, date}, "42883 function append(integer[], date) does not exist"},
		{"concat", []Arg{unknown, date}, "text, date, text"},
		{"concat", nil, "42883 function concat() does not exist"},
	} {
		var got []string
		if resolved, err := registry.Resolve(c.name, c.args...); err != nil {
			got = append(got, showError(err))
		} else {
			for _, arg := range append(resolved.Scalar.Args, resolved.Scalar.Result) {
				got = append(got, show(arg))
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %q, want %s", describe(c.name, c.args), got, c.want)
		}
	}
}

func TestUnknownNameSuggestsTheNearest(t *testing.T) {
	for name, want := range map[string]string{
		"lnegth": `"length"`, "tohex": `"to_hex"`, "frobnicate": "explicit type casts",
	} {
		_, err := testRegistry().Resolve(name, integer)
		if hint := sqlerr.From(err).Hint; !strings.Contains(hint, want) {
			t.Errorf("%s: hint %q lacks %s", name, hint, want)
		}
	}
}

func TestCommonAndComparisonTypes(t *testing.T) {
	for _, c := range []struct {
		left, right        Arg
		common, comparison string
	}{
		{unknown, unknown, "text", "text"},
		{smallint, bigint, "bigint", "bigint"},
		{integer, price, "numeric(0,2)", "numeric(0,2)"},
		{bigint, price, "numeric(0,2)", "numeric(0,2)"},
		{price, literal("0.125"), "numeric(0,3)", "numeric(0,3)"},
		{price, Arg{Constant: &types.Null}, "numeric(15,2)", "numeric(15,2)"},
		{price, float4, "real", "double precision"},
		{date, instant, "timestamp with time zone", "timestamp with time zone"},
		{char, literal("longer"), "character", "character"},
		{varchar, char, "character varying", "character"},
		{document, document, "json", "42883 operator does not exist: json = json"},
		{integer, date, "42804 CASE types integer and date cannot be matched",
			"42883 operator does not exist: integer = date"},
	} {
		expect := func(want string) func(types.Type, error) {
			return func(result types.Type, err error) {
				got := show(result)
				if err != nil {
					got = showError(err)
				}
				if got != want {
					t.Errorf("%s and %s: got %s, want %s", c.left.Type, c.right.Type, got, want)
				}
			}
		}
		expect(c.common)(CommonType("CASE", c.left, c.right))
		expect(c.comparison)(ComparisonType("=", c.left, c.right))
	}
}
