package ast

// Statement is a *Query or a pointer to one of the structs that have its method.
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

// Analyze gathers statistics on Tables, or on all if there are none.
type Analyze struct {
	Pos
	Tables []TableName
	// Vacuum makes it VACUUM, which also analyzes unless SkipsAnalysis is set.
	Vacuum, SkipsAnalysis bool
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
	// Query is a *Query, or a change with RETURNING.
	Query   Statement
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

// SetConstraints says when some deferrable constraints are checked, or all if there are no Names.
type SetConstraints struct {
	Pos
	Names    []TableName
	Deferred bool
}

// Lock is LOCK TABLE. Mode counts PostgreSQL's eight from the weakest.
type Lock struct {
	Pos
	Tables []TableName
	Mode   int
	NoWait bool
}

// Set changes a setting. Name is in lower case; TIME ZONE is "timezone", NAMES
// "client_encoding" and SCHEMA "search_path". No Values means DEFAULT.
type Set struct {
	Pos
	// Local is for the transaction alone, and Global for every session.
	Local, Global bool
	Name          string
	Values        []string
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

func (*Query) statement()          {}
func (*Analyze) statement()        {}
func (*Cache) statement()          {}
func (*Copy) statement()           {}
func (*Transaction) statement()    {}
func (*Set) statement()            {}
func (*Reset) statement()          {}
func (*Show) statement()           {}
func (*Explain) statement()        {}
func (*SetConstraints) statement() {}
func (*Lock) statement()           {}
