package function

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Context is where a conversion happens. Each allows all that the ones before it do.
type Context uint8

// The contexts.
const (
	Implicit   Context = iota // an argument, or a branch of CASE or UNION
	Assignment                // a value stored in a column
	Explicit                  // CAST
)

// coercions lists the conversions that do not follow from the rules in CanCoerce.
var coercions = map[[2]types.Kind]Context{
	{types.Bool, types.Int4}:             Explicit,
	{types.Int4, types.Bool}:             Explicit,
	{types.Date, types.Timestamp}:        Implicit,
	{types.Date, types.TimestampTZ}:      Implicit,
	{types.Timestamp, types.TimestampTZ}: Implicit,
	{types.Time, types.Interval}:         Implicit,
	{types.Timestamp, types.Date}:        Assignment,
	{types.Timestamp, types.Time}:        Assignment,
	{types.TimestampTZ, types.Date}:      Assignment,
	{types.TimestampTZ, types.Time}:      Assignment,
	{types.TimestampTZ, types.Timestamp}: Assignment,
	{types.Interval, types.Time}:         Assignment,
	{types.Time, types.TimeTZ}:           Implicit,
	{types.TimeTZ, types.Time}:           Assignment,
	{types.TimestampTZ, types.TimeTZ}:    Assignment,
	{types.Cidr, types.Inet}:             Implicit,
	{types.Inet, types.Cidr}:             Assignment,
	{types.JSON, types.JSONB}:            Assignment,
	{types.JSONB, types.JSON}:            Assignment,
	{types.RegProc, types.RegProcedure}:  Implicit,
	{types.RegProcedure, types.RegProc}:  Implicit,
	{types.JSONB, types.Bool}:            Explicit,
}

// numberRanks orders the numbers: each converts implicitly to those of higher rank.
var numberRanks = [...]int{
	types.Int2: 1, types.Int4: 2, types.Int8: 3, types.Numeric: 4, types.Float4: 5, types.Float8: 6,
}

// CanCoerce reports whether PostgreSQL converts one type to another in a context.
func CanCoerce(from, to types.Type, context Context) bool {
	switch {
	case from.IsNested() && isNestedOrJSON(to), to.IsNested() && isNestedOrJSON(from):
		return canCoerceNested(from, to, context)
	case from.HasNanos() || to.HasNanos():
		return CanCoerce(from.InMicros(), to.InMicros(), context)
	case from.IsString() && to.Kind == types.QuotedChar:
		return from == to || context >= Assignment
	case from.IsInteger() && to.IsOID(), from.IsOID() && to.Kind == types.OID, from.Kind == types.OID && to.IsReg(),
		from.IsString() && to.Kind == types.RegClass:
		return true
	case from.IsOID() && (to.Kind == types.Int4 || to.Kind == types.Int8):
		return context >= Assignment
	case from.Kind == types.Enum && to.Kind == types.Enum:
		return from.OID() == to.OID()
	case from.Kind == to.Kind, from.Kind == types.Unknown, from.IsString() && to.IsString():
		return true
	case from.Kind == types.QuotedChar, to.Kind == types.QuotedChar:
		return context == Explicit && (from.Kind == types.Int4 || to.Kind == types.Int4)
	case from.IsNumber() && to.IsNumber():
		return context >= Assignment || numberRanks[from.Kind] < numberRanks[to.Kind]
	case to.IsString():
		return context >= Assignment
	case from.IsString(), from.Kind == types.JSONB && to.IsNumber():
		return context == Explicit
	}
	least, listed := coercions[[2]types.Kind{from.Kind, to.Kind}]
	return listed && context >= least
}

func isNestedOrJSON(t types.Type) bool {
	return t.IsNested() || t.Kind == types.JSON || t.Kind == types.JSONB
}

// category is one of PostgreSQL's groups of types, named by its preferred member if it has one.
type category types.Kind

const stringCategory = category(types.Text)

func categoryOf(t types.Type) category {
	switch {
	case t.IsNumber(), t.IsOID():
		return category(types.Float8)
	case t.IsString():
		return stringCategory
	case t.Kind >= types.Date && t.Kind <= types.TimestampTZ, t.HasNanos():
		return category(types.TimestampTZ)
	case t.IsNetwork():
		return category(types.Inet)
	case t.Kind >= types.Bytea && t.Kind <= types.JSONB, t.ShowsAsJSON():
		return category(types.Bytea)
	}
	return category(t.Kind)
}

func isPreferred(t types.Type) bool {
	switch t.Kind {
	case types.Bool, types.Float8, types.Text, types.TimestampTZ, types.Interval, types.Inet:
		return true
	}
	return false
}

// HeldAlike reports whether values of two types compare, hash and sort together without a cast.
func HeldAlike(a, b types.Type) bool {
	if a.IsNested() || b.IsNested() {
		return nestedAlike(a, b)
	}
	return a.Kind == b.Kind && a.Scale == b.Scale && a.Labels == b.Labels || a.IsInteger() && b.IsInteger() ||
		a.IsString() && b.IsString() || a.IsNetwork() && b.IsNetwork()
}

// CommonType returns the one type that the branches of a construct, such as "CASE" or "UNION",
// are cast to. It holds each of them without rounding.
func CommonType(construct string, args ...Arg) (types.Type, error) {
	t, clash := unify(args)
	if clash < 0 {
		return t, nil
	}
	other := args[clash].Type
	if categoryOf(t) == categoryOf(other) {
		return t, sqlerr.New(sqlerr.CannotCoerce, "%s could not convert type %s to %s", construct,
			other.Name(), t.Name())
	}
	return t, sqlerr.New(sqlerr.DatatypeMismatch, "%s types %s and %s cannot be matched", construct,
		t.Name(), other.Name())
}

// ComparisonType returns the type in which an operator, such as "=", compares two values.
// An operand that is [HeldAlike] with it needs no cast.
func ComparisonType(operator string, left, right Arg) (types.Type, error) {
	l, r := left.Type, right.Type
	t, clash := unify([]Arg{left, right})
	switch {
	case l.Kind == types.Time && r.Kind == types.Interval, l.Kind == types.Interval && r.Kind == types.Time:
		return types.Of(types.Interval), nil
	case l.IsOID() && (r.IsOID() || r.IsInteger()), l.IsInteger() && r.IsOID():
		return types.Of(types.OID), nil
	case clash >= 0, !HasEquality(t):
		return t, undefined(operator, []Arg{left, right})
	case t.IsNetwork():
		return types.Of(types.Inet), nil
	case t.Kind == types.Float4 && l.IsNumber() && r.IsNumber() && l.Kind != r.Kind:
		return types.Of(types.Float8), nil
	case l.IsString() && r.IsString() && (l.Kind == types.Text || r.Kind == types.Text):
		return types.Of(types.Text), nil
	case l.Kind == types.Varchar && r.Kind == types.Char:
		return types.Of(types.Char), nil
	}
	return t, nil
}

// unify returns the common type and -1, or the type so far and the argument that clashes with it.
func unify(args []Arg) (t types.Type, clash int) {
	for i, arg := range args {
		next := arg.Type
		switch {
		case next.Kind == types.Unknown:
		case t.Kind == types.Unknown:
			t = next
		case t.IsNested() && t.Kind == next.Kind:
			merged, ok := MergeNested(t, next, unifyPair)
			if !ok {
				return t, i
			}
			t = merged
		case categoryOf(t) != categoryOf(next):
			return t, i
		case t.IsReg() && next.Kind == types.OID:
			t = next
		case CanCoerce(next, t, Implicit):
		case CanCoerce(t, next, Implicit):
			t = next
		default:
			return t, i
		}
	}
	if t.Kind == types.Unknown {
		return types.Of(types.Text), -1
	}
	for _, arg := range args {
		t = widen(t, arg)
	}
	return t, -1
}

// widen loosens the modifiers of t until it holds arg.
func widen(t types.Type, arg Arg) types.Type {
	switch {
	case arg.Type == t, arg.Type.Kind == types.Unknown && (t.Vector || arg.Constant != nil && arg.Constant.Null):
		return t
	case t.IsNested() && arg.Type.Kind == types.Unknown && !t.Vector:
		return t.Mapped(func(part types.Type) types.Type { return widen(part, Arg{}) })
	case t.IsNested(), t.Kind == types.Enum:
		return t
	case arg.Type.HasNanos():
		return t.InNanos()
	case t.Kind != types.Numeric:
		return types.Of(t.Kind)
	}
	other := asNumeric(arg)
	scale := int(max(t.Scale, other.Scale))
	precision := scale + max(int(t.Precision)-int(t.Scale), int(other.Precision)-int(other.Scale))
	// A value keeps its own scale, which a declared type would not let it.
	if t.Precision == 0 || other.Precision == 0 || t.Scale != other.Scale || precision > types.MaxPrecision {
		precision = 0
	}
	wide := types.Decimal(precision, scale)
	wide.Trimmed = t.Trimmed || other.Trimmed
	return wide
}

// asNumeric returns the numeric type that holds an argument exactly.
func asNumeric(arg Arg) types.Type {
	switch arg.Type.Kind {
	case types.Numeric:
		return arg.Type
	case types.Int2:
		return types.Decimal(5, 0)
	case types.Int4:
		return types.Decimal(10, 0)
	case types.Int8:
		return types.Decimal(19, 0)
	}
	if arg.Constant != nil {
		if n, err := types.ParseNumber(arg.Constant.Bytes); err == nil {
			return types.TypeOfLiteral(n)
		}
	}
	return types.BareNumeric()
}
