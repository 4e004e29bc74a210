package ast

// Prepare gives a statement a name. Text is the source of the whole PREPARE.
type Prepare struct {
	Pos
	Name       string
	ParamTypes []*TypeName
	Statement  Statement
	Text       string
}

// Execute runs a prepared statement.
type Execute struct {
	Pos
	Name string
	Args []Expr
}

// Deallocate forgets a prepared statement, or all if Name is empty.
type Deallocate struct {
	Pos
	Name string
}

// Declare opens a cursor. Text is the source of the whole DECLARE.
type Declare struct {
	Pos
	Name         string
	Binary, Hold bool
	// Scroll and NoScroll are both unset if the text says neither.
	Scroll, NoScroll bool
	Query            *Query
	Text             string
}

// Direction says how the Count of a Fetch is meant.
type Direction uint8

// The directions.
const (
	// Forward takes the next Count rows, or goes backward if Count is negative.
	Forward Direction = iota
	// Absolute takes row number Count, counted from the end if it is negative.
	Absolute
	// Relative takes the row that lies Count rows ahead.
	Relative
)

// Fetch reads from a cursor, or if Move is set only moves it. ALL is the largest Count.
type Fetch struct {
	Pos
	Cursor    string
	Move      bool
	Direction Direction
	Count     int64
}

// Close closes a cursor, or all if Name is empty.
type Close struct {
	Pos
	Name string
}

// DiscardTarget is what a Discard drops, as the command tag spells it.
type DiscardTarget string

// The targets of DISCARD.
const (
	DiscardAll       DiscardTarget = "ALL"
	DiscardPlans     DiscardTarget = "PLANS"
	DiscardSequences DiscardTarget = "SEQUENCES"
	DiscardTemp      DiscardTarget = "TEMP"
)

// Discard drops some of a session's state.
type Discard struct {
	Pos
	Target DiscardTarget
}

// Unlisten stops listening for notifications. Connection pools send it to clean a session.
type Unlisten struct{ Pos }

func (*Prepare) statement()    {}
func (*Execute) statement()    {}
func (*Deallocate) statement() {}
func (*Declare) statement()    {}
func (*Fetch) statement()      {}
func (*Close) statement()      {}
func (*Discard) statement()    {}
func (*Unlisten) statement()   {}
