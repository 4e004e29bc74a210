package jsonpath

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// maxNodes bounds the depth of the functions that recurse into a path.
const maxNodes = 5000

type parser struct {
	rest string
	// canonical rewrites a number as jsonb has it.
	canonical                  func(number string) (string, error)
	nodes, filters, subscripts int
}

// Parse reads a path. Canonical rewrites each of its numbers.
func Parse(text string, canonical func(number string) (string, error)) (_ *Path, err error) {
	defer sqlerr.Catch(&err)
	p := &parser{rest: text, canonical: canonical}
	if p.peek() == "" {
		return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "invalid input syntax for type jsonpath: \"%s\"", text)
	}
	path := &Path{Strict: !p.accept("lax") && p.accept("strict")}
	path.Root = p.expression(orPriority)
	p.expect("")
	return path, nil
}

var token = regexp.MustCompile(`^(?s:"(?:[^"\\]|\\.)*"|(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?|` +
	`\$?[^\s?%$.\[\]{}()|&!=<>@#,*:\-+/\\"]+|\*\*|==|!=|<>|<=|>=|&&|\|\||.)`)

func isDigit(c byte) bool { return c-'0' <= 9 }

func (p *parser) peek() string {
	p.rest = strings.TrimSpace(p.rest)
	return token.FindString(p.rest)
}

func (p *parser) next() string {
	t := p.peek()
	p.rest = p.rest[len(t):]
	return t
}

func (p *parser) accept(wanted string) bool {
	found := strings.EqualFold(p.peek(), wanted)
	if found {
		p.next()
	}
	return found
}

func (p *parser) require(condition bool) {
	switch near := p.peek(); {
	case condition:
	case near == "":
		panic(sqlerr.New(sqlerr.SyntaxError, "syntax error at end of jsonpath input"))
	default:
		panic(sqlerr.New(sqlerr.SyntaxError, "syntax error at or near \"%s\" of jsonpath input", near))
	}
}

func (p *parser) expect(wanted string) { p.require(p.accept(wanted)) }

func (p *parser) node(kind Kind, text string, args ...*Node) *Node {
	p.count()
	return &Node{Kind: kind, Text: text, Args: args}
}

func (p *parser) count() {
	if p.nodes++; p.nodes > maxNodes {
		panic(sqlerr.New(sqlerr.StatementTooComplex, "a jsonpath can have at most %d parts", maxNodes))
	}
}

// sorted returns a node that must be a predicate, or must not.
func (p *parser) sorted(n *Node, isPredicate bool) *Node {
	p.require(n.IsPredicate() == isPredicate)
	return n
}

func (p *parser) expression(loosest int) *Node {
	p.count()
	left := p.unary()
	for {
		op := strings.NewReplacer("<>", "!=", "starts", "starts with").Replace(strings.ToLower(p.peek()))
		priority, isOperator := priorities[op]
		switch {
		case op == "like_regex" && loosest <= comparePriority:
			p.next()
			if left = p.node(LikeRegex, p.text(), p.sorted(left, false)); p.accept("flag") {
				left.Flags = p.text()
				p.require(strings.Trim(left.Flags, "ismxq") == "")
			}
		case !isOperator || priority < loosest:
			return left
		default:
			if p.next(); op == "starts with" {
				p.expect("with")
			}
			isLogic := priority < comparePriority
			left = p.node(Operator, op, p.sorted(left, isLogic), p.sorted(p.expression(priority+1), isLogic))
		}
	}
}

func (p *parser) unary() *Node {
	op := p.peek()
	if op != "!" && op != "+" && op != "-" {
		return p.steps(p.primary())
	}
	p.next()
	operand := p.sorted(p.expression(operandPriority), op == "!")
	switch {
	case !operand.isNumber():
		return p.node(Operator, op, operand)
	case op == "-":
		return p.number(strings.TrimPrefix("-"+operand.Text, "--"))
	}
	return operand
}

func (p *parser) number(text string) *Node {
	text, err := p.canonical(text)
	if err != nil {
		sqlerr.Raise(err)
	}
	return p.node(Literal, text)
}

func (p *parser) text() string {
	p.require(len(p.peek()) > 1 && p.rest[0] == '"')
	written := p.next()
	written = strings.NewReplacer(`\\`, `\\`, `\'`, "'", `\v`, `\u000b`, `\x`, `\u00`, "\n", `\n`, "\t", `\t`).
		Replace(written)
	p.require(jsontext.Check(written) == nil)
	text, err := jsontext.AppendUnquoted(nil, written[1:len(written)-1])
	if err != nil {
		sqlerr.Raise(err)
	}
	return string(text)
}

func (p *parser) enclosed() *Node {
	p.expect("(")
	inner := p.expression(orPriority)
	p.expect(")")
	return inner
}

func (p *parser) primary() *Node {
	t := p.peek()
	p.require(t != "")
	switch {
	case t == "(":
		inner := p.enclosed()
		if inner.IsPredicate() && p.accept("is") {
			p.expect("unknown")
			return p.node(IsUnknown, "", inner)
		}
		return inner
	case t[0] == '"':
		return p.node(Literal, quoted(p.text()))
	case strings.HasPrefix(p.rest, `$"`):
		p.next()
		return p.node(Variable, p.text())
	case t == "$":
		return p.node(Document, p.next())
	case t[0] == '$':
		return p.node(Variable, p.next()[1:])
	case t == "@" && p.filters == 0:
		panic(sqlerr.New(sqlerr.SyntaxError, "@ is not allowed in root expressions"))
	case t == "@":
		return p.node(Current, p.next())
	case p.accept("last"):
		if p.subscripts == 0 {
			panic(sqlerr.New(sqlerr.SyntaxError, "LAST is allowed only in array subscripts"))
		}
		return p.node(Last, "last")
	case p.accept("exists"):
		return p.node(Exists, "", p.sorted(p.enclosed(), false))
	case t == "true", t == "false", t == "null":
		return p.node(Literal, p.next())
	}
	p.require(isDigit(t[0]) || len(t) > 1 && t[0] == '.')
	return p.number(p.next())
}

var methods = []string{"abs", "size", "type", "floor", "double", "ceiling", "keyvalue"}

func (p *parser) steps(n *Node) *Node {
	for {
		switch {
		case p.accept("?"):
			p.filters++
			n = p.node(Filter, "", n, p.sorted(p.enclosed(), true))
			p.filters--
		case p.accept("["):
			n = p.subscript(n)
		case p.accept("."):
			n = p.dotted(n)
		default:
			return n
		}
	}
}

func (p *parser) subscript(from *Node) *Node {
	if p.accept("*") {
		p.expect("]")
		return p.node(AnyElement, "[*]", from)
	}
	n := p.node(Subscripts, "", from)
	p.subscripts++
	for more := true; more; more = p.accept(",") {
		if n.Args = append(n.Args, p.sorted(p.expression(orPriority), false), nil); p.accept("to") {
			n.Args[len(n.Args)-1] = p.sorted(p.expression(orPriority), false)
		}
	}
	p.subscripts--
	p.expect("]")
	return n
}

func (p *parser) dotted(from *Node) *Node {
	switch name := p.peek(); {
	case p.accept("*"):
		return p.node(AnyMember, ".*", from)
	case p.accept("**"):
		return p.descendants(from)
	case strings.HasPrefix(name, `"`):
		return p.node(Member, p.text(), from)
	default:
		p.require(name != "" && (name[0] == '_' || name[0]|0x20-'a' < 26 || name[0] >= 0x80))
		if p.next(); !p.accept("(") {
			return p.node(Member, name, from)
		}
		if name = strings.ToLower(name); name == "datetime" {
			panic(sqlerr.Unsupported("the jsonpath method datetime"))
		}
		p.require(slices.Contains(methods, name))
		p.expect(")")
		return p.node(Method, name, from)
	}
}

func (p *parser) descendants(from *Node) *Node {
	n := p.node(Descendants, ".**", from)
	if n.To = LastLevel; !p.accept("{") {
		return n
	}
	level := func() (int, string) {
		if p.accept("last") {
			return LastLevel, "last"
		}
		number, err := strconv.ParseInt(p.peek(), 10, 32)
		p.require(err == nil)
		return int(number), p.next()
	}
	var first, last string
	n.From, first = level()
	if n.To, last = n.From, first; p.accept("to") {
		n.To, last = level()
	}
	if p.expect("}"); first == last {
		n.Text += "{" + first + "}"
	} else if n.From > 0 || n.To < LastLevel {
		n.Text += "{" + first + " to " + last + "}"
	}
	return n
}
