package types

import (
	"slices"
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
	Name: {"name", 19, 1003, 64}, QuotedChar: {"char", 18, 1002, 1}, OID: {"oid", 26, 1028, 4},
	RegClass: {"regclass", 2205, 2210, 4}, RegType: {"regtype", 2206, 2211, 4},
	RegNamespace: {"regnamespace", 4089, 4090, 4},
	RegProc:      {"regproc", 24, 1008, 4}, RegProcedure: {"regprocedure", 2202, 2207, 4},
	RegRole: {"regrole", 4096, 4097, 4}, JSONPath: {"jsonpath", 4072, 4073, -1},
	Struct: {"record", 2249, 2287, -1}, Map: {"json", 114, 199, -1},
	TimestampNanos: {"timestamp", 1114, 1115, 8}, TimestampTZNanos: {"timestamptz", 1184, 1185, 8},
	Enum: {"anyenum", 3500, 0, 4}, TimeTZ: {"timetz", 1266, 1270, 12},
	Inet: {"inet", 869, 1041, -1}, Cidr: {"cidr", 650, 651, -1},
}

var vectorOIDs = map[Kind]uint32{Int2: 22, OID: 30}

// All returns every type without modifiers.
func All() []Type {
	all := []Type{Of(Unknown), VectorOf(Int2), VectorOf(OID)}
	for kind := Bool; kind < Array; kind++ {
		all = append(all, Bare(kind), ArrayOf(Bare(kind)))
	}
	return all
}

// CatalogName returns the name in pg_type, such as int4 or, for an array, _int4.
func (t Type) CatalogName() string {
	switch {
	case t.ShowsAsJSON():
		return JSON.CatalogName()
	case t.Vector:
		return t.Element().CatalogName() + "vector"
	case t.Kind == Array:
		return "_" + t.Element().CatalogName()
	case t.CreatedOID() != 0:
		return t.Name()
	}
	return t.Kind.CatalogName()
}

// CatalogName returns the name in pg_type, such as int4, which also names a cast's column.
func (k Kind) CatalogName() string { return catalog[k].name }

// briefName is how PostgreSQL's input and range errors name a kind.
func (k Kind) briefName() string {
	if k >= Time && k <= TimestampTZ {
		return strings.TrimSuffix(k.CatalogName(), "tz")
	}
	return k.String()
}

// OID returns the number by which the wire protocol names t.
func (t Type) OID() uint32 {
	switch {
	case t.ShowsAsJSON():
		return catalog[JSON].oid
	case t.Vector:
		return vectorOIDs[t.Element().Kind]
	case t.CreatedOID() != 0:
		return t.CreatedOID()
	case t.Element().CreatedOID() != 0:
		return ArrayOID(t.Element().CreatedOID())
	case t.Kind == Array:
		return catalog[t.Element().Kind].arrayOID
	}
	return catalog[t.Kind].oid
}

// WireLength returns t's typlen: its size in binary form, or a negative number if that varies.
func (t Type) WireLength() int16 { return catalog[t.Kind].length }

const modifierHeader, allIntervalFields = 4, 0x7fff

// Modifier returns t's typmod, which is -1 if it declares nothing.
func (t Type) Modifier() int32 {
	switch precision, scale := t.Declared(); {
	case t.Kind == Array && !t.ShowsAsJSON():
		return t.Element().Modifier()
	case precision > 0:
		return int32(precision<<16|scale&0x7ff) + modifierHeader
	case t.Length > 0:
		return t.Length + modifierHeader
	case t.Rounded > 0 && t.Kind == Interval:
		return allIntervalFields<<16 | int32(t.SecondDecimals())
	case t.Rounded > 0:
		return int32(t.SecondDecimals())
	}
	return -1
}

// WithModifier is the inverse of Modifier. It ignores a typmod that t cannot have.
func (t Type) WithModifier(modifier int32) Type {
	switch n := modifier - modifierHeader; {
	case t.Kind == Array && !t.Vector:
		return ArrayOf(t.Element().WithModifier(modifier))
	case t.Kind >= Time && t.Kind <= Interval:
		return t.withSecondDecimals(int(modifier & 0xffff))
	case modifier < modifierHeader:
	case t.Kind == Numeric:
		return Decimal(int(n>>16), int(n<<21>>21))
	case t.Kind == Varchar, t.Kind == Char:
		t.Length = n
	}
	return t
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
		case (kind == Int2 || kind == OID) && oid == vectorOIDs[kind]:
			return VectorOf(kind), true
		}
	}
	return Type{}, false
}

var kindsByName = func() map[string]Kind {
	kinds := map[string]Kind{
		"int": Int4, "float": Float8, "decimal": Numeric, "dec": Numeric,
		"nchar": Char, "char varying": Varchar,
		"timestamp_ns": TimestampNanos, "timestamptz_ns": TimestampTZNanos,
	}
	for kind := Bool; kind < Array; kind++ {
		kinds[kind.String()], kinds[kind.CatalogName()] = kind, kind
	}
	kinds["char"] = Char // Only in quotes is it QuotedChar.
	return kinds
}()

// Lookup returns the type with a lower-case name, its words one blank apart, and the
// numbers in parentheses after it. Numeric without any is [BareNumeric].
func Lookup(name string, modifiers ...int) (Type, error) {
	kind, found := kindsByName[name]
	switch {
	case name == "int2vector" || name == "oidvector":
		return VectorOf(kindsByName[strings.TrimSuffix(name, "vector")]), nil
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
	const maxLength, float4Bits, float8Bits = 10 << 20, 24, 53
	switch n := modifiers[0]; {
	case kind == Varchar || kind == Char:
		if n < 1 || n > maxLength {
			return Type{},
				sqlerr.New(sqlerr.InvalidParameterValue, "length for type %s must be between 1 and %d", kind, maxLength)
		}
		return Type{Kind: kind, Length: int32(n)}, nil
	case name == "float":
		if n < 1 || n > float8Bits {
			return Type{}, sqlerr.New(sqlerr.InvalidParameterValue,
				"precision for type float must be between 1 and %d bits", float8Bits)
		}
		if n <= float4Bits {
			kind = Float4
		}
		return Of(kind), nil
	case kind >= Time && kind <= Interval:
		if n < 0 {
			return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "%s(%d) precision must not be negative",
				strings.ToUpper(kind.briefName()), n)
		}
		return Of(kind).withSecondDecimals(n), nil
	}
	return Type{}, sqlerr.New(sqlerr.SyntaxError, "type modifier is not allowed for type \"%s\"", name)
}

func declaredNumeric(modifiers []int) (Type, error) {
	precision, scale := modifiers[0], 0
	if len(modifiers) == 2 {
		scale = modifiers[1]
	}
	switch {
	case precision < 1 || precision > MaxDeclared:
		return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "NUMERIC precision %d must be between 1 and %d",
			precision, MaxDeclared)
	case scale < -MaxDeclared || scale > MaxDeclared:
		return Type{}, sqlerr.New(sqlerr.InvalidParameterValue, "NUMERIC scale %d must be between %d and %d",
			scale, -MaxDeclared, MaxDeclared)
	}
	return Decimal(precision, scale), nil
}

// absentTypes are PostgreSQL's, and not ours.
var absentTypes = strings.Fields(`money bit varbit macaddr macaddr8 xml serial smallserial bigserial point line lseg box
	path polygon circle tsvector tsquery int4range int8range numrange daterange tsrange tstzrange int4multirange
	int8multirange nummultirange datemultirange tsmultirange tstzmultirange tid xid xid8 cid pg_lsn pg_snapshot
	txid_snapshot refcursor regconfig regdictionary regoper regoperator regcollation`)

func unknownType(name string) error {
	if name == "bit varying" || slices.Contains(absentTypes, name) {
		return sqlerr.Unsupported("type %s", name)
	}
	return sqlerr.New(sqlerr.UndefinedObject, "type \"%s\" does not exist", name)
}
