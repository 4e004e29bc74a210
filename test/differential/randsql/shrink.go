package randsql

import (
	"iter"
	"regexp"
	"slices"
	"strings"
)

// While a query is made, its text brackets every part that can be simplified: «family¦text»
// for an expression, and «¦text» for what may be left out.
const opening, divider, closing = "«", "¦", "»"

var brackets = regexp.MustCompile(opening + "[a-z]*" + divider + "|" + closing)

func bracket(f family, text string) string { return opening + string(f) + divider + text + closing }

func optional(text string) string { return bracket("", " "+text) }

type part struct {
	family     family
	start, end int
}

// parts lists the bracketed parts of text, each before those inside it.
func parts(text string) []part {
	var all []part
	var unclosed []int
	for _, at := range brackets.FindAllStringIndex(text, -1) {
		if token := text[at[0]:at[1]]; token != closing {
			unclosed = append(unclosed, len(all))
			all = append(all, part{family: family(strings.Trim(token, opening+divider)), start: at[0]})
			continue
		}
		all[unclosed[len(unclosed)-1]].end = at[1]
		unclosed = unclosed[:len(unclosed)-1]
	}
	return all
}

// simpler yields what may stand in place of a bracketed part.
func simpler(f family, text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		if f == "" {
			yield("")
			return
		}
		if !yield(f.null()) || f == boolean && !yield("(1 = 1)") {
			return
		}
		for _, inner := range parts(text)[1:] {
			if inner.family == f && !yield(text[inner.start:inner.end]) {
				return
			}
		}
	}
}

// Shrink returns a smaller query, and fewer rows and columns, for which fails still holds.
func Shrink(data Data, query Query, fails func(Data, Query) bool) (Data, Query) {
	for before := ""; before != query.text; {
		before = query.text
		query = query.shrink(func(q Query) bool { return fails(data, q) })
	}
	words := regexp.MustCompile(`\w+`).FindAllString(query.SQL(), -1)
	try := func(i int, table Table) {
		smaller := Data{Tables: slices.Clone(data.Tables)}
		if smaller.Tables[i] = table; fails(smaller, query) {
			data = smaller
		}
	}
	data.Tables = slices.DeleteFunc(slices.Clone(data.Tables), func(t Table) bool {
		return !slices.Contains(words, t.Name)
	})
	for i := range data.Tables {
		try(i, Table{data.Tables[i].Name, data.Tables[i].Columns, data.Tables[i].Rows, ""})
		for c := len(layout) - 1; c > 0; c-- {
			if t := data.Tables[i]; !slices.Contains(words, layout[c].name) &&
				!strings.Contains(t.Storage, "'"+layout[c].name+"'") {
				try(i, Table{t.Name, without(t.Columns, c),
					each(t.Rows, func(row []string) []string { return without(row, c) }), t.Storage})
			}
		}
		// One row stays, since an error in a constant need not surface without any.
		for r := len(data.Tables[i].Rows) - 1; r >= 0 && len(data.Tables[i].Rows) > 1; r-- {
			t := data.Tables[i]
			try(i, Table{t.Name, t.Columns, without(t.Rows, r), t.Storage})
		}
	}
	return data, query
}

// shrink tries once to simplify each part. Copies of an expression change together, as GROUP BY needs.
func (q Query) shrink(fails func(Query) bool) Query {
	for i, all := 0, parts(q.text); i < len(all); i++ {
		text := q.text[all[i].start:all[i].end]
		for replacement := range simpler(all[i].family, text) {
			smaller := q
			if smaller.text = strings.ReplaceAll(q.text, text, replacement); fails(smaller) {
				q, all = smaller, parts(smaller.text)
				i--
				break
			}
		}
	}
	return q
}

func without[T any](items []T, i int) []T { return slices.Delete(slices.Clone(items), i, i+1) }
