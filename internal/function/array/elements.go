package array

import (
	"bytes"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func (c *call) isNull(arg int) bool { return c.args[arg].IsNull(c.row) }

func (c *call) integer(arg int) int64 { return c.args[arg].Ints()[c.row] }

// open starts on the elements of an argument.
func (c *call) open(arg int) *types.Elements {
	c.elements.Reset(c.args[arg].Type.Element(), c.args[arg].Bytes(c.row))
	return &c.elements
}

// appendArg adds an element, or an array's elements.
func (c *call) appendArg(dst []byte, arg int) []byte {
	switch v := c.args[arg]; {
	case v.Type.Kind != types.Array:
		return types.AppendElement(dst, v.Type, function.ValueAt(v, c.row))
	case !v.IsNull(c.row):
		return append(dst, v.Bytes(c.row)...)
	}
	return dst
}

func (c *call) join(dst []byte) ([]byte, error) {
	for arg, v := range c.args {
		if v.Layout() == types.Bytes {
			if err := function.CheckRoom(dst, int64(v.Views()[c.row].Len())); err != nil {
				return nil, err
			}
		}
		dst = c.appendArg(dst, arg)
	}
	return dst, nil
}

func (c *call) concatenate(dst []byte) ([]byte, error) {
	if c.isNull(0) && c.isNull(1) {
		return nil, function.ErrNull
	}
	return c.join(dst)
}

func (c *call) length() int64 {
	return int64(types.ArrayLen(c.args[0].Type.Element(), c.args[0].Bytes(c.row)))
}

func (c *call) extent() (int64, error) {
	n := c.length()
	if n == 0 || len(c.args) > 1 && c.integer(1) != 1 {
		return 0, function.ErrNull
	}
	return n, nil
}

func (c *call) lowerBound() (int64, error) {
	_, err := c.extent()
	return c.args[0].Type.FirstSubscript(), err
}

func (c *call) upperBound() (int64, error) {
	n, err := c.extent()
	return c.args[0].Type.FirstSubscript() + n - 1, err
}

func (c *call) dimensions() (int64, error) {
	_, err := c.extent()
	return 1, err
}

// ordinal reads a subscript as the number of an element, counted from 1.
func (c *call) ordinal(arg int) int64 { return c.integer(arg) + 1 - c.args[0].Type.FirstSubscript() }

func (c *call) elementAt(subscript int64) types.Value {
	for e := c.open(0); subscript > 0 && e.Next(); subscript-- {
		if subscript == 1 {
			return e.Value()
		}
	}
	return types.Null
}

func (c *call) appendRange(dst []byte, first, last int64) []byte {
	for e, at := c.open(0), int64(1); at <= last && e.Next(); at++ {
		if at >= first {
			dst = append(dst, e.Encoded()...)
		}
	}
	return dst
}

func (c *call) slice(dst []byte) ([]byte, error) {
	return c.appendRange(dst, c.ordinal(1), c.ordinal(2)), nil
}

func (c *call) trim(dst []byte) ([]byte, error) {
	length, n := c.length(), c.integer(1)
	if n < 0 || n > length {
		return nil, sqlerr.New(sqlerr.ArraySubscriptError,
			"number of elements to trim must be between 0 and %d", length)
	}
	return c.appendRange(dst, 1, length-n), nil
}

// key returns the part of an encoded element that decides equality: two intervals of one length
// are equal, whatever months and days follow it.
func (c *call) key(encoded []byte) []byte {
	const lengthEnd = 17
	if c.args[0].Type.Elem == types.Interval {
		return encoded[:min(len(encoded), lengthEnd)]
	}
	return encoded
}

func (c *call) compare(a, b []byte) int {
	c.meter.Spend(len(a))
	return bytes.Compare(a, b)
}

// hasElement reports whether one argument has an element that is, or is not, in the other.
// NULL is in no array.
func (c *call) hasElement(arg int, isIn bool, other int) bool {
	if !function.RepeatsRow(c.args[other], c.row) {
		c.sorted = c.sorted[:0]
		for e := c.open(other); e.Next(); {
			if !e.IsNull() {
				c.sorted = append(c.sorted, c.key(e.Encoded()))
			}
		}
		slices.SortFunc(c.sorted, c.compare)
	}
	for e := c.open(arg); e.Next(); {
		if _, found := slices.BinarySearchFunc(c.sorted, c.key(e.Encoded()), c.compare); found == isIn {
			return true
		}
	}
	return false
}

// search starts on the elements of the first argument, to compare them with the second by isSought.
func (c *call) search() (*types.Elements, error) {
	if c.isNull(0) {
		return nil, function.ErrNull
	}
	c.buffer = c.appendArg(c.buffer[:0], 1)
	return c.open(0), nil
}

func (c *call) isSought() bool { return bytes.Equal(c.key(c.elements.Encoded()), c.key(c.buffer)) }

func (c *call) position() (int64, error) {
	e, err := c.search()
	if err != nil {
		return 0, err
	}
	start := c.args[0].Type.FirstSubscript()
	if len(c.args) > 2 {
		if start = c.integer(2); c.isNull(2) {
			return 0, sqlerr.New(sqlerr.NullValueNotAllowed, "initial position must not be null")
		}
	}
	for at := c.args[0].Type.FirstSubscript(); e.Next(); at++ {
		if at >= start && c.isSought() {
			return at, nil
		}
	}
	return 0, function.ErrNull
}

func (c *call) positions(dst []byte) ([]byte, error) {
	e, err := c.search()
	for at := c.args[0].Type.FirstSubscript(); err == nil && e.Next(); at++ {
		if c.isSought() {
			dst = types.AppendIntElement(dst, at)
		}
	}
	return dst, err
}

// replace removes the elements if there is no third argument.
func (c *call) replace(dst []byte) ([]byte, error) {
	e, err := c.search()
	for err == nil && e.Next() {
		if !c.isSought() {
			dst = append(dst, e.Encoded()...)
		} else if len(c.args) > 2 {
			dst = c.appendArg(dst, 2)
			err = function.CheckSize(int64(len(dst)))
		}
	}
	return dst, err
}

// unpack appends the elements of one row of arrays to a vector.
func unpack(out *vector.Vector, e *types.Elements, arrays *vector.Vector, row int) {
	for e.Reset(out.Type, arrays.Bytes(row)); e.Next(); {
		out.AppendValue(e.Value())
	}
}

func listElements() function.Lister {
	var e types.Elements
	return func(out, args []*vector.Vector, row int) error {
		unpack(out[0], &e, args[0], row)
		return nil
	}
}

func listSubscripts() function.Lister {
	return func(out, args []*vector.Vector, row int) error {
		if args[1].Ints()[row] != 1 {
			return nil
		}
		out[0].Extend(types.ArrayLen(args[0].Type.Element(), args[0].Bytes(row)))
		subscripts := out[0].Ints()
		for i := range subscripts {
			subscripts[i] = args[0].Type.FirstSubscript() + int64(i)
		}
		if len(args) > 2 && args[2].Bools()[row] {
			slices.Reverse(subscripts)
		}
		return nil
	}
}
