package shell

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/sql/lex"
)

// fromItem is a table, a path or a call that a statement reads.
type fromItem struct{ text, alias string }

// afterFrom are the words that end a FROM clause.
var afterFrom = strings.Fields("select where group having window qualify order limit union intersect except set")

// fromItems finds them by tokens alone, since the statement around an offset is unfinished.
func fromItems(text string, offset int) (items []fromItem) {
	lexer := lex.Lexer{Source: text, At: offset}
	for t := lexer.Next(); t.Kind != lex.End; t = lexer.Next() {
		if t.Is(";") {
			text = text[:t.Start]
			break
		}
	}
	list, inFrom := tokens(text), false
	for i := 0; i < len(list)-1; i++ {
		t := list[i]
		inFrom = t.Is("from") || inFrom && !slices.ContainsFunc(afterFrom, t.Is)
		if !slices.ContainsFunc(beforeRelation, t.Is) && (!inFrom || !t.Is(",")) {
			continue
		}
		if item, length := readItem(text, list[i+1:], !t.Is("into") && !t.Is("copy")); length > 0 {
			items, i = append(items, item), i+length
		}
	}
	return items
}

// readItem returns the item that some tokens begin with, and how many it takes.
func readItem(text string, list []lex.Token, mayBeCall bool) (item fromItem, n int) {
	if list[0].Kind != lex.String && !list[0].Allows(lex.AsName) {
		return item, 0
	}
	for n = 1; n+1 < len(list) && list[n].Is("."); {
		n += 2
	}
	item.alias = list[n-1].Text
	for depth := 0; mayBeCall && n < len(list) && (depth > 0 || list[n].Is("(")); n++ {
		if list[n].Is("(") {
			depth++
		} else if list[n].Is(")") {
			depth--
		}
	}
	item.text = text[list[0].Start:list[n-1].End]
	rest := list[n:]
	if len(rest) > 1 && rest[0].Is("as") {
		rest = rest[1:]
	}
	if len(rest) > 0 && rest[0].Allows(lex.AsName) {
		item.alias = rest[0].Text
	}
	return item, n
}
