package cast

import (
	"slices"
	"strings"

	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

// Try returns a cast that gives NULL for each value on which another fails.
func Try(f *function.Scalar) *function.Scalar {
	if f.Infallible {
		return f
	}
	return &function.Scalar{
		Name: "try_cast", Traits: f.Traits, Args: f.Args, Result: f.Result, Infallible: true,
		New: func(env *function.Env) function.Kernel {
			p := newPart(f, env)
			return func(out *vector.Vector, args []*vector.Vector) error {
				return p.try(out, args[0], vector.Sequence(out.Len))
			}
		},
	}
}

// try converts some rows at once or, if that fails, in smaller and smaller pieces.
func (p *part) try(out, v *vector.Vector, rows []int32) error {
	const pieces = 16
	converted, err := p.convertOrCatch(v, rows)
	switch {
	case err == nil && len(rows) == out.Len:
		out.Reset(0)
		out.Append(converted, nil)
	case err == nil:
		for i, row := range rows {
			out.SetValue(int(row), converted.Borrow(i))
		}
	case !strings.HasPrefix(string(sqlerr.From(err).Code), "22"): // The fault is not the value's.
		return err
	case len(rows) == 1:
		out.SetNull(int(rows[0]))
	default:
		for piece := range slices.Chunk(rows, (len(rows)+pieces-1)/pieces) {
			if err := p.try(out, v, piece); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *part) convertOrCatch(v *vector.Vector, rows []int32) (_ *vector.Vector, err error) {
	defer sqlerr.Catch(&err)
	return p.convert(v, rows)
}
