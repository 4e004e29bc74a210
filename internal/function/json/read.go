package json

import (
	"iter"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

var textType = types.Of(types.Text)

// texts yields the elements of one row of arrays.
func texts(arrays *vector.Vector, row int) iter.Seq[types.Value] {
	return func(yield func(types.Value) bool) {
		r := arrays.Ranges()[row]
		for i := int32(0); i < r.Len && yield(arrays.Elements().Borrow(int(r.First+i))); {
			i++
		}
	}
}

// result returns a value as JSON, or as text if that is the type wanted.
func (v value) result(t types.Type) (types.Value, error) {
	if t.Kind != types.JSONB {
		if err := v.checkEscapes(); err != nil {
			return types.Null, err
		}
	}
	if t.Kind == types.Text {
		return v.sqlText(), nil
	}
	return types.Value{Bytes: string(v), Null: v == ""}, nil
}

// extract follows a path, which is an array or else all the arguments after the first.
func extract(meter *function.Meter, out *vector.Vector, args []*vector.Vector) error {
	for row := range out.Len {
		meter.Row(row)
		v := valueOf(args[0].Text(row))
		for _, arg := range args[1:] {
			if arg.Type.Kind != types.Array {
				meter.Spend(len(v))
				v = v.step(types.Value{Bytes: arg.Text(row)})
				continue
			}
			for part := range texts(arg, row) {
				meter.Spend(len(v))
				v = v.step(part)
			}
		}
		if err := v.store(out, row); err != nil {
			return err
		}
	}
	return nil
}

func (v value) store(out *vector.Vector, row int) error {
	result, err := v.result(out.Type)
	out.SetValue(row, result)
	return err
}

// child is -> and ->>, for which a key never indexes an array.
func child(meter *function.Meter, out *vector.Vector, args []*vector.Vector) error {
	for row := range out.Len {
		meter.Row(row)
		v := valueOf(args[0].Text(row))
		switch {
		case !args[1].Type.IsInteger():
			v = v.field(args[1].Text(row))
		case v.isScalar() && args[0].Type.Kind == types.JSONB:
			v = ("[" + v + "]").element(args[1].Ints()[row])
		default:
			v = v.element(args[1].Ints()[row])
		}
		if err := v.store(out, row); err != nil {
			return err
		}
	}
	return nil
}

func wrongKind(format string, args ...any) error {
	return sqlerr.New(sqlerr.InvalidParameterValue, format, args...)
}

func arrayLength(text string) (int64, error) {
	switch v := valueOf(text); {
	case v.isArray():
		return v.length(), nil
	case v.isObject():
		return 0, wrongKind("cannot get array length of a non-array")
	}
	return 0, wrongKind("cannot get array length of a scalar")
}

// listing declares a generator over an array's elements, or an object's keys and perhaps values.
func listing(name, signature string, overObject bool) forms {
	list := func(out, args []*vector.Vector, row int) error {
		v := valueOf(args[0].Text(row))
		switch {
		case overObject && !v.isObject():
			return wrongKind("cannot call %s on a non-object", name)
		case !overObject && !v.isArray():
			return wrongKind("cannot call %s on a non-array", name)
		}
		for key, member := range v.members {
			parts := [...]value{key, member}
			for i, column := range out {
				column.Extend(1)
				if err := parts[i+vector.Count(!overObject)].store(column, column.Len-1); err != nil {
					return err
				}
			}
		}
		return nil
	}
	return forms{function.Listing(signature, 1, func() function.Lister { return list })}
}

// has reports whether a name is an object's key, an array's element or the string itself.
func has(text, name string) bool {
	v := value(text)
	if !v.isArray() {
		return v.field(name) != "" || v.isString() && v.text() == name
	}
	for _, member := range v.members {
		if member.isString() && member.text() == name {
			return true
		}
	}
	return false
}

// hasEach tests all of an array of names, or any of them.
func hasEach(all bool) function.Maker {
	return function.WithMeter(func(meter *function.Meter) function.Maker {
		return function.TryRows(func(args []*vector.Vector, row int) (bool, error) {
			text := args[0].Text(row)
			for name := range texts(args[1], row) {
				if meter.Spend(len(text)); !name.Null && has(text, name.Bytes) != all {
					return !all, nil
				}
			}
			return all, nil
		})
	})
}

// containing is @> or <@, given the numbers of its arguments. At the top, and only there, an array
// contains a scalar that is among its elements.
func containing(wholeArg, partArg int) function.Maker {
	return function.WithMeter(func(meter *function.Meter) function.Maker {
		return function.TryRows(func(args []*vector.Vector, row int) (bool, error) {
			whole, part := value(args[wholeArg].Text(row)), value(args[partArg].Text(row))
			if whole.isArray() && part.isScalar() {
				return whole.hasElement(part, meter), nil
			}
			return whole.contains(part, meter), nil
		})
	})
}

func (v value) contains(part value, meter *function.Meter) bool {
	if v == "" || v.kind() != part.kind() {
		return false
	}
	if meter.Spend(len(part)); v.isScalar() {
		return types.CompareJSONB(string(v), string(part)) == 0
	}
	for key, member := range part.members {
		meter.Spend(len(v))
		if v.isArray() && !v.hasElement(member, meter) || v.isObject() && !v.field(key.text()).contains(member, meter) {
			return false
		}
	}
	return true
}

func (v value) hasElement(part value, meter *function.Meter) bool {
	for _, member := range v.members {
		if member.contains(part, meter) {
			return true
		}
	}
	return false
}
