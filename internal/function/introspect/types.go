package introspect

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

func typeFacts() []function.Def {
	const maxCharBytes = 4
	return []function.Def{
		{Name: "format_type", Doc: "Names a type with a modifier, as in `pg_attribute`.",
			Example: "format_type(1043, 14)", Gives: "character varying(10)",
			Forms: function.SeeingNulls(asking(formatType, "oid, int4 -> text")[0].Infallible())},
		{Name: "_pg_char_max_length", Doc: "Gives a type's length in characters, for `information_schema`.",
			Example: "information_schema._pg_char_max_length(1043, 14)", Gives: "10",
			Forms: fact(func(t types.Type) (int64, bool) { return int64(t.Length), t.Length > 0 })},
		{Name: "_pg_char_octet_length", Doc: "Gives its length in bytes.",
			Example: "information_schema._pg_char_octet_length(1043, 14)", Gives: "40",
			Forms: fact(func(t types.Type) (int64, bool) {
				if t.Length == 0 {
					return 1 << 30, t.Kind == types.Text || t.Kind == types.Varchar || t.Kind == types.Char
				}
				return int64(t.Length) * maxCharBytes, true
			})},
		{Name: "_pg_numeric_precision", Doc: "Gives its precision.",
			Example: "information_schema._pg_numeric_precision(23, -1)", Gives: "32",
			Forms: fact(precision)},
		{Name: "_pg_numeric_precision_radix", Doc: "Gives the base of its precision.",
			Example: "information_schema._pg_numeric_precision_radix(23, -1)", Gives: "2",
			Forms: fact(func(t types.Type) (int64, bool) {
				if t.Kind == types.Numeric {
					return 10, true
				}
				return 2, t.IsNumber()
			})},
		{Name: "_pg_numeric_scale", Doc: "Gives its scale.",
			Example: "information_schema._pg_numeric_scale(23, -1)", Gives: "0",
			Forms: fact(func(t types.Type) (int64, bool) {
				precision, scale := t.Declared()
				return int64(scale), t.IsInteger() || precision > 0
			})},
		{Name: "_pg_datetime_precision", Doc: "Gives its digits after the second.",
			Example: "information_schema._pg_datetime_precision(1114, -1)", Gives: "6",
			Forms: fact(func(t types.Type) (int64, bool) {
				if t.Kind >= types.Time && t.Kind <= types.Interval {
					return int64(t.SecondDecimals()), true
				}
				return 0, t.Kind == types.Date
			})},
		{Name: "_pg_expandarray", Doc: "Gives each element of an array with its number.",
			Example: "n FROM information_schema._pg_expandarray(ARRAY['a', 'b'])", Gives: "1, 2",
			Forms: forms{function.Listing("T[] -> x T, n int4", 1, func() function.Lister { return expandArray })}},
	}
}

func formatType(c *call) (string, error) {
	if c.isNull(0) {
		return "", function.ErrNull
	}
	oid := uint32(c.integer(0))
	if t, found := types.ByOID(oid); found && !c.isNull(1) {
		// Without a length, "character" would mean a length of one.
		switch t = t.WithModifier(int32(c.integer(1))); t {
		case types.Of(types.Char):
			return "bpchar", nil
		case types.ArrayOf(types.Of(types.Char)):
			return "bpchar[]", nil
		}
		return t.String(), nil
	}
	switch object, found := c.Object(types.RegType, oid); {
	case found:
		return object.Name, nil
	case oid == 0:
		return "-", nil
	}
	return "???", nil
}

// fact declares a function of a type and its modifier that gives NULL where it does not apply.
func fact(of func(types.Type) (value int64, applies bool)) forms {
	return forms{function.Of("oid, int4 -> int4", function.Try2(func(oid, modifier int64) (int64, error) {
		t, found := types.ByOID(uint32(oid))
		if value, applies := of(t.WithModifier(int32(modifier))); found && applies && t.Kind != types.Array {
			return value, nil
		}
		return 0, function.ErrNull
	})).Infallible()}
}

func precision(t types.Type) (int64, bool) {
	switch {
	case t.Kind == types.Float4:
		return 24, true
	case t.Kind == types.Float8:
		return 53, true
	case t.IsInteger():
		return int64(t.Kind.Bits()), true
	}
	digits, _ := t.Declared()
	return int64(digits), digits > 0
}

func expandArray(out, args []*vector.Vector, row int) error {
	for _, element := range types.Elements(args[0].Type, args[0].Borrow(row).Bytes) {
		out[0].AppendValue(element)
		out[1].AppendValue(types.Value{Int: int64(out[0].Len)})
	}
	return nil
}
