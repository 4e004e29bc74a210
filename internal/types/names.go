package types

import (
	"strings"

	"github.com/stagecut/stagecut/internal/sqlerr"
)

// catalog is what PostgreSQL's pg_type says of each kind.
var catalog = [...]struct {
	name          string
	oid, arrayOID uint32
	length        int16
}{
	Unknown: {"unknown", 705, 1009, -2}, Bool: {"bool", 16, 1000, 1},
	Int2: {"int2", 21, 1005, 2}, Int4: {"int4", 23, 1007, 4}, Int8: {"int8", 20, 1016, 8},
	Float4: {"float4", 700, 1021, 4}, Float8: {"float8", 701, 1022, 8}, Numeric: {"numeric", 1700, 1231, -1},
	Text: {"text", 25, 1009, -1}, Varchar: {"varchar", 1043, 1015, -1}, Char: {"bpchar", 1042, 1014, -1},
	Bytea: {"bytea", 17, 1001, -1}, UUID: {"uuid", 2950, 2951, 16},
	JSON: {"json", 114, 199, -1}, JSONB: {"jsonb", 3802, 3807, -1},
	Date: {"date", 1082, 1182, 4}, Time: {"time", 1083, 1183, 8},
	Timestamp: {"timestamp", 1114, 1115, 8}, TimestampTZ: {"timestamptz", 1184, 1185, 8},
	Interval: {"interval", 1186, 1187, 16}, Array: {"anyarray", 2277, 0, -1},
}

// CatalogName returns the name in pg_type, such as int4, which also names a cast's column.
func (k Kind) CatalogName() string { return catalog[k].name }

// briefName is how PostgreSQL's input and range errors name a kind.
func (k Kind) briefName() string {
	if k == Time || k == Timestamp || k == TimestampTZ {
		return strings.TrimSuffix(k.CatalogName(), "tz")
	}
	return k.String()
}

// OID returns the number by which the wire protocol names t.
func (t Type) OID() uint32 {
	if t.Kind == Array {
		return catalog[t.Elem].arrayOID
	}
	return catalog[t.Kind].oid
}

// WireLength returns t's typlen: its size in binary form, or a negative number if that varies.
func (t Type) WireLength() int16 { return catalog[t.Kind].length }

// Modifier returns t's typmod, which is -1 if it declares nothing.
func (t Type) Modifier() int32 {
	const header = 4
	switch {
	case t.Precision > 0:
		return (int32(t.Precision)<<16 | int32(t.Scale)) + header
	case t.Length > 0:
		return t.Length + header
	}
	return -1
}

// Bare returns the type that a kind's name stands for without modifiers.
func Bare(kind Kind) Type {
	if kind == Numeric {
		return BareNumeric()
	}
	return Of(kind)
}

// ByOID returns the type that the wire protocol names by a number.
func ByOID(oid uint32) (Type, bool) {
	for kind := range Array {
		switch {
		case oid == catalog[kind].oid:
			return Bare(kind), true
		case oid == catalog[kind].arrayOID && kind != Unknown:
			return ArrayOf(Bare(kind)), true
		}
	}
	return Type{}, false
}

var kindsByName = func() map[string]Kind {
	kinds := map[string]Kind{
		"int": Int4, "float": Float8, "decimal": Numeric, "dec": Numeric,
		"char": Char, "nchar": Char, "char varying": Varchar, "name": Text,
	}
	for kind := Bool; kind < Array; kind++ {
		kinds[kind.String()], kinds[kind.CatalogName()] = kind, kind
	}
	return kinds
}()

// Lookup returns the type with a lower-case name, its words one blank apart, and the
// numbers in parentheses after it. Numeric without any is [BareNumeric].
func Lookup(name string, modifiers ...int) (Type, error) {
	kind, found := kindsByName[name]
	switch {
	case !found:
		return Type{}, unknownType(name)
	case len(modifiers) == 0 && kind == Char && name != "bpchar":
		return Type{Kind: Char, Length: 1}, nil
	case len(modifiers) == 0:
		return Bare(kind), nil
	case kind == Numeric && len(modifiers) <= 2:
		return declaredNumeric(modifiers)
	case len(modifiers) > 1:
		return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "invalid type modifier")
	}
	const maxLength, float4Bits, float8Bits, secondDigits = 10 << 20, 24, 53, 6
	switch n := modifiers[0]; {
	case kind == Varchar || kind == Char:
		if n < 1 || n > maxLength {
			return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "length for type %s must be between 1 and %d", kind, maxLength)
		}
		return Type{Kind: kind, Length: int32(n)}, nil
	case name == "float":
		if n < 1 || n > float8Bits {
			return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "precision for type float must be between 1 and %d bits", float8Bits)
		}
		if n <= float4Bits {
			kind = Float4
		}
		return Of(kind), nil
	case kind >= Time && kind <= Interval:
		if n < secondDigits {
			return Type{}, sqlerr.Unsupported("%s with a precision below %d", kind.briefName(), secondDigits)
		}
		return Of(kind), nil
	}
	return Type{}, sqlerr.New(sqlerr.SyntaxError, "type modifier is not allowed for type \"%s\"", name)
}

func declaredNumeric(modifiers []int) (Type, error) {
	precision, scale := modifiers[0], 0
	if len(modifiers) == 2 {
		scale = modifiers[1]
	}
	switch {
	case precision < 1:
		return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "NUMERIC precision %d must be between 1 and %d", precision, MaxPrecision)
	case precision > MaxPrecision:
		return Type{}, sqlerr.Unsupported("numeric precision above %d", MaxPrecision)
	case scale < 0 || scale > precision:
		return Type{}, sqlerr.Unsupported("a numeric scale that is negative or above the precision")
	}
	return Decimal(precision, scale), nil
}

func unknownType(name string) error {
	switch name {
	case "timetz", "time with time zone", "money", "bit", "varbit", "bit varying", "inet", "cidr", "macaddr", "xml",
		"serial", "smallserial", "bigserial", "point", "line", "box", "polygon", "circle", "tsvector", "tsquery",
		"jsonpath", "int4range", "int8range", "numrange", "daterange", "tsrange", "tstzrange":
		return sqlerr.Unsupported("type %s", name)
	}
	return sqlerr.New(sqlerr.UndefinedObject, "type \"%s\" does not exist", name)
}
