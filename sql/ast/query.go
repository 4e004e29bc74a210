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
	// Search and Cycle may be nil.
	Search *Search
	Cycle  *Cycle
}

// Search adds a column by which a recursion's rows can be sorted.
type Search struct {
	Pos
	IsBreadthFirst bool
	By             []Ident
	Set            Ident
}

// Cycle ends a recursion at a row whose Columns were met before on its path.
type Cycle struct {
	Pos
	Columns     []Ident
	Mark, Path  Ident
	To, Default Expr
}

// HasChanges reports whether any of the CTEs changes a table. The clause may be nil.
func (w *With) HasChanges() bool {
	return w != nil && slices.ContainsFunc(w.CTEs, func(cte *CTE) bool { return cte.Change != nil })
}

// Select is one SELECT, up to its WINDOW and QUALIFY clauses.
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
	Qualify       Expr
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
	All, ByName bool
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

func (*Query) body()  {}
func (*Select) body() {}
func (*Values) body() {}
func (*SetOp) body()  {}

// AllOf returns the query SELECT * FROM table.
func AllOf(table TableName) *Query { return &Query{Body: SelectAll(&TableRef{TableName: table})} }

// SelectAll returns SELECT * FROM an item.
func SelectAll(item FromItem) *Select {
	pos := Pos(item.Offset())
	return &Select{Pos: pos, Items: []SelectItem{{Expr: &Star{Pos: pos}}}, From: []FromItem{item}}
}
