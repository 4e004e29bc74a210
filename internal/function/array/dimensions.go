package array

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// lengths is room for the dimensions of any array.
type lengths = [types.MaxDimensions]int

func (c *call) dimensions(space *lengths, arg int) []int {
	_, r := c.list(arg)
	return r.Shape.Dimensions(space[:0], int(r.Len))
}

func (c *call) cardinality() (int64, error) { return int64(c.args[0].Ranges()[c.row].Len), nil }

// extent returns the length of the dimension that the second argument names, or else of the first.
func (c *call) extent() (int64, error) {
	dimensions, wanted := c.dimensions(new(lengths), 0), int64(1)
	if len(c.args) > 1 {
		wanted = c.integer(1)
	}
	if wanted < 1 || wanted > int64(len(dimensions)) {
		return 0, function.ErrNull
	}
	return int64(dimensions[wanted-1]), nil
}

// firsts returns where each dimension of an argument starts.
func (c *call) firsts(arg int) lengths {
	_, r := c.list(arg)
	return c.args[arg].Type.FirstSubscripts(r.Shape)
}

func (c *call) lowerBound() (int64, error) {
	if _, err := c.extent(); err != nil {
		return 0, err
	}
	return int64(c.firsts(0)[c.integer(1)-1]), nil
}

func (c *call) upperBound() (int64, error) {
	n, _ := c.extent()
	first, err := c.lowerBound()
	return first + n - 1, err
}

func (c *call) dimensionCount() (int64, error) {
	_, err := c.extent()
	return int64(len(c.dimensions(new(lengths), 0))), err
}

func (c *call) boundsText(dst []byte) ([]byte, error) {
	_, err := c.extent()
	return types.AppendBounds(dst, c.dimensions(new(lengths), 0), c.firsts(0)), err
}

func subscript(*function.Env) function.Kernel {
	var picker function.Picker
	return func(out *vector.Vector, args []*vector.Vector) error {
		c, ranges := call{args: args}, args[0].Ranges()
		picker.Pick(out, args[0].Elements(), func(row int) int32 {
			r := ranges[row]
			dimensions := r.Shape.Dimensions(new(lengths)[:0], int(r.Len))
			if c.row = row; len(dimensions) != len(args)-1 {
				return -1
			}
			var at int64
			firsts := args[0].Type.FirstSubscripts(r.Shape)
			for i, length := range dimensions {
				offset := c.integer(i+1) - int64(firsts[i])
				if offset < 0 || offset >= int64(length) {
					return -1
				}
				at = at*int64(length) + offset
			}
			return r.First + int32(at)
		})
		return nil
	}
}

// slice takes a first and a last subscript for each of the first dimensions.
func (c *call) slice() error {
	dimensions := c.dimensions(new(lengths), 0)
	pairs := (len(c.args) - 1) / 2
	if pairs > len(dimensions) {
		return nil
	}
	firsts, kept := make([]int, len(dimensions)), slices.Clone(dimensions)
	origins := c.firsts(0)
	for i := range pairs {
		firsts[i] = max(int(c.integer(2*i+1))-origins[i], 0)
		if kept[i] = min(int(c.integer(2*i+2))-origins[i]+1, dimensions[i]) - firsts[i]; kept[i] <= 0 {
			return nil
		}
	}
	elements, r := c.list(0)
	var take func(level, start int)
	take = func(level, start int) {
		start = start*dimensions[level] + firsts[level]
		if level == len(dimensions)-1 {
			c.add(elements, vector.Range{First: r.First + int32(start), Len: int32(kept[level])})
			return
		}
		for i := range kept[level] {
			take(level+1, start+i)
		}
	}
	take(0, 0)
	c.made.Shape = types.ShapeOf(kept)
	return nil
}

func (c *call) trim() error {
	elements, r := c.list(0)
	length, n := int64(0), c.integer(1)
	if r.Len > 0 {
		length = int64(c.dimensions(new(lengths), 0)[0])
	}
	if n < 0 || n > length {
		return sqlerr.New(sqlerr.ArraySubscriptError, "number of elements to trim must be between 0 and %d", length)
	}
	if n < length {
		r.Len = int32(int64(r.Len) / length * (length - n))
		c.add(elements, r)
		c.made.Shape = types.ShapeOf(c.dimensions(new(lengths), 0))
	}
	return nil
}

// concatenate joins along the first dimension. An array with one dimension fewer is a row of the other.
func (c *call) concatenate() error {
	if c.isNull(0) && c.isNull(1) {
		return function.ErrNull
	}
	a, b := c.dimensions(new(lengths), 0), c.dimensions(new(lengths), 1)
	_, outer := c.list(0)
	_, inner := c.list(1)
	if len(a) < len(b) {
		a, b, outer, inner = b, a, inner, outer
	}
	ofOuter, ofInner, rowLevel := outer.Shape.Firsts(), inner.Shape.Firsts(), vector.Count(len(a) == len(b))
	if len(b) > 0 &&
		(!slices.Equal(a[1:], b[rowLevel:]) || !slices.Equal(ofOuter[1:len(a)], ofInner[rowLevel:len(b)])) {
		return sqlerr.New(sqlerr.ArraySubscriptError, "cannot concatenate incompatible arrays")
	}
	c.add(c.list(0))
	c.add(c.list(1))
	c.made.Shape = outer.Shape
	return nil
}

// stack makes an array of one more dimension.
func (c *call) stack() error {
	first := c.dimensions(new(lengths), 0)
	_, row := c.list(0)
	for arg := range c.args {
		if _, r := c.list(arg); r.Shape != row.Shape || r.Len != row.Len {
			return types.ErrRaggedArray
		}
		c.add(c.list(arg))
	}
	c.made.Shape = row.Shape.Stacked(len(c.args), first)
	return nil
}

// arrayOf is ARRAY[...]. Of arrays that PostgreSQL has, it makes one with more dimensions.
func arrayOf(f *function.Scalar, _ []function.Arg) error {
	if f.New = maker((*call).join); IsStacked(f.Args[0]) {
		f.Result, f.New = f.Args[0], maker((*call).stack)
	}
	return nil
}

// ListOf returns the function that makes a list of so many values, even if those are arrays.
func ListOf(element types.Type, n int) *function.Scalar {
	return &function.Scalar{
		Name: "list_of", Args: slices.Repeat([]types.Type{element}, n), Result: types.ArrayOf(element),
		Nulls: function.NullsSeen, New: maker((*call).join),
	}
}

// IsStacked reports whether values of a type are collected in an array of their own type, and not in a list.
func IsStacked(t types.Type) bool { return t.Kind == types.Array && !t.ShowsAsJSON() && !t.Vector }

// integers reads the lengths or the first subscripts that array_fill is given.
func (c *call) integers(arg int) (values []int, _ error) {
	elements, r := c.list(arg)
	switch {
	case c.isNull(1) || c.isNull(len(c.args)-1):
		return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension array or low bound array cannot be null")
	case r.Shape.HasRows() || r.Len != c.args[1].Ranges()[c.row].Len:
		return nil, sqlerr.New(sqlerr.ArraySubscriptError, "wrong number of array subscripts")
	}
	for _, row := range r.Rows(nil) {
		if elements.IsNull(int(row)) {
			return nil, sqlerr.New(sqlerr.NullValueNotAllowed, "dimension values cannot be null")
		}
		values = append(values, int(elements.Ints()[row]))
	}
	return values, nil
}

func (c *call) fill() error {
	dimensions, err := c.integers(1)
	var firsts []int
	if err == nil && len(c.args) > 2 {
		firsts, err = c.integers(2)
	}
	if err != nil {
		return err
	}
	total := min(len(dimensions), 1)
	for _, length := range dimensions {
		if total *= length; length < 0 || total > function.MaxValueBytes/8 {
			return sqlerr.New(sqlerr.ProgramLimitExceeded, "array size exceeds the maximum allowed (%d)",
				function.MaxValueBytes/8)
		}
	}
	for range total {
		c.addArg(0)
	}
	c.made.Shape = types.ShapeOf(dimensions, firsts...)
	return nil
}

func listSubscripts() function.Lister {
	return func(out, args []*vector.Vector, row int) error {
		c := call{args: args, row: row}
		length, _ := c.extent() // A dimension that the array lacks has no subscripts.
		out[0].Extend(int(length))
		subscripts := out[0].Ints()
		first, _ := c.lowerBound()
		for i := range subscripts {
			subscripts[i] = first + int64(i)
		}
		if len(args) > 2 && args[2].Bools()[row] {
			slices.Reverse(subscripts)
		}
		return nil
	}
}
