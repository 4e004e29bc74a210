package function

import (
	"slices"

	"github.com/stagecut/stagecut/internal/column/vector"
)

// Lister appends all the rows of one call of a generator, whose arguments are in one row of args.
type Lister = func(out, args []*vector.Vector, row int) error

// Listing declares a generator whose rows take about as much memory as its arguments, and so can
// be made at once. A call gives no rows if one of its first strict arguments is NULL.
func Listing(signature string, strict int, newLister func() Lister) Form {
	return ListingIn(signature, strict, func(*Env) Lister { return newLister() })
}

// ListingIn is [Listing] for a generator that uses the environment.
func ListingIn(signature string, strict int, newLister func(*Env) Lister) Form {
	return Generating(signature, func(f *Generator) {
		f.New = func(env *Env) Cursor {
			return &listCursor{
				list: newLister(env), strict: min(strict, len(f.Args)), rows: vector.NewBatch(f.Results),
				meter: Meter{Env: env},
			}
		}
	})
}

type listCursor struct {
	list   Lister
	strict int
	rows   *vector.Batch
	wanted []int32
	meter  Meter
}

func (c *listCursor) Start(args []*vector.Vector, row int) (int64, error) {
	c.rows.Reset()
	if AnyNull(args[:c.strict], row) {
		return 0, nil
	}
	for _, arg := range args {
		c.meter.Spend(arg.Weight(row))
	}
	err := c.list(c.rows.Columns, args, row)
	return int64(c.rows.Columns[0].Len), err
}

func (c *listCursor) Append(out []*vector.Vector, first int64, n int) error {
	c.wanted = vector.Resize(c.wanted, n)
	for i := range c.wanted {
		c.wanted[i] = int32(first) + int32(i)
	}
	for i, column := range c.rows.Columns {
		out[i].Append(column, c.wanted)
	}
	return nil
}

// AnyNull reports whether a row is NULL in one of the vectors.
func AnyNull(vectors []*vector.Vector, row int) bool {
	return slices.ContainsFunc(vectors, func(v *vector.Vector) bool { return v.IsNull(row) })
}

// RepeatsRow reports whether a row of a flat string or list vector shares the contents of the row before it,
// as do a constant and a value that a join has repeated.
func RepeatsRow(v *vector.Vector, row int) bool {
	return row > 0 && !v.IsNull(row-1) && v.Views()[row] == v.Views()[row-1]
}
