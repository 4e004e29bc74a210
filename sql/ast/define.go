package ast

import "strings"

// Source is an expression with its text, for storing.
type Source struct {
	Pos
	Expr Expr
	Text string
}

// ColumnDef declares a column. Its other constraints are among those of its table.
type ColumnDef struct {
	Pos
	Name    string
	Type    *TypeName
	NotNull bool
	// Default is the expression of GENERATED ALWAYS AS if IsGenerated is set.
	Default     *Source
	IsGenerated bool
	Identity    *Identity
	// Like, if not nil, stands for the columns of another table, in place of all the above.
	Like *Like
}

// Identity is GENERATED ... AS IDENTITY.
type Identity struct {
	Always bool
	SequenceOptions
}

// Like is LIKE table. Including has what is copied besides the columns, such as "defaults".
type Like struct {
	Table     TableName
	Including []string
}

// ConstraintKind is the letter that pg_constraint has for it.
type ConstraintKind string

// The kinds of constraint.
const (
	PrimaryKey ConstraintKind = "p"
	Unique     ConstraintKind = "u"
	Check      ConstraintKind = "c"
	ForeignKey ConstraintKind = "f"
)

// Constraint declares one. Name is empty if the text gives none.
type Constraint struct {
	Pos
	Name             string
	Kind             ConstraintKind
	Columns, Include []Ident
	NullsNotDistinct bool
	// UsingIndex, unless it is empty, names the index that a key takes over.
	UsingIndex string
	Check      *Source

	Parent        TableName
	ParentColumns []Ident
	MatchFull     bool
	// OnUpdate and OnDelete are letters, as in pg_constraint. SetColumns may follow ON DELETE SET NULL or SET DEFAULT.
	OnUpdate, OnDelete string
	SetColumns         []Ident

	Deferrable, Deferred, NotValid bool
}

// Create is what CREATE says of any relation.
type Create struct {
	Pos
	Name                                   TableName
	OrReplace, Temp, Unlogged, IfNotExists bool
}

// CreateTable has either Columns or, for CREATE TABLE AS and SELECT INTO, a Query and perhaps ColumnNames.
// A materialized view has the Text of its query too.
type CreateTable struct {
	Create
	Columns     []ColumnDef
	Constraints []Constraint
	Options     []Option
	// OnCommit is "drop", "delete", "preserve" or empty.
	OnCommit    string
	ColumnNames []Ident
	Query       *Query
	Text        string
	NoData      bool
}

// CreateView defines a view. Text is the source of Query, for storing.
type CreateView struct {
	Create
	ColumnNames []Ident
	Query       *Query
	Text        string
}

// CreateSchema makes a schema. Name is empty if it is to be the owner's.
type CreateSchema struct {
	Pos
	Name        string
	Owner       *RoleName
	IfNotExists bool
}

// CreateIndex makes an index. Name is empty if the text gives none.
type CreateIndex struct {
	Pos
	Name                                                string
	Table                                               TableName
	Unique, Concurrently, IfNotExists, NullsNotDistinct bool
	Method                                              string
	Keys                                                []IndexKey
	Include                                             []Ident
	Options                                             []Option
	Where                                               *Source
}

// IndexKey is a column, as a *ColumnRef, or an expression. Class is its operator class, or empty.
type IndexKey struct {
	Source
	Class                  string
	Descending, NullsFirst bool
}

// CreateSequence makes a sequence.
type CreateSequence struct {
	Create
	SequenceOptions
}

// SequenceOptions are those of CREATE or ALTER SEQUENCE, or of an identity column.
type SequenceOptions struct {
	Type *TypeName
	// Numbers has "increment", "minvalue", "maxvalue", "start", "restart" and "cache", as far as they are given.
	// A value is nil for NO MINVALUE, NO MAXVALUE and a bare RESTART.
	Numbers map[string]*int64
	Cycles  *bool
	// OwnedBy is a table's name and then a column's. It is empty, but not nil, for NONE.
	OwnedBy      []string
	SequenceName *TableName
}

// CreateEnum makes an enum type.
type CreateEnum struct {
	Pos
	Name   TableName
	Labels []string
}

// CreateComposite makes a composite type.
type CreateComposite struct {
	Pos
	Name    TableName
	Columns []ColumnDef
}

// DomainValue is the name under which a domain's checks see a value.
const DomainValue = "value"

// CreateDomain makes a domain, which is defined as a column named [DomainValue] is.
type CreateDomain struct {
	Pos
	Name   TableName
	Column ColumnDef
	Checks []Constraint
}

// CreateFunction makes a function in SQL.
type CreateFunction struct {
	Pos
	Name      TableName
	OrReplace bool
	// Params include the columns of RETURNS TABLE.
	Params []Parameter
	// Returns has no TypeName if the parameters alone say what is returned.
	Returns         TypeSource
	IsSet, IsStrict bool
	// Volatility is "immutable", "stable" or "volatile".
	Volatility string
	// Body is the text of a query.
	Body string
}

// TypeSource is a type's name with its text, for storing.
type TypeSource struct {
	*TypeName
	Text string
}

// Parameter is one of a function. Its name may be empty, and its default nil.
type Parameter struct {
	Pos
	Name    string
	Mode    ParameterMode
	Type    TypeSource
	Default *Source
}

// ParameterMode is the letter that pg_proc has for it.
type ParameterMode string

// The modes.
const (
	InMode       ParameterMode = "i"
	OutMode      ParameterMode = "o"
	InOutMode    ParameterMode = "b"
	VariadicMode ParameterMode = "v"
	TableMode    ParameterMode = "t"
)

// IsInput reports whether a call gives such a parameter an argument.
func (m ParameterMode) IsInput() bool { return m != OutMode && m != TableMode }

// IsOutput reports whether such a parameter is a column of the result.
func (m ParameterMode) IsOutput() bool { return m != InMode && m != VariadicMode }

// ObjectKind is what a statement acts on, as the command tag spells it.
type ObjectKind string

// The kinds of object. A name without a schema, such as a schema's, is held in TableName.Name.
const (
	Table            ObjectKind = "TABLE"
	View             ObjectKind = "VIEW"
	MaterializedView ObjectKind = "MATERIALIZED VIEW"
	Sequence         ObjectKind = "SEQUENCE"
	Index            ObjectKind = "INDEX"
	Schema           ObjectKind = "SCHEMA"
	Type             ObjectKind = "TYPE"
	Domain           ObjectKind = "DOMAIN"
	Function         ObjectKind = "FUNCTION"
	Role             ObjectKind = "ROLE"
	Database         ObjectKind = "DATABASE"
)

// Noun returns the kind as a message names it.
func (k ObjectKind) Noun() string { return strings.ToLower(string(k)) }

// Drop removes objects.
type Drop struct {
	Pos
	Kind              ObjectKind
	Names             []TableName
	IfExists, Cascade bool
}

// Comment is COMMENT ON an object, or on a Column or a Constraint of one. An empty Text removes it.
type Comment struct {
	Pos
	Kind               ObjectKind
	Name               TableName
	Column, Constraint string
	Text               string
}

func (*CreateTable) statement()     {}
func (*CreateView) statement()      {}
func (*CreateSchema) statement()    {}
func (*CreateIndex) statement()     {}
func (*CreateSequence) statement()  {}
func (*CreateEnum) statement()      {}
func (*CreateComposite) statement() {}
func (*CreateDomain) statement()    {}
func (*CreateFunction) statement()  {}
func (*Drop) statement()            {}
func (*Comment) statement()         {}
