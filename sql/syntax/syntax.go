// Package syntax turns PostgreSQL text into the tree of package ast.
package syntax

import (
	"iter"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/syntax/ast"
)

// Parse parses every statement in text. Empty statements are dropped.
func Parse(text string) ([]ast.Statement, error) { return nil, sqlerr.Unsupported("parsing") }

// ParseOne parses text that holds exactly one statement.
func ParseOne(text string) (ast.Statement, error) { return nil, sqlerr.Unsupported("parsing") }

// ParseQuery parses text that holds exactly one query, such as a stored view.
func ParseQuery(text string) (*ast.Query, error) { return nil, sqlerr.Unsupported("parsing") }

// ParseExpr parses a lone expression, such as a stored default.
func ParseExpr(text string) (ast.Expr, error) { return nil, sqlerr.Unsupported("parsing") }

// ParseType parses a lone type name.
func ParseType(text string) (*ast.TypeName, error) { return nil, sqlerr.Unsupported("parsing") }

// Span is one statement of a script, without its semicolon.
type Span struct {
	Text string
	// Offset is where Text starts in the script, and End is just past the semicolon.
	Offset, End int
}

// Split yields a script's statements one at a time, without parsing them. A
// lexical error makes the rest one span, for the parser to report.
func Split(script string) iter.Seq[Span] { return nil }

// Substitute replaces psql's :name, :'name' and :"name" outside strings and
// comments. As in psql, a name that variables lacks is left alone.
func Substitute(text string, variables map[string]string) string { return text }

// QuoteIdent returns name as SQL, in quotes if it needs them.
func QuoteIdent(name string) string { return name }

// QuoteLiteral returns value as a SQL string constant.
func QuoteLiteral(value string) string { return value }
