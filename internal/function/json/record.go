package json

import (
	"errors"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// recordFunctions declares those that make rows of the type t, which is json or jsonb.
func recordFunctions(t string) []function.Def {
	const object, columns = `{"a": 1, "c": 2}`, " AS r (a int, b text)"
	signature := "record, " + t + " -> any"
	one := function.Typed(signature, func(f *function.Scalar, _ []function.Arg) error {
		f.Result = f.Args[0]
		f.New = function.PerTask(func(env *function.Env) function.Maker {
			return function.BuildRows(func(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
				base := args[0].Borrow(row)
				switch {
				case !args[1].IsNull(row):
					return populate(dst, f.Result, base, valueOf(args[1].Text(row)), env.Locale)
				case base.Null:
					return nil, function.ErrNull
				}
				return append(dst, base.Bytes...), nil
			})
		})
		return nil
	}).With(function.NullsSeen)
	many := function.ListingIn(signature, 0, listRecords).Then(func(f *function.Generator) { f.Results[0] = f.Args[0] })
	return []function.Def{
		{Name: t + "_to_record", Doc: "Makes a row, with the columns that FROM defines, of an object.",
			Example: "a FROM " + t + "_to_record('" + object + "')" + columns, Gives: "1",
			Forms: forms{function.Described(t + " -> record")}},
		{Name: t + "_to_recordset", Doc: "Makes such a row of each object in an array.",
			Example: "a FROM " + t + "_to_recordset('[" + object + ", {}]')" + columns, Gives: "1, NULL",
			Forms: forms{function.Described(t + " -> record")}},
		{Name: t + "_populate_record", Doc: "Replaces a struct's fields by an object's members.",
			Example: t + "_populate_record(struct_pack(a := 0, b := 0), '" + object + "')", Gives: `{"a":1,"b":0}`,
			Forms: forms{one}},
		{Name: t + "_populate_recordset", Doc: "Does so for each object in an array.",
			Example: "a FROM " + t + "_populate_recordset(NULL::struct(a int), '[" + object + "]')", Gives: "1",
			Forms: forms{many}},
	}
}

// populate appends a packed struct whose fields come from an object or, where that lacks them, from base.
func populate(dst []byte, t types.Type, base types.Value, object value, locale types.Locale) (_ []byte, err error) {
	if !object.isObject() {
		return nil, wrongKind("cannot make a record of a JSON %s", object.kind())
	}
	for _, field := range t.Fields() {
		x := types.Null
		if !base.Null {
			x, base.Bytes = types.CutElement(field.Type, base.Bytes)
		}
		if member := object.field(field.Name); member != "" {
			if x, err = types.FromJSON(field.Type, string(member), locale); errors.Is(err, types.ErrRaggedArray) {
				return nil, sqlerr.New(sqlerr.InvalidTextRepresentation, "malformed JSON array").
					WithDetail("Multidimensional arrays must have sub-arrays with matching dimensions.")
			} else if err != nil {
				return nil, err
			}
		}
		dst = types.AppendElement(dst, field.Type, x)
	}
	return dst, nil
}

func listRecords(env *function.Env) function.Lister {
	var packed []byte
	return func(out, args []*vector.Vector, row int) (err error) {
		if args[1].IsNull(row) {
			return nil
		}
		array := valueOf(args[1].Text(row))
		if !array.isArray() {
			return wrongKind("cannot make records of a JSON %s", array.kind())
		}
		for _, object := range array.members {
			if packed, err = populate(packed[:0], out[0].Type, args[0].Borrow(row), object, env.Locale); err != nil {
				return err
			}
			out[0].AppendValue(types.Value{Bytes: types.Borrow(packed)})
		}
		return nil
	}
}
