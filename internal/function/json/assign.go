package json

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/stagecut/stagecut/internal/column/jsontext"
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Assign returns the function behind SET j['a'][0] = v. It takes the whole, the new value and the subscripts. Unlike
// jsonb_set, it makes whatever the path lacks, and pads arrays with nulls.
func Assign(args []types.Type) *function.Scalar {
	return &function.Scalar{
		Name: "jsonb_assign", Args: args, Result: args[0], Nulls: function.NullsSeen, New: editing(editor.assign),
	}
}

type assignment struct {
	editor
	path        []string
	replacement value
}

func (e editor) assign(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	a := assignment{editor: e, replacement: null}
	if !args[1].IsNull(row) {
		a.replacement = value(args[1].Text(row))
	}
	for _, key := range args[2:] {
		if key.IsNull(row) {
			return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "jsonb subscript in assignment must not be null")
		}
		a.path = append(a.path, string(types.AppendText(nil, key.Type, key.Borrow(row), nil)))
	}
	whole := map[bool]value{false: "{}", true: "[]"}[args[2].Type.IsInteger()]
	if !args[0].IsNull(row) {
		whole = value(args[0].Text(row))
	}
	changed, err := a.into(whole, 0)
	if err != nil {
		return nil, err
	}
	return types.AppendJSONB(dst, string(changed))
}

// into returns a value, which is empty if it does not exist yet, with the rest of the path assigned.
func (a assignment) into(v value, depth int) (value, error) {
	if depth == len(a.path) {
		return a.replacement, nil
	}
	key := a.path[depth]
	index, notIndex := strconv.ParseInt(key, 10, 32)
	if v == "" {
		v = map[bool]value{false: "{}", true: "[]"}[notIndex == nil]
	}
	switch a.meter.Spend(len(v)); {
	case v.isScalar():
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "cannot replace existing key").
			WithDetail("The path assumes key is a composite object, but it is a scalar value.")
	case v.isObject():
		member, err := a.into(v.field(key), depth+1)
		// Of two equal keys jsonb keeps the later.
		return grown(v, string(jsontext.AppendQuoted(nil, key))+":"+string(member)), err
	case notIndex != nil:
		return "", sqlerr.New(sqlerr.InvalidTextRepresentation, "path element at position %d is not an integer: %q",
			depth+1, key)
	}
	return a.intoArray(v, index, depth)
}

func (a assignment) intoArray(v value, index int64, depth int) (value, error) {
	const padding = "null,"
	length := v.length()
	if index < -length {
		return "", sqlerr.New(sqlerr.InvalidParameterValue, "path element at position %d is out of range: %d",
			depth+1, index)
	} else if index < 0 {
		index += length
	}
	member, err := a.into(v.element(index), depth+1)
	if err = cmp.Or(err, function.CheckSize(int64(len(padding))*index)); err != nil {
		return "", err
	}
	if index >= length {
		return grown(v, strings.Repeat(padding, int(index-length))+string(member)), nil
	}
	return value(v.rewrite(nil, jsonbStyle, func(dst []byte, _, old value) []byte {
		if index--; index == -1 {
			old = member
		}
		return append(dst, old...)
	})), nil
}

// grown returns an array or an object with more members at its end.
func grown(v value, members string) value {
	if len(v) > len("[]") {
		members = "," + members
	}
	return v[:len(v)-1] + value(members) + v[len(v)-1:]
}
