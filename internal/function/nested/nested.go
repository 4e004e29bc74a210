// Package nested declares the functions of structs and maps. It is an engine part, not supported API.
package nested

import (
	"strconv"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

type forms = []function.Form

// Family returns the functions of structs and maps.
func Family() function.Family {
	const example = "map(ARRAY['a', 'b'], ARRAY[1, 2])"
	return function.Family{Title: "Structs and maps", Defs: []function.Def{
		{Name: "struct_pack", Doc: "Makes a struct of named arguments, or of columns.",
			Example: "struct_pack(a := 1, b := 'x')", Gives: `{"a":1,"b":"x"}`,
			Forms: forms{function.Described("any... -> any")}},
		{Name: "map", Doc: "Makes a map of an array of keys and one of values.", Example: example,
			Gives: `{"a":1,"b":2}`,
			Forms: forms{function.Typed("any, any -> any", makeMap)}},
		{Name: "map_keys", Doc: "Lists a map's keys.", Example: "map_keys(" + example + ")", Gives: "{a,b}",
			Forms: listing(0)},
		{Name: "map_values", Doc: "Lists its values.", Example: "map_values(" + example + ")", Gives: "{1,2}",
			Forms: listing(1)},
		{Name: "map_entries", Doc: "Lists its keys and values as structs.",
			Example: "(map_entries(" + example + "))[1]", Gives: `{"key":"a","value":1}`, Forms: listing(entries)},
		{Name: "cardinality", Traits: function.SeesLength, Doc: "Counts a map's entries.",
			Example: "cardinality(" + example + ")", Gives: "2",
			Forms: forms{function.Of("anymap -> int4", function.TryRows(size)).Infallible()}},
	}}
}

// Field returns the function that takes a struct's field of some number.
func Field(of types.Type, index int) *function.Scalar {
	field := of.Fields()[index]
	name := "." + field.Name
	if of.FieldIndex(field.Name) != index { // A record may repeat a name.
		name += "#" + strconv.Itoa(index)
	}
	return &function.Scalar{
		Name: name, Notation: function.FieldNotation, Field: index, Args: []types.Type{of}, Result: field.Type,
		Nulls: function.NullsIgnored, Infallible: true,
		New: function.Stateless(func(out *vector.Vector, args []*vector.Vector) error {
			out.Gather(args[0].Children()[index], vector.Sequence(out.Len))
			out.Const = false
			return nil
		}),
	}
}

// Pack returns the function that makes a struct of its fields.
func Pack(of types.Type) *function.Scalar {
	f := &function.Scalar{
		Name: "struct_pack", Traits: function.Packs, Result: of, Nulls: function.NullsSeen, Infallible: true,
		New: function.Stateless(func(out *vector.Vector, args []*vector.Vector) error {
			out.Share(args...)
			return nil
		}),
	}
	if of.Record {
		f.Name = "ROW"
	}
	for _, field := range of.Fields() {
		f.Args = append(f.Args, field.Type)
	}
	return f
}

// Lookup returns the function m[k], which gives NULL for a key that a map lacks.
func Lookup(of types.Type, key types.Type) *function.Scalar {
	_, value := of.KeyAndValue()
	return &function.Scalar{
		Name: "map_get", Args: []types.Type{of, key}, Result: value, Infallible: true,
		New: func(env *function.Env) function.Kernel {
			var picker function.Picker
			meter := function.Meter{Env: env}
			return func(out *vector.Vector, args []*vector.Vector) error {
				keys, values := args[0].Elements().Children()[0], args[0].Elements().Children()[1]
				picker.Pick(out, values, func(row int) int32 {
					r := args[0].Ranges()[row]
					meter.Spend(int(r.Len))
					for entry := r.First + r.Len - 1; entry >= r.First; entry-- {
						if vector.SameKey(keys, int(entry), args[1], row) {
							return entry
						}
					}
					return -1
				})
				return nil
			}
		},
	}
}

func size(args []*vector.Vector, row int) (int64, error) {
	return int64(args[0].Ranges()[row].Len), nil
}

// entries stands among the numbers of an entry's fields for the whole of it.
const entries = -1

// listing shows a map as a list. Nothing is copied but the ranges.
func listing(field int) forms {
	return forms{function.Typed("anymap -> any", func(f *function.Scalar, _ []function.Arg) error {
		element := f.Args[0].Element()
		if field != entries {
			element = element.Fields()[field].Type
		}
		f.Result = types.ArrayOf(element)
		f.New = function.Stateless(func(out *vector.Vector, args []*vector.Vector) error {
			elements := args[0].Elements()
			if field != entries {
				elements = elements.Children()[field]
			}
			copy(out.Ranges(), args[0].Ranges())
			out.Share(elements)
			return nil
		})
		return nil
	}).Infallible().With(function.NullsIgnored)}
}

func makeMap(f *function.Scalar, _ []function.Arg) error {
	keyType, valueType := f.Args[0].Element(), f.Args[1].Element()
	if f.Args[0].Kind != types.Array || f.Args[1].Kind != types.Array || !function.HasEquality(keyType) {
		return sqlerr.New(sqlerr.UndefinedFunction, "function map(%s, %s) does not exist",
			f.Args[0].Name(), f.Args[1].Name()).WithHint("It takes an array of keys and an array of values.")
	}
	f.Result = types.MapOf(keyType, valueType)
	f.New = function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
		keys, values := args[0].Ranges()[row], args[1].Ranges()[row]
		if keys.Len != values.Len {
			return nil, sqlerr.New(sqlerr.InvalidParameterValue, "a map has %d keys but %d values",
				keys.Len, values.Len)
		}
		seen := map[string]bool{}
		for i := range keys.Len {
			key := args[0].Elements().Borrow(int(keys.First + i))
			if key.Null {
				return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "a map's key cannot be NULL")
			}
			if seen[string(types.AppendKey(nil, keyType, key))] = true; len(seen) <= int(i) {
				return nil, sqlerr.New(sqlerr.InvalidParameterValue, "a map's keys must differ")
			}
			dst = types.AppendNestedElement(dst, func(dst []byte) []byte {
				return args[1].Elements().PackElement(types.AppendElement(dst, keyType, key), int(values.First+i))
			})
		}
		return dst, nil
	})
	return nil
}
