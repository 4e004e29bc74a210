package array

import (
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
	if f.Infallible = true; op == "=" && !all {
		f.Traits = function.FindsElement
	}
	f.New = func(env *function.Env) function.Kernel {
		c := &comparison{
			all: all, sorted: sorted{meter: &function.Meter{Env: env}},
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

	sorted
}

func (c *comparison) decides(x *vector.Vector, row int) bool {
	if x.IsNull(row) || len(c.rows) == 0 {
		return false
	}
	return c.less && c.compare(c.rows[len(c.rows)-1], x, row) > 0 || c.greater && c.compare(c.rows[0], x, row) < 0 ||
		c.equal && c.has(x, row)
}

// scan is for a short array that only one row has, which is not worth sorting.
func (c *comparison) scan(x *vector.Vector, row int, r vector.Range) (decided, metNull bool) {
	for element := r.First; element < r.First+r.Len && !decided; element++ {
		if c.elements.IsNull(int(element)) || x.IsNull(row) {
			metNull = true
		} else {
			order := c.compare(element, x, row)
			decided = c.less && order > 0 || c.equal && order == 0 || c.greater && order < 0
		}
	}
	return decided, metNull
}

func (c *comparison) run(out *vector.Vector, args []*vector.Vector) error {
	const short = 16
	x, lists := args[0], args[1]
	c.elements = lists.Elements()
	for row, r := range lists.Ranges() {
		switch {
		case lists.IsNull(row):
			out.SetNull(row)
		case r.Len <= short:
			decided, metNull := c.scan(x, row, r)
			settle(out, row, c.all, decided, metNull)
		default:
			c.load(lists, row)
			settle(out, row, c.all, c.decides(x, row), len(c.rows) < int(r.Len) || x.IsNull(row))
		}
	}
	return nil
}

// QuantifiedCall returns `x op ANY (array)`, or ALL, for a boolean operator such as LIKE.
func QuantifiedCall(op *function.Scalar, all bool) *function.Scalar {
	f := quantified(op.Name, op.Args[0], op.Args[1], all)
	f.Volatile = op.Volatile
	f.New = func(env *function.Env) function.Kernel {
		kernel, results := op.New(env), vector.New(op.Result)
		operands := vector.NewBatch(op.Args).Columns
		meter := function.Meter{Env: env}
		return func(out *vector.Vector, args []*vector.Vector) error {
			for row := range out.Len {
				meter.Spend(args[1].Weight(row))
				operands[1].Reset(0)
				metNull := args[1].IsNull(row)
				for _, element := range types.Elements(args[1].Type, args[1].Borrow(row).Bytes) {
					if element.Null || args[0].IsNull(row) {
						metNull = true
					} else {
						operands[1].AppendValue(element)
					}
				}
				if results.Reset(operands[1].Len); results.Len > 0 {
					meter.Spend(results.Len * len(args[0].Borrow(row).Bytes))
					operands[0].Fill(args[0].Borrow(row), results.Len)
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
