package pgcatalog

import (
	"cmp"
	"slices"
	"strconv"
	"sync"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/storage/catalog"
)

// dataType is a row of pg_type.
type dataType struct {
	oid uint32
	// name is the catalog's own, such as int4, and sqlName the one in messages.
	name, sqlName string
	length        int16
	// of is Unknown for a pseudo-type.
	of types.Type
	// created is the enum or the relation that defines a type, or its elements.
	created catalog.Object
}

// pseudoTypes stand in functions' signatures, or are named by clients.
var pseudoTypes = map[string]uint32{
	"record": 2249, "cstring": 2275, "any": 2276, "anyarray": 2277, "void": 2278, "trigger": 2279,
	"internal": 2281, "anyelement": 2283, "anynonarray": 2776, "anyenum": 3500, "event_trigger": 3838,
	"anycompatible": 5077, "anycompatiblearray": 5078, "anycompatiblenonarray": 5079,
}

// dataTypes are in order of OID.
var dataTypes = sync.OnceValue(func() (all []*dataType) {
	for _, t := range types.All() {
		all = append(all, newType(t))
	}
	for name, oid := range pseudoTypes {
		all = append(all, &dataType{oid: oid, name: name, sqlName: either(name == "any", `"any"`, name), length: -1})
	}
	slices.SortFunc(all, func(a, b *dataType) int { return cmp.Compare(a.oid, b.oid) })
	return all
})

func newType(t types.Type) *dataType {
	return &dataType{t.OID(), t.CatalogName(), t.Name(), t.WireLength(), t, nil}
}

func builtInWithOID(oid uint32) *dataType {
	return first(dataTypes(), func(t *dataType) bool { return t.oid == oid })
}

// typeNamed finds one that is built in.
func typeNamed(name string) *dataType {
	return first(dataTypes(), func(t *dataType) bool { return t.name == name })
}

// describeType returns the type that clients take a column for.
func describeType(t types.Type) *dataType { return cmp.Or(builtInWithOID(t.OID()), newType(t)) }

func (s *Snapshot) typeColumns() getters[*dataType] {
	return getters[*dataType]{
		"oid":          func(t *dataType) types.Value { return number(t.oid) },
		"typname":      func(t *dataType) types.Value { return text(t.name) },
		"typnamespace": func(t *dataType) types.Value { return number(s.namespaceOf(t)) },
		"typlen":       func(t *dataType) types.Value { return number(t.length) },
		"typbyval":     func(t *dataType) types.Value { return boolean(t.byValue()) },
		"typcategory":  func(t *dataType) types.Value { return text(t.category()) },
		"typalign":     func(t *dataType) types.Value { return text(t.alignment()) },
		"typstorage":   func(t *dataType) types.Value { return text(t.storage()) },
		"typcollation": func(t *dataType) types.Value { return number(t.collation()) },
		"typinput":     func(t *dataType) types.Value { return t.converter("in") },
		"typoutput":    func(t *dataType) types.Value { return t.converter("out") },
		"typreceive":   func(t *dataType) types.Value { return t.converter("recv") },
		"typsend":      func(t *dataType) types.Value { return t.converter("send") },
		"typowner": func(t *dataType) types.Value {
			access, _ := catalog.AccessOf(t.created)
			return number(catalog.RoleOID(access.Owner))
		},
		"typtype":  func(t *dataType) types.Value { return text(t.kind()) },
		"typrelid": func(t *dataType) types.Value { return number(either(t.isRow(), t.oid, 0)) },
		"typelem": func(t *dataType) types.Value {
			if t.created != nil {
				return number(either(t.isCreatedArray(), types.ElementOID(t.oid), 0))
			}
			return number(either(t.of.Kind == types.Array, t.of.Element().OID(), 0))
		},
		"typarray": func(t *dataType) types.Value {
			if t.created != nil {
				return number(either(t.isCreatedArray(), 0, types.ArrayOID(t.oid)))
			}
			return number(either(t.isPseudo() || t.of.Kind == types.Array, 0, types.ArrayOf(t.of).OID()))
		},
		"typnotnull": func(t *dataType) types.Value { return boolean(t.value().NotNull) },
		"typbasetype": func(t *dataType) types.Value {
			return number(either(t.isDomain(), declaredOID(t.value()), 0))
		},
		"typtypmod":     func(t *dataType) types.Value { return number(declaredModifier(t.value())) },
		"typdefault":    s.domainDefault,
		"typdefaultbin": s.domainDefault,
		"typispreferred": func(t *dataType) types.Value {
			return boolean(slices.Contains([]types.Kind{types.Bool, types.Text, types.OID, types.Float8,
				types.TimestampTZ, types.Interval, types.Inet}, t.of.Kind))
		},
	}
}

// label is a row of pg_enum.
type label struct {
	types.Label
	enum     uint32
	position int
}

func (s *Snapshot) labels() (all []label) {
	for _, enum := range catalog.All[*catalog.Enum](s.source.Stored) {
		for i, one := range enum.Labels.All() {
			all = append(all, label{one, catalog.OID(enum.ID), i + 1})
		}
	}
	return all
}

func (s *Snapshot) labelColumns() getters[label] {
	return getters[label]{
		"oid": func(l label) types.Value {
			return number(s.number(labelClass, l.enum, strconv.FormatInt(l.Key, 10)))
		},
		"enumtypid":     func(l label) types.Value { return number(l.enum) },
		"enumsortorder": func(l label) types.Value { return types.Value{Float: float64(l.position)} },
		"enumlabel":     func(l label) types.Value { return text(l.Text) },
	}
}

func (t *dataType) isPseudo() bool { return t.of.Kind == types.Unknown }

func (t *dataType) kind() string {
	switch {
	case t.isDomain():
		return "d"
	case t.isRow():
		return "c"
	}
	return either(t.isPseudo(), "p", either(t.of.Kind == types.Enum, "e", "b"))
}

func (t *dataType) byValue() bool { return t.length > 0 && t.length <= 8 }

func (t *dataType) category() string {
	switch of := t.of; {
	case of.IsNumber(), of.IsOID():
		return "N"
	case of.IsString() && of.Kind != types.QuotedChar:
		return "S"
	case of.Kind >= types.Date && of.Kind <= types.TimestampTZ:
		return "D"
	case t.isPseudo():
		return either(t.name == "unknown", "X", "P")
	}
	return cmp.Or(map[types.Kind]string{types.Bool: "B", types.QuotedChar: "Z", types.Interval: "T",
		types.Array: "A", types.Enum: "E", types.Struct: "C", types.Inet: "I", types.Cidr: "I"}[t.of.Kind], "U")
}

func (t *dataType) alignment() string {
	switch element := t.of.Element(); {
	case t.length == 8, t.of.Kind == types.Interval, element.WireLength() == 8, element.Kind == types.Interval,
		t.of.Kind == types.TimeTZ, element.Kind == types.TimeTZ:
		return "d"
	case t.length == 2:
		return "s"
	case t.length == 4, t.length == -1:
		return "i"
	}
	return "c"
}

func (t *dataType) storage() string {
	if t.of.Kind == types.Numeric || t.of.IsNetwork() {
		return "m"
	}
	return either(t.length == -1 && !t.of.Vector, "x", "p")
}

func (t *dataType) collation() int {
	switch either(t.of.Kind == types.Array, t.of.Element().Kind, t.of.Kind) {
	case types.Text, types.Varchar, types.Char:
		return defaultOrder
	case types.Name:
		return bytewiseOrder
	}
	return 0
}

// converterName returns PostgreSQL's name for the routine that reads or writes a type.
// Some drivers choose their own decoder by it.
func (t *dataType) converterName(job string) string {
	switch kind := t.of.Kind; {
	case kind == types.Array && !t.of.Vector:
		return "array_" + job
	case kind == types.Enum:
		return "enum_" + job
	case t.of.Record:
		return "record_" + job
	case t.isDomain():
		return newType(t.of).converterName(job)
	case kind == types.Numeric, kind >= types.UUID && kind <= types.Interval, t.of.IsNetwork():
		return t.name + "_" + job
	}
	return t.name + job
}

func (t *dataType) converter(job string) types.Value {
	if t.isPseudo() {
		return reg(0, "-")
	}
	r := routinesNamed(t.converterName(job))[0]
	return reg(r.oid, r.Name)
}
