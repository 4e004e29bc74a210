package metamorphic

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// column has a few values, in rising order. Rows and predicates draw on the same ones, and so meet at the bounds.
type column struct {
	name, of string
	values   []string
	// least and most are values that not every format can hold. They may be empty.
	least, most []string
	// near are constants of other types, or between the values.
	near []string
	// forms are expressions of the column, which stands at the @, each with constants to compare it with.
	forms [][]string
}

func list(text string) []string { return strings.Split(text, "|") }

// A format may cut a bound short, and these differ only after that.
var long = strings.Repeat("x", 31) + "é" + strings.Repeat("y", 40)

var columns = []column{
	{
		name: "small", of: "smallint", values: list("-32768|-2|-1|0|1|2|3|32767"),
		near:  list("1.5|-0.5|32768|-40000|2.0|1e0::float8"),
		forms: [][]string{list("@::bigint|-1|2|99999"), list("@::text|'-1'|'2'"), list("-(@::int)|1|-2")},
	},
	{
		name: "big", of: "bigint",
		values: list("-9223372036854775808|-4294967296|-1|0|7|2147483648|9007199254740992|9007199254740993|" +
			"9223372036854775807"),
		near:  list("6.5|9223372036854775808|9007199254740992::float8|7::smallint|-1e19"),
		forms: [][]string{list("@::float8|9007199254740992|7"), list("@::numeric|7.0|0.1"), list("@ % 2|0|1")},
	},
	{
		name: "price", of: "numeric(9, 2)", values: list("-9999999.99|-1.50|-0.01|0.00|0.01|1.49|1.50|9999999.99"),
		near:  list("1.495|1|0|-0.001|1e10|1.5::float8|'NaN'::numeric"),
		forms: [][]string{list("@::int|1|2|0"), list("@::numeric(9, 1)|1.5|0"), list("round(@)|2|-2")},
	},
	{
		name: "wide", of: "numeric(30, 4)",
		values: list("-99999999999999999999999999.9999|-1.0001|0.0000|0.0001|922337203685477.5807|" +
			"922337203685477.5808|12345678901234567890123456.7891"),
		near: list("0.00005|922337203685477.58075|0|1e40"),
	},
	{
		name: "ratio", of: "float8", values: list("-1e300|-1.5|-0|0|1e-300|0.1|2.5|1e300"),
		least: list("-Infinity"), most: list("Infinity|NaN"), near: list("0|0.1::real|2|'NaN'::float8"),
		forms: [][]string{list("abs(@)|1.5|0"), list("-@|0|1.5")},
	},
	{
		name: "single", of: "real", values: list("-3e38|-0.1|0|0.1|0.3|16777216|3e38"), most: list("Infinity|NaN"),
		near:  list("0.1|0.1::float8|0.3::float8|16777217|1e39::float8"),
		forms: [][]string{list("@::float8|0.1|0.30000001192092896")},
	},
	{
		name: "word", of: "text", values: list("A|a|a b|a%|a/b=c|ab|null|" + long + "a|" + long + "b|z|é|漢|😀"),
		least: []string{"", " "}, most: list("\U0010FFFF"),
		near:  list("'aa'|'" + long + "'|'a '::char(2)|'zz'::varchar"),
		forms: [][]string{list("lower(@)|'a'|'z'"), list("@::varchar(1)|'a'|'x'"), list("length(@)|1|2")},
	},
	{
		name: "day", of: "date", values: list("1582-10-10|1969-12-31|1970-01-01|2023-12-31|2024-02-29|2024-03-01"),
		least: list("-infinity|0044-03-15 BC"), most: list("12024-01-01|infinity"),
		near: list("TIMESTAMP '2024-02-29 12:00'|TIMESTAMPTZ '2024-03-01 00:00+00'|TIMESTAMP '1970-01-01'"),
		forms: [][]string{
			list("extract(year FROM @)|2024|1970|1969.5|-44"), list("date_trunc('month', @)|'2024-02-01'|'2024-02-02'"),
			list("@::timestamp|'2024-02-29'|'1969-12-31 01:00'"),
		},
	},
	{
		name: "moment", of: "timestamp",
		values: list("1969-12-31 23:59:59.999999|1970-01-01 00:00:00|2023-12-31 23:59:59.9995|2024-01-01 00:00:00|" +
			"2024-01-01 00:00:00.000001|2024-03-10 02:30:00|2024-03-10 03:15:00.123456"),
		least: list("-infinity"), most: list("infinity"),
		near: list("DATE '2024-01-01'|TIMESTAMPTZ '2024-03-10 07:20+00'|TIMESTAMP '2024-03-10 03:15:00.123'"),
		forms: [][]string{
			list("@::date|'2023-12-31'|'1970-01-01'"), list("extract(year FROM @)|2023|1969"),
			list("date_trunc('day', @)|'2024-01-01'|'2024-01-01 01:00'"), list("@::timestamp(0)|'2024-01-01'"),
		},
	},
	{
		name: "instant", of: "timestamptz",
		values: list("1969-12-31 23:59:59.999999+00|2023-12-31 18:30:00+00|2024-01-01 00:00:00+00|" +
			"2024-01-01 05:00:00.000999+00|2024-11-03 05:30:00+00|2024-11-03 06:15:00+00"),
		most: list("infinity"), near: list("DATE '2024-01-01'|TIMESTAMP '2024-11-03 01:20'"),
		forms: [][]string{
			list("@::date|'2023-12-31'|'2024-01-01'"), list("extract(year FROM @)|2023|2024"),
			list("date_trunc('month', @)|'2024-01-01'"), list("@::timestamp|'2024-11-03 01:20'"),
		},
	},
	{name: "flag", of: "boolean", values: list("false|true"), near: list("true|false")},
}

// generator makes one seed's rows and predicates.
type generator struct {
	*rand.Rand
	// extremes says that the rows also have the least and most values.
	extremes bool
}

func pick[T any](g generator, from ...T) T { return from[g.IntN(len(from))] }

func (g generator) valuesOf(c column) []string {
	if g.extremes {
		return slices.Concat(c.least, c.values, c.most)
	}
	return c.values
}

// rows returns them as VALUES has them. A column rises, falls, runs or is random, so that its bounds tell much or
// little, and has NULLs nowhere, here and there, or in stretches.
func (g generator) rows(count int) string {
	cells := make([][]string, count)
	for id := range cells {
		cells[id] = []string{fmt.Sprint(id)}
	}
	for _, c := range columns {
		values, shape, nulls, run := g.valuesOf(c), g.IntN(4), g.IntN(3), 5+g.IntN(40)
		for id := range cells {
			at := [...]int{
				id * len(values) / count, (count - 1 - id) * len(values) / count, id / run * 5, g.Int(),
			}[shape]
			cell := "'" + values[at%len(values)] + "'"
			if nulls == 1 && g.IntN(12) == 0 || nulls == 2 && id/run%3 == 1 {
				cell = "NULL"
			}
			cells[id] = append(cells[id], cell)
		}
	}
	rows := make([]string, count)
	for id := range rows {
		rows[id] = "(" + strings.Join(cells[id], ", ") + ")"
	}
	return strings.Join(rows, ", ")
}

func (g generator) constant(c column) string {
	switch g.IntN(20) {
	case 0:
		return "NULL"
	case 1, 2, 3, 4:
		return pick(g, c.near...)
	}
	return "'" + pick(g, g.valuesOf(c)...) + "'"
}

// predicate returns one that no row makes fail. Favoured columns are as likely as all the others together.
func (g generator) predicate(depth int, favoured []column) string {
	if depth == 0 || g.IntN(3) == 0 {
		return g.test(pick(g, pick(g, columns, favoured)...))
	}
	left, right := g.predicate(depth-1, favoured), g.predicate(depth-1, favoured)
	return "(" + pick(g, left+" AND "+right, left+" AND "+right, left+" OR "+right, left+" OR "+right, "NOT "+left,
		left+pick(g, " IS TRUE", " IS NOT TRUE", " IS FALSE", " IS NOT FALSE", " IS NULL"), left+" = "+right,
		"coalesce("+left+", "+right+")", "CASE WHEN "+left+" THEN "+right+" END") + ")"
}

// test returns a predicate of one column.
func (g generator) test(c column) string {
	subject, constant := c.name, func() string { return g.constant(c) }
	if len(c.forms) > 0 && g.IntN(4) == 0 {
		form := pick(g, c.forms...)
		subject, constant = strings.ReplaceAll(form[0], "@", c.name), func() string { return pick(g, form[1:]...) }
	}
	op, not := pick(g, " = ", " <> ", " < ", " <= ", " > ", " >= "), pick(g, "", "", " NOT")
	tests := []string{
		subject + op + constant(), subject + op + constant(), subject + op + constant(), constant() + op + subject,
		subject + not + " BETWEEN " + constant() + " AND " + constant(),
		subject + not + " IN (" + constant() + ", " + constant() + ", " + constant() + ")",
		subject + " IS" + not + " NULL", subject + " IS" + not + " DISTINCT FROM " + constant(),
		fmt.Sprint("id", op, g.IntN(rowCount)),
		// A join, whose keys filter the scan.
		fmt.Sprintf("%s%s IN (SELECT %[1]s FROM truth WHERE id %% 97 = %[3]d)", subject, not, g.IntN(97)),
	}
	if subject == "word" {
		pattern := pick(g, "a%", "a_", "%b", `a\%`, "é%", "", "%", long+"%", long[:33]+"%", "\U0010FFFF%")
		tests = append(tests, "word"+not+" LIKE '"+pattern+"'", "word"+not+" ILIKE '"+pattern+"'",
			"starts_with(word, "+pick(g, "'a'", "'x'", "''")+")")
	}
	return "(" + pick(g, tests...) + ")"
}
