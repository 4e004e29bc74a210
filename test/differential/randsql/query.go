package randsql

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Query is a SELECT statement.
type Query struct {
	text string
	// Ordered is set if the order of rows is determined.
	Ordered bool
	// Inexact is set if the last digits of the last column depend on how it is computed.
	Inexact bool
	// perRow is set if the query computes one expression for each row of the first table.
	perRow bool
}

// SQL returns the statement's text.
func (q Query) SQL() string { return brackets.ReplaceAllString(q.text, "") }

var picking = regexp.MustCompile(
	`GROUP BY|DISTINCT|UNION|INTERSECT|EXCEPT|LIMIT|OFFSET|FETCH|OVER|WITHIN|\b(min|max)\(`)

// PicksAmongEquals reports whether the plan may decide which of two equal values, such as 1.0 and 1, is shown.
func (q Query) PicksAmongEquals() bool {
	return picking.MatchString(strings.TrimSuffix(q.SQL(), byFlag))
}

const byFlag = " FROM t1 r1 GROUP BY 1"

// OfEachRow returns the query for each row alone, if it treats rows one by one. Which of their
// errors the whole query gives depends on the order in which it meets them.
func (q Query) OfEachRow(data Data) []string {
	if !q.perRow || len(data.Tables) == 0 {
		return nil
	}
	return each(data.Tables[0].Rows, func(row []string) string { return q.SQL() + " WHERE r1.id = " + row[0] })
}

type generator struct {
	dice
	data Data
	ctes []cte
	// budget is how many more SELECTs the query may have.
	budget     int
	names      int
	readsLarge bool
}

// NewQuery makes the query of a seed.
func NewQuery(data Data, seed uint64) Query {
	g := &generator{dice: dice{rand.New(rand.NewPCG(seed, 2))}, data: data}
	g.budget = 1 + g.IntN(7)
	switch n := g.IntN(100); {
	case n < 15:
		return Query{text: g.overRows("SELECT r1.id, $fallible FROM t1 r1"), perRow: true}
	case n < 17:
		return Query{text: g.overRows("SELECT r1.id, $inexact FROM t1 r1"), Inexact: true, perRow: true}
	case n < 20 && !data.extreme:
		return Query{text: g.overRows("SELECT r1.b, $statistic" + byFlag), Inexact: true}
	case n < 26 && !data.extreme:
		return Query{text: g.words("SELECT id, $bare AS x FROM t1")}
	case n < 36:
		return Query{text: g.searching()}
	case n < 39:
		return Query{text: g.overRows("$whole_table")}
	case n < 45:
		return Query{text: g.overRows("SELECT r1.id, $value_row FROM t1 r1"), perRow: true}
	case n < 46:
		return Query{text: g.overRows("$value_query")}
	case n >= 90:
		return Query{text: g.overRows("SELECT r1.id, $nested FROM t1 r1"), perRow: true}
	case n >= 87:
		return Query{text: g.overRows("$nested_query")}
	}
	s, families := scope{nesting: 3}, g.families()
	if g.chance(30) {
		text := g.body(s, families) + " ORDER BY " + g.totalOrder(len(families))
		if g.chance(50) {
			text += optional(g.words("$limit"))
		}
		return Query{text: text, Ordered: true}
	}
	return Query{text: g.query(s, families...)}
}

// overRows expands a rule in which r1 is a table.
func (g *generator) overRows(rule string) string {
	return g.expand(rule, scope{local: g.table().columns}, "", g.IntN(3)/2)
}

func (g *generator) name(prefix string) string {
	g.names++
	return prefix + strconv.Itoa(g.names)
}

func (g *generator) families() []family {
	families := make([]family, 1+g.IntN(4))
	for i := range families {
		families[i] = g.family()
	}
	return families
}

// query returns a query with columns of the given families.
func (g *generator) query(s scope, families ...family) string {
	switch n := g.IntN(100); {
	case n < 12:
		return g.body(s, families) + optional("ORDER BY "+g.totalOrder(len(families))+g.words(" $limit"))
	case n < 14:
		return g.body(s, families) + optional(g.words("ORDER BY 1 $direction FETCH FIRST 2 ROWS WITH TIES"))
	case n < 18:
		// Rows are chosen by a key that is not among the results.
		b := g.block(s, families, anyGrouping)
		key := g.expression(b.scope, g.familyIn(b.scope), 1)
		order := fmt.Sprintf(" ORDER BY coalesce(%s) %s, %s", key, g.words("$direction"), g.totalOrder(len(families)))
		if n < 16 {
			return b.text("") + order + g.words(" $limit")
		}
		return b.text(" DISTINCT ON (coalesce("+key+"))") + order
	}
	return g.body(s, families)
}

// totalOrder sorts by all of n columns, so that rows which tie are alike.
func (g *generator) totalOrder(n int) string {
	return list(each(g.Perm(n), func(i int) string { return strconv.Itoa(i+1) + g.words(" $direction") }))
}

// body returns a query that ORDER BY may follow.
func (g *generator) body(s scope, families []family) (text string) {
	if g.budget > 1 && g.chance(12) {
		defer func(before []cte) { g.ctes = before }(g.ctes)
		text = g.with(s)
	}
	quantifier := ""
	if g.chance(10) {
		quantifier = optional("DISTINCT")
	}
	text += g.block(s, families, anyGrouping).text(quantifier)
	for g.budget > 0 && g.chance(14) {
		text += optional(g.words("$set_operator (") + g.query(s, families...) + ")")
	}
	return text
}

type grouping int

const (
	anyGrouping grouping = iota
	wholeAggregate
)

// A block is one SELECT, with the scope of its results.
type block struct {
	hint, rest string
	scope      scope
}

// text returns the block with a quantifier such as DISTINCT, which may be empty.
func (b block) text(quantifier string) string { return "SELECT" + b.hint + quantifier + " " + b.rest }

func (g *generator) block(s scope, families []family, grouping grouping) block {
	g.budget--
	items := pick(g.dice, []int{1, 1, 1, 2, 2, 2, 3, 4})
	if s.nesting < 3 {
		items = pick(g.dice, []int{1, 1, 1, 2})
	}
	rows := g.from(s, items)
	s = s.with(rows.columns)
	clauses := " FROM " + rows.text
	if g.chance(30) || len(s.outer) > 0 && g.chance(80) {
		clauses += optional("WHERE " + g.condition(s, s.outer))
	}
	var computed []column
	results := make([]string, len(families))
	if grouping == wholeAggregate || g.chance(28) {
		var groupBy string
		if grouping == anyGrouping && g.chance(80) {
			rows, groupBy = g.groups(s)
		} else if rows = (relation{}); g.chance(25) {
			groupBy = " GROUP BY ()"
		}
		computed = each(families, func(f family) column { return g.aggregate(s, f) })
		if groupBy == "" {
			// Only an aggregate among the results then makes the rows one group.
			results[0] = computed[0].text
		}
		having := g.aggregate(s, integer)
		s = s.with(slices.Concat(rows.columns, computed))
		if clauses += groupBy; g.chance(20) {
			clauses += optional("HAVING " + g.expression(s.with(append(s.local, having)), boolean, 1))
		}
	}
	if g.chance(18) {
		var definition string
		computed, definition = g.windows(s, rows, families)
		s, clauses = s.with(slices.Concat(s.local, computed)), clauses+definition
	}
	for i, f := range families {
		switch {
		case results[i] != "":
		case i < len(computed) && g.chance(65):
			results[i] = computed[i].text
		default:
			results[i] = g.expression(s, f, g.IntN(3))
		}
	}
	if last := len(families) - 1; last > 0 && grouping == anyGrouping && families[last] == integer && g.chance(5) {
		results[last] = g.expand("unnest($array)", scope{local: s.local}, "", 0)
	}
	hint := ""
	if g.chance(8) {
		hint = optional(g.words("/*+ $hint */"))
	}
	return block{hint, list(results) + clauses, s}
}
