package ast

import "slices"

// Query is a body with the clauses that may surround any body.
type Query struct {
	Pos
	With    *With
	Body    Body
	OrderBy []SortKey
	// Limit and Skip (the OFFSET) are nil if absent. LIMIT ALL is a NULL literal.
	Limit, Skip Expr
	WithTies    bool
	Locks       []RowLock
}

// RowLock is FOR UPDATE or FOR SHARE, on the FROM items that it names or else on all.
type RowLock struct {
	Pos
	IsShared, NoWait, SkipLocked bool
	Of                           []Ident
}

// Body is a *Select, *Values or *SetOp, or a parenthesized *Query that has
// clauses of its own. TABLE t is the Select of * from t.
type Body interface {
	Node
	body()
}

// With is a WITH clause.
type With struct {
	Pos
	Recursive bool
	CTEs      []*CTE
}

// CTE is one named query of a With.
type CTE struct {
	Pos
	Name                          string
	Columns                       []Ident
	Materialized, NotMaterialized bool
	// Either Query or Change is set.
	Query  *Query
	Change Changing
}

// HasChanges reports whether any of the CTEs changes a table. The clause may be nil.
func (w *With) HasChanges() bool {
	return w != nil && slices.ContainsFunc(w.CTEs, func(cte *CTE) bool { return cte.Change != nil })
}

// Select is one SELECT, up to its WINDOW clause.
type Select struct {
	Pos
	Hints      []Hint
	Distinct   bool // also set by DISTINCT ON
	DistinctOn []Expr
	Items      []SelectItem
	From       []FromItem
	Where      Expr
	GroupBy    []Expr
	// GroupDistinct is GROUP BY DISTINCT, which drops repeated grouping sets.
	GroupDistinct bool
	Having        Expr
	Windows       []*Window
}

// SelectItem is an output column or a *Star. Alias is empty if absent.
type SelectItem struct {
	Expr  Expr
	Alias string
}

// Hint is NAME(args) in a /*+ */ comment after SELECT. Name is in lower case.
// Each argument is a *Literal or a *ColumnRef. Text that cannot be read as a
// hint becomes the Name of a hint without arguments, so that it is warned of.
type Hint struct {
	Pos
	Name string
	Args []Expr
}

// Values is a VALUES list.
type Values struct {
	Pos
	Rows [][]Expr
}

// SetOpKind names a set operation.
type SetOpKind uint8

// The set operations.
const (
	Union SetOpKind = iota
	Intersect
	Except
)

// SetOp combines two bodies.
type SetOp struct {
	Pos
	Kind        SetOpKind
	All         bool
	Left, Right Body
}

// SortKey is one key of an ORDER BY. NullsFirst has its default filled in.
type SortKey struct {
	Expr       Expr
	Descending bool
	NullsFirst bool
}

// Window follows OVER, or is defined under Name in a WINDOW clause.
type Window struct {
	Pos
	Name string
	// Base is the window that this one builds on. OVER w sets Bare too, and
	// takes w whole, where OVER (w) may not copy a frame.
	Base        string
	Bare        bool
	PartitionBy []Expr
	OrderBy     []SortKey
	Frame       *Frame
}

// FrameUnit is what a frame's offsets count.
type FrameUnit uint8

// The frame units.
const (
	Range FrameUnit = iota
	Rows
	Groups
)

// BoundKind is the form of one end of a frame, in ascending order.
type BoundKind uint8

// The frame bounds.
const (
	UnboundedPreceding BoundKind = iota
	Preceding
	CurrentRow
	Following
	UnboundedFollowing
)

// Exclusion is a frame's EXCLUDE clause.
type Exclusion uint8

// The exclusions.
const (
	ExcludeNoOthers Exclusion = iota
	ExcludeCurrentRow
	ExcludeGroup
	ExcludeTies
)

// Frame is a window frame. The parser has checked that Start is not after End.
type Frame struct {
	Pos
	Unit       FrameUnit
	Start, End Bound
	Exclude    Exclusion
}

// Bound is one end of a Frame. Offset is set for Preceding and Following.
type Bound struct {
	Kind   BoundKind
	Offset Expr
}

// FromItem is a *TableRef, *FileRef, *FunctionRef, *SubqueryRef or *Join.
type FromItem interface {
	Node
	fromItem()
}

// Alias renames a FromItem and perhaps its first columns. Name is empty if absent.
type Alias struct {
	Pos
	Name    string
	Columns []Ident
}

// TableName names a table or a view. Catalog and Schema are empty if absent.
type TableName struct {
	Pos
	Catalog, Schema, Name string
}

// TableRef reads a table, view or CTE.
type TableRef struct {
	TableName
	Alias Alias
}

// FileRef is FROM 'path'.
type FileRef struct {
	Pos
	Path  string
	Alias Alias
}

// FunctionRef is a function in FROM. It may refer to earlier items with or without LATERAL.
type FunctionRef struct {
	Pos
	Call       *Call
	Ordinality bool
	Alias      Alias
	// Types are those of the alias's columns, if it has a column definition list.
	Types []*TypeName
}

// SubqueryRef is a query in FROM.
type SubqueryRef struct {
	Pos
	Lateral bool
	Query   *Query
	Alias   Alias
}

// JoinKind names a join.
type JoinKind uint8

// The joins.
const (
	InnerJoin JoinKind = iota
	LeftJoin
	RightJoin
	FullJoin
	CrossJoin
)

// Join has exactly one of Natural, On and Using, unless it is a CrossJoin.
type Join struct {
	Pos
	Kind        JoinKind
	Left, Right FromItem
	Natural     bool
	On          Expr
	Using       []Ident
	// UsingAlias is that of USING (...) AS name, which offers only those columns.
	UsingAlias Ident
	// Alias is that of (a JOIN b ...) AS name.
	Alias Alias
}

func (*Query) body()  {}
func (*Select) body() {}
func (*Values) body() {}
func (*SetOp) body()  {}

func (*TableRef) fromItem()    {}
func (*FileRef) fromItem()     {}
func (*FunctionRef) fromItem() {}
func (*SubqueryRef) fromItem() {}
func (*Join) fromItem()        {}

// AllOf returns the query SELECT * FROM table.
func AllOf(table TableName) *Query {
	return &Query{Body: &Select{Items: []SelectItem{{Expr: &Star{}}}, From: []FromItem{&TableRef{TableName: table}}}}
}
