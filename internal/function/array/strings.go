package array

import (
	"math"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

func (c *call) toString(dst []byte) (_ []byte, err error) {
	if c.isNull(0) || c.isNull(1) {
		return nil, function.ErrNull
	}
	before, showsNulls := "", len(c.args) > 2 && !c.isNull(2)
	elements, r := c.list(0)
	for row := int(r.First); err == nil && row < int(r.First+r.Len); row++ {
		switch {
		case !elements.IsNull(row):
			dst = c.meter.Env.AppendText(append(dst, before...), elements.Type, elements.Borrow(row))
		case showsNulls:
			dst = append(append(dst, before...), c.args[2].Text(c.row)...)
		default:
			continue
		}
		before = c.args[1].Text(c.row)
		err = function.CheckRoom(dst, int64(len(before)))
	}
	return dst, err
}

// split cuts a string at a delimiter, into characters if that is NULL, and not at all if it is empty.
func split(args []*vector.Vector, row int, emit func(field types.Value)) {
	s, delimiter := args[0].Text(row), args[1].Borrow(row)
	hasNullText := len(args) > 2 && !args[2].IsNull(row)
	emitText := func(field string) { emit(types.Value{Bytes: field, Null: hasNullText && field == args[2].Text(row)}) }
	switch {
	case s == "":
	case !delimiter.Null && delimiter.Bytes == "":
		emitText(s)
	default:
		for field := range strings.SplitSeq(s, delimiter.Bytes) {
			emitText(field)
		}
	}
}

func stringToArray(env *function.Env) function.Kernel {
	meter, fields := function.Meter{Env: env}, vector.NewIn(env.Allocator(), types.Of(types.Text))
	return func(out *vector.Vector, args []*vector.Vector) error {
		fields.Reset(0)
		meter.Begin(args...)
		add := func(field types.Value) {
			if fields.Extend(1); field.Null {
				fields.SetNull(fields.Len - 1)
			} else {
				fields.SetText(fields.Len-1, field.Bytes)
			}
		}
		for row := range out.Len {
			meter.Row(row)
			first := fields.Len
			if args[0].IsNull(row) {
				out.SetNull(row)
				continue
			}
			if split(args, row, add); fields.Len > math.MaxInt32 {
				return function.CheckSize(math.MaxInt64)
			}
			out.Ranges()[row] = vector.Range{First: int32(first), Len: int32(fields.Len - first)}
		}
		out.Share(fields)
		return nil
	}
}

func listFields() function.Lister {
	return func(out, args []*vector.Vector, row int) error {
		split(args, row, out[0].AppendValue)
		return nil
	}
}
