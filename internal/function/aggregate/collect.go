package aggregate

import (
	"math"
	"slices"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/function/array"
	"github.com/stagecut/stagecut/internal/function/json"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// collection defines an aggregate that keeps all its rows, and so has no partial result.
type collection struct {
	// keepsNulls keeps the rows whose first argument is NULL.
	keepsNulls bool
	// finish computes a result from a group's rows in c.args, of which there is at least one.
	// If it is nil, the result is the list of the rows.
	finish func(c *collector, rows []int32) (types.Value, error)
}

func (d collection) complete(f *function.Aggregate) {
	f.Collects = true
	f.New = func(env *function.Env) function.Accumulator {
		return new(d.newCollector(f, env))
	}
}

func (d collection) newCollector(f *function.Aggregate, env *function.Env) collector {
	return collector{
		collection: d, result: f.Result, args: vector.NewBatch(f.Args),
		writer: json.Writer{Locale: env.Locale}, meter: function.Meter{Env: env},
	}
}

// whole is part of every accumulator that has no partial results.
type whole struct{}

const noPartialResults = "the aggregate has no partial results"

func (whole) Merge([]int32, []*vector.Vector) error { panic(noPartialResults) }

func (whole) State([]*vector.Vector, int) { panic(noPartialResults) }

// collector stores the rows of all groups as they come, and chains each to the one before it in
// its group. A link is a row's number plus one.
type collector struct {
	slots[int32] // the link to the group's last row
	whole
	collection
	result   types.Type
	args     *vector.Batch
	previous []int32

	rows   []int32
	buffer []byte
	writer json.Writer
	meter  function.Meter
}

// rowWork is what a [function.Meter] counts for one pass over one stored row.
const rowWork = 16

func (c *collector) Reset() {
	c.slots.Reset()
	c.args.Reset()
	c.previous = c.previous[:0]
}

func (c *collector) Size() int64 {
	return c.slots.Size() + c.args.Size() + sizeOf(c.previous) + sizeOf(c.rows) + sizeOf(c.buffer)
}

func (c *collector) Update(groups []int32, args []*vector.Vector) error {
	rows := vector.Sequence(len(groups))
	if !c.keepsNulls {
		c.rows = vector.SelectValid(vector.Resize(c.rows, len(rows)), args[0], rows)
		rows = c.rows
	}
	return c.keep(groups, args, rows)
}

func (c *collector) keep(groups []int32, args []*vector.Vector, rows []int32) error {
	if len(c.previous)+len(rows) > math.MaxInt32 {
		return sqlerr.New(sqlerr.ProgramLimitExceeded,
			"an aggregate cannot keep more than %d rows in one partition", math.MaxInt32)
	}
	if err := c.args.MakeRoom(len(rows), c.meter.Env.Err); err != nil {
		return err
	}
	c.args.Append(&vector.Batch{Columns: args, Sel: rows})
	for _, row := range rows {
		last := &c.states[groups[row]]
		c.previous = append(c.previous, *last)
		*last = int32(len(c.previous))
	}
	return nil
}

func (c *collector) Final(out *vector.Vector, first int) (err error) {
	defer sqlerr.Catch(&err)
	for row, link := range c.states[first:][:out.Len] {
		if link == 0 {
			out.SetNull(row)
			continue
		}
		for c.rows = c.rows[:0]; link != 0; link = c.previous[link-1] {
			c.rows = append(c.rows, link-1)
			c.meter.Spend(rowWork)
		}
		slices.Reverse(c.rows)
		if c.finish == nil {
			out.Ranges()[row] = out.AppendElements(c.args.Columns[0], c.rows)
			continue
		}
		result, err := c.finish(c, c.rows)
		if err != nil {
			return err
		}
		out.SetValue(row, result)
	}
	return nil
}

// value returns one argument of one stored row.
func (c *collector) value(arg int, row int32) types.Value {
	x := c.args.Columns[arg].Borrow(int(row))
	c.meter.Spend(rowWork + len(x.Bytes))
	return x
}

// joinStrings puts each row's delimiter, except the first's, before its string.
func (c *collector) joinStrings(rows []int32) (types.Value, error) {
	size := -len(c.value(1, rows[0]).Bytes)
	for _, row := range rows {
		size += len(c.value(0, row).Bytes) + len(c.value(1, row).Bytes)
	}
	if err := function.CheckSize(int64(size)); err != nil {
		return types.Null, err
	}
	c.buffer = append(slices.Grow(c.buffer[:0], size), c.value(0, rows[0]).Bytes...)
	for _, row := range rows[1:] {
		c.buffer = append(append(c.buffer, c.value(1, row).Bytes...), c.value(0, row).Bytes...)
	}
	return types.Value{Bytes: types.Borrow(c.buffer)}, nil
}

func arrayAgg(f *function.Aggregate) {
	d := collection{keepsNulls: true}
	if array.IsStacked(f.Args[0]) {
		f.Result, d.finish = f.Args[0], (*collector).stackArrays
	}
	d.complete(f)
}

func (c *collector) stackArrays(rows []int32) (types.Value, error) {
	var stack types.Stack
	for _, row := range rows {
		switch x := c.value(0, row); {
		case x.Null:
			return x, sqlerr.New(sqlerr.NullValueNotAllowed, "cannot accumulate null arrays")
		case stack.Add(c.result, x) != nil:
			return x, sqlerr.New(sqlerr.ArraySubscriptError, "cannot accumulate arrays of different dimensionality")
		case x.Bytes == "":
			return x, sqlerr.New(sqlerr.ArraySubscriptError, "cannot accumulate empty arrays")
		}
	}
	return stack.Value(), nil
}

func jsonAgg(style json.Style) func(f *function.Aggregate) {
	return collection{keepsNulls: true, finish: func(c *collector, rows []int32) (types.Value, error) {
		c.writer.Style = style
		c.writer.Begin()
		for _, row := range rows {
			for _, arg := range c.args.Columns {
				c.meter.Spend(rowWork + arg.Weight(int(row)))
				c.writer.Add(arg, int(row))
			}
		}
		text, err := c.writer.Finish(c.result.Kind)
		return types.Value{Bytes: types.Borrow(text)}, err
	}}.complete
}
