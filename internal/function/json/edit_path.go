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

// change is what happens at the end of a path.
type change uint8

const (
	replaceOnly change = iota
	replaceOrAdd
	insertBefore
	insertAfter
	remove
)

// pathEdit makes one change in a jsonb value.
type pathEdit struct {
	editor
	change      change
	path        []types.Value
	replacement value
	err         error
}

// flag reads an optional argument.
func flag(args []*vector.Vector, i, row int, absent bool) bool {
	if i < len(args) {
		return args[i].Bools()[row]
	}
	return absent
}

// set is jsonb_set.
func (e editor) set(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	return e.setTo(dst, args, row, value(args[2].Text(row)))
}

func (e editor) setTo(dst []byte, args []*vector.Vector, row int, replacement value) ([]byte, error) {
	if flag(args, 3, row, true) {
		return e.atPath(dst, args, row, replaceOrAdd, replacement)
	}
	return e.atPath(dst, args, row, replaceOnly, replacement)
}

func (e editor) insert(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	if flag(args, 3, row, false) {
		return e.atPath(dst, args, row, insertAfter, value(args[2].Text(row)))
	}
	return e.atPath(dst, args, row, insertBefore, value(args[2].Text(row)))
}

func (e editor) deletePath(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	return e.atPath(dst, args, row, remove, "")
}

// setLax is jsonb_set_lax, whose last argument says what a NULL value does.
func (e editor) setLax(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	if args[0].IsNull(row) || args[1].IsNull(row) || len(args) > 3 && args[3].IsNull(row) {
		return nil, function.ErrNull
	}
	treatment := types.Value{Bytes: "use_json_null"}
	if len(args) > 4 {
		treatment = args[4].Borrow(row)
	}
	switch {
	case treatment.Null:
	case !args[2].IsNull(row):
		return e.set(dst, args, row)
	case treatment.Bytes == "use_json_null":
		return e.setTo(dst, args, row, null)
	case treatment.Bytes == "delete_key":
		return e.deletePath(dst, args, row)
	case treatment.Bytes == "return_target":
		return append(dst, args[0].Text(row)...), nil
	case treatment.Bytes == "raise_exception":
		return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "JSON value must not be null")
	}
	return nil, wrongKind(
		`null_value_treatment must be "delete_key", "return_target", "use_json_null", or "raise_exception"`)
}

// checkFlat refuses an array of names that has several dimensions.
func checkFlat(arrays *vector.Vector, row int) error {
	if arrays.Ranges()[row].Shape.HasRows() {
		return sqlerr.New(sqlerr.ArraySubscriptError, "wrong number of array subscripts")
	}
	return nil
}

// atPath changes the first argument at the path in the second.
func (e editor) atPath(dst []byte, args []*vector.Vector, row int, how change, replacement value) ([]byte, error) {
	v, p := value(args[0].Text(row)), pathEdit{editor: e, change: how, replacement: replacement}
	for part := range texts(args[1], row) {
		p.path = append(p.path, part)
	}
	switch err := checkFlat(args[1], row); {
	case err != nil:
		return nil, err
	case v.isScalar() && how == remove:
		return nil, wrongKind("cannot delete path in scalar")
	case v.isScalar():
		return nil, wrongKind("cannot set path in scalar")
	case len(p.path) == 0, len(v) == len("{}") && !p.adds():
		return append(dst, v...), nil
	}
	dst = p.apply(dst, v, 0)
	return dst, cmp.Or(p.err, types.CheckJSONDepth(types.Borrow(dst)))
}

func (p *pathEdit) adds() bool { return p.change != replaceOnly && p.change != remove }

func (p *pathEdit) apply(dst []byte, v value, depth int) []byte {
	part := p.path[depth]
	if part.Null {
		p.err = sqlerr.New(sqlerr.NullValueNotAllowed, "path element at position %d is null", depth+1)
	}
	if v.isScalar() || part.Null {
		return append(dst, v...)
	}
	p.meter.Spend(len(v))
	index, err := strconv.ParseInt(strings.TrimLeft(part.Bytes, " \t\n\v\f\r"), 10, 32)
	if v.isArray() && err != nil {
		p.err = sqlerr.New(sqlerr.InvalidTextRepresentation,
			"path element at position %d is not an integer: %q", depth+1, part.Bytes)
		return dst
	}
	isLast := depth == len(p.path)-1
	if isLast && p.adds() && v.step(part) == "" {
		return p.add(dst, v, part.Bytes, index < 0)
	}
	if index < 0 {
		index += v.length()
	}
	return v.rewrite(dst, jsonbStyle, func(dst []byte, key, member value) []byte {
		switch index--; {
		case v.isArray() && index != -1, v.isObject() && key.text() != part.Bytes:
			return append(dst, member...)
		case isLast:
			return p.replace(dst, member, v.isObject())
		}
		return p.apply(dst, member, depth+1)
	})
}

func (p *pathEdit) replace(dst []byte, member value, hasKey bool) []byte {
	first, second := p.replacement, member
	switch {
	case p.change != insertBefore && p.change != insertAfter:
		return append(dst, p.replacement...)
	case hasKey:
		p.err = sqlerr.New(sqlerr.InvalidParameterValue, "cannot replace existing key").
			WithHint("Try using the function jsonb_set to replace key value.")
	case p.change == insertAfter:
		first, second = second, first
	}
	return append(append(append(dst, first...), jsonbStyle.Comma...), second...)
}

// add adds the replacement to an object under a key, or to one end of an array.
func (p *pathEdit) add(dst []byte, v value, key string, atStart bool) []byte {
	left, right := string(v), "["+string(p.replacement)+"]"
	if v.isObject() {
		right = "{" + string(jsontext.AppendQuoted(nil, key)) + ":" + string(p.replacement) + "}"
	} else if atStart {
		left, right = right, left
	}
	dst, p.err = concatenate(dst, left, right)
	return dst
}
