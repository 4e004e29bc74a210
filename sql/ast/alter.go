package ast

// Alter changes an object, by each of Actions in turn.
type Alter struct {
	Pos
	Kind     ObjectKind
	Name     TableName
	IfExists bool
	Actions  []Action
}

// Action is a pointer to one of the other structs in this file.
type Action interface{ action() }

// Rename gives a new name to the object, or else to its Column, its Constraint or its Label.
type Rename struct {
	Column, Constraint string
	Label              *string
	To                 string
}

// SetSchema moves the object.
type SetSchema struct {
	Schema string
}

// SetOwner is OWNER TO.
type SetOwner struct {
	Owner RoleName
}

// AddColumn adds a column, with the constraints that are written in its definition.
type AddColumn struct {
	Column      ColumnDef
	Constraints []Constraint
	IfNotExists bool
}

// DropPart drops a Column or a Constraint.
type DropPart struct {
	Column, Constraint string
	IfExists, Cascade  bool
}

// SetDefault gives a column a default or, if that is nil, none.
type SetDefault struct {
	Column  string
	Default *Source
}

// SetNotNull is SET NOT NULL or DROP NOT NULL.
type SetNotNull struct {
	Column  string
	NotNull bool
}

// SetType is ALTER COLUMN TYPE. Using may be nil.
type SetType struct {
	Column string
	Type   *TypeName
	Using  *Source
}

// AddIdentity makes a column an identity.
type AddIdentity struct {
	Column string
	Identity
}

// SetIdentity changes an identity column. Always is nil if that stays.
type SetIdentity struct {
	Column string
	Always *bool
	SequenceOptions
}

// DropGeneration is DROP IDENTITY, or else DROP EXPRESSION.
type DropGeneration struct {
	Column               string
	IsIdentity, IfExists bool
}

// AddConstraint adds one.
type AddConstraint struct {
	Constraint
}

// AlterConstraint validates a constraint, or else says when it is checked.
type AlterConstraint struct {
	Name                            string
	Validates, Deferrable, Deferred bool
}

// SetOptions is SET (...), or RESET (...).
type SetOptions struct {
	Options []Option
	Resets  bool
}

// SetUnlogged is SET UNLOGGED or SET LOGGED.
type SetUnlogged struct {
	Unlogged bool
}

// SetSequence changes a sequence.
type SetSequence struct {
	SequenceOptions
}

// AddLabel is ADD VALUE. It goes last unless it has a Neighbour.
type AddLabel struct {
	Label               string
	Neighbour           *string
	Before, IfNotExists bool
}

func (*Alter) statement() {}

func (*Rename) action()          {}
func (*SetSchema) action()       {}
func (*SetOwner) action()        {}
func (*AddColumn) action()       {}
func (*DropPart) action()        {}
func (*SetDefault) action()      {}
func (*SetNotNull) action()      {}
func (*SetType) action()         {}
func (*AddIdentity) action()     {}
func (*SetIdentity) action()     {}
func (*DropGeneration) action()  {}
func (*AddConstraint) action()   {}
func (*AlterConstraint) action() {}
func (*SetOptions) action()      {}
func (*SetUnlogged) action()     {}
func (*SetSequence) action()     {}
func (*AddLabel) action()        {}
