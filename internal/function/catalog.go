package function

import (
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
)

// Catalog is the database's objects and sessions, as one statement sees them. It is safe for
// concurrent use. A kind of object goes by the type that names it, such as [types.RegClass].
type Catalog interface {
	// Find looks up a name as SQL writes it, with quotes and a schema if need be.
	Find(kind types.Kind, name string) (oid uint32, err error)
	// Object describes what has an OID, if anything does.
	Object(kind types.Kind, oid uint32) (Object, bool)
	// Schemas returns those of the search path that exist, and the ones that it implies if asked.
	Schemas(implied bool) []string
	// SettingNames lists the declared settings.
	SettingNames() []string
	// Size returns the bytes that all tables take.
	Size() int64
	Session() Session
	// Comment returns an object's, or that of a relation's column, which counts from 1.
	Comment(class Class, oid uint32, column int) string
	Rights
	Definitions
}

// Class is a kind of object, by the name of the system table that lists it.
type Class string

// The classes that functions ask about.
const (
	RelationClass   Class = "pg_class"
	SchemaClass     Class = "pg_namespace"
	TypeClass       Class = "pg_type"
	FunctionClass   Class = "pg_proc"
	ConstraintClass Class = "pg_constraint"
	RoleClass       Class = "pg_authid"
	DatabaseClass   Class = "pg_database"
)

// Rights says what roles may do. They go by OID, of which 0 is PUBLIC.
type Rights interface {
	// CurrentRole returns the one whose privileges the statement has.
	CurrentRole() uint32
	// Privileges returns those that a role has on an object and those that it may pass on, as their letters in an ACL.
	Privileges(role uint32, class Class, oid uint32) (held, grantable string, found bool)
	// Membership says whether a role may become another, has its privileges, and may add others to it.
	Membership(role, group uint32) (isMember, inherits, isAdmin bool)
}

// Definitions writes objects as SQL, with the names that the search path calls for. Each text is empty if there is no
// such object.
type Definitions interface {
	ViewDefinition(oid uint32) string
	// IndexDefinition gives the whole statement for column 0.
	IndexDefinition(oid uint32, column int, pretty bool) string
	ConstraintDefinition(oid uint32, pretty bool) string
	// PrettyExpression takes one that the catalog holds for a relation.
	PrettyExpression(text string, relation uint32) string
	// OwnedSequence names that of a table's column, which counts from 1.
	OwnedSequence(table uint32, column int) string
}

// Object is a relation, type, schema, function or role. Fields that do not apply to it are empty.
type Object struct {
	// Name is as SQL writes it, with a schema unless the object is Visible.
	Name    string
	Visible bool
	// Bare is the name without quotes or a schema.
	Bare string
	// Writable says that a relation's rows can be changed.
	Writable bool
	// Last is nil for anything but a sequence.
	Last func() (value int64, isCalled bool)
	// Arguments and Result are a function's types. Identity is Arguments without defaults.
	Arguments, Identity, Result string
	// Definition is the statement that creates a function.
	Definition string
	// Size gives the bytes that a relation takes, and Columns the names of its columns.
	Size    func() int64
	Columns func() []string
}

// Session is the client that runs a statement.
type Session interface {
	// User is the role whose privileges apply, and SessionUser that before any SET ROLE.
	User() string
	SessionUser() string
	Database() string
	PID() int32
	// Configure changes a setting, for the transaction alone if local is set, and returns its new text.
	Configure(name, value string, local bool) (string, error)
	// Signal cancels a session's statement, or ends the session. It reports whether there is such a session.
	Signal(pid int32, terminate bool) (bool, error)
	Sequences() Sequences
}

// Sequences gives a session's statement the numbers of sequences, which go by OID.
type Sequences interface {
	// Draw fills out with the next numbers of a stream, which has had so many already. A stream that starts again gets
	// the same ones.
	Draw(oid uint32, stream Stream, had int64, out []int64) error
	// Current returns the last number that the session has had of a sequence or, if oid is 0, of any.
	Current(oid uint32) (int64, error)
	Set(oid uint32, last int64, isCalled bool) error
}

// Stream is one call in a statement, in the partition whose [Env.Seed] it has.
type Stream struct{ Call, Seed uint64 }

// AppendReg appends the value of regclass, or of one of its kin, that stands for an OID.
func AppendReg(dst []byte, catalog Catalog, kind types.Kind, oid uint32) []byte {
	if object, found := catalog.Object(kind, oid); found {
		return types.AppendReg(dst, oid, object.Name)
	}
	if oid == 0 {
		return types.AppendReg(dst, oid, "-")
	}
	return types.AppendReg(dst, oid, strconv.FormatUint(uint64(oid), 10))
}
