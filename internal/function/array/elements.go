package array

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func (c *call) isNull(arg int) bool { return c.args[arg].IsNull(c.row) }

func (c *call) integer(arg int) int64 { return c.args[arg].Ints()[c.row] }

// list returns where the elements of an argument lie. A NULL has none.
func (c *call) list(arg int) (*vector.Vector, vector.Range) {
	if c.isNull(arg) {
		return c.args[arg].Elements(), vector.Range{}
	}
	return c.args[arg].Elements(), c.args[arg].Ranges()[c.row]
}

// add adds rows of a vector to the array that is being made.
func (c *call) add(src *vector.Vector, r vector.Range) {
	for i := range r.Len {
		c.meter.Spend(1 + src.Weight(int(r.First+i)))
	}
	c.rows = r.Rows(c.rows[:0])
	added := c.out.AppendElements(src, c.rows)
	if c.made.Len == 0 {
		c.made.First = added.First
	}
	c.made.Len += added.Len
	if err := function.CheckSize(c.out.Elements().DataSize() / 2); err != nil {
		sqlerr.Raise(err)
	}
}

// addArg adds an argument as an element.
func (c *call) addArg(arg int) { c.add(c.args[arg], vector.Range{First: int32(c.row), Len: 1}) }

var errNotFlat = sqlerr.New(sqlerr.DataException, "argument must be empty or one-dimensional array")

// join makes an array of elements, and of the elements of arrays of one dimension.
func (c *call) join() error {
	for arg, v := range c.args {
		if v.Type.Kind != types.Array || v.Type == c.out.Type.Element() {
			c.addArg(arg)
		} else if elements, r := c.list(arg); !r.Shape.HasRows() {
			c.add(elements, r)
			c.made.Shape = r.Shape
		} else {
			return errNotFlat
		}
	}
	return nil
}

// isSought reports whether one element of the first argument equals the second.
func (c *call) isSought(element int32) bool {
	c.meter.Spend(1 + c.args[1].Weight(c.row))
	return vector.SameKey(c.args[0].Elements(), int(element), c.args[1], c.row)
}

// searched returns the elements of the first argument, for a function that takes only one dimension.
func (c *call) searched(job string) (vector.Range, error) {
	switch _, r := c.list(0); {
	case c.isNull(0):
		return r, function.ErrNull
	case r.Shape.HasRows() && job != "":
		return r, sqlerr.New(sqlerr.FeatureNotSupported, "%s multidimensional arrays is not supported", job)
	default:
		return r, nil
	}
}

const searching = "searching for elements in"

func (c *call) position() (int64, error) {
	r, err := c.searched(searching)
	if err != nil {
		return 0, err
	}
	first, start := int64(c.firsts(0)[0]), int64(math.MinInt32)
	if len(c.args) > 2 {
		if start = c.integer(2); c.isNull(2) {
			return 0, sqlerr.New(sqlerr.NullValueNotAllowed, "initial position must not be null")
		}
	}
	for i := max(start-first, 0); i < int64(r.Len); i++ {
		if c.isSought(r.First + int32(i)) {
			return first + i, nil
		}
	}
	return 0, function.ErrNull
}

func (c *call) positions(dst []byte) ([]byte, error) {
	r, err := c.searched(searching)
	for i := range r.Len {
		if c.isSought(r.First + i) {
			dst = types.AppendIntElement(dst, int64(c.firsts(0)[0])+int64(i))
		}
	}
	return dst, err
}

// replace removes the elements if there is no third argument.
func (c *call) replace() error {
	job := ""
	if len(c.args) == 2 {
		job = "removing elements from"
	}
	r, err := c.searched(job)
	if err != nil {
		return err
	}
	kept := r.First
	for element := r.First; element < r.First+r.Len; element++ {
		if c.isSought(element) {
			c.add(c.args[0].Elements(), vector.Range{First: kept, Len: element - kept})
			if kept = element + 1; len(c.args) > 2 {
				c.addArg(2)
			}
		}
	}
	c.add(c.args[0].Elements(), vector.Range{First: kept, Len: r.First + r.Len - kept})
	if c.made.Len > 0 {
		c.made.Shape = r.Shape
	}
	return nil
}

// sorted is the elements of one array that are not NULL, in order. Rows that repeat the array share it.
type sorted struct {
	elements *vector.Vector
	rows     []int32
	meter    *function.Meter
}

func (s *sorted) load(lists *vector.Vector, row int) {
	if function.RepeatsRow(lists, row) {
		return
	}
	s.elements, s.rows = lists.Elements(), lists.Ranges()[row].Rows(s.rows[:0])
	s.rows = slices.DeleteFunc(s.rows, func(row int32) bool { return s.elements.IsNull(int(row)) })
	slices.SortFunc(s.rows, func(a, b int32) int { return s.compare(a, s.elements, int(b)) })
}

func (s *sorted) compare(element int32, v *vector.Vector, row int) int {
	s.meter.Spend(1 + v.Weight(row))
	return vector.CompareRows(s.elements, int(element), v, row)
}

func (s *sorted) has(v *vector.Vector, row int) bool {
	if v.IsNull(row) {
		return false
	}
	_, found := slices.BinarySearchFunc(s.rows, row, func(element int32, row int) int {
		return s.compare(element, v, row)
	})
	return found
}

// hasElement reports whether one argument has an element that is, or is not, in the other.
// NULL is in no array.
func (c *call) hasElement(arg int, isIn bool, other int) bool {
	c.sorted.meter = &c.meter
	c.sorted.load(c.args[other], c.row)
	elements, r := c.list(arg)
	for i := range r.Len {
		if c.sorted.has(elements, int(r.First+i)) == isIn {
			return true
		}
	}
	return false
}

// unnesting yields the elements of an array.
type unnesting struct {
	elements *vector.Vector
	first    int32
	rows     []int32
}

func (u *unnesting) Start(args []*vector.Vector, row int) (int64, error) {
	if args[0].IsNull(row) {
		return 0, nil
	}
	r := args[0].Ranges()[row]
	u.elements, u.first = args[0].Elements(), r.First
	return int64(r.Len), nil
}

func (u *unnesting) Append(out []*vector.Vector, first int64, n int) error {
	u.rows = vector.Range{First: u.first + int32(first), Len: int32(n)}.Rows(u.rows[:0])
	out[0].Append(u.elements, u.rows)
	return nil
}

func unnest(f *function.Generator) {
	f.New = func(*function.Env) function.Cursor { return new(unnesting) }
}
