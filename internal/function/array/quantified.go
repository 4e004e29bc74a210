package array

import (
	"bytes"
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
)

// quantified returns `left op ANY (array)` or ALL, without its kernel.
func quantified(op string, left, element types.Type, all bool) *function.Scalar {
	quantifier := " ANY"
	if all {
		quantifier = " ALL"
	}
	return &function.Scalar{
		Name: op + quantifier, Notation: function.OperatorNotation, Nulls: function.NullsSeen,
		Args: []types.Type{left, types.ArrayOf(element)}, Result: types.Of(types.Bool),
	}
}

// settle sets a row's result. One element decides it: a true one for ANY, a false one for ALL.
func settle(out *vector.Vector, row int, all, decided, metNull bool) {
	out.Bools()[row] = decided != all
	if !decided && metNull {
		out.SetNull(row)
	}
}

// Quantified returns `x op ANY (array)`, or ALL, for one of = <> != < <= > >= and an x of the
// elements' type.
func Quantified(op string, element types.Type, all bool) *function.Scalar {
	op = strings.Replace(op, "!=", "<>", 1)
	f := quantified(op, element, element, all)
	f.Infallible = true
	f.New = func(env *function.Env) function.Kernel {
		c := &comparison{
			all: all, unpacked: vector.New(element), meter: function.Meter{Env: env},
			less: strings.Contains(op, "<") != all, equal: strings.Contains(op, "=") != all,
			greater: strings.Contains(op, ">") != all,
		}
		return c.run
	}
	return f
}

// comparison sorts an array, so that a long one that rows share costs each row a binary search.
type comparison struct {
	all bool
	// The result is decided if x is in one of these relations to some element.
	less, equal, greater bool

	meter    function.Meter
	elements types.Elements
	unpacked *vector.Vector
	source   []byte  // the array that is unpacked
	sorted   []int32 // its rows that are not NULL
}

func (c *comparison) compare(row int32, x types.Value) int {
	c.meter.Spend(1 + len(x.Bytes))
	return types.Compare(c.unpacked.Type, function.ValueAt(c.unpacked, int(row)), x)
}

func (c *comparison) load(arrays *vector.Vector, row int) {
	if function.RepeatsRow(arrays, row) {
		return
	}
	if c.meter.Spend(len(arrays.Bytes(row))); bytes.Equal(c.source, arrays.Bytes(row)) {
		return
	}
	c.source = append(c.source[:0], arrays.Bytes(row)...)
	c.unpacked.Reset(0)
	unpack(c.unpacked, &c.elements, arrays, row)
	c.sorted = vector.SelectValid(vector.Resize(c.sorted, c.unpacked.Len), c.unpacked, vector.Sequence(c.unpacked.Len))
	slices.SortFunc(c.sorted, func(a, b int32) int { return c.compare(a, function.ValueAt(c.unpacked, int(b))) })
}

func (c *comparison) decides(x types.Value) bool {
	if x.Null || len(c.sorted) == 0 {
		return false
	}
	if c.less && c.compare(c.sorted[len(c.sorted)-1], x) > 0 || c.greater && c.compare(c.sorted[0], x) < 0 {
		return true
	}
	_, found := slices.BinarySearchFunc(c.sorted, x, c.compare)
	return c.equal && found
}

func (c *comparison) run(out *vector.Vector, args []*vector.Vector) error {
	for row := range out.Len {
		if args[1].IsNull(row) {
			out.SetNull(row)
			continue
		}
		c.load(args[1], row)
		x := function.ValueAt(args[0], row)
		settle(out, row, c.all, c.decides(x), len(c.sorted) < c.unpacked.Len || x.Null && c.unpacked.Len > 0)
	}
	return nil
}

// QuantifiedCall returns `x op ANY (array)`, or ALL, for a boolean operator such as LIKE.
func QuantifiedCall(op *function.Scalar, all bool) *function.Scalar {
	f := quantified(op.Name, op.Args[0], op.Args[1], all)
	f.Volatile = op.Volatile
	f.New = func(env *function.Env) function.Kernel {
		var elements types.Elements
		kernel, results := op.New(env), vector.New(op.Result)
		operands := vector.NewBatch(op.Args).Columns
		meter := function.Meter{Env: env}
		return func(out *vector.Vector, args []*vector.Vector) error {
			for row := range out.Len {
				meter.Spend(len(args[1].Bytes(row)))
				operands[1].Reset(0)
				metNull := args[1].IsNull(row)
				for elements.Reset(op.Args[1], args[1].Bytes(row)); !args[1].IsNull(row) && elements.Next(); {
					if elements.IsNull() || args[0].IsNull(row) {
						metNull = true
					} else {
						operands[1].AppendValue(elements.Value())
					}
				}
				if results.Reset(operands[1].Len); results.Len > 0 {
					meter.Spend(results.Len * len(function.ValueAt(args[0], row).Bytes))
					operands[0].Fill(function.ValueAt(args[0], row), results.Len)
					if err := kernel(results, operands); err != nil {
						return err
					}
				}
				settle(out, row, all, slices.Contains(results.Bools(), !all), metNull)
			}
			return nil
		}
	}
	return f
}
