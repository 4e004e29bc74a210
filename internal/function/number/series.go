package number

import (
	"github.com/stagecut/stagecut/internal/column/types"
	"github.com/stagecut/stagecut/internal/column/vector"
	"github.com/stagecut/stagecut/internal/function"
	"github.com/stagecut/stagecut/internal/sqlerr"
)

func seriesForms() []function.Form {
	complete := func(f *function.Generator) {
		if f.Results[0].Kind == types.Numeric {
			// The values are made of the start and the step, so the stop's scale does not show.
			f.Results[0].Scale = f.Args[0].Scale
			if len(f.Args) > 2 {
				f.Results[0].Scale = max(f.Args[0].Scale, f.Args[2].Scale)
			}
		}
		scale := int(f.Results[0].Scale)
		f.New = func(*function.Env) function.Cursor { return &series{scale: scale} }
	}
	var list []function.Form
	for _, name := range []string{"int4", "int8", "numeric"} {
		pair := name + ", " + name
		list = append(list, function.Generating(pair+" -> "+name, complete),
			function.Generating(pair+", "+name+" -> "+name, complete))
	}
	return list
}

type series struct {
	Progression
	scale int
}

func (s *series) Start(args []*vector.Vector, row int) (int64, error) {
	values := [3]types.Int128{2: types.Pow10(s.scale)}
	for i, arg := range args {
		if arg.IsNull(row) {
			return 0, nil
		}
		var fits bool
		if values[i], fits = types.Rescale(arg.Numeric(row), int(arg.Type.Scale), s.scale); !fits {
			return 0, types.OutOfRange(types.Decimal(0, s.scale))
		}
	}
	if excess := int(args[1].Type.Scale) - s.scale; excess > 0 {
		inward := downward
		if values[2].Sign() < 0 {
			inward = upward
		}
		values[1] = dropDigits(args[1].Numeric(row), excess, inward)
	}
	return s.Begin(values[0], values[1], values[2])
}

// Progression is the part of a [function.Cursor] that yields evenly spaced values, from any row on.
type Progression struct{ start, last, step types.Int128 }

// Begin starts the values from start to stop, and returns how many there are.
func (p *Progression) Begin(start, stop, step types.Int128) (int64, error) {
	if step.IsZero() {
		return 0, sqlerr.New(sqlerr.InvalidParameterValue, "step size cannot equal zero")
	}
	if start.Compare(stop) == step.Sign() {
		return 0, nil
	}
	distance := stop.Sub(start)
	steps, rest := distance.QuoRem(step)
	if !steps.Fits(types.NarrowPrecision) || !distance.Fits(types.MaxPrecision) {
		// No query reads that far, but one with a LIMIT may begin to.
		steps = types.Pow10(types.NarrowPrecision)
		if !step.Fits(types.NarrowPrecision) {
			return 0, types.OutOfRange(types.Decimal(0, 0))
		}
	}
	p.start, p.last, p.step = start, stop.Sub(rest), step
	return int64(steps.Lo) + 1, nil
}

// Append adds n values to out, from row first on.
func (p *Progression) Append(out []*vector.Vector, first int64, n int) error {
	v, at := out[0], out[0].Len
	v.Extend(n)
	next := p.start.Add(p.step.Mul(types.Widen(first)))
	if v.Layout() == types.Ints && p.start.IsNarrow() && p.last.IsNarrow() {
		x, step, results := int64(next.Lo), int64(p.step.Lo), v.Ints()[at:]
		for row := range results {
			results[row] = x
			x += step
		}
		return nil
	}
	for row := at; row < v.Len; row++ {
		v.SetNumeric(row, next)
		next = next.Add(p.step)
	}
	return nil
}
