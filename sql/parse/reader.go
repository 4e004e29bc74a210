package parse

import (
	"slices"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/sql/lex"
)

// token is a node of the token tree: an opening bracket knows where it closes.
type token struct {
	lex.Token
	// span is how many tokens ahead the next sibling stands.
	span int32
	// opensQuery tells ((SELECT 1) UNION ...) from ((SELECT 1) + 2).
	opensQuery bool
}

// reader is a cursor over the tokens of a text. The last token is lex.End.
type reader struct {
	source string
	tokens []token
	at     int
	// into takes the INTO clause of the query that is being read. It is nil where none may stand.
	into *ast.CreateTable
	// nesting counts the chains that are being copied, and height is that of the tallest finished part of the
	// innermost. One bridge may begin within another.
	nesting, height int
	// qualifiers, once it is needed, has each name that stands before a dot.
	qualifiers map[string]bool
}

// The limits of one text, all of which is in memory as tokens and then as trees.
const (
	maxTextBytes = 256 << 20
	maxTokens    = 5_000_000
)

func newReader(source string) *reader {
	if len(source) > maxTextBytes {
		failWith(sqlerr.ProgramLimitExceeded, 0, "statement is longer than the limit of %d MB", maxTextBytes>>20)
	}
	if offset, err := lex.CheckEncoding(source); err != nil {
		panic(err.At(offset))
	}
	r := &reader{source: source, tokens: make([]token, 0, expectedTokens(source))}
	lexer := lex.Lexer{Source: source}
	var open []int
	for {
		t := lexer.Next()
		r.tokens = append(r.tokens, token{Token: t, span: 1})
		switch {
		case t.Kind == lex.Invalid:
			panic(withoutSecret(lexer.Err, source))
		case t.Kind == lex.End:
			for _, unclosed := range slices.Backward(open) {
				r.closeBracket(unclosed)
			}
			return r
		case t.Is("("), t.Is("["):
			if open = append(open, len(r.tokens)-1); len(open) > maxNesting {
				tooComplex(t.Start)
			}
		case len(open) > 0 && (t.Is(")") || t.Is("]")):
			r.closeBracket(open[len(open)-1])
			open = open[:len(open)-1]
		}
	}
}

// expectedTokens guesses the tokens of a short text. It counts those of a long one, so that
// too many are refused before any is stored.
func expectedTokens(source string) (count int) {
	const short = 16 << 10
	if len(source) <= short {
		return len(source)/4 + 2
	}
	lexer := lex.Lexer{Source: source}
	for t := lexer.Next(); t.Kind != lex.End && t.Kind != lex.Invalid; t = lexer.Next() {
		if count++; count > maxTokens {
			panic(sqlerr.New(sqlerr.ProgramLimitExceeded, "statement has more than the limit of %d tokens", maxTokens).
				WithHint("Send the rows with COPY, or in several statements one after another.").At(t.Start))
		}
	}
	return count + 1
}

// closeBracket ends, at the latest token, the bracket at index open.
func (r *reader) closeBracket(open int) {
	bracket, first := &r.tokens[open], r.ahead(open+1)
	bracket.span = int32(len(r.tokens) - open)
	switch {
	case !bracket.Is("("):
	case first.Is("values"):
		bracket.opensQuery = r.ahead(open + 2).Is("(")
	case first.opensQuery:
		bracket.opensQuery = r.ahead(r.after(open+1)).isAny(
			")", "union", "intersect", "except", "order", "limit", "offset", "fetch", "for")
	default:
		bracket.opensQuery = first.isAny("select", "with", "table", "from") || r.opensAnalystQuery(open)
	}
}

func (t *token) isAny(texts ...string) bool { return slices.ContainsFunc(texts, t.Is) }

func (t *token) pos() ast.Pos { return ast.Pos(t.Start) }

func (r *reader) peek() *token { return &r.tokens[r.at] }

func (r *reader) ahead(n int) *token { return &r.tokens[min(r.at+n, len(r.tokens)-1)] }

// after returns how far ahead the sibling of the token n ahead stands.
func (r *reader) after(n int) int { return n + int(r.ahead(n).span) }

func (r *reader) pos() ast.Pos { return r.peek().pos() }

func (r *reader) next() *token {
	t := r.peek()
	r.at = min(r.at+1, len(r.tokens)-1)
	return t
}

// sees reports whether this sequence of keywords and symbols comes next.
func (r *reader) sees(texts ...string) bool {
	for i, text := range texts {
		if !r.ahead(i).Is(text) {
			return false
		}
	}
	return true
}

// accept consumes the whole sequence, or nothing.
func (r *reader) accept(texts ...string) bool {
	if !r.sees(texts...) {
		return false
	}
	r.at += len(texts)
	return true
}

// acceptAny consumes one of the choices and returns it, or else returns "".
func (r *reader) acceptAny(choices ...string) string {
	if !r.peek().isAny(choices...) {
		return ""
	}
	return r.next().Text
}

func (r *reader) expect(texts ...string) {
	for _, text := range texts {
		r.expectAny(text)
	}
}

func (r *reader) expectAny(choices ...string) string {
	return r.take(r.peek().isAny(choices...))
}

// take consumes the next token if it fits, and is a syntax error if not.
func (r *reader) take(fits bool) string {
	if !fits {
		r.unexpected()
	}
	return r.next().Text
}

func (r *reader) skipSemicolons() {
	for r.sees(";") {
		r.next()
	}
}

func (r *reader) atStatementEnd() bool { return r.peek().Kind == lex.End || r.sees(";") }

// sourceSince returns the text from an offset to the end of the last token read.
func (r *reader) sourceSince(start ast.Pos) string { return r.source[start:r.tokens[r.at-1].End] }

func (r *reader) name() string { return r.take(r.peek().Allows(lex.AsName)) }

// label reads a name in a place where any keyword will do.
func (r *reader) label() string { return r.take(r.peek().Allows(0)) }

func (r *reader) stringValue() string { return r.take(r.peek().Kind == lex.String) }

func (r *reader) ident() ast.Ident { return ast.Ident{Pos: r.pos(), Name: r.name()} }

func (r *reader) integer() int {
	value, err := strconv.ParseInt(r.peek().Text, 10, 32)
	r.take(r.peek().Kind == lex.Integer && err == nil)
	return int(value)
}

// commaList reads one or more items.
func commaList[T any](r *reader, item func() T) []T {
	items := []T{item()}
	for r.accept(",") {
		items = append(items, item())
	}
	return items
}

// columnNames reads an optional list of names in parentheses.
func (r *reader) columnNames() []ast.Ident {
	if r.peek().opensQuery || !r.sees("(") {
		return nil
	}
	return parenthesized(r, r.ident)
}

func (r *reader) dottedName() []string {
	names := []string{r.name()}
	for r.accept(".") {
		names = append(names, r.label())
	}
	return names
}

func (r *reader) tableName() ast.TableName {
	pos := r.pos()
	return qualified(pos, r.dottedName())
}

func qualified(pos ast.Pos, names []string) ast.TableName {
	if len(names) > 3 {
		fail(pos, "improper qualified name (too many dotted names): %s", strings.Join(names, "."))
	}
	var parts [3]string
	copy(parts[3-len(names):], names)
	return ast.TableName{Pos: pos, Catalog: parts[0], Schema: parts[1], Name: parts[2]}
}

// relation reads [ONLY] name [*]. No table inherits, so all forms mean the same.
func (r *reader) relation() ast.TableName {
	if r.accept("only", "(") {
		name := r.tableName()
		r.expect(")")
		return name
	}
	if r.accept("only") {
		return r.tableName()
	}
	name := r.tableName()
	r.accept("*")
	return name
}

// unexpected reports a syntax error at the next token.
func (r *reader) unexpected() { r.syntaxError(r.peek()) }

func (r *reader) syntaxError(t *token) {
	if t.Kind == lex.End {
		fail(t.pos(), "syntax error at end of input")
	}
	if shown := Redact(r.source); shown != r.source && !strings.HasPrefix(shown, r.source[:t.End]) {
		fail(t.pos(), "syntax error in or after a password")
	}
	fail(t.pos(), `syntax error at or near "%.200s"`, r.source[t.Start:t.End])
}

// refuse fails with 0A000 if one of the phrases comes next. Each is written as
// the message shows it: keywords in capitals with one space between.
func (r *reader) refuse(phrases ...string) {
	if r.peek().Kind != lex.Word {
		return
	}
	for _, phrase := range phrases {
		first, _, _ := strings.Cut(phrase, " ")
		if strings.EqualFold(first, r.peek().Text) && r.sees(strings.Fields(strings.ToLower(phrase))...) {
			unsupported(r.pos(), phrase)
		}
	}
}

func fail(at ast.Pos, format string, args ...any) { failWith(sqlerr.SyntaxError, at, format, args...) }

func failWith(code sqlerr.Code, at ast.Pos, format string, args ...any) {
	panic(sqlerr.New(code, format, args...).At(at.Offset()))
}

func unsupported(at ast.Pos, feature string) {
	panic(sqlerr.Unsupported("%s", feature).At(at.Offset()))
}

// parenthesized reads one or more items in parentheses.
func parenthesized[T any](r *reader, item func() T) []T {
	r.expect("(")
	items := commaList(r, item)
	r.expect(")")
	return items
}

// storedExpr reads an expression, and keeps its text.
func (r *reader) storedExpr(context exprContext) *ast.Source {
	start := r.pos()
	e := r.parseExpr(context)
	return &ast.Source{Pos: start, Expr: e, Text: r.sourceSince(start)}
}

func (r *reader) cascade() bool { return r.acceptAny("cascade", "restrict") == "cascade" }
