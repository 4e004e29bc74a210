package randsql

import (
	"fmt"
	"slices"
	"strings"
)

// groups returns a GROUP BY clause and the rows that it makes.
func (g *generator) groups(s scope) (relation, string) {
	var rows relation
	sets := g.chance(30)
	for range 1 + g.IntN(3) {
		f := pick(g.dice, s.local).family
		if other := g.family(); len(ofFamily(s.local, other)) > 0 {
			f = other
		}
		key := pick(g.dice, ofFamily(s.local, f))
		if g.chance(25) {
			first := pick(g.dice, ofFamily(s.local, f)).text
			// PostgreSQL 15 gives wrong answers when a key of a grouping set folds to a constant or a column.
			if !sets {
				first = g.expression(scope{local: s.local}, f, 1)
			}
			key = private(fmt.Sprintf("coalesce(%s, %s)", first, key.text), f)
		}
		key.private = key.private || key.merged
		rows.columns = append(rows.columns, key)
	}
	keys := texts(rows.columns)
	rows.identity, rows.unique = keys, !sets
	if !sets {
		return rows, " GROUP BY " + list(keys)
	}
	mask := private("grouping"+tuple(keys), integer)
	rows.columns, rows.identity = append(rows.columns, mask), append(slices.Clone(keys), mask.text)
	return rows, " GROUP BY " + pick(g.dice, []string{
		"ROLLUP " + tuple(keys),
		"CUBE " + tuple(keys),
		fmt.Sprintf("%s, ROLLUP %s", keys[0], tuple(keys)),
		fmt.Sprintf("DISTINCT ROLLUP %s, CUBE (%s)", tuple(keys), keys[0]),
		fmt.Sprintf("GROUPING SETS (%s, (), %s, ())", tuple(keys), pick(g.dice, keys)),
		fmt.Sprintf("GROUPING SETS (%s)", list(keys)),
	})
}

// aggregate returns an aggregate of the scope's own query.
func (g *generator) aggregate(s scope, f family) column {
	rules := g.rules(f, "aggregate")
	if g.chance(25) {
		rules = g.rules(f, "grouped")
	}
	filter := g.filter(scope{local: s.local})
	if g.chance(20) {
		// A call that read only outer columns would belong to the outer query.
		own := pick(g.dice, s.local).text
		filter = fmt.Sprintf(" FILTER (WHERE %s IS NOT NULL OR %s)", own, g.expression(s, boolean, 1))
	} else {
		s = scope{local: s.local}
	}
	// A subquery may read it too, if it clearly belongs to this query.
	call := g.call(rules, s, f, filter)
	isPlain := !strings.Contains(call, "SELECT") && slices.ContainsFunc(s.local, func(c column) bool {
		return strings.Contains(call, divider+c.text+closing)
	})
	return column{text: call, family: f, private: !isPlain || !g.chance(30)}
}

func (g *generator) filter(s scope) string {
	if g.chance(15) {
		return optional("FILTER (WHERE " + g.expression(s, boolean, 1) + ")")
	}
	return ""
}

// call expands one of the rules, with suffix in place of its @.
func (g *generator) call(rules []string, s scope, f family, suffix string) string {
	const hole = "\x00"
	rule := strings.Replace(pick(g.dice, rules), "@", hole, 1)
	return strings.Replace(g.expand(rule, s, f, g.IntN(2)), hole, suffix, 1)
}

// windows returns a window function of each family, and the WINDOW clause that they need.
func (g *generator) windows(s scope, rows relation, families []family) (calls []column, clause string) {
	name, partition := g.name("w"), g.partition(s)
	// Two functions could number the same duplicate rows in different orders.
	mayNumber := len(rows.identity) > 0
	for _, f := range families {
		over := pick(g.dice, []string{name, name, partition, g.partition(s)})
		key := g.familyIn(s)
		order := " ORDER BY " + g.expression(s, key, g.IntN(2)) + g.words(" $direction")
		rules, filter := g.rules(f, "aggregate"), g.filter(s.with(rows.columns))
		switch n := g.IntN(10); {
		case n < 5 && mayNumber:
			mayNumber = rows.unique
			over += order + ", " + list(rows.identity) +
				g.frame(pick(g.dice, []string{"ROWS", "ROWS", "GROUPS"}), "$count")
			if g.chance(55) {
				rules, filter = g.rules(f, "positional"), ""
			}
		case n < 7 && f == integer:
			over, rules, filter = over+order, f.rules("ranking"), ""
		case n < 8 && len(key.rules("offset")) > 0 && !g.data.extreme:
			over += order + g.frame("RANGE", "$"+string(key)+"_offset")
		case n < 9:
			over += order + g.frame("GROUPS", "$count")
		}
		calls = append(calls, private(bracket(f, g.call(rules, s, f, filter+" OVER ("+over+")")), f))
	}
	return calls, fmt.Sprintf(" WINDOW %s AS (%s)", name, partition)
}

func (g *generator) partition(s scope) string {
	if g.chance(35) {
		return ""
	}
	return optional("PARTITION BY " + g.expression(s, g.familyIn(s), g.IntN(2)))
}

func (g *generator) frame(mode, offset string) string {
	if g.chance(20) {
		return ""
	}
	ends := []string{
		"UNBOUNDED PRECEDING", offset + " PRECEDING", "CURRENT ROW", offset + " FOLLOWING", "UNBOUNDED FOLLOWING",
	}
	start := g.IntN(len(ends) - 1)
	end := max(start, 1+g.IntN(len(ends)-1))
	return g.words(fmt.Sprintf(" %s BETWEEN %s AND %s $exclusion", mode, ends[start], ends[end]))
}
