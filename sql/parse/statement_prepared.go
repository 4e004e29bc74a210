package parse

import (
	"math"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// sessionObject reads a statement about prepared statements or cursors, and returns nil for any other.
func (r *reader) sessionObject(pos ast.Pos) ast.Statement {
	switch verb := r.acceptAny("prepare", "execute", "deallocate", "declare", "fetch", "move", "close", "discard",
		"unlisten"); verb {
	case "prepare":
		return r.prepare(pos)
	case "execute":
		execute := &ast.Execute{Pos: pos, Name: r.name()}
		if r.accept("(") {
			execute.Args = commaList(r, func() ast.Expr { return r.parseExpr(anyExpr) })
			r.expect(")")
		}
		return execute
	case "deallocate":
		if !r.nextIsLast() {
			r.accept("prepare")
		}
		return &ast.Deallocate{Pos: pos, Name: r.nameUnless("all")}
	case "declare":
		return r.declare(pos)
	case "fetch", "move":
		fetch := &ast.Fetch{Pos: pos, Move: verb == "move", Count: 1}
		if !r.nextIsLast() {
			fetch.Direction, fetch.Count = r.fetchDirection()
			r.acceptAny("from", "in")
		}
		fetch.Cursor = r.name()
		return fetch
	case "close":
		return &ast.Close{Pos: pos, Name: r.nameUnless("all")}
	case "discard":
		target := strings.TrimSuffix(r.expectAny("all", "plans", "sequences", "temp", "temporary"), "orary")
		return &ast.Discard{Pos: pos, Target: ast.DiscardTarget(strings.ToUpper(target))}
	case "unlisten":
		r.nameUnless("*")
		return &ast.Unlisten{Pos: pos}
	}
	return nil
}

// nextIsLast reports whether the next token ends the statement, and so is a name even if it is a keyword.
func (r *reader) nextIsLast() bool { return r.ahead(1).Kind == lex.End || r.ahead(1).Is(";") }

// nameUnless reads a name, or the word for every name, which it returns as "".
func (r *reader) nameUnless(every string) string {
	if r.accept(every) {
		return ""
	}
	return r.name()
}

func (r *reader) prepare(pos ast.Pos) *ast.Prepare {
	if r.sees("transaction") && r.ahead(1).Kind == lex.String {
		unsupported(pos, "PREPARE TRANSACTION")
	}
	prepare := &ast.Prepare{Pos: pos, Name: r.name()}
	if r.accept("(") {
		prepare.ParamTypes = commaList(r, r.typeName)
		r.expect(")")
	}
	r.expect("as")
	if !r.seesQuery() && !r.peek().isAny("insert", "update", "delete", "merge") {
		r.unexpected()
	}
	prepare.Statement = r.statement()
	prepare.Text = r.sourceSince(pos)
	return prepare
}

func (r *reader) declare(pos ast.Pos) *ast.Declare {
	declare := &ast.Declare{Pos: pos, Name: r.name()}
	for !r.accept("cursor") {
		// Every cursor reads a snapshot, and so is insensitive.
		switch r.expectAny("binary", "scroll", "no", "insensitive", "asensitive") {
		case "binary":
			declare.Binary = true
		case "scroll":
			declare.Scroll = true
		case "no":
			r.expect("scroll")
			declare.NoScroll = true
		}
	}
	if declare.Scroll && declare.NoScroll {
		failWith(sqlerr.InvalidCursorDefinition, pos, "cannot specify both SCROLL and NO SCROLL")
	}
	if choice := r.acceptAny("with", "without"); choice != "" {
		r.expect("hold")
		declare.Hold = choice == "with"
	}
	r.expect("for")
	declare.Query = r.parseQuery()
	declare.Text = r.sourceSince(pos)
	return declare
}

func (r *reader) fetchDirection() (ast.Direction, int64) {
	switch r.acceptAny("next", "prior", "first", "last", "absolute", "relative", "forward", "backward") {
	case "next":
		return ast.Forward, 1
	case "prior":
		return ast.Forward, -1
	case "first":
		return ast.Absolute, 1
	case "last":
		return ast.Absolute, -1
	case "absolute":
		return ast.Absolute, r.signedInteger()
	case "relative":
		return ast.Relative, r.signedInteger()
	case "backward":
		return ast.Forward, -r.fetchCount()
	}
	return ast.Forward, r.fetchCount()
}

func (r *reader) fetchCount() int64 {
	switch {
	case r.accept("all"):
		return math.MaxInt64
	case r.peek().Kind == lex.Integer || r.peek().isAny("+", "-"):
		return r.signedInteger()
	}
	return 1
}

func (r *reader) signedInteger() int64 {
	if r.acceptAny("+", "-") == "-" {
		return -int64(r.integer())
	}
	return int64(r.integer())
}
