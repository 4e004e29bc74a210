package ast

// FromItem is a pointer to one of the structs in this file that have its method.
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

// TableName names a table, or another object in a schema. Catalog and Schema are empty if absent.
type TableName struct {
	Pos
	Catalog, Schema, Name string
	// Signature is nil unless the name is a function's, and its parameters are listed.
	Signature *Signature
}

// Signature is the types of a function's input parameters.
type Signature struct{ Types []*TypeName }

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

// RowsFrom puts the rows of several functions side by side. Of each, only its column definitions are set.
type RowsFrom struct {
	Pos
	Functions  []*FunctionRef
	Ordinality bool
	Alias      Alias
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
	// AsOf pairs each left row with only the nearest right one. FollowsAsOf says that the word was taken for an alias.
	AsOf, FollowsAsOf bool
	On                Expr
	Using             []Ident
	// UsingAlias is that of USING (...) AS name, which offers only those columns.
	UsingAlias Ident
	// Alias is that of (a JOIN b ...) AS name.
	Alias Alias
}

// Sample is TABLESAMPLE. Seed is nil without REPEATABLE.
type Sample struct {
	Pos
	Source FromItem
	Method Ident
	Args   []Expr
	Seed   Expr
}

// Describe gives a row for each column of a query, with its statistics if Summarizes is set.
type Describe struct {
	Pos
	Query      *Query
	Summarizes bool
}

// Pivot makes a column for each combination of its keys' values and each aggregate. Without GroupBy its rows are
// grouped by all the columns that it does not read.
type Pivot struct {
	Pos
	Source  FromItem
	On      []PivotKey
	Using   []SelectItem
	GroupBy []Expr
	Alias   Alias
}

// PivotKey has its values listed, or given by a query, or else takes all that occur.
type PivotKey struct {
	Expr   Expr
	Values []SelectItem
	Query  *Query
}

// Unpivot makes a row of each item of On: a column, a *Star, or a *Row with a field for each of Values.
type Unpivot struct {
	Pos
	Source       FromItem
	On           []SelectItem
	Name         string
	Values       []Ident
	IncludeNulls bool
	Alias        Alias
}

func (*TableRef) fromItem()    {}
func (*FileRef) fromItem()     {}
func (*FunctionRef) fromItem() {}
func (*RowsFrom) fromItem()    {}
func (*SubqueryRef) fromItem() {}
func (*Join) fromItem()        {}
func (*Sample) fromItem()      {}
func (*Describe) fromItem()    {}
func (*Pivot) fromItem()       {}
func (*Unpivot) fromItem()     {}
