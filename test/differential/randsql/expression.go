package randsql

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A column is anything that an expression may read: also a group's key, an aggregate or a window function.
type column struct {
	text   string
	family family
	// private is set if a subquery may not read it.
	private bool
	// merged marks a column of USING, which PostgreSQL hides from subqueries once it is a group's key.
	merged bool
}

func private(text string, f family) column { return column{text: text, family: f, private: true} }

func texts(columns []column) []string { return each(columns, func(c column) string { return c.text }) }

// A scope is what an expression may read: its own query's columns, and those of queries around it.
type scope struct {
	local, outer []column
	// nesting is how many more levels of subquery are allowed.
	nesting int
}

// inner returns the scope that a subquery starts with.
func (s scope) inner() scope {
	visible := slices.DeleteFunc(slices.Concat(s.local, s.outer), func(c column) bool { return c.private })
	return scope{outer: visible, nesting: s.nesting - 1}
}

func (s scope) with(local []column) scope {
	s.local = local
	return s
}

func ofFamily(columns []column, f family) []column {
	return slices.DeleteFunc(slices.Clone(columns), func(c column) bool { return c.family != f })
}

func (g *generator) family() family { return pick(g.dice, families) }

// familyIn favours the families of which a scope has columns.
func (g *generator) familyIn(s scope) family {
	f := g.family()
	if len(s.local) > 0 && len(ofFamily(s.local, f)) == 0 && g.chance(85) {
		return pick(g.dice, s.local).family
	}
	return f
}

// rules returns a family's alternatives of one sort, with those that every family has.
func (g *generator) rules(f family, sort string) []string {
	rules := f.rules(sort)
	if !g.data.extreme {
		rules = slices.Concat(rules, f.rules(sort+"_small"))
	}
	if f == boolean && (sort == "aggregate" || sort == "grouped") {
		return f.rules("aggregate") // There is no max(boolean).
	}
	return slices.Concat(rules, grammar["generic_"+sort])
}

func (g *generator) expression(s scope, f family, depth int) string {
	operations := f.rules("total")
	if !g.data.extreme {
		operations = slices.Concat(operations, f.rules("small"))
	}
	switch {
	case depth <= 0 || f != boolean && g.chance(35):
		return bracket(f, g.leaf(s, f))
	case s.nesting > 0 && g.budget > 0 && f == boolean && g.chance(30):
		return bracket(f, g.subqueryTest(s))
	case s.nesting > 0 && g.budget > 0 && g.chance(15):
		return bracket(f, g.scalarSubquery(s, f))
	case len(operations) == 0 || g.chance(25) && f != boolean || g.chance(5):
		operations = grammar["generic"]
	}
	return bracket(f, g.expand(pick(g.dice, operations), s, f, depth-1))
}

func (g *generator) leaf(s scope, f family) string {
	local, outer := ofFamily(s.local, f), ofFamily(s.outer, f)
	switch {
	case len(outer) > 0 && (g.chance(25) || len(local) == 0 && g.chance(70)):
		return pick(g.dice, outer).text
	case len(local) > 0 && g.chance(85):
		return pick(g.dice, local).text
	case g.chance(10):
		return f.null()
	}
	value := g.value(f, g.data.extreme)
	if strings.HasPrefix(value, "'") {
		return value + "::" + typeNames[f]
	}
	return value
}

var placeholder = regexp.MustCompile(`\$([a-z_]+|T|1)`)

// expand fills the placeholders of a rule that makes family f.
func (g *generator) expand(rule string, s scope, f family, depth int) string {
	var first string
	var same family
	return placeholder.ReplaceAllStringFunc(rule, func(name string) (text string) {
		switch name = name[1:]; {
		case name == "1":
			return first
		case name == "T":
			text = g.expression(s, f, depth)
		case name == "any":
			same = g.familyIn(s)
			fallthrough
		case name == "same":
			text = g.expression(s, same, depth)
		case typeNames[family(name)] != "":
			text = g.expression(s, family(name), depth)
		default:
			text = g.expand(pick(g.dice, grammar[name]), s, f, depth)
		}
		if first == "" {
			first = text
		}
		return text
	})
}

// words expands text whose placeholders are not expressions.
func (g *generator) words(text string) string { return g.expand(text, scope{}, "", 0) }

// condition returns a predicate, which often compares a local column with one of others.
func (g *generator) condition(s scope, others []column) string {
	if len(others) == 0 || len(s.local) == 0 || g.chance(20) {
		return g.expression(s, boolean, 1+g.IntN(2))
	}
	text := g.link(s.local, others, g.words(pick(g.dice, []string{"=", "$compare"})))
	if g.chance(35) {
		text += optional(pick(g.dice, []string{"AND ", "AND ", "OR "}) + g.condition(s, others))
	}
	return bracket(boolean, "("+text+")")
}

// link compares a column of each side, through their texts if no two are of one family.
func (g *generator) link(left, right []column, operator string) string {
	for range 8 {
		f := g.family()
		other := f
		if f == "numeric" || f == "float" {
			other = pick(g.dice, []family{f, f, integer, "numeric"})
		}
		if l, r := ofFamily(left, f), ofFamily(right, other); len(l) > 0 && len(r) > 0 {
			return pick(g.dice, l).text + " " + operator + " " + pick(g.dice, r).text
		}
	}
	return fmt.Sprintf("(%s IS NULL) %s (%s IS NULL)", pick(g.dice, left).text, operator, pick(g.dice, right).text)
}

func (g *generator) subqueryTest(s scope) string {
	operand := func(f family) string { return g.expression(s, f, g.IntN(2)) }
	f, second := g.familyIn(s), g.familyIn(s)
	switch g.IntN(7) {
	case 0, 1, 2:
		return fmt.Sprintf("(%s EXISTS (%s))", g.words("$not"), g.query(s.inner(), f))
	case 3, 4:
		return fmt.Sprintf("(%s %s IN (%s))", operand(f), g.words("$not"), g.query(s.inner(), f))
	case 5:
		return fmt.Sprintf("(%s %s (%s))", operand(f), g.words("$cmp $quantifier"), g.query(s.inner(), f))
	}
	operator := g.words(pick(g.dice, []string{"IN", "NOT IN", "$cmp $quantifier"}))
	return fmt.Sprintf("((%s, %s) %s (%s))", operand(f), operand(second), operator, g.query(s.inner(), f, second))
}

// scalarSubquery never gives two rows, since whether that error is reached depends on the plan.
func (g *generator) scalarSubquery(s scope, f family) string {
	inner := s.inner()
	switch n := g.IntN(10); {
	case f == array && n < 5:
		return fmt.Sprintf("ARRAY(SELECT (x %% 9)::int FROM (%s) %s (x) ORDER BY 1)",
			g.query(inner, integer), g.name("r"))
	case n < 5:
		return "(" + g.block(inner, []family{f}, wholeAggregate).text("") + ")"
	case n < 7:
		table := g.table()
		key := g.expression(scope{local: inner.outer}, integer, 1)
		return fmt.Sprintf("(SELECT %s FROM %s WHERE %s = %s)", g.expression(inner.with(table.columns), f, 1),
			table.text, table.identity[0], key)
	}
	return fmt.Sprintf("(%s ORDER BY 1 %s LIMIT 1%s)", g.body(inner, []family{f}), g.words("$direction"),
		pick(g.dice, []string{"", "", " OFFSET 1"}))
}
