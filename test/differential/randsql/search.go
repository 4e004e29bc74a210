package randsql

import (
	"fmt"
	"strings"
)

// searching returns a join of the kinds that an engine can answer without trying every pair.
func (g *generator) searching() string {
	left, right := g.table(), g.table()
	if g.chance(50) {
		left, right = right, left
	}
	on := g.searchCondition(left.columns, right.columns)
	if g.chance(35) {
		on += optional("AND " + g.link(left.columns, right.columns, "="))
	}
	if g.chance(20) {
		on += optional("AND " + g.expression(scope{local: joined(left, right).columns}, boolean, 1))
	}
	id, other, key := left.identity[0], right.identity[0], pick(g.dice, right.columns[:7]).text
	matches := fmt.Sprintf("FROM %s WHERE %s", right.text, on)
	first := fmt.Sprintf("%s ORDER BY %s%s, %s LIMIT 1", matches, key, g.words(" $direction"), other)
	return pick(g.dice, []string{
		fmt.Sprintf("SELECT %s, %s FROM %s JOIN %s ON %s", id, other, left.text, right.text, on),
		fmt.Sprintf("SELECT %s, %s FROM %s LEFT JOIN %s ON %s", id, other, left.text, right.text, on),
		fmt.Sprintf("SELECT %s, %s FROM %s FULL JOIN %s ON %s = %s AND %s", id, other, left.text, right.text,
			ofFamily(left.columns, boolean)[0].text, ofFamily(right.columns, boolean)[0].text, on),
		fmt.Sprintf("SELECT %s FROM %s WHERE %s EXISTS (SELECT %s)", id, left.text, g.words("$not"), matches),
		fmt.Sprintf("SELECT %s, %[1]s IN (SELECT %s %s) FROM %s", id, right.columns[1].text, matches, left.text),
		fmt.Sprintf("SELECT %s, (SELECT %s(%s) %s) FROM %s", id, pick(g.dice, []string{"min", "max"}), key, matches,
			left.text),
		fmt.Sprintf("SELECT %s, (SELECT %s %s) FROM %s", id, other, first, left.text),
		fmt.Sprintf("SELECT %s, x.* FROM %s %s LATERAL (SELECT %s, %[1]s + 1, 7 %[5]s) x ON true", id, left.text,
			pick(g.dice, []string{"JOIN", "LEFT JOIN"}), other, first),
	})
}

func (g *generator) searchCondition(left, right []column) string {
	inequality := func() string { return pick(g.dice, []string{"<", "<=", ">", ">="}) }
	element := func() string {
		sides := [2][]column{left, right}
		lists := g.IntN(2)
		return fmt.Sprintf("%s = ANY(%s)", pick(g.dice, ofFamily(sides[1-lists], integer)).text,
			pick(g.dice, ofFamily(sides[lists], array)).text)
	}
	term := func() string {
		switch g.IntN(5) {
		case 0:
			return element()
		case 1:
			return fmt.Sprintf("(%s AND %s)", g.link(left, right, "="), g.link(left, right, g.words("$compare")))
		}
		return g.link(left, right, pick(g.dice, []string{"=", "=", "IS NOT DISTINCT FROM"}))
	}
	switch g.IntN(7) {
	case 0:
		return element()
	case 1, 2:
		return "((" + term() + ") OR (" + term() + ")" + optional("OR ("+term()+")") + ")"
	case 3:
		point, ends := pick(g.dice, ofFamily(left, integer)).text, ofFamily(right, integer)
		return fmt.Sprintf("%s BETWEEN %s AND %s", point, pick(g.dice, ends).text, pick(g.dice, ends).text)
	}
	terms := make([]string, 1+g.IntN(3))
	for i := range terms {
		terms[i] = g.link(left, right, inequality())
	}
	return strings.Join(terms, " AND ")
}
