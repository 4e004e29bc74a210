package function

import (
	"errors"

	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
)

// The helpers below turn a Go function of one row into a kernel, at the price of an indirect
// call per row. Operators on which whole queries wait write their own loops instead.
//
//	MapN    func(a, ...) R
//	TryN    func(a, ...) (R, error)
//	BuildN  func(dst []byte, a, ...) ([]byte, error), which appends its result to dst

// Datum is a Go type in which a helper passes a value. A Number is any numeric, and an Int128
// is nanoseconds. A string is anything in the Bytes layout or a packed value, and is valid only during the batch.
type Datum interface {
	bool | int64 | float64 | types.Int128 | types.Number | types.IntervalValue | string
}

// ErrNull is the error by which a function of one row gives NULL.
var ErrNull = errors.New("the result is NULL")

// Stateless returns the Maker of a kernel that all tasks can share.
func Stateless(kernel Kernel) Maker { return func(*Env) Kernel { return kernel } }

// PerTask returns a Maker that calls setUp for each task, so that what it returns can use the
// environment and keep state.
func PerTask(setUp func(env *Env) Maker) Maker {
	return func(env *Env) Kernel { return setUp(env)(env) }
}

// Reader shows a flat vector as a slice, and reuses its memory.
type Reader[T Datum] struct{ scratch []T }

// Read returns v's values, which are valid until the next Read.
func (r *Reader[T]) Read(v *vector.Vector) []T {
	switch scratch := any(&r.scratch).(type) {
	case *[]string:
		texts := vector.Resize(*scratch, v.Len)
		if *scratch = texts; v.Type.IsNested() {
			for row := range texts {
				texts[row] = v.Borrow(row).Bytes
			}
			return r.scratch
		}
		for row := range texts {
			texts[row] = v.Text(row)
		}
		return r.scratch
	case *[]types.Number:
		*scratch = vector.Resize(*scratch, v.Len)
		for row := range *scratch {
			(*scratch)[row] = v.Number(row)
		}
		return r.scratch
	case *[]types.Int128:
		if v.Layout() != types.Wides {
			*scratch = vector.Resize(*scratch, v.Len)
			for row, x := range v.Ints() {
				(*scratch)[row] = types.Widen(x)
			}
			return r.scratch
		}
	}
	return vector.Values[T](v)
}

// writer is the converse of Reader: the slice from open goes into the vector at close.
type writer[T Datum] struct {
	scratch []T
	meter   Meter
}

func (w *writer[T]) open(out *vector.Vector, args []*vector.Vector) []T {
	w.meter.Begin(args...)
	switch any(&w.scratch).(type) {
	case *[]string, *[]types.Int128, *[]types.Number:
		w.scratch = vector.Resize(w.scratch, out.Len)
		return w.scratch
	}
	return vector.Values[T](out)
}

func (w *writer[T]) close(out *vector.Vector) {
	switch scratch := any(&w.scratch).(type) {
	case *[]string:
		for row, s := range *scratch {
			setBytes(out, row, s)
		}
	case *[]types.Number:
		for row, n := range *scratch {
			out.SetNumber(row, n)
		}
	case *[]types.Int128:
		for row, x := range *scratch {
			out.SetNumeric(row, x)
		}
	}
}

func setBytes(out *vector.Vector, row int, s string) {
	if !out.Type.IsNested() {
		out.SetText(row, s)
	} else if !out.IsNull(row) {
		out.SetValue(row, types.Value{Bytes: s})
	}
}

// settle makes a row NULL for ErrNull, and returns any other error.
func settle(out *vector.Vector, row int, err error) error {
	if !errors.Is(err, ErrNull) {
		return err
	}
	out.SetNull(row)
	return nil
}

// fill sets each row of out to what compute gives for it.
func (w *writer[T]) fill(out *vector.Vector, args []*vector.Vector, compute func(row int) (T, error)) error {
	results := w.open(out, args)
	for row := range results {
		w.meter.Row(row)
		var err error
		if results[row], err = compute(row); err != nil {
			var zero T
			results[row] = zero
			if err = settle(out, row, err); err != nil {
				return err
			}
		}
	}
	w.close(out)
	return nil
}

// TryRows makes a kernel of a function that reads its row from the vectors.
func TryRows[R Datum](f func(args []*vector.Vector, row int) (R, error)) Maker {
	return func(env *Env) Kernel {
		w := writer[R]{meter: Meter{Env: env}}
		return func(out *vector.Vector, args []*vector.Vector) error {
			return w.fill(out, args, func(row int) (R, error) { return f(args, row) })
		}
	}
}

// BuildRows is [TryRows] for a function that appends its result to dst.
func BuildRows(f func(dst []byte, args []*vector.Vector, row int) ([]byte, error)) Maker {
	return func(env *Env) Kernel {
		b := Builder{Env: env}
		return func(out *vector.Vector, args []*vector.Vector) error {
			return b.Fill(out, args, func(dst []byte, row int) ([]byte, error) { return f(dst, args, row) })
		}
	}
}

// Picker makes a kernel's result of rows of another vector, such as the elements of its argument.
type Picker struct{ rows, missing []int32 }

// Pick sets each row of out to the row of src that choose gives for it, or to NULL if that is negative.
func (p *Picker) Pick(out, src *vector.Vector, choose func(row int) int32) {
	p.rows, p.missing = vector.Resize(p.rows, out.Len), p.missing[:0]
	for row := range p.rows {
		if p.rows[row] = choose(row); p.rows[row] < 0 {
			p.rows[row], p.missing = 0, append(p.missing, int32(row))
		}
	}
	if len(p.missing) == out.Len {
		out.Fill(types.Null, out.Len)
		return
	}
	out.Gather(src, p.rows)
	out.Const = false
	for _, row := range p.missing {
		out.MakeNullable().Clear(int(row))
	}
}
