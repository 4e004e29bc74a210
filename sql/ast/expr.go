// Package ast is the syntax tree that the binder reads: what the user wrote,
// with names case-folded and PostgreSQL's alternative spellings reduced to one.
// Nothing in it is resolved or typed. Parentheses leave no node.
//
// It is an engine part, not supported API.
package ast

// Pos is a byte offset into the text that was parsed. Every node embeds one:
// where it starts or, for an operator, where the operator stands.
type Pos int

// Offset returns the position in the form that sqlerr.Error.At takes.
func (p Pos) Offset() int { return int(p) }

// Node is any part of the tree.
type Node interface{ Offset() int }

// Ident is a case-folded name and its place.
type Ident struct {
	Pos
	Name string
}

// Expr is a value expression. It is always a pointer to a struct of this package.
type Expr interface {
	Node
	expr()
}

// LiteralKind says how a constant was written.
type LiteralKind uint8

// The kinds of constant.
const (
	Null    LiteralKind = iota
	Bool                // "true" or "false"
	Integer             // digits only, of any length
	Decimal             // with a point or an exponent
	String              // the value, with quotes and escapes resolved
)

// Literal is a constant. As in PostgreSQL, a minus before a number is part of
// its Text. A typed literal such as DATE '2020-01-01' is a Cast of a String.
type Literal struct {
	Pos
	Kind LiteralKind
	Text string
}

// Param is $Number, counted from 1.
type Param struct {
	Pos
	Number int
}

// ColumnRef is a dotted name such as c, t.c or s.t.c.
type ColumnRef struct {
	Pos
	Names []string
}

// Star is * or t.*. The star of count(*) is Call.Star.
type Star struct {
	Pos
	Qualifier []string
	// Exclude are the columns to leave out. Each of Replace computes the column that has its alias, and each of Rename
	// gives a column an alias.
	Exclude         []*ColumnRef
	Replace, Rename []SelectItem
}

// All is the word ALL as the one key of GROUP BY or ORDER BY.
type All struct{ Pos }

// Default is the word DEFAULT, which means something only in INSERT and UPDATE.
type Default struct{ Pos }

// Unary is a prefix operator other than NOT.
type Unary struct {
	Pos
	Op      string
	Operand Expr
}

// Binary is an infix operator by its symbol, with != spelled <>.
//
// The pattern predicates are operators too, as they are in PostgreSQL: LIKE is
// ~~, NOT LIKE !~~, ILIKE ~~* and NOT ILIKE !~~*, and with ESCAPE e the pattern
// is the call like_escape(p, e). SIMILAR TO is ~ or !~ of similar_to_escape(p[, e]).
type Binary struct {
	Pos
	Op          string
	Left, Right Expr
}

// Logical is a chain of two or more operands joined by AND, or else by OR.
type Logical struct {
	Pos
	Or       bool
	Operands []Expr
}

// Not is NOT Operand.
type Not struct {
	Pos
	Operand Expr
}

// Test is what follows IS.
type Test uint8

// The tests of Is.
const (
	IsNull Test = iota
	IsTrue
	IsFalse
	IsUnknown
)

// Is is Operand IS [NOT] Test.
type Is struct {
	Pos
	Operand Expr
	Not     bool
	Test    Test
}

// DistinctFrom is Left IS [NOT] DISTINCT FROM Right.
type DistinctFrom struct {
	Pos
	Not         bool
	Left, Right Expr
}

// Between is Operand [NOT] BETWEEN [SYMMETRIC] Low AND High.
type Between struct {
	Pos
	Not, Symmetric     bool
	Operand, Low, High Expr
}

// In is Operand [NOT] IN (List). IN over a subquery is a Quantified with "=",
// and NOT IN is the Not of that.
type In struct {
	Pos
	Not     bool
	Operand Expr
	List    []Expr
}

// Quantified is Left Op ANY (...) or Left Op ALL (...), over either Query or Array.
type Quantified struct {
	Pos
	Op    string
	All   bool
	Left  Expr
	Query *Query
	Array Expr
}

// SubqueryKind says what a Subquery makes of its rows.
type SubqueryKind uint8

// The kinds of Subquery.
const (
	ScalarSubquery SubqueryKind = iota
	ExistsSubquery
	ArraySubquery
)

// Subquery is (query), EXISTS (query) or ARRAY (query).
type Subquery struct {
	Pos
	Kind  SubqueryKind
	Query *Query
}

// Case is a CASE expression. Operand and Else may be nil.
type Case struct {
	Pos
	Operand Expr
	Whens   []When
	Else    Expr
}

// When is one arm of a Case.
type When struct{ Condition, Result Expr }

// Cast is CAST(Operand AS Type), Operand::Type or a typed literal.
type Cast struct {
	Pos
	Operand Expr
	Type    *TypeName
	// Try makes it TRY_CAST, which gives NULL for a value that does not convert.
	Try bool
}

// TypeName is a type as written. The SQL keyword spellings are reduced to
// PostgreSQL's own names: bool, int2, int4, int8, float4, float8, numeric,
// varchar, bpchar, time, timetz, timestamp, timestamptz, interval, bit, varbit.
// A bare CHAR is bpchar(1), except in a typed literal. Other names are as typed.
type TypeName struct {
	Pos
	Schema    string
	Name      string
	Modifiers []int
	// Fields restricts an interval: "year", "day to second" and so on.
	Fields string
	// Dimensions counts the brackets after it.
	Dimensions int
	// Parts are the types within struct(...), map(...) or list(...), and Names those of a struct's fields.
	Parts []*TypeName
	Names []Ident
}

// Call is a function call, an aggregate or a window function.
//
// Special syntax is reduced to the call that PostgreSQL makes of it:
//
//	EXTRACT(f FROM x)               extract('f', x)
//	SUBSTRING(s FROM a FOR b)       substring(s, a, b)
//	TRIM(LEADING c FROM s)          ltrim(s, c); likewise rtrim and btrim
//	POSITION(a IN b)                position(b, a)
//	OVERLAY(s PLACING r FROM a)     overlay(s, r, a)
//	x AT TIME ZONE z                timezone(z, x)
//	(a, b) OVERLAPS (c, d)          overlaps(a, b, c, d)
//	CURRENT_DATE, CURRENT_USER ...  current_date(), current_user() ...
//
// COALESCE, NULLIF, GREATEST, LEAST and GROUPING are calls of those names.
type Call struct {
	Pos
	Schema   string
	Name     string
	Args     []Expr
	Star     bool
	Distinct bool
	// Variadic says that the last argument is an array of arguments.
	Variadic    bool
	IgnoreNulls bool
	// OrderBy stands inside the parentheses or, if WithinGroup is set, after them.
	OrderBy     []SortKey
	WithinGroup bool
	Filter      Expr
	Over        *Window
}

// NamedArg is Name => Value among a Call's arguments.
type NamedArg struct {
	Pos
	Name  string
	Value Expr
}

// Row is ROW(...) or a parenthesized list of two or more.
type Row struct {
	Pos
	Fields []Expr
}

// Array is ARRAY[...].
type Array struct {
	Pos
	Elements []Expr
}

// Subscript is Operand[Low], or the slice Operand[Low:High], whose bounds may be nil.
type Subscript struct {
	Pos
	Operand   Expr
	Slice     bool
	Low, High Expr
	// Continued is set if another subscript follows directly: a[1][2], but not (a[1])[2].
	Continued bool
}

// Field is (Operand).Name. Name is "*" for all fields.
type Field struct {
	Pos
	Operand Expr
	Name    string
}

// Collate is Operand COLLATE Collation, without the collation's schema.
type Collate struct {
	Pos
	Operand   Expr
	Collation string
}

// GroupingKind tells ROLLUP, CUBE and GROUPING SETS apart.
type GroupingKind uint8

// The kinds of GroupingSet.
const (
	Rollup GroupingKind = iota
	Cube
	Sets
)

// GroupingSet stands only in GROUP BY, or among the Items of Sets. There a
// parenthesized list is a Row, and () is a Row without fields.
type GroupingSet struct {
	Pos
	Kind  GroupingKind
	Items []Expr
}

func (*Literal) expr()      {}
func (*Param) expr()        {}
func (*ColumnRef) expr()    {}
func (*Star) expr()         {}
func (*All) expr()          {}
func (*Default) expr()      {}
func (*Unary) expr()        {}
func (*Binary) expr()       {}
func (*Logical) expr()      {}
func (*Not) expr()          {}
func (*Is) expr()           {}
func (*DistinctFrom) expr() {}
func (*Between) expr()      {}
func (*In) expr()           {}
func (*Quantified) expr()   {}
func (*Subquery) expr()     {}
func (*Case) expr()         {}
func (*Cast) expr()         {}
func (*Call) expr()         {}
func (*NamedArg) expr()     {}
func (*Row) expr()          {}
func (*Array) expr()        {}
func (*Subscript) expr()    {}
func (*Field) expr()        {}
func (*Collate) expr()      {}
func (*GroupingSet) expr()  {}
