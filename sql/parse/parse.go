// Package parse turns PostgreSQL text into the tree of package ast. It is an
// engine part, not supported API, and is safe for concurrent use.
//
// Queries are parsed by TiDB's parser, whose grammar is MySQL's:
//
//	text -> lex -> bridge -> TiDB -> adapter -> ast
//	                  \____ marks ____/
//
// The bridge copies a query's skeleton, and replaces all that MySQL lacks or
// would misread by a mark: a quoted name such as `#7` that indexes a table of
// half-built nodes. TiDB finds how clauses, joins and operators nest, and the
// adapter follows its tree to put the nodes together. No byte of the user's
// text reaches TiDB.
//
//	PostgreSQL                     What TiDB is given
//	a name, literal or $1          `#7`
//	a call, CAST, ARRAY or ROW     `#7`(args)
//	f(x) OVER (...)                FIRST_VALUE(`#7`(x)) OVER (`#8` PARTITION BY ...)
//	an operator                    a + `#7` + b, by a MySQL operator of the same rank
//	x::t, x[i], (x).f, COLLATE     x || `#7`(i)
//	DISTINCT ON, VALUES, hints     SELECT `#7`(args), ...
//	a FROM item                    `#7`, or (SELECT ...) `#7`
//	any join                       LEFT JOIN ... ON `#7`(condition)
//	LIMIT, OFFSET, frame offsets   further sort keys; LIMIT 7 names the query's mark
//
// Other statements share nothing with MySQL. They are read from the tokens, and
// hand the queries and expressions inside them to the bridge.
package parse

import (
	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// Parse parses every statement in text. Empty statements are dropped.
func Parse(text string) ([]ast.Statement, error) {
	return parse(text, func(r *reader) (statements []ast.Statement) {
		for r.skipSemicolons(); r.peek().Kind != lex.End; r.skipSemicolons() {
			statements = append(statements, r.statement())
			if !r.atStatementEnd() {
				r.unexpected()
			}
		}
		return statements
	})
}

// ParseOne parses text that holds exactly one statement.
func ParseOne(text string) (ast.Statement, error) { return parse(text, (*reader).statement) }

// ParseQuery parses text that holds exactly one query, such as a stored view.
func ParseQuery(text string) (*ast.Query, error) { return parse(text, (*reader).parseQuery) }

// ParseExpr parses a lone expression, such as a stored default.
func ParseExpr(text string) (ast.Expr, error) {
	return parse(text, func(r *reader) ast.Expr { return r.parseExpr(anyExpr) })
}

// ParseType parses a lone type name.
func ParseType(text string) (*ast.TypeName, error) { return parse(text, (*reader).typeName) }

// parse applies read to the whole of text. Inside this package a fault in the
// text unwinds as a panic of *sqlerr.Error, which stops here.
func parse[T any](text string, read func(*reader) T) (result T, err error) {
	defer sqlerr.Catch(&err)
	r := newReader(text)
	parsed := read(r)
	if r.skipSemicolons(); r.peek().Kind != lex.End {
		r.unexpected()
	}
	return parsed, nil
}
