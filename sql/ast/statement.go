package ast

import "strings"

// Statement is a *Query or a pointer to one of the structs in this file or in prepared.go.
type Statement interface {
	Node
	statement()
}

// Option is one entry of WITH (...), or of COPY's or EXPLAIN's options. A bare
// name has no Values; (a, b) has several and sets List; * is the value "*".
// Words are case-folded, and strings and numbers are their text.
type Option struct {
	Pos
	Name   string
	Values []string
	List   bool
}

// ColumnDef declares a column. DefaultText is the source of Default, for storing.
type ColumnDef struct {
	Pos
	Name        string
	Type        *TypeName
	NotNull     bool
	Default     Expr
	DefaultText string
}

// CreateTable has either Columns or, for CREATE TABLE AS, a Query and perhaps ColumnNames.
type CreateTable struct {
	Pos
	Name                         TableName
	OrReplace, Temp, IfNotExists bool
	Columns                      []ColumnDef
	Options                      []Option
	ColumnNames                  []Ident
	Query                        *Query
	NoData                       bool
}

// CreateView defines a view. Text is the source of Query, for storing.
type CreateView struct {
	Pos
	Name                         TableName
	OrReplace, Temp, IfNotExists bool
	ColumnNames                  []Ident
	Query                        *Query
	Text                         string
}

// CreateSchema makes a schema.
type CreateSchema struct {
	Pos
	Name        string
	IfNotExists bool
}

// ObjectKind is what a Drop or Rename acts on, as the command tag spells it.
type ObjectKind string

// The kinds of object. A schema's name is held in TableName.Name.
const (
	Table  ObjectKind = "TABLE"
	View   ObjectKind = "VIEW"
	Schema ObjectKind = "SCHEMA"
)

// Drop removes objects.
type Drop struct {
	Pos
	Kind              ObjectKind
	Names             []TableName
	IfExists, Cascade bool
}

// Rename is ALTER ... RENAME TO, or RENAME COLUMN if Column is not empty.
type Rename struct {
	Pos
	Kind     ObjectKind
	Name     TableName
	IfExists bool
	Column   string
	NewName  string
}

// Insert adds the rows of Query, which is nil for DEFAULT VALUES. A WITH before
// INSERT is moved into Query.
type Insert struct {
	Pos
	Table   TableName
	Columns []Ident
	Query   *Query
}

// Assignment is column = value in an Update. Value may be a *Default.
type Assignment struct {
	Column Ident
	Value  Expr
}

// Update changes rows.
type Update struct {
	Pos
	With  *With
	Table *TableRef
	Set   []Assignment
	From  []FromItem
	Where Expr
}

// Delete removes rows.
type Delete struct {
	Pos
	With  *With
	Table *TableRef
	Using []FromItem
	Where Expr
}

// Truncate empties tables.
type Truncate struct {
	Pos
	Tables []TableName
}

// Analyze gathers statistics on Tables, or on all if there are none.
type Analyze struct {
	Pos
	Tables []TableName
}

// Cache is CACHE TABLE, or UNCACHE TABLE if Uncache is set.
type Cache struct {
	Pos
	Table             TableName
	Uncache, IfExists bool
}

// Copy moves rows between Table (or Query, if not nil) and Path (or the client,
// if Stdio is set). The old option syntax is given in the new one's terms:
// CSV HEADER is format "csv" and a bare header.
type Copy struct {
	Pos
	Table   TableName
	Columns []Ident
	Query   *Query
	From    bool
	Stdio   bool
	Path    string
	Options []Option
}

// TransactionKind names a transaction command.
type TransactionKind uint8

// The transaction commands. END is Commit and ABORT is Rollback.
const (
	Begin TransactionKind = iota
	StartTransaction
	Commit
	Rollback
	Savepoint
	Release
	RollbackTo
	SetTransaction
	SetSessionCharacteristics
)

// Transaction controls a transaction.
type Transaction struct {
	Pos
	Kind      TransactionKind
	Savepoint string
	Chain     bool
	// Isolation is "serializable", "repeatable read", "read committed",
	// "read uncommitted" or empty.
	Isolation           string
	ReadOnly, ReadWrite bool
}

// Set changes a setting. Name is in lower case; TIME ZONE is "timezone", NAMES
// "client_encoding" and SCHEMA "search_path". No Values means DEFAULT.
type Set struct {
	Pos
	Local  bool
	Name   string
	Values []string
}

// Reset restores a setting, or every one if Name is "all".
type Reset struct {
	Pos
	Name string
}

// Show prints a setting, or every one if Name is "all". TRANSACTION ISOLATION
// LEVEL is "transaction_isolation".
type Show struct {
	Pos
	Name string
}

// Explain shows a plan. A leading ANALYZE or VERBOSE is given as an Option.
type Explain struct {
	Pos
	Options   []Option
	Statement Statement
}

func (*Query) statement()        {}
func (*CreateTable) statement()  {}
func (*CreateView) statement()   {}
func (*CreateSchema) statement() {}
func (*Drop) statement()         {}
func (*Rename) statement()       {}
func (*Insert) statement()       {}
func (*Update) statement()       {}
func (*Delete) statement()       {}
func (*Truncate) statement()     {}
func (*Analyze) statement()      {}
func (*Cache) statement()        {}
func (*Copy) statement()         {}
func (*Transaction) statement()  {}
func (*Set) statement()          {}
func (*Reset) statement()        {}
func (*Show) statement()         {}
func (*Explain) statement()      {}

// Noun returns the kind as a message names it.
func (k ObjectKind) Noun() string { return strings.ToLower(string(k)) }
