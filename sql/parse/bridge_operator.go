package parse

import (
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// rank is a precedence level of PostgreSQL, loosest first.
type rank uint8

const (
	rankOr rank = iota
	rankAnd
	rankNot
	rankIs
	rankCompare
	rankLike // also BETWEEN and IN
	rankOther
	rankAdd
	rankMultiply
	rankPower
	rankTimeZone
	rankSign
	rankSuffix
)

// carriers has MySQL's left-associative operators in the same order. Only their
// precedence counts: the meaning is in a mark between two of them. MySQL is two
// levels short, so ^ serves three ranks, which the adapter tells apart.
var carriers = [...]string{
	rankOr: " OR ", rankAnd: " XOR ", rankNot: " AND ", rankIs: "=", rankCompare: "|", rankLike: "&",
	rankOther: "<<", rankAdd: "+", rankMultiply: "*", rankPower: "^", rankTimeZone: "^", rankSign: "^",
	rankSuffix: "||",
}

// operator says where a mark's operands go.
//
// A prefix or postfix operator becomes an infix one whose own node stands in
// for the operand that it lacks, so that it is an operand to whatever binds
// tighter on that side. With N for the node of NOT, a = NOT b is grouped as
// (a = N) not b, and storing b in N gives a = (NOT b).
type operator struct {
	rank        rank
	token       *token
	left, right *ast.Expr
	// pattern is set for LIKE and its kin, which ESCAPE may follow.
	pattern bool
}

// exprContext says which words end an expression early.
type exprContext uint8

const (
	anyExpr exprContext = iota
	// plainExpr leaves AND, IN, NOT and the like to its surroundings, as in BETWEEN's lower bound.
	plainExpr
	// labelledExpr, if it is a lone operand, may be followed by a bare label
	// that is spelled like an operator.
	labelledExpr
	// substringExpr may be followed by SIMILAR and ESCAPE.
	substringExpr
)

func (b *bridge) expr() { b.exprIn(anyExpr) }

// exprIn copies operands and operators in turn, and leaves their grouping to TiDB.
func (b *bridge) exprIn(context exprContext) {
	b.chain(func() (weight int) {
		longest := 0
		for {
			longest = max(longest, b.operatorRun(context))
			if context == plainExpr || longest == 0 && b.seesLabel(context) {
				break
			}
			if context == labelledExpr {
				context = anyExpr
			}
			if b.accept("and") {
				b.emit(carriers[rankAnd])
			} else if b.accept("or") {
				b.emit(carriers[rankOr])
			} else {
				break
			}
			weight++
		}
		return weight + longest*nestedWeight
	})
}

// operatorRun copies up to the next AND or OR, and counts the operators.
func (b *bridge) operatorRun(context exprContext) (count int) {
	for needOperand := true; ; count++ {
		if count > maxHeight/nestedWeight {
			tooComplex(b.peek().Start)
		}
		if needOperand {
			if b.prefixOperator(context) {
				continue
			}
			if b.operand() {
				count += b.indirection()
			}
			needOperand = false
		}
		if count == 0 && b.seesLabel(context) {
			return count
		}
		if b.cast(context) {
			continue
		}
		op := b.infixOperator(context)
		if op == nil {
			return count
		}
		needOperand = op.right != nil
	}
}

func (b *bridge) seesLabel(context exprContext) bool {
	return context == labelledExpr && (b.ahead(1).Kind == lex.End || b.ahead(1).isAny(",", ";", ")", "from")) &&
		b.peek().Allows(lex.AsBareLabel)
}

// emitOperator emits m between two carriers. Its arguments may be nil.
func (b *bridge) emitOperator(m *mark, op operator, arguments func()) *operator {
	m.operator = &op
	if op.left == nil {
		b.emitNode(m.node)
	}
	b.emit(carriers[op.rank])
	if arguments == nil {
		b.emitMark(m)
	} else {
		b.emitCall(m, arguments)
	}
	b.emit(carriers[op.rank])
	if op.right == nil {
		b.emitNode(m.node)
	}
	return m.operator
}

func (b *bridge) prefixOperator(context exprContext) bool {
	t := b.peek()
	if context != plainExpr && b.accept("not") {
		not := &ast.Not{Pos: t.pos()}
		b.emitOperator(&mark{node: not}, operator{rank: rankNot, right: &not.Operand}, nil)
		return true
	}
	if !b.seesSymbol() {
		return false
	}
	if _, length := b.number(0); length > 0 {
		return false
	}
	symbol, level := b.symbol()
	if level == rankAdd {
		level = rankSign
	} else if level != rankOther {
		b.syntaxError(t)
	}
	unary := &ast.Unary{Pos: t.pos(), Op: symbol}
	b.emitOperator(&mark{node: unary}, operator{rank: level, right: &unary.Operand}, nil)
	return true
}

func (b *bridge) seesSymbol() bool { return b.peek().Kind == lex.Operator || b.sees("operator", "(") }

// symbol reads an operator's symbol, or OPERATOR(pg_catalog.symbol).
func (b *bridge) symbol() (string, rank) {
	if b.accept("operator", "(") {
		if !b.accept("pg_catalog", ".") && b.ahead(1).Is(".") {
			unsupported(b.pos(), "an operator outside pg_catalog")
		}
		symbol := b.take(b.peek().Kind == lex.Operator)
		b.expect(")")
		return symbol, rankOther
	}
	switch symbol := b.next().Text; symbol {
	case "=", "<>", "<", "<=", ">", ">=":
		return symbol, rankCompare
	case "+", "-":
		return symbol, rankAdd
	case "*", "/", "%":
		return symbol, rankMultiply
	case "^":
		return symbol, rankPower
	default:
		return symbol, rankOther
	}
}

// infixOperator copies an infix or postfix operator, if one comes next.
func (b *bridge) infixOperator(context exprContext) *operator {
	t := b.peek()
	switch {
	case b.seesSymbol():
		symbol, level := b.symbol()
		return b.binary(symbol, operator{rank: level, token: t})
	case t.Kind != lex.Word:
		return nil
	case b.accept("is", "distinct"):
		return b.distinctFrom(t, false)
	case b.accept("is", "not", "distinct"):
		return b.distinctFrom(t, true)
	case context == plainExpr:
		return nil
	case t.isAny("is", "isnull", "notnull"):
		return b.isTest()
	case b.accept("at", "time"):
		b.expect("zone")
		call := &ast.Call{Pos: t.pos(), Name: "timezone", Args: make([]ast.Expr, 2)}
		return b.emitOperator(&mark{node: call},
			operator{rank: rankTimeZone, left: &call.Args[1], right: &call.Args[0]}, nil)
	case context == substringExpr && (t.Is("escape") || t.Is("similar") && !b.ahead(1).Is("to")):
		return nil
	case b.accept("escape"):
		call := &ast.Call{Pos: t.pos(), Name: likeEscape, Args: make([]ast.Expr, 2)}
		return b.emitOperator(&mark{node: call},
			operator{rank: rankLike, token: t, left: &call.Args[0], right: &call.Args[1]}, nil)
	}
	return b.predicate()
}

// binary copies what follows an operator's symbol: perhaps ANY or ALL.
func (b *bridge) binary(symbol string, op operator) *operator {
	quantifier := b.acceptAny("any", "some", "all")
	if quantifier == "" {
		node := &ast.Binary{Pos: op.token.pos(), Op: symbol}
		op.left, op.right = &node.Left, &node.Right
		return b.emitOperator(&mark{node: node}, op, nil)
	}
	node := &ast.Quantified{Pos: op.token.pos(), Op: symbol, All: quantifier == "all"}
	op.left = &node.Left
	if b.peek().opensQuery {
		return b.emitOperator(&mark{node: node, query: &node.Query}, op, b.subquery)
	}
	return b.emitOperator(&mark{node: node, slots: []*ast.Expr{&node.Array}}, op, b.parenthesized(b.expr))
}

func (b *bridge) distinctFrom(t *token, not bool) *operator {
	b.expect("from")
	node := &ast.DistinctFrom{Pos: t.pos(), Not: not}
	return b.emitOperator(&mark{node: node}, operator{
		rank: rankIs, token: t, left: &node.Left, right: &node.Right,
	}, nil)
}

var isTests = map[string]ast.Test{
	"null": ast.IsNull, "true": ast.IsTrue, "false": ast.IsFalse, "unknown": ast.IsUnknown,
}

func (b *bridge) isTest() *operator {
	t := b.next()
	node := &ast.Is{Pos: t.pos(), Not: t.Is("notnull")}
	if t.Is("is") {
		node.Not = b.accept("not")
		b.refuse("DOCUMENT", "NORMALIZED", "NFC NORMALIZED", "NFD NORMALIZED", "NFKC NORMALIZED", "NFKD NORMALIZED")
		node.Test = isTests[b.expectAny("null", "true", "false", "unknown")]
	}
	return b.emitOperator(&mark{node: node}, operator{rank: rankIs, token: t, left: &node.Operand}, nil)
}

// The functions that prepare a pattern.
const (
	likeEscape    = "like_escape"
	similarEscape = "similar_to_escape"
)

// predicate copies [NOT] IN, BETWEEN, LIKE, ILIKE or SIMILAR TO, if one comes next.
func (b *bridge) predicate() *operator {
	op := operator{rank: rankLike, token: b.peek()}
	pos, negation := b.pos(), ""
	not := b.ahead(1).isAny("in", "between", "like", "ilike", "similar") && b.accept("not")
	if not {
		negation = "!"
	}
	switch b.acceptAny("in", "between", "like", "ilike", "similar") {
	case "in":
		return b.in(not, op)
	case "between":
		node := &ast.Between{Pos: pos, Not: not, Symmetric: b.acceptAny("symmetric", "asymmetric") == "symmetric"}
		op.left, op.right = &node.Operand, &node.High
		return b.emitOperator(&mark{node: node, slots: []*ast.Expr{&node.Low}}, op, func() {
			b.exprIn(plainExpr)
			b.expect("and")
		})
	case "like":
		op.pattern = true
		return b.binary(negation+"~~", op)
	case "ilike":
		op.pattern = true
		return b.binary(negation+"~~*", op)
	case "similar":
		b.expect("to")
		pattern := &ast.Call{Pos: pos, Name: similarEscape, Args: make([]ast.Expr, 1)}
		node := &ast.Binary{Pos: pos, Op: negation + "~", Right: pattern}
		op.pattern, op.left, op.right = true, &node.Left, &pattern.Args[0]
		return b.emitOperator(&mark{node: node}, op, nil)
	}
	return nil
}

func (b *bridge) in(not bool, op operator) *operator {
	pos := op.token.pos()
	if !b.peek().opensQuery {
		node := &ast.In{Pos: pos, Not: not}
		op.left = &node.Operand
		return b.emitOperator(&mark{node: node, list: &node.List}, op, b.parenthesized(b.exprList))
	}
	node := &ast.Quantified{Pos: pos, Op: "="}
	m := &mark{node: node, query: &node.Query}
	if not {
		m.node = &ast.Not{Pos: pos, Operand: node}
	}
	op.left = &node.Left
	return b.emitOperator(m, op, b.subquery)
}

// cast copies a cast or a collation, if one comes next.
func (b *bridge) cast(context exprContext) bool {
	pos := b.pos()
	switch {
	case b.accept("::"):
		node := &ast.Cast{Pos: pos, Type: b.typeName()}
		b.emitMark(b.suffix(node, &node.Operand))
	case context != plainExpr && b.accept("collate"):
		names := b.dottedName()
		node := &ast.Collate{Pos: pos, Collation: names[len(names)-1]}
		b.emitMark(b.suffix(node, &node.Operand))
	default:
		return false
	}
	return true
}

// indirection copies any subscripts and field names, and counts them.
func (b *bridge) indirection() (count int) {
	for ; ; count++ {
		switch pos := b.pos(); {
		case b.accept("."):
			node := &ast.Field{Pos: pos, Name: b.take(b.sees("*") || b.peek().Allows(0))}
			b.emitMark(b.suffix(node, &node.Operand))
		case b.accept("["):
			node := &ast.Subscript{Pos: pos}
			m := b.suffix(node, &node.Operand)
			b.emitCall(m, func() { b.subscript(m, node) })
		default:
			return count
		}
	}
}

// suffix starts an operator of the tightest rank, which needs no stand-in.
func (b *bridge) suffix(node ast.Expr, operand *ast.Expr) *mark {
	b.emit(carriers[rankSuffix])
	return &mark{node: node, operator: &operator{rank: rankSuffix, left: operand}}
}

func (b *bridge) subscript(m *mark, node *ast.Subscript) {
	if !b.sees(":") {
		b.argument(m, &node.Low)
	}
	if node.Slice = b.accept(":"); node.Slice && !b.sees("]") {
		b.argument(m, &node.High)
	}
	b.expect("]")
	node.Continued = b.sees("[")
}
