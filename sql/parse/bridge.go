package parse

import (
	"fmt"
	"strconv"
	"sync"

	"github.com/pingcap/tidb/pkg/parser"
	tidb "github.com/pingcap/tidb/pkg/parser/ast"
	"github.com/pingcap/tidb/pkg/parser/mysql"
	_ "github.com/pingcap/tidb/pkg/parser/test_driver" // the parser needs a driver for constants

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
)

// A stack overflow cannot be recovered, so depth is bounded before any walk.
const (
	// maxNesting bounds brackets and CASE, which the bridge enters by recursion.
	maxNesting = 1000
	// maxHeight bounds a path through the tree, on which an operator, join or
	// set operation weighs nestedWeight. AND, OR and the commas of FROM weigh
	// one, since they nest in TiDB's tree only.
	maxHeight    = 5000 * nestedWeight
	nestedWeight = 50
)

func tooComplex(offset int) {
	panic(sqlerr.New(sqlerr.StatementTooComplex, "statement is nested too deeply").
		WithHint("The limits are %d levels of parentheses and %d chained operators, joins or set operations.",
			maxNesting, maxHeight/nestedWeight).At(offset))
}

// mark is a node that still lacks its children. TiDB sees a name or a call, and
// the adapter stores the call's arguments where the mark says: a subquery in
// query, the last ones in slots, and all before those in list.
type mark struct {
	node     ast.Node
	query    **ast.Query
	list     *[]ast.Expr
	slots    []*ast.Expr
	operator *operator
	// byName marks the first of a body that follows UNION BY NAME.
	byName bool
	// suffixes belong to the FROM item that ends with the mark. Each is given what it follows, and returns itself.
	suffixes []func(ast.FromItem) ast.FromItem
}

// slot names the place of the next argument that is not part of the list.
func (m *mark) slot(place *ast.Expr) { m.slots = append(m.slots, place) }

// bridge rewrites the tokens of one query as text for TiDB.
type bridge struct {
	*reader
	out   []byte
	marks []*mark
	// keywords are the copied words whose order only TiDB checks.
	keywords []copiedKeyword
}

type copiedKeyword struct {
	offset int // in bridge.out
	token  *token
}

func (b *bridge) emit(text string) { b.out = append(b.out, text...) }

// copyKeyword consumes the next token and emits text in its place.
func (b *bridge) copyKeyword(text string) {
	b.emit(" ")
	b.keywords = append(b.keywords, copiedKeyword{len(b.out), b.next()})
	b.emit(text)
	b.emit(" ")
}

// emitIndex adds m to the table and emits its index.
func (b *bridge) emitIndex(m *mark) {
	b.out = strconv.AppendInt(b.out, int64(len(b.marks)), 10)
	b.marks = append(b.marks, m)
}

func (b *bridge) emitMark(m *mark) {
	b.emit("`#")
	b.emitIndex(m)
	b.emit("`")
}

// emitNode emits a mark without arguments.
func (b *bridge) emitNode(node ast.Node) { b.emitMark(&mark{node: node}) }

// emitCall emits m as a call of whatever arguments emits.
func (b *bridge) emitCall(m *mark, arguments func()) {
	b.emitMark(m)
	b.emit("(")
	arguments()
	b.emit(")")
}

// separate emits the comma that any argument but the first needs.
func (b *bridge) separate() {
	if b.out[len(b.out)-1] != '(' {
		b.emit(",")
	}
}

// copyList copies one or more items with commas between them, and counts them.
func (b *bridge) copyList(item func()) int {
	item()
	count := 1
	for ; b.accept(","); count++ {
		b.emit(",")
		item()
	}
	return count
}

// chain runs copyChain, which returns the weight of the links that it copied,
// and checks the height that they reach on top of their operands.
func (b *bridge) chain(copyChain func() int) {
	start, siblings := b.peek().Start, b.height
	if b.nesting++; b.nesting > 3*maxNesting { // a subquery in FROM is up to three chains
		tooComplex(start)
	}
	b.height = 0
	weight := copyChain()
	if b.height += weight; b.height > maxHeight {
		tooComplex(start)
	}
	b.height = max(b.height, siblings)
	b.nesting--
}

var parsers = sync.Pool{New: func() any {
	p := parser.New()
	p.SetSQLMode(mysql.ModePipesAsConcat)
	return p
}}

// cross has TiDB parse what write emits.
func (r *reader) cross(write func(*bridge)) (adapter, tidb.StmtNode) {
	b := &bridge{reader: r}
	write(b)
	p := parsers.Get().(*parser.Parser)
	defer parsers.Put(p)
	statements, _, err := p.ParseSQL(string(b.out))
	if err != nil {
		r.syntaxError(b.blame(err))
	}
	return adapter{reader: r, marks: b.marks}, statements[0]
}

// blame finds the user's token that TiDB stopped at.
func (b *bridge) blame(err error) *token {
	culprit := b.peek()
	var line, column int
	if _, err := fmt.Sscanf(err.Error(), "line %d column %d", &line, &column); err == nil {
		for _, keyword := range b.keywords {
			if keyword.offset < column {
				culprit = keyword.token
			}
		}
	}
	return culprit
}

func (r *reader) parseQuery() *ast.Query {
	a, tree := r.cross((*bridge).query)
	return a.query(tree)
}

// parseSelect parses a part of another statement, which write wraps in a SELECT.
func (r *reader) parseSelect(write func(*bridge)) (adapter, *tidb.SelectStmt) {
	a, tree := r.cross(write)
	return a, tree.(*tidb.SelectStmt)
}

func (r *reader) parseExpr(context exprContext) ast.Expr {
	a, tree := r.parseSelect(func(b *bridge) {
		b.emit("SELECT ")
		b.exprIn(context)
	})
	return a.expr(tree.Fields.Fields[0].Expr)
}

func (r *reader) anyExpr() ast.Expr { return r.parseExpr(anyExpr) }

func (r *reader) parseFrom() []ast.FromItem {
	a, tree := r.parseSelect(func(b *bridge) {
		b.emit("SELECT 1 FROM ")
		b.fromList()
	})
	return a.fromList(tree.From.TableRefs)
}

// parseItems parses the list after RETURNING.
func (r *reader) parseItems() (items []ast.SelectItem) {
	a, tree := r.parseSelect(func(b *bridge) {
		b.emit("SELECT ")
		b.copyList(func() { items = append(items, ast.SelectItem{Alias: b.selectItem()}) })
	})
	for i, field := range tree.Fields.Fields {
		items[i].Expr = a.expr(field.Expr)
	}
	return items
}

func (r *reader) parseWith() (with *ast.With) {
	a, tree := r.parseSelect(func(b *bridge) {
		with = b.with()
		b.emit("SELECT 1")
	})
	a.with(tree.With)
	return with
}
