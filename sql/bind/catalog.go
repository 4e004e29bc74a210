package bind

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/expr"
	"github.com/stagecut/stagecut/logical"
	"github.com/stagecut/stagecut/sql/ast"
	"github.com/stagecut/stagecut/storage"
)

// Catalog finds what a FROM clause names. The binder gives its errors their position.
type Catalog interface {
	// Relation looks a name up, along the search path if it has no schema.
	// If there is no such table or view it returns the zero Relation and no error.
	Relation(name ast.TableName) (Relation, error)
	// RelationNames lists the tables and views in a schema, or on the search
	// path if schema is empty. It is called only to suggest a name.
	RelationNames(schema string) []string
	// Files opens the files that a FROM clause names.
	Files(call FileCall) (storage.Table, error)
}

// Objects finds what a statement names outside its FROM clauses.
type Objects interface {
	// Type looks a created type or a table's row type up, along the search path if it has no schema.
	Type(schema, name string) (t CreatedType, found bool)
	// Domains returns those within a composite type, or nil.
	Domains(composite types.Type) *Domains
	// Functions returns the created ones that a name may mean, in the order of the search path.
	Functions(schema, name string) ([]*Function, error)
	// Target finds a table that the statement changes in some ways.
	Target(name ast.TableName, ways Ways) (*Target, error)
}

// Ways are the kinds of change that a statement may make to a table.
type Ways struct{ Inserts, Updates, Deletes bool }

// Relation is a table or a view.
type Relation struct {
	// Schema is where it was found.
	Schema string
	// Table is nil for a view.
	Table storage.Table
	// FromFiles says that files chose the columns' names. Such a column is
	// also found by its name in lower case, if that matches nothing else.
	FromFiles bool
	// Keys are the sets of a table's columns in which no two rows are equal.
	Keys [][]int
	// Defaults, if not nil, gives the SQL of each column's default.
	Defaults func() []string
	// Generated, if not nil, gives the columns that hold an expression of others.
	Generated func() []logical.Generated
	// PrimaryKey may be nil.
	PrimaryKey *PrimaryKey
	// Names, if not nil, replace those of the columns. A column whose name is empty is left out.
	Names []string
	// OnRead, if not nil, is told of each column that the statement reads.
	OnRead func(column int)
	// Lock, if not nil, opens the table again for FOR UPDATE, with the further column [storage.RowID]. Of a view it
	// only checks the privilege.
	Lock func(ast.RowLock) (storage.Table, Locker, error)
	// OID, unless it is 0, is the value of a column tableoid, which * leaves out.
	OID uint32
	// View is the text of a view's query, and ViewColumns rename its first columns.
	View        string
	ViewColumns []string
	// Catalog, if not nil, resolves the names in View.
	Catalog Catalog
}

// PrimaryKey lets a query that groups by it read its table's other columns.
type PrimaryKey struct {
	Columns []int
	// OnGroup, if not nil, is told when one does.
	OnGroup func()
}

// FileCall is FROM 'path', or a call of a function such as read_csv, with its arguments evaluated.
// A string literal has the type text.
type FileCall struct {
	// Function is empty for FROM 'path', whose one argument is the path.
	Function string
	Args     []*expr.Constant
	Options  []FileOption
}

// FileOption is an argument written name => value or name = value.
type FileOption struct {
	Name  string
	Value *expr.Constant
}

// Locker locks the rows of one table.
type Locker interface {
	// Add adds the rows whose IDs stand at some places.
	Add(ids []int64, at []int32)
	Acquire() error
}
