package randsql

import (
	"fmt"
	"slices"
	"strings"
)

// A relation is an item of FROM.
type relation struct {
	text    string
	columns []column
	// Rows that agree in identity agree in everything. If unique is set, no two do.
	identity []string
	unique   bool
}

// A cte is a WITH query that is in scope.
type cte struct {
	name     string
	families []family
}

func (g *generator) from(s scope, items int) relation {
	if items == 1 {
		return g.item(s)
	}
	if items == 2 && g.chance(20) {
		return g.joinByName(s)
	}
	onLeft := 1 + g.IntN(items-1)
	left := g.from(s, onLeft)
	kind := g.words("$join")
	var right relation
	if g.budget > 0 && s.nesting > 0 && g.chance(20) {
		kind = pick(g.dice, []string{"JOIN", "LEFT JOIN"})
		right = g.lateral(s.with(left.columns))
	} else {
		right = g.from(s, items-onLeft)
	}
	both := joined(left, right)
	var on string
	switch {
	case kind == "FULL JOIN":
		// PostgreSQL needs an equality here.
		on = g.link(left.columns, right.columns, "=")
		if g.chance(40) {
			on += optional("AND " + g.expression(s.with(both.columns), boolean, 1))
		}
	case g.chance(8):
		both.text = fmt.Sprintf("(%s CROSS JOIN %s)", left.text, right.text)
		return both
	case strings.HasPrefix(right.text, "LATERAL") && g.chance(60):
		on = "true"
	case g.chance(25):
		on = g.expression(s.with(both.columns), boolean, 2)
	default:
		on = g.condition(scope{left.columns, slices.Concat(right.columns, s.outer), s.nesting}, right.columns)
	}
	both.text = fmt.Sprintf("(%s %s %s ON %s)", left.text, kind, right.text, on)
	return both
}

func joined(left, right relation) relation {
	return relation{
		columns:  slices.Concat(left.columns, right.columns),
		identity: slices.Concat(left.identity, right.identity),
		unique:   left.unique && right.unique,
	}
}

// joinByName joins with USING or NATURAL, and offers the merged column too.
func (g *generator) joinByName(s scope) relation {
	if g.chance(50) {
		left, right, key, alias := g.table(), g.table(), pick(g.dice, layout[:7]), g.name("r")
		both := joined(left, right)
		both.text = fmt.Sprintf("(%s %s %s USING (%s) AS %s)", left.text, g.words("$join"), right.text, key.name, alias)
		both.columns = append(both.columns, column{text: alias + "." + key.name, family: key.family, merged: true})
		return both
	}
	key := column{text: g.name("k"), family: g.family(), merged: true}
	side := func() relation {
		families := []family{key.family, g.family()}
		return g.aliased("("+g.query(scope{outer: s.outer, nesting: s.nesting - 1}, families...)+")",
			families, key.text)
	}
	left, right := side(), side()
	both := joined(left, right)
	both.text = fmt.Sprintf("(%s NATURAL %s %s)", left.text, g.words("$join"), right.text)
	both.columns = append(both.columns, key)
	return both
}

func (g *generator) item(s scope) relation {
	switch {
	case len(g.ctes) > 0 && g.chance(50):
		with := pick(g.dice, g.ctes)
		return g.aliased(with.name, with.families)
	case g.budget > 0 && g.chance(20):
		families := g.families()
		return g.aliased("("+g.query(scope{outer: s.outer, nesting: s.nesting - 1}, families...)+")", families)
	case g.chance(5):
		families, rows := g.families(), make([]string, 1+g.IntN(3))
		for i := range rows {
			rows[i] = tuple(each(families, func(f family) string {
				return g.expression(scope{outer: s.outer}, f, g.IntN(2))
			}))
		}
		return g.aliased("(VALUES "+list(rows)+")", families)
	}
	return g.table()
}

func (g *generator) lateral(s scope) relation {
	if g.chance(25) {
		call := pick(g.dice, []string{"unnest($array)", "generate_series($count, $int % 4)", "up_to($int)"})
		return g.aliased("LATERAL "+g.expand(call, scope{local: s.local, outer: s.outer}, "", 0), []family{integer})
	}
	if g.chance(8) {
		calls := g.expand("ROWS FROM (unnest($array), up_to($int))", scope{local: s.local, outer: s.outer}, "", 0)
		return g.aliased("LATERAL "+calls, []family{integer, integer})
	}
	families := g.families()
	return g.aliased("LATERAL ("+g.query(s.inner(), families...)+")", families)
}

func (g *generator) table() relation {
	alias, n := g.name("r"), pick(g.dice, []int{0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3})
	if g.data.large {
		if n = 1 + g.IntN(2); !g.readsLarge {
			n, g.readsLarge = 0, true
		}
	}
	r := relation{text: g.data.Tables[n].Name + " " + alias, identity: []string{alias + ".id"}, unique: true}
	for _, c := range layout {
		r.columns = append(r.columns, column{text: alias + "." + c.name, family: c.family})
	}
	return r
}

// aliased names a source and its columns, the first of which may have given names.
func (g *generator) aliased(source string, families []family, names ...string) relation {
	var r relation
	alias := g.name("r")
	for i, f := range families {
		if i == len(names) {
			names = append(names, g.name("c"))
		}
		r.columns = append(r.columns, column{text: alias + "." + names[i], family: f})
	}
	r.text, r.identity = fmt.Sprintf("%s %s %s", source, alias, tuple(names)), texts(r.columns)
	return r
}

// with returns a WITH clause, and brings its query into scope.
func (g *generator) with(s scope) string {
	with := cte{g.name("w"), g.families()}
	defer func() { g.ctes = append(g.ctes, with) }()
	g.readsLarge = true // What WITH reads may be joined with itself.
	s.nesting--
	if g.chance(65) {
		return fmt.Sprintf("WITH %s AS %s (%s) ", with.name, g.words("$materialized"), g.query(s, with.families...))
	}
	// The first column counts the steps, and casts give both terms the same types.
	f := pick(g.dice, []family{integer, integer, "text", "date", boolean})
	with.families = []family{integer, f}
	cast := strings.Replace("::"+typeNames[f], "int", "bigint", 1)
	first, next, self := g.table(), g.table(), g.aliased(with.name, with.families)
	start, step := scope{local: first.columns, outer: s.outer}, scope{local: joined(self, next).columns, outer: s.outer}
	return fmt.Sprintf("WITH RECURSIVE %s AS (SELECT 0, %s FROM %s WHERE %s < 3 %s SELECT %s + 1, %s FROM %s %s %s "+
		"ON %s WHERE %[6]s < 2) ",
		with.name, g.expression(start, f, 1)+cast, first.text, first.identity[0],
		pick(g.dice, []string{"UNION", "UNION ALL"}),
		self.columns[0].text, g.expression(step, f, 1)+cast, self.text,
		pick(g.dice, []string{"JOIN", "LEFT JOIN"}), next.text,
		g.link(self.columns, next.columns, "="))
}
