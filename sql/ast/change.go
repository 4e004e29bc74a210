package ast

// Change is what INSERT, UPDATE, DELETE and MERGE have in common.
type Change struct {
	Pos
	With      *With
	Table     *TableRef
	Returning []SelectItem
}

// Changing is an *Insert, *Update, *Delete or *Merge.
type Changing interface {
	Statement
	Common() *Change
}

// Common implements [Changing].
func (c *Change) Common() *Change { return c }

// Overriding says whose values an identity column gets.
type Overriding uint8

// The forms of OVERRIDING, after its absence.
const (
	SystemValue Overriding = iota + 1
	UserValue
)

// Insert adds the rows of Query, which is nil for DEFAULT VALUES.
type Insert struct {
	Change
	Columns []Ident
	// Paths is nil, or has the path of each of Columns.
	Paths []Path
	// ByName takes the names of Query's columns for Columns.
	ByName     bool
	Overriding Overriding
	Query      *Query
	OnConflict *OnConflict
}

// OnConflict is DO UPDATE or, without Set, DO NOTHING. It names a key by Constraint, or by Keys and KeysWhere, or none.
type OnConflict struct {
	Pos
	Constraint Ident
	Keys       []IndexKey
	KeysWhere  Expr
	Set        []Assignment
	Where      Expr
}

// Assignment is column = value. Value may be a *Default. In (a, b) = (SELECT ...) each column has the same subquery,
// or row with a star, as its Value, and Of says how many there are.
type Assignment struct {
	Column Ident
	Path   Path
	Value  Expr
	Of     int
}

// Path leads from a column to the part of it that is assigned. Each step is a *Subscript or a *Field without an
// operand.
type Path []Expr

// Update changes rows.
type Update struct {
	Change
	Set   []Assignment
	From  []FromItem
	Where Expr
}

// Delete removes rows.
type Delete struct {
	Change
	Using []FromItem
	Where Expr
}

// Merge changes each row of a join by the first of Whens that applies to it.
type Merge struct {
	Change
	Source FromItem
	On     Expr
	Whens  []MergeWhen
}

// MergeWhen is one clause of a Merge. It does nothing unless one of its last three fields is set.
type MergeWhen struct {
	Pos
	// HasSource and HasTarget say which sides of the join a row must have.
	HasSource, HasTarget bool
	Condition            Expr
	Insert               *Insert
	Set                  []Assignment
	Deletes              bool
}

// Truncate empties tables.
type Truncate struct {
	Pos
	Tables            []TableName
	Restarts, Cascade bool
}

// Refresh fills a materialized view anew, or with NoData empties it.
type Refresh struct {
	Pos
	Name                 TableName
	Concurrently, NoData bool
}

func (*Change) statement()   {}
func (*Truncate) statement() {}
func (*Refresh) statement()  {}
