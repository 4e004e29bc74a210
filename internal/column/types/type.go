// Package types defines the SQL types, their values and their text forms.
//
// Many types share a few physical [Layout]s, so that kernels, hash tables and
// sorts are written once per layout and not once per type.
package types

import (
	"fmt"
	"strings"
)

// Kind is a SQL type without its modifiers.
type Kind uint8

// The kinds, each with how a value of it is held.
const (
	Unknown     Kind = iota // bytes: a string literal or NULL that has no type yet
	Bool                    // bool
	Int2                    // int64, kept in range by every kernel
	Int4                    // int64, likewise
	Int8                    // int64
	Float4                  // float64, rounded to float32 by every kernel
	Float8                  // float64
	Numeric                 // the value times 10^Scale, as int64 or Int128, or else a Number
	Text                    // bytes, valid UTF-8
	Varchar                 // bytes, valid UTF-8
	Name                    // bytes, valid UTF-8: an identifier in the system catalog
	QuotedChar              // bytes: "char", which holds one byte, as its text
	Char                    // bytes without trailing blanks; padded on output
	Bytea                   // bytes
	UUID                    // 16 bytes
	JSON                    // bytes: the text as it was given
	JSONB                   // bytes: the text in canonical form
	Date                    // int64 days since 1970-01-01
	Time                    // int64 microseconds since midnight
	TimeTZ                  // int64: see JoinTimeTZ
	Timestamp               // int64 microseconds since 1970-01-01 00:00
	TimestampTZ             // int64 microseconds since 1970-01-01 00:00 UTC
	Interval                // IntervalValue
	OID                     // int64, from 0 to 2^32-1
	RegClass                // bytes: see AppendReg, for this and the next five
	RegType
	RegNamespace
	RegProc
	RegProcedure
	RegRole
	JSONPath // bytes: the text in canonical form
	Inet     // bytes: see AppendNetwork, for this and the next
	Cidr
	Array            // a range of a vector of elements
	Struct           // a vector for each field
	Map              // an array of structs of a key and a value
	TimestampNanos   // nanoseconds, as int64 or Int128
	TimestampTZNanos // likewise
	Enum             // int64: the key of a [Label]
)

// Limits of numeric.
const (
	// MaxPrecision is the most digits of the fixed-point layouts.
	MaxPrecision = 38
	// NarrowPrecision is the most digits that always fit an int64.
	NarrowPrecision = 18
	// DivisionScale is the least Scale of the type of a quotient, and that of a column declared as numeric.
	DivisionScale = 16
)

// Type is a SQL type. Types compare with ==.
type Type struct {
	Kind Kind
	// Precision is a numeric's declared digits. It is 0 if there are none, or if they are in Wide.
	Precision uint8
	// Scale is the digits after the point in a numeric's fixed-point layouts, and in the decimal that files,
	// Arrow and Spark get. Without a Precision, a value may have any other.
	Scale uint8
	// Trimmed says that the trailing zeros of such a decimal are only padding.
	Trimmed bool
	// Record marks a struct that is one of PostgreSQL's rows.
	Record bool
	// Vector marks int2vector and oidvector: arrays that count from 0 and print without braces.
	Vector bool
	// Rounded is how many of a second's six decimals are rounded away: 6-p in timestamp(p) and its kin.
	Rounded uint8
	// Length is the n of varchar(n) or char(n), or 0.
	Length int32
	// Wide is a numeric's declaration where fixed point cannot follow it: past 38 digits, or with a
	// scale outside the precision.
	Wide struct{ Precision, Scale int16 }
	// Labels are an enum's.
	Labels *Labels
	parts  *parts
}

// Of returns the type of a kind with no modifiers.
func Of(kind Kind) Type { return Type{Kind: kind} }

// Decimal returns numeric(precision, scale). A precision of 0 declares none.
func Decimal(precision, scale int) Type {
	t := Type{Kind: Numeric, Scale: uint8(min(max(scale, 0), MaxPrecision))}
	if precision <= MaxPrecision && scale >= 0 && scale <= precision {
		t.Precision = uint8(precision)
	} else if precision > 0 {
		t.Wide.Precision, t.Wide.Scale = int16(precision), int16(scale)
	}
	return t
}

// BareNumeric returns the type of a numeric whose scale nothing determines.
func BareNumeric() Type { return Type{Kind: Numeric, Scale: DivisionScale, Trimmed: true} }

// IsInteger reports whether t is smallint, integer or bigint.
func (t Type) IsInteger() bool { return t.Kind >= Int2 && t.Kind <= Int8 }

// IsFloat reports whether t is real or double precision.
func (t Type) IsFloat() bool { return t.Kind == Float4 || t.Kind == Float8 }

// IsNumber reports whether t is an integer, a float or a numeric.
func (t Type) IsNumber() bool { return t.Kind >= Int2 && t.Kind <= Numeric }

// IsString reports whether t is text, varchar, char, name or "char".
func (t Type) IsString() bool { return t.Kind >= Text && t.Kind <= Char }

// IsFixedPoint reports whether t is a numeric or counts nanoseconds, so that its values are in [Value.Numeric].
func (t Type) IsFixedPoint() bool { return t.Kind == Numeric || t.HasNanos() }

// MayBeWide reports whether a value of t can need 128 bits.
func (t Type) MayBeWide() bool {
	return t.IsFixedPoint() && (t.Precision == 0 || t.Precision > NarrowPrecision)
}

var kindNames = [...]string{
	Unknown: "unknown", Bool: "boolean", Int2: "smallint", Int4: "integer", Int8: "bigint",
	Float4: "real", Float8: "double precision", Numeric: "numeric",
	Text: "text", Varchar: "character varying", Char: "character",
	Bytea: "bytea", UUID: "uuid", JSON: "json", JSONB: "jsonb",
	Date: "date", Time: "time without time zone", Timestamp: "timestamp without time zone",
	TimestampTZ: "timestamp with time zone", Interval: "interval", Array: "anyarray",
	Name: "name", QuotedChar: `"char"`, OID: "oid", RegClass: "regclass", RegType: "regtype",
	RegNamespace: "regnamespace", RegProc: "regproc", RegProcedure: "regprocedure", RegRole: "regrole",
	JSONPath: "jsonpath", Struct: "record", Map: "map", TimestampNanos: "timestamp_ns",
	TimestampTZNanos: "timestamptz_ns", Enum: "anyenum",
	TimeTZ: "time with time zone", Inet: "inet", Cidr: "cidr",
}

func (k Kind) String() string { return kindNames[k] }

// Name returns PostgreSQL's name for t without modifiers, as error messages give it.
func (t Type) Name() string {
	if t.parts != nil {
		return t.spell(Type.Name)
	}
	if t.Labels != nil {
		return t.Labels.Name
	}
	return t.Kind.String()
}

// String returns PostgreSQL's name for t with its modifiers.
func (t Type) String() string {
	switch precision, scale := t.Declared(); {
	case t.parts != nil:
		return t.spell(Type.String)
	case precision > 0:
		return fmt.Sprintf("%s(%d,%d)", t.Kind, precision, scale)
	case t.Length > 0:
		return fmt.Sprintf("%s(%d)", t.Kind, t.Length)
	case t.Rounded > 0:
		name, zone, _ := strings.Cut(t.Kind.String(), " ")
		return strings.TrimSpace(fmt.Sprintf("%s(%d) %s", name, t.SecondDecimals(), zone))
	}
	return t.Name()
}

// Layout is how values lie in memory.
type Layout uint8

// The layouts.
const (
	Bools     Layout = iota // bool
	Ints                    // int64
	Floats                  // float64
	Wides                   // Int128: a numeric vector in which some value needs it
	Intervals               // IntervalValue
	Bytes                   // a 16-byte view of a byte string
	// a view of an encoded Number: a numeric vector in which some value is not at the type's scale
	Numbers
	Lists   // a range of a vector of elements
	Structs // nothing: each field has a vector
)

// Layout returns the layout of t's values. For numeric it is Ints, the layout
// that a vector starts with.
func (t Type) Layout() Layout {
	switch t.Kind {
	case Bool:
		return Bools
	case Int2, Int4, Int8, Numeric, Date, Time, TimeTZ, Timestamp, TimestampTZ, OID, TimestampNanos, TimestampTZNanos,
		Enum:
		return Ints
	case Float4, Float8:
		return Floats
	case Interval:
		return Intervals
	case Array, Map:
		return Lists
	case Struct:
		return Structs
	default:
		return Bytes
	}
}
