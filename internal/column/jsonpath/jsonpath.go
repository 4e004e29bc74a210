// Package jsonpath parses and prints SQL/JSON paths. It is an engine part, not supported API.
package jsonpath

import (
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsontext"
)

// Path is a whole path expression.
type Path struct {
	Strict bool
	Root   *Node
}

// Kind is what a node does.
type Kind uint8

// The kinds. Those from Member on are steps from the items of Args[0].
const (
	Document  Kind = iota // $
	Current               // @
	Last                  // last
	Variable              // $"Text"
	Literal               // Text is JSON
	Operator              // Text, before Args[0] or between two
	Exists                // exists (Args[0])
	IsUnknown             // (Args[0]) is unknown
	LikeRegex             // Args[0] like_regex "Text" flag "Flags"

	Member      // ."Text"
	AnyMember   // .*
	AnyElement  // [*]
	Subscripts  // [Args[1] to Args[2], ...], in which each second one may be nil
	Descendants // .**{From to To}
	Filter      // ?(Args[1])
	Method      // .Text()
)

// LastLevel stands in From or To for the deepest.
const LastLevel = 1<<31 - 1

// Node is one part of a path.
type Node struct {
	Kind        Kind
	Text, Flags string
	Args        []*Node
	From, To    int
}

// The priorities of operators, from the loosest.
const (
	orPriority = iota
	andPriority
	comparePriority
	addPriority
	multiplyPriority
	signPriority
	operandPriority
)

var priorities = map[string]int{
	"||": orPriority, "&&": andPriority, "==": comparePriority, "!=": comparePriority, "<": comparePriority,
	"<=": comparePriority, ">": comparePriority, ">=": comparePriority, "starts with": comparePriority,
	"+": addPriority, "-": addPriority, "*": multiplyPriority, "/": multiplyPriority, "%": multiplyPriority,
}

func (n *Node) priority() int {
	switch {
	case n.Kind != Operator || n.Text == "!":
		return operandPriority
	case len(n.Args) == 1:
		return signPriority
	}
	return priorities[n.Text]
}

// IsPredicate reports whether a node is true, false or unknown, where others give items.
func (n *Node) IsPredicate() bool {
	return n.Kind >= Operator && n.Kind <= LikeRegex && (n.priority() <= comparePriority || n.priority() > signPriority)
}

// String returns the path as PostgreSQL prints it.
func (p *Path) String() string {
	var w writer
	if p.Strict {
		w.put("strict ")
	}
	w.node(p.Root, true)
	return w.String()
}

type writer struct{ strings.Builder }

func (w *writer) put(texts ...string) {
	for _, text := range texts {
		w.WriteString(text)
	}
}

func quoted(s string) string { return string(jsontext.AppendQuoted(nil, s)) }

func (w *writer) around(before string, n *Node, after string) {
	w.put(before)
	w.node(n, false)
	w.put(after)
}

// node puts an operator in parentheses if it is to be enclosed.
func (w *writer) node(n *Node, isEnclosed bool) {
	if isEnclosed && (n.priority() < operandPriority || n.Kind == LikeRegex) {
		w.around("(", n, ")")
		return
	}
	operand := func(i int) { w.node(n.Args[i], n.Args[i].priority() <= n.priority()) }
	switch {
	case n.Kind >= Member:
		w.step(n)
	case n.Kind == Variable:
		w.put("$", quoted(n.Text))
	case n.Kind == Exists:
		w.around("exists (", n.Args[0], ")")
	case n.Kind == IsUnknown:
		w.around("(", n.Args[0], ") is unknown")
	case n.Kind == LikeRegex:
		operand(0)
		if w.put(" like_regex ", quoted(n.Text)); n.Flags != "" {
			w.put(" flag ", quoted(n.Flags))
		}
	case n.Kind != Operator:
		w.put(n.Text)
	case n.Text == "!":
		w.around("!(", n.Args[0], ")")
	case len(n.Args) == 1:
		w.put(n.Text)
		operand(0)
	default:
		operand(0)
		w.put(" ", n.Text, " ")
		operand(1)
	}
}

func (w *writer) step(n *Node) {
	if from := n.Args[0]; from.IsPredicate() || from.isNumber() {
		w.around("(", from, ")")
	} else {
		w.node(from, true)
	}
	switch n.Kind {
	case Member:
		w.put(".", quoted(n.Text))
	case Filter:
		w.around("?(", n.Args[1], ")")
	case Method:
		w.put(".", n.Text, "()")
	case Subscripts:
		for i, before := 1, "["; i < len(n.Args); i, before = i+2, "," {
			if w.around(before, n.Args[i], ""); n.Args[i+1] != nil {
				w.around(" to ", n.Args[i+1], "")
			}
		}
		w.put("]")
	default:
		w.put(n.Text)
	}
}

func (n *Node) isNumber() bool { return n.Kind == Literal && (n.Text[0] == '-' || isDigit(n.Text[0])) }
